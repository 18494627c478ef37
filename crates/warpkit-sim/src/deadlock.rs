//! Proves that spinning threads can never go on.
//!
//! A block that returns to an earlier state, while global memory stayed the same and each of its
//! ready threads ran, will do so for ever. If every resident block does, nothing can free them. A
//! finite loop never repeats a state, however long it runs.

use crate::{Finding, cluster::Cluster, execute::Machine, start_order::StartOrder};
use std::time::Duration;

/// Steps without progress before the first attempt at a proof.
const FIRST_ATTEMPT: u64 = 1 << 17;

/// An attempt gets one round for this many steps without progress, which keeps its cost small.
const STEPS_PER_ROUND: u64 = 1 << 13;

/// Another host thread may be about to change an atomic, so a proof must survive some pauses.
const PAUSES: usize = 10;
const PAUSE: Duration = Duration::from_millis(5);

/// Looks for a deadlock whenever the time without progress has doubled.
#[derive(Default)]
pub struct Watchdog {
    progress: u64,
    /// The machine's clock when `progress` was first seen.
    quiet_since: u64,
    attempts: u32,
}

impl Watchdog {
    pub fn check<'a>(
        &mut self,
        machine: &mut Machine<'a>,
        clusters: &mut [Cluster<'a>],
        order: &StartOrder,
    ) -> Result<(), Finding> {
        if machine.progress != self.progress {
            *self = Self {
                progress: machine.progress,
                quiet_since: machine.clock,
                attempts: 0,
            };
        }
        let quiet = machine.clock - self.quiet_since;
        if quiet >> self.attempts < FIRST_ATTEMPT {
            return Ok(());
        }
        self.attempts += 1;
        for _ in 0..PAUSES {
            for cluster in &mut *clusters {
                if !repeats_itself(machine, cluster, quiet / STEPS_PER_ROUND)? {
                    return Ok(());
                }
            }
            std::thread::sleep(PAUSE);
        }
        Err(describe(machine, clusters, order))
    }
}

/// Runs `cluster` for up to `rounds` rounds, looking for a cycle by Brent's method.
fn repeats_itself<'a>(
    machine: &mut Machine<'a>,
    cluster: &mut Cluster<'a>,
    rounds: u64,
) -> Result<bool, Finding> {
    let progress = machine.progress;
    let mut earlier = None;
    cluster.forget_polls();
    for round in 1..=rounds {
        cluster.run_fair_round(machine)?;
        if machine.progress != progress {
            break;
        }
        if earlier.as_deref().is_some_and(|it| cluster.matches(it)) {
            return Ok(true);
        }
        if round.is_power_of_two() {
            earlier = Some(cluster.snapshots());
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
