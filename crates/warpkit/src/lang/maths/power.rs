//! Powers and roots.

use super::{
    Float, double_word::DoubleWord, exp2, exponential::precise_exp, format::Format, log2,
    logarithm::precise_ln,
};
use crate::{device, lang::raw::select};

/// `x^y`, with the special cases of C's `pow`. See [`num`](crate::num) for an example.
#[device]
pub fn powf<T: Float>(x: T, y: T) -> T {
    let magnitude = precise_exp(precise_ln(x.abs()).scaled(y));
    // Here the exponent above can be zero times infinity.
    let is_one = (y == T::ZERO) | (x == T::ONE) | ((x == -T::ONE) & y.is_infinite());
    let (is_whole, half) = (y.trunc() == y, y * T::of(0.5));
    let is_odd = is_whole & (half.trunc() != half);
    let is_complex = (x < T::ZERO) & x.is_finite() & !is_whole;
    let power = select(is_one, T::ONE, magnitude).negated_if(x.is_sign_negative() & is_odd);
    select(is_complex, T::NAN, power)
}

/// `x^n`. From -2 to 4 it multiplies; beyond, it works as [`powf`] does, so that its error does not
/// grow with `n`. See [`num`](crate::num) for an example.
#[device]
#[inline]
pub fn powi<T: Float>(x: T, n: i32) -> T {
    match n {
        -2..=4 => {
            let base = if n < 0 { x.recip() } else { x };
            let square = base * base;
            let even = select(n.abs() < 2, T::ONE, select(n == 4, square * square, square));
            select(n & 1 == 0, even, even * base)
        }
        _ => {
            // An `f32` does not hold every `n`.
            let exponent = DoubleWord::sum(T::of_integer(n & !0xff), T::of_integer(n & 0xff));
            let magnitude = precise_exp(precise_ln(x.abs()).times(exponent));
            magnitude.negated_if(x.is_sign_negative() & (n & 1 != 0))
        }
    }
}

/// The cube root. See [`num`](crate::num) for an example.
#[device]
pub fn cbrt<T: Float>(x: T) -> T {
    let third = T::of(1.0 / 3.0);
    let guess = exp2(log2(x.abs()) * third).copysign(x);
    // One step of Newton's method.
    let root = (x / (guess * guess) - guess).mul_add(third, guess);
    select((x == T::ZERO) | x.is_infinite(), x, root)
}

/// `sqrt(x^2 + y^2)`, with no overflow or underflow on the way. See [`num`](crate::num) for an example.
#[device]
pub fn hypot<T: Float>(x: T, y: T) -> T {
    let larger = x.abs().max(y.abs());
    let (limit, step) = (T::BIAS * 2 / 5, T::BIAS * 3 / 4);
    let shift = select(larger < T::two_to(-limit), step, 0);
    let shift = select(larger > T::two_to(limit), -step, shift);
    let (a, b) = (x * T::two_to(shift), y * T::two_to(shift));
    let length = a.mul_add(a, b * b).sqrt() * T::two_to(-shift);
    select(x.is_infinite() | y.is_infinite(), T::INFINITY, length)
}
