//! The interpreter: runs one warp for one time slice.

mod access;
mod cluster;
mod collective;
mod copies;
mod races;

use crate::{
    Finding, Launch,
    cluster::Commons,
    deadlock::Trace,
    decode::{Code, Step},
    lanes::{Lanes, Row},
    memory::{GlobalMemory, SHARED_BASE, Threads},
    order::{Order, Times},
    registers::{Registers, RowId},
    warp::{Group, Lap, Wait, Warp},
};
use copies::Flights;
use fastrand::Rng;
use races::AtomicRead;
use std::sync::atomic::{Ordering, fence};
use warpkit_ir::{Fault, Special, WARP};

/// What all the blocks of a launch share.
pub struct Machine<'a> {
    pub code: &'a Code,
    launch: &'a Launch<'a>,
    global: GlobalMemory<'a>,
    pub times: Times,
    common: Vec<Row>,
    /// Lanes update an atomic in the order of `lane ^ lane_order`, since a GPU promises none.
    lane_order: usize,
    pub fault: Option<Fault>,
    /// Steps run so far.
    pub clock: u64,
    /// Grows whenever global memory changes.
    pub changes: u64,
    pub blocks_ended: u64,
    /// Kept only while a deadlock is being proved.
    pub trace: Option<Trace>,
}

impl<'a> Machine<'a> {
    pub fn new(
        code: &'a Code,
        launch: &'a Launch<'a>,
        global: GlobalMemory<'a>,
        rng: &mut Rng,
    ) -> Self {
        Self {
            code,
            launch,
            global,
            times: Times::new(),
            common: code.common.clone(),
            lane_order: rng.usize(..WARP),
            fault: None,
            clock: 0,
            changes: 0,
            blocks_ended: 0,
            trace: None,
        }
    }
}

/// What the checks remember of a block's threads. It has no effect on what they do.
pub struct Ledger {
    pub order: Order,
    /// By warp.
    flights: Vec<Flights>,
    /// Each thread's last, to explain a race by.
    atomic_reads: Vec<Option<AtomicRead>>,
}

impl Ledger {
    pub fn new(code: &Code) -> Self {
        let warps = code.threads.div_ceil(WARP);
        Self {
            order: Order::new(warps, code.cluster_blocks),
            flights: vec![Flights::default(); warps],
            atomic_reads: vec![None; code.threads],
        }
    }

    /// The step of a copy that its thread has not waited for.
    pub fn find_unawaited(&self) -> Option<usize> {
        self.flights.iter().find_map(Flights::oldest_step)
    }
}

/// Why a time slice ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stop {
    /// Its time was up, or no lane was due to run.
    Paused,
    /// It seems to be waiting for a change in memory.
    Polling,
}

/// One warp, with everything that it can reach.
pub struct Executor<'run, 'a> {
    code: &'a Code,
    launch: &'a Launch<'a>,
    global: &'run mut GlobalMemory<'a>,
    times: &'run mut Times,
    commons: &'run mut Commons,
    ledger: &'run mut Ledger,
    /// The block's index in its cluster.
    rank: u8,
    registers: Registers<'run>,
    warp: &'run mut Warp,
    threads: Threads,
    lane_order: usize,
    fault: &'run mut Option<Fault>,
    clock: &'run mut u64,
    changes: &'run mut u64,
    trace: Option<&'run mut Trace>,
}

impl<'run, 'a> Executor<'run, 'a> {
    pub fn new(
        machine: &'run mut Machine<'a>,
        commons: &'run mut Commons,
        ledger: &'run mut Ledger,
        warp: &'run mut Warp,
        private: &'run mut [Row],
        threads: Threads,
    ) -> Self {
        Self {
            code: machine.code,
            launch: machine.launch,
            global: &mut machine.global,
            times: &mut machine.times,
            rank: (threads.block - commons.shared[0].block) as u8,
            commons,
            ledger,
            registers: Registers::new(&mut machine.common, private),
            warp,
            threads,
            lane_order: machine.lane_order,
            fault: &mut machine.fault,
            clock: &mut machine.clock,
            changes: &mut machine.changes,
            trace: machine.trace.as_mut(),
        }
    }

    /// Runs for `steps` steps, and then on to a place where lanes may pause.
    pub fn run(mut self, steps: u64) -> Result<Stop, Finding> {
        let deadline = self.clock.saturating_add(steps);
        while *self.clock < deadline
            && let Some(group) = self.warp.take_next()
        {
            if self.run_group(group, deadline)? == Stop::Polling {
                return Ok(Stop::Polling);
            }
        }
        Ok(Stop::Paused)
    }

    /// Runs `group` until it ends or is parked. It may be parked only where `decode::liveness`
    /// expects a pause, because the common bank does not survive one.
    fn run_group(&mut self, group: Group, deadline: u64) -> Result<Stop, Finding> {
        let (code, mut at, mut lanes) = (self.code, group.step, group.lanes);
        let mut only = (lanes != self.warp.living()).then_some(lanes);
        let mut rival_step = self.warp.rival_step();
        let wait = loop {
            let end = run_arithmetic(&code.steps, at, &mut self.registers, only);
            *self.clock += (end - at) as u64 + 1;
            let changes = *self.changes;
            let flow = self.run_step(end, lanes, only);
            if let Some(trace) = &mut self.trace {
                trace.note_steps(at..=end, *self.changes != changes);
            }
            at = end;
            match flow.map_err(|cause| code.finding(at, cause))? {
                Flow::Next => at += 1,
                Flow::NextOrPause => {
                    at += 1;
                    if *self.clock >= deadline {
                        break Wait::Nothing;
                    }
                }
                Flow::Jump(to) => {
                    let lap = self.jump(at, to, lanes);
                    if lap != Lap::GoOn || to >= rival_step || *self.clock >= deadline {
                        return Ok(self.park_after(lap, to, lanes));
                    }
                    at = to;
                }
                Flow::Split(sides) => {
                    let stops = sides.map(|(to, lanes)| {
                        let lap = self.jump(at, to, lanes);
                        self.park_after(lap, to, lanes)
                    });
                    let [Stop::Paused, Stop::Paused] = stops else {
                        return Ok(Stop::Polling);
                    };
                    return Ok(Stop::Paused);
                }
                Flow::Wait(_, waiting) if waiting.is_empty() => at += 1,
                Flow::Wait(wait, waiting) if waiting == lanes => break wait,
                Flow::Wait(wait, waiting) => {
                    self.warp.park(at, waiting, wait);
                    (at, lanes) = (at + 1, lanes - waiting);
                    (only, rival_step) = (Some(lanes), self.warp.rival_step());
                }
                Flow::End => {
                    self.warp.end(lanes);
                    return Ok(Stop::Paused);
                }
            }
        };
        self.warp.park(at, lanes, wait);
        Ok(Stop::Paused)
    }

    fn jump(&mut self, from: usize, to: usize, lanes: Lanes) -> Lap {
        match to <= from {
            true => self.warp.finish_lap(lanes),
            false => Lap::GoOn,
        }
    }

    fn park_after(&mut self, lap: Lap, step: usize, lanes: Lanes) -> Stop {
        self.warp.park(step, lanes, Wait::Nothing);
        match lap {
            Lap::YieldToBlocks => Stop::Polling,
            Lap::GoOn | Lap::YieldToLanes => Stop::Paused,
        }
    }

    /// Runs step `at` for `lanes`. `only` repeats them, unless they are the whole warp.
    #[inline(always)]
    fn run_step(&mut self, at: usize, lanes: Lanes, only: Option<Lanes>) -> Result<Flow, String> {
        let code = self.code;
        match code.steps[at] {
            Step::Compute { .. } => unreachable!("arithmetic has a loop of its own"),
            Step::Parameter { out, ty, slot } => {
                let values = Row::splat(self.launch.slots[slot] & ty.mask());
                self.registers.assign(out, &values, only);
            }
            Step::Special { out, which } => self.special(out, which, only),
            Step::Load(ref load) => return self.load(load, at, lanes),
            Step::Store(ref store) => return self.store(store, at, lanes),
            Step::Atomic(ref atomic) => return self.atomic(atomic, at, lanes),
            Step::Fence(how) => {
                fence(Ordering::SeqCst);
                self.ledger
                    .order
                    .fence(self.threads.warp, lanes, how, self.times);
            }
            Step::BlockBarrier => return Ok(Flow::Wait(Wait::Block, lanes)),
            Step::BlockCount { vote, .. } => {
                self.warp.votes |= self.registers[vote].votes() & lanes;
                return Ok(Flow::Wait(Wait::Block, lanes));
            }
            Step::Collective(collective, width) => {
                let complete = self.warp.complete(lanes, width);
                if !complete.is_empty() {
                    self.collective(collective, complete, width.into());
                }
                return Ok(Flow::Wait(Wait::Warp(width), lanes - complete));
            }
            Step::Transport(ref transport) => return self.transport(transport, at, lanes),
            Step::MapShared { out, address, rank } => {
                let addresses = self.map_shared(address, rank, lanes)?;
                self.registers.assign(out, &addresses, only);
            }
            Step::ClusterArrive { releases } => self.arrive_at_cluster(lanes, releases)?,
            Step::ClusterWait => return self.wait_for_cluster(lanes),
            Step::Fault(fault) => *self.fault = self.fault.or(Some(fault)),
            Step::Jump(to) => return Ok(Flow::Jump(to)),
            Step::Branch { test, yes, no } => {
                return Ok(match self.registers[test].votes() & lanes {
                    Lanes::NONE => Flow::Jump(no),
                    taken if taken == lanes => Flow::Jump(yes),
                    taken => Flow::Split([(yes, taken), (no, lanes - taken)]),
                });
            }
            Step::Return => return Ok(Flow::End),
        }
        Ok(Flow::Next)
    }

    fn special(&mut self, out: RowId, which: Special, only: Option<Lanes>) {
        let values = match which {
            Special::Thread => Row::from_fn(|lane| self.threads.index(lane) as u64),
            Special::Block => Row::splat(self.threads.block.into()),
            Special::Blocks => Row::splat(self.launch.blocks.into()),
            Special::ClusterRank => Row::splat(self.rank.into()),
            Special::SharedBase => Row::splat(SHARED_BASE as u64),
        };
        self.registers.assign(out, &values, only);
    }
}

/// Runs the steps from `at` that only compute, and gives the first that does more.
///
/// Most steps do, and out of line this loop keeps its state in the host's registers.
#[inline(never)]
fn run_arithmetic(
    steps: &[Step],
    mut at: usize,
    registers: &mut Registers,
    only: Option<Lanes>,
) -> usize {
    while let Step::Compute {
        out,
        inputs,
        function,
    } = steps[at]
    {
        registers.compute(function, out, inputs, only);
        at += 1;
    }
    at
}

/// Where the running lanes go after a step.
enum Flow {
    Next,
    /// Others may run first, to see the effect of an atomic access before what follows it.
    NextOrPause,
    Jump(usize),
    Split([(usize, Lanes); 2]),
    /// These stay at this step, and any others have done it and go on.
    Wait(Wait, Lanes),
    End,
}
