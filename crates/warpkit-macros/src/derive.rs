//! `#[derive(Value)]`.

use crate::names::field_name;
use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::{spanned::Spanned, *};

/// A struct gets each of the value traits that all of its fields have.
pub fn expand(
    DeriveInput {
        ident,
        generics,
        data,
        ..
    }: DeriveInput,
) -> Result<TokenStream> {
    let Data::Struct(data) = data else {
        return Err(Error::new_spanned(
            ident,
            "only a struct can derive `Value`",
        ));
    };
    let members: Vec<_> = data.fields.members().collect();
    let types: Vec<_> = data.fields.iter().map(|field| &field.ty).collect();
    let names = members.iter().map(field_name);
    let rt = quote!(::warpkit::__trace);

    let (parameters, arguments, bounds) = generics.split_for_impl();
    let bounds: Vec<_> = bounds.iter().flat_map(|it| &it.predicates).collect();
    let traced = types
        .iter()
        .map(|ty| quote_spanned!(ty.span()=> #ty: ::warpkit::__trace::Traced));
    // The unused `for` keeps a bound that fails from being an error: the impl just does not apply.
    let conditional = |name: TokenStream, own: TokenStream| {
        quote!(
            #[automatically_derived]
            unsafe impl #parameters #name for #ident #arguments
            where #(#bounds,)* #(for<'__any> #types: #name,)* for<'__any> Self: #own
        )
    };
    let argument = conditional(
        quote!(#rt::Argument),
        quote!(::core::marker::Copy + Send + Sync),
    );
    let value = conditional(quote!(::warpkit::Value), quote!(#rt::Argument + 'static));
    let item = conditional(quote!(::warpkit::Item), quote!(::warpkit::Value));

    Ok(quote!(
        #[automatically_derived]
        unsafe impl #parameters #rt::Traced for #ident #arguments where #(#bounds,)* #(#traced,)* {
            fn __dummy() -> Self {
                Self { #(#members: #rt::Traced::__dummy()),* }
            }
            fn __tree(&self) -> #rt::Tree {
                #rt::Tree::group([#(#rt::Part::of(self, #names, &self.#members)),*])
            }
            #[inline]
            fn __pass(&self, __out: &mut #rt::Arguments) {
                #(#rt::Traced::__pass(&self.#members, __out);)*
            }
        }
        #argument {}
        #value {
            const __FACTS: #rt::Facts =
                #rt::Facts::EMPTY #(.and(<#types as ::warpkit::Value>::__FACTS))*;
            fn __from_slots(__slots: &mut ::core::slice::Iter<'_, u64>) -> Self {
                Self { #(#members: ::warpkit::Value::__from_slots(__slots)),* }
            }
            #[inline]
            fn __order(&self, __other: &Self) -> ::core::cmp::Ordering {
                ::core::cmp::Ordering::Equal
                    #(.then_with(|| ::warpkit::Value::__order(&self.#members, &__other.#members)))*
            }
        }
        #item {}
    ))
}
