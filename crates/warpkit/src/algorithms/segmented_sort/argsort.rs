//! The order of each segment's items, as their indices.

use super::{
    Layout,
    order::{Given, OfKeys, Order},
    sort,
};
use crate::{
    Compare, DeviceIterator, IndexedDeviceIterator, Integer, Item, Result, Stream, Unary, Value,
    algorithms::{
        indices::{check_index_type, with_index_last},
        merge_sort::by_first,
        segments::seats::{Seat, Seats},
        segments::{
            By, Segmentation,
            places::{Limit, Packed, Place, Places},
        },
        sort::check_key,
    },
    device,
    device::Job,
    iter::{Extent, Feed, Iter, Map, Room, Sink, Stored, materialize, store},
    lang::raw::payload,
    memory::{Deferred, SpanMut},
    op,
};
use std::marker::PhantomData;

impl<X: IndexedDeviceIterator, K: Segmentation> By<X, K> {
    /// Yields the [`argsort`](crate::algorithms::Argsorting::argsort) of each segment, one after
    /// another. Indices count from the start of their segment.
    ///
    /// ```
    /// # use warpkit::prelude::*;
    /// let x = Device::auto()?.upload(&[0.5f32, -2.0, 0.5, 3.0, 2.0, 1.0])?;
    /// let order = x.iter().by(&Segments::rows(2, 3, 3)).argsort::<u8>();
    /// assert_eq!(order.collect()?.to_vec()?, [1, 0, 2, 2, 1, 0]);
    /// # warpkit::Result::<()>::Ok(())
    /// ```
    pub fn argsort<I: Integer>(self) -> SegmentArgsort<X, K, I, OfKeys>
    where
        X::Item: Item,
    {
        SegmentArgsort::new(self, OfKeys)
    }

    /// As [`argsort`](Self::argsort), by a key of each item.
    ///
    /// ```
    /// # use warpkit::prelude::*;
    /// use std::cmp::Reverse;
    /// let x = Device::auto()?.upload(&[3u8, 9, 5, 5])?;
    /// let best = x.iter().by(&Segments::rows(2, 2, 2)).argsort_by_key::<u8, _>(op!(|v: u8| Reverse(v)));
    /// assert_eq!(best.collect()?.to_vec()?, [1, 0, 0, 1]);
    /// # warpkit::Result::<()>::Ok(())
    /// ```
    pub fn argsort_by_key<I: Integer, Q: Item>(
        self,
        key: impl Unary<X::Item, Output = Q>,
    ) -> SegmentArgsort<Map<X, impl Unary<X::Item, Output = Q>>, K, I, OfKeys> {
        let (items, segments) = (self.items.map(key), self.segments);
        By { items, segments }.argsort()
    }

    /// As [`argsort`](Self::argsort), by a [comparator](Compare).
    ///
    /// ```
    /// # use warpkit::prelude::*;
    /// let x = Device::auto()?.upload(&[0.5f32, 4.0, 2.0, 1.0])?;
    /// let best = x.iter().by(&Segments::rows(2, 2, 2)).argsort_by::<u32>(op!(|a: f32, b: f32| a > b));
    /// assert_eq!(best.collect()?.to_vec()?, [1, 0, 0, 1]);
    /// # warpkit::Result::<()>::Ok(())
    /// ```
    pub fn argsort_by<I: Integer>(
        self,
        compare: impl Compare<X::Item>,
    ) -> SegmentArgsort<X, K, I, Given<impl Compare<(X::Item, I)>>>
    where
        X::Item: Item,
    {
        SegmentArgsort::new(self, Given(by_first(compare)))
    }
}

/// See [`By::argsort`].
#[derive(Clone, Copy)]
#[must_use = "iterators are lazy"]
pub struct SegmentArgsort<X, K, I, O> {
    by: By<X, K>,
    order: O,
    index: PhantomData<I>,
}

impl<X, K, I, O> SegmentArgsort<X, K, I, O> {
    fn new(by: By<X, K>, order: O) -> Self {
        Self {
            by,
            order,
            index: PhantomData,
        }
    }
}

// SAFETY: it has one index for each item of a segment.
unsafe impl<X, K, I, O> DeviceIterator for SegmentArgsort<X, K, I, O>
where
    X: IndexedDeviceIterator<Item: Item>,
    K: Segmentation,
    I: Integer,
    O: Order<(SpanMut<X::Item>, SpanMut<I>)>,
{
    type Item = I;
    type __Feed = Stored<I>;
    type __Dense = Stored<I>;

    fn __stream(&self) -> &Stream {
        self.by.items.__stream()
    }

    fn __extent(&self) -> Result<Extent> {
        if !O::MAY_LIE {
            check_key::<X::Item>()?;
        }
        if let Some(grid) = self.by.segments.__grid() {
            let (bound, exact) = (grid.len, true);
            check_index_type::<I>(Extent { bound, exact })?;
        }
        self.by.segments.__total(self.by.items.__extent()?)
    }

    fn __feed(self, job: &mut Job) -> Result<Stored<I>> {
        materialize(self, job)
    }

    fn __dense(self, job: &mut Job) -> Result<Stored<I>> {
        materialize(self, job)
    }

    fn __store<S: Sink<I>>(self, job: &mut Job, sink: S, room: Room) -> Result<()> {
        let (By { items, segments }, total) = (self.by, self.__extent()?);
        let (len, extent, input) = (total.bound, items.__extent()?, items.__dense(job)?);
        let limit = Limit::of(job, input, extent)?;
        let packed = segments.__packed(job, limit)?;
        let seats = Seats::new(job, segments, packed)?;
        // SAFETY: a seat lies in the input.
        let read = op!(|it: Seat| (it.index, payload(unsafe { input.element(it.position) })));
        let pairs = Map::new(Map::new(seats, read), with_index_last::<X::Item, I>());

        // Where the indices go straight to memory, they are sorted there.
        let out = sink.as_span().filter(|_| len <= room.capacity);
        let (indices, count) = match out {
            Some(out) => (out.part(..len), room.count),
            None => (job.span(len)?, job.span(1)?),
        };
        let columns = (job.span(len)?, indices);
        let all = Room::counted(len, count);
        store(job, pairs, total, columns, all)?;
        sort(
            job,
            columns,
            Layout::new(segments, EndToEnd(packed), len)?,
            self.order,
        )?;
        if out.is_some() {
            return Ok(());
        }
        Stored::new(Iter::new(indices.recast()), Deferred::new(count.recast()))
            .__store(job, sink, room)
    }
}

// SAFETY: it has no holes.
unsafe impl<X, K, I, O> IndexedDeviceIterator for SegmentArgsort<X, K, I, O> where
    Self: DeviceIterator
{
}

/// Where segments lie once they are packed.
#[derive(Clone, Copy, Value)]
struct EndToEnd<P>(P);

#[device]
impl<P: Packed> Places for EndToEnd<P> {
    #[inline(always)]
    fn count(self) -> usize {
        self.0.count()
    }

    #[inline(always)]
    unsafe fn place(self, segment: usize) -> Place {
        // SAFETY: the caller's promise.
        let (start, end) = unsafe { (self.0.packed(segment), self.0.packed(segment + 1)) };
        Place::run(start, end.saturating_sub(start))
    }
}
