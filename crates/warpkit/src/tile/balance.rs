//! The load-balanced search: which of some consecutive runs of positions each position is in.
//!
//! No run is empty, so from one position to the next the run goes up by at most one. A table of
//! hints gives the run at evenly spaced positions, which leaves a thread a few steps to search.
//! Threads need nothing from each other, so the search fuses into any kernel.

use crate::{
    DeviceIterator, Result, Value, device,
    device::Job,
    iter::{RepeatN, Room, Runs, value_of},
    lang::raw::select,
    memory::{Deferred, Span},
    op,
    thread::partition_point,
};

#[derive(Clone, Copy, Value)]
pub(crate) struct Balance {
    /// The position after each run.
    ends: Span<usize>,
    /// The number of positions.
    total: Deferred<'static, usize>,
    /// The run at the start of each of `2^cell_bits` equal cells, which cover the positions, and one more.
    hints: Span<usize>,
    cell_bits: u32,
}

impl Balance {
    /// Up to this many positions, the runs of two cells can be counted in 32 bits.
    pub const MOST_POSITIONS: usize = 1 << 56;

    /// Enqueues the making of the hints.
    ///
    /// # Safety
    /// The first `count` of the `ends` will rise from above 0 to `total`, which is at most
    /// [`MOST_POSITIONS`](Self::MOST_POSITIONS).
    pub unsafe fn new(
        job: &mut Job,
        ends: Span<usize>,
        count: Deferred<'static, usize>,
        total: Deferred<'static, usize>,
    ) -> Result<Self> {
        let policy = job.tuning().expand;
        let cells = (ends.len / policy.runs_per_hint).max(policy.least_hints);
        let cell_bits = cells.next_power_of_two().ilog2();
        let hints = job.span((1 << cell_bits) + 1)?;
        let hint = op!(|(cell, ()): (usize, ())| {
            let start = cell << width_bits(total, cell_bits);
            // SAFETY: the caller's promise.
            let is_before = op!(|run: usize| unsafe { ends.start.read(run) } <= start);
            partition_point(0, count.saturating_sub(1), is_before)
        });
        let stream = job.stream().clone();
        let cells = RepeatN::new((), hints.len, &stream).enumerate();
        (cells.map(hint)).__store(job, hints, Room::exactly(hints.len, &stream))?;
        Ok(Self {
            ends,
            total,
            hints: hints.recast(),
            cell_bits,
        })
    }
}

/// The bits of a position within its cell.
#[device]
#[inline(always)]
fn width_bits(total: usize, cell_bits: u32) -> u32 {
    (usize::BITS - total.leading_zeros()).saturating_sub(cell_bits)
}

#[device]
impl Balance {
    #[inline(always)]
    pub fn total(self) -> usize {
        value_of(self.total)
    }

    /// The least and the greatest run that the positions from `first` to `last` can be in.
    ///
    /// # Safety
    /// Both are below the total.
    #[inline(always)]
    unsafe fn candidates(self, first: usize, last: usize) -> (usize, usize) {
        let (hints, bits) = (self.hints.start, width_bits(self.total(), self.cell_bits));
        // SAFETY: the caller's promise, and the cells cover the positions.
        unsafe { (hints.read(first >> bits), hints.read((last >> bits) + 1)) }
    }

    /// # Safety
    /// `position` is below the total.
    #[inline(always)]
    pub unsafe fn run_at(self, position: usize) -> usize {
        // SAFETY: the caller's promise, and a hint is a run.
        unsafe {
            let (ends, (low, high)) = (self.ends.start, self.candidates(position, position));
            partition_point(low, high, op!(|run: usize| ends.read(run) <= position))
        }
    }

    /// Gives a run, and finds how many runs after that one each [`Runs::position`] is.
    ///
    /// # Safety
    /// The tile's positions are below the total.
    pub unsafe fn runs_at(self, places: Runs, found: &mut [u32]) -> usize {
        let (width, last) = (places.width(), places.position(found.len() - 1));
        // SAFETY: the caller's promise; and no search leaves the candidates.
        unsafe {
            let (low, high) = self.candidates(places.position(0), last);
            let (ends, mut span) = (self.ends.start.add(low), (high - low) as u32 + 1);
            found.fill(0);
            // The rows' searches go in step, so that their loads overlap.
            while span > 1 {
                let half = span / 2;
                #[unroll]
                for at in (0..found.len()).step_by(width) {
                    let end = ends.read((found[at] + half - 1) as usize);
                    found[at] += select(end <= places.position(at), half, 0);
                }
                span -= half;
            }
            #[unroll]
            for at in 1..found.len() {
                if at % width > 0 {
                    let end = ends.read(found[at - 1] as usize);
                    found[at] = found[at - 1] + (end <= places.position(at)) as u32;
                }
            }
            low
        }
    }
}
