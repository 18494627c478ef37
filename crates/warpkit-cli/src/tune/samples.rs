//! The inputs that the algorithms are tuned on.

use crate::bench::{
    inputs::random_bits,
    spreads::{self, Key, Spread},
};
use warpkit::prelude::*;

#[derive(Clone, Copy, Debug, PartialEq, Value)]
pub enum Fill {
    Uniform,
    Zipf,
    /// Below the number of items, so that many have an equal.
    Dense,
    /// Rising, in runs of about 16.
    Runs,
    /// Standard normal floats of 2 or 4 bytes.
    Normal,
}

#[device]
fn key(fill: Fill, index: usize, len: usize, width: u32) -> u64 {
    match fill {
        Fill::Zipf => spreads::integer(Spread::Zipf, index % len, len, width),
        Fill::Dense => random_bits(1, index) % len as u64,
        Fill::Runs => (index as u64 + random_bits(1, index / 16) % 2) / 16,
        _ => <f32 as Key>::make(Spread::Normal, index, len).bits() >> (32 - width),
    }
}

/// Word `at` of the memory of `len` items of `item_bytes`. A wider item repeats its key.
#[device]
pub fn word(fill: Fill, at: usize, item_bytes: usize, len: usize) -> u64 {
    if fill == Fill::Uniform {
        return random_bits(1, at);
    }
    let (first, width) = (8 * at / item_bytes, 8 * item_bytes.min(8) as u32);
    let mut word = 0;
    for next in 0..u64::BITS / width {
        let bits = key(fill, first + next as usize, len, width);
        word |= (bits & (u64::MAX >> (u64::BITS - width))) << (next * width);
    }
    word
}
