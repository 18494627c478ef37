//! `enumerate`.

use super::*;
use crate::{registers, tuning::Footprint};

/// See [`DeviceIterator::enumerate`].
#[derive(Clone, Copy, Value)]
#[must_use = "iterators are lazy"]
pub struct Enumerate<I> {
    base: I,
}

impl<I> Enumerate<I> {
    #[inline]
    pub(super) fn new(base: I) -> Self {
        Self { base }
    }
}

// SAFETY: it has the positions of its base, once that has no holes.
unsafe impl<I: DeviceIterator> DeviceIterator for Enumerate<I> {
    type Item = (usize, I::Item);
    type __Feed = Enumerate<I::__Dense>;
    type __Dense = Enumerate<I::__Dense>;
    const __BOUNDED: bool = I::__BOUNDED;

    fn __stream(&self) -> &Stream {
        self.base.__stream()
    }

    fn __extent(&self) -> Result<Extent> {
        self.base.__extent()
    }

    fn __feed(self, job: &mut Job) -> Result<Self::__Feed> {
        self.__dense(job)
    }

    fn __dense(self, job: &mut Job) -> Result<Self::__Dense> {
        self.base.__dense(job).map(Enumerate::new)
    }
}

// SAFETY: it makes no holes.
unsafe impl<I: IndexedDeviceIterator> IndexedDeviceIterator for Enumerate<I> {}

#[device]
impl<I: Feed> Feed for Enumerate<I> {
    type Element = (usize, I::Element);
    const READS: Footprint = I::READS;
    const HOLES: bool = false;

    #[inline(always)]
    fn positions(self) -> usize {
        self.base.positions()
    }

    #[inline(always)]
    unsafe fn element(self, at: usize) -> Option<Self::Element> {
        // SAFETY: the caller's promise.
        Some((at, payload(unsafe { self.base.element(at) })))
    }

    unsafe fn elements(self, runs: Runs, out: &mut [Option<Self::Element>]) {
        let items = registers(None, out.len());
        // SAFETY: the caller's promise.
        unsafe { self.base.elements(runs, items) };
        #[unroll]
        for at in 0..out.len() {
            out[at] = Some((runs.position(at), payload(items[at])));
        }
    }
}
