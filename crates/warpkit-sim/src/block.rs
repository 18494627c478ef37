//! A resident block: its warps and its barrier.

use crate::{
    Finding,
    cluster::Commons,
    decode::{Code, Step},
    execute::{Executor, Ledger, Machine, Stop},
    lanes::{Lanes, Row},
    memory::{SharedMemory, Threads},
    order::Times,
    registers::Bank,
    warp::{Group, Wait, Warp},
};
use fastrand::Rng;
use warpkit_ir::WARP;

/// The room for one block, which later blocks reuse.
pub struct Block<'a> {
    code: &'a Code,
    pub index: u32,
    /// Its index in its cluster.
    rank: usize,
    pub warps: Vec<Warp>,
    /// The private banks of the warps, end to end.
    pub rows: Vec<Row>,
    ledger: Ledger,
    /// A bit for each warp that can run. It is zero only once the block has ended, or while it
    /// waits for its cluster.
    runnable: u32,
}

impl<'a> Block<'a> {
    /// A block that has yet to [start](Self::start).
    pub fn new(code: &'a Code, rank: usize) -> Self {
        let warps = code.threads.div_ceil(WARP);
        Self {
            code,
            index: 0,
            rank,
            warps: vec![Warp::default(); warps],
            rows: vec![Row::ZERO; warps * code.private_rows],
            ledger: Ledger::new(code),
            runnable: 0,
        }
    }

    pub fn start(&mut self, index: u32, shared: &mut SharedMemory, times: &mut Times) {
        self.index = index;
        self.ledger.order.start(index, times);
        shared.reset(index, self.ledger.order.birth());
        for (at, warp) in self.warps.iter_mut().enumerate() {
            warp.start(existing_lanes(self.code, at));
            self.runnable |= 1 << at;
        }
    }

    pub fn can_run(&self) -> bool {
        self.runnable != 0
    }

    /// Picks a warp that can run.
    pub fn choose_warp(&self, rng: &mut Rng) -> Option<usize> {
        let from = rng.usize(..self.warps.len());
        let further = self.runnable.rotate_right(from as u32).trailing_zeros();
        self.can_run()
            .then_some((from + further as usize) % u32::BITS as usize)
    }

    /// Runs one warp for about `steps` steps.
    pub fn run_warp(
        &mut self,
        machine: &mut Machine<'a>,
        commons: &mut Commons,
        warp: usize,
        steps: u64,
    ) -> Result<Stop, Finding> {
        let rows = &mut self.rows[warp * self.code.private_rows..][..self.code.private_rows];
        let threads = Threads {
            block: self.index,
            warp,
        };
        let phases_before = commons.shared[self.rank].barriers.phases_ended;
        let state = &mut self.warps[warp];
        let stop =
            Executor::new(machine, commons, &mut self.ledger, state, rows, threads).run(steps)?;
        if !self.warps[warp].can_run() {
            self.runnable &= !(1 << warp);
        }
        let shared = &mut commons.shared[self.rank];
        if shared.barriers.phases_ended != phases_before {
            self.wake(Wait::Phase, 0);
        }
        if !self.can_run() {
            self.settle(machine, shared)?;
        }
        Ok(stop)
    }

    pub fn wake(&mut self, wait: Wait, skip: usize) {
        for (at, warp) in self.warps.iter_mut().enumerate() {
            warp.wake(wait, skip);
            self.runnable |= u32::from(warp.can_run()) << at;
        }
    }

    /// With no warp able to run, the block has ended, or waits for its cluster, or is stuck, or its
    /// barrier opens.
    fn settle(&mut self, machine: &mut Machine, shared: &mut SharedMemory) -> Result<(), Finding> {
        let Some((thread, first)) = self.waiting().next() else {
            machine.blocks_ended += 1;
            return self.finish(shared, &mut machine.times);
        };
        if self.waiting().any(|(_, group)| group.wait == Wait::Cluster) {
            return Ok(());
        }
        if let Some(finding) = self.find_stuck_threads(thread, first) {
            return Err(finding);
        }
        if machine.fault.is_none()
            && let Some(ended) = self.first_ended_thread()
        {
            let cause = format!(
                "divergent barrier: thread {thread} of block {} waits at a block barrier, \
                 but thread {ended} has returned",
                self.index
            );
            return Err(self.code.finding(first.step, cause));
        }
        self.ledger.order.pass_block_barrier(&mut machine.times);
        if self.code.cluster_blocks == 1 {
            shared.barriers.forget_awaited();
        }
        self.count_votes(first.step);
        self.wake(Wait::Block, 1);
        Ok(())
    }

    /// Gives the result of the barrier at `step`, if it has one.
    fn count_votes(&mut self, step: usize) {
        let Step::BlockCount { out, .. } = self.code.steps[step] else {
            return;
        };
        let votes = self
            .warps
            .iter_mut()
            .map(|warp| std::mem::take(&mut warp.votes).count() as u64);
        let count = Row::splat(votes.sum());
        // A result in the common bank is never read.
        if out.bank == Bank::Private {
            for bank in self.rows.chunks_mut(self.code.private_rows) {
                bank[out.index as usize] = count;
            }
        }
    }

    /// Checks that the block may end: whatever still touches its memory would meet the next block's.
    fn finish(&mut self, shared: &mut SharedMemory, times: &mut Times) -> Result<(), Finding> {
        shared.has_ended = true;
        let (code, block) = (self.code, self.index);
        if let Some(step) = shared
            .barriers
            .find_unawaited()
            .or(self.ledger.find_unawaited())
        {
            let cause = format!("block {block} ends, but no thread waited for this copy");
            return Err(code.finding(step, cause));
        }
        if shared.visits.is_empty() {
            return Ok(());
        }
        // It lasts until its last thread ends, so what any of them knows will do.
        let order = &mut self.ledger.order;
        order.pass_block_barrier(times);
        let Some((&(visitor, thread), visit)) = shared
            .visits
            .iter()
            .find(|(_, visit)| !order.knows(0, **visit, times))
        else {
            return Ok(());
        };
        let cause = format!(
            "thread {thread} of block {visitor} touches the shared memory of block {block}, \
             which may have ended: no cluster barrier follows"
        );
        Err(code.finding(visit.step(), cause))
    }

    /// Each group, after its first thread.
    pub fn waiting(&self) -> impl Iterator<Item = (usize, Group)> {
        self.warps.iter().enumerate().flat_map(|(at, warp)| {
            let groups = warp.groups().iter();
            groups.map(move |&group| (at * WARP + group.lanes.lowest(), group))
        })
    }

    /// Explains why the waiting threads are not all at one block barrier, if they are not.
    fn find_stuck_threads(&self, first_thread: usize, first: Group) -> Option<Finding> {
        if let Some((thread, group)) = self.waiting().find(|(_, group)| group.wait == Wait::Phase) {
            let cause = format!(
                "deadlock: thread {thread} of block {} waits at a split barrier for an arrival or \
                 a copy that no thread can make",
                self.index
            );
            return Some(self.code.finding(group.step, cause));
        }
        let within_warp = self.waiting().find(|(_, group)| group.wait != Wait::Block);
        let (thread, group) = within_warp.unwrap_or((first_thread, first));
        let (other_thread, other) = self.waiting().find_map(|(other_thread, other)| {
            let mut awaited = match group.wait {
                Wait::Warp(_) if other_thread / WARP != thread / WARP => Lanes::NONE,
                Wait::Warp(width) => other.lanes & Lanes::group(thread % WARP, width.into()),
                _ => other.lanes,
            };
            let lane = awaited.next().filter(|_| other.step != group.step)?;
            Some((other_thread / WARP * WARP + lane, other))
        })?;
        let cause = format!(
            "divergent barrier: thread {thread} of block {} waits at this {}, \
             but thread {other_thread} waits at the {} at {}",
            self.index,
            group.wait.name(),
            other.wait.name(),
            self.code.place(other.step),
        );
        Some(self.code.finding(group.step, cause))
    }

    fn first_ended_thread(&self) -> Option<usize> {
        self.warps.iter().enumerate().find_map(|(at, warp)| {
            let mut ended = existing_lanes(self.code, at) - warp.living();
            Some(at * WARP + ended.next()?)
        })
    }
}

fn existing_lanes(code: &Code, warp: usize) -> Lanes {
    Lanes::first(code.threads - warp * WARP)
}
