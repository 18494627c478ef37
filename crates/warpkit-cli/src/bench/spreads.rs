//! Keys of many distributions, made on the device by the same formulas as in `bench/peers`.

use super::inputs::random_bits;
use std::f32::consts::TAU;
use warpkit::prelude::*;

#[derive(Clone, Copy, Debug, PartialEq, Value)]
pub enum Spread {
    Uniform,
    /// `floor(2^(width * u))`, for a uniform `u` below one.
    Zipf,
    Equal,
    TwoValues,
    Sorted,
    Reversed,
    /// Each bit is set one time in eight.
    FewBits,
    /// All but one in a hundred have their top 12 bits clear.
    OneBucket,
    Below2e20,
    /// These two are for floats. In the second, an eighth each are +0, -0 and NaN.
    Normal,
    ZerosAndNans,
}

#[device]
pub trait Key: Number {
    /// Key `index` of `len`.
    fn make(spread: Spread, index: usize, len: usize) -> Self;
    fn bits(self) -> u64;
}

#[device]
pub fn integer(spread: Spread, index: usize, len: usize, width: u32) -> u64 {
    let (bits, more) = (random_bits(1, index), random_bits(2, index));
    let (step, unused) = (u64::MAX / len as u64, u64::BITS - width);
    let rising = index as u64 * step + bits % step;
    match spread {
        Spread::Zipf => ((bits >> 11) as f64 / (1u64 << 53) as f64 * width as f64).exp2() as u64,
        Spread::Equal => 0x5a5a_5a5a,
        Spread::TwoValues => (bits % 2).wrapping_neg(),
        Spread::Sorted => rising >> unused,
        Spread::Reversed => !rising >> unused,
        Spread::FewBits => bits & more & random_bits(3, index),
        Spread::OneBucket if more % 100 != 0 => bits << unused >> unused >> 12,
        Spread::Below2e20 => bits >> 44,
        _ => bits,
    }
}

macro_rules! integers {
    ($($ty:ident),*) => {$(
        #[device]
        impl Key for $ty {
            fn make(spread: Spread, index: usize, len: usize) -> Self {
                integer(spread, index, len, $ty::BITS) as $ty
            }

            fn bits(self) -> u64 {
                u64::from(self)
            }
        }
    )*};
}
integers!(u32, u64);

#[device]
impl Key for f32 {
    fn make(spread: Spread, index: usize, _len: usize) -> Self {
        let (bits, unit) = (random_bits(1, index), 1.0 / (1u64 << 32) as f32);
        let radius = (-2.0 * (((bits >> 32) + 1) as f32 * unit).ln()).sqrt();
        let normal = radius * (TAU * (bits as u32 as f32 * unit)).cos();
        match random_bits(2, index) % 8 {
            _ if spread == Spread::Normal => normal,
            0 => 0.0,
            1 => -0.0,
            2 => f32::NAN.copysign(normal),
            _ => normal,
        }
    }

    fn bits(self) -> u64 {
        u64::from(self.to_bits())
    }
}
