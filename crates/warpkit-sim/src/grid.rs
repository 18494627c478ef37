//! Runs a launch: starts its blocks, and shares time among the resident ones.

use crate::{
    Failure, Finding, Launch,
    cluster::Cluster,
    deadlock::Watchdog,
    decode::Code,
    execute::{Machine, Stop},
    memory::GlobalMemory,
    start_order::StartOrder,
};
use fastrand::Rng;
use std::ops::RangeInclusive;

/// With clusters, at least two of them are resident.
const RESIDENT_BLOCKS: RangeInclusive<usize> = 2..=8;

/// A time slice is `1 << n` steps: short ones find bugs, and long ones do the bulk of the work.
const SLICE_LOG2: RangeInclusive<u32> = 0..=12;

/// A launch in progress.
pub struct Grid<'a> {
    machine: Machine<'a>,
    resident: Vec<Cluster<'a>>,
    order: StartOrder,
    rng: Rng,
}

impl<'a> Grid<'a> {
    pub fn new(code: &'a Code, launch: &'a Launch<'a>, global: GlobalMemory<'a>) -> Self {
        let mut rng = Rng::with_seed(launch.seed);
        let mut order = StartOrder::new(launch.blocks / code.cluster_blocks as u32);
        let mut machine = Machine::new(code, launch, global, &mut rng);
        let resident = (0..(rng.usize(RESIDENT_BLOCKS) / code.cluster_blocks).max(2))
            .map_while(|_| order.draw(&mut rng))
            .map(|index| Cluster::new(code, index, &mut machine.times))
            .collect();
        Self {
            machine,
            resident,
            order,
            rng,
        }
    }

    pub fn run(mut self) -> Result<(), Failure> {
        let outcome = self.run_blocks();
        // Threads that fault leave their work undone, so later findings are mere consequences.
        match self.machine.fault {
            Some(fault) => Err(Failure::Fault(fault)),
            None => outcome.map_err(Failure::Finding),
        }
    }

    fn run_blocks(&mut self) -> Result<(), Finding> {
        let mut watchdog = Watchdog::default();
        while let Some(at) = self.rng.choice(0..self.resident.len()) {
            self.run_burst(at)?;
            if self.resident[at].has_ended() {
                match self.order.draw(&mut self.rng) {
                    Some(index) => self.resident[at].restart(index, &mut self.machine.times),
                    None => drop(self.resident.swap_remove(at)),
                }
            }
            watchdog.check(&mut self.machine, &mut self.resident, &self.order)?;
        }
        Ok(())
    }

    /// Gives several slices to one block, which keeps its state in cache.
    fn run_burst(&mut self, at: usize) -> Result<(), Finding> {
        let cluster = &mut self.resident[at];
        let Some(rank) = cluster.choose_block(&mut self.rng) else {
            return Ok(());
        };
        for _ in 0..self.rng.usize(1..=4 * cluster.blocks[rank].warps.len()) {
            let Some(warp) = cluster.blocks[rank].choose_warp(&mut self.rng) else {
                break;
            };
            let steps = 1 << self.rng.u32(SLICE_LOG2);
            if cluster.run_warp(&mut self.machine, rank, warp, steps)? == Stop::Polling {
                break;
            }
        }
        Ok(())
    }
}
