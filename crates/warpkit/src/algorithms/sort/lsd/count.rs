//! Counts the digits of all keys, and turns the counts into where each digit's items start.

use super::{super::digits::BINS, Digits};
use crate::{
    Atomic, Item, Result, block, device,
    device::Job,
    grid,
    iter::{Feed, Iter, TileShape, feed::load, is_aligned},
    kernel,
    lang::{Ptr, hardware::shared_ptr, order::key_byte},
    memory::{Span, SpanMut},
    ops, registers,
    tuning::Footprint,
};
use std::sync::atomic::Ordering::{AcqRel, Relaxed};

/// A wider key is read again for each further group of digits.
pub(in super::super) const DIGITS_AT_ONCE: usize = 8;
/// A block counts in 32 bits.
const MOST_BLOCK_KEYS: usize = 1 << 31;

/// Fills each zeroed row of `table`, for the digits from `first_digit` on, and clears `status`.
pub(super) fn enqueue<K: Item>(
    job: &Job,
    keys: Span<K>,
    (wanted, first_digit): (Digits, usize),
    table: SpanMut<usize>,
    (status, turns): (SpanMut<u32>, Span<Atomic<u32>>),
) -> Result<()> {
    let mut policy = job.tuning().sort.counting;
    if size_of::<K>() > 1 {
        // Each further block would add the counts of several digits.
        policy.small_bytes = 0;
    }
    let fit = policy.in_registers(keys.len, Footprint::of(size_of::<K>()), 0);
    let shape = TileShape::new(fit, is_aligned(keys));
    let blocks = shape
        .blocks(keys.len)
        .min(job.tuning().sort.passes_for(keys.len).count_blocks)
        .max(keys.len.div_ceil(MOST_BLOCK_KEYS));
    let digits = (table.len / BINS).min(K::__FACTS.key_bytes - first_digit);
    let launch = count_digits(
        Iter::new(keys),
        keys.len,
        wanted,
        table.recast(),
        (status, turns),
        (first_digit as u32, digits),
        shape,
    );
    launch
        .blocks(blocks)
        .threads(BINS)
        .starting_early()
        .launch_in(job)
}

/// Has one thread for each bin.
#[kernel]
fn count_digits<K: Item>(
    keys: Iter<'_, K>,
    len: usize,
    wanted: Digits,
    table: Span<Atomic<usize>>,
    (status, turns): (SpanMut<u32>, Span<Atomic<u32>>),
    #[constant] (first_digit, digits): (u32, usize),
    #[constant] shape: TileShape,
) {
    if wanted.bits() == 0 {
        return;
    }
    for at in (grid::thread_index()..status.len).step_by(grid::thread_count()) {
        // SAFETY: it is below the length.
        unsafe { status.start.write(at, 0) };
    }
    let (me, counts, is_last) = (
        block::thread_index(),
        shared_ptr::<Atomic<u32>>(digits * BINS),
        shared_ptr::<bool>(1),
    );
    // SAFETY: both tables have a row for each digit, there is one turn counter, and tiles lie below `len`.
    unsafe {
        #[unroll]
        for digit in 0..digits {
            counts.get(digit * BINS + me).store(0, Relaxed);
        }
        block::sync();
        let mut start = grid::block_index() * shape.items();
        while start + shape.items() <= len {
            let items = load(keys, shape.runs(start, 0, None), shape.rows);
            #[unroll]
            for at in 0..items.len() {
                tally(items[at], counts, first_digit, digits);
            }
            start += grid::block_count() * shape.items();
        }
        let mut at = start + me;
        while at < len {
            tally(keys.element(at), counts, first_digit, digits);
            at += BINS;
        }
        block::sync();
        #[unroll]
        for digit in 0..digits {
            let count = counts.get(digit * BINS + me).load(Relaxed);
            table
                .start
                .get(digit * BINS + me)
                .fetch_add(count as usize, Relaxed);
        }

        // The last block to get here sees all the counts.
        block::sync();
        if me == 0 {
            let blocks = grid::block_count() as u32;
            is_last.write(
                0,
                turns.start.get(0).take_turn(blocks, AcqRel) == blocks - 1,
            );
        }
        block::sync();
        if is_last.read(0) {
            let totals = registers(0, digits);
            #[unroll]
            for digit in 0..digits {
                totals[digit] = table.start.get(digit * BINS + me).load(Relaxed);
            }
            #[unroll]
            for digit in 0..digits {
                let start = block::exclusive_scan(totals[digit], 0, ops::Add);
                table.start.get(digit * BINS + me).store(start, Relaxed);
            }
        }
    }
}

/// # Safety
/// `counts` has a row for each digit.
#[device]
unsafe fn tally<K: Item>(
    key: Option<K>,
    counts: Ptr<Atomic<u32>>,
    first_digit: u32,
    digits: usize,
) {
    if let Some(key) = key {
        #[unroll]
        for digit in 0..digits {
            let bin = key_byte(key, first_digit + digit as u32) as usize;
            // SAFETY: the caller's promise, and a byte is below `BINS`.
            unsafe { counts.get(digit * BINS + bin) }.fetch_add(1, Relaxed);
        }
    }
}
