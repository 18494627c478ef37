//! Turns an expression of type `T` into one of type `Val<T>` that records it.
//!
//! Generated code reaches the tracer as `__rt`. Control flow uses no closures: each arm is a
//! labelled block, and a jump is recorded and then really leaves its arm, which keeps `!` typing.

mod control;
mod expression;
mod macros;
mod pattern;
mod place;
mod print;

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::{spanned::Spanned, visit_mut::VisitMut, *};

#[derive(Default)]
pub struct Twin {
    locals: Vec<Ident>,
    /// How many arms enclose the code being translated.
    arms: usize,
    /// Makes generated names unique.
    names: usize,
    /// Lower-case names that nothing here binds: the captures of an `op!`.
    free: Vec<Ident>,
    /// Single names that are called as functions.
    called: Vec<Ident>,
}

fn unsupported(at: impl ToTokens, what: &str) -> TokenStream {
    crate::names::unsupported(at, what).into_compile_error()
}

/// Finds a `#[cfg]`, which the twin would otherwise ignore.
struct FindCondition(Option<Attribute>);

impl VisitMut for FindCondition {
    fn visit_attribute_mut(&mut self, attribute: &mut Attribute) {
        if attribute.path().is_ident("cfg") {
            self.0.get_or_insert_with(|| attribute.clone());
        }
    }

    fn visit_item_mut(&mut self, _: &mut Item) {}
}

impl Twin {
    /// Binds each pattern to its value, then records a body that may `return`.
    pub fn function(&mut self, inputs: Vec<(Pat, TokenStream)>, body: &Expr) -> TokenStream {
        let mut condition = FindCondition(None);
        condition.visit_expr_mut(&mut body.clone());
        if let Some(condition) = condition.0 {
            let error = unsupported(condition, "`#[cfg]` inside a function");
            return quote!({ #error });
        }
        let bind: Vec<_> = (inputs.into_iter())
            .map(|(pattern, value)| self.bind(&pattern, value))
            .collect();
        let call = quote_spanned!(body.span()=> __rt::Join::call());
        let body = self.value(body);
        quote!({
            use ::warpkit::__trace::{self as __rt, methods::*};
            let (__return, __miss) = (#call, __rt::Miss::new(false));
            // It names the result's type before the body, where a reference may coerce to it.
            if false { return __return.end_call(); }
            if __rt::live() { '__arm0: { #(#bind)* __return.arrive(#body); } }
            __return.end_call()
        })
    }

    /// The names that nothing here binds: those used as values, and those called.
    pub fn into_free_names(self) -> (Vec<Ident>, Vec<Ident>) {
        (self.free, self.called)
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
                    out.extend(inner_item(item));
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
                    let mut whole: ExprMatch =
                        parse_quote!(match (#expr) { _ => { #(#rest)* } _ => #otherwise });
                    // It may have a type, which an arm's syntax does not allow.
                    whole.arms[0].pat = pat.clone();
                    let rest = self.matching(&whole);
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
        let place = match &local.init {
            Some(init) => self.place(&init.expr),
            None => quote_spanned!(local.span()=> __rt::unset()),
        };
        let mut pattern = local.pat.clone();
        if local.init.is_none() {
            AllMutable.visit_pat_mut(&mut pattern);
        }
        self.bind(&pattern, place)
    }
}

/// `let x;` is assigned later, so to the tracer it is a variable.
struct AllMutable;

impl VisitMut for AllMutable {
    fn visit_pat_ident_mut(&mut self, binding: &mut PatIdent) {
        binding.mutability = Some(Default::default());
    }
}

/// A plain function hides a device function of its name from native code, so it must hide its twin too.
fn inner_item(item: &Item) -> TokenStream {
    let is_device =
        |it: &Attribute| (it.path().segments.last()).is_some_and(|it| it.ident == "device");
    match item {
        Item::Fn(ItemFn { attrs, sig, .. }) if !attrs.iter().any(is_device) => {
            let name = &sig.ident;
            quote!(#item enum #name {})
        }
        _ => quote!(#item),
    }
}
