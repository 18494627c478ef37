//! The few changes made to the native copy of device code.

use quote::quote;
use syn::{visit_mut::VisitMut, *};

/// Strips `#[unroll]`, and tells each `op!` that it stands inside device code.
pub struct Native;

pub fn is_unroll(attribute: &Attribute) -> bool {
    attribute.path().is_ident("unroll")
}

impl VisitMut for Native {
    fn visit_expr_mut(&mut self, expression: &mut Expr) {
        if let Expr::ForLoop(ExprForLoop { attrs, .. })
        | Expr::While(ExprWhile { attrs, .. })
        | Expr::Loop(ExprLoop { attrs, .. }) = expression
        {
            attrs.retain(|attribute| !is_unroll(attribute));
        }
        visit_mut::visit_expr_mut(self, expression);
    }

    fn visit_macro_mut(&mut self, invocation: &mut Macro) {
        if invocation
            .path
            .segments
            .last()
            .is_some_and(|it| it.ident == "op")
        {
            let operator = &invocation.tokens;
            invocation.tokens = quote!(@ #operator);
        }
    }

    /// An item inside a function is not device code unless it says so itself.
    fn visit_stmt_mut(&mut self, statement: &mut Stmt) {
        if !matches!(statement, Stmt::Item(_)) {
            visit_mut::visit_stmt_mut(self, statement);
        }
    }
}
