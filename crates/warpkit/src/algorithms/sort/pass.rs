//! One pass of the radix sort, in one sweep over the items.
//!
//! A block ranks its tile by one digit, and orders it in shared memory so that its stores are
//! coalesced. For each digit, it learns how many such items the earlier tiles hold by looking back
//! at what they have posted, until it meets one that has posted a running total.

use super::gpu::BINS;
use crate::{
    Atomic, Item, Value, block, device, grid, kernel,
    lang::{Ptr, hardware::shared_ptr, order::key_byte, raw::*},
    memory::{Span, SpanMut},
    op, ops, registers, warp,
};
use std::sync::atomic::Ordering::Relaxed;

/// A status word is a count, under two bits that say what it counts and two that name its launch.
/// A word is overwritten at least every second launch, so an old one is never taken for new.
const COUNT_BITS: u32 = 28;
pub(super) const MOST_COUNT: usize = (1 << COUNT_BITS) - 1;
const OWN_TILE: u32 = 1;
const ALL_TILES_SO_FAR: u32 = 2;

/// A larger value is read straight from its old place, since it fills sectors by itself.
const MOST_STAGED_BYTES: usize = 16;

/// The shared memory that a value takes: for itself, or for its offset in the tile.
pub(super) const fn staged_bytes<V>() -> usize {
    if size_of::<V>() <= MOST_STAGED_BYTES {
        size_of::<V>()
    } else {
        size_of::<u32>()
    }
}

#[derive(Clone, Copy, Value)]
pub(super) struct Buffers<K, V> {
    pub keys: SpanMut<K>,
    pub values: SpanMut<V>,
}

/// The items that one launch moves.
#[derive(Clone, Copy, Value)]
pub(super) struct Portion {
    pub start: usize,
    pub len: u32,
    pub digit: u32,
    pub launch: u32,
    /// Where each bin's first item goes.
    pub bases: Span<usize>,
    /// The same for the next portion.
    pub next_bases: SpanMut<usize>,
}

/// Has at least one thread for each bin, and one block for each tile.
#[kernel]
pub(super) fn radix_pass<K: Item, V: Item>(
    from: Buffers<K, V>,
    to: Buffers<K, V>,
    portion: Portion,
    status: Span<Atomic<u32>>,
    turns: Span<Atomic<u32>>,
    #[constant] per_thread: usize,
) {
    let (me, warps, tile_items) = (
        block::thread_index(),
        block::warp_count(),
        block::thread_count() * per_thread,
    );
    let stages_values = const { size_of::<V>() <= MOST_STAGED_BYTES };
    let staged_keys = shared_ptr::<K>(tile_items);
    let staged_values = shared_ptr::<V>(if stages_values { tile_items } else { 0 });
    let origins = shared_ptr::<u32>(if stages_values { 0 } else { tile_items });
    let (counts, bases, claimed) = (
        shared_ptr::<u32>(warps * BINS),
        shared_ptr::<usize>(BINS),
        shared_ptr::<u32>(1),
    );
    let warp_counts = counts.add(warp::index() * BINS);

    // SAFETY: the tables have a row for each warp or tile, and an entry for each bin. Loads stay
    // within the portion. Ranks are a permutation of the tile.
    unsafe {
        if me == 0 {
            claimed.write(
                0,
                turns
                    .start
                    .get(0)
                    .take_turn(grid::block_count() as u32, Relaxed),
            );
        }
        #[unroll]
        for part in 0..BINS / warp::SIZE {
            warp_counts.write(part * warp::SIZE + warp::lane(), 0);
        }
        block::sync();
        let tile = claimed.read(0);
        let start = portion.start + tile as usize * tile_items;
        let valid = (portion.len - tile * tile_items as u32).min(tile_items as u32);
        let first = (warp::index() * warp::SIZE * per_thread + warp::lane()) as u32;

        // Past the end of the tile, items count as the last of the last bin.
        let keys = load_striped(from.keys.start.add(start), first, valid, per_thread);
        let ranks = registers(0, per_thread);
        let bin_of = op!(|(key, at): (K, usize)| {
            select(
                first + ((at * warp::SIZE) as u32) < valid,
                key_byte(key, portion.digit),
                BINS as u32 - 1,
            )
        });
        #[unroll]
        for at in 0..per_thread {
            ranks[at] = rank_in_warp(bin_of((keys[at], at)), warp_counts.cast());
        }
        block::sync();

        let mut in_tile = 0;
        if me < BINS {
            #[unroll]
            for warp in 0..warps {
                in_tile += counts.read(warp * BINS + me);
            }
            in_tile -= select(me == BINS - 1, tile_items as u32 - valid, 0);
            post(
                status,
                tile,
                portion,
                select(tile == 0, ALL_TILES_SO_FAR, OWN_TILE),
                in_tile,
            );
        }
        let bin_start = block::exclusive_scan(in_tile, 0, ops::Add);
        if me < BINS {
            let mut warp_start = bin_start;
            #[unroll]
            for warp in 0..warps {
                let count = counts.read(warp * BINS + me);
                counts.write(warp * BINS + me, warp_start);
                warp_start += count;
            }
        }
        block::sync();

        #[unroll]
        for at in 0..per_thread {
            ranks[at] += warp_counts.read(bin_of((keys[at], at)) as usize);
            staged_keys.write(ranks[at] as usize, keys[at]);
        }
        // The values take the keys' registers, and arrive during the look-back.
        let values = load_striped(
            from.values.start.add(start),
            first,
            valid,
            if stages_values { per_thread } else { 0 },
        );
        if me < BINS {
            let before = look_back(status, tile, portion);
            post(status, tile, portion, ALL_TILES_SO_FAR, before + in_tile);
            let base = portion.bases.start.read(me) + before as usize;
            bases.write(me, base.wrapping_sub(bin_start as usize));
            if tile as usize == grid::block_count() - 1 {
                portion.next_bases.start.write(me, base + in_tile as usize);
            }
        }
        #[unroll]
        for at in 0..per_thread {
            if stages_values {
                staged_values.write(ranks[at] as usize, values[at]);
            } else {
                origins.write(ranks[at] as usize, first + (at * warp::SIZE) as u32);
            }
        }
        block::sync();

        #[unroll]
        for round in 0..per_thread {
            let at = round * block::thread_count() + me;
            if (at as u32) < valid {
                let key = staged_keys.read(at);
                let place = bases
                    .read(key_byte(key, portion.digit) as usize)
                    .wrapping_add(at);
                let value = if stages_values {
                    staged_values.read(at)
                } else {
                    from.values.start.read(start + origins.read(at) as usize)
                };
                // It fails only if a graph's replay changed the keys after they were counted.
                if place < to.keys.len {
                    to.keys.start.write(place, key);
                    to.values.start.write(place, value);
                }
            }
        }
    }
}

/// Every 32nd item from `first` on. Past the `valid` ones, it reads the last of those again.
///
/// # Safety
/// `tile` has `valid` items, and that is not zero.
#[device]
unsafe fn load_striped<'a, T: Item>(
    tile: Ptr<T>,
    first: u32,
    valid: u32,
    per_thread: usize,
) -> &'a mut [T] {
    let items = registers(zeroed(), per_thread);
    let whole = valid as usize == block::thread_count() * per_thread;
    // SAFETY: the caller's promise.
    unsafe {
        if whole {
            #[unroll]
            for at in 0..per_thread {
                items[at] = tile.add(first as usize).read(at * warp::SIZE);
            }
        } else {
            #[unroll]
            for at in 0..per_thread {
                items[at] = tile.read((first + (at * warp::SIZE) as u32).min(valid - 1) as usize);
            }
        }
    }
    items
}

/// The number of items in this lane's `bin` that the warp has ranked before, in lower lanes too.
///
/// # Safety
/// `counts` has an entry for each bin.
#[device]
unsafe fn rank_in_warp(bin: u32, counts: Ptr<Atomic<u32>>) -> u32 {
    // A vote on each bit finds the lanes with the same bin, faster than the match instruction does.
    let mut peers = u32::MAX;
    #[unroll]
    for bit in 0..BINS.trailing_zeros() {
        let set = bin & (1 << bit) != 0;
        let votes = warp::ballot(set);
        peers &= select(set, votes, !votes);
    }
    let (leader, through) = (
        31 - peers.leading_zeros(),
        (peers << (31 - warp::lane())).count_ones(),
    );
    let mut earlier = 0;
    if warp::lane() as u32 == leader {
        // SAFETY: the caller's promise.
        earlier = unsafe { counts.get(bin as usize) }.fetch_add(through, Relaxed);
    }
    warp::shuffle(earlier, leader as usize) + through - 1
}

/// # Safety
/// `status` has a row for this tile, and this thread's index is a bin.
#[device]
unsafe fn post(status: Span<Atomic<u32>>, tile: u32, portion: Portion, what: u32, count: u32) {
    let word = (portion.launch << 2 | what) << COUNT_BITS | count;
    // SAFETY: the caller's promise.
    unsafe {
        status
            .start
            .get(tile as usize * BINS + block::thread_index())
    }
    .store(word, Relaxed);
}

/// How many items of this thread's bin the earlier tiles of the portion hold.
///
/// # Safety
/// As for [`post`].
#[device]
unsafe fn look_back(status: Span<Atomic<u32>>, tile: u32, portion: Portion) -> u32 {
    let (column, this_launch) = (
        status.start.add(block::thread_index()),
        portion.launch << 2 << COUNT_BITS,
    );
    let (mut total, mut unseen) = (0, tile);
    while unseen > 0 {
        // SAFETY: the caller's promise, and it is an earlier tile.
        let word = unsafe { column.get((unseen - 1) as usize * BINS) }.load(Relaxed);
        let what = (word ^ this_launch) >> COUNT_BITS;
        if (what == OWN_TILE) | (what == ALL_TILES_SO_FAR) {
            total += word & MOST_COUNT as u32;
            unseen = select(what == OWN_TILE, unseen - 1, 0);
        }
    }
    total
}
