//! Hyperbolic functions and their inverses, in forms that do not cancel near zero.

use super::{Float, exp_m1, exponential::halved_exp, format::Format, ln_1p, tables::LN_2};
use crate::{device, lang::raw::select};

/// Past this, `exp(-x)` is lost beside `exp(x)` in either width.
const FAR: f64 = 20.0;

/// The hyperbolic sine. See [`num`](crate::num) for an example.
#[device]
pub fn sinh<T: Float>(x: T) -> T {
    let magnitude = if x.abs() > T::of(FAR) {
        halved_exp(x.abs(), 1)
    } else {
        let grown = exp_m1(x.abs());
        (grown + grown / (grown + T::ONE)) * T::of(0.5)
    };
    magnitude.copysign(x)
}

/// The hyperbolic cosine. See [`num`](crate::num) for an example.
#[device]
pub fn cosh<T: Float>(x: T) -> T {
    let half = halved_exp(x.abs(), 1);
    half.recip().mul_add(T::of(0.25), half)
}

/// The hyperbolic tangent. See [`num`](crate::num) for an example.
#[device]
#[inline]
pub fn tanh<T: Float>(x: T) -> T {
    let grown = exp_m1(x.abs().at_most(T::of(FAR)) * T::of(2.0));
    (grown / (grown + T::of(2.0))).copysign(x)
}

/// `ln(1 + x + excess)`, where `excess` nears `x` as that grows, and may have overflowed.
#[device]
fn ln_1p_of_sum<T: Float>(x: T, excess: T) -> T {
    let is_far = x > T::two_to(T::FRACTION);
    ln_1p(select(is_far, x, x + excess)) + select(is_far, T::entry(LN_2, 0), T::ZERO)
}

/// The inverse hyperbolic sine. See [`num`](crate::num) for an example.
#[device]
pub fn asinh<T: Float>(x: T) -> T {
    let excess = x * x / (T::ONE + x.mul_add(x, T::ONE).sqrt());
    ln_1p_of_sum(x.abs(), excess).copysign(x)
}

/// The inverse hyperbolic cosine. See [`num`](crate::num) for an example.
#[device]
pub fn acosh<T: Float>(x: T) -> T {
    let angle = ln_1p_of_sum(x - T::ONE, x.mul_add(x, -T::ONE).sqrt());
    select(x < T::ONE, T::NAN, angle)
}

/// The inverse hyperbolic tangent. See [`num`](crate::num) for an example.
#[device]
pub fn atanh<T: Float>(x: T) -> T {
    let ratio = (x.abs() + x.abs()) / (T::ONE - x.abs());
    (ln_1p(ratio) * T::of(0.5)).copysign(x)
}
