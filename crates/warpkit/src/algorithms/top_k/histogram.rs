//! Counting a cluster's items by a digit, to find the bin in which the cut falls.

use super::tally::publish;
use crate::{
    Atomic, Value, block, cluster, device,
    lang::{Ptr, hardware::shared_ptr, raw::*},
    ops,
    sync::cluster::in_block,
    warp::{self, WARP},
};
use std::sync::atomic::Ordering::Relaxed;

/// A thread's bins, which are one vector.
const RUN: usize = 4;

/// Each block counts its own items. Rounds take turns with two copies, since other blocks still read
/// one while this block clears the next.
#[derive(Clone, Copy, Value)]
pub(super) struct Histogram {
    counts: Ptr<u32>,
    /// The sum of each warp's bins, for all the warps of the cluster.
    sums: Ptr<u32>,
    found: Ptr<Bin>,
}

#[derive(Clone, Copy, Value)]
pub(super) struct Bin {
    pub index: u32,
    /// The items in the bins before it, and in it.
    pub before: u32,
    pub count: u32,
}

#[device]
pub(super) fn bin_count() -> usize {
    bins_of(block::thread_count())
}

#[device]
pub(super) fn bins_of(threads: usize) -> usize {
    RUN * threads
}

#[device]
impl Histogram {
    /// # Safety
    /// All threads of the cluster call it, after a barrier that follows any earlier use.
    pub unsafe fn new() -> Self {
        let this = Self {
            counts: shared_ptr(2 * (bin_count() + warp::SIZE)),
            sums: shared_ptr(2 * cluster::thread_count() / warp::SIZE),
            found: shared_ptr(1),
        };
        // SAFETY: the caller's promise.
        unsafe { this.clear(0) };
        block::sync();
        this
    }

    fn counts(self, round: u32) -> Ptr<u32> {
        self.counts
            .add((round % 2) as usize * (bin_count() + warp::SIZE))
    }

    unsafe fn clear(self, round: u32) {
        let (counts, me) = (self.counts(round), block::thread_index());
        // SAFETY: the bins are this thread's.
        unsafe {
            counts.write_run(RUN * me, registers(0, RUN), true);
            if me < warp::SIZE {
                counts.write(bin_count() + me, 0);
            }
        }
    }

    /// A bin past the last goes to a spare counter of the lane's own, which is quicker than a test.
    pub fn add(self, round: u32, bin: u32) {
        let bin = bin.min((bin_count() + warp::lane()) as u32) as usize;
        // SAFETY: there is such a counter.
        unsafe { self.counts(round).cast::<Atomic<u32>>().get(bin) }.fetch_add(1, Relaxed);
    }

    /// Makes the counts of a round those in `totals`.
    ///
    /// # Safety
    /// There is a total for each bin. All threads of the block call it.
    pub unsafe fn fetch(self, round: u32, totals: Ptr<Atomic<u32>>) {
        let (first, run) = (RUN * block::thread_index(), registers(0, RUN));
        // SAFETY: the caller's promise.
        unsafe {
            totals.cast::<u32>().read_run(first, run, true);
            self.counts(round).write_run(first, run, true);
        }
    }

    /// Adds the counts of a round to `totals`.
    ///
    /// # Safety
    /// As for [`fetch`](Self::fetch).
    pub unsafe fn add_to(self, round: u32, totals: Ptr<Atomic<u32>>) {
        block::sync();
        for bin in (block::thread_index()..bin_count()).step_by(block::thread_count()) {
            // SAFETY: the caller's promise.
            unsafe {
                totals
                    .get(bin)
                    .fetch_add(self.counts(round).read(bin), Relaxed)
            };
        }
    }

    /// Ends a round, and gives the first bin up to which there are `wanted` items.
    ///
    /// # Safety
    /// All threads of the cluster call it, and meet at another barrier before any block ends.
    pub unsafe fn locate(self, round: u32, wanted: u32) -> Bin {
        let (counts, warps) = (self.counts(round), block::warp_count());
        let sums = self
            .sums
            .add((round % 2) as usize * cluster::block_count() * warps);
        let run = registers(0, RUN);
        block::sync();
        // SAFETY: there is a run for each thread and a sum for each warp, and the caller's promise.
        unsafe {
            if warps * cluster::block_count() > 1 {
                counts.read_run(RUN * block::thread_index(), run, true);
                let sum = warp::sum(run[0] + run[1] + run[2] + run[3]);
                publish(sums.add(cluster::thread_index() / warp::SIZE), sum, WARP);
                cluster::sync();
            }
            self.clear(round + 1);
            if warp::index() == 0 {
                self.search(counts, sums, wanted);
            }
            block::sync();
            self.found.read(0)
        }
    }

    /// Finds a warp's bins by the sums, and then reads only those from the other blocks.
    unsafe fn search(self, counts: Ptr<u32>, sums: Ptr<u32>, wanted: u32) {
        let (lane, warps) = (warp::lane(), block::warp_count());
        let (mut owner, mut before) = (0, 0);
        let (run, theirs) = (registers(0, RUN), registers(0, RUN));
        // SAFETY: each block has a run for each thread, and a sum for each warp of the cluster.
        unsafe {
            if warps > 1 {
                let mut sum = 0;
                #[unroll]
                for block in 0..cluster::block_count() {
                    sum += sums.read(block * warps + lane % warps);
                }
                let through = warp::inclusive_scan(sum, ops::Add);
                owner = first_lane(through >= wanted).min(warps - 1);
                before = warp::shuffle(through - sum, owner);
            }
            let first = RUN * (owner * warp::SIZE + lane);
            #[unroll]
            for block in 0..cluster::block_count() {
                in_block(counts, block as u32).read_run(first, theirs, true);
                #[unroll]
                for at in 0..RUN {
                    run[at] += theirs[at];
                }
            }
            let sum = run[0] + run[1] + run[2] + run[3];
            let through = before + warp::inclusive_scan(sum, ops::Add);
            let mut bin = Bin {
                index: first as u32,
                before: through - sum,
                count: run[0],
            };
            #[unroll]
            for at in 1..RUN {
                let next = Bin {
                    index: bin.index + 1,
                    before: bin.before + bin.count,
                    count: run[at],
                };
                bin = select(next.before < wanted, next, bin);
            }
            if lane == first_lane(through >= wanted) {
                self.found.write(0, bin);
            }
        }
    }
}

/// The first lane that votes, or else the last.
#[device]
fn first_lane(vote: bool) -> usize {
    (warp::ballot(vote) | 1 << (warp::SIZE - 1)).trailing_zeros() as usize
}
