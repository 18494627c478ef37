//! Feeds of where runs start and end.

use crate::{
    Relation, Value,
    algorithms::segments::places::Limit,
    device,
    iter::{Feed, Runs},
    lang::raw::{payload, select},
    op, registers,
    tuning::Footprint,
};

/// Whether each key is the first of its run, or if `LAST`, the last.
#[derive(Clone, Copy, Value)]
pub(super) struct Edges<F, R, const LAST: bool> {
    pub keys: F,
    pub same: R,
    pub limit: Limit,
}

#[device]
impl<F: Feed, R: Relation<F::Element>, const LAST: bool> Edges<F, R, LAST> {
    /// The key beside position `at`, unless that is at the edge of all keys.
    ///
    /// # Safety
    /// There is a key at `at`.
    #[inline(always)]
    unsafe fn beside(self, at: usize) -> (bool, F::Element) {
        let exists = select(LAST, at + 1 < self.keys.positions(), at > 0);
        let other = select(LAST, at + exists as usize, at.saturating_sub(1));
        // SAFETY: the caller's promise.
        (exists, payload(unsafe { self.keys.element(other) }))
    }

    #[inline(always)]
    fn is_edge(self, key: F::Element, (exists, other): (bool, F::Element)) -> bool {
        !exists || !(self.same)(select(LAST, key, other), select(LAST, other, key))
    }
}

#[device]
impl<F: Feed, R: Relation<F::Element>, const LAST: bool> Feed for Edges<F, R, LAST> {
    type Element = bool;
    const READS: Footprint = F::READS;
    const HOLES: bool = false;

    #[inline(always)]
    fn positions(self) -> usize {
        let len = self.keys.positions();
        let agree = (self.limit.bound == Limit::NONE) | (self.limit.get() == len);
        // Inside an operator, a failure does not end the thread.
        op!(|| assert!(agree, "the keys of runs and their items differ in length"))();
        select(agree, len, 0)
    }

    #[inline(always)]
    unsafe fn element(self, at: usize) -> Option<bool> {
        // SAFETY: the caller's promise.
        Some(unsafe { self.is_edge(payload(self.keys.element(at)), self.beside(at)) })
    }

    unsafe fn prefetch(self, start: usize, len: usize) {
        // SAFETY: the caller's promise.
        unsafe {
            self.keys.prefetch(start, len);
        }
    }

    unsafe fn elements(self, runs: Runs, out: &mut [Option<bool>]) {
        let (keys, width) = (registers(None, out.len()), runs.width());
        let outer = registers(None, out.len() / width);
        // SAFETY: the caller's promise.
        unsafe {
            self.keys.elements(runs, keys);
            #[unroll]
            for row in 0..outer.len() {
                let edge = row * width + select(LAST, width - 1, 0);
                outer[row] = Some(self.beside(runs.position(edge)));
            }
        }
        #[unroll]
        for at in 0..out.len() {
            let (mut other, next) = (
                payload(outer[at / width]),
                select(LAST, at + 1, at.wrapping_sub(1)),
            );
            if next / width == at / width {
                // Past the end of a tile, the outer key is the one beside its last.
                other = select(runs.has(at.max(next)), (true, payload(keys[next])), other);
            }
            let key = payload(keys[at]);
            out[at] = Some(!runs.has(at) || self.is_edge(key, other));
        }
    }
}

/// A zero, and then the items of a feed: the offsets of segments, given their ends.
#[doc(hidden)]
#[derive(Clone, Copy, Value)]
pub struct FromZero<F>(pub(super) F);

#[device]
impl<F: Feed<Element = usize>> Feed for FromZero<F> {
    type Element = usize;
    const READS: Footprint = F::READS;
    const HOLES: bool = false;

    #[inline(always)]
    fn positions(self) -> usize {
        self.0.positions() + 1
    }

    #[inline(always)]
    unsafe fn element(self, at: usize) -> Option<usize> {
        if at == 0 {
            return Some(0);
        }
        // SAFETY: the caller's promise.
        Some(payload(unsafe { self.0.element(at - 1) }))
    }
}
