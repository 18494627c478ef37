//! Memory that a stream keeps between calls, so that a warm call is one launch and nothing else.
//!
//! A graph gets fresh memory instead, zeroed inside the graph, since a replay cannot change its epoch.

use super::{Allocation, Job, Region, Stream, lock};
use crate::Result;
use std::sync::Arc;

#[derive(Default)]
pub(super) struct Workspace {
    /// All zero between kernels.
    counters: Option<Arc<Allocation>>,
    /// Words tagged with epochs up to `epoch`.
    board: Option<Arc<Allocation>>,
    epoch: u32,
}

impl Stream {
    pub(super) fn discard_workspace(&self) {
        *lock(&self.0.workspace) = Workspace::default();
    }
}

impl Job {
    /// Zeroed counters, which the kernel must leave zero, and a board of 8-byte words, none of
    /// which has the returned epoch in its upper half.
    pub(crate) fn workspace(
        &mut self,
        counter_bytes: usize,
        board_bytes: usize,
    ) -> Result<(Region, Region, u32)> {
        if self.is_captured() || self.stream().cuda().is_some_and(|it| it.is_per_thread()) {
            let start = counter_bytes.next_multiple_of(32);
            let all = self.scratch(start + board_bytes)?;
            self.zero(all)?;
            return Ok((all.part(0, counter_bytes), all.part(start, board_bytes), 1));
        }
        let mut kept = lock(&self.stream().0.workspace);
        if kept.epoch == u32::MAX {
            (kept.board, kept.epoch) = (None, 0);
        }
        kept.epoch += 1;
        let counters = self.at_least(&mut kept.counters, counter_bytes)?;
        let (board, epoch) = (self.at_least(&mut kept.board, board_bytes)?, kept.epoch);
        drop(kept);
        Ok((
            self.hold(counters).part(0, counter_bytes),
            self.hold(board).part(0, board_bytes),
            epoch,
        ))
    }

    fn at_least(
        &self,
        kept: &mut Option<Arc<Allocation>>,
        bytes: usize,
    ) -> Result<Arc<Allocation>> {
        let old = kept.as_ref().map(|it| it.bytes);
        if old.is_none_or(|old| old < bytes) {
            let grown = self.allocate(bytes.max(old.unwrap_or(0) / 2 * 3))?;
            self.zero(grown.region(self.stream()))?;
            *kept = Some(grown);
        }
        Ok(kept.clone().expect("filled above"))
    }
}
