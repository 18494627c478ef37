//! Ranking a few items in one block, by counting those that beat each.

use super::{
    outlet::{Podium, Winner},
    row::{Row, slot_of},
    rule::{Natural, Order},
};
use crate::{
    Atomic, Unary, Value, block, cluster, device,
    iter::{Feed, Sink, TileShape},
    lang::{Ptr, hardware::shared_ptr, raw::*},
    op, ops,
    sync::{Scope, cluster::in_block},
    warp::{self, Group},
};
use std::{cmp::Reverse, sync::atomic::Ordering::Relaxed};

/// About how many finalists there are for a small `k`. They share the block's threads.
const USUAL: usize = 128;
/// The rivals that a thread reads at once, unless its block is one warp.
const BATCH: usize = 4;

/// Slots, in the first block of the cluster.
#[derive(Clone, Copy, Value)]
pub(super) struct Finalists {
    slots: Ptr<u32>,
    /// The same, as every block reaches them.
    entrance: Ptr<u32>,
    /// How many have [crowded in](Self::crowd_in). Each block has a copy.
    entered: Ptr<Atomic<u32>>,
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
            entered: shared_ptr(1),
            capacity,
        }
    }

    /// # Safety
    /// All threads of the block call it, with a barrier of the cluster before any crowd in.
    pub unsafe fn open(self) {
        if block::thread_index() == 0 {
            // SAFETY: the caller's promise.
            unsafe { self.entered.cast::<u32>().write(0, 0) };
        }
    }

    /// Enters the items for which this thread has a bit, in no order, and gives their number in the
    /// cluster. They are all there only if they fit.
    ///
    /// # Safety
    /// All threads of the cluster call it, once it is open. It holds a barrier.
    pub unsafe fn crowd_in(self, mut chosen: u32, shape: TileShape) -> u32 {
        // SAFETY: the caller's promise, and no place past the capacity is written.
        unsafe {
            if warp::any(chosen != 0) {
                let (own, mut first) = (chosen.count_ones(), 0);
                let all = warp::sum(own);
                if warp::lane() < cluster::block_count() {
                    let entered = in_block(self.entered, warp::lane() as u32).get(0);
                    first = entered.scoped(Scope::Cluster).fetch_add(all, Relaxed);
                }
                let mut at = warp::exclusive_scan(own, 0, ops::Add) + warp::shuffle(first, 0);
                while (chosen != 0) & (at < self.capacity as u32) {
                    self.enter(at, slot_of(0, chosen.trailing_zeros(), shape));
                    (chosen, at) = (chosen & (chosen - 1), at + 1);
                }
            }
            cluster::sync();
            self.entered.cast::<u32>().read(0)
        }
    }

    /// # Safety
    /// `at` is below the capacity, and the cluster is between two barriers.
    pub unsafe fn enter(self, at: u32, slot: u32) {
        // SAFETY: the caller's promise.
        unsafe { self.entrance.write(at as usize, slot) };
    }

    /// Gives the row's winners their places: best first if `ranked`, and otherwise as they were entered.
    /// `score` turns a key into what `order` compares.
    ///
    /// # Safety
    /// All threads of the cluster call it, after a barrier that follows the entry of the first `count`.
    pub unsafe fn award<F: Feed, S: Value, K: Sink<Option<Winner>>, O: Order<S>>(
        self,
        count: u32,
        (row, podium): (Row<F>, Podium<K>),
        (score, order): (impl Unary<F::Element, Output = S>, O),
        ranked: bool,
    ) {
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
            count_better((scores, self.slots), count, order, ranks);
            if !O::NATURAL {
                // A comparator that lies may have given two items one rank.
                let claimed = ranks.cast::<Reverse<u32>>();
                ranks = shared_ptr(self.capacity);
                count_better((claimed, self.slots), count, Natural(()), ranks);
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
/// All three have room for as many. All threads of the block call it.
#[device]
unsafe fn count_better<S: Value, O: Order<S>>(
    (keys, slots): (Ptr<S>, Ptr<u32>),
    count: u32,
    order: O,
    ranks: Ptr<u32>,
) {
    let lanes = Group::new((block::thread_count() / USUAL).clamp(1, warp::SIZE));
    let groups = block::thread_count() / lanes.size();
    // SAFETY: the caller's promise.
    let entry = op!(|at: u32| unsafe { (keys.read(at as usize), slots.read(at as usize)) });
    let batch = select(block::warp_count() > 1, BATCH, 1);
    block::sync();
    for first in (0..count).step_by(groups) {
        let at = first + lanes.index() as u32;
        let (mine, mut better) = (entry(at.min(count - 1)), 0u32);
        let mut next = select(at < count, lanes.lane() as u32, count);
        while next < count {
            #[unroll]
            for step in 0..batch {
                let other = next + (step * lanes.size()) as u32;
                let rival = entry(select((step == 0) | (other < count), other, at));
                let is_other = O::NATURAL | (rival.1 != mine.1);
                better = select(is_other & order.beats(rival, mine), better + 1, better);
            }
            next += (batch * lanes.size()) as u32;
        }
        better = lanes.sum(better);
        if (at < count) & (lanes.lane() == 0) {
            // SAFETY: the caller's promise.
            unsafe { ranks.write(at as usize, better) };
        }
    }
}
