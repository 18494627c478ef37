//! Copies that go on while threads do other work, and split barriers.
//!
//! A copy moves its bytes at once. That is safe to do early, since touching them too soon is a finding.

use super::{Executor, Flow};
use crate::{
    decode::{Pointer, Route, Transport},
    lanes::Lanes,
    memory::{BARRIER_BYTES, Kind, Request, SplitBarriers},
    registers::RowId,
    warp::Wait,
};
use warpkit_ir::WARP;

/// The most arrivals that a split barrier can count.
const MOST_ARRIVALS: u64 = (1 << 20) - 1;

/// One warp's copies that their own threads have yet to wait for.
#[derive(Clone, Default)]
pub struct Flights {
    copies: Vec<Flight>,
    /// How many batches each lane has made.
    batches: [u64; WARP],
}

#[derive(Clone)]
struct Flight {
    /// What it reads and what it writes, in the lanes that have not waited.
    ends: [Request; 2],
    /// For each lane, how many batches came before this one's.
    batch: [u64; WARP],
}

impl Flights {
    pub fn oldest_step(&self) -> Option<usize> {
        self.copies.first().map(|copy| copy.ends[0].step)
    }
}

impl Executor<'_, '_> {
    pub(super) fn transport(
        &mut self,
        transport: &Transport,
        at: usize,
        lanes: Lanes,
    ) -> Result<Flow, String> {
        let warp = self.threads.warp;
        let barrier_request = |kind, barrier| self.request(kind, barrier, BARRIER_BYTES, at, lanes);
        match *transport {
            // A prefetch moves nothing, and so has no races.
            Transport::Prefetch(from) => {
                _ = self
                    .global
                    .admit(&self.request(Kind::Prefetch, from, 1, at, lanes))?
            }
            Transport::BulkPrefetch { from, bytes } => {
                for lane in lanes {
                    let bytes = self.size(bytes, lane);
                    self.global.admit(&self.request(
                        Kind::BulkSource,
                        from,
                        bytes,
                        at,
                        Lanes::only(lane),
                    ))?;
                }
            }
            Transport::AsyncLoad(route) => {
                let ends = self.copy([Kind::AsyncSource, Kind::AsyncTarget], route, at, lanes)?;
                self.take_off(ends);
            }
            Transport::AsyncCommit => {
                lanes.each(|lane| self.ledger.flights[warp].batches[lane] += 1)
            }
            Transport::AsyncWait { pending } => {
                let batches = self.ledger.flights[warp].batches;
                self.land(Kind::AsyncSource, |copy| {
                    lanes.such_that(|lane| copy.batch[lane] + u64::from(pending) < batches[lane])
                })?;
            }
            Transport::BulkLoad(route, barrier) => {
                for lane in lanes {
                    self.bulk_load(route, barrier, at, lane)?;
                }
            }
            Transport::BulkStore(route) => {
                for lane in lanes {
                    let ends = self.copy(
                        [Kind::BulkSource, Kind::BulkTarget],
                        route,
                        at,
                        Lanes::only(lane),
                    )?;
                    *self.changes += 1;
                    self.take_off(ends);
                }
            }
            Transport::BulkStoreWait => self.land(Kind::BulkSource, |_| lanes)?,
            Transport::ProxyFence => self.ledger.order.proxy_fence(warp, lanes, self.times),
            Transport::BarrierInit { barrier, count } => {
                self.init_barriers(&barrier_request(Kind::BarrierInit, barrier), count)?
            }
            Transport::BarrierArrive(barrier) => {
                let request = barrier_request(Kind::BarrierUse, barrier);
                self.admit(&request)?;
                self.arrive(&request)?;
                return Ok(Flow::NextOrPause);
            }
            Transport::BarrierWait { barrier, parity } => {
                return self.wait_for_phase(&barrier_request(Kind::BarrierUse, barrier), parity);
            }
            Transport::BarrierInvalidate(barrier) => {
                self.invalidate_barriers(&barrier_request(Kind::BarrierInvalidate, barrier))?
            }
        }
        Ok(Flow::Next)
    }

    fn size(&self, bytes: RowId, lane: usize) -> usize {
        self.registers[bytes].0[lane] as u32 as usize
    }

    /// Checks and makes a copy whose size is the same in all of `lanes`, and gives its two ends.
    fn copy(
        &mut self,
        [source, target]: [Kind; 2],
        route: Route,
        at: usize,
        lanes: Lanes,
    ) -> Result<[Request; 2], String> {
        let bytes = self.size(route.bytes, lanes.lowest());
        let ends = [(source, route.from), (target, route.to)]
            .map(|(kind, end)| self.request(kind, end, bytes, at, lanes));
        let (from, to) = (self.admit(&ends[0])?, self.admit(&ends[1])?);
        if source.is_bulk() {
            ends.iter().try_for_each(|end| self.check_proxy(end))?;
        }
        from.copy_to(&to);
        Ok(ends)
    }

    fn take_off(&mut self, ends: [Request; 2]) {
        ends.iter().for_each(|end| self.hold(end));
        let flights = &mut self.ledger.flights[self.threads.warp];
        flights.copies.push(Flight {
            ends,
            batch: flights.batches,
        });
    }

    /// Ends the copies of one `kind` of source in the lanes that `done` gives for each.
    fn land(&mut self, kind: Kind, done: impl Fn(&Flight) -> Lanes) -> Result<(), String> {
        let mut copies = std::mem::take(&mut self.ledger.flights[self.threads.warp].copies);
        for copy in copies.iter_mut().filter(|copy| copy.ends[0].kind == kind) {
            let lanes = done(copy) & copy.ends[0].lanes;
            if lanes.is_empty() {
                continue;
            }
            for end in &mut copy.ends {
                let ended = Request { lanes, ..*end };
                end.lanes = end.lanes - lanes;
                self.let_go(&ended);
                // Others must be ordered after this wait, and not merely after the start.
                self.admit(&ended)?;
            }
        }
        copies.retain(|copy| !copy.ends[0].lanes.is_empty());
        self.ledger.flights[self.threads.warp].copies = copies;
        Ok(())
    }

    fn hold(&mut self, end: &Request) {
        _ = self.shadows(end, |shadow, footprint, view| {
            shadow.hold(end, footprint, view.order.now());
            Ok(())
        });
    }

    fn let_go(&mut self, end: &Request) {
        _ = self.shadows(end, |shadow, footprint, _| {
            shadow.let_go(footprint);
            Ok(())
        });
    }

    fn bulk_load(
        &mut self,
        route: Route,
        barrier: Pointer,
        at: usize,
        lane: usize,
    ) -> Result<(), String> {
        let barrier = self.request(
            Kind::BarrierUse,
            barrier,
            BARRIER_BYTES,
            at,
            Lanes::only(lane),
        );
        self.admit(&barrier)?;
        let [from, to] = self.copy(
            [Kind::BulkSource, Kind::BulkTarget],
            route,
            at,
            barrier.lanes,
        )?;
        self.hold(&from);
        self.barriers()
            .start_load(from, to.range(lane), barrier.address(lane));
        self.arrive(&barrier)
    }

    fn barriers(&mut self) -> &mut SplitBarriers {
        &mut self.commons.shared[usize::from(self.rank)].barriers
    }

    fn init_barriers(&mut self, request: &Request, count: RowId) -> Result<(), String> {
        self.admit(request)?;
        for lane in request.lanes {
            let count = self.registers[count].0[lane];
            if !(1..=MOST_ARRIVALS).contains(&count) {
                return Err(format!(
                    "{} with a count of {count}, which must be from 1 to {MOST_ARRIVALS}",
                    self.describe(request, lane)
                ));
            }
            self.barriers().init(request.address(lane), count as u32);
        }
        self.ledger
            .order
            .proxy_fence(self.threads.warp, request.lanes, self.times);
        Ok(())
    }

    fn invalidate_barriers(&mut self, request: &Request) -> Result<(), String> {
        self.admit(request)?;
        for lane in request.lanes {
            self.barriers()
                .invalidate(request.address(lane))
                .map_err(|step| {
                    format!(
                        "{}, but no thread has waited for its bulk copy at {}",
                        self.describe(request, lane),
                        self.code.place(step)
                    )
                })?;
        }
        Ok(())
    }

    /// `request` has been admitted.
    fn arrive(&mut self, request: &Request) -> Result<(), String> {
        for (address, lanes) in request.by_address() {
            let barriers = &mut self.commons.shared[usize::from(self.rank)].barriers;
            barriers
                .arrive(address, request, lanes, &mut self.ledger.order, self.times)
                .map_err(|(lane, step)| {
                    format!(
                        "{}, but no thread has waited for its last phase, which ended at {}",
                        self.describe(request, lane),
                        self.code.place(step)
                    )
                })?;
        }
        Ok(())
    }

    fn wait_for_phase(&mut self, request: &Request, parity: RowId) -> Result<Flow, String> {
        let parities = &self.registers[parity];
        if let Some(lane) = request.lanes.search(|lane| parities.0[lane] > 1) {
            return Err(format!(
                "{} with a parity of {}, which must be 0 or 1",
                self.describe(request, lane),
                parities.0[lane]
            ));
        }
        let (odd, mut waiting, mut finished) = (parities.votes(), request.lanes, Vec::new());
        self.admit(request)?;
        let barriers = &mut self.commons.shared[usize::from(self.rank)].barriers;
        for (address, lanes) in request.by_address() {
            waiting = waiting
                - barriers.wait(
                    address,
                    (self.threads.warp, lanes),
                    odd,
                    &mut self.ledger.order,
                    &mut finished,
                );
        }
        finished.iter().for_each(|source| self.let_go(source));
        Ok(Flow::Wait(Wait::Phase, waiting))
    }
}
