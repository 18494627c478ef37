//! Places: paths, fields, indices and `*`. Using one as a value takes a snapshot.

use super::Twin;
use crate::names::{capitalised, field};
use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::{spanned::Spanned, *};

/// Whether this is `slice[a..b]`, whose twin is already a reference.
pub(super) fn is_sub_slice(expression: &Expr) -> bool {
    matches!(expression, Expr::Index(it) if matches!(*it.index, Expr::Range(_)))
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
                    quote_spanned!(name.span()=> __rt::constant(const { #path }))
                }
                Some(name) if name == "self" => quote!(__self),
                Some(name) if self.locals.contains(name) => quote!(#name),
                Some(name) if !capitalised(name) => {
                    if !self.free.contains(name) {
                        self.free.push(name.clone());
                    }
                    quote!(#name)
                }
                _ => quote_spanned!(span=> __rt::constant(const { #path })),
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
        let Expr::Range(range) = &**index else {
            let index = self.value(index);
            return quote_spanned!(span=> #base.index(#index, |it| &it[0]));
        };
        let [start, end] = [&range.start, &range.end].map(|bound| match bound {
            Some(bound) => {
                let bound = self.value(bound);
                quote!(::core::option::Option::Some(#bound))
            }
            None => quote!(::core::option::Option::None),
        });
        let closed = matches!(range.limits, RangeLimits::Closed(_));
        quote_spanned!(span=> #base.sub_slice(#start, #end, #closed, |it| &it[0]))
    }

    /// The place that an assignment writes, which may be a tuple or array of places.
    pub(super) fn assignee(&mut self, expression: &Expr) -> TokenStream {
        match expression {
            Expr::Tuple(it) => self.tuple(&it.elems, Self::assignee),
            Expr::Array(it) => self.array(&it.elems, Self::assignee),
            Expr::Infer(_) => quote!(__rt::unset()),
            _ => self.place(expression),
        }
    }
}
