//! `print!` and its kin. The device records the arguments, and the host formats them.

use super::{Twin, macros, place::bare};
use crate::names::{capitalised, list};
use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::{ext::IdentExt, *};

/// Whether the host can evaluate this argument, which may then be text.
fn is_constant(argument: &Expr) -> bool {
    const BUILT_IN: [&str; 7] = [
        "column",
        "concat",
        "env",
        "file",
        "line",
        "module_path",
        "stringify",
    ];
    match bare(argument) {
        Expr::Lit(_) | Expr::Const(_) => true,
        Expr::Path(it) => it
            .path
            .segments
            .last()
            .is_some_and(|it| capitalised(&it.ident)),
        Expr::Macro(it) => BUILT_IN.contains(&&*macros::name(&it.mac)),
        _ => false,
    }
}

/// The names in a format string: those of `{name}`, and those of a width or precision `name$`.
fn names_in(mut format: &str) -> Vec<&str> {
    let mut names = Vec::new();
    while let Some((_, rest)) = format.split_once('{') {
        if let Some(after_escape) = rest.strip_prefix('{') {
            format = after_escape;
            continue;
        }
        let (name, mut rest) = rest.split_at(rest.find([':', '}']).unwrap_or(0));
        names.push(name.trim());
        // Any character can be the fill.
        if let Some((at, '<' | '^' | '>')) =
            rest.char_indices().nth(2).filter(|_| rest.starts_with(':'))
        {
            rest = &rest[at..];
        }
        let (options, after) = rest.split_once('}').unwrap_or_default();
        for before in options.rsplit('$').skip(1) {
            let word = before
                .rsplit(|it: char| !it.is_alphanumeric() && it != '_')
                .next();
            names.extend(word.map(|it| it.trim_start_matches(char::is_numeric)));
        }
        format = after;
    }
    names
}

/// The variables that `format` takes from its surroundings, each as `name = name`.
fn captures(format: &LitStr, given: &[Expr]) -> Vec<Expr> {
    let name_of = |argument: &Expr| match argument {
        Expr::Assign(ExprAssign { left, .. }) => match bare(left) {
            Expr::Path(it) => Some(it.path.get_ident()?.unraw().to_string()),
            _ => None,
        },
        _ => None,
    };
    let mut seen: Vec<_> = given.iter().filter_map(name_of).collect();
    let mut found = Vec::new();
    for name in names_in(&format.value()) {
        let ident = parse_str::<Ident>(name).or_else(|_| match name {
            "self" => Ok(Ident::new(name, format.span())),
            _ => parse_str(&format!("r#{name}")),
        });
        if let Ok(mut ident) = ident
            && !seen.iter().any(|it| it == name)
        {
            seen.push(name.into());
            ident.set_span(format.span());
            found.push(parse_quote!(#ident = #ident));
        }
    }
    found
}

impl Twin {
    /// Records the macro `name`, with the format string first among its `arguments`.
    pub(super) fn print(
        &mut self,
        name: &str,
        span: Span,
        mut arguments: Vec<Expr>,
    ) -> TokenStream {
        if arguments.is_empty() {
            arguments.push(parse_quote!(""));
        }
        if let Expr::Lit(ExprLit {
            lit: Lit::Str(format),
            ..
        }) = bare(&arguments[0])
        {
            arguments.extend(captures(format, &arguments[1..]));
        }
        let (mut names, mut values) = (Vec::new(), Vec::new());
        for argument in &mut arguments[1..] {
            let argument = match argument {
                Expr::Assign(named) => &mut *named.right,
                positional => positional,
            };
            if !is_constant(argument) {
                let (name, place) = (
                    format_ident!("__shown{}", names.len()),
                    self.place(argument),
                );
                values.push(quote_spanned!(spanned::Spanned::span(argument)=> #place.shown()));
                *argument = parse_quote!(#name);
                names.push(name);
            }
        }
        let (pattern, dummies) = (
            list(names.iter().map(|it| quote!(#it))),
            list(names.iter().map(|it| quote!(#it.dummy()))),
        );
        let (to_stderr, end) = (
            name.starts_with('e'),
            if name.ends_with("ln") { "\n" } else { "" },
        );
        let print = quote_spanned!(span=> __rt::print);
        quote!({
            let (#(#names,)*) = (#(#values,)*);
            #print(#to_stderr, &[#(#names.erase()),*], #dummies, |#pattern| ::std::format!(#(#arguments),*) + #end)
        })
    }
}
