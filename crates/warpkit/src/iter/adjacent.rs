//! `adjacent`.

use super::*;
use crate::{registers, tuning::Footprint};

/// See [`DeviceIterator::adjacent`].
#[derive(Clone, Copy, Value)]
#[must_use = "iterators are lazy"]
pub struct Adjacent<I> {
    pub(crate) base: I,
}

impl<I> Adjacent<I> {
    #[inline]
    pub(crate) fn new(base: I) -> Self {
        Self { base }
    }
}

// SAFETY: it has the positions of its base, once that has no holes.
unsafe impl<I: DeviceIterator> DeviceIterator for Adjacent<I> {
    type Item = (Option<I::Item>, I::Item);
    type __Feed = Adjacent<I::__Dense>;
    type __Dense = Self::__Feed;
    const __BOUNDED: bool = I::__BOUNDED;

    fn __stream(&self) -> &Stream {
        self.base.__stream()
    }

    fn __extent(&self) -> Result<Extent> {
        self.base.__extent()
    }

    fn __feed(self, job: &mut Job) -> Result<Self::__Feed> {
        self.base.__dense(job).map(Adjacent::new)
    }

    fn __dense(self, job: &mut Job) -> Result<Self::__Dense> {
        self.__feed(job)
    }
}

// SAFETY: it makes no holes.
unsafe impl<I: IndexedDeviceIterator> IndexedDeviceIterator for Adjacent<I> {}

/// # Safety
/// The feed has position `at`.
#[device]
#[inline(always)]
unsafe fn before<F: Feed>(feed: F, at: usize) -> Option<F::Element> {
    // SAFETY: the caller's promise. Reading the first element again takes no branch.
    (at > 0).then_some(payload(unsafe { feed.element(at.saturating_sub(1)) }))
}

#[device]
impl<I: Feed> Feed for Adjacent<I> {
    type Element = (Option<I::Element>, I::Element);
    const READS: Footprint = I::READS;
    const HOLES: bool = false;

    #[inline(always)]
    fn positions(self) -> usize {
        self.base.positions()
    }

    #[inline(always)]
    unsafe fn element(self, at: usize) -> Option<Self::Element> {
        // SAFETY: the caller's promise.
        Some(unsafe { (before(self.base, at), payload(self.base.element(at))) })
    }

    unsafe fn elements(self, runs: Runs, out: &mut [Option<Self::Element>]) {
        let items = registers(None, out.len());
        // SAFETY: the caller's promise.
        unsafe { self.base.elements(runs, items) };
        #[unroll]
        for at in 0..out.len() {
            // Past the end of a tile, a run repeats the last position, and so must repeat its pair.
            let earlier = if runs.is_full() & (at % runs.width() > 0) {
                Some(payload(items[at - 1]))
            } else {
                // SAFETY: as above.
                unsafe { before(self.base, runs.position(at)) }
            };
            out[at] = Some((earlier, payload(items[at])));
        }
    }
}
