//! Finds races in one block's shared memory.
//!
//! A clock ticks at every barrier, and each cell remembers who accessed it when. Two accesses of
//! each class are enough: if several threads are unordered, any newcomer races with one of two.

use super::{Kind, Request, cells::Footprint};
use crate::lanes::Lanes;
use warpkit_ir::WARP;

const STEP_BITS: u32 = 22;

/// The longest program whose steps a record can name.
pub const MAX_STEPS: usize = 1 << STEP_BITS;

/// An earlier access to a cell: from the top, its time, thread and step. The default is older than
/// any barrier.
#[derive(Clone, Copy, Default)]
pub struct Record(u64);

impl Record {
    #[inline(always)]
    fn new(time: u32, thread: usize, step: usize) -> Self {
        Self(u64::from(time) << u32::BITS | (thread << STEP_BITS | step) as u64)
    }

    #[inline(always)]
    fn is_since(self, time: u32) -> bool {
        self.0 >= u64::from(time) << u32::BITS
    }

    pub fn thread(self) -> usize {
        (self.0 as u32 >> STEP_BITS) as usize
    }

    pub fn step(self) -> usize {
        self.0 as usize % MAX_STEPS
    }
}

/// An access by `lane` that nothing orders after `earlier`.
pub struct Race {
    pub lane: usize,
    pub earlier: Record,
    pub earlier_wrote: bool,
}

/// Accesses that conflict with the same others.
#[derive(Clone, Copy)]
struct Class {
    writes: bool,
    is_atomic: bool,
}

impl Class {
    const COUNT: usize = 4;

    fn of(kind: Kind) -> Self {
        let (writes, is_atomic) = (kind.writes(), kind.is_atomic());
        Self { writes, is_atomic }
    }

    fn from_index(index: usize) -> Self {
        let (writes, is_atomic) = (index & 1 != 0, index & 2 != 0);
        Self { writes, is_atomic }
    }

    fn index(self) -> usize {
        usize::from(self.writes) | usize::from(self.is_atomic) << 1
    }

    fn conflicts_with(self, other: Self) -> bool {
        (self.writes || other.writes) && !(self.is_atomic && other.is_atomic)
    }
}

/// A record for each cell, allocated on first use.
#[derive(Default)]
struct Table {
    records: Vec<Record>,
    /// No record is later. Most tables hold nothing since the last barrier, and so are skipped.
    newest: u32,
}

impl Table {
    #[inline(always)]
    fn open(&mut self, cells: usize, now: u32) -> &mut [Record] {
        if self.records.is_empty() {
            self.records = vec![Record::default(); cells];
        }
        self.newest = now;
        &mut self.records
    }
}

/// The times of the last barriers that one warp passed.
#[derive(Clone, Copy)]
struct Horizon {
    warp: usize,
    block_barrier: u32,
    warp_barrier: u32,
}

impl Horizon {
    #[inline(always)]
    fn is_unordered_by_other_warp(self, record: Record) -> bool {
        record.is_since(self.block_barrier) && record.thread() / WARP != self.warp
    }

    #[inline(always)]
    fn is_unordered(self, record: Record, thread: usize) -> bool {
        record.is_since(self.block_barrier)
            && record.thread() != thread
            && (record.thread() / WARP != self.warp || record.is_since(self.warp_barrier))
    }
}

/// The recent accesses to one block's shared memory.
pub struct RaceDetector {
    cells: usize,
    /// For each class, the last access to a cell, and an earlier one that is not ordered before it.
    tables: [[Table; 2]; Class::COUNT],
    now: u32,
    block_barrier: u32,
    warp_barriers: [u32; WARP],
}

impl RaceDetector {
    pub fn new(cells: usize) -> Self {
        Self {
            cells,
            tables: Default::default(),
            now: 1,
            block_barrier: 1,
            warp_barriers: [0; WARP],
        }
    }

    pub fn pass_block_barrier(&mut self) {
        self.block_barrier = self.tick();
    }

    pub fn pass_warp_barrier(&mut self, warp: usize) {
        self.warp_barriers[warp] = self.tick();
    }

    fn tick(&mut self) -> u32 {
        // Forgetting everything can hide a race, but never invents one.
        if self.now == u32::MAX {
            *self = Self::new(self.cells);
        }
        self.now += 1;
        self.now
    }

    /// Checks and records an access that is within bounds.
    pub fn access(&mut self, request: &Request, footprint: &Footprint) -> Result<(), Race> {
        let class = Class::of(request.kind);
        let horizon = Horizon {
            warp: request.threads.warp,
            block_barrier: self.block_barrier,
            warp_barrier: self.warp_barriers[request.threads.warp],
        };
        // A copy's bytes are guarded by its barrier, so it is checked here but not recorded.
        let is_recorded = request.kind != Kind::CopyTarget;
        for (index, tables) in self.tables.iter().enumerate() {
            let other = Class::from_index(index);
            let is_checked_by_record = is_recorded && index == class.index();
            if class.conflicts_with(other) && !is_checked_by_record {
                for table in tables.iter().filter(|it| it.newest >= self.block_barrier) {
                    let is_unordered = |lane, cell: usize| {
                        horizon.is_unordered(table.records[cell], request.threads.index(lane))
                    };
                    if let Some((lane, cell)) = footprint.search(is_unordered) {
                        return Err(Race {
                            lane,
                            earlier: table.records[cell],
                            earlier_wrote: other.writes,
                        });
                    }
                }
            }
        }
        match is_recorded {
            true => self.record(request, footprint, horizon),
            false => Ok(()),
        }
    }

    /// Also finds races within the request's class, among them those between its own lanes.
    fn record(
        &mut self,
        request: &Request,
        footprint: &Footprint,
        horizon: Horizon,
    ) -> Result<(), Race> {
        let (class, now) = (Class::of(request.kind), self.now);
        let [last, witnesses] = &mut self.tables[class.index()];
        let last = last.open(self.cells, now);
        let mut displaced = [Record::default(); WARP];
        for part in 0..footprint.parts {
            let mut unordered = Lanes::NONE;
            footprint.lanes.each(
                #[inline(always)]
                |lane| {
                    let thread = request.threads.index(lane);
                    let record = Record::new(now, thread, request.step);
                    let earlier = std::mem::replace(&mut last[footprint.cell(lane, part)], record);
                    if horizon.is_unordered(earlier, thread) {
                        displaced[lane] = earlier;
                        unordered |= Lanes::only(lane);
                    }
                },
            );
            if unordered.is_empty() {
                continue;
            }
            if class.conflicts_with(class) {
                let lane = unordered.lowest();
                return Err(Race {
                    lane,
                    earlier: displaced[lane],
                    earlier_wrote: true,
                });
            }
            let witnesses = witnesses.open(self.cells, now);
            for lane in unordered {
                // A witness from another warp is the better one: no warp barrier orders it.
                let witness = &mut witnesses[footprint.cell(lane, part)];
                if horizon.is_unordered_by_other_warp(displaced[lane])
                    || !horizon.is_unordered_by_other_warp(*witness)
                {
                    *witness = displaced[lane];
                }
            }
        }
        Ok(())
    }
}
