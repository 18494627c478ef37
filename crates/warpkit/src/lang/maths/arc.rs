//! Inverse trigonometric functions, all from the arctangent of a ratio of at most 1.

use super::{Float, format::Format, tables::*};
use crate::{device, lang::raw::select};

/// The angle of the point `(x, y)`, from `-pi` to `pi`. See [`num`](crate::num) for an example.
#[device]
#[inline]
pub fn atan2<T: Float>(y: T, x: T) -> T {
    let is_steep = y.abs() > x.abs();
    let (small, large) = select(is_steep, (x.abs(), y.abs()), (y.abs(), x.abs()));
    // Two zeros lie on the axis, and two infinities on the diagonal.
    let of_equals = select(large == T::ZERO, T::ZERO, T::ONE);
    let from_axis = select(small == large, of_equals, small / large).odd_polynomial(ATAN);

    let is_left = x.is_sign_negative();
    let quarters = select(is_steep, T::ONE, select(is_left, T::of(2.0), T::ZERO));
    let rest = from_axis.negated_if(is_steep != is_left);
    let rest = quarters.mul_add(T::entry(FRAC_PI_2, 1), rest);
    quarters.mul_add(T::entry(FRAC_PI_2, 0), rest).copysign(y)
}

/// The arctangent, in radians. See [`num`](crate::num) for an example.
#[device]
#[inline]
pub fn atan<T: Float>(x: T) -> T {
    atan2(x, T::ONE)
}

/// The other side of a right triangle whose hypotenuse is 1.
#[device]
#[inline]
fn other_side<T: Float>(side: T) -> T {
    (-side).mul_add(side, T::ONE).sqrt()
}

/// The arcsine, in radians. See [`num`](crate::num) for an example.
#[device]
#[inline]
pub fn asin<T: Float>(x: T) -> T {
    atan2(x, other_side(x))
}

/// The arccosine, in radians. See [`num`](crate::num) for an example.
#[device]
#[inline]
pub fn acos<T: Float>(x: T) -> T {
    atan2(other_side(x), x)
}
