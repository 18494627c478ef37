//! Selection among keys of up to 8 bytes, as [words](super::word).
//!
//! For a small `k`, a [bound](super::bound) leaves a few finalists to rank. Otherwise, or if it leaves
//! too many, the cut is found digit by digit, in a number of rounds that the width of a key limits.

use super::{
    bound::kth_least,
    contest::{Method, Shape},
    finalists::Finalists,
    histogram::{Histogram, bin_count},
    outlet::{Podium, Winner},
    row::{Row, low_bits},
    rule::Natural,
    tally::Tally,
    word::{Word, word_bits, word_of},
};
use crate::{
    Unary, Value, cluster, device,
    iter::{Feed, Sink},
    lang::{order::greatest_key, raw::*},
    op,
};
use std::cmp::Reverse;

/// Past this many finalists for each winner, and some more, digits are quicker than ranking them.
const MOST_FINALISTS_PER_WINNER: u32 = 4;
const SPARE_FINALISTS: u32 = 16;

/// The words below `last` win, and so do the first `tie_places` that equal it.
#[derive(Clone, Copy, Value)]
struct Cut<W> {
    last: W,
    tie_places: u32,
}

/// Its word only names a type that holds a key.
#[derive(Clone, Copy, Value)]
pub(super) struct ByDigits<W>(pub W);

#[device]
impl<T: Value, W: Word> Method<T> for ByDigits<W> {
    unsafe fn settle<F: Feed<Element = T>, K: Sink<Option<Winner>>>(
        self,
        arrival: cluster::Arrival,
        (row, podium): (Row<F>, Podium<K>),
        shape: Shape,
    ) {
        let words = Words::<F, W>::new(row, shape);
        cluster::wait(arrival);
        // SAFETY: all threads of the cluster take the same path. The finalists have room for the
        // winners, and no place is given past the end that is named.
        unsafe {
            if shape.finalists == 0 {
                let award = op!(|(place, slot): (u32, u32)| row.award(podium, place, slot));
                words.admit(words.exact_cut(), row.winners, award);
                return;
            }
            let finalists = Finalists::new(shape.finalists);
            let enter = op!(|(at, slot): (u32, u32)| finalists.enter(at, slot));
            let most = MOST_FINALISTS_PER_WINNER * row.winners + SPARE_FINALISTS;
            let (most, mut count) = (most.min(shape.finalists as u32), u32::MAX);
            if shape.is_bounded {
                count = words.admit(words.bound(), most, enter);
            }
            if count > most {
                count = words.admit(words.exact_cut(), most, enter).min(most);
            }
            let score = op!(|key: T| Reverse(word_of::<T, W>(key)));
            finalists.award(count, (row, podium), (score, Natural(())), shape.is_ranked);
        }
    }
}

/// The words of a row, tile by tile. A slot with no item has the greatest.
#[derive(Clone, Copy, Value)]
struct Words<F, W> {
    row: Row<F>,
    shape: Shape,
    /// The one tile of a resident row, and a bit for each slot of it that has an item.
    resident: Array<W>,
    held: u32,
}

#[device]
impl<F: Feed, W: Word> Words<F, W> {
    fn new(row: Row<F>, shape: Shape) -> Self {
        let (words, held) = if shape.is_resident {
            Self::load(row, 0)
        } else {
            (&registers(zeroed(), 0)[..], 0)
        };
        Self {
            row,
            shape,
            resident: to_array(words),
            held,
        }
    }

    fn load<'a>(row: Row<F>, tile: u32) -> (&'a [W], u32) {
        let (keys, held) = row.load(tile);
        let words = registers(zeroed(), keys.len());
        #[unroll]
        for at in 0..words.len() {
            words[at] = word_of(keys[at]);
        }
        pad(words, held);
        (&words[..], held)
    }

    fn tile<'a>(self, tile: u32) -> (&'a [W], u32) {
        if self.shape.is_resident {
            (array_items(&self.resident), self.held)
        } else {
            Self::load(self.row, tile)
        }
    }

    /// A cut that all the winners make.
    ///
    /// # Safety
    /// As for [`kth_least`].
    unsafe fn bound(self) -> Cut<W> {
        let mut best = greatest_key();
        #[unroll(if self.shape.is_resident)]
        for tile in 0..self.row.tiles() {
            best = least(best, self.tile(tile).0);
        }
        Cut {
            // SAFETY: the caller's promise.
            last: unsafe { kth_least(best, self.row.winners) },
            tie_places: self.row.winners,
        }
    }

    /// The cut that only the winners make.
    ///
    /// # Safety
    /// All threads of the cluster call it, between two barriers.
    unsafe fn exact_cut(self) -> Cut<W> {
        // SAFETY: the caller's promise.
        let histogram = unsafe { Histogram::new() };
        let (mut least, mut shift) = (0, word_bits::<F::Element>());
        let (mut wanted, mut round) = (self.row.winners, 0);
        loop {
            // Words outside the last round's bin wrap or fall past its parts, and so after the cut.
            shift = shift.saturating_sub(bin_count().ilog2());
            #[unroll(if self.shape.is_resident)]
            for tile in 0..self.row.tiles() {
                count(histogram, round, self.tile(tile).0, (least, shift));
            }
            // SAFETY: the caller's promise.
            let bin = unsafe { histogram.locate(round, wanted) };
            least += (bin.index as u64) << shift;
            (wanted, round) = (wanted - bin.before, round + 1);
            if (shift == 0) | (bin.count == wanted) {
                return Cut {
                    last: W::narrowed(least + ((1 << shift) - 1)),
                    tie_places: wanted,
                };
            }
        }
    }

    /// Calls `op` with the place and the slot of the first `end` items that make the cut. Gives their
    /// number, or a greater one if more do.
    ///
    /// # Safety
    /// As for [`Tally::add`].
    unsafe fn admit(self, cut: Cut<W>, end: u32, op: impl Unary<(u32, u32), Output = ()>) -> u32 {
        let mut tally = Tally::new(cut.tie_places);
        #[unroll(if self.shape.is_resident)]
        for tile in 0..self.row.tiles() {
            if tally.places() <= end {
                let (words, held) = self.tile(tile);
                let standings = standings(words, held, cut.last);
                // SAFETY: the caller's promise.
                unsafe {
                    tally.add(
                        (tile, self.shape.form.tile),
                        standings,
                        (end, self.shape.finalists == 0),
                        op,
                    )
                };
            }
        }
        tally.places()
    }
}

#[device]
fn pad<W: Word>(words: &mut [W], held: u32) {
    if held != low_bits(words.len()) {
        #[unroll]
        for at in 0..words.len() {
            words[at] = select(held & 1 << at != 0, words[at], greatest_key());
        }
    }
}

#[device]
fn least<W: Word>(mut best: W, words: &[W]) -> W {
    #[unroll]
    for at in 0..words.len() {
        best = select(words[at] < best, words[at], best);
    }
    best
}

#[device]
fn count<W: Word>(histogram: Histogram, round: u32, words: &[W], (least, shift): (u64, u32)) {
    #[unroll]
    for at in 0..words.len() {
        histogram.add(round, words[at].bin(least, shift));
    }
}

/// A bit for each word that is below `last`, and for each that equals it.
#[device]
fn standings<W: Word>(words: &[W], held: u32, last: W) -> (u32, u32) {
    let (mut wins, mut ties) = (0, 0);
    #[unroll]
    for at in 0..words.len() {
        wins = select(words[at] < last, wins | 1 << at, wins);
        ties = select(words[at] == last, ties | 1 << at, ties);
    }
    (wins, ties & held)
}
