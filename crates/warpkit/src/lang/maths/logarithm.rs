//! Logarithms, from `x = 2^n (1 + f)` for an integer `n` and a small `f`.

use super::{Float, double_word::DoubleWord, format::Format, tables::*};
use crate::{device, lang::raw::select};
use std::f64::consts::FRAC_1_SQRT_2;

/// `n` and `f` of a positive normal number.
#[device]
#[inline]
fn split_normal<T: Float>(x: T) -> (i32, T) {
    let n = x.top().wrapping_sub(T::of(FRAC_1_SQRT_2).top()) >> T::TOP_FRACTION;
    let near_one = x.with_top(x.top().wrapping_sub(n << T::TOP_FRACTION));
    (n, near_one - T::ONE)
}

/// `n` and `f` of a positive finite number.
#[device]
#[inline]
fn split<T: Float>(x: T) -> (T, T) {
    let is_subnormal = x < T::MIN_POSITIVE;
    let (n, f) = split_normal(select(is_subnormal, x * T::two_to(T::FRACTION), x));
    (T::of_integer(n - select(is_subnormal, T::FRACTION, 0)), f)
}

/// `logarithm` if `x` is positive and finite, or else what any logarithm of `x` is.
#[device]
#[inline]
fn unless_special<T: Float>(x: T, logarithm: T) -> T {
    let is_ordinary = (x > T::ZERO) & (x < T::INFINITY);
    // The product keeps positive infinity and NaN, and makes zero a NaN.
    let special = select(x < T::ZERO, T::ZERO, x) * T::INFINITY;
    select(
        x == T::ZERO,
        T::NEG_INFINITY,
        select(is_ordinary, logarithm, special),
    )
}

#[device]
#[inline]
fn natural<T: Float>(n: T, f: T) -> T {
    n.mul_add(T::entry(LN_2, 0), (f.polynomial(LN_1P) * f).mul_add(f, f))
}

/// `ln_1p(f) * factor + small`.
#[device]
#[inline]
fn scaled_ln_1p<T: Float>(f: T, factor: DoubleWord<T>, small: T) -> T {
    let tail = (f.polynomial(LN_1P) * f).mul_add(factor.high, factor.low);
    f.mul_add(factor.high, f.mul_add(tail, small))
}

/// The natural logarithm. See [`num`](crate::num) for an example.
#[device]
#[inline]
pub fn ln<T: Float>(x: T) -> T {
    let (n, f) = split(x);
    unless_special(x, natural(n, f))
}

/// The logarithm to base 2, which is exact for a power of 2. See [`num`](crate::num) for an example.
#[device]
#[inline]
pub fn log2<T: Float>(x: T) -> T {
    let (n, f) = split(x);
    unless_special(
        x,
        n + scaled_ln_1p(f, DoubleWord::constant(LOG2_E), T::ZERO),
    )
}

/// The logarithm to base 10, which is exact for a power of 10. See [`num`](crate::num) for an example.
#[device]
#[inline]
pub fn log10<T: Float>(x: T) -> T {
    let (n, f) = split(x);
    let rest = scaled_ln_1p(f, DoubleWord::constant(LOG10_E), n * T::entry(LOG10_2, 1));
    unless_special(x, n.mul_add(T::entry(LOG10_2, 0), rest))
}

/// `ln(1 + x)`, which stays accurate near zero. See [`num`](crate::num) for an example.
#[device]
#[inline]
pub fn ln_1p<T: Float>(x: T) -> T {
    let sum = T::ONE + x;
    let (n, rounded) = split_normal(sum);
    // Taken from `x` itself, `f` keeps the bits that the sum lost.
    let scale = T::two_to(-n);
    let f = select(n < T::BIAS, x.mul_add(scale, scale - T::ONE), rounded);
    unless_special(sum, natural(T::of_integer(n), f).copysign(x))
}

/// `ln(x)` with enough further bits that a power, which magnifies its error, loses nothing.
#[device]
pub fn precise_ln<T: Float>(x: T) -> DoubleWord<T> {
    let (n, f) = split(x);
    // `ln(1 + f) = 2 atanh(s)`, where `s = f / (2 + f)`.
    let divisor = DoubleWord::ordered_sum(T::of(2.0), f);
    let reciprocal = divisor.high.recip();
    let quotient = f * reciprocal;
    let remainder = (-quotient).mul_add(divisor.low, (-quotient).mul_add(divisor.high, f));
    let s = DoubleWord::new(quotient, remainder * reciprocal);

    let square = s.times(s);
    let tail = square.scaled(square.high.polynomial(ATANH));
    let series = DoubleWord::constant(TWO_THIRDS).plus_smaller(tail);
    let doubled = DoubleWord::new(s.high + s.high, s.low + s.low);
    let of_f = doubled.plus_smaller(s.times(square).times(series));
    let sum = DoubleWord::constant(LN_2).scaled(n).plus_smaller(of_f);
    DoubleWord::new(unless_special(x, sum.high), sum.low)
}
