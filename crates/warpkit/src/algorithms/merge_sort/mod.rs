//! Sorting by a comparator.

mod cpu;
mod cuts;
mod gpu;
mod pass;

pub(super) use cpu::Sorter;
pub(super) use pass::{Pass, Sequence, Sequences};

use super::{
    InPlace,
    indices::{check_index_type, with_index_last},
    sort::{Columns, Values},
};
use crate::{
    Compare, Integer, Item, Result, Scalar, Stream, Unary, Value,
    device::Job,
    iter::{
        DeviceIterator, Extent, Feed, IndexedDeviceIterator, Iter, Room, Sink, Stored, Zip,
        feed::Through, materialize,
    },
    lang::order::Verdict,
    memory::SpanMut,
    op,
};
use std::marker::PhantomData;

/// Sorting a [`Buffer`](crate::Buffer) or a [`SliceMut`](crate::SliceMut) in place, by any [comparator](Compare).
///
/// It is a stable merge sort, with scratch for one copy of the input. A small input takes one
/// launch. If the comparator is no strict order, the items come in some order, but all come. Where
/// the order is that of a key, [`Sort`](super::Sort) is faster.
pub trait SortBy: InPlace {
    /// Sorts the items.
    ///
    /// ```
    /// # use warpkit::prelude::*;
    /// let device = Device::auto()?;
    /// let text = device.upload(b"to be or not")?;
    /// let mut words = device.upload(&[(0, 2), (3, 5), (6, 8), (9, 12)])?;
    /// words.sort_by(op!(|a: (usize, usize), b: (usize, usize)| text[a.0..a.1].cmp(&text[b.0..b.1])))?;
    /// assert_eq!(words.to_vec()?, [(3, 5), (9, 12), (6, 8), (0, 2)]);
    /// # warpkit::Result::<()>::Ok(())
    /// ```
    fn sort_by(&mut self, compare: impl Compare<Self::Element>) -> Result<()> {
        let items = self.__items();
        sort_in_place(
            &mut Job::new(items.stream(), "sort_by")?,
            items.span,
            compare,
        )
    }

    /// Sorts the items, and moves as many `values` along with them, of one buffer or [several](Values).
    ///
    /// ```
    /// # use warpkit::prelude::*;
    /// let device = Device::auto()?;
    /// let (mut keys, mut ids) = (device.upload(&[-3i32, 1, 3])?, device.range(0u32..3).collect()?);
    /// keys.sort_pairs_by(&mut ids, op!(|a: i32, b: i32| a.abs() < b.abs()))?;
    /// assert_eq!((keys.to_vec()?, ids.to_vec()?), (vec![1, -3, 3], vec![1, 0, 2]));
    /// # warpkit::Result::<()>::Ok(())
    /// ```
    fn sort_pairs_by<'a, V: Item>(
        &mut self,
        values: impl Values<'a, V>,
        compare: impl Compare<Self::Element>,
    ) -> Result<()> {
        let (keys, values) = (self.__items(), values.__columns());
        let mut job = Job::new(keys.stream(), "sort_pairs_by")?;
        values.check(keys.len(), &job)?;
        sort_in_place(&mut job, (keys.span, values), by_first(compare))
    }
}

impl<X: InPlace> SortBy for X {}

/// Finding the order of an iterator's items by any [comparator](Compare). See [`SortBy`].
pub trait ArgsortBy: DeviceIterator {
    /// The indices that [`enumerate`](DeviceIterator::enumerate) would give the items, in the order
    /// into which [`sort_by`](SortBy::sort_by) would put those.
    ///
    /// An index that does not fit an `I` is an error: at once if the host knows the number of
    /// items, and otherwise at the next wait or check. It takes scratch for two copies of the
    /// items and of the indices.
    ///
    /// ```
    /// # use warpkit::prelude::*;
    /// let x = Device::auto()?.upload(&[0.5f32, 4.0, 0.5, 2.0])?;
    /// let ranking = x.iter().argsort_by::<u32>(op!(|a: f32, b: f32| a > b));
    /// assert_eq!(ranking.collect()?.to_vec()?, [1, 3, 0, 2]);
    /// # warpkit::Result::<()>::Ok(())
    /// ```
    fn argsort_by<I: Integer>(
        self,
        compare: impl Compare<Self::Item>,
    ) -> SortedIndices<Self, I, impl Compare<Self::Item>> {
        SortedIndices {
            base: self,
            compare,
            index: PhantomData,
        }
    }
}

impl<I: DeviceIterator> ArgsortBy for I {}

/// See [`ArgsortBy::argsort_by`].
#[derive(Clone, Copy)]
#[must_use = "iterators are lazy"]
pub struct SortedIndices<B, I, C> {
    base: B,
    compare: C,
    index: PhantomData<I>,
}

// SAFETY: it has a position for each item of its base.
unsafe impl<B: DeviceIterator, I: Integer, C: Compare<B::Item>> DeviceIterator
    for SortedIndices<B, I, C>
{
    type Item = I;
    type __Feed = Stored<I>;
    type __Dense = Stored<I>;

    fn __stream(&self) -> &Stream {
        self.base.__stream()
    }

    fn __extent(&self) -> Result<Extent> {
        check_index_type::<I>(self.base.__extent()?)
    }

    fn __feed(self, job: &mut Job) -> Result<Self::__Feed> {
        materialize(self, job)
    }

    fn __dense(self, job: &mut Job) -> Result<Self::__Dense> {
        materialize(self, job)
    }

    fn __store<K: Sink<I>>(self, job: &mut Job, sink: K, room: Room) -> Result<()> {
        let (bound, compare) = (self.__extent()?.bound, by_first::<B::Item, I>(self.compare));
        let pairs = self.base.enumerate().map(with_index_last::<B::Item, I>());
        let input = pairs.__dense(job)?;
        let indices_only = Through {
            op: second::<B::Item, I>(),
            sink,
        };
        if !job.is_native()
            && gpu::sort_one_tile(job, (input, bound), (indices_only, room), compare)?
        {
            return Ok(());
        }
        let (sorted, len) = (
            <(SpanMut<B::Item>, SpanMut<I>)>::allocate(job, bound)?,
            Scalar::unwritten(job)?,
        );
        if job.is_native() {
            let spare = Buffers::allocate(job, bound)?;
            job.native((input, sorted, len.span()), cpu::gather)?;
            job.native((sorted, spare, len.span(), compare), cpu::sort_leading)?;
        } else {
            gpu::sort(job, (input, bound), (sorted, len.span()), compare)?;
        }
        sorted.1.feed().take(&len).__store(job, sink, room)
    }
}

// SAFETY: it makes no holes.
unsafe impl<B: IndexedDeviceIterator, I: Integer, C: Compare<B::Item>> IndexedDeviceIterator
    for SortedIndices<B, I, C>
{
}

fn second<A: Value, B: Value>() -> impl Unary<(A, B), Output = B> {
    op!(|pair: (A, B)| pair.1)
}

pub(super) fn by_first<K: Value, V: Value>(compare: impl Compare<K>) -> impl Compare<(K, V)> {
    op!(|a: (K, V), b: (K, V)| (compare)(a.0, b.0).is_before())
}

/// Memory that a sort both reads and writes.
trait Buffers<T: Value>: Sink<T> {
    type Feed: Feed<Element = T>;
    fn feed(self) -> Self::Feed;
    /// Scratch for `len` items.
    fn allocate(job: &mut Job, len: usize) -> Result<Self>;
}

impl<T: Value> Buffers<T> for SpanMut<T> {
    type Feed = Iter<'static, T>;

    #[inline]
    fn feed(self) -> Self::Feed {
        Iter::new(self.recast())
    }

    fn allocate(job: &mut Job, len: usize) -> Result<Self> {
        job.span(len)
    }
}

impl<K: Value, C: Columns> Buffers<(K, C::Row)> for (SpanMut<K>, C) {
    type Feed = Zip<Iter<'static, K>, C::Reader>;

    #[inline]
    fn feed(self) -> Self::Feed {
        Zip::new(self.0.feed(), self.1.read(self.0.len))
    }

    fn allocate(job: &mut Job, len: usize) -> Result<Self> {
        Ok((job.span(len)?, C::with_len(job, len)?))
    }
}

fn sort_in_place<T: Value, B: Buffers<T>>(
    job: &mut Job,
    items: B,
    compare: impl Compare<T>,
) -> Result<()> {
    let (input, len) = (items.feed(), items.feed().positions());
    if len < 2 {
        return Ok(());
    }
    if job.is_native() {
        let spare = B::allocate(job, len)?;
        return job.native((items, spare, len, compare), cpu::sort);
    }
    let room = Room::exactly(len, job.stream());
    if !gpu::sort_one_tile(job, (input, len), (items, room), compare)? {
        let count = job.span(1)?;
        gpu::sort(job, (input, len), (items, count), compare)?;
    }
    Ok(())
}
