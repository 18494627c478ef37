//! Blocks that are resident together. Without clusters, each block is one.

use crate::{
    Finding,
    block::Block,
    deadlock::Steering,
    decode::Code,
    execute::{Machine, Stop},
    lanes::Row,
    memory::{GlobalMemory, Memory, SHARED_BASE, SharedMemory},
    order::{Clock, Releases, Times},
    warp::{Wait, Warp},
};
use fastrand::Rng;
use warpkit_ir::WARP;

/// The room for one cluster, which later clusters reuse.
pub struct Cluster<'a> {
    code: &'a Code,
    pub blocks: Vec<Block<'a>>,
    commons: Commons,
}

/// What every thread of a cluster can reach.
pub struct Commons {
    /// By rank.
    pub shared: Vec<SharedMemory>,
    /// What all arrivals at the cluster's barrier have released.
    pub gathered: Clock,
    /// What they had when its last phase ended.
    pub released: Clock,
}

impl Commons {
    /// What has been released in `memory`.
    pub fn releases<'a>(
        &'a mut self,
        memory: Memory,
        global: &'a mut GlobalMemory,
    ) -> &'a mut Releases {
        match memory {
            Memory::Shared(rank) => &mut self.shared[usize::from(rank)].releases,
            Memory::Global | Memory::Constant => &mut global.releases,
        }
    }
}

/// All that decides a block's future, as long as global memory stays the same.
pub struct Snapshot {
    warps: Vec<Warp>,
    barriers: Vec<[u64; 4]>,
    rows: Vec<Row>,
    shared: Vec<u128>,
}

impl<'a> Cluster<'a> {
    pub fn new(code: &'a Code, index: u32, times: &mut Times) -> Self {
        let ranks = 0..code.cluster_blocks;
        let mut cluster = Self {
            code,
            blocks: ranks.clone().map(|rank| Block::new(code, rank)).collect(),
            commons: Commons {
                shared: ranks.map(|_| SharedMemory::new(code)).collect(),
                gathered: Clock::default(),
                released: Clock::default(),
            },
        };
        cluster.restart(index, times);
        cluster
    }

    pub fn restart(&mut self, index: u32, times: &mut Times) {
        (self.commons.gathered, self.commons.released) = Default::default();
        let indices = index * self.blocks.len() as u32..;
        for ((block, shared), index) in self
            .blocks
            .iter_mut()
            .zip(&mut self.commons.shared)
            .zip(indices)
        {
            block.start(index, shared, times);
        }
    }

    /// A cluster that cannot run and has not ended is a finding.
    pub fn has_ended(&self) -> bool {
        !self.blocks.iter().any(Block::can_run)
    }

    /// Picks the rank of a block that can run.
    pub fn choose_block(&self, rng: &mut Rng) -> Option<usize> {
        let count = self.blocks.len();
        let from = if count == 1 { 0 } else { rng.usize(..count) };
        (from..count)
            .chain(0..from)
            .find(|&rank| self.blocks[rank].can_run())
    }

    /// Runs one warp for about `steps` steps.
    pub fn run_warp(
        &mut self,
        machine: &mut Machine<'a>,
        rank: usize,
        warp: usize,
        steps: u64,
    ) -> Result<Stop, Finding> {
        let stop = self.blocks[rank].run_warp(machine, &mut self.commons, warp, steps)?;
        if self.code.has_cluster_barrier {
            self.settle()?;
        }
        Ok(stop)
    }

    /// Gives every ready lane one lap, in a way that depends on nothing but the [`Snapshot`]s.
    pub fn run_fair_round(&mut self, machine: &mut Machine<'a>) -> Result<(), Finding> {
        for rank in 0..self.blocks.len() {
            for warp in 0..self.blocks[rank].warps.len() {
                if self.blocks[rank].warps[warp].can_run() {
                    self.blocks[rank].warps[warp].demand_fair_turn();
                    self.run_warp(machine, rank, warp, u64::MAX)?;
                }
            }
        }
        Ok(())
    }

    pub fn forget_polls(&mut self) {
        self.warps().for_each(|warp| warp.last_poll = None);
    }

    pub fn snapshots(&self) -> Vec<Snapshot> {
        let snapshot = |(block, shared): (&Block, &SharedMemory)| Snapshot {
            warps: block.warps.clone(),
            barriers: shared.barriers.state().collect(),
            rows: block.rows.clone(),
            shared: shared.contents().to_vec(),
        };
        self.blocks
            .iter()
            .zip(&self.commons.shared)
            .map(snapshot)
            .collect()
    }

    /// Whether all that steers it is as it was.
    pub fn matches(&self, earlier: &[Snapshot], steering: &Steering) -> bool {
        let byte = |words: &[u128], at: usize| {
            words[at / size_of::<u128>()].to_ne_bytes()[at % size_of::<u128>()]
        };
        let mut blocks = self.blocks.iter().zip(&self.commons.shared).zip(earlier);
        blocks.all(|((block, shared), earlier)| {
            let banks = (0..block.warps.len()).map(|warp| warp * self.code.private_rows);
            let mut rows = banks.flat_map(|bank| steering.rows.iter().map(move |row| bank + row));
            let mut offsets = steering
                .shared_bytes(block.index)
                .map(|at| at - SHARED_BASE);
            block.warps == earlier.warps
                && shared.barriers.state().eq(earlier.barriers.iter().copied())
                && rows.all(|row| block.rows[row] == earlier.rows[row])
                && offsets.all(|at| byte(shared.contents(), at) == byte(&earlier.shared, at))
        })
    }

    fn warps(&mut self) -> impl Iterator<Item = &mut Warp> {
        self.blocks.iter_mut().flat_map(|block| &mut block.warps)
    }

    /// Ends the barrier's phase once every living thread has arrived.
    fn settle(&mut self) -> Result<(), Finding> {
        if self
            .warps()
            .all(|warp| (warp.living() - warp.arrived).is_empty())
        {
            self.warps()
                .for_each(|warp| warp.cleared = std::mem::take(&mut warp.arrived));
            self.commons.released = self.commons.gathered.clone();
            self.blocks
                .iter_mut()
                .for_each(|block| block.wake(Wait::Cluster, 0));
        }
        match self.blocks.iter().any(Block::can_run) {
            true => Ok(()),
            false => self.find_stuck_threads().map_or(Ok(()), Err),
        }
    }

    /// With no block able to run, explains why they have not all ended, if they have not.
    fn find_stuck_threads(&self) -> Option<Finding> {
        let waiting = || {
            self.blocks.iter().flat_map(|block| {
                block
                    .waiting()
                    .map(move |(thread, group)| (block, thread, group))
            })
        };
        let (block, thread, group) = waiting().find(|it| it.2.wait == Wait::Cluster)?;
        let (other_block, other_thread, other) = waiting().find_map(|(block, thread, group)| {
            let lane = (group.lanes - block.warps[thread / WARP].arrived).next()?;
            Some((block.index, thread / WARP * WARP + lane, group))
        })?;
        let cause = format!(
            "divergent barrier: thread {thread} of block {} waits at this cluster barrier, \
             but thread {other_thread} of block {other_block} waits at the {} at {}",
            block.index,
            other.wait.name(),
            self.code.place(other.step),
        );
        Some(self.code.finding(group.step, cause))
    }
}
