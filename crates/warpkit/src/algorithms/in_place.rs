//! Writing what an iterator yields over the items that it reads.

use super::{Dedup, Filter, FilterMap, Filtering, InPlace, Scan, Scanning};
use crate::{
    Combine, Item, Number, Relation, Result, Scalar, SliceMut, Stream, Unary, Value, device,
    device::Job,
    iter::{
        Adjacent, DeviceIterator, Enumerate, Extent, IndexedDeviceIterator, Iter, Map, Room, Runs,
        Sink, Stored, Zip, materialize,
    },
    lang::order::{equal_keys, equal_under},
    memory::SpanMut,
    ops::Addition,
    tuning::Footprint,
};

/// Replacing the items of a [`Buffer`](crate::Buffer) or a [`SliceMut`] by what adaptors make of them.
pub trait Updating: InPlace {
    /// The items, for maps, filters and scans whose results [`store`](Update::store) then writes
    /// over them. One filter or one scan, with any maps around it, takes one pass and no copy.
    ///
    /// ```
    /// # use warpkit::prelude::*;
    /// let mut x = Device::auto()?.upload(&[3i32, -1, 4, -5])?;
    /// let len = x.in_place().filter(op!(|v: i32| v > 0)).map(op!(|v: i32| 2 * v)).store()?;
    /// assert_eq!((len.get()?, x.to_vec()?), (2, vec![6, 8, 4, -5]));
    ///
    /// x.in_place().exclusive_sum().store()?;
    /// assert_eq!(x.to_vec()?, [0, 6, 14, 18]);
    /// # warpkit::Result::<()>::Ok(())
    /// ```
    fn in_place(&mut self) -> Update<'_, Self::Element, Iter<'_, Self::Element>> {
        let target = self.__items();
        let items = Iter::new(target.span.recast());
        Update { target, items }
    }
}

impl<X: InPlace> Updating for X {}

/// Items that `I` makes out of a slice of `T`, and that will replace it. See [`Updating::in_place`].
///
/// It is no iterator, since a copy of it could read what is being overwritten. It has the adaptors
/// that can work in place, and each means what it does on an iterator.
#[must_use = "nothing is written until `store`"]
pub struct Update<'a, T, I> {
    target: SliceMut<'a, T>,
    items: I,
}

impl<T: Item, I: DeviceIterator<Item = T>> Update<'_, T, I> {
    /// Writes the items to the start of the slice, leaves the rest of it as it was, and gives their
    /// number. It does not wait. See [`Updating::in_place`] for an example.
    pub fn store(self) -> Result<Scalar<usize>> {
        self.items.__extent()?;
        let mut job = Job::new(self.target.stream(), "store")?;
        let (target, count) = (self.target.span, Scalar::unwritten(&job)?);
        let room = Room::counted(target.len, count.span());
        self.items.__store(&mut job, Overwritten { target }, room)?;
        Ok(count)
    }
}

impl<'a, T, I: DeviceIterator> Update<'a, T, I> {
    fn with<J>(self, adaptor: impl FnOnce(I) -> J) -> Update<'a, T, J> {
        Update {
            target: self.target,
            items: adaptor(self.items),
        }
    }

    /// See [`DeviceIterator::map`].
    pub fn map<F: Unary<I::Item>>(self, op: F) -> Update<'a, T, Map<I, F>> {
        self.with(|items| items.map(op))
    }

    /// See [`DeviceIterator::enumerate`].
    pub fn enumerate(self) -> Update<'a, T, Enumerate<I>> {
        self.with(I::enumerate)
    }

    /// See [`DeviceIterator::adjacent`]. The items so far go through scratch.
    pub fn adjacent(self) -> Update<'a, T, Adjacent<SetAside<I>>> {
        self.with(|items| SetAside(items).adjacent())
    }

    /// See [`Filtering::filter`].
    pub fn filter<P: Unary<I::Item, Output = bool>>(self, keep: P) -> Update<'a, T, Filter<I, P>> {
        self.with(|items| items.filter(keep))
    }

    /// See [`Filtering::filter_map`].
    pub fn filter_map<U: Value, F: Unary<I::Item, Output = Option<U>>>(
        self,
        op: F,
    ) -> Update<'a, T, FilterMap<I, F>> {
        self.with(|items| items.filter_map(op))
    }

    /// See [`Filtering::dedup`]. The items that it keeps go through scratch.
    pub fn dedup(self) -> Update<'a, T, SetAside<Dedup<I, impl Relation<I::Item>>>> {
        self.dedup_by(equal_keys())
    }

    /// See [`Filtering::dedup_by`] and [`dedup`](Self::dedup).
    pub fn dedup_by<R: Relation<I::Item>>(self, same: R) -> Update<'a, T, SetAside<Dedup<I, R>>> {
        self.with(|items| SetAside(items.dedup_by(same)))
    }

    /// See [`Filtering::dedup_by_key`] and [`dedup`](Self::dedup).
    pub fn dedup_by_key(
        self,
        key: impl Unary<I::Item>,
    ) -> Update<'a, T, SetAside<Dedup<I, impl Relation<I::Item>>>> {
        self.dedup_by(equal_under(key))
    }
}

impl<'a, T, I: IndexedDeviceIterator> Update<'a, T, I> {
    /// See [`IndexedDeviceIterator::zip`].
    ///
    /// ```
    /// # use warpkit::prelude::*;
    /// let device = Device::auto()?;
    /// let (x, mut y) = (device.upload(&[1.0f32, 2.0])?, device.upload(&[10.0f32, 20.0])?);
    /// y.in_place().zip(x.iter()).map(op!(|(y, x): (f32, f32)| y + 0.5 * x)).store()?;
    /// assert_eq!(y.to_vec()?, [10.5, 21.0]);
    /// # warpkit::Result::<()>::Ok(())
    /// ```
    pub fn zip<B: IndexedDeviceIterator>(self, other: B) -> Update<'a, T, Zip<I, B>> {
        self.with(|items| items.zip(other))
    }

    /// See [`Scanning::inclusive_sum`].
    pub fn inclusive_sum(self) -> Update<'a, T, Scan<I, Addition<I::Item>>>
    where
        I::Item: Number,
    {
        self.with(I::inclusive_sum)
    }

    /// See [`Scanning::exclusive_sum`].
    pub fn exclusive_sum(self) -> Update<'a, T, Scan<I, Addition<I::Item>>>
    where
        I::Item: Number,
    {
        self.with(I::exclusive_sum)
    }

    /// See [`Scanning::inclusive_scan`].
    pub fn inclusive_scan<O: Combine<I::Item>>(self, op: O) -> Update<'a, T, Scan<I, O>> {
        self.with(|items| items.inclusive_scan(op))
    }

    /// See [`Scanning::exclusive_scan`].
    pub fn exclusive_scan<O: Combine<I::Item>>(
        self,
        init: I::Item,
        op: O,
    ) -> Update<'a, T, Scan<I, O>> {
        self.with(|items| items.exclusive_scan(init, op))
    }
}

/// Items that go through scratch, which parts the reading of neighbours from their overwriting.
#[derive(Clone, Copy)]
pub struct SetAside<I>(I);

// SAFETY: it has the items of its base.
unsafe impl<I: DeviceIterator> DeviceIterator for SetAside<I> {
    type Item = I::Item;
    type __Feed = Stored<I::Item>;
    type __Dense = Stored<I::Item>;

    fn __stream(&self) -> &Stream {
        self.0.__stream()
    }

    fn __extent(&self) -> Result<Extent> {
        self.0.__extent()
    }

    fn __feed(self, job: &mut Job) -> Result<Self::__Feed> {
        materialize(self.0, job)
    }

    fn __dense(self, job: &mut Job) -> Result<Self::__Dense> {
        materialize(self.0, job)
    }
}

// SAFETY: it makes no holes.
unsafe impl<I: IndexedDeviceIterator> IndexedDeviceIterator for SetAside<I> {}

/// A sink that the feed may be reading.
#[derive(Clone, Copy, Value)]
struct Overwritten<T> {
    target: SpanMut<T>,
}

#[device]
impl<T: Value> Sink<T> for Overwritten<T> {
    const WRITES: Footprint = <SpanMut<T> as Sink<T>>::WRITES;
    const OVERWRITES: bool = true;

    #[inline(always)]
    unsafe fn put(self, at: usize, item: T) {
        // SAFETY: the caller's promise.
        unsafe { self.target.put(at, item) };
    }

    unsafe fn put_runs(self, runs: Runs, items: &[T]) {
        // SAFETY: the caller's promise.
        unsafe { self.target.put_runs(runs, items) };
    }
}
