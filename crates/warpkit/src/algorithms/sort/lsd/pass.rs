//! One pass of the radix sort, in one sweep over the items.

use super::{
    super::{
        columns::{Buffers, Pairs, Rows},
        digits::BINS,
        look_back::{COUNT, POSITION, look_back},
        split::{Move, Splitter},
        turns::Turns,
    },
    Digits,
};
use crate::{
    Atomic, Item, Value, block, grid, kernel,
    lang::{order::key_byte, raw::*},
    memory::{Span, SpanMut},
    op,
};
use std::sync::atomic::Ordering::Relaxed;

/// A status word is one of [`look_back`], with two bits above its number that name its launch. A word
/// is overwritten at least every second launch, so an old one is never taken for new.
const NUMBER_BITS: u32 = 28;
const LAUNCH_MASK: u32 = 3 << NUMBER_BITS;
pub(super) const MOST_COUNT: usize = (1 << NUMBER_BITS) - 1;

/// The items that one launch moves.
#[derive(Clone, Copy, Value)]
pub(super) struct Portion {
    pub start: usize,
    pub len: u32,
    /// Among the `count` portions of a pass.
    pub index: u32,
    pub count: u32,
    pub digit: u32,
    /// Where each bin's first item goes.
    pub bases: Span<usize>,
    /// The same for the next portion.
    pub next_bases: SpanMut<usize>,
}

/// Has at least one thread for each bin. `at_once` is the number of rows that it looks back at together.
#[kernel]
pub(super) fn radix_pass<K: Item, C: Rows>(
    buffers: Buffers<Pairs<K, C>>,
    digits: Digits,
    portion: Portion,
    status: Span<Atomic<u32>>,
    turns: Span<Atomic<u32>>,
    #[constant] (per_thread, at_once, prefetches): (usize, usize, bool),
) {
    let (me, splitter, digits) = (
        block::thread_index(),
        Splitter::new(per_thread, 0, true),
        digits.bits(),
    );
    let capacity = splitter.capacity() as u32;
    let tiles = portion.len.div_ceil(capacity);
    if (digits >> portion.digit & 1 == 0) | (grid::block_index() as u32 >= tiles) {
        return;
    }
    let passes = (digits & ((1 << portion.digit) - 1)).count_ones();
    let (from, to) = (
        buffers.pick(passes % 2 == 1),
        buffers.pick(passes.is_multiple_of(2)),
    );
    let launch = passes
        .wrapping_mul(portion.count)
        .wrapping_add(portion.index)
        << NUMBER_BITS
        & LAUNCH_MASK;
    let decode = op!(|word: u32| select(word & LAUNCH_MASK == launch, word ^ launch, 0));

    // SAFETY: the tables have a row for each tile, and an entry for each bin. A tile lies within the
    // portion, and each bin's items fit after its base.
    unsafe {
        let (column, turns) = (status.start.add(me), Turns::new(turns.start, tiles, true));
        let mut next = turns.first();
        while next < tiles {
            let (index, start) = (next, next * capacity);
            let post = op!(|word: u32| column
                .get(index as usize * BINS)
                .store(word | launch, Relaxed));
            let announce = op!(|in_bin: u32| (post)(select(index == 0, POSITION, COUNT) | in_bin));
            let locate = op!(|in_bin: u32| {
                let first_base = portion.bases.start.read(me);
                let before = if index > 0 {
                    look_back(column, index - 1, at_once, decode)
                } else {
                    0
                };
                (post)(POSITION | (before + in_bin));
                // It is too far only if a graph's replay changed the keys after they were counted.
                let last_base = to.0.len - in_bin as usize;
                let base = last_base.min(first_base + before as usize);
                if index == tiles - 1 {
                    portion.next_bases.start.write(me, base + in_bin as usize);
                }
                base
            });
            let tile = Move {
                from: from.skip(portion.start + start as usize),
                to,
                len: capacity.min(portion.len - start),
            };
            if prefetches {
                tile.from.1.prefetch(tile.len);
                let later = start + turns.soon() * capacity;
                if later < portion.len {
                    let keys = from.0.skip(portion.start + later as usize);
                    keys.prefetch(capacity.min(portion.len - later));
                }
            }
            splitter.split_stably(
                tile,
                op!(|key: K| key_byte(key, portion.digit)),
                announce,
                locate,
            );
            next = turns.next(index);
        }
    }
}
