//! The macros that device code may invoke.

use super::{Twin, unsupported};
use crate::{names::list, operator};
use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::{punctuated::Punctuated, spanned::Spanned, *};

pub(super) fn name(invocation: &Macro) -> String {
    let last = invocation.path.segments.last();
    last.expect("a path has a segment").ident.to_string()
}

pub(super) fn diverges(invocation: &Macro) -> bool {
    matches!(&*name(invocation), "panic" | "unreachable")
}

/// The text of a fault. Nothing can be formatted into it.
fn message(given: &[Expr], default: String) -> Result<String> {
    match given {
        [] => Ok(default),
        [
            Expr::Lit(ExprLit {
                lit: Lit::Str(text),
                ..
            }),
        ] if !text.value().contains(['{', '}']) => Ok(text.value()),
        _ => Err(crate::names::unsupported(
            &given[0],
            "formatted messages: use plain text",
        )),
    }
}

impl Twin {
    pub(super) fn invocation(&mut self, invocation: &Macro) -> TokenStream {
        self.try_invocation(invocation)
            .unwrap_or_else(Error::into_compile_error)
    }

    fn try_invocation(&mut self, invocation: &Macro) -> Result<TokenStream> {
        let (name, span) = (name(invocation), invocation.path.span());
        let arguments = || -> Result<Vec<Expr>> {
            let parsed =
                invocation.parse_body_with(Punctuated::<Expr, Token![,]>::parse_terminated)?;
            Ok(parsed.into_iter().collect())
        };
        match name.trim_start_matches("debug_") {
            "op" => Ok(self.nested_operator(invocation.parse_body()?)),
            "print" | "println" | "eprint" | "eprintln" if !name.starts_with("debug_") => {
                Ok(self.print(&name, span, arguments()?))
            }
            "matches" => {
                let split = |input: parse::ParseStream| {
                    Ok((
                        input.parse::<Expr>()?,
                        input.parse::<Token![,]>()?,
                        Pat::parse_multi_with_leading_vert(input)?,
                        guard(input)?,
                    ))
                };
                let (value, _, pattern, guard) = invocation.parse_body_with(split)?;
                Ok(self
                    .value(&parse_quote!(match (#value) { #pattern #guard => true, _ => false })))
            }
            "panic" | "unreachable" => {
                let default = if name == "panic" {
                    "explicit panic"
                } else {
                    "entered unreachable code"
                };
                let (message, label) = (message(&arguments()?, default.into())?, self.label());
                let fail = quote_spanned!(span=> __rt::fail(#message));
                Ok(quote!({ #fail; break #label }))
            }
            kind @ ("assert" | "assert_eq" | "assert_ne") => {
                let arguments = arguments()?;
                let (condition, rest): (Expr, _) = match (kind, &arguments[..]) {
                    ("assert", [condition, rest @ ..]) => (condition.clone(), rest),
                    ("assert_eq", [a, b, rest @ ..]) => (parse_quote!((#a) == (#b)), rest),
                    ("assert_ne", [a, b, rest @ ..]) => (parse_quote!((#a) != (#b)), rest),
                    _ => return Err(Error::new(span, "too few arguments")),
                };
                let message = message(rest, "assertion failed".into())?;
                let condition = self.value(&condition);
                let check = quote_spanned!(span=> __rt::assert(#condition, #message));
                // Device code means what a release build means.
                let skipped = name.starts_with("debug_");
                Ok(if skipped {
                    quote!((if false { #check } else { __rt::unit() }))
                } else {
                    check
                })
            }
            _ => Ok(unsupported(&invocation.path, &format!("`{name}!`"))),
        }
    }

    fn nested_operator(&mut self, mut input: operator::Input) -> TokenStream {
        input.nested = true;
        let operator::Expansion { tokens, captures } = operator::expand(&input);
        let values = list(captures.iter().map(|name| quote!(#name)));
        let values = self.value(&parse_quote!(#values));
        quote!(__rt::nested(#values, { #(let #captures = #captures.dummy();)* #tokens }))
    }
}

fn guard(input: parse::ParseStream) -> Result<Option<TokenStream>> {
    let guard = match input.parse::<Option<Token![if]>>()? {
        Some(keyword) => {
            let condition: Expr = input.parse()?;
            Some(quote!(#keyword #condition))
        }
        None => None,
    };
    input.parse::<Option<Token![,]>>()?;
    Ok(guard)
}
