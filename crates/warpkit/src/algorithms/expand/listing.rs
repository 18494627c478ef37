//! Listing the ranges that are not empty, by one scan.

use super::Expanded;
use crate::{
    Result, ToRange, Value,
    algorithms::scan::inclusive_scan_into,
    device,
    device::Job,
    iter::{Extent, Feed, Room, Runs, Sink, feed::load},
    lang::{from_usize, range_of, raw::*, to_usize},
    memory::{Deferred, SpanMut},
    op,
    tile::Balance,
    tuning::Footprint,
};

pub(super) fn list<F: Feed, O: ToRange<F::Element>>(
    job: &mut Job,
    (input, Extent { bound, exact }): (F, Extent),
    range: O,
) -> Result<Expanded<F::Element, O::Index>> {
    let list = List {
        ranges: Ranges { input, range },
        ends: job.span(bound)?,
        items: job.span(bound)?,
        shifts: job.span(bound)?,
        summary: job.span(2)?,
    };
    // With no position, nothing else writes it.
    if !exact || bound == 0 {
        job.zero(list.summary.region())?;
    }
    let room = Room::exactly(bound, job.stream());
    inclusive_scan_into(job, (list.ranges, bound), (list, room), op!(joined))?;
    let [count, total] = [0, 1].map(|at| Deferred::new(list.summary.part(at..=at).recast()));
    Ok(Expanded {
        // SAFETY: an end is listed only where the total has risen, and too large a total lists none.
        balance: unsafe { Balance::new(job, list.ends.recast(), count, total) }?,
        items: list.items.recast(),
        shifts: list.shifts.recast(),
    })
}

/// Of some consecutive ranges. It alone decides what is listed, so that an operator that answers
/// differently the second time leaves no gap in the list.
#[derive(Clone, Copy, Value)]
struct Tally {
    /// Their lengths, saturating.
    total: usize,
    /// Twice the number that are not empty, plus one if the last is not.
    marks: usize,
}

#[device]
#[inline(always)]
fn joined(a: Tally, b: Tally) -> Tally {
    Tally {
        total: a.total.saturating_add(b.total),
        marks: (a.marks & !1) + b.marks,
    }
}

/// The tally of each position's range, which is empty for a hole.
#[derive(Clone, Copy, Value)]
struct Ranges<F, O> {
    input: F,
    range: O,
}

#[device]
impl<F: Feed, O: ToRange<F::Element>> Ranges<F, O> {
    #[inline(always)]
    fn tally(self, item: Option<F::Element>) -> Option<Tally> {
        let mut total = 0;
        if let Some(item) = item {
            let range = range_of(self.range, (item,));
            let len = to_usize(range.end).wrapping_sub(to_usize(range.start));
            total = select(range.start < range.end, len, 0);
        }
        let marks = select(total > 0, 3, 0);
        Some(Tally { total, marks })
    }
}

#[device]
impl<F: Feed, O: ToRange<F::Element>> Feed for Ranges<F, O> {
    type Element = Tally;
    const READS: Footprint = F::READS;
    const HOLES: bool = false;

    #[inline(always)]
    fn positions(self) -> usize {
        self.input.positions()
    }

    #[inline(always)]
    unsafe fn element(self, at: usize) -> Option<Tally> {
        // SAFETY: the caller's promise.
        self.tally(unsafe { self.input.element(at) })
    }

    unsafe fn elements(self, runs: Runs, out: &mut [Option<Tally>]) {
        let items = registers(None, out.len());
        // SAFETY: the caller's promise.
        unsafe { self.input.elements(runs, items) };
        #[unroll]
        for at in 0..out.len() {
            out[at] = self.tally(items[at]);
        }
    }
}

/// Takes the running tallies of `ranges`. Each list has room for all their positions.
#[derive(Clone, Copy, Value)]
struct List<F, O, T, I> {
    ranges: Ranges<F, O>,
    ends: SpanMut<usize>,
    items: SpanMut<T>,
    shifts: SpanMut<I>,
    /// The number of ranges listed, and their total length.
    summary: SpanMut<usize>,
}

#[device]
impl<F: Feed, O: ToRange<F::Element>> List<F, O, F::Element, O::Index> {
    /// # Safety
    /// `tally` is that of the positions through `at`.
    #[inline(always)]
    unsafe fn note(self, at: usize, item: F::Element, tally: Tally) {
        let (count, total) = (tally.marks / 2, tally.total);
        // SAFETY: the caller's promise, and the summary has two items.
        unsafe {
            if tally.marks % 2 == 1 {
                let end = to_usize(range_of(self.ranges.range, (item,)).end);
                self.ends.start.write(count - 1, total);
                self.items.start.write(count - 1, item);
                self.shifts
                    .start
                    .write(count - 1, from_usize::<O::Index>(end.wrapping_sub(total)));
            }
            if at + 1 == self.ranges.positions() {
                let fits = total <= Balance::MOST_POSITIONS;
                self.summary.start.write(0, select(fits, count, 0));
                self.summary.start.write(1, select(fits, total, 0));
                // Inside an operator, a failure does not end the thread.
                op!(|| assert!(fits, "`expand` yields more than 2^56 items"))();
            }
        }
    }
}

#[device]
impl<F: Feed, O: ToRange<F::Element>> Sink<Tally> for List<F, O, F::Element, O::Index> {
    const WRITES: Footprint = Footprint::NONE;

    #[inline(always)]
    unsafe fn put(self, at: usize, tally: Tally) {
        // SAFETY: the scan gives the tallies of the feed's positions.
        unsafe { self.note(at, payload(self.ranges.input.element(at)), tally) };
    }

    unsafe fn put_runs(self, runs: Runs, tallies: &[Tally]) {
        // SAFETY: as above, and the shape was made for the feed too.
        unsafe {
            let items = load(self.ranges.input, runs, tallies.len() / runs.width());
            #[unroll]
            for at in 0..tallies.len() {
                if runs.has(at) {
                    self.note(runs.position(at), payload(items[at]), tallies[at]);
                }
            }
        }
    }
}
