//! Expressions as values: literals, operators, aggregates and calls.

use super::{Twin, place::is_sub_slice, unsupported};
use crate::{
    names::{capitalised, field_name, member_twin, retyped, twin_path, witness},
    native::Native,
};
use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::{punctuated::Punctuated, spanned::Spanned, visit_mut::VisitMut, *};

type Expressions = Punctuated<Expr, Token![,]>;

/// A cast gives its type to such an operand, so the two must stay together.
fn is_literal(expression: &Expr) -> bool {
    match expression {
        Expr::Paren(ExprParen { expr, .. })
        | Expr::Group(ExprGroup { expr, .. })
        | Expr::Unary(ExprUnary {
            expr,
            op: UnOp::Neg(_) | UnOp::Not(_),
            ..
        }) => is_literal(expr),
        Expr::Block(ExprBlock { block, .. }) | Expr::Unsafe(ExprUnsafe { block, .. }) => {
            matches!(&block.stmts[..], [Stmt::Expr(only, None)] if is_literal(only))
        }
        _ => matches!(expression, Expr::Lit(_)),
    }
}

/// A constant expression, which the twin evaluates natively.
fn native(expression: &Expr) -> Expr {
    let mut expression = expression.clone();
    Native.visit_expr_mut(&mut expression);
    expression
}

/// Lets `&[T; N]` become `&[T]` where rustc expects that, as it does in the closure.
fn coerced(reference: TokenStream) -> TokenStream {
    let typed = witness(quote!(|__it| __it));
    quote!(#reference.coerce(#typed))
}

impl Twin {
    pub(super) fn value(&mut self, expression: &Expr) -> TokenStream {
        let span = expression.span();
        match expression {
            Expr::Paren(ExprParen { expr, .. }) | Expr::Group(ExprGroup { expr, .. }) => {
                self.value(expr)
            }
            Expr::Lit(ExprLit {
                lit: Lit::Str(_) | Lit::CStr(_) | Lit::Char(_),
                ..
            }) => unsupported(expression, "strings or `char`: use bytes"),
            Expr::Cast(it) if is_literal(&it.expr) => quote_spanned!(span=> __rt::constant(#it)),
            Expr::Const(_) => {
                let it = native(expression);
                quote_spanned!(span=> __rt::named(|| #it))
            }
            Expr::Lit(ExprLit {
                lit: Lit::ByteStr(_),
                ..
            }) => coerced(quote_spanned!(span=> __rt::named(|| #expression))),
            _ if is_literal(expression) => quote_spanned!(span=> __rt::constant(#expression)),

            Expr::Path(_)
            | Expr::Field(_)
            | Expr::Index(_)
            | Expr::Unary(ExprUnary {
                op: UnOp::Deref(_), ..
            }) => {
                let place = self.place(expression);
                quote_spanned!(span=> #place.read())
            }
            Expr::Reference(it) if is_sub_slice(&it.expr) => self.place(&it.expr),
            Expr::Reference(it) => {
                let (place, storage) = (
                    self.place(&it.expr),
                    it.mutability.map(|_| quote!(.variable())),
                );
                coerced(quote!(#place #storage.reference()))
            }
            Expr::Assign(it) => self.assignment(it),

            Expr::Cast(ExprCast { expr, ty, .. }) => {
                let value = self.value(expr);
                quote_spanned!(span=> (#value).convert::<#ty>())
            }
            Expr::Unary(it) => {
                let op = if let UnOp::Neg(_) = it.op {
                    quote!(Neg)
                } else {
                    quote!(Not)
                };
                let value = self.value(&it.expr);
                quote_spanned!(span=> (#value).unary(__rt::Op::#op))
            }
            Expr::Binary(it) => self.binary(it),

            Expr::Tuple(it) => self.tuple(&it.elems),
            Expr::Array(it) => {
                Self::aggregate(self.numbered(&it.elems), |parts| quote!([#(#parts),*]))
            }
            Expr::Struct(it) => self.structure(it),
            Expr::Repeat(ExprRepeat { expr, len, .. }) => {
                let (item, len) = (self.value(expr), native(len));
                quote!(__rt::repeat::<_, { #len }>(#item))
            }
            Expr::Range(ExprRange {
                start: Some(start),
                end: Some(end),
                limits,
                ..
            }) => {
                let closed = matches!(limits, RangeLimits::Closed(_));
                let range = if closed {
                    quote!(closed_range)
                } else {
                    quote!(range)
                };
                let (start, end) = (self.value(start), self.value(end));
                quote_spanned!(span=> __rt::#range(#start, #end))
            }

            Expr::Range(it) => self.open_range(it),

            Expr::Call(it) => self.call(it),
            Expr::MethodCall(it) => self.method_call(it),
            Expr::Macro(it) => self.invocation(&it.mac),

            Expr::Block(ExprBlock {
                block,
                label: Some(label),
                ..
            }) => self.labelled_block(label, block),
            Expr::Block(it) => self.block(&it.block),
            // Twins are safe, but an `op!` inside has a native copy.
            Expr::Unsafe(ExprUnsafe {
                unsafe_token,
                block,
                ..
            }) => {
                let block = self.block(block);
                quote!((#unsafe_token #block))
            }
            Expr::If(it) => self.conditional(it),
            Expr::Match(it) => self.matching(it),
            Expr::Try(ExprTry { expr, .. }) => {
                self.value(&parse_quote!(match (#expr) { Some(__it) => __it, None => return None }))
            }
            Expr::Loop(it) => self.endless_loop(it),
            Expr::While(it) => self.while_loop(it),
            Expr::ForLoop(it) => self.for_loop(it),
            Expr::Return(_) | Expr::Break(_) | Expr::Continue(_) => self.jump(expression),

            Expr::Closure(_) => unsupported(expression, "a bare closure: wrap it in `op!`"),
            _ => unsupported(expression, "this expression"),
        }
    }

    /// Builds an aggregate natively from dummies, for its type, and puts the parts in.
    fn aggregate(
        parts: impl IntoIterator<Item = (Member, TokenStream)>,
        native: impl FnOnce(Vec<TokenStream>) -> TokenStream,
    ) -> TokenStream {
        let (members, values): (Vec<_>, Vec<_>) = parts.into_iter().unzip();
        let names: Vec<_> = (0..values.len())
            .map(|at| format_ident!("__part{at}"))
            .collect();
        let native = native(names.iter().map(|name| quote!(#name.dummy())).collect());
        let (members, erased) = (members.iter().map(field_name), names.iter().map(retyped));
        quote!({
            let (#(#names,)*) = (#(#values,)*);
            __rt::build(#native, &[#((#members, #erased)),*])
        })
    }

    fn numbered(&mut self, all: &Expressions) -> Vec<(Member, TokenStream)> {
        let all = all.iter().enumerate();
        all.map(|(at, it)| (at.into(), self.value(it))).collect()
    }

    fn tuple(&mut self, parts: &Expressions) -> TokenStream {
        if parts.is_empty() {
            return quote!(__rt::unit());
        }
        Self::aggregate(self.numbered(parts), |parts| quote!((#(#parts,)*)))
    }

    fn open_range(
        &mut self,
        ExprRange {
            start, limits, end, ..
        }: &ExprRange,
    ) -> TokenStream {
        let start = start.iter().map(|it| (parse_quote!(start), it));
        let ends = start.chain(end.iter().map(|it| (parse_quote!(end), it)));
        let ends: Vec<_> = ends.map(|(name, it)| (name, self.value(it))).collect();
        Self::aggregate(ends, |ends| match end {
            Some(_) => quote!(#limits #(#ends)*),
            None => quote!(#(#ends)* #limits),
        })
    }

    fn structure(
        &mut self,
        ExprStruct {
            path, fields, rest, ..
        }: &ExprStruct,
    ) -> TokenStream {
        let members: Vec<_> = fields.iter().map(|it| it.member.clone()).collect();
        let values: Vec<_> = fields.iter().map(|it| self.value(&it.expr)).collect();
        let Some(rest) = rest else {
            let parts = members.iter().cloned().zip(values);
            return Self::aggregate(parts, |parts| quote!(#path { #(#members: #parts),* }));
        };
        let names: Vec<_> = (0..values.len())
            .map(|at| format_ident!("__part{at}"))
            .collect();
        let (rest, fields) = (self.value(rest), members.iter().map(field_name));
        quote!({
            let (#(#names,)* __base) = (#(#values,)* #rest);
            let __native = #path { #(#members: #names.dummy(),)* ..__base.dummy() };
            __base.with(__native, &[#((#fields, #names.erase())),*])
        })
    }

    fn call(&mut self, call: &ExprCall) -> TokenStream {
        let span = call.func.span();
        let mut callee = &*call.func;
        while let Expr::Group(group) = callee {
            callee = &group.expr;
        }
        match callee {
            Expr::Path(it)
                if it
                    .path
                    .segments
                    .last()
                    .is_some_and(|it| capitalised(&it.ident)) =>
            {
                // Only a constructor is also a pattern: a function would run on the dummies.
                Self::aggregate(
                    self.numbered(&call.args),
                    |parts| quote!({ let __built = #it(#(#parts),*); if let #it(..) = __built {} __built }),
                )
            }
            Expr::Path(it)
                if !it
                    .path
                    .get_ident()
                    .is_some_and(|name| self.locals.contains(name)) =>
            {
                self.called.extend(it.path.get_ident().cloned());
                let (twin, arguments) = (twin_path(it), call.args.iter().map(|it| self.value(it)));
                quote_spanned!(span=> #twin(#(#arguments),*))
            }
            operator => {
                let (operator, arguments) = (self.place(operator), self.tuple(&call.args));
                quote_spanned!(span=> __rt::Operator::__record(#operator, #arguments))
            }
        }
    }

    /// The receiver is copied or borrowed before the arguments run, as in Rust.
    fn method_call(&mut self, call: &ExprMethodCall) -> TokenStream {
        let (receiver, generics) = (self.place(&call.receiver), &call.turbofish);
        let [take, method] = ["receiver", "method"].map(|role| member_twin(role, &call.method));
        let arguments = call.args.iter().map(|it| self.value(it));
        let erased = retyped(Ident::new("__on", call.method.span()));
        quote_spanned!(call.method.span()=> {
            let __on = #receiver;
            __on.dummy().#method #generics(__on.dummy().#take(#erased), #(#arguments),*)
        })
    }

    fn binary(
        &mut self,
        ExprBinary {
            left, op, right, ..
        }: &ExprBinary,
    ) -> TokenStream {
        let symbol = op.to_token_stream().to_string();
        let compares = matches!(&*symbol, "==" | "!=" | "<" | "<=" | ">" | ">=");
        let assigns = !compares && symbol.ends_with('=');
        let (method, kind, name) = match &symbol[..symbol.len() - usize::from(assigns)] {
            "&&" => return self.value(&parse_quote!(if (#left) { #right } else { false })),
            "||" => return self.value(&parse_quote!(if (#left) { true } else { #right })),
            "==" => ("relate", "Comparison", "Eq"),
            "!=" => ("relate", "Comparison", "Ne"),
            "<" => ("relate", "Comparison", "Lt"),
            "<=" => ("relate", "Comparison", "Le"),
            ">" => ("relate", "Comparison", "Gt"),
            ">=" => ("relate", "Comparison", "Ge"),
            "<<" => ("shift", "Op", "Shl"),
            ">>" => ("shift", "Op", "Shr"),
            "+" => ("binary", "Op", "Add"),
            "-" => ("binary", "Op", "Sub"),
            "*" => ("binary", "Op", "Mul"),
            "/" => ("binary", "Op", "Div"),
            "%" => ("binary", "Op", "Rem"),
            "&" => ("binary", "Op", "And"),
            "|" => ("binary", "Op", "Or"),
            "^" => ("binary", "Op", "Xor"),
            _ => return unsupported(op, "this operator"),
        };
        let span = op.span();
        let [method, kind, name] = [method, kind, name].map(|it| Ident::new(it, span));
        if assigns {
            let (right, place) = (self.value(right), self.place(left));
            return quote_spanned!(span=> {
                let (__value, __place) = (#right, #place);
                __place.write(__place.read().#method(__rt::#kind::#name, __value))
            });
        }
        let (left, right) = (self.value(left), self.value(right));
        quote_spanned!(span=> __rt::Val::#method(#left, __rt::#kind::#name, #right))
    }
}
