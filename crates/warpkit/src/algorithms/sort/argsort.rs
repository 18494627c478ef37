//! The order of an iterator's items, as their indices.

use super::sort;
use crate::{
    DeviceIterator, IndexedDeviceIterator, Integer, Item, Result, Stream, Unary,
    algorithms::indices::{check_index_type, with_index_last},
    device::Job,
    iter::{Extent, Iter, Map, RepeatN, Room, Stored},
    lang::{order::greatest_like, trace::dummy_tree},
    memory::Deferred,
};
use std::marker::PhantomData;

/// Finding the order of an iterator's items. The order is that of [`Sort`](super::Sort).
pub trait Argsorting: DeviceIterator {
    /// Yields the index of the least item, then of the next, and so on. Equal items keep their order.
    ///
    /// An index that does not fit an `I` is an error: at once if the host knows the number of
    /// items, and otherwise at the next wait or check.
    ///
    /// ```
    /// # use warpkit::prelude::*;
    /// let x = Device::auto()?.upload(&[0.5f32, -2.0, 0.5, 0.0])?;
    /// assert_eq!(x.iter().argsort::<u32>().collect()?.to_vec()?, [1, 3, 0, 2]);
    /// # warpkit::Result::<()>::Ok(())
    /// ```
    fn argsort<I: Integer>(self) -> Argsort<Self, I>
    where
        Self::Item: Item,
    {
        Argsort {
            keys: self,
            index: PhantomData,
        }
    }

    /// As [`argsort`](Self::argsort), by a key of each item.
    ///
    /// ```
    /// # use warpkit::prelude::*;
    /// use std::cmp::Reverse;
    /// let x = Device::auto()?.upload(&[3u8, 9, 3, 5])?;
    /// let descending = x.iter().argsort_by_key::<u8, _>(op!(|v: u8| Reverse(v)));
    /// assert_eq!(descending.collect()?.to_vec()?, [1, 3, 0, 2]);
    /// # warpkit::Result::<()>::Ok(())
    /// ```
    fn argsort_by_key<I: Integer, K: Item>(
        self,
        key: impl Unary<Self::Item, Output = K>,
    ) -> Argsort<Map<Self, impl Unary<Self::Item, Output = K>>, I> {
        self.map(key).argsort()
    }
}

impl<X: DeviceIterator> Argsorting for X {}

/// See [`Argsorting::argsort`].
#[derive(Clone, Copy)]
#[must_use = "iterators are lazy"]
pub struct Argsort<X, I> {
    keys: X,
    index: PhantomData<I>,
}

// SAFETY: it has one index for each key.
unsafe impl<X: DeviceIterator<Item: Item>, I: Integer> DeviceIterator for Argsort<X, I> {
    type Item = I;
    type __Feed = Stored<I>;
    type __Dense = Stored<I>;

    fn __stream(&self) -> &Stream {
        self.keys.__stream()
    }

    fn __extent(&self) -> Result<Extent> {
        check_index_type::<I>(self.keys.__extent()?)
    }

    fn __feed(self, job: &mut Job) -> Result<Stored<I>> {
        let Extent { bound, exact } = self.__extent()?;
        let (keys, indices, count) = (job.span(bound)?, job.span(bound)?, job.span(1)?);
        if !exact {
            // The sort is stable, so what lies past the last key stays there.
            let stream = self.__stream();
            let padding = RepeatN::new((greatest_key(), I::ZERO), bound, stream);
            padding.__store(job, (keys, indices), Room::exactly(bound, stream))?;
        }
        let pairs = self.keys.enumerate().map(with_index_last::<X::Item, I>());
        pairs.__store(job, (keys, indices), Room::counted(bound, count))?;
        sort(job, (keys, indices))?;
        Ok(Stored::new(
            Iter::new(indices.recast()),
            Deferred::new(count.recast()),
        ))
    }

    fn __dense(self, job: &mut Job) -> Result<Stored<I>> {
        self.__feed(job)
    }
}

// SAFETY: it has no holes.
unsafe impl<X: IndexedDeviceIterator<Item: Item>, I: Integer> IndexedDeviceIterator
    for Argsort<X, I>
{
}

fn greatest_key<K: Item>() -> K {
    let numbers = greatest_like(&dummy_tree::<K>()).numbers();
    let slots: Vec<_> = numbers.iter().filter_map(|number| number.known()).collect();
    K::__from_slots(&mut slots.iter())
}
