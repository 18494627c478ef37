//! The key of each run, alone or beside another result for the same runs.

use super::KeyRuns;
use crate::{
    DeviceIterator, IndexedDeviceIterator, Relation, Result, Segments, Stream, Unary, Value,
    algorithms::segments::Segmenting,
    device::Job,
    iter::{Extent, Feed, Room, Sink, Stored, Zip, materialize},
    lang::raw::payload,
    op,
};

impl<I: IndexedDeviceIterator, R: Relation<I::Item>> Segments<KeyRuns<I, R>> {
    /// The first key of each run.
    ///
    /// ```
    /// # use warpkit::prelude::*;
    /// let device = Device::auto()?;
    /// let (keys, x) = (device.upload(&[7u8, 7, 9])?, device.upload(&[1u32, 2, 4])?);
    /// let runs = Segments::runs(keys.iter());
    /// assert_eq!(runs.keys().zip(runs.lens()).collect()?.to_vec()?, [(7, 2), (9, 1)]);
    /// assert_eq!(runs.keys().zip(x.iter().by(&runs).sum()).collect()?.to_vec()?, [(7, 3), (9, 4)]);
    /// # warpkit::Result::<()>::Ok(())
    /// ```
    pub fn keys(&self) -> Keys<I, R> {
        Keys(*self)
    }
}

/// See [`Segments::keys`].
#[derive(Clone, Copy)]
#[must_use = "iterators are lazy"]
pub struct Keys<I, R>(Segments<KeyRuns<I, R>>);

impl<I: IndexedDeviceIterator, R: Relation<I::Item>> Keys<I, R> {
    /// As [`IndexedDeviceIterator::zip`]. If `other` is the [`lens`](Segments::lens) of the same runs,
    /// or a reduction by them, or a `map` of either, the runs are found once for both.
    pub fn zip<B: IndexedDeviceIterator>(
        self,
        other: B,
    ) -> impl IndexedDeviceIterator<Item = (I::Item, B::Item)> {
        Keyed { keys: self, other }
    }

    fn firsts(self) -> impl IndexedDeviceIterator<Item = I::Item> {
        self.0.0.keys.by(&self.0).first().map(unwrapped())
    }
}

fn unwrapped<T: Value>() -> impl Unary<Option<T>, Output = T> {
    op!(|key: Option<T>| payload(key))
}

// SAFETY: it has a position for each run.
unsafe impl<I: IndexedDeviceIterator, R: Relation<I::Item>> DeviceIterator for Keys<I, R> {
    type Item = I::Item;
    type __Feed = Stored<I::Item>;
    type __Dense = Stored<I::Item>;

    fn __stream(&self) -> &Stream {
        self.0.0.keys.__stream()
    }

    fn __extent(&self) -> Result<Extent> {
        self.firsts().__extent()
    }

    fn __feed(self, job: &mut Job) -> Result<Self::__Feed> {
        materialize(self, job)
    }

    fn __dense(self, job: &mut Job) -> Result<Self::__Dense> {
        materialize(self, job)
    }

    fn __store<K: Sink<I::Item>>(self, job: &mut Job, sink: K, room: Room) -> Result<()> {
        self.firsts().__store(job, sink, room)
    }
}

// SAFETY: it makes no holes.
unsafe impl<I: IndexedDeviceIterator, R: Relation<I::Item>> IndexedDeviceIterator for Keys<I, R> {}

#[derive(Clone, Copy)]
struct Keyed<I, R, B> {
    keys: Keys<I, R>,
    other: B,
}

impl<I: IndexedDeviceIterator, R: Relation<I::Item>, B: IndexedDeviceIterator> Keyed<I, R, B> {
    fn apart(self) -> Zip<Keys<I, R>, B> {
        IndexedDeviceIterator::zip(self.keys, self.other)
    }
}

// SAFETY: it has the positions of a `zip`.
unsafe impl<I: IndexedDeviceIterator, R: Relation<I::Item>, B: IndexedDeviceIterator> DeviceIterator
    for Keyed<I, R, B>
{
    type Item = (I::Item, B::Item);
    type __Feed = Stored<Self::Item>;
    type __Dense = Stored<Self::Item>;

    fn __stream(&self) -> &Stream {
        self.keys.__stream()
    }

    fn __extent(&self) -> Result<Extent> {
        self.apart().__extent()
    }

    fn __feed(self, job: &mut Job) -> Result<Self::__Feed> {
        materialize(self, job)
    }

    fn __dense(self, job: &mut Job) -> Result<Self::__Dense> {
        materialize(self, job)
    }

    fn __store<K: Sink<Self::Item>>(self, job: &mut Job, sink: K, room: Room) -> Result<()> {
        let runs = self.keys.0.0;
        if self.other.__runs() != Some(runs.identity) {
            return self.apart().__store(job, sink, room);
        }
        let label = key_at(runs.keys.__dense(job)?);
        self.other.__store_labelled(job, label, sink, room)
    }
}

// SAFETY: it makes no holes.
unsafe impl<I: IndexedDeviceIterator, R: Relation<I::Item>, B: IndexedDeviceIterator>
    IndexedDeviceIterator for Keyed<I, R, B>
{
}

/// The pass has just read the key, so it comes from the cache.
fn key_at<F: Feed>(keys: F) -> impl Unary<usize, Output = F::Element> {
    op!(|start: usize| {
        assert!(start < keys.positions(), "a run starts after the last key");
        // SAFETY: checked above.
        payload(unsafe { keys.element(start) })
    })
}
