//! Selection by digits in rows that are too few and too long for a cluster each.
//!
//! A block takes each part of a row, and the end of a launch stands in for the cluster's barrier.
//! There is a launch for each round of counting, one that counts each part's winners, and a last one.

use super::{
    contest::Shape,
    histogram::{Histogram, bin_count, bins_of},
    passes::{Cut, Words},
    word::Word,
};
use crate::{
    Atomic, Result, Value, block, device,
    device::Job,
    grid,
    iter::Feed,
    memory::{Span, SpanMut},
    op,
};

#[derive(Clone, Copy, Value)]
pub(super) struct Spread {
    /// The bins of each row in each round.
    bins: SpanMut<Atomic<u32>>,
    /// The wins and the ties of each part of each row.
    tallies: SpanMut<(u32, u32)>,
    rounds: u32,
    step: u32,
}

impl Spread {
    /// For blocks of `threads`, and words of at most `bits`. With one part, it has one step and no memory.
    pub fn new(
        job: &mut Job,
        (rows, parts): (usize, usize),
        threads: usize,
        bits: u32,
    ) -> Result<Self> {
        let rounds = bits.div_ceil(bins_of(threads).ilog2()).max(1);
        let (mut bins, mut tallies) = (Span::empty(job.stream()), Span::empty(job.stream()));
        if parts > 1 {
            bins = job.span(rows * rounds as usize * bins_of(threads))?;
            tallies = job.span(rows * parts)?;
            job.zero(bins.region())?;
        }
        Ok(Self {
            bins,
            tallies,
            rounds,
            step: 0,
        })
    }

    /// What each launch is given.
    pub fn steps(self) -> impl Iterator<Item = Self> {
        let steps = if self.tallies.len > 0 {
            self.rounds + 2
        } else {
            1
        };
        (0..steps).map(move |step| Self { step, ..self })
    }
}

#[device]
impl Spread {
    /// The first of this block's tiles, and their end.
    pub fn tiles(self, all: u32, shape: Shape) -> (u32, u32) {
        let (part, each) = (
            (grid::block_index() % shape.parts) as u32,
            all.div_ceil(shape.parts as u32),
        );
        ((part * each).min(all), (part * each + each).min(all))
    }

    /// In the last step, gives the cut, and the wins and the ties of the earlier parts.
    ///
    /// # Safety
    /// All threads of the block call it. The grid has a block for each part, and a block a thread for each.
    pub unsafe fn take_step<F: Feed, W: Word>(
        self,
        words: Words<F, W>,
        tiles: (u32, u32),
        shape: Shape,
    ) -> Option<(Cut<W>, (u32, u32))> {
        let (row, part) = (
            grid::block_index() / shape.parts,
            grid::block_index() % shape.parts,
        );
        let bins = self
            .bins
            .start
            .add(row * self.rounds as usize * bin_count());
        let (mut bracket, mut round) = (words.bracket(), 0);
        // SAFETY: the caller's promise; and there are bins for each round and a tally for each part.
        unsafe {
            let histogram = Histogram::new();
            while (round < self.step.min(self.rounds)) & !bracket.is_closed {
                histogram.fetch(round, bins.add(round as usize * bin_count()));
                bracket = bracket.narrowed(histogram.locate(round, bracket.wanted));
                round += 1;
            }
            if self.step < self.rounds {
                if !bracket.is_closed {
                    words.count(tiles, bracket, histogram, round);
                    histogram.add_to(round, bins.add(round as usize * bin_count()));
                }
                return None;
            }

            let (cut, tallies) = (bracket.cut(), self.tallies.start.add(row * shape.parts));
            let mut own = (0, 0);
            if self.step == self.rounds {
                for tile in tiles.0..tiles.1 {
                    let (wins, ties) = words.standings(tile, cut);
                    own = (own.0 + wins.count_ones(), own.1 + ties.count_ones());
                }
            } else if block::thread_index() < part {
                own = tallies.read(block::thread_index());
            }
            let sums = block::reduce(
                own,
                op!(|a: (u32, u32), b: (u32, u32)| (a.0 + b.0, a.1 + b.1)),
            );
            if (self.step == self.rounds) & (block::thread_index() == 0) {
                tallies.write(part, sums);
            }
            (self.step > self.rounds).then_some((cut, sums))
        }
    }
}
