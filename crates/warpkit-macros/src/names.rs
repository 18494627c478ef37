//! How twins are named, and how a type or path is turned into its twin's.
//!
//! A user who calls something without a twin sees these names in rustc's error, so they explain themselves.

use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::{ext::IdentExt, spanned::Spanned, *};

const PRIMITIVES: [&str; 17] = [
    "bool", "u8", "u16", "u32", "u64", "u128", "usize", "i8", "i16", "i32", "i64", "i128", "isize",
    "f16", "bf16", "f32", "f64",
];

/// The twin of a free function `f` is `f::device_twin`.
pub const FREE_TWIN: &str = "device_twin";

/// The twin of an associated function or method; `role` is `fn`, `method` or `receiver`.
pub fn member_twin(role: &str, name: &Ident) -> Ident {
    format_ident!("__device_{role}_{}", name.unraw(), span = name.span())
}

pub fn capitalised(name: &Ident) -> bool {
    name.to_string().starts_with(char::is_uppercase)
}

/// Silences lints on generated code. The native copy gets them all.
pub fn quiet() -> TokenStream {
    quote!(#[allow(warnings, unused, unreachable_code, non_camel_case_types, clippy::all, clippy::pedantic)])
}

pub fn unsupported(at: impl ToTokens, what: &str) -> Error {
    Error::new_spanned(at, format!("device code does not support {what}"))
}

/// `Val<T>`. The native function is borrow-checked, so the twin forgets `mut`.
pub fn val(ty: &Type) -> TokenStream {
    struct ForgetMut;
    impl visit_mut::VisitMut for ForgetMut {
        fn visit_type_reference_mut(&mut self, reference: &mut TypeReference) {
            reference.mutability = None;
            visit_mut::visit_type_reference_mut(self, reference);
        }
    }
    let mut ty = ty.clone();
    visit_mut::VisitMut::visit_type_mut(&mut ForgetMut, &mut ty);
    quote_spanned!(ty.span()=> ::warpkit::__trace::Val<#ty>)
}

/// `m::f::<T>` becomes `m::f::device_twin::<T>`, and `Type::f` becomes `Type::__device_fn_f`.
pub fn twin_path(path: &ExprPath) -> ExprPath {
    let mut twin = std_function(path).unwrap_or_else(|| path.clone());
    let segments = &mut twin.path.segments;
    let is_type = |name: &Ident| capitalised(name) || PRIMITIVES.iter().any(|it| name == it);
    let in_type = (segments.iter().rev().nth(1)).is_some_and(|owner| is_type(&owner.ident));
    let last = segments.last_mut().expect("a path has a segment");
    if path.qself.is_some() || in_type {
        last.ident = member_twin("fn", &last.ident);
    } else {
        let arguments = std::mem::take(&mut last.arguments);
        let ident = Ident::new(FREE_TWIN, last.ident.span());
        segments.push(PathSegment { ident, arguments });
    }
    twin
}

/// Where the twins are of those std functions that are called through a module or a trait.
fn std_function(ExprPath { qself, path, .. }: &ExprPath) -> Option<ExprPath> {
    let names: Vec<_> = path
        .segments
        .iter()
        .map(|it| it.ident.to_string())
        .collect();
    let names: Vec<_> = names.iter().map(String::as_str).collect();
    let owner = match names[..] {
        _ if qself.is_some() => return None,
        ["Default", "default"] | ["std" | "core", "default", "Default", "default"] => {
            quote!(Defaults)
        }
        ["std" | "core", "mem", _] => quote!(Mem),
        _ => return None,
    };
    let function = path.segments.last();
    Some(parse_quote!(::warpkit::__trace::std_twins::#owner::#function))
}

/// The type and const parameters of `generics`, as arguments.
pub fn forwarded(generics: &Generics) -> TokenStream {
    let names = generics
        .params
        .iter()
        .filter_map(|parameter| match parameter {
            GenericParam::Type(it) => Some(&it.ident),
            GenericParam::Const(it) => Some(&it.ident),
            GenericParam::Lifetime(_) => None,
        });
    quote!(#(#names),*)
}

/// The typed parameters of a function, each with a fresh name.
pub fn parameters(signature: &Signature) -> (Vec<Ident>, Vec<&PatType>) {
    let typed = signature.inputs.iter().filter_map(|input| match input {
        FnArg::Typed(typed) => Some(typed),
        FnArg::Receiver(_) => None,
    });
    let named = typed.enumerate();
    named
        .map(|(at, typed)| (format_ident!("__input{at}"), typed))
        .unzip()
}

/// How the tracer names a field.
pub fn field_name(member: &Member) -> TokenStream {
    match member {
        Member::Named(name) => {
            let name = name.unraw().to_string();
            quote!(::warpkit::__trace::Name::Field(#name))
        }
        Member::Unnamed(Index { index, .. }) => quote!(::warpkit::__trace::Name::Position(#index)),
    }
}

/// The twin of `of.member`.
pub fn field(of: &TokenStream, member: &Member) -> TokenStream {
    let name = field_name(member);
    let typed = witness(quote_spanned!(member.span()=> |it| &it.#member));
    quote_spanned!(member.span()=> #of.field(#name, #typed))
}

/// Passes a closure that only makes rustc name a type. In a dead branch it gets no code, where such
/// closures would otherwise be a third of the functions that a kernel compiles to.
pub fn witness(closure: TokenStream) -> TokenStream {
    quote!(if false { ::core::option::Option::Some(#closure) } else { ::core::option::Option::None })
}

/// `val` as the twin of whichever type is expected. A call would be compiled for each pair of types.
pub fn retyped(val: impl ToTokens) -> TokenStream {
    quote!(::warpkit::__trace::Val(#val.0, ::core::marker::PhantomData))
}

/// The longest tuple that the tracer splits.
const WIDEST_LIST: usize = 8;

/// Any number of `items` as one type that the tracer knows: a tuple, which ends in a list of those
/// that do not fit.
pub fn list(items: impl IntoIterator<Item = TokenStream>) -> TokenStream {
    let mut items = Vec::from_iter(items);
    if items.len() > WIDEST_LIST {
        let rest = list(items.split_off(WIDEST_LIST - 1));
        items.push(rest);
    }
    quote!((#(#items,)*))
}

/// Binds each name to its place in the twin of a [`list`].
pub fn unlist(of: TokenStream, names: &[Ident]) -> TokenStream {
    if names.is_empty() {
        return TokenStream::new();
    }
    let (mut names, mut rest) = (names.to_vec(), None);
    if names.len() > WIDEST_LIST {
        rest = Some(unlist(quote!(__rest), &names.split_off(WIDEST_LIST - 1)));
        names.push(format_ident!("__rest"));
    }
    let types = names.iter().map(|_| quote!(_));
    quote!(let (#(#names,)*) = ::warpkit::__trace::Val::<(#(#types,)*)>::split(#of); #rest)
}
