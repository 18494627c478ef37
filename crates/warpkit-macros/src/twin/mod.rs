//! Turns an expression of type `T` into one of type `Val<T>` that records it.
//!
//! Generated code reaches the tracer as `__rt`. Control flow uses no closures: each arm is a
//! labelled block, and a jump is recorded and then really leaves its arm, which keeps `!` typing.

mod control;
mod expression;
mod macros;
mod pattern;
mod place;

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::{spanned::Spanned, *};

#[derive(Default)]
pub struct Twin {
    locals: Vec<Ident>,
    /// How many arms enclose the code being translated.
    arms: usize,
    /// Makes generated names unique.
    names: usize,
    /// Lower-case names that nothing here binds: the captures of an `op!`.
    free: Vec<Ident>,
}

fn unsupported(at: impl ToTokens, what: &str) -> TokenStream {
    crate::names::unsupported(at, what).into_compile_error()
}

impl Twin {
    /// Binds each pattern to its value, then records a body that may `return`.
    pub fn function(&mut self, inputs: Vec<(Pat, TokenStream)>, body: &Expr) -> TokenStream {
        let bind: Vec<_> = (inputs.into_iter())
            .map(|(pattern, value)| self.bind(&pattern, value))
            .collect();
        let call = quote_spanned!(body.span()=> __rt::Join::call());
        let body = self.value(body);
        quote!({
            use ::warpkit::__trace::{self as __rt, methods::*};
            let __return = #call;
            if __rt::live() { '__arm0: { #(#bind)* __return.arrive(#body); } }
            __return.end_call()
        })
    }

    pub fn into_free_names(self) -> Vec<Ident> {
        self.free
    }

    fn fresh(&mut self, role: &str) -> Ident {
        self.names += 1;
        quote::format_ident!("__{role}{}", self.names)
    }

    fn scoped<T>(&mut self, inner: impl FnOnce(&mut Self) -> T) -> T {
        let depth = self.locals.len();
        let result = inner(self);
        self.locals.truncate(depth);
        result
    }

    /// The innermost arm's label. Numbered, since a shadowed label is a warning that cannot be allowed.
    fn label(&self) -> Lifetime {
        Lifetime::new(&format!("'__arm{}", self.arms), Span::call_site())
    }

    fn in_arm(&mut self, inner: impl FnOnce(&mut Self) -> TokenStream) -> TokenStream {
        self.arms += 1;
        let (label, inner) = (self.label(), self.scoped(inner));
        self.arms -= 1;
        quote!(if __rt::live() { #label: { #inner } })
    }

    fn block(&mut self, block: &Block) -> TokenStream {
        let statements = self.scoped(|this| this.statements(&block.stmts));
        quote_spanned!(block.span()=> { #statements })
    }

    fn statements(&mut self, statements: &[Stmt]) -> TokenStream {
        let mut out = TokenStream::new();
        for (at, statement) in statements.iter().enumerate() {
            let last = at + 1 == statements.len();
            let (value, ends, diverges) = match statement {
                Stmt::Item(item) => {
                    item.to_tokens(&mut out);
                    continue;
                }
                Stmt::Local(Local {
                    pat,
                    init:
                        Some(LocalInit {
                            expr,
                            diverge: Some((_, otherwise)),
                            ..
                        }),
                    ..
                }) => {
                    let rest = &statements[at + 1..];
                    let rest = self.value(&parse_quote!(match (#expr) {
                        #pat => { #(#rest)* }
                        _ => #otherwise,
                    }));
                    return quote!(#out #rest);
                }
                Stmt::Local(local) => {
                    out.extend(self.local(local));
                    continue;
                }
                Stmt::Macro(it) => (
                    self.invocation(&it.mac),
                    it.semi_token.is_some(),
                    macros::diverges(&it.mac),
                ),
                Stmt::Expr(it, semicolon) => {
                    let jumps = matches!(it, Expr::Return(_) | Expr::Break(_) | Expr::Continue(_));
                    (self.value(it), semicolon.is_some(), jumps)
                }
            };
            if last && (!ends || diverges) {
                return quote!(#out #value);
            }
            let ty = (!ends).then(|| quote!(: __rt::Val<()>));
            out.extend(quote!(let _ #ty = #value;));
        }
        quote!(#out __rt::unit())
    }

    fn local(&mut self, local: &Local) -> TokenStream {
        if let Some(condition) = local.attrs.iter().find(|it| it.path().is_ident("cfg")) {
            return unsupported(condition, "`#[cfg]` inside a function");
        }
        let value = match &local.init {
            Some(init) => self.value(&init.expr),
            None => quote_spanned!(local.span()=> __rt::unset()),
        };
        self.bind(&local.pat, value)
    }
}
