//! Sine, cosine and tangent, from a number of quarter turns and what is left of the angle.

use super::{Float, format::Format, tables::*};
use crate::{
    Value, device,
    lang::{
        num::{funnel_shl, mul_high},
        raw::select,
    },
};
use std::f64::consts::FRAC_2_PI;

/// `quarters * pi / 2 + rest`, where `rest` is within about `pi / 4` of zero.
#[derive(Clone, Copy, Value)]
pub struct Angle<T> {
    /// Only its last two bits count.
    pub quarters: i32,
    pub rest: T,
}

#[device]
impl<T: Float> Angle<T> {
    /// Up to here, three floats hold enough of `pi / 2`.
    const NEAR: f64 = if T::SINGLE { 65536.0 } else { 2147483648.0 };

    /// `|x|` radians.
    #[inline]
    fn of_magnitude(x: T) -> Self {
        let x = x.abs();
        let rounded = x.mul_add(T::of(FRAC_2_PI), T::of(T::ROUNDER));
        let (quarters, mut rest) = (rounded.bottom(), x);
        #[unroll]
        for part in 0..3 {
            rest = (T::of(T::ROUNDER) - rounded).mul_add(T::entry(FRAC_PI_2, part), rest);
        }
        // Infinity has become NaN already.
        if (x > T::of(Self::NEAR)) & (x < T::INFINITY) {
            return reduce_far(x);
        }
        Self { quarters, rest }
    }

    #[inline]
    pub fn sin_cos(self) -> (T, T) {
        let square = self.rest * self.rest;
        let sine = self.rest.odd_polynomial(SIN);
        let cosine = square.polynomial(COS).mul_add(square, T::ONE);
        let (sine, cosine) = select(self.quarters & 1 == 0, (sine, cosine), (cosine, -sine));
        let is_opposite = self.quarters & 2 != 0;
        (sine.negated_if(is_opposite), cosine.negated_if(is_opposite))
    }
}

/// 192 bits of `2 / pi`, from bit `first` of its table, which is at most the constant `most`.
///
/// The table moves down by each power of two in turn, so every index is a constant and needs no check.
#[device]
fn window_at(first: u32, most: u32) -> [u64; 3] {
    let (mut words, mut step) = (FRAC_2_PI_BITS, 1usize << (most / 64).ilog2());
    #[unroll]
    while step > 0 {
        let moves = (first / 64) & step as u32 != 0;
        #[unroll]
        for at in 0..(step + 3).min(words.len() - step) {
            words[at] = select(moves, words[at + step], words[at]);
        }
        step /= 2;
    }
    let [a, b, c, d, ..] = words;
    [
        funnel_shl(a, b, first),
        funnel_shl(b, c, first),
        funnel_shl(c, d, first),
    ]
}

/// Payne and Hanek's reduction of a finite `x` above 2^16, in integers.
///
/// Bits of `2 / pi` that give whole turns are skipped, and the next 192 are enough: no `f64` is
/// within 2^-62 of a multiple of `pi / 2`.
#[device]
fn reduce_far<T: Float>(x: T) -> Angle<T> {
    let bits = x.to_f64().to_bits();
    let significand = bits & ((1 << 52) - 1) | 1 << 52;
    // The table's bit `exponent + 10` counts two quarter turns when multiplied by the last of those.
    let exponent = (bits >> 52) as u32 - 1023;
    let window = window_at(exponent + 10, T::BIAS as u32 + 10);
    let (low, carry) = significand.carrying_mul(window[1], mul_high(significand, window[2]));
    let high = significand.wrapping_mul(window[0]).wrapping_add(carry);

    // Two bits of quarter turns, and then a fraction, which is signed once they are rounded.
    let quarters = (high.wrapping_add(1 << 61) >> 62) as i32;
    let sign = (high << 2) as i64 >> 63;
    let (high, low) = (
        funnel_shl(high, low, 2) ^ sign as u64,
        low << 2 ^ sign as u64,
    );
    let zeros = high.leading_zeros();
    let radians = mul_high(funnel_shl(high, low, zeros), FRAC_PI_4_BITS);
    let rest = T::of(radians as f64 * f64::two_to(-63 - zeros as i32)).negated_if(sign != 0);
    Angle { quarters, rest }
}

/// The sine and cosine of `x` radians, for little more than the cost of one. See [`num`](crate::num)
/// for an example.
#[device]
#[inline]
pub fn sin_cos<T: Float>(x: T) -> (T, T) {
    let (sine, cosine) = Angle::of_magnitude(x).sin_cos();
    (sine.negated_if(x.top() < 0), cosine)
}

/// The sine of `x` radians. See [`num`](crate::num) for an example.
#[device]
#[inline]
pub fn sin<T: Float>(x: T) -> T {
    sin_cos(x).0
}

/// The cosine of `x` radians. See [`num`](crate::num) for an example.
#[device]
#[inline]
pub fn cos<T: Float>(x: T) -> T {
    sin_cos(x).1
}

/// The tangent of `x` radians. See [`num`](crate::num) for an example.
#[device]
#[inline]
pub fn tan<T: Float>(x: T) -> T {
    let angle = Angle::of_magnitude(x);
    let mut tangent = angle.rest.odd_polynomial(TAN);
    if angle.quarters & 1 != 0 {
        tangent = -tangent.recip();
    }
    tangent.negated_if(x.top() < 0)
}
