//! The one order of keys, as comparisons and as radix digits.

use super::{trace::*, *};
use crate::{device, op};
use std::ops::Deref;
use warpkit_ir::{Operand, Ty};

/// Whether `a` comes strictly before `b`.
#[inline(always)]
pub fn precedes<T: Value>(a: T, b: T) -> bool {
    a.__order(&b).is_lt()
}

/// Byte `at` of an unsigned number that is ordered as `key` is. Byte 0 is the least significant.
pub fn key_byte<T: Value>(_key: T, _at: u32) -> u32 {
    only_in_a_kernel()
}

/// The key that no other comes after.
pub fn greatest_key<T: Value>() -> T {
    only_in_a_kernel()
}

/// `key` in a form whose bits are equal exactly when keys are.
pub fn canonical<T: Value>(_key: T) -> T {
    only_in_a_kernel()
}

/// Whether `a` and `b` are the same key.
#[inline(always)]
pub fn same_key<T: Value>(a: T, b: T) -> bool {
    a.__order(&b).is_eq()
}

/// An operator that says whether two `T` are related, made by [`op!`](crate::op). Call it as a
/// function. See [`Tile::head_flags_by`](crate::block::Tile::head_flags_by) for an example.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an operator from two `{T}` to a `bool`",
    note = "wrap a closure or a `#[device]` function in `op!(...)`"
)]
pub trait Relation<T>: Operator<(T, T), Output = bool> + Deref<Target: Fn(T, T) -> bool> {}
impl<T, O: Operator<(T, T), Output = bool> + Deref<Target: Fn(T, T) -> bool>> Relation<T> for O {}

/// An operator that orders two `T`, made by [`op!`](crate::op). It gives an
/// [`Ordering`](std::cmp::Ordering), or a `bool` that says whether the first comes strictly before
/// the second.
///
/// ```
/// use warpkit::prelude::*;
///
/// let mut x = Device::auto()?.upload(&[(1u8, 0.5f32), (0, 2.0), (1, 4.0)])?;
/// x.sort_by(op!(|a: (u8, f32), b: (u8, f32)| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1).reverse())))?;
/// assert_eq!(x.to_vec()?, [(0, 2.0), (1, 4.0), (1, 0.5)]);
/// x.sort_by(op!(|a: (u8, f32), b: (u8, f32)| a.1 < b.1))?;
/// assert_eq!(x.to_vec()?, [(1, 0.5), (0, 2.0), (1, 4.0)]);
/// # warpkit::Result::<()>::Ok(())
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an operator that orders two `{T}`",
    note = "wrap a closure or a `#[device]` function in `op!(...)`"
)]
pub trait Compare<T>:
    Operator<(T, T), Output: Verdict> + Deref<Target: Fn(T, T) -> <Self as Operator<(T, T)>>::Output>
{
}
impl<T, O: Operator<(T, T), Output: Verdict> + Deref<Target: Fn(T, T) -> O::Output>> Compare<T>
    for O
{
}

/// What a comparator can give.
#[doc(hidden)]
#[diagnostic::on_unimplemented(
    message = "a comparator gives a `bool` or an `Ordering`, not `{Self}`"
)]
#[device]
pub trait Verdict: Value {
    /// Whether the first operand comes strictly before the second.
    fn is_before(self) -> bool;
}

#[device]
impl Verdict for bool {
    #[inline(always)]
    fn is_before(self) -> bool {
        self
    }
}

/// The order of keys, as a comparator.
pub fn as_keys<T: Value>() -> impl Compare<T> {
    op!(|a: T, b: T| precedes(a, b))
}

/// Orders items by the keys that `key` makes of them.
pub fn by_key<T: Value>(key: impl Unary<T>) -> impl Compare<T> {
    op!(|a: T, b: T| precedes((key)(a), (key)(b)))
}

/// The equality of keys, as a relation.
pub fn equal_keys<T: Value>() -> impl Relation<T> {
    op!(|a: T, b: T| same_key(a, b))
}

/// Relates items of which `key` makes equal keys.
pub fn equal_under<T: Value>(key: impl Unary<T>) -> impl Relation<T> {
    op!(|a: T, b: T| same_key((key)(a), (key)(b)))
}

twins! {
    pub fn greatest_key[T: Value]() -> T {
        Val::record(|_| greatest_like(&dummy_tree::<T>()))
    }

    pub fn canonical[T: Value](key: T) -> T {
        let key = key.erase();
        Val::record(|tracer| tracer.tree(key).map_numbers(|number| tracer.canonical(number)))
    }

    pub fn precedes[T: Value](a: T, b: T) -> bool {
        record_precedes(a.erase(), b.erase())
    }

    pub fn same_key[T: Value](a: T, b: T) -> bool {
        record_same_key(a.erase(), b.erase())
    }

    pub fn key_byte[T: Value](key: T, at: u32) -> u32 {
        record_key_byte(key.erase(), at)
    }
}

/// The numbers of a key, least significant first, each with whether it descends.
pub(crate) fn fields(key: &Tree) -> Vec<(Operand, bool)> {
    fn visit(tree: &Tree, descending: bool, found: &mut Vec<(Operand, bool)>) {
        if let Tree::Fixed(number) = tree {
            found.push((*number, descending));
        }
        for part in tree.parts().iter().rev() {
            visit(&part.tree, descending != part.descending, found);
        }
    }
    let mut found = Vec::new();
    visit(key, false, &mut found);
    found
}

pub(crate) fn greatest_like(key: &Tree) -> Tree {
    let extreme = |(number, descending): (Operand, bool)| {
        let (ty, sign) = (number.ty(), 1 << (number.ty().bits() - 1));
        let [least, greatest] = match ty {
            // Minus infinity, and a NaN.
            _ if ty.is_float() => {
                let bits = [f32::NEG_INFINITY.to_bits().into(), 0, 0];
                [warpkit_ir::evaluate(Op::Cast, Ty::F32, ty, bits), !sign]
            }
            _ if ty.is_signed() => [sign, !sign],
            _ => [0, u64::MAX],
        };
        Operand::of(ty, if descending { least } else { greatest })
    };
    key.with_numbers(fields(key).into_iter().rev().map(extreme))
}

fn record_precedes(a: Val<()>, b: Val<()>) -> Val<bool> {
    Val::record(|tracer| {
        let mut result = Operand::from(false);
        for ((a, descending), (b, _)) in fields(&tracer.tree(a))
            .into_iter()
            .zip(fields(&tracer.tree(b)))
        {
            let (a, b) = if descending { (b, a) } else { (a, b) };
            let (before, after) = (tracer.below(a, b), tracer.below(b, a));
            let not_after = tracer.compute(Op::Not, Ty::Bool, &[after]);
            let by_the_rest = tracer.compute(Op::And, Ty::Bool, &[not_after, result]);
            result = tracer.compute(Op::Or, Ty::Bool, &[before, by_the_rest]);
        }
        result.into()
    })
}

fn record_same_key(a: Val<()>, b: Val<()>) -> Val<bool> {
    Val::record(|tracer| {
        let mut result = Operand::from(true);
        let (a, b) = (fields(&tracer.tree(a)), fields(&tracer.tree(b)));
        for ((a, _), (b, _)) in a.into_iter().zip(b) {
            let mut same = tracer.apply(Op::Eq, Ty::Bool, &[a, b]);
            if a.ty().is_float() {
                let numbers = [a, b].map(|it| tracer.apply(Op::Eq, Ty::Bool, &[it, it]));
                let has_number = tracer.compute(Op::Or, Ty::Bool, &numbers);
                let are_nans = tracer.compute(Op::Not, Ty::Bool, &[has_number]);
                same = tracer.compute(Op::Or, Ty::Bool, &[same, are_nans]);
            }
            result = tracer.compute(Op::And, Ty::Bool, &[result, same]);
        }
        result.into()
    })
}

fn record_key_byte(key: Val<()>, at: Val<u32>) -> Val<u32> {
    Val::record(|tracer| {
        let at = tracer.operand(at);
        let (mut byte, mut first) = (Operand::from(0u32), 0u32);
        for (number, descending) in fields(&tracer.tree(key)) {
            let mut bits = tracer.radix_bits(number);
            if descending {
                bits = tracer.compute(Op::Not, bits.ty(), &[bits]);
            }
            let inside = tracer.compute(Op::Sub, Ty::U32, &[at, first.into()]);
            let shift = tracer.compute(Op::Shl, Ty::U32, &[inside, 3u32.into()]);
            let shifted = tracer.apply(Op::Shr, bits.ty(), &[bits, shift]);
            let low = tracer.compute(Op::Cast, Ty::U8, &[shifted]);
            let low = tracer.compute(Op::Cast, Ty::U32, &[low]);
            let reached = match first {
                0 => true.into(),
                _ => tracer.compute(Op::Le, Ty::Bool, &[first.into(), at]),
            };
            byte = tracer.compute(Op::Select, Ty::U32, &[low, byte, reached]);
            first += number.ty().bytes() as u32;
        }
        byte.into()
    })
}

impl Tracer {
    fn below(&mut self, a: Operand, b: Operand) -> Operand {
        if !a.ty().is_float() {
            return self.compute(Op::Lt, Ty::Bool, &[a, b]);
        }
        // `b <= a` also fails when `b` is a NaN, which is above everything but another NaN.
        let at_least = self.apply(Op::Le, Ty::Bool, &[b, a]);
        let less = self.compute(Op::Not, Ty::Bool, &[at_least]);
        let is_number = self.apply(Op::Eq, Ty::Bool, &[a, a]);
        self.compute(Op::And, Ty::Bool, &[less, is_number])
    }

    fn canonical(&mut self, number: Operand) -> Operand {
        if !number.ty().is_float() {
            return number;
        }
        let bits = self.radix_bits(number);
        self.compute(Op::Bitcast, number.ty(), &[bits])
    }

    /// An unsigned integer that is ordered as `number` is.
    pub(crate) fn radix_bits(&mut self, number: Operand) -> Operand {
        let (ty, unsigned) = (number.ty(), Ty::unsigned(number.ty().bytes()));
        let constant = |bits| Operand::of(unsigned, bits);
        let sign = 1 << (unsigned.bits() - 1);
        if !ty.is_float() {
            let bits = self.compute(Op::Cast, unsigned, &[number]);
            return self.compute(
                Op::Xor,
                unsigned,
                &[bits, constant(if ty.is_signed() { sign } else { 0 })],
            );
        }
        // The middle of the range, plus or minus the magnitude: so the two zeros are one.
        let bits = self.compute(Op::Bitcast, unsigned, &[number]);
        let negated = self.compute(Op::Neg, unsigned, &[bits]);
        let lifted = self.compute(Op::Or, unsigned, &[bits, constant(sign)]);
        let negative = self.compute(Op::Le, Ty::Bool, &[constant(sign), bits]);
        let ordered = self.compute(Op::Select, unsigned, &[negated, lifted, negative]);
        let is_number = self.apply(Op::Eq, Ty::Bool, &[number, number]);
        self.compute(
            Op::Select,
            unsigned,
            &[ordered, constant(u64::MAX), is_number],
        )
    }
}
