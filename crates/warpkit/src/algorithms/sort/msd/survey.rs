//! Counts each segment's next digit, and sees which bits vary and whether it is sorted already.
//!
//! The blocks share a level's tiles evenly. The last to finish with a segment plans its split.

use super::{
    super::{
        columns::{Buffers, Rows},
        digits::*,
        local::union_in_block,
        strips::Strips,
    },
    agenda::{Agenda, Segment, Sizes},
    plan::{Findings, leave_to_passes, plan},
};
use crate::{
    Atomic, Item, block, device, grid, kernel,
    lang::{Ptr, hardware::shared_ptr, order::precedes, raw::*},
    memory::SpanMut,
    op, warp,
};
use std::sync::atomic::Ordering::Relaxed;

/// A bin with this fraction of a sample needs no second look.
const PLAIN_SHARE: u32 = 8;

/// Has at least one thread for each bin. `clears_rows` readies them for a stable split. For
/// `most_in_bin`, see [`plan`].
#[kernel]
pub(super) fn survey_segments<K: Item>(
    buffers: Buffers<SpanMut<K>>,
    agenda: Agenda,
    (level, most_in_bin): (u32, u32),
    #[constant] (sizes, per_thread, clears_rows): (Sizes, usize, bool),
) {
    let (me, counts) = (block::thread_index(), shared_ptr::<u32>(BINS));
    // SAFETY: the tiles are those of this level, and lie within their segments.
    unsafe {
        let root = agenda.unsurveyed(0, 0);
        if most_in_bin < root.len / PLAIN_SHARE && is_plainly_skewed(buffers.home, root, counts) {
            if grid::block_index() == 0 {
                leave_to_passes(agenda, root, narrowed::<K>(u128::MAX), sizes);
            }
            return;
        }
        let tiles = agenda.tile_count(level, sizes);
        let share = tiles.div_ceil(grid::block_count() as u32);
        let mut tile = grid::block_index() as u32 * share;
        let share_end = tiles.min(tile + share);
        while tile < share_end {
            let index = agenda.owner(level, tile);
            let segment = agenda.unsurveyed(level, index);
            let end = share_end.min(segment.first_tile + segment.tiles(sizes));
            if me < BINS {
                counts.write(me, 0);
            }
            block::sync();

            let [from, to] = [
                (tile - segment.first_tile) * sizes.tile,
                (end - segment.first_tile) * sizes.tile,
            ];
            let keys = buffers.pick(segment.in_spare).skip(segment.start as usize);
            let found = survey(
                keys,
                (from, to.min(segment.len)),
                segment,
                counts.cast(),
                per_thread,
            );
            if me < BINS {
                agenda.row(tile).write(me, counts.read(me));
                if clears_rows {
                    for later in tile + 1..end {
                        agenda.row(later).write(me, 0);
                    }
                }
            }
            if let Some(all) = found.pool(agenda.findings(index), end - tile, segment.tiles(sizes))
            {
                plan(
                    agenda,
                    (level, index, segment),
                    all,
                    (counts, share),
                    most_in_bin,
                    sizes,
                );
            }
            tile = end;
        }
    }
}

/// Whether a sample shows that the keys need every pass, so that a survey would find nothing to save.
/// All blocks take the same sample. It ends in a barrier.
///
/// # Safety
/// `keys` are those of the segment, and there is a count for each bin.
#[device]
unsafe fn is_plainly_skewed<K: Item>(keys: SpanMut<K>, root: Segment, counts: Ptr<u32>) -> bool {
    let (me, threads) = (block::thread_index(), block::thread_count());
    // SAFETY: the caller's promise.
    unsafe {
        let (first, key) = (keys.get(0), keys.get(me * root.len as usize / threads));
        if me < BINS {
            counts.write(me, 0);
        }
        let varying = union_in_block::<K>(key_bits(key) ^ key_bits(first));
        let mut all_vary = true;
        #[unroll]
        for digit in 0..const { K::__FACTS.key_bytes as u32 } {
            all_vary &= (varying >> (digit * DIGIT_BITS)) as u8 != 0;
        }
        let falls = block::any(precedes(warp::shuffle_down(key, 1), key));
        let bin = counts
            .cast::<Atomic<u32>>()
            .get(digit(key, root.shift as u32) as usize);
        all_vary & falls & block::any(bin.fetch_add(1, Relaxed) >= threads as u32 / PLAIN_SHARE)
    }
}

/// Counts a range of a segment's keys. It ends in a barrier.
///
/// # Safety
/// `keys` has that range, which is not empty, and there is a count for each bin.
#[device]
unsafe fn survey<K: Item>(
    keys: SpanMut<K>,
    (mut start, end): (u32, u32),
    segment: Segment,
    counts: Ptr<Atomic<u32>>,
    per_thread: usize,
) -> Findings {
    let batch = (block::thread_count() * per_thread) as u32;
    let mut found = Findings {
        varying: 0,
        falls: false,
        has_twins: false,
    };
    // SAFETY: the caller's promise.
    unsafe {
        let first = keys.get(0);
        while start < end {
            let strips = Strips::new(batch.min(end - start), per_thread);
            let mine = strips.load(keys.skip(start as usize), first);
            strips.each(
                mine,
                op!(|(_, key): (usize, K)| {
                    counts
                        .get(digit(key, segment.shift as u32) as usize)
                        .fetch_add(1, Relaxed);
                }),
            );
            #[unroll]
            for at in 0..mine.len() {
                found.varying |= key_bits(mine[at]) ^ key_bits(first);
                found.has_twins |= has_twin(mine[at]);
            }
            // Most input soon shows every warp a fall, and is not read twice after that.
            if !found.falls {
                found.falls = warp::any(falls(keys, start, batch.min(end - start), per_thread));
            }
            start += batch;
        }
    }
    Findings {
        varying: union_in_block::<K>(found.varying),
        has_twins: const { K::__FACTS.has_float } && block::any(found.has_twins),
        falls: block::any(found.falls),
    }
}

/// Whether one of this thread's keys, among `len` from `start` on, comes before the one in front of it.
///
/// # Safety
/// `keys` has those.
#[device]
unsafe fn falls<K: Item>(keys: SpanMut<K>, start: u32, len: u32, per_thread: usize) -> bool {
    // The very first key has none in front of it.
    let (from, len) = select(start == 0, (0, len - 1), (start.wrapping_sub(1), len));
    let (strips, mut falls) = (Strips::new(len, per_thread), false);
    // SAFETY: the caller's promise.
    let pairs = unsafe {
        strips.load(
            (keys.skip(from as usize), keys.skip(from as usize + 1)),
            zeroed(),
        )
    };
    #[unroll]
    for at in 0..pairs.len() {
        falls |= precedes(pairs[at].1, pairs[at].0);
    }
    falls
}
