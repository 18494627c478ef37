//! Branches, loops and jumps. Paths meet at a `Join`.

use super::{Twin, place::bare};
use crate::native::{is_unroll, unroll_condition};
use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::{spanned::Spanned, *};

/// The name of the `Join` that `break` or `continue` arrives at.
fn target(kind: &str, label: Option<&Lifetime>) -> Ident {
    format_ident!(
        "__{kind}_{}",
        label.map_or(String::new(), |it| it.ident.to_string())
    )
}

/// Only the call takes the user's span, which inside `macro_rules!` could not see `__join`.
fn end_of_join(span: Span) -> TokenStream {
    let join = quote!(__join);
    quote_spanned!(span=> #join.end())
}

impl Twin {
    fn condition(&mut self, condition: &Expr) -> TokenStream {
        match condition {
            Expr::Let(it) => {
                let place = self.place(&it.expr);
                self.bind(&it.pat, place)
            }
            Expr::Binary(ExprBinary {
                op: BinOp::And(_),
                left,
                right,
                ..
            }) => [left, right]
                .into_iter()
                .flat_map(|it| self.condition(it))
                .collect(),
            _ => {
                let holds = self.value(condition);
                self.require(holds)
            }
        }
    }

    /// Records one alternative of an `if` or `match`. The last of a `match` cannot miss.
    fn arm(
        &mut self,
        can_miss: bool,
        tests: impl FnOnce(&mut Self) -> TokenStream,
        body: &Expr,
    ) -> TokenStream {
        let arm = self.in_arm(|this| {
            let (tests, body) = (tests(this), this.value(body));
            quote!(#tests __join.arrive(#body);)
        });
        quote!({ let __miss = __rt::Miss::new(#can_miss); #arm __miss.end(); })
    }

    pub(super) fn conditional(&mut self, it: &ExprIf) -> TokenStream {
        let then = &it.then_branch;
        let then = self.arm(true, |this| this.condition(&it.cond), &parse_quote!(#then));
        let otherwise = match &it.else_branch {
            Some((_, otherwise)) => self.in_arm(|this| {
                let value = this.value(otherwise);
                quote!(__join.arrive(#value);)
            }),
            None => quote!(__join.arrive(__rt::unit());),
        };
        let end = end_of_join(it.if_token.span);
        quote!({ let __join = __rt::Join::new(); #then #otherwise #end })
    }

    pub(super) fn matching(&mut self, it: &ExprMatch) -> TokenStream {
        let (value, matched) = (self.place(&it.expr), self.fresh("matched"));
        let arms = it.arms.iter().enumerate().map(|(at, arm)| {
            let tests = |this: &mut Self| {
                let bind = this.bind(&arm.pat, quote!(#matched));
                let guard = arm.guard.as_ref().map(|(_, guard)| this.condition(guard));
                quote!(#bind #guard)
            };
            self.arm(at + 1 < it.arms.len(), tests, &arm.body)
        });
        let end = end_of_join(it.match_token.span);
        quote!({ let #matched = #value; let __join = __rt::Join::new(); #(#arms)* #end })
    }

    pub(super) fn labelled_block(&mut self, label: &Label, block: &Block) -> TokenStream {
        let exit = target("break", Some(&label.name));
        let body = self.in_arm(|this| {
            let body = this.block(block);
            quote!(#exit.arrive(#body);)
        });
        quote!({ let #exit = __rt::Join::new(); #body #exit.end() })
    }

    pub(super) fn endless_loop(&mut self, it: &ExprLoop) -> TokenStream {
        let label = it.label.as_ref().map(|it| &it.name);
        let (exit, next) = (target("break", label), target("continue", label));
        let body = self.in_arm(|this| {
            let body = this.block(&it.body);
            quote!(__continue_.arrive(#body);)
        });
        let pass = quote!(
            let #next = __rt::Join::<()>::new();
            let __continue_ = #next;
            #body
            __continue_.end();
        );
        let again = |unroll: &Attribute| quote_spanned!(unroll.span()=> __rt::another_pass(#exit));
        let passes = match it.attrs.iter().find(|it| is_unroll(it)) {
            Some(unroll) if matches!(unroll.meta, Meta::Path(_)) => {
                let again = again(unroll);
                quote!(while #again { #pass })
            }
            Some(unroll) => {
                let (condition, again) = (self.unroll_condition(unroll), again(unroll));
                quote!(
                    let __unrolls = #condition;
                    if !__unrolls { __rt::loop_start(); }
                    while !__unrolls || #again {
                        #pass
                        if !__unrolls { __rt::loop_end(); break; }
                    }
                )
            }
            None => quote!(__rt::loop_start(); #pass __rt::loop_end();),
        };
        quote!({ let #exit = __rt::Join::new(); let __break_ = #exit; #passes __break_.end() })
    }

    /// The native `bool` of `#[unroll(if condition)]`.
    fn unroll_condition(&mut self, unroll: &Attribute) -> TokenStream {
        let Ok(condition) = unroll_condition(unroll) else {
            let expected = "expected `#[unroll]` or `#[unroll(if condition)]`";
            return Error::new_spanned(unroll, expected).into_compile_error();
        };
        let condition = self.value(&condition);
        quote_spanned!(unroll.span()=> __rt::unrolls(#condition))
    }

    pub(super) fn while_loop(&mut self, it: &ExprWhile) -> TokenStream {
        let ExprWhile {
            attrs,
            label,
            cond,
            body,
            ..
        } = it;
        self.endless_loop(&parse_quote!(#(#attrs)* #label loop { if #cond #body else { break } }))
    }

    pub(super) fn for_loop(&mut self, it: &ExprForLoop) -> TokenStream {
        let ExprForLoop {
            attrs,
            label,
            pat,
            expr,
            body,
            ..
        } = it;
        self.value(&match bare(expr) {
            Expr::Range(ExprRange { start: Some(start), end: Some(end), limits: RangeLimits::HalfOpen(_), .. }) => {
                parse_quote!({
                    let (mut __at, __end) = (#start, #end);
                    #(#attrs)* #label while __at < __end { let #pat = __at; __at = __rt::successor(__at); #body }
                })
            }
            _ => {
                let steps = quote_spanned!(expr.span()=> __rt::std_twins::ForLoop::for_loop_steps(#expr));
                parse_quote!({
                    let mut __steps = #steps;
                    #(#attrs)* #label while __steps.has_step() { let #pat = __steps.take_step(false, 1); #body }
                })
            }
        })
    }

    pub(super) fn jump(&mut self, jump: &Expr) -> TokenStream {
        let (to, value) = match jump {
            Expr::Return(it) => (format_ident!("__return"), it.expr.as_deref()),
            Expr::Break(it) => (target("break", it.label.as_ref()), it.expr.as_deref()),
            Expr::Continue(it) => (target("continue", it.label.as_ref()), None),
            _ => unreachable!("not a jump"),
        };
        let value = value.map_or(quote!(__rt::unit()), |it| self.value(it));
        let label = self.label();
        quote!({ #to.arrive(#value); break #label })
    }
}
