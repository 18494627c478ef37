//! Which accesses a proxy fence has ordered before a bulk copy.

use super::{Clock, Order, Record, Times};
use crate::lanes::Lanes;
use std::collections::VecDeque;
use warpkit_ir::WARP;

/// Older fences count as known to all, which may hide a missing fence but invents none.
const MOST_RECENT: usize = 4096;

/// The proxy fences of one block.
#[derive(Default)]
pub struct ProxyFences {
    /// What happens before the fences that every thread knows.
    settled: Clock,
    /// The other fences, each with what happens before it.
    recent: VecDeque<(Record, Clock)>,
}

impl ProxyFences {
    pub fn pass_block_barrier(&mut self) {
        self.settle(self.recent.len());
    }

    fn settle(&mut self, count: usize) {
        for (_, before) in self.recent.drain(..count) {
            self.settled.join(&before);
        }
    }
}

impl Order {
    pub fn proxy_fence(&mut self, warp: usize, lanes: Lanes, times: &mut Times) {
        let now = self.tick(times);
        for lane in lanes {
            let mut before = Clock::default();
            self.tell(warp, Lanes::only(lane), &mut before);
            let fence = Record::new(now, warp * WARP + lane, 0);
            self.proxy_fences.recent.push_back((fence, before));
        }
        let fences = &mut self.proxy_fences;
        fences.settle(fences.recent.len().saturating_sub(MOST_RECENT));
    }

    /// What happens before some proxy fence that `thread` knows.
    pub fn before_proxy_fences(&self, thread: usize, times: &Times) -> Clock {
        let mut all = self.proxy_fences.settled.clone();
        for (fence, before) in self.proxy_fences.recent.iter().rev() {
            if !all.knows(*fence, times) && self.knows(thread, *fence, times) {
                all.join(before);
            }
        }
        all
    }
}
