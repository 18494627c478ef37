//! What lets one algorithm serve both widths.
//!
//! A float's *top* is the 32 bits that hold its sign and exponent. So work on exponents takes 32-bit
//! instructions for `f64` too.

use super::Float;
use crate::{device, lang::raw::select};

/// Numbers for `f32`, and their counterparts for `f64`.
pub type Table<const N: usize, const M: usize> = ([f32; N], [f64; M]);

/// `value as B`.
#[inline(always)]
pub fn convert<A: Float, B: Float>(value: A) -> B {
    B::from_f64(value.to_f64())
}

twins! {
    pub fn convert[A: Float, B: Float](value: A) -> B {
        value.cast()
    }
}

#[device]
#[inline(always)]
fn horner<T: Float, C: Float, const N: usize>(x: T, coefficients: [C; N]) -> T {
    let mut sum = convert::<C, T>(coefficients[N - 1]);
    #[unroll]
    for from_end in 2..N + 1 {
        sum = sum.mul_add(x, convert::<C, T>(coefficients[N - from_end]));
    }
    sum
}

#[device]
pub trait Format: Float {
    const SINGLE: bool = size_of::<Self>() == 4;
    /// The bits of the fraction.
    const FRACTION: i32 = if Self::SINGLE { 23 } else { 52 };
    /// Those of them that lie in the top.
    const TOP_FRACTION: i32 = Self::FRACTION % 32;
    const BIAS: i32 = if Self::SINGLE { 127 } else { 1023 };
    /// Adding this rounds a small number to an integer, which the sum has in its [`bottom`](Self::bottom).
    const ROUNDER: f64 = (3u64 << (Self::FRACTION - 1)) as f64;

    #[inline(always)]
    fn of(value: f64) -> Self {
        convert::<f64, Self>(value)
    }

    #[inline(always)]
    fn of_integer(value: i32) -> Self {
        if Self::SINGLE {
            convert::<f32, Self>(value as f32)
        } else {
            Self::of(value as f64)
        }
    }

    #[inline(always)]
    fn entry<const N: usize>(table: Table<N, N>, at: usize) -> Self {
        Self::of(select(Self::SINGLE, table.0[at] as f64, table.1[at]))
    }

    #[inline(always)]
    fn polynomial<const N: usize, const M: usize>(self, coefficients: Table<N, M>) -> Self {
        if Self::SINGLE {
            horner(self, coefficients.0)
        } else {
            horner(self, coefficients.1)
        }
    }

    /// `r + r^3 P(r^2)`.
    #[inline(always)]
    fn odd_polynomial<const N: usize, const M: usize>(self, coefficients: Table<N, M>) -> Self {
        let square = self * self;
        (square.polynomial(coefficients) * square).mul_add(self, self)
    }

    #[inline(always)]
    fn top(self) -> i32 {
        if Self::SINGLE {
            self.bottom()
        } else {
            (self.to_f64().to_bits() >> 32) as i32
        }
    }

    /// The lowest 32 bits.
    #[inline(always)]
    fn bottom(self) -> i32 {
        if Self::SINGLE {
            convert::<Self, f32>(self).to_bits() as i32
        } else {
            self.to_f64().to_bits() as i32
        }
    }

    #[inline(always)]
    fn with_top(self, top: i32) -> Self {
        if Self::SINGLE {
            convert::<f32, Self>(f32::from_bits(top as u32))
        } else {
            Self::of(f64::from_bits(
                (top as u32 as u64) << 32 | self.bottom() as u32 as u64,
            ))
        }
    }

    /// `2^exponent`, which must be a normal number.
    #[inline(always)]
    fn two_to(exponent: i32) -> Self {
        Self::ZERO.with_top(exponent.wrapping_add(Self::BIAS) << Self::TOP_FRACTION)
    }

    #[inline(always)]
    fn negated_if(self, negate: bool) -> Self {
        select(negate, -self, self)
    }

    /// Unlike `max`, it keeps a NaN.
    #[inline(always)]
    fn at_least(self, least: Self) -> Self {
        select(self < least, least, self)
    }

    /// Unlike `min`, it keeps a NaN.
    #[inline(always)]
    fn at_most(self, most: Self) -> Self {
        select(self > most, most, self)
    }
}

#[device]
impl<T: Float> Format for T {}
