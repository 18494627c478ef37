//! The histogram's kernels, which add to counts that start as zeros.
//!
//! Where the bins fit shared memory, each block counts in a table of its own. Otherwise it keeps only
//! a cache of counters there, which takes in every bin that is hit often.

use super::Counts;
use crate::{
    Atomic, Result, Unary, Value, block, device,
    device::Job,
    grid,
    iter::{
        Feed, TileShape,
        feed::{is_heavy_with, load},
        is_aligned,
    },
    kernel,
    lang::{Element, Ptr, hardware::shared_ptr, raw::*},
    op,
    tuning::{BySize, CounterPolicy},
    warp,
};
use std::sync::atomic::Ordering::Relaxed;

/// So that no counter of 32 bits overflows.
const MOST_BLOCK_SAMPLES: usize = 1 << 31;
const BYTE_VALUES: usize = 256;
/// 2^32 over the golden ratio.
const SCATTER: u32 = 0x9e37_79b9;

/// Such samples are counted by value, and the rule is applied to the totals.
const fn is_byte<T: Value>() -> bool {
    T::__FACTS.has_layout && T::LAYOUT.size() == 1
}

fn tile_shape<F: Feed>(input: F, bound: usize, policy: CounterPolicy) -> TileShape {
    let fit = BySize::always(policy.tile).in_registers(bound, F::READS, F::Element::LAYOUT.size());
    TileShape::new(fit, is_aligned(input))
}

pub(super) fn enqueue<F: Feed>(
    job: &Job,
    (input, bound): (F, usize),
    rule: impl Unary<F::Element, Output = u32>,
    counts: Counts,
) -> Result<()> {
    let (policy, by_value) = (job.tuning().histogram, is_byte::<F::Element>());
    let slots = if by_value { BYTE_VALUES } else { counts.len };
    let table = policy.tables[usize::from(slots > policy.tables[0].counters)];
    let counters = table.counters.min(job.shared_limit() / 4 - warp::SIZE);
    let windows = slots.div_ceil(counters);
    let shape = tile_shape(input, bound, table);
    // Few samples would not pay for clearing and adding up so many counters.
    if const { !is_byte::<F::Element>() } && (windows > policy.most_windows || bound < slots) {
        let widened = op!(|sample: F::Element| (rule)(sample) as usize);
        return enqueue_cached(job, (input, bound), widened, counts);
    }
    let window = slots.div_ceil(windows);
    let cut = Windows {
        count: windows as u32,
        slots: window as u32,
        copies: 1 << (counters / window).min(warp::SIZE).ilog2(),
    };
    let teams = (table.blocks * job.stream().multiprocessors() / windows)
        .max(bound.div_ceil(MOST_BLOCK_SAMPLES))
        .clamp(1, shape.blocks(bound));
    count_in_table(input, rule, counts, cut, (shape, counters))
        .blocks(teams * windows)
        .threads(shape.threads)
        .launch_in(job)
}

/// For any number of counts. A `rule` may give numbers past the last.
pub(super) fn enqueue_cached<F: Feed>(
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

/// How the bins are shared out. Neighbouring blocks take the same tiles, each for its own window of
/// the bins, so that all but one of them read from the cache.
#[derive(Clone, Copy, Value)]
struct Windows {
    count: u32,
    slots: u32,
    /// The counters in a slot: a power of two. With one for each lane, no two lanes share a bank.
    copies: u32,
}

#[kernel]
fn count_in_table<F: Feed>(
    input: F,
    rule: impl Unary<F::Element, Output = u32>,
    counts: Counts,
    windows: Windows,
    #[constant] (shape, counters): (TileShape, usize),
) {
    let by_value = const { is_byte::<F::Element>() };
    let (me, block) = (block::thread_index() as u32, grid::block_index() as u32);
    let Windows { slots, copies, .. } = windows;
    let first = block % windows.count * slots;
    // One slot more takes what lies outside the window, which spares each sample a branch.
    let table = shared_ptr::<u32>(counters + warp::SIZE);
    let own = table.cast::<u8>().add(4 * (me & (copies - 1)) as usize);
    // SAFETY: the table has the copies of each slot, and of one more.
    unsafe {
        for at in (me..(slots + 1) * copies).step_by(block::thread_count()) {
            table.write(at as usize, 0);
        }
        block::sync();
        let count = op!(|sample: Option<F::Element>| {
            let mut slot = slots;
            if sample.is_some() {
                slot = if by_value {
                    to_words(payload(sample))[0] as u8 as u32
                } else {
                    (rule)(payload(sample)).wrapping_sub(first).min(slots)
                };
            }
            let counter = own.add((slot * (4 * copies)) as usize);
            counter.cast::<Atomic<u32>>().get(0).fetch_add(1, Relaxed);
        });
        let teams = grid::block_count() as u32 / windows.count;
        visit_tiles(input, (block / windows.count, teams), shape, count);
        block::sync();

        for slot in (me..slots).step_by(block::thread_count()) {
            let mut total = 0;
            for copy in me..me + copies {
                total += table.read((slot * copies + (copy & (copies - 1))) as usize);
            }
            if total > 0 {
                let bin = if by_value {
                    rule(from_words(registers(slot, 1)))
                } else {
                    first + slot
                };
                add(counts, bin as usize, total);
            }
        }
    }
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
    let cache = Cache::new(counters);
    let count = op!(|sample: Option<F::Element>| if sample.is_some() {
        let bin = (rule)(payload(sample));
        if bin < counts.len && !cache.takes(bin) {
            add(counts, bin, 1);
        }
    });
    let tiles = (grid::block_index() as u32, grid::block_count() as u32);
    // SAFETY: the shape was made for this feed.
    unsafe { visit_tiles(input, tiles, shape, count) };
    cache.add_to(counts);
}

#[device]
fn add(counts: Counts, bin: usize, amount: u32) {
    if bin < counts.len {
        // SAFETY: checked above.
        unsafe { counts.start.get(bin) }.fetch_add(amount as u64, Relaxed);
    }
}

/// Calls `op` for this thread's positions in every `step`th tile from the `first` on.
///
/// # Safety
/// The shape was made for this feed.
#[device]
unsafe fn visit_tiles<F: Feed>(
    input: F,
    (first, step): (u32, u32),
    shape: TileShape,
    op: impl Unary<Option<F::Element>, Output = ()>,
) {
    let (len, mut start) = (input.positions(), first as usize * shape.items());
    let is_heavy = is_heavy_with(input, op!(|sample: F::Element| (op)(Some(sample))));
    while start < len {
        // SAFETY: the tile's items are below the length.
        unsafe {
            if !is_heavy & (len - start >= shape.items()) {
                visit(load(input, shape.runs(start, 0, None), shape.rows), op);
            } else {
                let valid = Some((len - start).min(shape.items()) as u32);
                for row in 0..shape.rows as u32 {
                    visit(load(input, shape.runs(start, row, valid), 1), op);
                }
            }
        }
        start += step as usize * shape.items();
    }
}

#[device]
fn visit<T: Value>(items: &mut [T], op: impl Unary<T, Output = ()>) {
    #[unroll]
    for at in 0..items.len() {
        op(items[at]);
    }
}
