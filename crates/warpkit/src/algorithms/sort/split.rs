//! Splitting one tile by a digit. A block orders the tile in shared memory, so that its stores are
//! coalesced, and its caller says where in the output each digit's items go.

use super::{
    columns::{Pairs, Rows},
    digits::{BINS, DIGIT_BITS, digit, rebuilt},
    strips::{Strips, afresh},
};
use crate::{
    Atomic, Item, Unary, Value,
    block::{self, Layout, ranking::Ranking, team::BLOCK},
    device,
    lang::{Ptr, hardware::shared_ptr, raw::*},
    op,
    warp::{self, Group},
};
use std::sync::atomic::Ordering::Relaxed;

const MOST_KEPT_KEYS: usize = 16;

/// A larger value is read straight from its old place, since it fills sectors by itself.
pub(super) const fn is_staged<V>() -> bool {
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

/// The shared memory that a block needs beside its items.
pub(super) const fn table_bytes(threads: usize, copies: usize) -> usize {
    let rows = if copies > threads / warp::SIZE {
        copies
    } else {
        threads / warp::SIZE
    };
    (4 * rows + 8) * BINS + 1024
}

/// A block's shared memory. The block has a power of two of threads, and at least one for each bin.
#[derive(Clone, Copy, Value)]
pub(super) struct Splitter<K, V> {
    /// Items in each thread. A constant.
    per_thread: usize,
    /// The tile's items, ordered by bin.
    keys: Ptr<K>,
    values: Ptr<V>,
    /// In place of large values, their offsets in the tile as it was.
    origins: Ptr<u32>,
    /// For each bin, what turns an offset in the ordered tile into a position in the output.
    shifts: Ptr<usize>,
    /// Whether positions may need more than 32 bits. A constant.
    is_far: bool,
    counters: Ptr<u32>,
    /// How many counters a bin has in a split that is not stable. A constant.
    copies: usize,
}

/// The first `len` items of `from`, which are on their way into `to`.
#[derive(Clone, Copy, Value)]
pub(super) struct Move<P> {
    pub from: P,
    pub to: P,
    pub len: u32,
}

#[device]
impl<K: Item, V: Item> Splitter<K, V> {
    pub fn new(per_thread: usize, copies: usize, is_far: bool) -> Self {
        let items = block::thread_count() * per_thread;
        let staged = if const { is_staged::<V>() } { items } else { 0 };
        Self {
            per_thread,
            keys: shared_ptr(items),
            values: shared_ptr(staged),
            origins: shared_ptr(items - staged),
            shifts: shared_ptr(BINS),
            is_far,
            counters: shared_ptr(Ranking::room(BLOCK, DIGIT_BITS).max(BINS * copies)),
            copies,
        }
    }

    pub fn capacity(self) -> usize {
        block::thread_count() * self.per_thread
    }

    /// Keeps the order of each bin's items. Thread `bin` calls `announce` as soon as it has their
    /// number, and `locate` with the same number as late as it can, to learn where they go.
    ///
    /// # Safety
    /// The tile has from one item to the capacity, and each bin's items fit where `locate` says. A
    /// barrier has followed the last split.
    pub unsafe fn split_stably<C: Rows<Row = V>>(
        self,
        tile: Move<Pairs<K, C>>,
        bin_of: impl Unary<K, Output = u32>,
        announce: impl Unary<u32, Output = ()>,
        locate: impl Unary<u32, Output = usize>,
    ) {
        let (me, layout) = (block::thread_index(), Layout::warp_striped(self.per_thread));
        // Past the tile's end, items are the last of the last bin.
        let bin = op!(|key: K, has_key: bool| select(has_key, (bin_of)(key), BINS as u32 - 1));
        // SAFETY: the caller's promise, and ranks are a permutation of the capacity.
        unsafe {
            let keys = load_clamped(tile.from.0, layout, tile.len);
            let ranking = Ranking::new(BLOCK, DIGIT_BITS, self.counters);
            #[unroll]
            for at in 0..keys.len() {
                ranking.count(bin(keys[at], layout.has(at, tile.len)));
            }
            let totals = ranking.totals();
            let in_bin = totals[0] - select(me == BINS - 1, self.capacity() as u32 - tile.len, 0);
            if me < BINS {
                announce(in_bin);
            }
            let bin_start = ranking.open(totals)[0];

            // ptxas keeps each key's bin too, and this many of both would not fit its registers.
            let keys = if keys.len() > MOST_KEPT_KEYS {
                load_clamped(tile.from.0, layout, tile.len)
            } else {
                keys
            };
            let ranks = registers(0, keys.len());
            #[unroll]
            for at in 0..keys.len() {
                ranks[at] = ranking.take(bin(keys[at], layout.has(at, tile.len))) as usize;
                self.keys.write(ranks[at], keys[at]);
            }

            // The values take the keys' registers, and arrive while the bins are located.
            let values = if const { is_staged::<V>() } {
                load_clamped(tile.from.1, layout, tile.len)
            } else {
                &registers(zeroed(), 0)[..]
            };
            if me < BINS {
                self.set_shift(me, locate(in_bin), bin_start);
            }
            #[unroll]
            for at in 0..ranks.len() {
                if const { is_staged::<V>() } {
                    self.values.write(ranks[at], values[at]);
                } else {
                    self.origins.write(ranks[at], layout.position(at) as u32);
                }
            }
            self.write_out(tile, bin_of);
        }
    }

    /// Leaves each bin's keys in any order, at half the cost. One thread calls `locate` with each
    /// bin and the number of its keys. There are no values, and the digit starts at `shift`.
    ///
    /// Lanes take ranks from counters by atomics. A bin has a counter for each few lanes, so that they
    /// collide little, even when all keys are in one bin.
    ///
    /// # Safety
    /// As for [`split_stably`](Self::split_stably).
    pub unsafe fn split_keys<C: Rows<Row = V>>(
        self,
        tile: Move<Pairs<K, C>>,
        shift: u32,
        locate: impl Unary<(u32, u32), Output = usize>,
    ) {
        let (room, me, copies) = (self, block::thread_index(), self.copies);
        let (strips, sharers) = (
            Strips::new(tile.len, self.per_thread),
            Group::new(block::thread_count() / BINS),
        );
        let layout = Layout::blocked(copies / sharers.size());
        let (counts, own) = (
            registers(0, layout.per_thread()),
            self.counters.add(layout.position(0)),
        );
        let counters = self.counters.cast::<Atomic<u32>>().add(me % copies);
        // SAFETY: the caller's promise; and the counters add up to the length.
        unsafe {
            let take = op!(|key: K, shift: u32| {
                counters
                    .cast::<u8>()
                    .add(digit(key, shift) as usize * (4 * copies))
                    .cast::<Atomic<u32>>()
                    .get(0)
                    .fetch_add(1, Relaxed)
            });
            let keys = strips.load(tile.from.0, zeroed());
            own.write_run(0, counts, true);
            block::sync();
            strips.each(
                keys,
                op!(|(_, key): (usize, K)| {
                    (take)(key, shift);
                }),
            );
            block::sync();

            own.read_run(0, counts, true);
            let in_bin = layout.within(sharers).tile(counts).sum();
            let mut place = 0;
            if sharers.lane() == 0 {
                place = locate((sharers.index() as u32, in_bin));
            }
            let starts = layout.tile(counts).exclusive_sum();
            own.write_run(0, starts.items(), true);
            block::sync();
            let shift = afresh(shift);
            strips.each(
                keys,
                op!(|(_, key): (usize, K)| room
                    .keys
                    .write((take)(key, shift) as usize, rebuilt(key))),
            );
            if sharers.lane() == 0 {
                self.set_shift(sharers.index(), place, starts.items()[0]);
            }
            self.write_out(tile, op!(|key: K| digit(key, shift)));
        }
    }

    /// Notes that the items from `offset` on in the ordered tile, which are this bin's, go to `place`.
    unsafe fn set_shift(self, bin: usize, place: usize, offset: u32) {
        let shift = place.wrapping_sub(offset as usize);
        // SAFETY: there is a shift for each bin.
        unsafe {
            if self.is_far {
                self.shifts.write(bin, shift)
            } else {
                self.shifts.cast().write(bin, shift as u32)
            }
        }
    }

    /// Where the item at `offset` in the ordered tile goes.
    unsafe fn place(self, bin: usize, offset: usize) -> usize {
        // SAFETY: there is a shift for each bin.
        unsafe {
            if self.is_far {
                self.shifts.read(bin).wrapping_add(offset)
            } else {
                self.shifts
                    .cast::<u32>()
                    .read(bin)
                    .wrapping_add(offset as u32) as usize
            }
        }
    }

    /// Neighbouring threads write neighbouring items, which mostly share a bin and so a cache line.
    unsafe fn write_out<C: Rows<Row = V>>(
        self,
        tile: Move<Pairs<K, C>>,
        bin_of: impl Unary<K, Output = u32>,
    ) {
        let room = self;
        // SAFETY: the ordered tile and its shifts have been written.
        let put = op!(|at: usize| unsafe {
            let key = room.keys.read(at);
            let value = if const { is_staged::<V>() } {
                room.values.read(at)
            } else {
                tile.from.1.get(room.origins.read(at) as usize)
            };
            tile.to
                .set(room.place((bin_of)(key) as usize, at), (key, value));
        });
        block::sync();
        Strips::new(tile.len, self.per_thread).each_position(put);
    }
}

/// This thread's items among the first `len`. Past those, it reads the last again.
///
/// # Safety
/// `from` has `len` items, which is not zero.
#[device]
unsafe fn load_clamped<'a, C: Rows>(from: C, layout: Layout, len: u32) -> &'a [C::Row] {
    let items = registers(zeroed(), layout.per_thread());
    // SAFETY: the caller's promise.
    unsafe {
        if len as usize == layout.capacity() {
            #[unroll]
            for at in 0..items.len() {
                items[at] = from.skip(layout.first() as usize).get(layout.step(at));
            }
        } else {
            #[unroll]
            for at in 0..items.len() {
                items[at] = from.get((layout.position(at) as u32).min(len - 1) as usize);
            }
        }
    }
    &items[..]
}
