//! A random bijection that can be evaluated at any index.

use super::{
    generator::halves,
    philox::{KEY_STEPS, MULTIPLIERS},
    philox4x32,
};
use crate::{Value, device, lang::num::widening_mul};

/// Each changes both halves.
const DOUBLE_ROUNDS: u32 = 6;
/// Narrower halves would need many more rounds to make all orders equally likely.
const LEAST_BITS: u32 = 8;

/// A Feistel network on the numbers of just enough bits. One that it maps to `len` or more is mapped
/// again, which leaves a bijection of `0..len`.
#[derive(Clone, Copy, Value)]
pub struct Shuffle {
    len: usize,
    low_bits: u32,
    high_bits: u32,
}

/// `half` plus a hash of `other`, in `bits` bits. With exclusive or, every permutation would be even.
#[device]
#[inline]
fn stirred(half: u32, bits: u32, other: u32, [first, second]: [u32; 2]) -> u32 {
    let (low, high) = widening_mul(other ^ first, MULTIPLIERS[0]);
    let hash = (low ^ high ^ second).wrapping_mul(MULTIPLIERS[1]);
    half.wrapping_add(hash >> (32 - bits)) & u32::MAX >> (32 - bits)
}

impl Shuffle {
    pub fn new(len: usize) -> Self {
        let bits = (usize::BITS - len.saturating_sub(1).leading_zeros()).max(LEAST_BITS);
        Self {
            len,
            low_bits: bits / 2,
            high_bits: bits.div_ceil(2),
        }
    }
}

#[device]
impl Shuffle {
    /// Where `index` goes. It must be below the length, so that its cycle comes back there.
    #[inline]
    pub fn of(self, index: usize, seed: u64) -> usize {
        // No generator gets as far as this block, so the same seed can serve both.
        let [len_low, len_high] = halves(self.len as u64);
        let key = philox4x32([u32::MAX, u32::MAX, len_low, len_high], halves(seed));
        let mut high = (index >> self.low_bits) as u32;
        let mut low = index as u32 & u32::MAX >> (32 - self.low_bits);
        loop {
            #[unroll]
            for round in 0..DOUBLE_ROUNDS {
                let step = KEY_STEPS[0].wrapping_mul(round);
                low = stirred(
                    low,
                    self.low_bits,
                    high,
                    [key[0].wrapping_add(step), key[1]],
                );
                high = stirred(
                    high,
                    self.high_bits,
                    low,
                    [key[2].wrapping_add(step), key[3]],
                );
            }
            let image = (high as usize) << self.low_bits | low as usize;
            if image < self.len {
                return image;
            }
        }
    }
}
