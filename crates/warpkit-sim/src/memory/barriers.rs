//! Split barriers, and the bulk loads that not every thread knows to have ended.

use super::{Memory, Request};
use crate::{
    lanes::Lanes,
    order::{Clock, Order, Record, Times},
};
use std::{collections::BTreeMap, ops::Range};
use warpkit_ir::WARP;

pub const BARRIER_BYTES: usize = 8;

#[derive(Default)]
struct Barrier {
    count: u32,
    /// Arrivals in the current phase.
    arrivals: u32,
    /// How many phases have ended.
    phase: u64,
    /// The step that ended the last phase, until a thread has waited for that.
    unawaited: Option<usize>,
    /// What all arrivals so far have released.
    gathered: Clock,
    /// What they had when the last phase ended.
    released: Clock,
}

/// A bulk load whose bytes only some threads may touch.
struct Load {
    bytes: Range<usize>,
    /// The step that started it.
    step: usize,
    /// Its barrier, until that is invalidated.
    barrier: Option<usize>,
    phase: u64,
    /// What it reads, until a thread has waited for it.
    source: Option<Box<Request>>,
    /// Each thread's first wait for it, by warps.
    waits: Vec<(Record, Lanes)>,
    /// For each warp, the lanes that are known to know of a wait.
    aware: [Lanes; WARP],
}

/// The split barriers of one block. Each is named by its address.
#[derive(Default)]
pub struct SplitBarriers {
    barriers: BTreeMap<usize, Barrier>,
    loads: Vec<Load>,
    /// Grows whenever a phase ends.
    pub phases_ended: u64,
}

impl SplitBarriers {
    pub fn reset(&mut self) {
        self.barriers.clear();
        self.loads.clear();
    }

    pub fn is_empty(&self) -> bool {
        self.barriers.is_empty()
    }

    /// All that decides when their waits end.
    pub fn state(&self) -> impl Iterator<Item = [u64; 4]> {
        self.barriers.iter().map(|(&address, it)| {
            [
                address as u64,
                it.count.into(),
                it.arrivals.into(),
                it.phase % 2,
            ]
        })
    }

    pub fn init(&mut self, address: usize, count: u32) {
        self.barriers.insert(
            address,
            Barrier {
                count,
                ..Barrier::default()
            },
        );
    }

    /// Fails with the step of a load that still needs the barrier.
    pub fn invalidate(&mut self, address: usize) -> Result<(), usize> {
        self.barriers.remove(&address);
        for load in self
            .loads
            .iter_mut()
            .filter(|it| it.barrier == Some(address))
        {
            if load.waits.is_empty() {
                return Err(load.step);
            }
            load.barrier = None;
        }
        Ok(())
    }

    /// Counts an arrival for each of `lanes`. Fails with a lane, and the step that ended a phase for
    /// which no thread has waited.
    pub fn arrive(
        &mut self,
        address: usize,
        request: &Request,
        lanes: Lanes,
        order: &mut Order,
        times: &mut Times,
    ) -> Result<(), (usize, usize)> {
        let barrier = self.barriers.get_mut(&address).expect("it was admitted");
        order.release(request.threads.warp, lanes, &mut barrier.gathered, times);
        for lane in lanes {
            if let Some(step) = barrier.unawaited {
                return Err((lane, step));
            }
            barrier.arrivals += 1;
            if barrier.arrivals == barrier.count {
                (barrier.arrivals, barrier.unawaited) = (0, Some(request.step));
                barrier.released = barrier.gathered.clone();
                barrier.phase += 1;
                self.phases_ended += 1;
            }
        }
        Ok(())
    }

    /// Notes a load into `bytes`, which ends with the current phase of `barrier`.
    pub fn start_load(&mut self, source: Request, bytes: Range<usize>, barrier: usize) {
        // Keeps the list short in a loop that has no block barrier.
        self.loads.retain(|old| {
            let is_covered = bytes.start <= old.bytes.start && old.bytes.end <= bytes.end;
            !is_covered || old.waits.is_empty()
        });
        self.loads.push(Load {
            bytes,
            step: source.step,
            barrier: Some(barrier),
            phase: self.barriers[&barrier].phase,
            source: Some(Box::new(source)),
            waits: Vec::new(),
            aware: [Lanes::NONE; WARP],
        });
    }

    /// Gives those of `lanes` whose phase has ended, which are the `odd` ones or the rest. Adds the
    /// sources of loads that were still under way to `finished`.
    pub fn wait(
        &mut self,
        address: usize,
        (warp, lanes): (usize, Lanes),
        odd: Lanes,
        order: &mut Order,
        finished: &mut Vec<Request>,
    ) -> Lanes {
        let barrier = self.barriers.get_mut(&address).expect("it was admitted");
        let passed = if barrier.phase.is_multiple_of(2) {
            lanes & odd
        } else {
            lanes - odd
        };
        if passed.is_empty() {
            return passed;
        }
        barrier.unawaited = None;
        order.acquire(warp, passed, &barrier.released);
        for load in &mut self.loads {
            let new = passed - load.aware[warp];
            if load.barrier == Some(address) && load.phase < barrier.phase && !new.is_empty() {
                load.waits
                    .push((Record::new(order.now(), warp * WARP, 0), new));
                load.aware[warp] |= new;
                finished.extend(load.source.take().map(|it| *it));
            }
        }
        passed
    }

    /// Forgets the loads that any thread has waited for, once all who can reach them know that.
    pub fn forget_awaited(&mut self) {
        self.loads.retain(|load| load.waits.is_empty());
    }

    /// A lane that touches the bytes of a load without knowing of a wait for it, and the load's step.
    #[inline]
    pub fn find_early_access(
        &mut self,
        request: &Request,
        own: Memory,
        order: &Order,
        times: &Times,
    ) -> Option<(usize, usize)> {
        let (warp, is_own) = (request.threads.warp, request.memory == own);
        for load in &mut self.loads {
            let aware = if is_own {
                load.aware[warp]
            } else {
                Lanes::NONE
            };
            let touching = (request.lanes - aware).such_that(|lane| {
                let bytes = request.range(lane);
                bytes.start.max(load.bytes.start) < bytes.end.min(load.bytes.end)
            });
            for lane in touching {
                let mut waits = load
                    .waits
                    .iter()
                    .flat_map(|&(wait, lanes)| lanes.map(move |it| wait.in_lane(it)));
                if !waits.any(|wait| order.knows(request.threads.index(lane), wait, times)) {
                    return Some((lane, load.step));
                }
            }
            if is_own {
                load.aware[warp] |= touching;
            }
        }
        None
    }

    /// The step of a load that no thread has waited for.
    pub fn find_unawaited(&self) -> Option<usize> {
        self.loads
            .iter()
            .find(|it| it.waits.is_empty())
            .map(|it| it.step)
    }
}
