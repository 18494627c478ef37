//! `#[kernel]`: a function that takes the kernel's arguments and gives a launch.

use crate::names::*;
use proc_macro2::TokenStream;
use quote::{format_ident, quote, quote_spanned};
use syn::{spanned::Spanned, *};

/// One parameter, on its way from the host to the twin.
struct Parameter {
    declaration: TokenStream,
    argument: TokenStream,
    in_twin: TokenStream,
}

pub fn expand(mut function: ItemFn) -> Result<TokenStream> {
    if let ReturnType::Type(_, ty) = &function.sig.output {
        return Err(Error::new_spanned(
            ty,
            "a kernel returns nothing: write to a `&mut [T]`",
        ));
    }
    let is_lint = |it: &mut Attribute| ["allow", "expect"].iter().any(|l| it.path().is_ident(l));
    let lints: Vec<_> = function.attrs.extract_if(.., is_lint).collect();
    let attrs = std::mem::replace(&mut function.attrs, lints.clone());
    let mut parameters = Vec::new();
    let (names, _) = crate::names::parameters(&function.sig);
    for (input, fresh) in function.sig.inputs.iter_mut().zip(&names) {
        match input {
            FnArg::Typed(typed) => parameters.push(parameter(typed, fresh)?),
            FnArg::Receiver(it) => {
                return Err(Error::new_spanned(it, "a kernel is a free function"));
            }
        }
    }

    let Signature {
        ident,
        generics,
        unsafety,
        ..
    } = &function.sig;
    let (vis, bounds, forwarded) = (&function.vis, &generics.where_clause, forwarded(generics));
    let generics = generics.params.iter();
    let declarations = parameters.iter().map(|it| &it.declaration);
    let arguments = list(parameters.iter().map(|it| it.argument.clone()));
    let in_twin = parameters.iter().map(|it| &it.in_twin);
    let (unpack, quiet, name) = (
        unlist(quote!(__arguments), &names),
        quiet(),
        ident.to_string(),
    );
    let twin = Ident::new(FREE_TWIN, ident.span());
    let allowed = lints.iter().filter(|it| it.path().is_ident("allow"));
    Ok(quote!(
        #(#attrs)* #(#allowed)*
        #vis #unsafety fn #ident<'__launch, #(#generics),*>(#(#declarations),*)
            -> ::warpkit::Launch<impl ::warpkit::Kernel> #bounds
        {
            #[::warpkit::device] #[allow(dead_code)] #function
            ::warpkit::__trace::launch(#name, #arguments, #quiet |__arguments| {
                #unpack
                #ident::#twin::<#forwarded>(#(#in_twin),*)
            })
        }
    ))
}

fn parameter(typed: &mut PatType, fresh: &Ident) -> Result<Parameter> {
    let constant = typed
        .attrs
        .extract_if(.., |it| it.path().is_ident("constant"))
        .count()
        > 0;
    let name = match &*typed.pat {
        Pat::Ident(named) => &named.ident,
        _ => fresh,
    };
    let mut ty = &typed.ty;
    while let Type::Group(group) = &**ty {
        ty = &group.elem;
    }
    let lent = |host: TokenStream| Parameter {
        declaration: quote!(#name: impl ::core::convert::Into<#host>),
        argument: quote!(::core::convert::Into::<#host>::into(#name).__into_argument()),
        in_twin: quote!(#fresh.dummy().__open_twin(#fresh)),
    };
    let plain = |wrap: TokenStream, in_twin| Parameter {
        declaration: quote!(#name: #ty),
        argument: quote_spanned!(ty.span()=> ::warpkit::__trace::#wrap(#name)),
        in_twin,
    };
    match (&**ty, host_type(ty)) {
        (Type::Reference(_), _) if constant => Err(Error::new_spanned(
            ty,
            "a `#[constant]` parameter is a plain value",
        )),
        _ if constant => Ok(plain(quote!(Constant::new), quote!(#fresh.known()))),
        (_, Some(host)) => Ok(lent(host)),
        (Type::Reference(_), None) => Err(Error::new_spanned(
            ty,
            "no host reference crosses a launch: take a value or a slice",
        )),
        (_, None) => Ok(plain(quote!(argument), quote!(#fresh))),
    }
}

/// What the host passes for a slice or a view. A view is known by its spelling.
fn host_type(ty: &Type) -> Option<TokenStream> {
    match ty {
        Type::Reference(TypeReference {
            mutability, elem, ..
        }) => match (&**elem, mutability) {
            (Type::Slice(TypeSlice { elem, .. }), None) => {
                Some(quote!(::warpkit::Slice<'__launch, #elem>))
            }
            (Type::Slice(TypeSlice { elem, .. }), _) => {
                Some(quote!(::warpkit::SliceMut<'__launch, #elem>))
            }
            _ => None,
        },
        Type::Path(TypePath { path, .. }) => {
            let PathSegment {
                ident,
                arguments: PathArguments::AngleBracketed(given),
            } = path.segments.last()?
            else {
                return None;
            };
            let given = given
                .args
                .iter()
                .filter(|it| !matches!(it, GenericArgument::Lifetime(_)));
            let (given, host) = (Vec::from_iter(given), format_ident!("Buffer{ident}"));
            ((ident == "View" || ident == "ViewMut") && given.len() == 2)
                .then(|| quote!(::warpkit::view::#host<'__launch, #(#given),*>))
        }
        _ => None,
    }
}
