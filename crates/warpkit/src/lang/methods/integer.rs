//! Methods of integers.

use crate::{
    device,
    lang::{
        Number,
        raw::*,
        trace::{Op, Primitive},
    },
};

#[device(twins_only)]
pub trait Comparisons: Primitive {
    fn min(self, other: Self) -> Self {
        binary(Op::Min, self, other)
    }
    fn max(self, other: Self) -> Self {
        binary(Op::Max, self, other)
    }
}
impl<T: Primitive> Comparisons for T {}

#[device(twins_only)]
pub trait Integers: Number {
    fn wrapping_add(self, other: Self) -> Self {
        self + other
    }
    fn wrapping_sub(self, other: Self) -> Self {
        self - other
    }
    fn wrapping_mul(self, other: Self) -> Self {
        self * other
    }
    fn saturating_sub(self, other: Self) -> Self {
        self.max(other) - other
    }
    fn count_ones(self) -> u32 {
        unary(Op::CountOnes, self)
    }
    fn leading_zeros(self) -> u32 {
        unary(Op::LeadingZeros, self)
    }
    fn trailing_zeros(self) -> u32 {
        unary::<Self, Self>(Op::ReverseBits, self).leading_zeros()
    }
    fn div_ceil(self, by: Self) -> Self {
        self / by + (self % by != Self::ZERO) as Self
    }
    fn is_multiple_of(self, by: Self) -> bool {
        if by == Self::ZERO {
            self == by
        } else {
            self % by == Self::ZERO
        }
    }
}
impl<T: Number + Ord> Integers for T {}
