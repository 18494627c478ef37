//! A resident block: its warps, its shared memory and its barriers.

use crate::{
    Finding,
    decode::Code,
    execute::{Executor, Machine, Stop},
    lanes::{Lanes, Row},
    memory::{SharedMemory, Threads},
    place,
    warp::{Group, Wait, Warp},
};
use fastrand::Rng;
use warpkit_ir::WARP;

/// The room for one block, which later blocks reuse.
pub struct Block<'a> {
    code: &'a Code,
    pub index: u32,
    warps: Vec<Warp>,
    /// The private banks of the warps, end to end.
    rows: Vec<Row>,
    shared: SharedMemory<'a>,
    /// A bit for each warp that can run. It is zero only once the block has ended.
    runnable: u32,
}

/// All that decides a block's future, as long as global memory and copy barriers stay the same.
pub struct Snapshot {
    warps: Vec<Warp>,
    rows: Vec<Row>,
    shared: Vec<u128>,
}

impl<'a> Block<'a> {
    pub fn new(code: &'a Code, index: u32) -> Self {
        let warps = code.threads.div_ceil(WARP);
        let mut block = Self {
            code,
            index,
            warps: vec![Warp::default(); warps],
            rows: vec![Row::ZERO; warps * code.private_rows],
            shared: SharedMemory::new(code),
            runnable: 0,
        };
        block.restart(index);
        block
    }

    pub fn restart(&mut self, index: u32) {
        self.index = index;
        self.shared.reset();
        for (at, warp) in self.warps.iter_mut().enumerate() {
            warp.start(existing_lanes(self.code, at));
            self.runnable |= 1 << at;
        }
    }

    pub fn warps(&self) -> &[Warp] {
        &self.warps
    }

    pub fn has_ended(&self) -> bool {
        self.runnable == 0
    }

    /// Picks a warp that can run.
    pub fn choose_warp(&self, rng: &mut Rng) -> Option<usize> {
        let from = rng.usize(..self.warps.len());
        let further = self.runnable.rotate_right(from as u32).trailing_zeros();
        (!self.has_ended()).then_some((from + further as usize) % u32::BITS as usize)
    }

    /// Runs one warp for about `steps` steps.
    pub fn run_warp(
        &mut self,
        machine: &mut Machine<'a>,
        warp: usize,
        steps: u64,
    ) -> Result<Stop, Finding> {
        let rows = &mut self.rows[warp * self.code.private_rows..][..self.code.private_rows];
        let threads = Threads {
            block: self.index,
            warp,
        };
        let copies_before = self.shared.copies_started();
        let state = &mut self.warps[warp];
        let stop = Executor::new(machine, &mut self.shared, state, rows, threads).run(steps)?;
        if !self.warps[warp].can_run() {
            self.runnable &= !(1 << warp);
        }
        if self.shared.copies_started() != copies_before {
            machine.progress += 1;
            self.wake(Wait::Copy, 0);
        }
        if self.runnable == 0 {
            self.settle(machine.fault.is_some())?;
        }
        Ok(stop)
    }

    /// Gives every ready lane one lap, in a way that depends on nothing but the [`Snapshot`].
    pub fn run_fair_round(&mut self, machine: &mut Machine<'a>) -> Result<(), Finding> {
        for warp in 0..self.warps.len() {
            if self.warps[warp].can_run() {
                self.warps[warp].demand_fair_turn();
                self.run_warp(machine, warp, u64::MAX)?;
            }
        }
        Ok(())
    }

    pub fn forget_polls(&mut self) {
        for warp in &mut self.warps {
            warp.last_poll = None;
        }
    }

    pub fn snapshot(&self) -> Snapshot {
        Snapshot {
            warps: self.warps.clone(),
            rows: self.rows.clone(),
            shared: self.shared.contents().to_vec(),
        }
    }

    pub fn matches(&self, earlier: &Snapshot) -> bool {
        self.warps == earlier.warps
            && self.rows == earlier.rows
            && self.shared.contents() == earlier.shared
    }

    fn wake(&mut self, wait: Wait, skip: usize) {
        for (at, warp) in self.warps.iter_mut().enumerate() {
            warp.wake(wait, skip);
            self.runnable |= u32::from(warp.can_run()) << at;
        }
    }

    /// With no warp able to run, either the block has ended, or its barrier opens, or it is stuck.
    fn settle(&mut self, has_faulted: bool) -> Result<(), Finding> {
        let Some((thread, first)) = self.waiting().next() else {
            return self.shared.finish(self.index);
        };
        if let Some(finding) = self.find_stuck_threads(thread, first) {
            return Err(finding);
        }
        if !has_faulted && let Some(ended) = self.first_ended_thread() {
            let cause = format!(
                "divergent barrier: thread {thread} of block {} waits at a block barrier, \
                 but thread {ended} has returned",
                self.index
            );
            return Err(self.code.finding(first.step, cause));
        }
        self.shared.pass_block_barrier();
        self.wake(Wait::Block, 1);
        Ok(())
    }

    /// Each group, after its first thread.
    fn waiting(&self) -> impl Iterator<Item = (usize, Group)> {
        self.warps.iter().enumerate().flat_map(|(at, warp)| {
            let groups = warp.groups().iter();
            groups.map(move |&group| (at * WARP + group.lanes.lowest(), group))
        })
    }

    /// Explains why the waiting threads are not all at one block barrier, if they are not.
    fn find_stuck_threads(&self, first_thread: usize, first: Group) -> Option<Finding> {
        let waiting_for = |wait| self.waiting().find(|(_, group)| group.wait == wait);
        if let Some((thread, group)) = waiting_for(Wait::Copy) {
            let cause = format!(
                "deadlock: thread {thread} of block {} waits on a copy barrier for a copy \
                 that no thread can start",
                self.index
            );
            return Some(self.code.finding(group.step, cause));
        }
        let (thread, group) = waiting_for(Wait::Warp).unwrap_or((first_thread, first));
        let (other_thread, other) = self.waiting().find(|(other_thread, other)| {
            let is_awaited = group.wait == Wait::Block || other_thread / WARP == thread / WARP;
            is_awaited && other.step != group.step
        })?;
        let name = |group: Group| match group.wait {
            Wait::Block => "block barrier",
            _ => "warp instruction",
        };
        let cause = format!(
            "divergent barrier: thread {thread} of block {} waits at this {}, \
             but thread {other_thread} waits at the {} at {}",
            self.index,
            name(group),
            name(other),
            place(self.code.lines[other.step]),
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
