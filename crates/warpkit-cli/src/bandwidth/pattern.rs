//! What memory should hold. Any word follows from its position, so a check needs no second copy.

use std::ops::Range;
use warpkit::prelude::*;

pub const WORD_BYTES: usize = size_of::<u32>();

/// From the first input of a triad to its second.
const SECOND_INPUT: u32 = 0x5bd1_e995;

#[derive(Clone, Copy)]
pub struct Pattern {
    /// Is compiled into a kernel.
    pub kind: Kind,
    pub terms: Terms,
}

#[derive(Clone, Copy, PartialEq, Value)]
pub enum Kind {
    Zeros,
    Count,
    WalkingOne,
    /// The only kind that is timed, with its floats: no hardware can compress it.
    Noise,
    Floats,
    Triad,
    Transposed,
}

#[derive(Clone, Copy, Value)]
pub struct Terms {
    start: u32,
    flipped: u32,
    rows: u32,
    columns: u32,
}

impl Pattern {
    /// Two patterns of noise with different starts differ in every word, so stale data never passes.
    pub fn new(kind: Kind, start: u32) -> Self {
        let terms = Terms {
            start,
            flipped: 0,
            rows: 1,
            columns: 1,
        };
        Self { kind, terms }
    }

    pub fn flip(mut self, bits: u32) -> Self {
        self.terms.flipped ^= bits;
        self
    }

    /// The two inputs of a triad, and its output.
    pub fn triad(self) -> [Self; 3] {
        let start = self.terms.start;
        [
            Self::new(Kind::Floats, start),
            Self::new(Kind::Floats, start.wrapping_add(SECOND_INPUT)),
            Self::new(Kind::Triad, start),
        ]
    }

    /// This noise after each piece has been transposed, as a matrix of so many columns.
    pub fn transposed(mut self, columns: usize) -> Self {
        (self.kind, self.terms.columns) = (Kind::Transposed, columns as u32);
        self
    }

    /// The same pattern for one piece, whose positions count from its own start.
    pub fn within(mut self, piece: &Range<usize>) -> Self {
        self.terms.start = self.terms.start.wrapping_add(piece.start as u32);
        self.terms.rows = (piece.len() / self.terms.columns as usize) as u32;
        self
    }
}

#[device]
#[inline]
pub fn word(kind: Kind, terms: Terms, at: u32) -> u32 {
    let count = terms.start.wrapping_add(at);
    let plain = match kind {
        Kind::Zeros => 0,
        Kind::Count => count,
        Kind::WalkingOne => 1 << (count % 32),
        Kind::Noise => noise(count),
        Kind::Floats => float(count),
        Kind::Triad => triad(float(count), float(count.wrapping_add(SECOND_INPUT))),
        Kind::Transposed => {
            let source = at % terms.rows * terms.columns + at / terms.rows;
            noise(terms.start.wrapping_add(source))
        }
    };
    plain ^ terms.flipped
}

/// STREAM's triad, on the bits of `f32`s.
#[device]
#[inline]
pub fn triad(first: u32, second: u32) -> u32 {
    (f32::from_bits(first) + 3.0 * f32::from_bits(second)).to_bits()
}

/// One to one, and short enough to keep up with the memory.
#[device]
#[inline]
fn noise(count: u32) -> u32 {
    let bits = count.wrapping_mul(0x9e37_79b1);
    let bits = (bits ^ (bits >> 15)).wrapping_mul(0x85eb_ca6b);
    bits ^ (bits >> 16)
}

/// From 1 up to 2.
#[device]
#[inline]
fn float(count: u32) -> u32 {
    0x3f80_0000 | (noise(count) >> 9)
}
