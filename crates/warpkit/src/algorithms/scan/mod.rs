//! Scans.

pub(super) mod cpu;
pub(super) mod gpu;

use crate::{
    Combine, Number, Result, Stream, Value,
    device::Job,
    iter::{DeviceIterator, Extent, Feed, IndexedDeviceIterator, Room, Sink, Stored, materialize},
    lang::raw::zeroed,
    ops::{self, Addition},
};

/// Adaptors that yield running combinations, in one pass over the input.
///
/// The prefix of the first `m` items is `op(prefix(m - low), reduction of the last low items)`,
/// where `low` is the lowest set bit of `m`, and the reduction is that of [`Reduce`](super::Reduce).
/// So a float scan has the same bits on every device and in every run, and an inclusive scan is the
/// exclusive one shifted by a place. It need not be monotone, nor end at the `sum()`.
///
/// A scan fuses with what comes before it, and with `map`s between it and a `collect`. Before any
/// other consumer it writes its items to scratch.
pub trait Scanning: IndexedDeviceIterator {
    /// The sum of the items up to and including each. Integers wrap.
    ///
    /// ```
    /// # use warpkit::prelude::*;
    /// let x = Device::auto()?.upload(&[3u32, 1, 4])?;
    /// assert_eq!(x.iter().inclusive_sum().collect()?.to_vec()?, [3, 4, 8]);
    /// assert_eq!(x.iter().exclusive_sum().collect()?.to_vec()?, [0, 3, 4]);
    /// # warpkit::Result::<()>::Ok(())
    /// ```
    fn inclusive_sum(self) -> Scan<Self, Addition<Self::Item>>
    where
        Self::Item: Number,
    {
        self.inclusive_scan(ops::Add)
    }

    /// The sum of the items before each, starting with zero. See [`inclusive_sum`](Self::inclusive_sum).
    fn exclusive_sum(self) -> Scan<Self, Addition<Self::Item>>
    where
        Self::Item: Number,
    {
        Scan {
            base: self,
            op: ops::Add,
            first: Self::Item::ZERO,
            mode: Mode::exclusive_sum::<Self::Item>(),
        }
    }

    /// The combination of the items up to and including each.
    ///
    /// ```
    /// # use warpkit::prelude::*;
    /// let x = Device::auto()?.upload(&[2u32, 3, 4])?;
    /// let times = op!(|a: u32, b: u32| a * b);
    /// assert_eq!(x.iter().inclusive_scan(times).collect()?.to_vec()?, [2, 6, 24]);
    /// assert_eq!(x.iter().exclusive_scan(10, times).collect()?.to_vec()?, [10, 20, 60]);
    /// # warpkit::Result::<()>::Ok(())
    /// ```
    fn inclusive_scan<O: Combine<Self::Item>>(self, op: O) -> Scan<Self, O> {
        Scan {
            base: self,
            op,
            first: zeroed(),
            mode: Mode::INCLUSIVE,
        }
    }

    /// The combination of `init` and the items before each. See [`inclusive_scan`](Self::inclusive_scan).
    fn exclusive_scan<O: Combine<Self::Item>>(self, init: Self::Item, op: O) -> Scan<Self, O> {
        Scan {
            base: self,
            op,
            first: init,
            mode: Mode::EXCLUSIVE,
        }
    }
}

impl<I: IndexedDeviceIterator> Scanning for I {}

/// See [`Scanning`].
#[derive(Clone, Copy)]
#[must_use = "iterators are lazy"]
pub struct Scan<I: DeviceIterator, O> {
    base: I,
    op: O,
    /// The first item of an exclusive scan.
    first: I::Item,
    mode: Mode,
}

#[derive(Clone, Copy, Value)]
pub(super) struct Mode {
    pub inclusive: bool,
    /// Whether the first item is also an operand of the later ones.
    pub seeded: bool,
}

impl Mode {
    pub const INCLUSIVE: Self = Self {
        inclusive: true,
        seeded: false,
    };
    pub const EXCLUSIVE: Self = Self {
        inclusive: false,
        seeded: true,
    };

    pub fn exclusive_sum<T: Number>() -> Self {
        Self {
            inclusive: false,
            // Adding a float +0 would turn a sum of -0 into +0.
            seeded: !T::__FACTS.has_float,
        }
    }
}

// SAFETY: it has the positions of its base.
unsafe impl<I: IndexedDeviceIterator, O: Combine<I::Item>> DeviceIterator for Scan<I, O> {
    type Item = I::Item;
    type __Feed = Stored<I::Item>;
    type __Dense = Stored<I::Item>;
    const __BOUNDED: bool = I::__BOUNDED;

    fn __stream(&self) -> &Stream {
        self.base.__stream()
    }

    fn __extent(&self) -> Result<Extent> {
        self.base.__extent()
    }

    fn __feed(self, job: &mut Job) -> Result<Self::__Feed> {
        materialize(self, job)
    }

    fn __dense(self, job: &mut Job) -> Result<Self::__Dense> {
        materialize(self, job)
    }

    fn __store<K: Sink<I::Item>>(self, job: &mut Job, sink: K, room: Room) -> Result<()> {
        let (bound, input) = (Extent::of(&self)?.bound, self.base.__dense(job)?);
        enqueue(
            job,
            (input, bound),
            (sink, room),
            self.op,
            self.first,
            self.mode,
        )
    }
}

// SAFETY: it makes no holes.
unsafe impl<I: IndexedDeviceIterator, O: Combine<I::Item>> IndexedDeviceIterator for Scan<I, O> {}

fn enqueue<F: Feed, K: Sink<F::Element>>(
    job: &mut Job,
    (input, bound): (F, usize),
    (sink, room): (K, Room),
    op: impl Combine<F::Element>,
    first: F::Element,
    mode: Mode,
) -> Result<()> {
    if job.is_native() {
        return job.native((input, sink, room, op, first, mode), cpu::scan);
    }
    gpu::enqueue(job, (input, bound), (sink, room), op, first, mode)
}
