//! Methods that all numbers and `bool` have.

use crate::{
    device,
    lang::{
        raw::*,
        trace::{Op, Primitive},
    },
};

/// `half` writes `min` and `max` as comparisons, which settles the sign of a zero.
const fn is_half<T: Primitive>() -> bool {
    T::__TY.is_float() && size_of::<T>() == 2
}

#[device(twins_only)]
pub trait Comparisons: Primitive {
    fn min(self, other: Self) -> Self {
        if const { is_half::<Self>() } {
            return select((self != self) | (other < self), other, self);
        }
        binary(Op::Min, self, other)
    }
    fn max(self, other: Self) -> Self {
        if const { is_half::<Self>() } {
            return select((self != self) | (other > self), other, self);
        }
        binary(Op::Max, self, other)
    }
    #[track_caller]
    fn clamp(self, min: Self, max: Self) -> Self {
        assert!(min <= max, "`clamp` needs `min <= max`");
        select(self < min, min, select(self > max, max, self))
    }
}
impl<T: Primitive> Comparisons for T {}

#[diagnostic::on_unimplemented(
    message = "device code has a default only for numbers and `bool`, not for `{Self}`"
)]
#[device(twins_only)]
pub trait Defaults: Primitive {
    fn default() -> Self {
        zeroed()
    }
}
impl<T: Primitive> Defaults for T {}

#[device(twins_only)]
pub trait FromNumber<T: Primitive>: Primitive {
    fn from(value: T) -> Self {
        value as Self
    }
}
impl<T: Primitive, U: Primitive + From<T>> FromNumber<T> for U {}

#[device(twins_only)]
pub trait IntoNumber<U: Primitive>: Primitive {
    fn into(self) -> U {
        self as U
    }
}
impl<T: Primitive + Into<U>, U: Primitive> IntoNumber<U> for T {}
