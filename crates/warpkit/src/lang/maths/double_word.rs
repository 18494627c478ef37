//! Numbers of about twice a float's precision.

use super::{
    Float,
    format::{Format, Table},
};
use crate::{Value, device};

/// `high + low`, where `low` is no more than a few ulp of `high`.
#[derive(Clone, Copy, Value)]
pub struct DoubleWord<T> {
    pub high: T,
    pub low: T,
}

#[device]
impl<T: Float> DoubleWord<T> {
    pub fn new(high: T, low: T) -> Self {
        Self { high, low }
    }

    pub fn constant(parts: Table<2, 2>) -> Self {
        Self::new(T::entry(parts, 0), T::entry(parts, 1))
    }

    /// The exact sum, if `large` is zero or its exponent is no less than that of `small`.
    pub fn ordered_sum(large: T, small: T) -> Self {
        let high = large + small;
        Self::new(high, large - high + small)
    }

    /// The exact sum.
    pub fn sum(a: T, b: T) -> Self {
        let high = a + b;
        let of_b = high - a;
        Self::new(high, (a - (high - of_b)) + (b - of_b))
    }

    /// The sum, with operands as for [`ordered_sum`](Self::ordered_sum).
    pub fn plus_smaller(self, other: Self) -> Self {
        let sum = Self::ordered_sum(self.high, other.high);
        Self::new(sum.high, sum.low + (self.low + other.low))
    }

    pub fn scaled(self, factor: T) -> Self {
        let high = self.high * factor;
        let lost = self.high.mul_add(factor, -high);
        Self::new(high, self.low.mul_add(factor, lost))
    }

    pub fn times(self, other: Self) -> Self {
        let product = self.scaled(other.high);
        Self::new(product.high, self.high.mul_add(other.low, product.low))
    }
}
