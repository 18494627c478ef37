//! `%` on floats.

use crate::{device, lang::raw::select};

const FRACTION_BITS: u64 = 52;
/// How far a significand can be shifted within a `u64`.
const SPARE_BITS: u64 = 11;

/// The integer significand and biased exponent of a finite magnitude.
#[device]
fn decompose(x: f64) -> (u64, u64) {
    let bits = x.abs().to_bits();
    // Subnormals have the exponent of the least normal number, and no hidden bit.
    let exponent = (bits >> FRACTION_BITS).max(1);
    (bits - ((exponent - 1) << FRACTION_BITS), exponent)
}

/// C's `fmod`, by long division of the significands.
#[device]
pub fn exact(x: f64, y: f64) -> f64 {
    if !x.is_finite() | y.is_nan() | (y == 0.0) {
        return f64::NAN;
    }
    if x.abs() < y.abs() {
        return x;
    }
    let ((dividend, above), (divisor, exponent)) = (decompose(x), decompose(y));
    let (mut rest, mut gap) = (dividend, above - exponent);
    loop {
        let step = gap.min(SPARE_BITS);
        rest = (rest << step) % divisor;
        gap -= step;
        if gap == 0 {
            break;
        }
    }
    // The value of the divisor's last bit.
    let unit = select(
        exponent > FRACTION_BITS,
        exponent.wrapping_sub(FRACTION_BITS) << FRACTION_BITS,
        1u64.wrapping_shl(exponent as u32 - 1),
    );
    (rest as f64 * f64::from_bits(unit)).copysign(x)
}
