//! Instructions that reach the other blocks of a cluster.

use super::{Executor, Flow};
use crate::{
    lanes::{Lanes, Row},
    memory::{Memory, Request},
    order::Record,
    registers::RowId,
    warp::Wait,
};

/// Above this bit, a cluster address has one more than its rank, or zero for the thread's own block.
const RANK_SHIFT: u32 = 24;

impl Executor<'_, '_> {
    pub(super) fn map_shared(
        &self,
        address: RowId,
        rank: RowId,
        lanes: Lanes,
    ) -> Result<Row, String> {
        let (addresses, ranks, blocks) = (
            &self.registers[address].0,
            &self.registers[rank].0,
            self.code.cluster_blocks,
        );
        if let Some(lane) = lanes.search(|lane| ranks[lane] >= blocks as u64) {
            return Err(format!(
                "bad rank: {} asks for the shared memory of rank {}, in a cluster of {blocks}",
                self.threads.name(lane),
                ranks[lane]
            ));
        }
        Ok(Row::from_fn(|lane| {
            addresses[lane].wrapping_add(ranks[lane].wrapping_add(1) << RANK_SHIFT)
                & u64::from(u32::MAX)
        }))
    }

    /// Splits a request with cluster addresses into requests for one block's memory each.
    pub(super) fn by_block(&self, whole: &Request) -> Vec<Request> {
        // An address with no such rank stays as it is, and so is out of bounds.
        let tag = |lane| {
            Some(whole.addresses.0[lane] >> RANK_SHIFT)
                .filter(|&it| it <= self.code.cluster_blocks as u64)
                .unwrap_or(0)
        };
        let part = |(tag, lanes): (u64, Lanes)| Request {
            memory: Memory::Shared(tag.checked_sub(1).map_or(self.rank, |rank| rank as u8)),
            addresses: Row::from_fn(|lane| whole.addresses.0[lane].wrapping_sub(tag << RANK_SHIFT)),
            lanes,
            ..*whole
        };
        whole.lanes.runs(tag).map(part).collect()
    }

    /// Checks that the block of another `rank` is there, and notes the access for its end to check.
    pub(super) fn visit(&mut self, rank: u8, request: &Request) -> Result<(), String> {
        let (host, order) = (
            &mut self.commons.shared[usize::from(rank)],
            &self.ledger.order,
        );
        for lane in request.lanes {
            let thread = self.threads.index(lane);
            if host.has_ended {
                return Err(format!("{}, which has ended", host.describe(request, lane)));
            }
            if !order.knows(thread, Record::new(host.birth, 0, 0), self.times) {
                return Err(format!(
                    "{}, which may not have started: no cluster barrier comes first",
                    host.describe(request, lane)
                ));
            }
            host.visits.insert(
                (self.threads.block, thread),
                Record::new(order.now(), thread, request.step),
            );
        }
        Ok(())
    }

    pub(super) fn arrive_at_cluster(&mut self, lanes: Lanes, releases: bool) -> Result<(), String> {
        if let Some(lane) = (lanes & (self.warp.arrived | self.warp.cleared)).next() {
            return Err(format!(
                "{} arrives at the cluster barrier again, without having waited",
                self.threads.name(lane)
            ));
        }
        self.warp.arrived |= lanes;
        if !releases {
            self.ledger.order.announce(&mut self.commons.gathered);
            return Ok(());
        }
        self.ledger.order.release(
            self.threads.warp,
            lanes,
            &mut self.commons.gathered,
            self.times,
        );
        Ok(())
    }

    pub(super) fn wait_for_cluster(&mut self, lanes: Lanes) -> Result<Flow, String> {
        if let Some(lane) = (lanes - self.warp.arrived - self.warp.cleared).next() {
            return Err(format!(
                "deadlock: {} waits at the cluster barrier, without having arrived",
                self.threads.name(lane)
            ));
        }
        let passed = lanes & self.warp.cleared;
        self.warp.cleared = self.warp.cleared - passed;
        self.ledger
            .order
            .acquire(self.threads.warp, passed, &self.commons.released);
        Ok(Flow::Wait(Wait::Cluster, lanes - passed))
    }
}
