//! Scans of each segment.

mod cpu;
mod gpu;

use super::{By, Segmentation, places::Limit};
use crate::{
    Combine, DeviceIterator, IndexedDeviceIterator, Number, Result, Stream, Unary, Value,
    algorithms::{Scanning, scan::Mode},
    device::Job,
    iter::{Extent, Fed, Feed, Room, Sink, Stored, materialize},
    lang::raw::{select, zeroed},
    op, ops,
};

/// The scans of [`Scanning`], started afresh in each segment. They yield an item for each item of
/// each segment, packed.
impl<T: Value, I: IndexedDeviceIterator<Item = T>, K: Segmentation> By<I, K> {
    /// The sum of a segment's items up to and including each. Integers wrap.
    ///
    /// ```
    /// # use warpkit::prelude::*;
    /// let device = Device::auto()?;
    /// let (keys, x) = (device.upload(&[7u8, 7, 9, 9])?, device.upload(&[1u32, 2, 3, 4])?);
    /// let by_key = x.iter().by(&Segments::runs(keys.iter()));
    /// assert_eq!(by_key.inclusive_sum().collect()?.to_vec()?, [1, 3, 3, 7]);
    /// assert_eq!(by_key.exclusive_sum().collect()?.to_vec()?, [0, 1, 0, 3]);
    /// # warpkit::Result::<()>::Ok(())
    /// ```
    pub fn inclusive_sum(self) -> impl IndexedDeviceIterator<Item = T>
    where
        T: Number,
    {
        self.inclusive_scan(ops::Add)
    }

    /// The sum of a segment's items before each. See [`inclusive_sum`](Self::inclusive_sum).
    pub fn exclusive_sum(self) -> impl IndexedDeviceIterator<Item = T>
    where
        T: Number,
    {
        self.scan(ops::Add, T::ZERO, Mode::exclusive_sum::<T>())
    }

    /// The combination of a segment's items up to and including each.
    pub fn inclusive_scan(self, op: impl Combine<T>) -> impl IndexedDeviceIterator<Item = T> {
        self.scan(op, zeroed(), Mode::INCLUSIVE)
    }

    /// The combination of `init` and a segment's items before each.
    pub fn exclusive_scan(
        self,
        init: T,
        op: impl Combine<T>,
    ) -> impl IndexedDeviceIterator<Item = T> {
        self.scan(op, init, Mode::EXCLUSIVE)
    }

    fn scan<O>(self, op: O, first: T, mode: Mode) -> Scans<I, K, O> {
        Scans {
            by: self,
            op,
            first,
            mode,
        }
    }
}

#[derive(Clone, Copy)]
struct Scans<I: DeviceIterator, K, O> {
    by: By<I, K>,
    op: O,
    /// The first item of each segment in an exclusive scan.
    first: I::Item,
    mode: Mode,
}

// SAFETY: it has the packed positions of the segments.
unsafe impl<I: IndexedDeviceIterator, K: Segmentation, O: Combine<I::Item>> DeviceIterator
    for Scans<I, K, O>
{
    type Item = I::Item;
    type __Feed = Stored<I::Item>;
    type __Dense = Stored<I::Item>;

    fn __stream(&self) -> &Stream {
        self.by.items.__stream()
    }

    fn __extent(&self) -> Result<Extent> {
        self.by.total()
    }

    fn __feed(self, job: &mut Job) -> Result<Self::__Feed> {
        materialize(self, job)
    }

    fn __dense(self, job: &mut Job) -> Result<Self::__Dense> {
        materialize(self, job)
    }

    fn __store<S: Sink<I::Item>>(self, job: &mut Job, sink: S, room: Room) -> Result<()> {
        let (bounds, (input, limit)) = (self.by.bounds()?, self.by.open(job)?);
        if const { K::__RUNS && O::__ANY_ORDER } {
            return self.store_runs(job, (input, limit), sink, room);
        }
        let segments = self.by.segments.__packed(job, limit)?;
        let scan = (self.op, self.first, self.mode);
        if job.is_native() {
            return job.native((input, segments, scan, sink, room), cpu::scan);
        }
        gpu::enqueue(job, input, (segments, bounds), scan, (sink, room))
    }
}

// SAFETY: it makes no holes.
unsafe impl<I: IndexedDeviceIterator, K: Segmentation, O: Combine<I::Item>> IndexedDeviceIterator
    for Scans<I, K, O>
{
}

impl<T: Value, I: IndexedDeviceIterator<Item = T>, K: Segmentation, O: Combine<T>> Scans<I, K, O> {
    /// Where no grouping can be told from another, one flat scan does it: a flag stops what comes before.
    fn store_runs(
        self,
        job: &mut Job,
        (feed, limit): (impl Feed<Element = T>, Limit),
        sink: impl Sink<T>,
        room: Room,
    ) -> Result<()> {
        let (extent, stream, first) = (self.__extent()?, self.__stream(), self.first);
        let items = Fed {
            feed,
            extent,
            stream,
        };
        let (op, segments) = (until_flagged(self.op), self.by.segments);
        if self.mode.inclusive {
            let feed = segments.__edges::<false>(job, limit)?;
            let flagged = Fed {
                feed,
                extent,
                stream,
            }
            .zip(items);
            return flagged
                .inclusive_scan(op)
                .map(unflagged())
                .__store(job, sink, room);
        }
        // A run's last item makes way for the `init` of the next.
        let feed = segments.__edges::<true>(job, limit)?;
        let flagged = Fed {
            feed,
            extent,
            stream,
        }
        .zip(items)
        .map(flagged_as(first));
        flagged
            .exclusive_scan((true, first), op)
            .map(unflagged())
            .__store(job, sink, room)
    }
}

fn flagged_as<T: Value>(init: T) -> impl Unary<(bool, T), Output = (bool, T)> {
    op!(|(flag, item): (bool, T)| (flag, select(flag, init, item)))
}

fn until_flagged<T: Value>(op: impl Combine<T>) -> impl Combine<(bool, T)> {
    op!(|a: (bool, T), b: (bool, T)| if b.0 { b } else { (a.0, (op)(a.1, b.1)) })
}

fn unflagged<T: Value>() -> impl Unary<(bool, T), Output = T> {
    op!(|(_, item): (bool, T)| item)
}
