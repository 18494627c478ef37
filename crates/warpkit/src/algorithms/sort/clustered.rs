//! Sorting in one launch of one cluster, whose barrier stands in for the end of a kernel.
//!
//! The blocks split the items by their top digit, and each then sorts some whole bins. If a bin is
//! too large for that, they make a pass for each byte that varies. The items wait in shared memory
//! during a pass, so it needs no second buffer.

use super::{
    columns::{Pairs, Rows},
    digits::*,
    local::LocalSort,
    strips::Strips,
};
use crate::{
    Item, block, cluster, device, kernel,
    lang::{Ptr, hardware::shared_ptr, raw::*},
    op, ops,
    sync::cluster::in_block,
};

/// The most that every GPU with clusters allows.
pub(super) const BLOCKS: usize = 8;
/// Beside a [`LocalSort`].
pub(super) const SHARED_BYTES: usize = 2 * BINS * size_of::<u32>();

/// The most items for blocks of this capacity. The rest is room for the bin at the end of a block's share.
pub(super) const fn most_items(capacity: usize) -> usize {
    BLOCKS * (capacity - capacity / 8)
}

/// There are at least as many items as blocks, squared, so that no block's share is empty.
#[kernel]
pub(super) fn sort_in_cluster<K: Item, C: Rows>(all: Pairs<K, C>, #[constant] per_thread: usize) {
    let (len, local) = (all.0.len as u32, LocalSort::new(per_thread));
    let (counts, shifts) = (shared_ptr::<u32>(BINS), shared_ptr::<u32>(BINS));
    let each = len.div_ceil(BLOCKS as u32);
    let start = cluster::block_index() as u32 * each;
    let (own, own_len) = (all.skip(start as usize), each.min(len - start));

    // SAFETY: the shares lie within the items and fit a block, and a pass moves the items among their
    // own positions. The barrier after the last pass lets every block end.
    unsafe {
        let first = all.0.get(0);
        let varying = narrowed::<K>(local.stage(own, own_len, first));
        let mut varying = narrowed::<K>(cluster::reduce(varying, op!(|a: u128, b: u128| a | b)));
        let (mut shift, mut is_top) = (bit_width(varying).saturating_sub(DIGIT_BITS), true);
        while varying != 0 {
            let (count, own_start) = local.order_by_digit(own_len, shift);
            let (total, bin_start, before) = locate_bin(counts, count);
            let is_last = without_digit::<K>(varying, shift) == 0;
            let is_crowded = each + total > (block::thread_count() * per_thread) as u32;
            if is_top && !is_last && block::any(is_crowded) {
                // The other blocks must have read this one's counts before it writes the next.
                cluster::sync();
                (shift, is_top) = (varying.trailing_zeros(), false);
                continue;
            }

            if block::thread_index() < BINS {
                shifts.write(
                    block::thread_index(),
                    (bin_start + before).wrapping_sub(own_start),
                );
            }
            block::sync();
            let digit_start = shift;
            Strips::new(own_len, per_thread).each_position(op!(|slot: usize| {
                let item = local.get(slot);
                let by = shifts.read(digit(item.0, digit_start) as usize);
                all.set(by.wrapping_add(slot as u32) as usize, item);
            }));
            cluster::sync();
            if is_last {
                return;
            }
            if is_top {
                // A block takes the bins that start in its share.
                let edge = op!(|at: u32| select(bin_start >= at, bin_start, len));
                let from = block::reduce(edge(start), ops::Min);
                let (bins, to) = (
                    all.skip(from as usize),
                    block::reduce(edge(start + each), ops::Min),
                );
                if from < to {
                    local.sort(bins, bins, to - from, false);
                }
                return;
            }
            varying = without_digit::<K>(varying, shift);
            shift = varying.trailing_zeros();
            local.stage(own, own_len, first);
        }
    }
}

/// Given this block's `count` of this thread's bin, gives the cluster's, where the bin starts, and
/// how many of its items earlier blocks hold.
///
/// # Safety
/// There is a count for each bin, which no block is reading, and no block ends before the next barrier.
#[device]
unsafe fn locate_bin(counts: Ptr<u32>, count: u32) -> (u32, u32, u32) {
    let (me, mut total, mut before) = (block::thread_index(), 0, 0);
    // SAFETY: the caller's promise.
    unsafe {
        if me < BINS {
            counts.write(me, count);
        }
        cluster::sync();
        if me < BINS {
            #[unroll]
            for block in 0..BLOCKS {
                let theirs = in_block(counts, block as u32).read(me);
                total += theirs;
                before += select(block < cluster::block_index(), theirs, 0);
            }
        }
    }
    (total, block::exclusive_scan(total, 0, ops::Add), before)
}
