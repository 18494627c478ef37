//! std's `Ordering` as a device value, and the methods that make and combine one.
#![allow(dead_code, reason = "only twins call its functions")]

use super::float::Floats;
use crate::__trace::{Enum, Variants};
use crate::{
    Value, device,
    lang::{
        Traced,
        order::{Verdict, precedes},
        raw::*,
        trace::{Op, Primitive, Tracer, Val},
    },
};
use std::cmp::{Ordering, Reverse};
use warpkit_ir::{Instruction, Operand, Ty};

// SAFETY: both constants list its three variants, in one order.
unsafe impl Enum for Ordering {
    const __ALL: &'static [Self] = &[Self::Less, Self::Equal, Self::Greater];
    const __VARIANTS: &'static Variants = &Variants::new(
        <Self as Enum>::__ALL,
        &[-1, 0, 1],
        &["Less", "Equal", "Greater"],
    );

    #[inline]
    fn __discriminant(self) -> i128 {
        self as i128
    }
}
crate::__enum_value!(Ordering);

#[device]
impl Verdict for Ordering {
    #[inline(always)]
    fn is_before(self) -> bool {
        self.is_lt()
    }
}

#[device(twins_only)]
pub trait Orderings: Value {
    fn is_eq(self) -> bool;
    fn is_ne(self) -> bool;
    fn is_lt(self) -> bool;
    fn is_gt(self) -> bool;
    fn is_le(self) -> bool;
    fn is_ge(self) -> bool;
    fn reverse(self) -> Self;
    fn then(self, other: Self) -> Self;
}

#[device(twins_only)]
impl Orderings for Ordering {
    fn is_eq(self) -> bool {
        !self.is_ne()
    }
    fn is_ne(self) -> bool {
        self.is_lt() | self.is_gt()
    }
    fn is_lt(self) -> bool {
        is_variant(self, Ordering::Less)
    }
    fn is_gt(self) -> bool {
        is_variant(self, Ordering::Greater)
    }
    fn is_le(self) -> bool {
        !self.is_gt()
    }
    fn is_ge(self) -> bool {
        !self.is_lt()
    }
    fn reverse(self) -> Self {
        from_tests(self.is_gt(), self.is_lt())
    }
    fn then(self, other: Self) -> Self {
        select(self.is_eq(), other, self)
    }
}

#[device]
fn from_tests(is_less: bool, is_greater: bool) -> Ordering {
    select(
        is_less,
        Ordering::Less,
        select(is_greater, Ordering::Greater, Ordering::Equal),
    )
}

/// The types whose `Ord`, if they have one, is the order of keys. That of a struct may be any other.
#[diagnostic::on_unimplemented(
    message = "device code has `cmp` for integers and `bool`, and for tuples, arrays, slices, `Option`s and `Reverse`s of those, but not for `{Self}`"
)]
#[device(twins_only)]
pub trait OrderedAsKeys: Value {
    fn cmp(&self, other: &Self) -> Ordering {
        from_tests(precedes(*self, *other), precedes(*other, *self))
    }
}
impl<T: Primitive> OrderedAsKeys for T {}
impl OrderedAsKeys for Ordering {}
impl<T: OrderedAsKeys> OrderedAsKeys for Option<T> {}
impl<T: OrderedAsKeys> OrderedAsKeys for Reverse<T> {}
impl<T: OrderedAsKeys, const N: usize> OrderedAsKeys for [T; N] {}

macro_rules! tuples {
    ($(($($T:ident)*))*) => {$(
        impl<$($T: OrderedAsKeys),*> OrderedAsKeys for ($($T,)*) {}
    )*};
}
tuples! { (A) (A B) (A B C) (A B C D) (A B C D E) (A B C D E F) (A B C D E F G) (A B C D E F G H) }

#[device(twins_only)]
pub trait OrderedSlices: Traced {
    fn cmp(self, other: Self) -> Ordering;
}

#[device(twins_only)]
impl<T: OrderedAsKeys> OrderedSlices for &[T] {
    fn cmp(self, other: Self) -> Ordering {
        for at in 0..self.len().min(other.len()) {
            let order = self[at].cmp(&other[at]);
            if order.is_ne() {
                return order;
            }
        }
        self.len().cmp(&other.len())
    }
}

#[device(twins_only)]
pub trait PartiallyOrdered: Primitive {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        let (a, b) = (*self, *other);
        ((a <= b) | (b < a)).then_some(from_tests(a < b, b < a))
    }
}
impl<T: Primitive> PartiallyOrdered for T {}

#[device(twins_only)]
pub trait TotallyOrdered: Floats {
    fn total_cmp(&self, other: &Self) -> Ordering {
        // Among negative floats, greater bits come first.
        let either_negative = self.is_sign_negative() | other.is_sign_negative();
        let (a, b) = (self.to_bits(), other.to_bits());
        let (a, b) = select(either_negative, (b, a), (a, b));
        from_tests(a < b, b < a)
    }
}
impl<T: Floats> TotallyOrdered for T {}

/// `value == variant`, for a constant `variant` other than `Equal`, which all invalid bits stand for.
fn is_variant(value: Ordering, variant: Ordering) -> bool {
    value == variant
}

twins! {
    fn is_variant[](value: Ordering, variant: Ordering) -> bool {
        Val::record(|tracer| {
            let [value, variant] = [value, variant].map(|it| tracer.tree(it).numbers().pop());
            match value.zip(variant) {
                Some((value, variant)) => tracer.equals_through_selects(value, variant, MOST_SELECTS),
                None => false.into(),
            }
            .into()
        })
    }
}

/// How deeply nested the selects are that a test looks through: enough for a few calls of `then`.
const MOST_SELECTS: usize = 8;

impl Tracer {
    /// Whether `value` is `constant`. Where this block has just selected `value`, it tests the choices
    /// instead, and so `a.cmp(&b).is_lt()` becomes `a < b`. The driver's compiler does not see that.
    fn equals_through_selects(
        &mut self,
        value: Operand,
        constant: Operand,
        depth: usize,
    ) -> Operand {
        let blocks = &self.builder.program().blocks;
        let code = self
            .builder
            .current()
            .map_or(&[][..], |at| &blocks[at].code);
        let choice = code
            .iter()
            .rev()
            .take(4 * MOST_SELECTS * MOST_SELECTS)
            .find_map(|(instruction, _)| match instruction {
                Instruction::Compute {
                    out,
                    op: Op::Select,
                    inputs,
                } if Operand::from(*out) == value => Some([inputs[0], inputs[1], inputs[2]]),
                _ => None,
            });
        let Some([yes, no, test]) = choice.filter(|_| depth > 0) else {
            return self.compute(Op::Eq, Ty::Bool, &[value, constant]);
        };
        let [yes, no] = [yes, no].map(|it| self.equals_through_selects(it, constant, depth - 1));
        let fails = self.compute(Op::Not, Ty::Bool, &[test]);
        let either = [[test, yes], [fails, no]].map(|both| self.compute(Op::And, Ty::Bool, &both));
        self.compute(Op::Or, Ty::Bool, &either)
    }
}
