//! One pass of the radix sort, in one sweep over the items.
//!
//! A block ranks its tile by one digit, and orders it in shared memory so that its stores are
//! coalesced. For each digit, it learns how many such items the earlier tiles hold by looking back
//! at what they have posted, until it meets one that has posted a running total.

use super::gpu::BINS;
use crate::{
    Atomic, Item, Value,
    block::{self, Layout, ranking::Ranking, team::BLOCK},
    device, grid, kernel,
    lang::{Ptr, hardware::shared_ptr, order::key_byte, raw::*},
    memory::{Span, SpanMut},
    op, registers, warp,
};
use std::sync::atomic::Ordering::Relaxed;

/// A status word is a count, under two bits that say what it counts and two that name its launch.
/// A word is overwritten at least every second launch, so an old one is never taken for new.
const COUNT_BITS: u32 = 28;
pub(super) const MOST_COUNT: usize = (1 << COUNT_BITS) - 1;
const OWN_TILE: u32 = 1;
const ALL_TILES_SO_FAR: u32 = 2;

/// A larger value is read straight from its old place, since it fills sectors by itself.
const fn is_staged<V>() -> bool {
    size_of::<V>() <= 16
}

/// The shared memory that a value takes: for itself, or for its offset in the tile.
pub(super) const fn staged_bytes<V>() -> usize {
    if is_staged::<V>() {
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

/// A block's tile, and its shared memory.
#[derive(Clone, Copy, Value)]
struct Tile<K, V> {
    index: u32,
    /// The position of its first item.
    start: usize,
    valid: u32,
    /// Items in each thread. A constant.
    per_thread: usize,
    /// Its items, ordered by bin.
    keys: Ptr<K>,
    values: Ptr<V>,
    /// In place of large values, their offsets in the tile as it was.
    origins: Ptr<u32>,
    /// For each bin, what turns an offset in the ordered tile into a position in the output.
    shifts: Ptr<usize>,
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
    let me = block::thread_index();
    let counts = shared_ptr(Ranking::room(BLOCK, BINS.trailing_zeros()));

    // SAFETY: the tables have a row for each warp or tile, and an entry for each bin. The tile lies
    // within the portion, ranks are a permutation of it, and each bin's items fit after its base.
    unsafe {
        let ranking = Ranking::new(BLOCK, BINS.trailing_zeros(), counts);
        let tile = Tile::<K, V>::claim(portion, turns, per_thread);
        let keys = tile.load(from.keys.start, per_thread);

        // Counting before ranking lets later tiles see the counts long before they need them.
        #[unroll]
        for at in 0..per_thread {
            ranking.count(tile.bin(keys[at], at, portion.digit));
        }
        let totals = ranking.totals();
        let in_bin = totals[0] - select(me == BINS - 1, tile.items() as u32 - tile.valid, 0);
        if me < BINS {
            let what = select(tile.index == 0, ALL_TILES_SO_FAR, OWN_TILE);
            post(status, tile.index, portion, what, in_bin);
        }
        let bin_start = ranking.open(totals)[0];

        let ranks = registers(0, per_thread);
        #[unroll]
        for at in 0..per_thread {
            ranks[at] = ranking.take(tile.bin(keys[at], at, portion.digit));
            tile.keys.write(ranks[at] as usize, keys[at]);
        }

        // The values take the keys' registers, and arrive during the look-back.
        let values = tile.load(
            from.values.start,
            if const { is_staged::<V>() } {
                per_thread
            } else {
                0
            },
        );
        if me < BINS {
            let before = look_back(status, tile.index, portion);
            post(
                status,
                tile.index,
                portion,
                ALL_TILES_SO_FAR,
                before + in_bin,
            );
            // It is too far only if a graph's replay changed the keys after they were counted.
            let last_base = to.keys.len - in_bin as usize;
            let base = last_base.min(portion.bases.start.read(me) + before as usize);
            tile.shifts.write(me, base.wrapping_sub(bin_start as usize));
            if tile.index as usize == grid::block_count() - 1 {
                portion.next_bases.start.write(me, base + in_bin as usize);
            }
        }
        #[unroll]
        for at in 0..per_thread {
            if const { is_staged::<V>() } {
                tile.values.write(ranks[at] as usize, values[at]);
            } else {
                tile.origins.write(ranks[at] as usize, tile.offset(at));
            }
        }
        block::sync();
        tile.write_out(from, to, portion.digit);
    }
}

#[device]
impl<K: Item, V: Item> Tile<K, V> {
    /// Takes the next tile of the portion. All threads call this, and it holds a block barrier.
    ///
    /// # Safety
    /// `turns` has one counter, and the grid one block for each tile.
    unsafe fn claim(portion: Portion, turns: Span<Atomic<u32>>, per_thread: usize) -> Self {
        let (items, claimed) = (block::thread_count() * per_thread, shared_ptr::<u32>(1));
        // SAFETY: the caller's promise.
        let index = unsafe {
            if block::thread_index() == 0 {
                let blocks = grid::block_count() as u32;
                claimed.write(0, turns.start.get(0).take_turn(blocks, Relaxed));
            }
            block::sync();
            claimed.read(0)
        };
        let staged = if const { is_staged::<V>() } { items } else { 0 };
        Self {
            index,
            start: portion.start + index as usize * items,
            valid: (portion.len - index * items as u32).min(items as u32),
            per_thread,
            keys: shared_ptr(items),
            values: shared_ptr(staged),
            origins: shared_ptr(items - staged),
            shifts: shared_ptr(BINS),
        }
    }

    fn items(self) -> usize {
        block::thread_count() * self.per_thread
    }

    /// Where this thread's item `at` lies in the tile. A warp's items are consecutive, and ranking
    /// them lane by lane and then item by item keeps their order.
    fn offset(self, at: usize) -> u32 {
        let layout = Layout::warp_striped(self.per_thread);
        layout.first() + layout.step(at) as u32
    }

    /// The bin of this thread's item `at`. Past the tile's end, items are the last of the last bin.
    fn bin(self, key: K, at: usize, digit: u32) -> u32 {
        select(
            self.offset(at) < self.valid,
            key_byte(key, digit),
            BINS as u32 - 1,
        )
    }

    /// This thread's first `count` items of `all`. Past the tile's end, it reads its last item again.
    ///
    /// # Safety
    /// `all` has the tile's items.
    unsafe fn load<'a, T: Item>(self, all: Ptr<T>, count: usize) -> &'a mut [T] {
        let (items, tile) = (registers(zeroed(), count), all.add(self.start));
        // SAFETY: the caller's promise.
        unsafe {
            if self.valid as usize == self.items() {
                #[unroll]
                for at in 0..count {
                    items[at] = tile.add(self.offset(0) as usize).read(at * warp::SIZE);
                }
            } else {
                #[unroll]
                for at in 0..count {
                    items[at] = tile.read(self.offset(at).min(self.valid - 1) as usize);
                }
            }
        }
        items
    }

    /// Neighbouring threads write neighbouring items, which mostly share a bin and so a cache line.
    ///
    /// # Safety
    /// The ordered tile and its shifts have been written.
    unsafe fn write_out(self, from: Buffers<K, V>, to: Buffers<K, V>, digit: u32) {
        let tile = self;
        // SAFETY: the caller's promise.
        let put = op!(|at: usize| unsafe {
            let key = tile.keys.read(at);
            let place = tile
                .shifts
                .read(key_byte(key, digit) as usize)
                .wrapping_add(at);
            let value = if const { is_staged::<V>() } {
                tile.values.read(at)
            } else {
                from.values
                    .start
                    .read(tile.start + tile.origins.read(at) as usize)
            };
            to.keys.start.write(place, key);
            to.values.start.write(place, value);
        });
        if self.valid as usize == self.items() {
            #[unroll]
            for round in 0..self.per_thread {
                put(round * block::thread_count() + block::thread_index());
            }
        } else {
            for at in (block::thread_index() as u32..self.valid).step_by(block::thread_count()) {
                put(at as usize);
            }
        }
    }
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
