//! Where a tile's items of one bin go, from what the tiles before it have posted.
//!
//! A tile posts its count as soon as it has that, and the position after its items once it knows that.

use super::digits::BINS;
use crate::{
    Atomic, Unary, device,
    lang::{Ptr, raw::select},
};
use std::sync::atomic::Ordering::Relaxed;

/// A word is a position if it has this bit, a count if it has the next, and else not yet posted.
pub(super) const POSITION: u32 = 1 << 31;
pub(super) const COUNT: u32 = 1 << 30;

/// Adds up a bin's words from `row` backwards, as far as a position. It reads `at_once` rows at a
/// time, which is a constant. `decode` gives a word the form above.
///
/// # Safety
/// The column has this row, and its first will hold a position.
#[device]
pub(super) unsafe fn look_back(
    column: Ptr<Atomic<u32>>,
    mut row: u32,
    at_once: usize,
    decode: impl Unary<u32, Output = u32>,
) -> u32 {
    let mut total = 0;
    while total < POSITION {
        let mut words = [0; 8];
        #[unroll]
        for at in 0..at_once {
            // SAFETY: the caller's promise.
            words[at] =
                unsafe { column.get(row.saturating_sub(at as u32) as usize * BINS) }.load(Relaxed);
        }
        let mut goes_on = true;
        #[unroll]
        for at in 0..at_once {
            let word = decode(words[at]);
            goes_on &= (word >= COUNT) & (total < POSITION);
            total += select(
                goes_on,
                select(word >= POSITION, word, word.wrapping_sub(COUNT)),
                0,
            );
            row = row.wrapping_sub(goes_on as u32);
        }
    }
    total - POSITION
}
