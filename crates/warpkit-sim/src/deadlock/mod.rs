//! Proves that spinning threads can never go on.
//!
//! The resident blocks run in rounds that give each ready thread one lap. If the part of their state
//! that [steers](Steering) them returns to what it was, and the global memory in it never changed,
//! they will do the same for ever. A finite loop never repeats that state, however long it runs.

mod steering;

pub use steering::{Steering, Trace};

use crate::{Finding, cluster::Cluster, execute::Machine, start_order::StartOrder};
use std::time::Duration;

/// Steps before the first attempt at a proof, if global memory stays the same and no block ends.
const FIRST_QUIET_ATTEMPT: u64 = 1 << 17;

/// The same, if only no block ends.
const FIRST_BUSY_ATTEMPT: u64 = 1 << 21;

/// An attempt gets one round, and one access in its trace, for so many steps of waiting. That keeps
/// its cost small.
const STEPS_PER_ROUND: u64 = 1 << 13;
const STEPS_PER_ACCESS: u64 = 1 << 7;

/// Another host thread may be about to change an atomic, so a proof must survive some pauses.
const PAUSES: usize = 10;
const PAUSE: Duration = Duration::from_millis(5);

/// Looks for a deadlock whenever the time without progress has doubled.
#[derive(Default)]
pub struct Watchdog {
    quiet: Timer,
    busy: Timer,
}

/// Measures how long a count has stood still.
#[derive(Default)]
struct Timer {
    count: u64,
    /// The machine's clock when `count` was first seen.
    since: u64,
    attempts: u32,
}

impl Timer {
    /// The time waited, if another attempt is due.
    fn ring(&mut self, count: u64, clock: u64, first: u64) -> Option<u64> {
        if count != self.count {
            *self = Self {
                count,
                since: clock,
                attempts: 0,
            };
        }
        let waited = Some(clock - self.since).filter(|waited| waited >> self.attempts >= first)?;
        self.attempts += 1;
        Some(waited)
    }
}

impl Watchdog {
    pub fn check<'a>(
        &mut self,
        machine: &mut Machine<'a>,
        clusters: &mut [Cluster<'a>],
        order: &StartOrder,
    ) -> Result<(), Finding> {
        let (ended, clock) = (machine.blocks_ended, machine.clock);
        let quiet = self
            .quiet
            .ring(machine.changes + ended, clock, FIRST_QUIET_ATTEMPT);
        let Some(waited) = quiet.max(self.busy.ring(ended, clock, FIRST_BUSY_ATTEMPT)) else {
            return Ok(());
        };
        for _ in 0..PAUSES {
            let repeats = repeat_themselves(machine, clusters, waited);
            machine.trace = None;
            if !repeats? {
                return Ok(());
            }
            std::thread::sleep(PAUSE);
        }
        Err(describe(machine, clusters, order))
    }
}

/// Runs `clusters` for some rounds, looking for a cycle by Brent's method.
fn repeat_themselves<'a>(
    machine: &mut Machine<'a>,
    clusters: &mut [Cluster<'a>],
    waited: u64,
) -> Result<bool, Finding> {
    let (ended, room) = (machine.blocks_ended, (waited / STEPS_PER_ACCESS) as usize);
    let (mut earlier, mut steering) = (Vec::new(), None);
    clusters.iter_mut().for_each(Cluster::forget_polls);
    for round in 1..=waited / STEPS_PER_ROUND {
        for cluster in &mut *clusters {
            cluster.run_fair_round(machine)?;
        }
        if machine.blocks_ended != ended {
            break;
        }
        if let Some(trace) = &mut machine.trace {
            if trace.is_full() {
                break;
            }
            // A cycle shows again in its second turn, in which the trace no longer grows.
            if std::mem::take(&mut trace.has_grown) {
                steering = None;
            } else if let Some(steering) =
                steering.get_or_insert_with(|| Steering::new(machine.code, trace))
                && clusters
                    .iter()
                    .zip(&earlier)
                    .all(|(cluster, earlier): (_, &Vec<_>)| cluster.matches(earlier, steering))
            {
                return Ok(true);
            }
        }
        if round.is_power_of_two() {
            earlier = clusters.iter().map(Cluster::snapshots).collect();
            machine.trace = Some(Trace::new(machine.code, room));
        }
    }
    Ok(false)
}

/// Blames the lowest block, since the others commonly wait for it.
fn describe(machine: &Machine, clusters: &[Cluster], order: &StartOrder) -> Finding {
    let blocks = clusters.iter().flat_map(|cluster| &cluster.blocks);
    let block = blocks
        .filter(|block| block.can_run())
        .min_by_key(|block| block.index);
    let block = block.expect("a block that ends is progress");
    let warps = || block.warps.iter();
    let poll = warps().find_map(|warp| warp.last_poll);
    let any_step = || warps().find_map(|warp| Some(warp.groups().first()?.step));
    let mut cause = format!(
        "deadlock: block {} spins here, and no resident thread can change what it waits for",
        block.index
    );
    if let Some(waiting) = order.lowest_waiting() {
        let waiting = waiting as usize * machine.code.cluster_blocks;
        cause += &format!("; block {waiting} cannot start until a resident block ends");
    }
    let step = poll.or_else(any_step).unwrap_or(0);
    machine.code.finding(step, cause)
}
