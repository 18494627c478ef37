//! `map`.

use super::{
    feed::{Through, on_second},
    *,
};
use crate::{
    lang::raw::{present, zeroed},
    registers,
    tuning::Footprint,
};

/// See [`DeviceIterator::map`].
#[derive(Clone, Copy, Value)]
#[must_use = "iterators are lazy"]
pub struct Map<I, F> {
    base: I,
    op: F,
}

impl<I, F> Map<I, F> {
    #[inline]
    pub(crate) fn new(base: I, op: F) -> Self {
        Self { base, op }
    }
}

// SAFETY: it has the positions of its base.
unsafe impl<I: DeviceIterator, F: Unary<I::Item>> DeviceIterator for Map<I, F> {
    type Item = F::Output;
    type __Feed = Map<I::__Feed, F>;
    type __Dense = Map<I::__Dense, F>;
    const __BOUNDED: bool = I::__BOUNDED;

    fn __stream(&self) -> &Stream {
        self.base.__stream()
    }

    fn __extent(&self) -> Result<Extent> {
        self.base.__extent()
    }

    fn __feed(self, job: &mut Job) -> Result<Self::__Feed> {
        Ok(Map::new(self.base.__feed(job)?, self.op))
    }

    fn __dense(self, job: &mut Job) -> Result<Self::__Dense> {
        Ok(Map::new(self.base.__dense(job)?, self.op))
    }

    fn __store<K: Sink<F::Output>>(self, job: &mut Job, sink: K, room: Room) -> Result<()> {
        self.base.__store(job, Through { op: self.op, sink }, room)
    }

    fn __runs(&self) -> Option<u64> {
        self.base.__runs()
    }

    fn __store_labelled<N: Unary<usize>>(
        self,
        job: &mut Job,
        label: N,
        sink: impl Sink<(N::Output, Self::Item)>,
        room: Room,
    ) -> Result<()> {
        let op = on_second(self.op);
        self.base
            .__store_labelled(job, label, Through { op, sink }, room)
    }
}

// SAFETY: it makes no holes.
unsafe impl<I: IndexedDeviceIterator, F: Unary<I::Item>> IndexedDeviceIterator for Map<I, F> {}

#[device]
#[inline(always)]
fn apply<T: Value, F: Unary<T>>(item: Option<T>, op: F) -> Option<F::Output> {
    present(
        item.is_some(),
        if item.is_some() {
            op(payload(item))
        } else {
            zeroed()
        },
    )
}

#[device]
impl<I: Feed, F: Unary<I::Element>> Feed for Map<I, F> {
    type Element = F::Output;
    const READS: Footprint = I::READS;
    const HOLES: bool = I::HOLES;

    #[inline(always)]
    fn positions(self) -> usize {
        self.base.positions()
    }

    #[inline(always)]
    unsafe fn element(self, at: usize) -> Option<F::Output> {
        // SAFETY: the caller's promise.
        apply(unsafe { self.base.element(at) }, self.op)
    }

    unsafe fn prefetch(self, start: usize, len: usize) {
        // SAFETY: the caller's promise.
        unsafe {
            self.base.prefetch(start, len);
        }
    }

    unsafe fn elements(self, runs: Runs, out: &mut [Option<F::Output>]) {
        let items = registers(None, out.len());
        // SAFETY: the caller's promise.
        unsafe { self.base.elements(runs, items) };
        #[unroll]
        for at in 0..out.len() {
            out[at] = apply(items[at], self.op);
        }
    }
}
