//! `#[derive(Value)]`.

use crate::names::field_name;
use proc_macro2::TokenStream;
use quote::{ToTokens, quote, quote_spanned};
use syn::{ext::IdentExt, punctuated::Punctuated, spanned::Spanned, *};

pub fn expand(input: DeriveInput) -> Result<TokenStream> {
    match &input.data {
        Data::Struct(data) => Ok(structure(&input, data)),
        Data::Enum(data) => enumeration(&input, data),
        Data::Union(_) => Err(Error::new_spanned(
            input.ident,
            "only a struct or a field-less enum can derive `Value`",
        )),
    }
}

/// A struct gets each of the value traits that all of its fields have.
fn structure(
    DeriveInput {
        ident, generics, ..
    }: &DeriveInput,
    data: &DataStruct,
) -> TokenStream {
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

    let name = ident.unraw().to_string();
    let shown = members.iter().map(|member| {
        let value = quote!(&#rt::Plainly(&self.#member));
        match member {
            Member::Named(field) => {
                let field = field.unraw().to_string();
                quote!(#field, #value)
            }
            Member::Unnamed(_) => value,
        }
    });
    let form = match data.fields {
        Fields::Named(_) => quote!(debug_struct),
        _ => quote!(debug_tuple),
    };

    quote!(
        #[automatically_derived]
        unsafe impl #parameters #rt::Traced for #ident #arguments where #(#bounds,)* #(#traced,)* {
            fn __dummy() -> Self {
                Self { #(#members: #rt::Traced::__dummy()),* }
            }
            fn __tree(&self) -> #rt::Tree {
                #rt::Tree::group([#(#rt::Part::of(self as *const Self as _, #names, &self.#members)),*])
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
            fn __debug(&self, __out: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
                __out.#form(#name) #(.field(#shown))* .finish()
            }
        }
        #item {}
    )
}

/// Refuses an enum that is more than one integer of up to 64 bits.
fn check_enum(input: &DeriveInput, data: &DataEnum) -> Result<()> {
    let refuse = |at: &dyn ToTokens, what| {
        Err(Error::new_spanned(
            at,
            format!("an enum that derives `Value` {what}"),
        ))
    };
    if let Some(variant) = data
        .variants
        .iter()
        .find(|it| !matches!(it.fields, Fields::Unit))
    {
        return refuse(
            &variant.fields,
            "cannot have fields: put them beside it in a struct",
        );
    }
    if data.variants.is_empty() {
        return refuse(&input.ident, "needs a variant");
    }
    if !input.generics.params.is_empty() {
        return refuse(&input.generics, "cannot be generic");
    }
    for repr in input.attrs.iter().filter(|it| it.path().is_ident("repr")) {
        for hint in repr.parse_args_with(Punctuated::<Meta, Token![,]>::parse_terminated)? {
            if ["align", "u128", "i128"]
                .iter()
                .any(|it| hint.path().is_ident(it))
            {
                return refuse(&hint, "is a plain integer of at most 64 bits");
            }
        }
    }
    Ok(())
}

fn enumeration(input: &DeriveInput, data: &DataEnum) -> Result<TokenStream> {
    check_enum(input, data)?;
    let (ident, rt) = (&input.ident, quote!(::warpkit::__trace));
    let variants: Vec<_> = data.variants.iter().map(|it| &it.ident).collect();
    let names = variants.iter().map(|it| it.unraw().to_string());
    Ok(quote!(
        #[automatically_derived]
        #[allow(deprecated)]
        unsafe impl #rt::Enum for #ident {
            const __ALL: &'static [Self] = &[#(Self::#variants),*];
            const __VARIANTS: &'static #rt::Variants = &#rt::Variants::new(
                <Self as #rt::Enum>::__ALL,
                &[#(Self::#variants as ::core::primitive::i128),*],
                &[#(#names),*],
            );
            #[inline]
            fn __discriminant(self) -> ::core::primitive::i128 {
                self as ::core::primitive::i128
            }
        }
        ::warpkit::__enum_value!(#ident);
    ))
}
