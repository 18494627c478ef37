//! `zip`.

use super::*;
use crate::{Error, registers, tuning::Footprint};

/// See [`IndexedDeviceIterator::zip`].
#[derive(Clone, Copy, Value)]
#[must_use = "iterators are lazy"]
pub struct Zip<A, B> {
    left: A,
    right: B,
}

impl<A, B> Zip<A, B> {
    #[inline]
    pub(crate) fn new(left: A, right: B) -> Self {
        Self { left, right }
    }
}

// SAFETY: it has the positions that both sides have.
unsafe impl<A: IndexedDeviceIterator, B: IndexedDeviceIterator> DeviceIterator for Zip<A, B> {
    type Item = (A::Item, B::Item);
    type __Feed = Zip<A::__Dense, B::__Dense>;
    type __Dense = Self::__Feed;
    const __BOUNDED: bool = A::__BOUNDED || B::__BOUNDED;

    fn __stream(&self) -> &Stream {
        self.left.__stream()
    }

    fn __extent(&self) -> Result<Extent> {
        require_bound::<Self>()?;
        let (left, right) = (Extent::of(&self.left)?, Extent::of(&self.right)?);
        let exact = left.exact && right.exact;
        if exact {
            Error::same_length(left.bound, right.bound)?;
        }
        Ok(Extent {
            bound: left.bound.min(right.bound),
            exact,
        })
    }

    fn __feed(self, job: &mut Job) -> Result<Self::__Feed> {
        Ok(Zip::new(self.left.__dense(job)?, self.right.__dense(job)?))
    }

    fn __dense(self, job: &mut Job) -> Result<Self::__Dense> {
        self.__feed(job)
    }
}

// SAFETY: it makes no holes.
unsafe impl<A: IndexedDeviceIterator, B: IndexedDeviceIterator> IndexedDeviceIterator
    for Zip<A, B>
{
}

#[device]
impl<A: Feed, B: Feed> Feed for Zip<A, B> {
    type Element = (A::Element, B::Element);
    const READS: Footprint = A::READS.and(B::READS);
    const HOLES: bool = false;

    #[inline(always)]
    fn positions(self) -> usize {
        let (left, right) = (self.left.positions(), self.right.positions());
        // Inside an operator, a failure does not end the thread.
        op!(|| assert!(left == right, "the two sides of a `zip` differ in length"))();
        left.min(right)
    }

    #[inline(always)]
    unsafe fn element(self, at: usize) -> Option<Self::Element> {
        // SAFETY: the caller's promise.
        unsafe {
            Some((
                payload(self.left.element(at)),
                payload(self.right.element(at)),
            ))
        }
    }

    unsafe fn prefetch(self, start: usize, len: usize) {
        // SAFETY: the caller's promise.
        unsafe {
            self.left.prefetch(start, len);
            self.right.prefetch(start, len);
        }
    }

    unsafe fn elements(self, runs: Runs, out: &mut [Option<Self::Element>]) {
        let (left, right) = (registers(None, out.len()), registers(None, out.len()));
        // SAFETY: the caller's promise.
        unsafe {
            self.left.elements(runs, left);
            self.right.elements(runs, right);
        }
        #[unroll]
        for at in 0..out.len() {
            out[at] = Some((payload(left[at]), payload(right[at])));
        }
    }
}
