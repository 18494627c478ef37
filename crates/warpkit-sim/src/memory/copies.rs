//! Copy barriers, and the bulk copies that not every thread knows to have ended.

use super::{Request, Threads};
use crate::lanes::Lanes;
use std::{collections::BTreeMap, ops::Range};
use warpkit_ir::WARP;

/// A copy whose bytes only some threads may touch.
pub struct Pending {
    bytes: Range<usize>,
    barrier: usize,
    /// The step that started it.
    pub step: usize,
    /// For each warp, the lanes that have waited for it.
    waiters: [Lanes; WARP],
}

impl Pending {
    fn is_awaited(&self) -> bool {
        self.waiters.iter().any(|lanes| !lanes.is_empty())
    }
}

/// The copies of one block. A barrier is named by its address.
#[derive(Default)]
pub struct Copies {
    /// The parity of each barrier's current phase.
    parities: BTreeMap<usize, bool>,
    pending: Vec<Pending>,
    pub started: u64,
}

impl Copies {
    pub fn reset(&mut self) {
        self.parities.clear();
        self.pending.clear();
    }

    pub fn init_barrier(&mut self, barrier: usize) {
        self.parities.insert(barrier, false);
    }

    pub fn is_barrier(&self, address: usize) -> bool {
        self.parities.contains_key(&address)
    }

    /// Notes a copy, which ends the current phase of `barrier`.
    pub fn start(&mut self, bytes: Range<usize>, barrier: usize, step: usize) {
        self.started += 1;
        self.parities.entry(barrier).and_modify(|it| *it = !*it);
        // Keeps the list short in a loop that has no block barrier.
        self.pending.retain(|old| {
            let is_covered = bytes.start <= old.bytes.start && old.bytes.end <= bytes.end;
            !(is_covered && old.is_awaited())
        });
        self.pending.push(Pending {
            bytes,
            barrier,
            step,
            waiters: [Lanes::NONE; WARP],
        });
    }

    /// Lets a thread pass `barrier`, if its phase of this parity has ended.
    pub fn try_pass(
        &mut self,
        barrier: usize,
        parity: bool,
        threads: Threads,
        lane: usize,
    ) -> bool {
        let has_ended = self.parities[&barrier] != parity;
        if has_ended {
            for copy in self.pending.iter_mut().filter(|it| it.barrier == barrier) {
                copy.waiters[threads.warp] |= Lanes::only(lane);
            }
        }
        has_ended
    }

    /// A block barrier tells every thread what any of them knew.
    pub fn pass_block_barrier(&mut self) {
        self.pending.retain(|copy| !copy.is_awaited());
    }

    /// A lane of `request` that touches the bytes of a copy without having waited for it.
    pub fn find_early_access(&self, request: &Request) -> Option<(usize, &Pending)> {
        self.pending.iter().find_map(|copy| {
            let mut unaware = request.lanes - copy.waiters[request.threads.warp];
            let lane = unaware.find(|&lane| {
                let bytes = request.range(lane);
                bytes.start.max(copy.bytes.start) < bytes.end.min(copy.bytes.end)
            })?;
            Some((lane, copy))
        })
    }

    /// A copy that no thread has waited for, on `barrier` or else on any.
    pub fn find_unawaited(&self, barrier: Option<usize>) -> Option<&Pending> {
        let mut unawaited = self.pending.iter().filter(|copy| !copy.is_awaited());
        unawaited.find(|copy| barrier.is_none_or(|barrier| copy.barrier == barrier))
    }
}
