//! Filters.

mod cpu;
mod dedup;
mod gpu;
pub(super) mod partition;
mod strips;

pub use dedup::Dedup;

use crate::{
    Relation, Result, Stream, Unary, Value, device,
    device::Job,
    iter::{DeviceIterator, Extent, Feed, Room, Runs, Sink, Stored, materialize},
    lang::{
        Ptr,
        order::{equal_keys, equal_under},
        raw::{payload, present},
    },
    registers,
    tuning::Footprint,
};

/// Adaptors that drop items, and keep the others in order.
///
/// A filter fuses with what comes before it, and with the maps, filters and consumer after it.
/// Before an adaptor that goes by position, such as `enumerate`, `take`, `rev` or `dedup`, it writes
/// its items to scratch. It is not indexed: `zip` and scans do not compile after it.
pub trait Filtering: DeviceIterator {
    /// Keeps the items for which `keep` holds.
    ///
    /// ```
    /// # use warpkit::prelude::*;
    /// let x = Device::auto()?.upload(&[3i32, -1, 4])?;
    /// assert_eq!(x.iter().filter(op!(|v: i32| v > 0)).collect()?.to_vec()?, [3, 4]);
    /// # warpkit::Result::<()>::Ok(())
    /// ```
    fn filter<P: Unary<Self::Item, Output = bool>>(self, keep: P) -> Filter<Self, P> {
        Filter::new(self, keep)
    }

    /// Yields what `op` returns in a `Some`.
    ///
    /// ```
    /// # use warpkit::prelude::*;
    /// let halve = op!(|v: u32| if v % 2 == 0 { Some(v / 2) } else { None });
    /// assert_eq!(Device::auto()?.range(3u32..7).filter_map(halve).collect()?.to_vec()?, [2, 3]);
    /// # warpkit::Result::<()>::Ok(())
    /// ```
    fn filter_map<U: Value, F: Unary<Self::Item, Output = Option<U>>>(
        self,
        op: F,
    ) -> FilterMap<Self, F> {
        FilterMap { base: self, op }
    }

    /// Keeps the first of each run of equal keys (see [`Value`]): -0 equals +0, and all NaNs are equal.
    ///
    /// ```
    /// # use warpkit::prelude::*;
    /// let x = Device::auto()?.upload(&[1i32, 1, -1, 2, 1])?;
    /// assert_eq!(x.iter().dedup().collect()?.to_vec()?, [1, -1, 2, 1]);
    /// assert_eq!(x.iter().dedup_by_key(op!(|v: i32| v.abs())).collect()?.to_vec()?, [1, 2, 1]);
    /// # warpkit::Result::<()>::Ok(())
    /// ```
    fn dedup(self) -> Dedup<Self, impl Relation<Self::Item>> {
        self.dedup_by(equal_keys())
    }

    /// Drops each item for which `same(previous, item)` holds. Unlike in std, `previous` is the item
    /// right before it, even if that one is dropped too.
    ///
    /// ```
    /// # use warpkit::prelude::*;
    /// let times = Device::auto()?.upload(&[1u32, 3, 5, 20, 21])?;
    /// let bursts = times.iter().dedup_by(op!(|previous: u32, time: u32| time - previous < 3));
    /// assert_eq!(bursts.collect()?.to_vec()?, [1, 20]);
    /// # warpkit::Result::<()>::Ok(())
    /// ```
    fn dedup_by<R: Relation<Self::Item>>(self, same: R) -> Dedup<Self, R> {
        Dedup::new(self, same)
    }

    /// Keeps the first of each run of items with an equal `key`. See [`dedup`](Self::dedup).
    fn dedup_by_key(self, key: impl Unary<Self::Item>) -> Dedup<Self, impl Relation<Self::Item>> {
        self.dedup_by(equal_under(key))
    }
}

impl<I: DeviceIterator> Filtering for I {}

/// Enqueues the writing of the items of an iterator whose feed has holes.
fn compact<I: DeviceIterator, K: Sink<I::Item>>(
    items: I,
    job: &mut Job,
    sink: K,
    room: Room,
) -> Result<()> {
    let (bound, input) = (Extent::of(&items)?.bound, items.__feed(job)?);
    if job.is_native() {
        job.native((input, sink, room), cpu::compact)
    } else if const { I::__BOUNDED } {
        gpu::enqueue(job, input, bound, sink, room)
    } else {
        strips::enqueue(job, input, sink, room)
    }
}

macro_rules! adaptors {
    ($($(#[$doc:meta])* $name:ident[$($generic:ident)?] -> $output:ty, yields $item:ty;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Value)]
        #[must_use = "iterators are lazy"]
        pub struct $name<I, F> {
            base: I,
            op: F,
        }

        // SAFETY: it has the positions of its base, and no more items.
        unsafe impl<I: DeviceIterator, F: Unary<I::Item, Output = $output> $(, $generic: Value)?> DeviceIterator for $name<I, F> {
            type Item = $item;
            type __Feed = $name<I::__Feed, F>;
            type __Dense = Stored<$item>;
            const __BOUNDED: bool = I::__BOUNDED;

            fn __stream(&self) -> &Stream {
                self.base.__stream()
            }

            fn __extent(&self) -> Result<Extent> {
                Ok(Extent { exact: false, ..self.base.__extent()? })
            }

            fn __feed(self, job: &mut Job) -> Result<Self::__Feed> {
                Ok($name { base: self.base.__feed(job)?, op: self.op })
            }

            fn __dense(self, job: &mut Job) -> Result<Self::__Dense> {
                materialize(self, job)
            }

            fn __store<K: Sink<$item>>(self, job: &mut Job, sink: K, room: Room) -> Result<()> {
                compact(self, job, sink, room)
            }
        }
    )*};
}
adaptors! {
    /// See [`Filtering::filter`].
    Filter[] -> bool, yields I::Item;
    /// See [`Filtering::filter_map`].
    FilterMap[U] -> Option<U>, yields U;
}

impl<I, P> Filter<I, P> {
    #[inline]
    pub(super) fn new(base: I, keep: P) -> Self {
        Self { base, op: keep }
    }
}

#[device]
#[inline(always)]
fn kept<T: Value>(item: Option<T>, keep: impl Unary<T, Output = bool>) -> Option<T> {
    present(item.is_some() && keep(payload(item)), payload(item))
}

#[device]
impl<I: Feed, P: Unary<I::Element, Output = bool>> Feed for Filter<I, P> {
    type Element = I::Element;
    const READS: Footprint = I::READS;
    const HOLES: bool = true;
    const VERBATIM: bool = I::VERBATIM;
    const LOOKS_BACK: bool = I::LOOKS_BACK;

    #[inline(always)]
    fn positions(self) -> usize {
        self.base.positions()
    }

    #[inline(always)]
    unsafe fn element(self, at: usize) -> Option<I::Element> {
        // SAFETY: the caller's promise.
        kept(unsafe { self.base.element(at) }, self.op)
    }

    unsafe fn elements(self, runs: Runs, out: &mut [Option<I::Element>]) {
        // SAFETY: the caller's promise.
        unsafe { self.base.elements(runs, out) };
        #[unroll]
        for at in 0..out.len() {
            out[at] = kept(out[at], self.op);
        }
    }

    fn memory(self) -> Ptr<I::Element> {
        self.base.memory()
    }

    fn picks(self, earlier: Option<I::Element>, element: I::Element) -> bool {
        self.base.picks(earlier, element) && (self.op)(element)
    }
}

#[device]
#[inline(always)]
fn and_then<T: Value, U: Value>(
    item: Option<T>,
    op: impl Unary<T, Output = Option<U>>,
) -> Option<U> {
    op(item?)
}

#[device]
impl<I: Feed, U: Value, F: Unary<I::Element, Output = Option<U>>> Feed for FilterMap<I, F> {
    type Element = U;
    const READS: Footprint = I::READS;
    const HOLES: bool = true;

    #[inline(always)]
    fn positions(self) -> usize {
        self.base.positions()
    }

    #[inline(always)]
    unsafe fn element(self, at: usize) -> Option<U> {
        // SAFETY: the caller's promise.
        and_then(unsafe { self.base.element(at) }, self.op)
    }

    unsafe fn elements(self, runs: Runs, out: &mut [Option<U>]) {
        let items = registers(None, out.len());
        // SAFETY: the caller's promise.
        unsafe { self.base.elements(runs, items) };
        #[unroll]
        for at in 0..out.len() {
            out[at] = and_then(items[at], self.op);
        }
    }
}
