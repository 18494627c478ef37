//! Sorting as many items as one block can hold.
//!
//! The keys' range is cut into nearly as many bins as there are keys, and atomics put each key in its
//! bin. That leaves it a few places from its own, and a few rounds of exchanges between neighbours
//! do the rest. Where some bin is crowded, the block makes a stable pass for each byte that varies.

mod neighbours;
mod passes;

use super::{
    columns::{Pairs, Rows},
    digits::*,
    strips::{Strips, afresh},
};
use crate::{
    Atomic, Item, Unary, Value,
    block::{self, Layout, ranking::Ranking, team::BLOCK},
    device, kernel,
    lang::{Ptr, hardware::shared_ptr, raw::*},
    num, op, ops, warp,
};
use neighbours::Windows;
use std::sync::atomic::Ordering::Relaxed;

/// An origin has 16 bits, and its greatest value is for padding.
pub(super) const MOST_ITEMS: usize = u16::MAX as usize;

/// The shared memory that a block needs for this many items in each thread.
pub(super) fn shared_bytes<K, V>(threads: usize, per_thread: usize) -> usize {
    let origin = if size_of::<V>() > 0 {
        size_of::<u16>()
    } else {
        0
    };
    let counters = bins_per_thread(per_thread).max(BINS / warp::SIZE);
    threads * (per_thread * (size_of::<K>() + size_of::<V>() + origin) + 4 * counters) + 1024
}

/// Whole vectors.
#[device]
fn bins_per_thread(per_thread: usize) -> usize {
    per_thread.div_ceil(2).next_multiple_of(4)
}

/// One block sorts all of the input.
#[kernel]
pub(super) fn sort_in_block<K: Item, C: Rows>(items: Pairs<K, C>, #[constant] per_thread: usize) {
    // SAFETY: the host has seen to it that there are items, and that they fit.
    unsafe { LocalSort::new(per_thread).sort(items, items, items.0.len as u32, false) };
}

/// A block's shared memory.
#[derive(Clone, Copy, Value)]
pub(super) struct LocalSort<K, V> {
    /// The most items in each thread. A constant.
    per_thread: usize,
    keys: Ptr<K>,
    values: Ptr<V>,
    /// Where each key was, if it has a value. That decides among equal keys, and finds the value.
    origins: Ptr<u16>,
    counters: Ptr<u32>,
}

/// A rising map from keys to bins, which spreads the keys at hand over all of them.
#[derive(Clone, Copy, Value)]
struct Spread {
    /// Only the 32 bits of a key from here on count.
    shift: u32,
    /// A power of two that takes the range to the top of a word, and what then takes its start to zero.
    stretch: u32,
    offset: u32,
    /// The fraction that takes the range to the bins.
    scale: u32,
    /// Whether different keys get different bins.
    is_exact: bool,
}

#[device]
impl Spread {
    /// All threads of the block call this with their keys.
    fn of<K: Item, V: Item>(items: &[(K, V)], first: K, bins: u32) -> Self {
        let is_wide = const { K::__FACTS.key_bytes > 4 };
        let varying = if is_wide {
            union_in_block::<K>(varying_bits(items, first))
        } else {
            0
        };
        let shift = bit_width(varying).saturating_sub(u32::BITS);
        let (mut least, mut greatest) = (u32::MAX, 0);
        #[unroll]
        for at in 0..items.len() {
            let bits = bits_from(items[at].0, shift);
            (least, greatest) = (least.min(bits), greatest.max(bits));
        }
        let least = block::reduce(least, ops::Min);
        let range = (block::reduce(greatest, ops::Max) - least) | 1;
        let stretch = 1u32 << range.leading_zeros();
        // A little less than the true fraction, which is below 2^24 and so exact as a float.
        let scale = (bins as f32 * (1u64 << 32) as f32 / (range * stretch) as f32) as u32 - 1;
        Self {
            shift,
            stretch,
            offset: least.wrapping_mul(stretch).wrapping_neg(),
            scale,
            is_exact: (num::mul_high(stretch, scale) > 0) & (varying.trailing_zeros() >= shift),
        }
    }

    fn bin<K: Item>(self, key: K) -> usize {
        let stretched = bits_from(key, self.shift)
            .wrapping_mul(self.stretch)
            .wrapping_add(self.offset);
        num::mul_high(stretched, self.scale) as usize
    }
}

#[device]
impl<K: Item, V: Item> LocalSort<K, V> {
    pub fn new(per_thread: usize) -> Self {
        let (threads, has_values) = (block::thread_count(), const { size_of::<V>() > 0 });
        Self {
            per_thread,
            keys: shared_ptr(threads * per_thread),
            values: shared_ptr(threads * per_thread),
            origins: shared_ptr(select(has_values, threads * per_thread, 0)),
            counters: shared_ptr(
                Ranking::room(BLOCK, DIGIT_BITS).max(threads * bins_per_thread(per_thread)),
            ),
        }
    }

    /// Writes the first `len` items of `from` to `to`, in order. It is stable.
    ///
    /// # Safety
    /// Both have `len` items, which is from one to the capacity, and they are the same memory or
    /// apart. A barrier has followed the last sort.
    pub unsafe fn sort<C: Rows<Row = V>>(
        self,
        from: Pairs<K, C>,
        to: Pairs<K, C>,
        len: u32,
        is_sorted: bool,
    ) {
        let (room, strips) = (self, Strips::new(len, self.per_thread));
        // SAFETY: the caller's promise. Each way fills every slot below the length.
        unsafe {
            // A copy of the first key changes no range and no mask.
            let first = from.0.get(0);
            let items = strips.load(from, (first, zeroed()));
            if is_sorted {
                return strips.each(items, op!(|(at, item): (usize, (K, V))| to.set(at, item)));
            }
            // Equal keys with no values need no order among themselves, unless their bits differ.
            let floats_alone = const { K::__FACTS.has_float && size_of::<V>() == 0 };
            // Those are sorted as their bits, which compare in one instruction.
            let (as_bits, is_narrow) = (
                floats_alone & const { is_word::<K>() },
                const { size_of::<K>() == 4 },
            );
            let by_bins = if floats_alone && block::any(has_twins(items)) {
                false
            } else if as_bits & is_narrow {
                self.sort_as(items, first, len, op!(|key: K| key_bits(key) as u32))
            } else if as_bits {
                self.sort_as(items, first, len, op!(|key: K| key_bits(key) as u64))
            } else {
                self.sort_by_bins(items, first, len)
            };
            if !by_bins {
                self.sort_by_digits(from, len);
            }
            strips.each_position(op!(|slot: usize| {
                let mut origin = slot;
                if const { size_of::<V>() > 0 } & by_bins {
                    origin = room.origins.read(slot) as usize;
                }
                let key = if !(as_bits & by_bins) {
                    room.keys.read(slot)
                } else if is_narrow {
                    key_from_bits(room.keys.cast::<u32>().read(slot) as u128)
                } else {
                    key_from_bits(room.keys.cast::<u64>().read(slot) as u128)
                };
                to.set(slot, (key, room.values.read(origin)));
            }));
        }
    }

    /// As [`sort_by_bins`](Self::sort_by_bins), with what `code` makes of each key in its place.
    unsafe fn sort_as<W: Item>(
        self,
        items: &[(K, V)],
        first: K,
        len: u32,
        code: impl Unary<K, Output = W>,
    ) -> bool {
        let coded = registers(zeroed(), items.len());
        #[unroll]
        for at in 0..items.len() {
            coded[at] = (code(items[at].0), items[at].1);
        }
        let room = LocalSort {
            per_thread: self.per_thread,
            keys: self.keys.cast(),
            values: self.values,
            origins: self.origins,
            counters: self.counters,
        };
        // SAFETY: a `W` has the size of a key, and shared memory is aligned for vectors.
        unsafe { room.sort_by_bins(coded, code(first), len) }
    }

    /// Sorts the keys into shared memory and leaves the values in their old order, unless the keys
    /// do not suit that. Either way it ends in a barrier.
    unsafe fn sort_by_bins(self, items: &[(K, V)], first: K, len: u32) -> bool {
        let (room, strips, has_values) = (
            self,
            Strips::new(len, self.per_thread),
            const { size_of::<V>() > 0 },
        );
        let (layout, windows) = (
            Layout::blocked(bins_per_thread(self.per_thread)),
            Windows::new(self.per_thread),
        );
        let (counts, own) = (
            registers(0, layout.per_thread()),
            self.counters.add(layout.position(0)),
        );
        let counters = self.counters.cast::<Atomic<u32>>();

        // SAFETY: the spread gives no bin past the counters, and those add up to the length.
        unsafe {
            own.write_run(0, counts, true);
            strips.each(
                items,
                op!(|(at, item): (usize, (K, V))| room.values.write(at, item.1)),
            );
            let spread = Spread::of(items, first, layout.capacity() as u32);
            block::sync();
            strips.each(
                items,
                op!(|(_, item): (usize, (K, V))| {
                    counters.get(spread.bin(item.0)).fetch_add(1, Relaxed);
                }),
            );
            block::sync();
            own.read_run(0, counts, true);
            let (mut total, mut most) = (0, 0);
            #[unroll]
            for at in 0..counts.len() {
                (total, most) = (total + counts[at], most.max(counts[at]));
            }
            let mut start = block::exclusive_scan(total, 0, ops::Add);
            // Read again, the counts take no registers during the scan.
            own.read_run(0, counts, true);
            #[unroll]
            for at in 0..counts.len() {
                (counts[at], start) = (start, start + counts[at]);
            }
            own.write_run(0, counts, true);

            let fullest = select(
                spread.is_exact & !has_values,
                0,
                block::reduce(most, ops::Max),
            );
            block::sync();
            if fullest > windows.most_in_bin() {
                return false;
            }

            let spread = Spread {
                stretch: afresh(spread.stretch),
                ..spread
            };
            strips.each(
                items,
                op!(|(at, item): (usize, (K, V))| {
                    let slot = counters.get(spread.bin(item.0)).fetch_add(1, Relaxed) as usize;
                    room.keys.write(slot, item.0);
                    if has_values {
                        room.origins.write(slot, at as u16);
                    }
                }),
            );
            block::sync();
            if fullest > 1 {
                if const { size_of::<V>() > 0 } {
                    windows.settle(self.keys, self.origins, len, fullest);
                } else {
                    windows.settle(self.keys, self.origins.cast::<()>(), len, fullest);
                }
            }
        }
        true
    }
}

/// The items in shared memory.
#[device]
impl<K: Item, V: Item> Rows for LocalSort<K, V> {
    type Row = (K, V);

    fn skip(self, count: usize) -> Self {
        Self {
            keys: self.keys.add(count),
            values: self.values.add(count),
            ..self
        }
    }

    unsafe fn get(self, slot: usize) -> (K, V) {
        // SAFETY: the caller's promise.
        unsafe { (self.keys.read(slot), self.values.read(slot)) }
    }

    unsafe fn set(self, slot: usize, (key, value): (K, V)) {
        // SAFETY: the caller's promise.
        unsafe {
            self.keys.write(slot, key);
            self.values.write(slot, value);
        }
    }
}

/// Whether a key has the size of a `u32` or a `u64`.
const fn is_word<K>() -> bool {
    matches!(size_of::<K>(), 4 | 8)
}

#[device]
fn has_twins<K: Item, V: Item>(items: &[(K, V)]) -> bool {
    let mut found = false;
    #[unroll]
    for at in 0..items.len() {
        found |= has_twin(items[at].0);
    }
    found
}

/// The bits in which some of this thread's keys differ from `first`.
#[device]
fn varying_bits<K: Item, V: Item>(items: &[(K, V)], first: K) -> u128 {
    let mut varying = 0;
    #[unroll]
    for at in 0..items.len() {
        varying |= key_bits(items[at].0) ^ key_bits(first);
    }
    varying
}

/// Gives every thread the bits of a key that are set in any.
#[device]
pub(super) fn union_in_block<K: Item>(bits: u128) -> u128 {
    let mut union = 0;
    #[unroll]
    for shift in (0..const { 8 * K::__FACTS.key_bytes as u32 }).step_by(32) {
        union |= (block::reduce((bits >> shift) as u32, ops::BitOr) as u128) << shift;
    }
    union
}
