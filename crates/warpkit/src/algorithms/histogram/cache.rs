//! Counting in more bins than shared memory holds. A block keeps a cache of counters there, which takes
//! in every bin that is hit often, and the other samples go to global atomics.

use super::{
    Counts,
    gpu::{add, tile_shape, visit_tiles},
    segmented::{Samples, slot},
};
use crate::{
    Atomic, Result, Unary, Value,
    algorithms::segments::places::Packed,
    block, device,
    device::Job,
    grid,
    iter::{Feed, TileShape, feed::load},
    kernel,
    lang::{Ptr, hardware::shared_ptr, raw::*},
    op,
};
use std::sync::atomic::Ordering::Relaxed;

/// 2^32 over the golden ratio.
const SCATTER: u32 = 0x9e37_79b9;
/// The loads that a thread has in flight within one segment.
const MOST_ROWS: usize = 16;

/// For any number of counts. A `rule` may give numbers past the last.
pub(super) fn enqueue<F: Feed>(
    job: &Job,
    (input, bound): (F, usize),
    rule: impl Unary<F::Element, Output = usize>,
    counts: Counts,
) -> Result<()> {
    let policy = job.tuning().histogram.cache;
    let shape = tile_shape(input, bound, policy);
    count_in_cache(input, rule, counts, (shape, policy.counters))
        .blocks(shape.blocks(bound))
        .threads(shape.threads)
        .launch_in(job)
}

/// There are so many `bins` in each segment, and at most `bound` samples in all.
pub(super) fn enqueue_segments<F: Feed>(
    job: &Job,
    (samples, bound): (Samples<F, impl Packed>, usize),
    (rule, bins): (impl Unary<F::Element, Output = u32>, usize),
    counts: Counts,
) -> Result<()> {
    let (policy, packed) = (job.tuning().histogram.cache, samples.feed());
    let shape = tile_shape(packed, bound, policy);
    let anywhere = (packed, slot(rule, bins));
    count_segments(
        samples,
        rule,
        bins,
        anywhere,
        counts,
        (shape, policy.counters),
    )
    .blocks(shape.blocks(bound))
    .threads(shape.threads)
    .launch_in(job)
}

/// Counters for the bins that ask first. The bins are cut into pages of as many as there are counters,
/// and each page is turned round by an amount of its own. So neighbouring bins never collide, and two
/// others do in few blocks.
#[derive(Clone, Copy, Value)]
struct Cache {
    /// One more than the page of each counter's bin, or zero.
    tags: Ptr<Atomic<u32>>,
    counters: Ptr<Atomic<u32>>,
    /// A power of two, and a constant.
    len: usize,
    /// Odd, and different in each block.
    multiplier: u32,
}

#[device]
impl Cache {
    /// It ends in a barrier.
    fn new(len: usize) -> Self {
        let (tags, counters) = (shared_ptr::<u32>(len), shared_ptr::<u32>(len));
        for at in (block::thread_index()..len).step_by(block::thread_count()) {
            // SAFETY: both have that many.
            unsafe {
                tags.write(at, 0);
                counters.write(at, 0);
            }
        }
        block::sync();
        Self {
            tags: tags.cast(),
            counters: counters.cast(),
            len,
            multiplier: (2 * grid::block_index() as u32 + 1).wrapping_mul(SCATTER),
        }
    }

    fn turn(self, tag: u32) -> u32 {
        tag.wrapping_mul(self.multiplier) >> (u32::BITS - self.len.ilog2())
    }

    /// Counts one for `bin`, unless another has its counter. No memory holds 2^32 pages of counts.
    fn takes(self, bin: usize) -> bool {
        let tag = (bin / self.len) as u32 + 1;
        let at = ((bin as u32).wrapping_add(self.turn(tag)) % self.len as u32) as usize;
        // SAFETY: the position is below the length.
        let (claim, counter) = unsafe { (self.tags.get(at), self.counters.get(at)) };
        let mut owner = claim.load(Relaxed);
        if owner == 0 {
            _ = claim.compare_exchange(0, tag, Relaxed, Relaxed);
            owner = claim.load(Relaxed);
        }
        if owner == tag {
            counter.fetch_add(1, Relaxed);
        }
        owner == tag
    }

    /// Counts this block's tile of `input`, and adds to `counts`.
    ///
    /// # Safety
    /// The shape was made for this feed.
    unsafe fn count_tile<F: Feed>(
        self,
        (input, shape): (F, TileShape),
        rule: impl Unary<F::Element, Output = usize>,
        counts: Counts,
    ) {
        let cache = self;
        let count = op!(|sample: Option<F::Element>| if sample.is_some() {
            let bin = (rule)(payload(sample));
            if bin < counts.len && !cache.takes(bin) {
                add(counts, bin, 1);
            }
        });
        let tiles = (grid::block_index() as u32, grid::block_count() as u32);
        // SAFETY: the caller's promise.
        unsafe { visit_tiles(input, tiles, shape, count) };
        self.add_to(counts);
    }

    /// It begins with a barrier.
    fn add_to(self, counts: Counts) {
        block::sync();
        for at in (block::thread_index()..self.len).step_by(block::thread_count()) {
            // SAFETY: the position is below the length.
            let (tag, total) = unsafe {
                (
                    self.tags.cast::<u32>().read(at),
                    self.counters.cast::<u32>().read(at),
                )
            };
            if tag != 0 {
                let in_page = (at as u32).wrapping_sub(self.turn(tag)) % self.len as u32;
                add(
                    counts,
                    (tag - 1) as usize * self.len + in_page as usize,
                    total,
                );
            }
        }
    }
}

#[kernel]
fn count_in_cache<F: Feed>(
    input: F,
    rule: impl Unary<F::Element, Output = usize>,
    counts: Counts,
    #[constant] (shape, counters): (TileShape, usize),
) {
    // SAFETY: the shape was made for this feed.
    unsafe { Cache::new(counters).count_tile((input, shape), rule, counts) };
}

/// A tile that lies within one segment needs no searches and no tags. The others count the `packed`
/// samples by their `slot`.
#[kernel]
fn count_segments<F: Feed, G: Feed, S: Unary<G::Element, Output = usize>>(
    samples: Samples<F, impl Packed>,
    rule: impl Unary<F::Element, Output = u32>,
    bins: usize,
    (packed, slot): (G, S),
    counts: Counts,
    #[constant] (shape, counters): (TileShape, usize),
) {
    let start = grid::block_index() * shape.items();
    if start >= packed.positions() {
        return;
    }
    // SAFETY: the tile has packed items, a stretch lies in the input, and there is a counter for each
    // bin and one more.
    unsafe {
        let (stretch, cache) = (
            samples.seats.stretch(start, shape.items()),
            Cache::new(counters),
        );
        // In a race with a replay, the threads could see different segments.
        if !block::all(stretch.is_some() & (bins < counters)) {
            return cache.count_tile((packed, shape), slot, counts);
        }
        let first = payload(stretch);
        let batch = TileShape {
            threads: shape.threads,
            width: 1,
            rows: MOST_ROWS.min(shape.width * shape.rows),
            aligned: false,
        };
        for passed in (0..shape.items()).step_by(batch.items()) {
            let runs = batch.runs(first.position + passed, 0, None);
            let own = load(samples.input, runs, batch.rows);
            #[unroll]
            for at in 0..own.len() {
                let bin = rule(payload(own[at])).min(bins as u32);
                cache.counters.get(bin as usize).fetch_add(1, Relaxed);
            }
        }
        block::sync();
        for bin in (block::thread_index()..bins).step_by(block::thread_count()) {
            let total = cache.counters.cast::<u32>().read(bin);
            if total > 0 {
                add(counts, first.segment * bins + bin, total);
            }
        }
    }
}
