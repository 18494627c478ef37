//! Searches in sorted items, and the test of whether items are sorted.
//!
//! A search is a feed, so the kernels and CPU paths of its consumers run it.

mod index;

use super::Finding;
use crate::{
    Compare, Item, Relation, Result, Scalar, Slice, Stream, Unary, Value, device,
    device::Job,
    iter::{
        DeviceIterator, Extent, Feed, IndexedDeviceIterator, Iter, Map, Room, Runs, Sink,
        feed::Through,
    },
    lang::{
        order::{Verdict, as_keys, by_key},
        raw::*,
    },
    op,
    tuning::Footprint,
};
use index::Finder;

/// Searching sorted items for each item of an iterator, and checking that an iterator is sorted.
///
/// Items are ordered as keys (see [`Value`]), or by a comparator or a key of their own. The needles
/// may come in any order. A search in items that are not sorted gives some position up to their number.
///
/// A search fuses as a `map` does. Given many needles and many sorted items, a GPU first builds an
/// index that keeps the early steps in its caches. That has at most one entry for every four items.
pub trait Searching: DeviceIterator {
    /// For each item, the number of those in `sorted` that come before it: the first place where it
    /// could go.
    ///
    /// ```
    /// # use warpkit::prelude::*;
    /// let device = Device::auto()?;
    /// let (sorted, needles) = (device.upload(&[2u32, 4, 4, 8])?, device.upload(&[4u32, 9, 1])?);
    /// assert_eq!(needles.iter().lower_bound(&sorted).collect()?.to_vec()?, [1, 4, 0]);
    /// assert_eq!(needles.iter().upper_bound(&sorted).collect()?.to_vec()?, [3, 4, 0]);
    /// # warpkit::Result::<()>::Ok(())
    /// ```
    fn lower_bound<'a>(
        self,
        sorted: impl Into<Slice<'a, Self::Item>>,
    ) -> Search<Self, Iter<'a, Self::Item>, impl Relation<Self::Item>>
    where
        Self::Item: Item,
    {
        self.lower_bound_by(sorted, as_keys())
    }

    /// As [`lower_bound`](Self::lower_bound), in items that are sorted by `compare`.
    ///
    /// ```
    /// # use warpkit::prelude::*;
    /// let device = Device::auto()?;
    /// let (falling, above) = (device.upload(&[8u32, 4, 4, 2])?, op!(|a: u32, b: u32| a > b));
    /// assert_eq!(device.range(3u32..5).lower_bound_by(&falling, above).collect()?.to_vec()?, [3, 1]);
    /// assert_eq!(device.range(3u32..5).upper_bound_by(&falling, above).collect()?.to_vec()?, [3, 3]);
    /// # warpkit::Result::<()>::Ok(())
    /// ```
    fn lower_bound_by<'a>(
        self,
        sorted: impl Into<Slice<'a, Self::Item>>,
        compare: impl Compare<Self::Item>,
    ) -> Search<Self, Iter<'a, Self::Item>, impl Relation<Self::Item>>
    where
        Self::Item: Item,
    {
        Search::new(self, sorted.into().iter(), is_below(compare))
    }

    /// As [`lower_bound`](Self::lower_bound), in items that are sorted by `key`. As in std's
    /// `binary_search_by_key`, the needles are keys.
    ///
    /// ```
    /// # use warpkit::prelude::*;
    /// let device = Device::auto()?;
    /// let events = device.upload(&[(0u32, 0.5f32), (2, 0.1), (2, 0.9)])?;
    /// let (days, day) = (device.range(0u32..3), op!(|(day, _): (u32, f32)| day));
    /// assert_eq!(days.lower_bound_by_key(&events, day).collect()?.to_vec()?, [0, 1, 1]);
    /// assert_eq!(days.upper_bound_by_key(&events, day).collect()?.to_vec()?, [1, 1, 3]);
    /// # warpkit::Result::<()>::Ok(())
    /// ```
    fn lower_bound_by_key<'a, T: Item, F: Unary<T, Output = Self::Item>>(
        self,
        sorted: impl Into<Slice<'a, T>>,
        key: F,
    ) -> Search<Self, Map<Iter<'a, T>, F>, impl Relation<Self::Item>> {
        Search::new(self, sorted.into().iter().map(key), is_below(as_keys()))
    }

    /// For each item, the number of those in `sorted` that do not come after it: the last place
    /// where it could go. See [`lower_bound`](Self::lower_bound) for an example.
    fn upper_bound<'a>(
        self,
        sorted: impl Into<Slice<'a, Self::Item>>,
    ) -> Search<Self, Iter<'a, Self::Item>, impl Relation<Self::Item>>
    where
        Self::Item: Item,
    {
        self.upper_bound_by(sorted, as_keys())
    }

    /// As [`upper_bound`](Self::upper_bound). See [`lower_bound_by`](Self::lower_bound_by).
    fn upper_bound_by<'a>(
        self,
        sorted: impl Into<Slice<'a, Self::Item>>,
        compare: impl Compare<Self::Item>,
    ) -> Search<Self, Iter<'a, Self::Item>, impl Relation<Self::Item>>
    where
        Self::Item: Item,
    {
        Search::new(self, sorted.into().iter(), is_not_above(compare))
    }

    /// As [`upper_bound`](Self::upper_bound). See [`lower_bound_by_key`](Self::lower_bound_by_key).
    fn upper_bound_by_key<'a, T: Item, F: Unary<T, Output = Self::Item>>(
        self,
        sorted: impl Into<Slice<'a, T>>,
        key: F,
    ) -> Search<Self, Map<Iter<'a, T>, F>, impl Relation<Self::Item>> {
        Search::new(self, sorted.into().iter().map(key), is_not_above(as_keys()))
    }

    /// Whether no item comes before the one that it follows. It stops early, and does not wait.
    ///
    /// ```
    /// # use warpkit::prelude::*;
    /// let x = Device::auto()?.upload(&[-1i32, -2, -2])?;
    /// assert!(!x.iter().is_sorted()?.get()?);
    /// assert!(x.iter().is_sorted_by(op!(|a: i32, b: i32| a > b))?.get()?);
    /// assert!(x.iter().is_sorted_by_key(op!(|v: i32| v.abs()))?.get()?);
    /// # warpkit::Result::<()>::Ok(())
    /// ```
    fn is_sorted(self) -> Result<Scalar<bool>> {
        self.is_sorted_by(as_keys())
    }

    /// As [`is_sorted`](Self::is_sorted). `compare` is the one that would sort them: unlike in
    /// std's method of this name, a `bool` from it means "strictly before".
    fn is_sorted_by(self, compare: impl Compare<Self::Item>) -> Result<Scalar<bool>> {
        self.adjacent().all(is_in_order(compare))
    }

    /// As [`is_sorted`](Self::is_sorted), by the keys that `key` makes.
    fn is_sorted_by_key(self, key: impl Unary<Self::Item>) -> Result<Scalar<bool>> {
        self.is_sorted_by(by_key(key))
    }
}

impl<I: DeviceIterator> Searching for I {}

fn is_in_order<T: Value>(compare: impl Compare<T>) -> impl Unary<(Option<T>, T), Output = bool> {
    op!(|(earlier, item): (Option<T>, T)| earlier.is_none()
        || !(compare)(item, payload(earlier)).is_before())
}

fn is_below<T: Value>(compare: impl Compare<T>) -> impl Relation<T> {
    op!(|item: T, needle: T| (compare)(item, needle).is_before())
}

fn is_not_above<T: Value>(compare: impl Compare<T>) -> impl Relation<T> {
    op!(|item: T, needle: T| !(compare)(needle, item).is_before())
}

/// An operator that gives the upper bound of each of about so many `needles`.
pub(super) fn find_upper_bound<'a, T: Item>(
    job: &mut Job,
    sorted: Slice<'a, T>,
    needles: usize,
) -> Result<impl Unary<T, Output = usize> + use<'a, T>> {
    let mut policy = job.tuning().ordered.search;
    // Items that stay in the cache all go to the heap, whose steps are the shortest.
    if sorted.len() * size_of::<T>() < policy.least_bytes {
        (policy.top_bytes, policy.least_bytes) = (usize::MAX, 0);
        (policy.leaf_bytes, policy.least_leaf_items) = (0, 1);
    }
    let passes = is_not_above(as_keys::<T>());
    let finder = Finder::by_policy(job, policy, sorted.iter(), passes, needles)?;
    Ok(op!(|needle: T| finder.find(needle)))
}

/// See [`Searching::lower_bound`] and [`Searching::upper_bound`].
#[derive(Clone, Copy)]
#[must_use = "iterators are lazy"]
pub struct Search<I, S, P> {
    needles: I,
    /// A slice, perhaps mapped to its keys.
    sorted: S,
    passes: P,
}

impl<I: DeviceIterator, S: Feed<Element = I::Item>, P: Relation<I::Item>> Search<I, S, P> {
    fn new(needles: I, sorted: S, passes: P) -> Self {
        Self {
            needles,
            sorted,
            passes,
        }
    }

    fn finder(self, job: &mut Job) -> Result<Finder<S, I::Item, P>> {
        Finder::new(
            job,
            self.sorted,
            self.passes,
            Extent::of(&self.needles)?.bound,
        )
    }
}

// SAFETY: it has the positions of its needles.
unsafe impl<I: DeviceIterator, S: Feed<Element = I::Item>, P: Relation<I::Item>> DeviceIterator
    for Search<I, S, P>
{
    type Item = usize;
    type __Feed = Found<I::__Feed, Finder<S, I::Item, P>>;
    type __Dense = Found<I::__Dense, Finder<S, I::Item, P>>;
    const __BOUNDED: bool = I::__BOUNDED;

    fn __stream(&self) -> &Stream {
        self.needles.__stream()
    }

    fn __extent(&self) -> Result<Extent> {
        self.needles.__extent()
    }

    fn __feed(self, job: &mut Job) -> Result<Self::__Feed> {
        Ok(Found {
            needles: self.needles.__feed(job)?,
            finder: self.finder(job)?,
        })
    }

    fn __dense(self, job: &mut Job) -> Result<Self::__Dense> {
        Ok(Found {
            needles: self.needles.__dense(job)?,
            finder: self.finder(job)?,
        })
    }

    fn __store<K: Sink<usize>>(self, job: &mut Job, sink: K, room: Room) -> Result<()> {
        let finder = self.finder(job)?;
        let op = op!(|needle: I::Item| finder.find(needle));
        self.needles.__store(job, Through { op, sink }, room)
    }
}

// SAFETY: it makes no holes.
unsafe impl<I: IndexedDeviceIterator, S: Feed<Element = I::Item>, P: Relation<I::Item>>
    IndexedDeviceIterator for Search<I, S, P>
{
}

/// The feed of a [`Search`].
#[derive(Clone, Copy, Value)]
pub struct Found<I, F> {
    needles: I,
    finder: F,
}

#[device]
impl<I: Feed, S: Feed<Element = I::Element>, P: Relation<I::Element>> Feed
    for Found<I, Finder<S, I::Element, P>>
{
    type Element = usize;
    const READS: Footprint = I::READS;
    const HOLES: bool = I::HOLES;

    #[inline(always)]
    fn positions(self) -> usize {
        self.needles.positions()
    }

    #[inline(always)]
    unsafe fn element(self, at: usize) -> Option<usize> {
        // SAFETY: the caller's promise.
        self.finder
            .find_if_present(unsafe { self.needles.element(at) })
    }

    unsafe fn elements(self, runs: Runs, out: &mut [Option<usize>]) {
        let needles = registers(None, out.len());
        // SAFETY: the caller's promise.
        unsafe { self.needles.elements(runs, needles) };
        #[unroll]
        for at in 0..out.len() {
            out[at] = self.finder.find_if_present(needles[at]);
        }
    }
}
