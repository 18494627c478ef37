//! `take`, and with it items in scratch whose number only the device knows.

use super::*;
use crate::{
    Scalar,
    lang::{Argument, Ptr, trace::Val},
    memory::Deferred,
    tuning::Footprint,
};

/// See [`DeviceIterator::take`].
#[derive(Clone, Copy, Value)]
#[must_use = "iterators are lazy"]
pub struct Take<I, N> {
    base: I,
    len: N,
}

impl<I, N> Take<I, N> {
    #[inline]
    pub(crate) fn new(base: I, len: N) -> Self {
        Self { base, len }
    }
}

/// A number of items: a `usize`, or a `&Scalar<usize>`. Only warpkit implements it.
pub trait Length {
    #[doc(hidden)]
    type __Held: HeldLength;
    #[doc(hidden)]
    fn __held(self) -> Self::__Held;
}

impl Length for usize {
    type __Held = usize;

    fn __held(self) -> usize {
        self
    }
}

impl<'a> Length for &'a Scalar<usize> {
    type __Held = Deferred<'a, usize>;

    fn __held(self) -> Self::__Held {
        self.__capture()
    }
}

/// A length that a kernel sees as a `usize`.
#[doc(hidden)]
pub trait HeldLength: Argument {
    /// Whether the host knows its value.
    const ON_HOST: bool;
    /// Its value, if the host knows it.
    fn on_host(self) -> Option<usize>;
    /// Its value, on the CPU device.
    fn natively(self) -> usize;
}

impl HeldLength for usize {
    const ON_HOST: bool = true;

    fn on_host(self) -> Option<usize> {
        Some(self)
    }

    fn natively(self) -> usize {
        self
    }
}

impl HeldLength for Deferred<'_, usize> {
    const ON_HOST: bool = false;

    fn on_host(self) -> Option<usize> {
        None
    }

    fn natively(self) -> usize {
        self.__open()
    }
}

#[inline]
pub(crate) fn value_of<N: HeldLength>(len: N) -> usize {
    len.natively()
}

twins! {
    pub(crate) fn value_of[N: HeldLength](len: N) -> usize {
        Val::retype(len)
    }
}

// SAFETY: it has the leading positions of its base, once that has no holes.
unsafe impl<I: DeviceIterator, N: HeldLength> DeviceIterator for Take<I, N> {
    type Item = I::Item;
    type __Feed = Take<I::__Dense, N>;
    type __Dense = Self::__Feed;
    const __BOUNDED: bool = I::__BOUNDED || N::ON_HOST;

    fn __stream(&self) -> &Stream {
        self.base.__stream()
    }

    fn __extent(&self) -> Result<Extent> {
        require_bound::<Self>()?;
        let (Extent { bound, exact }, len) = (Extent::of(&self.base)?, self.len.on_host());
        Ok(Extent {
            bound: bound.min(len.unwrap_or(bound)),
            exact: exact && len.is_some(),
        })
    }

    fn __feed(self, job: &mut Job) -> Result<Self::__Feed> {
        Ok(Take::new(self.base.__dense(job)?, self.len))
    }

    fn __dense(self, job: &mut Job) -> Result<Self::__Dense> {
        self.__feed(job)
    }
}

// SAFETY: it makes no holes.
unsafe impl<I: IndexedDeviceIterator, N: HeldLength> IndexedDeviceIterator for Take<I, N> {}

#[device]
impl<I: Feed, N: HeldLength> Feed for Take<I, N> {
    type Element = I::Element;
    const READS: Footprint = I::READS;
    const HOLES: bool = I::HOLES;
    const VERBATIM: bool = I::VERBATIM && !I::HOLES;

    #[inline(always)]
    fn positions(self) -> usize {
        self.base.positions().min(value_of(self.len))
    }

    #[inline(always)]
    unsafe fn element(self, at: usize) -> Option<I::Element> {
        // SAFETY: the caller's promise.
        unsafe { self.base.element(at) }
    }

    unsafe fn prefetch(self, start: usize, len: usize) {
        // SAFETY: the caller's promise.
        unsafe {
            self.base.prefetch(start, len);
        }
    }

    unsafe fn elements(self, runs: Runs, out: &mut [Option<I::Element>]) {
        // SAFETY: the caller's promise.
        unsafe { self.base.elements(runs, out) }
    }

    fn memory(self) -> Ptr<I::Element> {
        self.base.memory()
    }
}

/// Items in a job's scratch.
pub(crate) type Stored<T> = Take<Iter<'static, T>, Deferred<'static, usize>>;

/// Writes out the items of an iterator that a later kernel must read by position.
pub(crate) fn materialize<I: DeviceIterator>(items: I, job: &mut Job) -> Result<Stored<I::Item>> {
    let capacity = items.__extent()?.bound;
    let (stored, count) = (job.span(capacity)?, job.span(1)?);
    items.__store(job, stored, Room::counted(capacity, count))?;
    Ok(Take::new(
        Iter::new(stored.recast()),
        Deferred::new(count.recast()),
    ))
}
