//! The order of tokens and their integer weights, which every device computes alike.

use std::f32::consts::{LN_2, LOG2_E};
use warpkit::{num, prelude::*};

/// A token, and its logit after any mask, bias and penalties.
#[derive(Clone, Copy, Debug, Value)]
pub struct Token {
    pub score: f32,
    pub id: u32,
}

/// Bits that compare as the numbers do, with -0 equal to +0.
#[device]
#[inline(always)]
pub fn ordered(score: f32) -> u32 {
    let bits = (score + 0.0).to_bits();
    bits ^ ((bits as i32 >> 31) as u32 | 1 << 31)
}

/// The reverse of [`ordered`].
#[device]
#[inline(always)]
pub fn unordered(bits: u32) -> f32 {
    f32::from_bits(bits ^ ((!bits as i32 >> 31) as u32 | 1 << 31))
}

#[device]
impl Token {
    pub const ABSENT: Self = Self {
        score: f32::NEG_INFINITY,
        id: 0,
    };

    /// Greater for a higher score, and then for a lower id. Never zero.
    #[inline(always)]
    pub fn key(self) -> u64 {
        (ordered(self.score) as u64) << 32 | !self.id as u64
    }

    #[inline(always)]
    pub fn from_key(key: u64) -> Self {
        Self {
            score: unordered((key >> 32) as u32),
            id: !(key as u32),
        }
    }

    /// The least key of a token that has at least this score.
    #[inline(always)]
    pub fn floor(score: f32) -> u64 {
        (ordered(score) as u64) << 32
    }
}

/// The best token of a row weighs 2^40, so that 2^20 weights have an exact sum.
const WEIGHT_BITS: u32 = 40;

/// The part of `2^x - 1` from -0.5 to 0.5 that is left after dividing by `x`, highest power first.
/// It leaves a relative error of 9.2e-8 in `2^x`.
#[allow(
    clippy::approx_constant,
    reason = "the fit's first term is not quite ln 2"
)]
const EXP2: [f32; 5] = [
    0.001_326_472_7,
    0.009_671_513,
    0.055_507_336,
    0.240_222_42,
    0.693_147,
];

/// Turns the scores of a row into weights, at one temperature.
#[derive(Clone, Copy, Debug, Value)]
pub struct Scale {
    pub best: f32,
    /// How often a weight halves as its score falls by one. Positive and finite.
    pub halvings: f32,
}

#[device]
impl Scale {
    #[inline]
    pub fn new(best: f32, temperature: f32) -> Self {
        Self {
            best,
            halvings: Self::halvings_at(temperature),
        }
    }

    #[inline]
    pub fn halvings_at(temperature: f32) -> f32 {
        (LOG2_E / temperature.abs()).min(f32::MAX)
    }

    /// `2^40 exp((score - best) / temperature)`, rounded down, with no conversion and no branch.
    #[inline(always)]
    pub fn weight(self, score: f32) -> u64 {
        // Adding this rounds to an integer, and leaves the shift below in the low bits.
        const ROUNDER: f32 = ((3 << 22) + 22 + 32 - WEIGHT_BITS) as f32;
        let depth = ((self.best - score) * self.halvings).min((WEIGHT_BITS + 2) as f32);
        let rounded = depth + ROUNDER;
        let rest = (rounded - ROUNDER) - depth;
        let mut sum = EXP2[0];
        #[unroll]
        for at in 1..EXP2.len() {
            sum = sum.mul_add(rest, EXP2[at]);
        }
        // `2 + 2^rest` lies between 2 and 4, where a float's low bits count in steps of 2^-22.
        let fixed = sum.mul_add(rest, 3.0).to_bits() & 0x7f_ffff;
        ((fixed as u64) << 32).wrapping_shr(rounded.to_bits())
    }

    /// The log-probability of a score among tokens that weigh `mass` in all.
    pub fn logprob(self, score: f32, mass: u64) -> f32 {
        let multiple = mass as f32 / (1u64 << WEIGHT_BITS) as f32;
        (score - self.best) * self.halvings * LN_2 - num::ln(multiple)
    }
}

/// The running sum of weights that first passes `share / 2^64` of `total`: from 1 to `total`.
#[device]
#[inline]
pub fn mass_to_reach(share: u64, total: u64) -> u64 {
    num::mul_high(share, total) + 1
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn weights_are_within_their_documented_error() {
        for temperature in [0.01, 0.8, 1.0, 7.0] {
            let scale = Scale::new(3.25, temperature);
            assert_eq!(scale.weight(3.25), 1 << 40);
            assert_eq!(scale.weight(f32::NEG_INFINITY), 0);
            for step in 0..30_000 {
                let score = 3.25 - step as f32 * 1e-3 * temperature;
                let depth = (f64::from(score) - 3.25) / f64::from(temperature);
                let exact = depth.exp() * 2f64.powi(40);
                assert!((scale.weight(score) as f64 - exact).abs() <= 1.0 + 1e-5 * exact);
            }
        }
    }
}
