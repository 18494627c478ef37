//! `chain`.

use super::*;
use crate::tuning::Footprint;

/// See [`DeviceIterator::chain`].
#[derive(Clone, Copy, Value)]
#[must_use = "iterators are lazy"]
pub struct Chain<A, B> {
    front: A,
    back: B,
}

impl<A, B> Chain<A, B> {
    #[inline]
    pub(super) fn new(front: A, back: B) -> Self {
        Self { front, back }
    }
}

// SAFETY: it has the positions of one part, and then those of the other.
unsafe impl<A: DeviceIterator, B: DeviceIterator<Item = A::Item>> DeviceIterator for Chain<A, B> {
    type Item = A::Item;
    type __Feed = Chain<A::__Feed, B::__Feed>;
    type __Dense = Chain<A::__Dense, B::__Dense>;
    const __BOUNDED: bool = A::__BOUNDED && B::__BOUNDED;

    fn __stream(&self) -> &Stream {
        self.front.__stream()
    }

    fn __extent(&self) -> Result<Extent> {
        let (front, back) = (self.front.__extent()?, self.back.__extent()?);
        let bound = front.bound.saturating_add(back.bound);
        Error::within("items in a chain", bound, isize::MAX as usize)?;
        Ok(Extent {
            bound,
            exact: front.exact && back.exact,
        })
    }

    fn __feed(self, job: &mut Job) -> Result<Self::__Feed> {
        Ok(Chain::new(self.front.__feed(job)?, self.back.__feed(job)?))
    }

    fn __dense(self, job: &mut Job) -> Result<Self::__Dense> {
        Ok(Chain::new(
            self.front.__dense(job)?,
            self.back.__dense(job)?,
        ))
    }
}

// SAFETY: it makes no holes.
unsafe impl<A: IndexedDeviceIterator, B: IndexedDeviceIterator<Item = A::Item>>
    IndexedDeviceIterator for Chain<A, B>
{
}

#[device]
impl<A: Feed, B: Feed<Element = A::Element>> Feed for Chain<A, B> {
    type Element = A::Element;
    const READS: Footprint = A::READS.or(B::READS);
    const HOLES: bool = A::HOLES || B::HOLES;

    #[inline(always)]
    fn positions(self) -> usize {
        self.front.positions().saturating_add(self.back.positions())
    }

    #[inline(always)]
    unsafe fn element(self, at: usize) -> Option<A::Element> {
        let seam = self.front.positions();
        // SAFETY: the caller's promise.
        unsafe {
            if at < seam {
                self.front.element(at)
            } else {
                self.back.element(at - seam)
            }
        }
    }

    unsafe fn elements(self, runs: Runs, out: &mut [Option<A::Element>]) {
        let (seam, (start, end)) = (self.front.positions(), runs.ends());
        // SAFETY: the caller's promise, and each part is asked only for its own positions.
        unsafe {
            if end <= seam {
                self.front.elements(runs, out);
            } else if start >= seam {
                self.back.elements(runs.shifted(seam.wrapping_neg()), out);
            } else {
                #[unroll]
                for at in 0..out.len() {
                    out[at] = self.element(runs.position(at));
                }
            }
        }
    }
}
