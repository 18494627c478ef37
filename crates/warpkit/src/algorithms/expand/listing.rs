//! Listing the ranges that are not empty, in one pass.

use super::Expanded;
use crate::{
    Integer, Result, ToRange, Value,
    block::{self, warps::Warps},
    device,
    device::{Job, cpu},
    iter::{Feed, TileShape, feed::load},
    kernel,
    lang::{Element, from_usize, range_of, raw::*, to_usize},
    memory::{Deferred, SpanMut},
    op, ops,
    tile::{Balance, TileTree},
    warp,
};

/// The most bytes of items that a thread holds while it waits for its prefix.
const MOST_HELD_BYTES: usize = 64;

pub(super) fn list<F: Feed, O: ToRange<F::Element>>(
    job: &mut Job,
    (input, bound): (F, usize),
    range: O,
) -> Result<Expanded<F::Element, O::Index>> {
    let list = List {
        ends: job.span(bound)?,
        items: job.span(bound)?,
        shifts: job.span(bound)?,
        summary: job.span(2)?,
    };
    if job.is_native() {
        job.native((input, range, list), list_natively)?;
    } else {
        let (policy, radix_bits) = (job.tuning().expand, job.tuning().radix_bits);
        let fitting = MOST_HELD_BYTES / F::Element::LAYOUT.size().max(1);
        let shape = TileShape {
            threads: policy.listing_threads,
            width: 1,
            rows: fitting.clamp(1, policy.listing_rows),
            aligned: false,
        };
        let tree = TileTree::new(job, shape.blocks(bound))?;
        list_tiles(input, range, list, tree, shape, radix_bits)
            .blocks(shape.blocks(bound))
            .threads(shape.threads)
            .launch_in(job)?;
    }
    let [count, total] = [0, 1].map(|at| Deferred::new(list.summary.part(at..=at).recast()));
    Ok(Expanded {
        // SAFETY: an end is listed only where the total has risen, and too large a total lists none.
        balance: unsafe { Balance::new(job, list.ends.recast(), count, total) }?,
        items: list.items.recast(),
        shifts: list.shifts.recast(),
    })
}

/// Of some consecutive ranges.
#[derive(Clone, Copy, Value)]
struct Tally {
    /// How many are not empty.
    count: usize,
    /// Their lengths, saturating.
    total: usize,
}

#[device]
#[inline(always)]
fn joined(a: Tally, b: Tally) -> Tally {
    Tally {
        count: a.count + b.count,
        total: a.total.saturating_add(b.total),
    }
}

/// The end of an item's range, and its length: 0 for a hole, and at most one over the limit.
#[device]
#[inline(always)]
fn measure<T: Value, O: ToRange<T>>(item: Option<T>, range: O) -> (O::Index, usize) {
    let Some(item) = item else {
        return (zeroed(), 0);
    };
    let range = range_of(range, (item,));
    let len = to_usize(range.end).wrapping_sub(to_usize(range.start));
    (
        range.end,
        select(
            range.start < range.end,
            len.min(Balance::MOST_POSITIONS + 1),
            0,
        ),
    )
}

/// Each list has room for an entry for each position of the feed.
#[derive(Clone, Copy, Value)]
struct List<T, I> {
    ends: SpanMut<usize>,
    items: SpanMut<T>,
    shifts: SpanMut<I>,
    /// The number of ranges listed, and their total length.
    summary: SpanMut<usize>,
}

#[device]
impl<T: Value, I: Integer> List<T, I> {
    /// Lists an item whose range stops at `end`.
    ///
    /// # Safety
    /// `through` tallies the ranges up to and including this one, which is not empty.
    #[inline(always)]
    unsafe fn enter(self, item: T, end: I, through: Tally) {
        let (run, shift) = (through.count - 1, to_usize(end).wrapping_sub(through.total));
        // SAFETY: the caller's promise.
        unsafe {
            self.ends.start.write(run, through.total);
            self.items.start.write(run, item);
            self.shifts.start.write(run, from_usize::<I>(shift));
        }
    }

    /// One thread calls this, with the tally of all the ranges.
    fn close(self, all: Tally) {
        let fits = all.total <= Balance::MOST_POSITIONS;
        // SAFETY: the summary has two items.
        unsafe {
            self.summary.start.write(0, select(fits, all.count, 0));
            self.summary.start.write(1, select(fits, all.total, 0));
        }
        // Inside an operator, a failure does not end the thread.
        op!(|| assert!(fits, "`expand` yields more than 2^56 items"))();
    }
}

const NO_RANGES: Tally = Tally { count: 0, total: 0 };

fn list_natively<F: Feed, O: ToRange<F::Element>>(
    (input, range, list): (F, O, List<F::Element, O::Index>),
) {
    // The steps after this one run even if an operator fails.
    list.close(NO_RANGES);
    let chunks = cpu::map_chunks(input.positions(), |chunk| {
        let (mut entries, mut tally) = (Vec::new(), NO_RANGES);
        // SAFETY: the chunk lies below the feed's length.
        for item in chunk.filter_map(|at| unsafe { input.element(at) }) {
            if let (end, total @ 1..) = measure(Some(item), range) {
                tally = joined(tally, Tally { count: 1, total });
                entries.push((item, end, tally));
            }
        }
        (entries, tally)
    });
    let mut before = vec![NO_RANGES];
    for (at, chunk) in chunks.iter().enumerate() {
        before.push(joined(before[at], chunk.1));
    }
    cpu::for_each_chunk(input.positions(), &|chunk| {
        let index = chunk.start / cpu::CHUNK;
        for &(item, end, tally) in &chunks[index].0 {
            // SAFETY: that is the tally through this range.
            unsafe { list.enter(item, end, joined(before[index], tally)) };
        }
    });
    list.close(before[chunks.len()]);
}

#[kernel]
fn list_tiles<F: Feed, O: ToRange<F::Element>>(
    input: F,
    range: O,
    list: List<F::Element, O::Index>,
    tree: TileTree<Tally>,
    #[constant] shape: TileShape,
    #[constant] radix_bits: u32,
) {
    let (len, index) = (input.positions(), tree.claim());
    let start = index as usize * shape.items();
    if start >= len {
        if (index == 0) & (block::thread_index() == 0) {
            list.close(NO_RANGES);
        }
        return;
    }
    tree.warm(index, radix_bits);
    let valid = (len - start).min(shape.items()) as u32;
    // SAFETY: the feed has the tile's items.
    let items = unsafe { load(input, shape.runs(start, 0, Some(valid)), shape.rows) };

    // For each range: its end, and the warp's tally through it, whose count is 0 if it is empty.
    let (entries, mut own) = (registers((zeroed(), 0u32, 0usize), shape.rows), NO_RANGES);
    #[unroll]
    for row in 0..shape.rows {
        let (end, len) = measure(items[row], range);
        let (votes, through) = (warp::ballot(len > 0), warp::inclusive_scan(len, ops::Add));
        let rank = (votes << (warp::SIZE - 1 - warp::lane())).count_ones();
        entries[row] = (
            end,
            select(len > 0, own.count as u32 + rank, 0),
            own.total.wrapping_add(through),
        );
        let (count, total) = (
            votes.count_ones() as usize,
            warp::shuffle(through, warp::SIZE - 1),
        );
        own = joined(own, Tally { count, total });
    }

    let join = op!(joined);
    let warps = Warps::gather(Some(own), join);
    let (before, after) = tree.prefixes(index, warps.total(), Some(NO_RANGES), radix_bits, join);
    if (len - start <= shape.items()) & (block::thread_index() == 0) {
        list.close(payload(after));
    }
    let before = payload(warps.before(before, join));
    #[unroll]
    for row in 0..shape.rows {
        let (end, count, total) = entries[row];
        if count > 0 {
            let through = joined(
                before,
                Tally {
                    count: count as usize,
                    total,
                },
            );
            // SAFETY: that is the tally through this range.
            unsafe { list.enter(payload(items[row]), end, through) };
        }
    }
}
