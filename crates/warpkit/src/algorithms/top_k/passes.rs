//! The passes that a selection by digits makes over the words of a row.

use super::{
    bound::kth_least,
    contest::Shape,
    histogram::{Bin, Histogram, bin_count},
    row::{Row, low_bits},
    tally::Tally,
    word::{Word, word_bits, word_of},
};
use crate::{
    Unary, Value, device,
    iter::Feed,
    lang::{order::greatest_key, raw::*},
};

/// The words that are tested together against a sparse cut.
const RUN: usize = 4;
/// In smaller tiles, most warps have a finalist.
const LEAST_SPARSE_TILE: usize = 8 << 10;

/// The words below `last` win, and so do the first `tie_places` that equal it.
#[derive(Clone, Copy, Value)]
pub(super) struct Cut<W> {
    last: W,
    tie_places: u32,
    /// Whether few of a thread's runs are likely to make it. A constant.
    is_sparse: bool,
}

/// The cut falls among the `2^shift` words from `least` on, after `wanted` items that have those.
#[derive(Clone, Copy, Value)]
pub(super) struct Bracket {
    least: u64,
    shift: u32,
    pub wanted: u32,
    /// Whether it holds one word, or only winners.
    pub is_closed: bool,
}

#[device]
impl Bracket {
    /// That of the bins into which a round splits it. Words outside it wrap or fall in later bins.
    fn bin_shift(self) -> u32 {
        self.shift.saturating_sub(bin_count().ilog2())
    }

    pub fn narrowed(self, bin: Bin) -> Self {
        let (shift, wanted) = (self.bin_shift(), self.wanted - bin.before);
        Self {
            least: self.least + ((bin.index as u64) << shift),
            shift,
            wanted,
            is_closed: (shift == 0) | (bin.count == wanted),
        }
    }

    /// Only once it is closed.
    pub fn cut<W: Word>(self) -> Cut<W> {
        Cut {
            last: W::narrowed(self.least + ((1 << self.shift) - 1)),
            tie_places: self.wanted,
            is_sparse: false,
        }
    }
}

/// The words of a row, tile by tile. A slot with no item has the greatest.
#[derive(Clone, Copy, Value)]
pub(super) struct Words<F, W> {
    row: Row<F>,
    shape: Shape,
    /// The one tile of a resident row, and a bit for each slot of it that has an item.
    resident: Array<W>,
    held: u32,
}

#[device]
impl<F: Feed, W: Word> Words<F, W> {
    pub fn new(row: Row<F>, shape: Shape) -> Self {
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
    pub unsafe fn bound(self) -> Cut<W> {
        let mut best = greatest_key();
        #[unroll(if self.shape.is_resident)]
        for tile in 0..self.row.tiles() {
            let next = least(self.tile(tile).0);
            best = select(next < best, next, best);
        }
        Cut {
            // SAFETY: the caller's promise.
            last: unsafe { kth_least(best, self.row.winners) },
            tie_places: self.row.winners,
            is_sparse: self.shape.form.tile.items() >= LEAST_SPARSE_TILE,
        }
    }

    /// The bracket of all the words.
    pub fn bracket(self) -> Bracket {
        Bracket {
            least: 0,
            shift: word_bits::<F::Element>(),
            wanted: self.row.winners,
            is_closed: false,
        }
    }

    /// Counts the words of some tiles in the bins of a bracket.
    pub fn count(self, tiles: (u32, u32), bracket: Bracket, histogram: Histogram, round: u32) {
        #[unroll(if self.shape.is_resident)]
        for tile in tiles.0..tiles.1 {
            count(histogram, round, self.tile(tile).0, bracket);
        }
    }

    /// The cut that only the winners make.
    ///
    /// # Safety
    /// All threads of the cluster call it, between two barriers.
    pub unsafe fn exact_cut(self) -> Cut<W> {
        // SAFETY: the caller's promise.
        let histogram = unsafe { Histogram::new() };
        let (mut bracket, mut round) = (self.bracket(), 0);
        loop {
            self.count((0, self.row.tiles()), bracket, histogram, round);
            // SAFETY: the caller's promise.
            bracket = bracket.narrowed(unsafe { histogram.locate(round, bracket.wanted) });
            if bracket.is_closed {
                return bracket.cut();
            }
            round += 1;
        }
    }

    /// A bit for each of this thread's items in a tile that wins, and for each that ties.
    pub fn standings(self, tile: u32, cut: Cut<W>) -> (u32, u32) {
        let (words, held) = self.tile(tile);
        standings(words, held, cut)
    }

    /// Calls `op` with the place and the slot of the items in some tiles that make the cut, up to the
    /// place `end`. Gives the number of places, or some number above `end`.
    /// The tiles before them have `earlier` wins and ties.
    ///
    /// # Safety
    /// As for [`Tally::add`].
    pub unsafe fn admit(
        self,
        (tiles, earlier): ((u32, u32), (u32, u32)),
        (cut, end): (Cut<W>, u32),
        op: impl Unary<(u32, u32), Output = ()>,
    ) -> u32 {
        let (mut tally, are_many) = (
            Tally::new(earlier, cut.tie_places),
            self.shape.finalists == 0,
        );
        #[unroll(if self.shape.is_resident)]
        for tile in tiles.0..tiles.1 {
            if self.shape.is_resident | (tally.places() <= end) {
                let (place, standings) = ((tile, self.shape.form.tile), self.standings(tile, cut));
                // SAFETY: the caller's promise.
                unsafe { tally.add(place, standings, (end, are_many), op) };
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

/// It goes run by run, so that the driver can keep each run's least word for [`standings`].
#[device]
fn least<W: Word>(words: &[W]) -> W {
    let (mut best, step) = (words[0], select(words.len() > RUN, RUN, 1));
    #[unroll]
    for first in (0..words.len()).step_by(step) {
        let next = if step > 1 {
            least(&words[first..first + RUN])
        } else {
            words[first]
        };
        best = select((first == 0) | (next < best), next, best);
    }
    best
}

#[device]
fn count<W: Word>(histogram: Histogram, round: u32, words: &[W], bracket: Bracket) {
    let (least, shift) = (bracket.least, bracket.bin_shift());
    #[unroll]
    for at in 0..words.len() {
        histogram.add(round, words[at].bin(least, shift));
    }
}

#[device]
fn standings<W: Word>(words: &[W], held: u32, cut: Cut<W>) -> (u32, u32) {
    let (mut wins, mut ties, run) = (0, 0, RUN.min(words.len()));
    if cut.is_sparse && cut.last < least(words) {
        return (0, 0);
    }
    #[unroll]
    for first in (0..words.len()).step_by(run) {
        if !cut.is_sparse || least(&words[first..first + run]) <= cut.last {
            #[unroll]
            for at in first..first + run {
                wins = select(words[at] < cut.last, wins | 1 << at, wins);
                ties = select(words[at] == cut.last, ties | 1 << at, ties);
            }
        }
    }
    (wins, ties & held)
}
