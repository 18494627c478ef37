//! The few changes made to the native copy of device code.

use proc_macro2::{Delimiter, Group, Spacing, TokenStream, TokenTree};
use quote::quote;
use syn::{visit_mut::VisitMut, *};

/// Strips `#[unroll]`, and tells each `op!` that it stands inside device code.
///
/// It also puts real parentheses round a `macro_rules!` argument. rustc ignores the invisible ones
/// in a procedural macro's output, so `2 * $sum` would mean something else than it does to the twin.
pub struct Native;

pub fn is_unroll(attribute: &Attribute) -> bool {
    attribute.path().is_ident("unroll")
}

/// The condition of `#[unroll(if condition)]`.
pub fn unroll_condition(unroll: &Attribute) -> Result<Expr> {
    unroll.parse_args_with(|input: parse::ParseStream| {
        input.parse::<Token![if]>()?;
        input.parse()
    })
}

fn binds_loosely(expression: &Expr) -> bool {
    match expression {
        Expr::Group(it) => binds_loosely(&it.expr),
        Expr::Binary(_) | Expr::Cast(_) | Expr::Range(_) | Expr::Reference(_) | Expr::Unary(_) => {
            true
        }
        Expr::Assign(_) | Expr::Break(_) | Expr::Return(_) => true,
        _ => false,
    }
}

/// The same for the arguments of a macro, which may be expressions or patterns.
fn with_visible_groups(tokens: TokenStream) -> TokenStream {
    let mut tokens = tokens.into_iter().peekable();
    let mut out = TokenStream::new();
    while let Some(mut token) = tokens.next() {
        if let TokenTree::Group(group) = &mut token {
            let dot_follows = matches!(tokens.peek(), Some(TokenTree::Punct(it)) if it.as_char() == '.' && it.spacing() == Spacing::Alone);
            let inner = (group.delimiter() == Delimiter::None).then(|| parse2(group.stream()));
            let (delimiter, span) = (group.delimiter(), group.span());
            let stream = with_visible_groups(group.stream());
            *group = match inner {
                // It may be the end of a range pattern, which takes no parentheses.
                Some(Ok(Expr::Unary(_))) if !dot_follows => group.clone(),
                Some(Ok(it)) if binds_loosely(&it) => Group::new(Delimiter::Parenthesis, stream),
                _ => {
                    let mut group = Group::new(delimiter, stream);
                    group.set_span(span);
                    group
                }
            };
        }
        out.extend([token]);
    }
    out
}

impl VisitMut for Native {
    fn visit_expr_mut(&mut self, expression: &mut Expr) {
        let mut condition = None;
        if let Expr::ForLoop(ExprForLoop { attrs, .. })
        | Expr::While(ExprWhile { attrs, .. })
        | Expr::Loop(ExprLoop { attrs, .. }) = expression
        {
            // Constant indices are the point of such a loop.
            let allow: Attribute = parse_quote!(#[allow(clippy::needless_range_loop)]);
            for unroll in attrs.iter_mut().filter(|it| is_unroll(it)) {
                condition = unroll_condition(&std::mem::replace(unroll, allow.clone())).ok();
            }
        }
        if let Some(condition) = condition {
            // rustc checks it, and counts its names as used.
            *expression = parse_quote!({ let _: bool = #condition; #expression });
        }
        visit_mut::visit_expr_mut(self, expression);
        if let Expr::Group(ExprGroup { expr, .. }) = expression
            && binds_loosely(expr)
        {
            *expression = parse_quote!((#expr));
        }
    }

    fn visit_pat_mut(&mut self, _: &mut Pat) {}

    fn visit_macro_mut(&mut self, invocation: &mut Macro) {
        if invocation
            .path
            .segments
            .last()
            .is_some_and(|it| it.ident == "op")
        {
            let operator = &invocation.tokens;
            invocation.tokens = quote!(@ #operator);
        } else {
            invocation.tokens = with_visible_groups(invocation.tokens.clone());
        }
    }

    /// An item inside a function is not device code unless it says so itself.
    fn visit_stmt_mut(&mut self, statement: &mut Stmt) {
        if !matches!(statement, Stmt::Item(_)) {
            visit_mut::visit_stmt_mut(self, statement);
        }
    }
}
