//! How atomics and fences pass knowledge on.
//!
//! A release is filed under each scope that it reaches, and an acquire looks under each that it
//! reaches. So the two meet only if the scope of each includes the other's thread.

use super::{Clock, Order, Record, Times};
use crate::{decode::Atomicity, lanes::Lanes};
use std::collections::BTreeMap;
use warpkit_ir::{Scope, WARP};

const SCOPES: [Scope; 3] = [Scope::Block, Scope::Cluster, Scope::Device];

/// One block, one cluster or the device.
type Domain = (Scope, u32);

/// What the release sequences in one memory carry, by address.
#[derive(Default)]
pub struct Releases(BTreeMap<usize, BTreeMap<Domain, Clock>>);

impl Releases {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Ends the sequence at `address`, as a store does and a read-modify-write does not.
    pub fn end(&mut self, address: usize) {
        self.0.remove(&address);
    }

    fn open(&mut self, address: usize, domain: Domain) -> &mut Clock {
        self.0
            .entry(address)
            .or_default()
            .entry(domain)
            .or_default()
    }

    /// The widest scope at which `record` has been released at `address`.
    pub fn scope_of(&self, address: usize, record: Record, times: &Times) -> Option<Scope> {
        let carriers = self
            .0
            .get(&address)?
            .iter()
            .filter(|(_, clock)| clock.knows(record, times));
        carriers.map(|(domain, _)| domain.0).max()
    }
}

impl Order {
    /// `lanes` read the atomic at `address`. `may_fence` says that a fence may acquire it later.
    pub fn read_atomic(
        &mut self,
        (warp, lanes): (usize, Lanes),
        (releases, address): (&Releases, usize),
        how: Atomicity,
        may_fence: bool,
    ) {
        let Some(released) = releases.0.get(&address) else {
            return;
        };
        for scope in up_to(how.scope) {
            match released.get(&self.domain(scope)) {
                Some(clock) if how.ordering.acquires() => self.acquire(warp, lanes, clock),
                Some(clock) if may_fence => lanes.for_each(|lane| {
                    self.thread(warp * WARP + lane).observed[scope as usize].join(clock);
                }),
                _ => {}
            }
        }
    }

    /// A lane writes the atomic at `address`. Of its scopes, only those in `in_use` can matter.
    pub fn write_atomic(
        &mut self,
        (warp, lane): (usize, usize),
        (releases, address): (&mut Releases, usize),
        how: Atomicity,
        in_use: &[Scope],
        times: &mut Times,
    ) {
        for &scope in in_use.iter().filter(|&&scope| scope <= how.scope) {
            let domain = self.domain(scope);
            if how.ordering.releases() {
                self.release(
                    warp,
                    Lanes::only(lane),
                    releases.open(address, domain),
                    times,
                );
            } else if let Some(thread) = self.threads.get(warp * WARP + lane)
                && !thread.fenced[scope as usize].is_empty()
            {
                releases
                    .open(address, domain)
                    .join(&thread.fenced[scope as usize]);
            }
        }
    }

    /// False only if no thread has passed a fence.
    pub fn may_have_fenced(&self) -> bool {
        !self.threads.is_empty()
    }

    pub fn fence(&mut self, warp: usize, lanes: Lanes, how: Atomicity, times: &mut Times) {
        self.tick(times);
        for lane in lanes {
            let thread = warp * WARP + lane;
            if how.ordering.acquires() {
                for scope in up_to(how.scope) {
                    let seen = std::mem::take(&mut self.thread(thread).observed[scope as usize]);
                    self.acquire(warp, Lanes::only(lane), &seen);
                }
            }
            if how.ordering.releases() {
                let mut known = Clock::default();
                self.tell(warp, Lanes::only(lane), &mut known);
                self.thread(thread).fenced[..=how.scope as usize].fill(known);
            }
        }
    }

    fn domain(&self, scope: Scope) -> Domain {
        match scope {
            Scope::Block => (scope, self.block),
            Scope::Cluster => (scope, self.block / self.cluster_blocks),
            Scope::Device | Scope::System => (Scope::Device, 0),
        }
    }
}

fn up_to(widest: Scope) -> impl Iterator<Item = Scope> {
    SCOPES.into_iter().filter(move |&scope| scope <= widest)
}
