//! 128-bit integers as two halves. `signed` is always a constant.

use crate::{
    Value, device,
    lang::{num::mul_high, raw::select},
};

#[derive(Clone, Copy, Value)]
pub struct Wide {
    high: u64,
    pub low: u64,
}

const ZERO: Wide = Wide { high: 0, low: 0 };
const ONES: Wide = Wide { high: !0, low: !0 };
const SIGN: Wide = Wide {
    high: 1 << 63,
    low: 0,
};
const TWO_TO_THE_64: f64 = (1u128 << 64) as f64;

#[device]
fn halves(high: u64, low: u64) -> Wide {
    Wide { high, low }
}

/// Ones if `half` has its sign bit set and is `signed`.
#[device]
fn sign_fill(half: u64, signed: bool) -> u64 {
    select(signed, (half as i64 >> 63) as u64, 0)
}

#[device]
fn is_negative(a: Wide, signed: bool) -> bool {
    signed & ((a.high as i64) < 0)
}

#[device]
pub fn extend(low: u64, signed: bool) -> Wide {
    halves(sign_fill(low, signed), low)
}

#[device]
pub fn not(a: Wide) -> Wide {
    halves(!a.high, !a.low)
}

#[device]
pub fn and(a: Wide, b: Wide) -> Wide {
    halves(a.high & b.high, a.low & b.low)
}

#[device]
pub fn or(a: Wide, b: Wide) -> Wide {
    halves(a.high | b.high, a.low | b.low)
}

#[device]
pub fn xor(a: Wide, b: Wide) -> Wide {
    halves(a.high ^ b.high, a.low ^ b.low)
}

#[device]
pub fn equal(a: Wide, b: Wide) -> bool {
    (a.high == b.high) & (a.low == b.low)
}

#[device]
pub fn less(a: Wide, b: Wide, signed: bool) -> bool {
    let by_high = select(signed, (a.high as i64) < b.high as i64, a.high < b.high);
    select(a.high == b.high, a.low < b.low, by_high)
}

#[device]
pub fn least(a: Wide, b: Wide, signed: bool) -> Wide {
    select(less(b, a, signed), b, a)
}

#[device]
pub fn greatest(a: Wide, b: Wide, signed: bool) -> Wide {
    select(less(b, a, signed), a, b)
}

#[device]
pub fn count_ones(a: Wide) -> u32 {
    a.high.count_ones() + a.low.count_ones()
}

#[device]
pub fn leading_zeros(a: Wide) -> u32 {
    a.high.leading_zeros() + select(a.high == 0, a.low.leading_zeros(), 0)
}

#[device]
pub fn reverse_bits(a: Wide) -> Wide {
    halves(a.low.reverse_bits(), a.high.reverse_bits())
}

#[device]
pub fn add(a: Wide, b: Wide) -> Wide {
    let low = a.low + b.low;
    halves(a.high + b.high + (low < a.low) as u64, low)
}

#[device]
pub fn subtract(a: Wide, b: Wide) -> Wide {
    halves(a.high - b.high - (a.low < b.low) as u64, a.low - b.low)
}

#[device]
pub fn negate_if(test: bool, a: Wide) -> Wide {
    select(test, subtract(ZERO, a), a)
}

#[device]
pub fn magnitude(a: Wide, signed: bool) -> Wide {
    negate_if(is_negative(a, signed), a)
}

#[device]
pub fn multiply(a: Wide, b: Wide) -> Wide {
    let high = mul_high(a.low, b.low) + a.high * b.low + a.low * b.high;
    halves(high, a.low * b.low)
}

// Shifts mask their counts, so `>> 1 >> !by` is a shift by `64 - by` that also works for 0.

#[device]
pub fn shift_left(a: Wide, by: u32) -> Wide {
    let (high, low) = ((a.high << by) | (a.low >> 1 >> !by), a.low << by);
    select(by & 64 == 0, halves(high, low), halves(low, 0))
}

#[device]
pub fn shift_right(a: Wide, by: u32, signed: bool) -> Wide {
    let high = select(signed, (a.high as i64 >> by) as u64, a.high >> by);
    let low = (a.low >> by) | (a.high << 1 << !by);
    select(
        by & 64 == 0,
        halves(high, low),
        halves(sign_fill(a.high, signed), high),
    )
}

/// Whether the divisor is not zero, and whether the quotient fits.
#[device]
pub fn can_divide(a: Wide, b: Wide, signed: bool) -> (bool, bool) {
    (!equal(b, ZERO), !(signed & equal(a, SIGN) & equal(b, ONES)))
}

/// The quotient and the remainder.
#[device]
pub fn divide(a: Wide, b: Wide, signed: bool) -> (Wide, Wide) {
    let (quotient, remainder) = divide_unsigned(magnitude(a, signed), magnitude(b, signed));
    let negative = is_negative(a, signed);
    let opposite = negative != is_negative(b, signed);
    (
        negate_if(opposite, quotient),
        negate_if(negative, remainder),
    )
}

#[device]
fn divide_unsigned(a: Wide, b: Wide) -> (Wide, Wide) {
    if a.high | b.high == 0 {
        return (halves(0, a.low / b.low), halves(0, a.low % b.low));
    }
    // One pass for each bit that the quotient can have.
    let gap = leading_zeros(b).saturating_sub(leading_zeros(a));
    let (mut quotient, mut rest, mut divisor) = (ZERO, a, shift_left(b, gap));
    for _ in 0..gap + 1 {
        let fits = !less(rest, divisor, false);
        rest = select(fits, subtract(rest, divisor), rest);
        quotient = or(shift_left(quotient, 1), halves(0, fits as u64));
        divisor = shift_right(divisor, 1, false);
    }
    (quotient, rest)
}

/// The leading 64 bits of the magnitude, and the power of two that scales them. The last bit is
/// also set if any below it is, so that rounding them rounds the whole.
#[device]
fn leading_bits(a: Wide, signed: bool) -> (u64, u32) {
    let a = magnitude(a, signed);
    let dropped = 64 - a.high.leading_zeros();
    let kept = shift_right(a, dropped, false);
    let inexact = shift_left(kept, dropped).low != a.low;
    (kept.low | inexact as u64, dropped)
}

#[device]
pub fn to_f32(a: Wide, signed: bool) -> f32 {
    let (bits, power) = leading_bits(a, signed);
    let size = bits as f32 * f32::from_bits((127 + power) << 23);
    select(is_negative(a, signed), -size, size)
}

#[device]
pub fn to_f64(a: Wide, signed: bool) -> f64 {
    let (bits, power) = leading_bits(a, signed);
    let size = bits as f64 * f64::from_bits((1023 + power as u64) << 52);
    select(is_negative(a, signed), -size, size)
}

/// Truncates and saturates, with NaN giving zero.
#[device]
pub fn from_float(x: f64, signed: bool) -> Wide {
    let (size, negative) = (select(signed, x.abs(), x), signed & (x < 0.0));
    // Each step is exact for a size that fits.
    let high = (size * (1.0 / TWO_TO_THE_64)) as u64;
    let low = (size - high as f64 * TWO_TO_THE_64) as u64;
    let limit = select(signed, 0.5, 1.0) * TWO_TO_THE_64 * TWO_TO_THE_64;
    let nearest = select(signed, select(negative, SIGN, not(SIGN)), ONES);
    select(
        size >= limit,
        nearest,
        negate_if(negative, halves(high, low)),
    )
}
