//! Places: paths, fields, indices and `*`. Using one as a value takes a snapshot.

use super::{Twin, unsupported};
use crate::names::{capitalised, field};
use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::{punctuated::Punctuated, spanned::Spanned, *};

/// Whether this is `slice[a..b]`, whose twin is already a reference.
pub(super) fn is_sub_slice(expression: &Expr) -> bool {
    matches!(bare(expression), Expr::Index(it) if matches!(bare(&it.index), Expr::Range(_)))
}

/// `expression` without its parentheses, visible or not.
pub(super) fn bare(expression: &Expr) -> &Expr {
    match expression {
        Expr::Paren(ExprParen { expr, .. }) | Expr::Group(ExprGroup { expr, .. }) => bare(expr),
        _ => expression,
    }
}

impl Twin {
    pub(super) fn place(&mut self, expression: &Expr) -> TokenStream {
        let span = expression.span();
        match expression {
            Expr::Paren(ExprParen { expr, .. }) | Expr::Group(ExprGroup { expr, .. }) => {
                self.place(expr)
            }
            Expr::Path(path) => match path.path.get_ident() {
                Some(name) if path.qself.is_some() => {
                    quote_spanned!(name.span()=> __rt::named(|| const { #path }))
                }
                Some(name) if name == "self" => quote!(__self),
                Some(name) if self.locals.contains(name) => quote!(#name),
                Some(name) if !capitalised(name) => {
                    if !self.free.contains(name) {
                        self.free.push(name.clone());
                    }
                    quote!(#name)
                }
                _ => quote_spanned!(span=> __rt::named(|| const { #path })),
            },
            Expr::Field(it) => field(&self.place(&it.base), &it.member),
            Expr::Index(it) => self.index(it),
            Expr::Unary(ExprUnary {
                op: UnOp::Deref(_),
                expr,
                ..
            }) => {
                let reference = self.place(expr);
                quote_spanned!(span=> #reference.referent())
            }
            _ => {
                let value = self.value(expression);
                quote!((#value))
            }
        }
    }

    fn index(
        &mut self,
        ExprIndex {
            expr,
            index,
            bracket_token,
            ..
        }: &ExprIndex,
    ) -> TokenStream {
        let (base, span) = (self.place(expr), bracket_token.span.join());
        let Expr::Range(range) = bare(index) else {
            let index = self.value(index);
            return quote_spanned!(span=> #base.index(#index));
        };
        let [start, end] = [&range.start, &range.end].map(|bound| match bound {
            Some(bound) => {
                let bound = self.value(bound);
                quote!(::core::option::Option::Some(#bound))
            }
            None => quote!(::core::option::Option::None),
        });
        let closed = matches!(range.limits, RangeLimits::Closed(_));
        quote_spanned!(span=> #base.sub_slice(#start, #end, #closed))
    }

    pub(super) fn assignment(
        &mut self,
        ExprAssign { left, right, .. }: &ExprAssign,
    ) -> TokenStream {
        match bare(left) {
            Expr::Tuple(_) | Expr::Array(_) | Expr::Infer(_) => {
                // As in Rust, each place is found only after those before it are written.
                let mut writes = Vec::new();
                let pattern = self.assignees(left, &mut writes);
                self.value(&parse_quote!({ let #pattern = #right; #(#writes;)* }))
            }
            Expr::Call(_) | Expr::Struct(_) => unsupported(left, "assigning to a struct pattern"),
            _ => {
                let (value, place) = (self.value(right), self.place(left));
                quote_spanned!(left.span()=> { let __value = #value; (#place).write(__value) })
            }
        }
    }

    /// A pattern with a fresh name for each place in `left`, and the `writes` of those names.
    fn assignees(&mut self, left: &Expr, writes: &mut Vec<TokenStream>) -> TokenStream {
        let mut each = |parts: &Punctuated<Expr, Token![,]>| {
            let parts = parts.iter().map(|it| self.assignees(it, writes));
            quote!(#(#parts,)*)
        };
        match bare(left) {
            Expr::Tuple(it) => {
                let parts = each(&it.elems);
                quote!((#parts))
            }
            Expr::Array(it) => {
                let parts = each(&it.elems);
                quote!([#parts])
            }
            skipped @ (Expr::Infer(_) | Expr::Range(_)) => quote!(#skipped),
            place => {
                let name = self.fresh("assigned");
                writes.push(quote!(#place = #name));
                quote!(#name)
            }
        }
    }
}
