//! Patterns: bindings, and the tests that lead to the next arm.

use super::{Twin, unsupported};
use crate::names::{capitalised, field, val};
use proc_macro2::TokenStream;
use quote::{ToTokens, quote, quote_spanned};
use syn::{punctuated::Punctuated, spanned::Spanned, *};

type Patterns = Punctuated<Pat, Token![,]>;

impl Twin {
    /// Leaves the arm through `__miss` unless `condition` holds.
    pub(super) fn require(&self, condition: TokenStream) -> TokenStream {
        let label = self.label();
        quote!(if !__miss.unless(#condition) { break #label; })
    }

    /// Statements that bind `pattern`, and leave through `__miss` if it does not match.
    pub(super) fn bind(&mut self, pattern: &Pat, of: TokenStream) -> TokenStream {
        match pattern {
            Pat::Wild(_) => quote!(let _ = #of;),
            Pat::Paren(it) => self.bind(&it.pat, of),
            Pat::Reference(it) => self.bind(&it.pat, quote!((#of).referent().read())),
            Pat::Tuple(it) => self.bind_positions(&it.elems, of),
            Pat::TupleStruct(it)
                if it.path.segments.last().is_some_and(|it| it.ident == "Some") =>
            {
                let test = self.require(quote!(__option.is_some()));
                let inner =
                    self.bind_all(it.elems.iter().map(|it| (it, quote!(__option.payload()))));
                quote!(let __option = #of; #test #inner)
            }
            Pat::TupleStruct(it) => self.bind_positions(&it.elems, of),
            Pat::Struct(it) => {
                let whole = self.fresh("whole").into_token_stream();
                let parts = self.bind_all(
                    it.fields
                        .iter()
                        .map(|it| (&*it.pat, field(&whole, &it.member))),
                );
                quote!(let #whole = #of; #parts)
            }
            Pat::Slice(it) => {
                let (whole, len) = (self.fresh("whole"), it.elems.len());
                let items = it.elems.iter().enumerate();
                let parts = self.bind_all(items.map(|(at, it)| (it, quote!(#whole.item(#at)))));
                quote_spanned!(pattern.span()=> let #whole: __rt::Val<[_; #len]> = #of; #parts)
            }
            Pat::Type(it) => {
                let (ty, inner) = (val(&it.ty), self.bind(&it.pat, quote!(__typed)));
                quote!(let __typed: #ty = #of; #inner)
            }
            Pat::Ident(PatIdent {
                by_ref: Some(keyword),
                ..
            }) => unsupported(keyword, "`ref`"),
            Pat::Ident(it) if !capitalised(&it.ident) => {
                let (name, storage) = (&it.ident, it.mutability.map(|_| quote!(.variable())));
                let inner = it
                    .subpat
                    .as_ref()
                    .map(|(_, inner)| self.bind(inner, quote!(#name.read())));
                self.locals.push(name.clone());
                quote!(let #name = (#of)#storage; #inner)
            }
            Pat::Rest(_) => unsupported(pattern, "`..` before the end of a tuple, or in an array"),
            _ => {
                let test = self.require(test(pattern, &quote!(__tested)));
                quote!(let __tested = #of; #test)
            }
        }
    }

    fn bind_all<'a>(&mut self, parts: impl Iterator<Item = (&'a Pat, TokenStream)>) -> TokenStream {
        parts.map(|(pattern, of)| self.bind(pattern, of)).collect()
    }

    fn bind_positions(&mut self, patterns: &Patterns, of: TokenStream) -> TokenStream {
        let whole = self.fresh("whole").into_token_stream();
        let parts = self.bind_all(positions(patterns, &whole));
        quote!(let #whole = #of; #parts)
    }
}

/// Each pattern of a tuple with its field of `whole`, up to a closing `..`.
fn positions<'a>(
    patterns: &'a Patterns,
    whole: &TokenStream,
) -> impl Iterator<Item = (&'a Pat, TokenStream)> {
    let named = patterns.len() - usize::from(matches!(patterns.last(), Some(Pat::Rest(_))));
    let patterns = patterns.iter().take(named).enumerate();
    patterns.map(move |(at, pattern)| (pattern, field(whole, &at.into())))
}

/// Whether `of` matches a pattern that binds nothing.
fn test(pattern: &Pat, of: &TokenStream) -> TokenStream {
    let compare = |how: TokenStream, to: &dyn ToTokens| quote_spanned!(pattern.span()=> #of.compare(__rt::Comparison::#how, __rt::constant(#to)));
    let all =
        |tests: Vec<TokenStream>| quote!(__rt::constant(true) #(.binary(__rt::Op::And, #tests))*);
    let named = |path: &Path, name: &str| path.segments.last().is_some_and(|it| it.ident == name);
    match pattern {
        Pat::Wild(_) => all(Vec::new()),
        Pat::Paren(it) => test(&it.pat, of),
        Pat::Ident(it) if it.ident == "None" => quote!(#of.is_some().unary(__rt::Op::Not)),
        Pat::Path(it) if named(&it.path, "None") => test(&parse_quote!(None), of),
        Pat::Ident(it) if capitalised(&it.ident) => compare(quote!(Eq), it),
        Pat::Lit(_) | Pat::Path(_) => compare(quote!(Eq), pattern),
        Pat::Tuple(it) => all(positions(&it.elems, of)
            .map(|(it, of)| test(it, &of))
            .collect()),
        Pat::TupleStruct(it) if named(&it.path, "Some") => {
            let inner = it.elems.iter().map(|it| test(it, &quote!(#of.payload())));
            all(inner.chain([quote!(#of.is_some())]).collect())
        }
        Pat::Or(it) => {
            let cases = it.cases.iter().map(|case| test(case, of));
            quote!(__rt::constant(false) #(.binary(__rt::Op::Or, #cases))*)
        }
        Pat::Range(it) => {
            let closed = matches!(it.limits, RangeLimits::Closed(_));
            let ends = [
                (quote!(Ge), &it.start),
                (if closed { quote!(Le) } else { quote!(Lt) }, &it.end),
            ];
            all(ends
                .into_iter()
                .filter_map(|(how, end)| Some(compare(how, end.as_ref()?)))
                .collect())
        }
        Pat::Ident(_) => unsupported(pattern, "a binding inside an or-pattern"),
        _ => unsupported(pattern, "this pattern"),
    }
}
