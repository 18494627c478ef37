//! Ranking a few items in one block, by counting those that beat each.

use super::{
    outlet::{Podium, Winner},
    row::Row,
    rule::{Natural, Order},
};
use crate::{
    Unary, Value, block, cluster, device,
    iter::{Feed, Sink},
    lang::{Ptr, hardware::shared_ptr, raw::*},
    op, ops,
    sync::cluster::in_block,
    warp::{self, Group},
};
use std::cmp::Reverse;

/// About how many finalists there are for a small `k`. They share the block's threads.
const USUAL: usize = 64;

/// Slots in the order of the input, in the first block of the cluster.
#[derive(Clone, Copy, Value)]
pub(super) struct Finalists {
    slots: Ptr<u32>,
    /// The same, as every block reaches them.
    entrance: Ptr<u32>,
    /// A constant.
    capacity: usize,
}

#[device]
impl Finalists {
    pub fn new(capacity: usize) -> Self {
        let slots = shared_ptr(capacity);
        Self {
            slots,
            entrance: in_block(slots, 0),
            capacity,
        }
    }

    /// # Safety
    /// `at` is below the capacity, and the cluster is between two barriers.
    pub unsafe fn enter(self, at: u32, slot: u32) {
        // SAFETY: the caller's promise.
        unsafe { self.entrance.write(at as usize, slot) };
    }

    /// Gives the row's winners their places: best first if `ranked`, and otherwise as they are.
    /// `score` turns a key into what `order` compares.
    ///
    /// # Safety
    /// All threads of the cluster call it, once the first `count` have been entered.
    pub unsafe fn award<F: Feed, S: Value, K: Sink<Option<Winner>>, O: Order<S>>(
        self,
        count: u32,
        (row, podium): (Row<F>, Podium<K>),
        (score, order): (impl Unary<F::Element, Output = S>, O),
        ranked: bool,
    ) {
        cluster::sync();
        if cluster::block_index() > 0 {
            return;
        }
        let (me, threads) = (block::thread_index() as u32, block::thread_count());
        let (scores, mut ranks) = (shared_ptr(self.capacity), shared_ptr(self.capacity));
        // SAFETY: each has room for the finalists.
        unsafe {
            for at in (me..count).step_by(threads) {
                scores.write(at as usize, score(row.key(self.slots.read(at as usize))));
            }
            count_better(scores, count, order, ranks);
            if !O::NATURAL {
                // A comparator that lies may have given two items one rank.
                let claimed = ranks.cast::<Reverse<u32>>();
                ranks = shared_ptr(self.capacity);
                count_better(claimed, count, Natural(()), ranks);
            }
            block::sync();

            let mut placed = 0;
            for first in (0..count).step_by(threads) {
                let at = first + me;
                let mut place = u32::MAX;
                if at < count {
                    place = ranks.read(at as usize);
                }
                let wins = place < row.winners;
                if !ranked {
                    place = block::exclusive_scan_with(wins as u32, &mut placed, ops::Add);
                }
                if wins {
                    row.award(podium, place, self.slots.read(at as usize));
                }
            }
        }
    }
}

/// After a barrier, writes for each of `count` keys how many of them beat it.
///
/// # Safety
/// Both have room for as many. All threads of the block call it.
#[device]
unsafe fn count_better<S: Value>(keys: Ptr<S>, count: u32, order: impl Order<S>, ranks: Ptr<u32>) {
    let lanes = Group::new((block::thread_count() / USUAL).clamp(1, warp::SIZE));
    let groups = block::thread_count() / lanes.size();
    // SAFETY: the caller's promise.
    let entry = op!(|at: u32| (unsafe { keys.read(at as usize) }, at));
    block::sync();
    for first in (0..count).step_by(groups) {
        let at = first + lanes.index() as u32;
        let (mine, mut better) = (entry(at.min(count - 1)), 0u32);
        let mut other = lanes.lane() as u32;
        while other < count {
            better += select((other != at) & order.beats(entry(other), mine), 1, 0);
            other += lanes.size() as u32;
        }
        better = lanes.sum(better);
        if (at < count) & (lanes.lane() == 0) {
            // SAFETY: the caller's promise.
            unsafe { ranks.write(at as usize, better) };
        }
    }
}
