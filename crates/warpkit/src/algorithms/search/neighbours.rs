//! Whether each item is in order with the one before it.

use crate::{
    Compare, Result, Stream, Value, device,
    device::Job,
    iter::{DeviceIterator, Extent, Feed, Runs},
    lang::{order::Verdict, raw::*},
    tuning::Footprint,
};

#[derive(Clone, Copy, Value)]
pub(super) struct InOrder<I, C> {
    pub base: I,
    pub compare: C,
}

// SAFETY: it has the positions of its base, once that has no holes.
unsafe impl<I: DeviceIterator, C: Compare<I::Item>> DeviceIterator for InOrder<I, C> {
    type Item = bool;
    type __Feed = InOrder<I::__Dense, C>;
    type __Dense = Self::__Feed;

    fn __stream(&self) -> &Stream {
        self.base.__stream()
    }

    fn __extent(&self) -> Result<Extent> {
        self.base.__extent()
    }

    fn __feed(self, job: &mut Job) -> Result<Self::__Feed> {
        Ok(InOrder {
            base: self.base.__dense(job)?,
            compare: self.compare,
        })
    }

    fn __dense(self, job: &mut Job) -> Result<Self::__Dense> {
        self.__feed(job)
    }
}

#[device]
impl<I: Feed, C: Compare<I::Element>> Feed for InOrder<I, C> {
    type Element = bool;
    const READS: Footprint = I::READS;
    const HOLES: bool = false;

    #[inline(always)]
    fn positions(self) -> usize {
        self.base.positions()
    }

    #[inline(always)]
    unsafe fn element(self, at: usize) -> Option<bool> {
        // SAFETY: the caller's promise.
        let (earlier, item) = unsafe {
            (
                self.base.element(at.saturating_sub(1)),
                self.base.element(at),
            )
        };
        Some(at == 0 || !(self.compare)(payload(item), payload(earlier)).is_before())
    }

    unsafe fn elements(self, runs: Runs, out: &mut [Option<bool>]) {
        let (items, earlier) = (registers(None, out.len()), registers(None, out.len()));
        // SAFETY: the caller's promise.
        unsafe { self.base.elements(runs, items) };
        #[unroll]
        for at in 0..out.len() {
            earlier[at] = if at % runs.width() == 0 {
                // SAFETY: as above.
                unsafe { self.base.element(runs.position(at).saturating_sub(1)) }
            } else {
                items[at - 1]
            };
        }
        #[unroll]
        for at in 0..out.len() {
            let has_earlier = runs.has(at) & ((at % runs.width() > 0) | (runs.position(at) > 0));
            out[at] = Some(
                !has_earlier
                    || !(self.compare)(payload(items[at]), payload(earlier[at])).is_before(),
            );
        }
    }
}
