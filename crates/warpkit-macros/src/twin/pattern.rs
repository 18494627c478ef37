//! Patterns: bindings, and the tests that lead to the next arm.
//!
//! As in Rust, a pattern looks at a place, and only a binding copies from it.

use super::{Twin, unsupported};
use crate::names::{capitalised, field_name, val, witness};
use proc_macro2::TokenStream;
use quote::{ToTokens, quote, quote_spanned};
use syn::{punctuated::Punctuated, spanned::Spanned, *};

impl Twin {
    /// Leaves the arm through `__miss` unless `condition` holds.
    pub(super) fn require(&self, condition: TokenStream) -> TokenStream {
        let label = self.label();
        quote!(if !__miss.unless(#condition) { break #label; })
    }

    /// Statements that bind `pattern` to the place `of`, and leave through `__miss` if it does not match.
    pub(super) fn bind(&mut self, pattern: &Pat, of: TokenStream) -> TokenStream {
        match pattern {
            Pat::Wild(_) => quote!(let _ = #of;),
            Pat::Paren(it) => self.bind(&it.pat, of),
            Pat::Reference(it) => self.bind(&it.pat, quote!((#of).referent())),
            Pat::Type(it) => {
                let (ty, inner) = (val(&it.ty), self.bind(&it.pat, quote!(__typed)));
                quote!(let __typed: #ty = #of; #inner)
            }
            Pat::Ident(it) if !capitalised(&it.ident) => self.bind_name(it, of),
            _ => {
                let whole = self.fresh("whole").into_token_stream();
                let rest = match destructure(pattern, &whole) {
                    Some(Destructured { fits, parts }) => {
                        let fits = fits.map(|it| self.require(it));
                        let parts = parts.into_iter().map(|(it, of)| self.bind(it, of));
                        quote!(#fits #(#parts)*)
                    }
                    None => self.require(test(pattern, &whole)),
                };
                quote!(let #whole = #of; #rest)
            }
        }
    }

    fn bind_name(&mut self, binding: &PatIdent, mut of: TokenStream) -> TokenStream {
        let mut inner = TokenStream::new();
        if let Some((_, pattern)) = &binding.subpat {
            let whole = self.fresh("whole").into_token_stream();
            let bind = self.bind(pattern, whole.clone());
            (inner, of) = (quote!(let #whole = #of; #bind), whole);
        }
        let name = &binding.ident;
        let storage = binding.mutability.map(|_| quote!(.variable()));
        let how = match binding.by_ref {
            Some(_) => quote!(#storage.reference()),
            None => quote_spanned!(name.span()=> .read() #storage),
        };
        self.locals.push(name.clone());
        quote!(#inner let #name = (#of)#how;)
    }
}

/// A pattern of an aggregate, one level deep.
struct Destructured<'a> {
    /// Whether the aggregate has these parts, if it might not.
    fits: Option<TokenStream>,
    parts: Vec<(&'a Pat, TokenStream)>,
}

fn is_named(path: &Path, name: &str) -> bool {
    path.segments.last().is_some_and(|it| it.ident == name)
}

fn destructure<'a>(pattern: &'a Pat, whole: &TokenStream) -> Option<Destructured<'a>> {
    let (fits, parts) = match pattern {
        Pat::Tuple(it) => (None, positions(&it.elems, whole, |all| quote!((#all)))),
        Pat::TupleStruct(PatTupleStruct { path, elems, .. }) => (
            is_named(path, "Some").then(|| quote!(#whole.is_present())),
            positions(elems, whole, |all| quote!(#path(#all))),
        ),
        Pat::Struct(PatStruct { path, fields, .. }) => {
            let parts = fields.iter().map(|FieldPat { member, pat, .. }| {
                let name = field_name(member);
                let native = quote!(#path { #member: __part, .. });
                part(pat, whole, quote!(Named(#name)), native)
            });
            let is_some = is_named(path, "Some").then(|| quote!(#whole.is_present()));
            (is_some, parts.collect())
        }
        Pat::Slice(it) => {
            let open = it.elems.iter().any(|it| matches!(it, Pat::Rest(_)));
            let len = it.elems.len() - usize::from(open);
            let parts = positions(&it.elems, whole, |all| quote!([#all]));
            (Some(quote!(#whole.has_items(#len, #open))), parts)
        }
        _ => return None,
    };
    Some(Destructured { fits, parts })
}

/// The parts of a tuple or array pattern, whose brackets `enclose` adds.
fn positions<'a>(
    patterns: &'a Punctuated<Pat, Token![,]>,
    whole: &TokenStream,
    enclose: impl Fn(TokenStream) -> TokenStream,
) -> Vec<(&'a Pat, TokenStream)> {
    let rest = patterns.iter().position(|it| matches!(it, Pat::Rest(_)));
    let named = (patterns.iter().enumerate()).filter(|&(at, _)| Some(at) != rest);
    let parts = named.map(|(at, pattern)| {
        let native = (0..patterns.len()).map(|other| match other {
            _ if other == at => quote!(__part,),
            _ if Some(other) == rest => quote!(..,),
            _ => quote!(_,),
        });
        let from_end = patterns.len() - at;
        let which = match rest {
            Some(rest) if at > rest => quote!(FromEnd(#from_end)),
            _ => quote!(FromStart(#at)),
        };
        part(pattern, whole, which, enclose(native.collect()))
    });
    parts.collect()
}

/// The place that `pattern` looks at. `native` binds `__part` to it, so that rustc names its type,
/// which is a reference if `whole` is one.
fn part<'a>(
    pattern: &'a Pat,
    whole: &TokenStream,
    which: TokenStream,
    native: TokenStream,
) -> (&'a Pat, TokenStream) {
    let explicit = match pattern {
        Pat::Ident(it) => it.mutability.is_some() || it.by_ref.is_some(),
        _ => matches!(pattern, Pat::Reference(_)),
    };
    let typed = witness(quote!(|__it| match __it { #native => __part, _ => loop {} }));
    let place =
        quote_spanned!(pattern.span()=> #whole.part(__rt::Which::#which, #explicit, #typed));
    (pattern, place)
}

/// Whether the place `of` matches a pattern that binds nothing.
fn test(pattern: &Pat, of: &TokenStream) -> TokenStream {
    let compare = |how: TokenStream, to: &dyn ToTokens| {
        let to = quote_spanned!(pattern.span()=> __rt::constant(#to));
        quote_spanned!(pattern.span()=> #of.fits(__rt::Comparison::#how, #to))
    };
    let all =
        |tests: Vec<TokenStream>| quote!(__rt::constant(true) #(.binary(__rt::Op::And, #tests))*);
    if let Some(Destructured { fits, parts }) = destructure(pattern, of) {
        let parts = all(parts.iter().map(|(it, of)| test(it, of)).collect());
        return match fits {
            Some(fits) => quote!(#fits.and_then(&|| #parts)),
            None => parts,
        };
    }
    match pattern {
        Pat::Wild(_) => all(Vec::new()),
        Pat::Paren(it) => test(&it.pat, of),
        Pat::Reference(it) => test(&it.pat, &quote!(#of.referent())),
        Pat::Ident(it) if it.ident == "None" => quote!(#of.is_present().unary(__rt::Op::Not)),
        Pat::Path(it) if is_named(&it.path, "None") => test(&parse_quote!(None), of),
        Pat::Ident(it) if capitalised(&it.ident) => compare(quote!(Eq), it),
        Pat::Lit(_) | Pat::Path(_) => compare(quote!(Eq), pattern),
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
        Pat::Rest(_) => unsupported(pattern, "a name for `..`: take a sub-slice"),
        _ => unsupported(pattern, "this pattern"),
    }
}
