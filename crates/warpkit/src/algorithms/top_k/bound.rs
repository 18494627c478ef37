//! A bound on the winners from the threads' best keys.
//!
//! If `k` groups of threads each hold a key as good as some bound, so are all the winners. The tightest
//! such bound lets few others through, unless the best keys crowd into a few groups.

use super::tally::publish;
use crate::{
    Value, block, cluster, device,
    lang::{
        hardware::shared_ptr,
        order::{greatest_key, precedes},
        raw::*,
    },
    ops,
    warp::{self, Group},
};

/// Ranking the groups takes time in their number, squared.
const MOST_GROUPS: usize = 128;
const RUN: usize = 4;

/// The number of groups in a cluster of this many blocks and threads.
#[device]
pub(super) fn group_count(blocks: usize, threads: usize) -> usize {
    threads.min(MOST_GROUPS).max(blocks * threads / warp::SIZE)
}

/// The `k`th least of the groups' least words. `k` is from 1 to their number.
///
/// # Safety
/// All threads of the cluster call it, between two other barriers.
#[device]
pub(super) unsafe fn kth_least<W: Value>(own: W, k: u32) -> W {
    if cluster::thread_count() == warp::SIZE {
        return warp::shuffle(warp::sort(own), k as usize - 1);
    }
    let groups = group_count(cluster::block_count(), block::thread_count());
    let (members, judges) = (
        Group::new(cluster::thread_count() / groups),
        Group::new(block::thread_count() / groups),
    );
    let (table, run) = (shared_ptr::<W>(groups), registers(own, RUN));
    // SAFETY: there is a slot for each group, and the caller's promise.
    unsafe {
        let place = table.add(cluster::thread_index() / members.size());
        publish(place, members.reduce(own, ops::Min), members);
        cluster::sync();

        let (judged, mut within) = (table.read(judges.index()), 0u32);
        #[unroll]
        for first in (0..groups).step_by(RUN * judges.size()) {
            table.add(RUN * judges.lane()).read_run(first, run, true);
            #[unroll]
            for at in 0..RUN {
                within = select(precedes(judged, run[at]), within, within + 1);
            }
        }
        let offer = select(judges.sum(within) >= k, judged, greatest_key());
        block::reduce(offer, ops::Min)
    }
}
