//! The items that the algorithms are measured on.

use crate::bench::{
    inputs::random_bits,
    spreads::{self, Key, Spread},
};
use warpkit::prelude::*;

/// An item with the least that an operator could do with it.
#[device]
pub trait Sample: Item {
    fn key(self) -> u32;
    fn plus(self, other: Self) -> Self;
}

macro_rules! integers {
    ($($ty:ident),*) => {$(
        #[device]
        impl Sample for $ty {
            fn key(self) -> u32 {
                self as u32
            }

            fn plus(self, other: Self) -> Self {
                self.wrapping_add(other)
            }
        }
    )*};
}
integers!(u8, u16, u32, u64);

/// An item of `8 * N` bytes.
pub type Wide<const N: usize> = [u64; N];

macro_rules! wide {
    ($($words:literal),*) => {$(
        #[device]
        impl Sample for [u64; $words] {
            fn key(self) -> u32 {
                self[0] as u32
            }

            fn plus(self, other: Self) -> Self {
                let mut sum = self;
                #[unroll]
                for at in 0..$words {
                    sum[at] = sum[at].wrapping_add(other[at]);
                }
                sum
            }
        }
    )*};
}
wide!(2, 4, 8);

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
