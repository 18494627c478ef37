//! warpkit's macros. They see syntax only: each keeps the code as written, and adds a twin that
//! records it. The `warpkit` crate re-exports and documents them.

mod derive;
mod device;
mod kernel;
mod names;
mod native;
mod operator;
mod twin;

use proc_macro::TokenStream;
use syn::parse_macro_input;

fn finish(expansion: syn::Result<proc_macro2::TokenStream>) -> TokenStream {
    expansion
        .unwrap_or_else(syn::Error::into_compile_error)
        .into()
}

#[allow(missing_docs)]
#[proc_macro]
pub fn op(input: TokenStream) -> TokenStream {
    operator::expand(&parse_macro_input!(input)).tokens.into()
}

#[allow(missing_docs)]
#[proc_macro_attribute]
pub fn device(options: TokenStream, item: TokenStream) -> TokenStream {
    finish(device::expand(options.into(), parse_macro_input!(item)))
}

#[allow(missing_docs)]
#[proc_macro_attribute]
pub fn kernel(options: TokenStream, item: TokenStream) -> TokenStream {
    parse_macro_input!(options as syn::parse::Nothing);
    finish(kernel::expand(parse_macro_input!(item)))
}

#[allow(missing_docs)]
#[proc_macro_derive(Value)]
pub fn value(item: TokenStream) -> TokenStream {
    finish(derive::expand(parse_macro_input!(item)))
}
