//! A block's stable passes by one digit, for keys that crowd its bins.

use super::{
    super::{
        columns::{Pairs, Rows},
        digits::*,
        strips::Strips,
    },
    LocalSort, union_in_block, varying_bits,
};
use crate::{
    Item,
    block::{self, ranking::Ranking, team::BLOCK},
    device,
    lang::raw::*,
    op, warp,
};

/// A block has a multiple of this many rows, and skips those that it does not need.
const ROWS_AT_ONCE: usize = 4;

#[device]
impl<K: Item, V: Item> LocalSort<K, V> {
    /// Leaves the items sorted in shared memory. It ends in a barrier.
    ///
    /// # Safety
    /// As for [`sort`](Self::sort), and no thread is still using the shared memory.
    pub(super) unsafe fn sort_by_digits<C: Rows<Row = V>>(self, from: Pairs<K, C>, len: u32) {
        // SAFETY: the caller's promise.
        unsafe {
            let mut varying = union_in_block::<K>(self.stage(from, len, from.0.get(0)));
            while varying != 0 {
                let shift = varying.trailing_zeros();
                self.order_by_digit(len, shift);
                varying = without_digit::<K>(varying, shift);
            }
        }
    }

    /// Copies the items into shared memory, and gives the bits in which some of this thread's keys
    /// differ from `first`. It ends in a barrier.
    ///
    /// # Safety
    /// As for [`sort_by_digits`](Self::sort_by_digits).
    pub unsafe fn stage<C: Rows<Row = V>>(self, from: Pairs<K, C>, len: u32, first: K) -> u128 {
        let (room, strips) = (self, Strips::new(len, self.per_thread));
        // SAFETY: the caller's promise.
        unsafe {
            let items = strips.load(from, (first, zeroed()));
            strips.each(items, op!(|(at, item): (usize, (K, V))| room.set(at, item)));
            block::sync();
            varying_bits(items, first)
        }
    }

    /// One stable pass in shared memory. Gives the number of items in this thread's bin, and where they
    /// start. It ends in a barrier.
    ///
    /// # Safety
    /// Shared memory holds `len` items, and a barrier has followed its last use.
    pub unsafe fn order_by_digit(self, len: u32, shift: u32) -> (u32, u32) {
        // The items are warp-striped, in as few rows as hold them all.
        let (lanes, most_rows) = (warp::SIZE as u32, self.per_thread as u32);
        let rows = len
            .div_ceil(block::thread_count() as u32)
            .next_multiple_of(ROWS_AT_ONCE as u32)
            .min(most_rows);
        let first = warp::index() as u32 * lanes * rows + warp::lane() as u32;
        let (own, count) = (
            self.skip(first as usize),
            rows.min(len.saturating_sub(first).div_ceil(lanes)),
        );

        // SAFETY: there is room for a ranking, and what a thread does not have comes after all items.
        unsafe {
            let ranking = Ranking::new(BLOCK, DIGIT_BITS, self.counters);
            for row in 0..count {
                ranking.count(digit(own.keys.read((row * lanes) as usize), shift));
            }
            let (totals, items) = (ranking.totals(), registers(zeroed(), self.per_thread));
            #[unroll]
            for row in 0..items.len() {
                if (row as u32) < count {
                    items[row] = own.get(row * warp::SIZE);
                }
            }
            let starts = ranking.open(totals);
            #[unroll]
            for row in 0..items.len() {
                if row.is_multiple_of(ROWS_AT_ONCE) & (row as u32 >= rows) {
                    break;
                }
                let has_item = (row as u32) < count;
                let rank = ranking.take(select(
                    has_item,
                    digit(items[row].0, shift),
                    BINS as u32 - 1,
                ));
                if has_item {
                    self.set(rank as usize, items[row]);
                }
            }
            block::sync();
            (totals[0], starts[0])
        }
    }
}
