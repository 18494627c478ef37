//! Takes each access through the checks, and explains the races that they find.

use super::Executor;
use crate::{
    decode::Step,
    lanes::{Lanes, Row},
    memory::{
        Admitted, Class, Conflict, Footprint, Kind, Memory, Race, Request, Shadow, Viewpoint,
    },
    order::Record,
};
use warpkit_ir::Scope;

/// An atomic load or update, through which a thread may have meant to synchronise.
#[derive(Clone, Copy)]
pub struct AtomicRead {
    pub record: Record,
    pub memory: Memory,
    pub address: usize,
    pub bytes: u8,
}

/// Why shared memory refused an access.
enum Refusal {
    Cause(String),
    Race(Race),
    /// A lane has not waited for the bulk load at a step.
    Early(usize, usize),
}

impl From<String> for Refusal {
    fn from(cause: String) -> Self {
        Self::Cause(cause)
    }
}

impl Executor<'_, '_> {
    /// Checks and records an access. Every access comes through here.
    pub(super) fn admit<'r>(&mut self, request: &'r Request) -> Result<Admitted<'r>, String> {
        match request.memory {
            Memory::Global => self.admit_global(request),
            Memory::Shared(rank) => self.admit_shared(rank, request),
            Memory::Constant => self.code.tables.admit(request),
        }
    }

    fn admit_global<'r>(&mut self, request: &'r Request) -> Result<Admitted<'r>, String> {
        let admitted = self.global.admit(request)?;
        if let Some(trace) = &mut self.trace {
            trace.note_access(request, None);
        }
        let view = Viewpoint {
            code: self.code,
            order: &self.ledger.order,
            times: self.times,
            settled: 1,
        };
        let outcome = self.global.pages.visit(
            request,
            #[inline(always)]
            |shadow, footprint| shadow.access(request, footprint, &view),
        );
        outcome
            .map(|()| admitted)
            .map_err(|race| self.explain(request, race))
    }

    fn admit_shared<'r>(&mut self, rank: u8, request: &'r Request) -> Result<Admitted<'r>, String> {
        if rank != self.rank {
            self.visit(rank, request)?;
        }
        if let Some(trace) = &mut self.trace {
            trace.note_access(request, Some(self.commons.shared[usize::from(rank)].block));
        }
        let (order, own) = (&self.ledger.order, Memory::Shared(self.rank));
        let settled = match self.code.cluster_blocks {
            1 => order.block_barrier(),
            _ => self.commons.shared[0].birth,
        };
        let view = Viewpoint {
            code: self.code,
            order,
            times: self.times,
            settled,
        };
        let outcome = self.commons.shared[usize::from(rank)].admit(
            request,
            #[inline(always)]
            |shadow, barriers, footprint| {
                if let Some((lane, step)) =
                    barriers.find_early_access(request, own, order, view.times)
                {
                    return Err(Refusal::Early(lane, step));
                }
                match request.kind {
                    // Its barrier guards the bytes from here on, for every thread that waits there.
                    Kind::BulkTarget => shadow.check(request, footprint, &view),
                    _ => shadow.access(request, footprint, &view),
                }
                .map_err(Refusal::Race)
            },
        );
        outcome.map_err(|refusal| match refusal {
            Refusal::Cause(cause) => cause,
            Refusal::Race(race) => self.explain(request, race),
            Refusal::Early(lane, step) => self.explain_early_access(request, lane, step),
        })
    }

    /// Visits each shadow that an admitted request touches.
    pub(super) fn shadows(
        &mut self,
        request: &Request,
        mut visit: impl FnMut(&mut Shadow, &Footprint, &Viewpoint) -> Result<(), Race>,
    ) -> Result<(), Race> {
        let settled = if request.memory == Memory::Global {
            1
        } else {
            self.commons.shared[0].birth
        };
        let view = Viewpoint {
            code: self.code,
            order: &self.ledger.order,
            times: self.times,
            settled,
        };
        let visit = |shadow: &mut Shadow, footprint: &Footprint| visit(shadow, footprint, &view);
        match request.memory {
            Memory::Global => self.global.pages.visit(request, visit),
            Memory::Shared(rank) => self.commons.shared[usize::from(rank)].visit(request, visit),
            Memory::Constant => Ok(()),
        }
    }

    /// Checks that a proxy fence orders the ordinary accesses that conflict with a bulk copy.
    pub(super) fn check_proxy(&mut self, request: &Request) -> Result<(), String> {
        let lane = request.lanes.lowest();
        // A read of global memory has ended once its thread has the value.
        let is_global = request.memory == Memory::Global;
        let conflicts = |class: Class| class.writes || (request.kind.writes() && !is_global);
        let fenced = match is_global {
            true => Default::default(),
            false => self
                .ledger
                .order
                .before_proxy_fences(self.threads.index(lane), self.times),
        };
        let outcome = self.shadows(request, |shadow, footprint, view| {
            let is_exposed = |record: Record| {
                !fenced.knows(record, view.times) && !view.code.steps[record.step()].is_bulk()
            };
            shadow.search(footprint, view.settled, conflicts, is_exposed)
        });
        outcome.map_err(|race| {
            let (access, earlier) = (self.describe(request, lane), self.describe_earlier(request, &race));
            match is_global {
                true => format!("race: {access}, and {earlier}: only the end of a launch orders that before a bulk copy"),
                false => format!("missing proxy fence: {access}, and {earlier} with no proxy fence between"),
            }
        })
    }

    /// Says who does what where.
    #[cold]
    pub(super) fn describe(&self, request: &Request, lane: usize) -> String {
        match request.memory {
            Memory::Shared(rank) => self.commons.shared[usize::from(rank)].describe(request, lane),
            Memory::Global | Memory::Constant => self.global.describe(request, lane),
        }
    }

    #[cold]
    fn explain_early_access(&self, request: &Request, lane: usize, step: usize) -> String {
        let kind = if self.code.steps[step].is_bulk() {
            "bulk"
        } else {
            "asynchronous"
        };
        format!(
            "race: {} without having waited for the {kind} copy at {}",
            self.describe(request, lane),
            self.code.place(step)
        )
    }

    #[cold]
    fn explain(&mut self, request: &Request, race: Race) -> String {
        let Conflict::Access(class) = race.conflict else {
            return self.explain_early_access(request, race.lane, race.earlier.step());
        };
        let (access, earlier) = (
            self.describe(request, race.lane),
            self.describe_earlier(request, &race),
        );
        let needed = self
            .ledger
            .order
            .scope_towards(self.times.block_of(race.earlier));
        if class.is_atomic && request.kind.is_atomic() {
            let is_narrow = |&step: &usize| {
                self.code.steps[step]
                    .atomicity()
                    .is_some_and(|it| it.scope < needed)
            };
            let step = Some(request.step)
                .filter(is_narrow)
                .unwrap_or(race.earlier.step());
            return format!(
                "race: {access}, and {earlier}, but the scope at {} is too narrow: these threads share only the {}",
                self.code.place(step),
                scope_name(needed)
            );
        }
        let gap = if needed == Scope::Device {
            "nothing to order them"
        } else {
            "no barrier between"
        };
        let hint = self
            .likely_cause(request, &race, needed)
            .map(|it| format!("; the likely cause is {it}"));
        format!(
            "race: {access}, and {earlier} with {gap}{}",
            hint.unwrap_or_default()
        )
    }

    fn describe_earlier(&self, request: &Request, race: &Race) -> String {
        let (thread, block) = (race.earlier.thread(), self.times.block_of(race.earlier));
        let verb = match race.conflict {
            Conflict::Access(class) if !class.writes => "read there",
            _ if request.kind == Kind::BarrierUse => "ran its init",
            _ => "wrote there",
        };
        let place = self.code.place(race.earlier.step());
        match block == self.threads.block {
            true => format!("thread {thread} {verb} at {place}"),
            false => format!("thread {thread} of block {block} {verb} at {place}"),
        }
    }

    /// Looks for a flag that was meant to order a race, among the atomics that this thread, or else
    /// its block, read last.
    fn likely_cause(&mut self, request: &Request, race: &Race, needed: Scope) -> Option<String> {
        let (thread, order) = (self.threads.index(race.lane), &self.ledger.order);
        let reads = self.ledger.atomic_reads.iter().flatten().copied();
        let mut reads: Vec<_> = reads
            .filter(|it| {
                it.record.is_since(order.birth()) && order.knows(thread, it.record, self.times)
            })
            .collect();
        reads.sort_by_key(|it| it.record.thread() != thread);
        reads
            .into_iter()
            .find_map(|read| self.flaw(request, read, race.earlier, needed))
    }

    /// What keeps `read` from ordering its thread after `earlier`, if it seems to be meant to.
    fn flaw(
        &mut self,
        request: &Request,
        read: AtomicRead,
        earlier: Record,
        needed: Scope,
    ) -> Option<String> {
        let (code, step) = (self.code, read.record.step());
        let (acquires, reader) = (
            code.steps[step].atomicity()?.ordering.acquires(),
            code.place(step),
        );
        let released = self.commons.releases(read.memory, self.global).scope_of(
            read.address,
            earlier,
            self.times,
        );
        let fences_after = |step: usize| {
            (step..code.steps.len()).filter(|&at| matches!(code.steps[at], Step::Fence(_)))
        };
        let how = |step: usize| {
            code.steps[step]
                .atomicity()
                .expect("it is an atomic or a fence")
        };
        let fence = fences_after(step)
            .take_while(|&at| at < request.step)
            .find(|&at| how(at).ordering.acquires());
        let narrow = |step| {
            format!(
                "too narrow a scope at {}: these threads share only the {}",
                code.place(step),
                scope_name(needed)
            )
        };
        if released >= Some(needed) {
            return match fence {
                _ if acquires => None,
                Some(fence) if how(fence).scope < needed => Some(narrow(fence)),
                _ => Some(format!("a missing acquire at {reader}")),
            };
        }

        // Others may have updated a counter since the earlier thread did, most likely at the same step.
        let flag = Request {
            kind: Kind::AtomicLoad,
            memory: read.memory,
            addresses: Row::splat(read.address as u64),
            bytes: read.bytes.into(),
            lanes: Lanes::only(0),
            ..*request
        };
        let write = self.shadows(&flag, |shadow, footprint, view| {
            let may_signal = |write: Record| {
                let is_same_block = view.times.block_of(write) == view.times.block_of(earlier);
                let is_counter = matches!(code.steps[write.step()], Step::Atomic(_));
                write.step() > earlier.step()
                    && (is_counter || (is_same_block && write.is_since(earlier.time())))
            };
            shadow.search(
                footprint,
                view.settled,
                |class| class.is_atomic && class.writes,
                may_signal,
            )
        });
        let write = write.err()?.earlier.step();
        let writer = code.place(write);
        if released.is_some() {
            let narrow_fence = fences_after(earlier.step())
                .take_while(|&at| at < write)
                .find(|&at| how(at).scope < needed);
            return Some(narrow(narrow_fence.unwrap_or(write)));
        }
        match (how(write).ordering.releases(), acquires || fence.is_some()) {
            (true, _) => None,
            (false, true) => Some(format!("a missing release at {writer}")),
            (false, false) => Some(format!(
                "a missing release at {writer} and a missing acquire at {reader}"
            )),
        }
    }
}

fn scope_name(scope: Scope) -> &'static str {
    match scope {
        Scope::Block => "block",
        Scope::Cluster => "cluster",
        Scope::Device | Scope::System => "device",
    }
}
