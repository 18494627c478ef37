//! `skip`, `step_by` and `rev`, which only move positions.

use super::{take::HeldLength, *};
use crate::{num::Divisor, tuning::Footprint};

/// See [`DeviceIterator::skip`].
#[derive(Clone, Copy, Value)]
#[must_use = "iterators are lazy"]
pub struct Skip<I, N> {
    base: I,
    len: N,
}

/// See [`DeviceIterator::step_by`].
#[derive(Clone, Copy, Value)]
#[must_use = "iterators are lazy"]
pub struct StepBy<I> {
    base: I,
    /// `None` for a step of 0.
    step: Option<Divisor<usize>>,
}

/// See [`DeviceIterator::rev`].
#[derive(Clone, Copy, Value)]
#[must_use = "iterators are lazy"]
pub struct Rev<I> {
    base: I,
}

impl<I: DeviceIterator, N: HeldLength> Skip<I, N> {
    #[inline]
    pub(super) fn new(base: I, len: N) -> Self {
        Self { base, len }
    }

    fn extent(&self, base: Extent) -> Result<Extent> {
        Ok(Extent {
            bound: base.bound.saturating_sub(self.len.on_host().unwrap_or(0)),
            exact: base.exact && N::ON_HOST,
        })
    }
}

impl<I: DeviceIterator> StepBy<I> {
    #[inline]
    pub(super) fn new(base: I, step: usize) -> Self {
        let step = Divisor::new(step);
        Self { base, step }
    }

    fn extent(&self, base: Extent) -> Result<Extent> {
        let cause = "the step of `step_by` is 0";
        let step = self.step.ok_or(Error::Invalid { cause })?;
        Ok(Extent {
            bound: base.bound.div_ceil(step.get()),
            ..base
        })
    }
}

impl<I: DeviceIterator> Rev<I> {
    #[inline]
    pub(super) fn new(base: I) -> Self {
        Self { base }
    }

    fn extent(&self, base: Extent) -> Result<Extent> {
        Ok(base)
    }
}

macro_rules! adaptors {
    ($($name:ident<I $(, $N:ident)?> { $($field:ident)? };)*) => {$(
        // SAFETY: its positions are some of those of its base, once that has no holes.
        unsafe impl<I: DeviceIterator $(, $N: HeldLength)?> DeviceIterator for $name<I $(, $N)?> {
            type Item = I::Item;
            type __Feed = $name<I::__Dense $(, $N)?>;
            type __Dense = Self::__Feed;
            const __BOUNDED: bool = I::__BOUNDED;

            fn __stream(&self) -> &Stream {
                self.base.__stream()
            }

            fn __extent(&self) -> Result<Extent> {
                self.extent(self.base.__extent()?)
            }

            fn __feed(self, job: &mut Job) -> Result<Self::__Feed> {
                Ok($name { base: self.base.__dense(job)?, $($field: self.$field)? })
            }

            fn __dense(self, job: &mut Job) -> Result<Self::__Dense> {
                self.__feed(job)
            }
        }

        // SAFETY: it makes no holes.
        unsafe impl<I: IndexedDeviceIterator $(, $N: HeldLength)?> IndexedDeviceIterator for $name<I $(, $N)?> {}
    )*};
}
adaptors! {
    Skip<I, N> { len };
    StepBy<I> { step };
    Rev<I> {};
}

#[device]
impl<I: Feed, N: HeldLength> Feed for Skip<I, N> {
    type Element = I::Element;
    const READS: Footprint = I::READS;
    const HOLES: bool = false;

    #[inline(always)]
    fn positions(self) -> usize {
        self.base.positions().saturating_sub(value_of(self.len))
    }

    #[inline(always)]
    unsafe fn element(self, at: usize) -> Option<I::Element> {
        // SAFETY: the caller's promise.
        unsafe { self.base.element(value_of(self.len) + at) }
    }

    unsafe fn elements(self, runs: Runs, out: &mut [Option<I::Element>]) {
        // SAFETY: the caller's promise.
        unsafe { self.base.elements(runs.shifted(value_of(self.len)), out) }
    }
}

#[device]
impl<I: Feed> Feed for StepBy<I> {
    type Element = I::Element;
    const READS: Footprint = I::READS;
    const HOLES: bool = false;

    #[inline(always)]
    fn positions(self) -> usize {
        let (len, has_step) = (self.base.positions(), self.step.is_some());
        // A kernel's `Source` is not checked by the host. In an operator, this ends no thread.
        op!(|| assert!(has_step, "the step of `step_by` is 0"))();
        if has_step & (len > 0) {
            payload(self.step).div(len - 1) + 1
        } else {
            0
        }
    }

    #[inline(always)]
    unsafe fn element(self, at: usize) -> Option<I::Element> {
        // SAFETY: the caller's promise.
        unsafe { self.base.element(at * payload(self.step).get()) }
    }
}

#[device]
impl<I: Feed> Feed for Rev<I> {
    type Element = I::Element;
    const READS: Footprint = I::READS;
    const HOLES: bool = false;

    #[inline(always)]
    fn positions(self) -> usize {
        self.base.positions()
    }

    #[inline(always)]
    unsafe fn element(self, at: usize) -> Option<I::Element> {
        // SAFETY: the caller's promise.
        unsafe { self.base.element(self.base.positions() - 1 - at) }
    }

    unsafe fn elements(self, runs: Runs, out: &mut [Option<I::Element>]) {
        let last = self.base.positions() - 1;
        #[unroll]
        for at in 0..out.len() {
            // SAFETY: the caller's promise.
            out[at] = unsafe { self.base.element(last - runs.position(at)) };
        }
    }
}
