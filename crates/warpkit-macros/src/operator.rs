//! `op!`.

use crate::{names::*, native::Native, twin::Twin};
use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::{visit_mut::VisitMut, *};

pub struct Input {
    /// Inside device code, captures are already device values and are simply copied.
    pub nested: bool,
    pub operator: Expr,
}

impl parse::Parse for Input {
    fn parse(input: parse::ParseStream) -> Result<Self> {
        let nested = input.parse::<Option<Token![@]>>()?.is_some();
        let operator = input.parse()?;
        input.parse::<Option<Token![,]>>()?;
        Ok(Self { nested, operator })
    }
}

pub struct Expansion {
    pub tokens: TokenStream,
    pub captures: Vec<Ident>,
}

pub fn expand(Input { nested, operator }: &Input) -> Expansion {
    let mut operator = operator;
    while let Expr::Group(group) = operator {
        operator = &group.expr;
    }
    let (twin, captures) = match operator {
        Expr::Closure(closure) => closure_twin(closure),
        Expr::Path(path) => {
            let twin = twin_path(path);
            let spread = quote!({
                use ::warpkit::__trace::{Spread, methods::*};
                Spread::spread(#twin, __arguments)
            });
            (spread, Vec::new())
        }
        _ => {
            let error = Error::new_spanned(operator, "expected a closure or a function");
            let (tokens, captures) = (error.into_compile_error(), Vec::new());
            return Expansion { tokens, captures };
        }
    };

    // A handle such as a buffer's is captured; the body sees what it stands for, such as a slice.
    let handles: &[Ident] = if *nested { &[] } else { &captures };
    let mut native = operator.clone();
    Native.visit_expr_mut(&mut native);
    if let Expr::Closure(closure) = &mut native {
        closure.capture = Some(Default::default());
        if !handles.is_empty() {
            let body = match &*closure.body {
                Expr::Block(ExprBlock {
                    block, label: None, ..
                }) => {
                    let statements = &block.stmts;
                    quote!(#(#statements)*)
                }
                body => quote!(#body),
            };
            *closure.body = parse_quote!({ #(let #handles = #handles.__open();)* #body });
        }
    }
    let take = handles
        .iter()
        .map(|name| quote_spanned!(name.span()=> #name.__capture()));
    let all = list(captures.iter().map(|name| quote!(#name)));
    let (unpack, quiet) = (unlist(quote!(__captures), &captures), quiet());
    let tokens = quote!({
        #quiet use ::warpkit::__trace::Capture as _;
        #(let #handles = #take;)*
        ::warpkit::__trace::Closure::new(#all, #native, #quiet |__captures, __arguments| {
            #unpack
            #(let #handles = #handles.dummy().__open_twin(#handles);)*
            #twin
        })
    });
    Expansion { tokens, captures }
}

fn closure_twin(closure: &ExprClosure) -> (TokenStream, Vec<Ident>) {
    let inputs = closure.inputs.iter().cloned().enumerate();
    let inputs = inputs.map(|(at, pattern)| (pattern, field(&quote!(__arguments), &at.into())));
    let mut twin = Twin::default();
    let tokens = twin.function(inputs.collect(), &closure.body);
    let (captures, called) = twin.into_free_names();
    // An import may not name a local. One that hid a function would be called by native code alone.
    // The enum keeps a crate of the same name from making the import ambiguous.
    let not_local = quote!(#({ enum #called {} use #called as _; })*);
    (quote!({ #not_local #tokens }), captures)
}
