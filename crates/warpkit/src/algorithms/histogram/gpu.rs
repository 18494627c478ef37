//! Counting in a table in each block's shared memory, and what the histogram's kernels share. They add
//! to counts that start as zeros.

use super::{Counts, cache};
use crate::{
    Atomic, Result, Unary, Value, block, device,
    device::Job,
    grid,
    iter::{
        Feed, TileShape,
        feed::{is_heavy_with, load},
        is_aligned, tuned_bytes,
    },
    kernel,
    lang::{Element, hardware::shared_ptr, raw::*},
    op,
    tuning::{BySize, CounterPolicy, Family},
    warp,
};
use std::sync::atomic::Ordering::Relaxed;

/// So that no counter of 32 bits overflows.
const MOST_BLOCK_SAMPLES: usize = 1 << 31;
const BYTE_VALUES: usize = 256;

/// Such samples are counted by value, and the rule is applied to the totals.
const fn is_byte<T: Value>() -> bool {
    T::__FACTS.has_layout && T::LAYOUT.size() == 1
}

pub(super) fn tile_shape<F: Feed>(input: F, bound: usize, policy: CounterPolicy) -> TileShape {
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
    let table = match policy.tables {
        [small, large] if slots > small.counters => large,
        [small, _] => small.tuned(job.choices(Family::Histogram, tuned_bytes::<F>(), bound)),
    };
    let counters = table.counters.min(job.shared_limit() / 4 - warp::SIZE);
    let windows = slots.div_ceil(counters);
    let shape = tile_shape(input, bound, table);
    // Few samples would not pay for clearing and adding up so many counters.
    if const { !is_byte::<F::Element>() } && (windows > policy.most_windows || bound < slots) {
        let widened = op!(|sample: F::Element| (rule)(sample) as usize);
        return cache::enqueue(job, (input, bound), widened, counts);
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

#[device]
pub(super) fn add(counts: Counts, bin: usize, amount: u32) {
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
pub(super) unsafe fn visit_tiles<F: Feed>(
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
