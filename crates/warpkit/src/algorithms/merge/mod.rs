//! Merges and set operations of two sorted iterators.

pub(super) mod cpu;
mod gpu;

use crate::{
    Compare, Error, Result, Stream, Unary, device,
    device::Job,
    iter::{DeviceIterator, Extent, Feed, IndexedDeviceIterator, Room, Sink, Stored, materialize},
    lang::order::{as_keys, by_key},
    thread::merging::{Cut, Keeps, RunPair},
};

/// A method that orders items as keys, and its twins that take a comparator and a key.
macro_rules! three_orders {
    ($($(#[$doc:meta])* $name:ident, $by:ident, $by_key:ident -> $adaptor:ident($($keeps:expr)?);)*) => {$(
        $(#[$doc])*
        fn $name<B: DeviceIterator<Item = Self::Item>>(self, right: B) -> $adaptor<Self, B, impl Compare<Self::Item>> {
            self.$by(right, as_keys())
        }

        #[doc = concat!("As [`", stringify!($name), "`](Self::", stringify!($name), "), for items that are sorted by `compare`.")]
        fn $by<B: DeviceIterator<Item = Self::Item>, C: Compare<Self::Item>>(self, right: B, compare: C) -> $adaptor<Self, B, C> {
            $adaptor { inputs: Inputs { left: self, right, compare }, $(keeps: $keeps)? }
        }

        #[doc = concat!("As [`", stringify!($name), "`](Self::", stringify!($name), "), for items that are sorted by `key`.")]
        fn $by_key<B: DeviceIterator<Item = Self::Item>, F: Unary<Self::Item>>(self, right: B, key: F) -> $adaptor<Self, B, impl Compare<Self::Item>> {
            self.$by(right, by_key(key))
        }
    )*};
}

/// Adaptors that make one sorted iterator out of two.
///
/// Items are ordered as keys (see [`Value`](crate::Value)), or by a comparator or a key of their
/// own. The set operations treat their inputs as multisets: the first of some equal items on the
/// left is paired with the first on the right, the second with the second, and so on. Input that is
/// not sorted gives unspecified items, and no other harm.
///
/// They fuse with what comes before them, and with `map`s between them and a `collect`. A filtered
/// or scanned input is first written to scratch, and so is their output before any other consumer.
///
/// Payloads travel by `zip` and a `_by_key` form:
///
/// ```
/// # use warpkit::prelude::*;
/// let device = Device::auto()?;
/// let (old_ids, old_prices) = (device.upload(&[1u32, 4])?, device.upload(&[0.5f32, 2.0])?);
/// let (new_ids, new_prices) = (device.upload(&[4u32, 7])?, device.upload(&[2.5f32, 9.0])?);
/// let (old, new) = (old_ids.iter().zip(old_prices.iter()), new_ids.iter().zip(new_prices.iter()));
///
/// let (ids, prices) = new.union_by_key(old, op!(|(id, _): (u32, f32)| id)).unzip()?;
/// assert_eq!((ids.to_vec()?, prices.to_vec()?), (vec![1, 4, 7], vec![0.5, 2.5, 9.0]));
/// # warpkit::Result::<()>::Ok(())
/// ```
pub trait Merging: DeviceIterator {
    three_orders! {
        /// All the items of both. Of equal items, those of `self` come first.
        ///
        /// ```
        /// # use warpkit::prelude::*;
        /// let device = Device::auto()?;
        /// let (x, y) = (device.upload(&[1u32, 5, 5])?, device.upload(&[2u32, 5])?);
        /// assert_eq!(x.iter().merge(y.iter()).collect()?.to_vec()?, [1, 2, 5, 5, 5]);
        ///
        /// let (x, y) = (device.upload(&[9u32, 3])?, device.upload(&[4u32])?);
        /// let falling = x.iter().merge_by(y.iter(), op!(|a: u32, b: u32| a > b));
        /// assert_eq!(falling.collect()?.to_vec()?, [9, 4, 3]);
        /// # warpkit::Result::<()>::Ok(())
        /// ```
        merge, merge_by, merge_by_key -> Merge();

        /// All the items of `self`, and those of `right` that have no partner.
        ///
        /// ```
        /// # use warpkit::prelude::*;
        /// let device = Device::auto()?;
        /// let (x, y) = (device.upload(&[1u32, 5, 5])?, device.upload(&[2u32, 5])?);
        /// let (x, y) = (x.iter(), y.iter());
        /// assert_eq!(x.union(y).collect()?.to_vec()?, [1, 2, 5, 5]);
        /// assert_eq!(x.intersection(y).collect()?.to_vec()?, [5]);
        /// assert_eq!(x.difference(y).collect()?.to_vec()?, [1, 5]);
        /// assert_eq!(x.symmetric_difference(y).collect()?.to_vec()?, [1, 2, 5]);
        /// # warpkit::Result::<()>::Ok(())
        /// ```
        union, union_by, union_by_key -> SetOperation(Keeps { left: true, right: true, pairs: true });

        /// The items of `self` that have a partner. See [`union`](Self::union) for an example.
        intersection, intersection_by, intersection_by_key
            -> SetOperation(Keeps { left: false, right: false, pairs: true });

        /// The items of `self` that have no partner. See [`union`](Self::union) for an example.
        difference, difference_by, difference_by_key
            -> SetOperation(Keeps { left: true, right: false, pairs: false });

        /// The items of both that have no partner. See [`union`](Self::union) for an example.
        symmetric_difference, symmetric_difference_by, symmetric_difference_by_key
            -> SetOperation(Keeps { left: true, right: true, pairs: false });
    }
}

impl<I: DeviceIterator> Merging for I {}

/// See [`Merging::merge`].
#[derive(Clone, Copy)]
#[must_use = "iterators are lazy"]
pub struct Merge<A, B, C> {
    inputs: Inputs<A, B, C>,
}

/// See [`Merging::union`] and the three operations after it. As after a filter, only the device
/// knows the number of items.
#[derive(Clone, Copy)]
#[must_use = "iterators are lazy"]
pub struct SetOperation<A, B, C> {
    inputs: Inputs<A, B, C>,
    keeps: Keeps,
}

#[derive(Clone, Copy)]
struct Inputs<A, B, C> {
    left: A,
    right: B,
    compare: C,
}

impl<A: DeviceIterator, B: DeviceIterator, C> Inputs<A, B, C> {
    /// Of all the items of both.
    fn extent(&self) -> Result<Extent> {
        let (left, right) = (self.left.__extent()?, self.right.__extent()?);
        let bound = left.bound.saturating_add(right.bound);
        Error::within("items in a merge", bound, isize::MAX as usize)?;
        Ok(Extent {
            bound,
            exact: left.exact && right.exact,
        })
    }

    fn feeds(self, job: &mut Job) -> Result<(A::__Dense, B::__Dense, C)> {
        Ok((
            self.left.__dense(job)?,
            self.right.__dense(job)?,
            self.compare,
        ))
    }
}

/// All the items of two feeds that have no holes.
#[device]
#[inline(always)]
fn whole<A: Feed, B: Feed<Element = A::Element>, C: Compare<A::Element>>(
    left: A,
    right: B,
    compare: C,
) -> RunPair<usize, (A, B), C> {
    let end = Cut::new(left.positions(), right.positions());
    // SAFETY: these are the feeds' own lengths.
    unsafe { RunPair::new((left, right), Cut::new(0, 0), end, compare) }
}

// SAFETY: it has a position for each item of its inputs.
unsafe impl<A: DeviceIterator, B: DeviceIterator<Item = A::Item>, C: Compare<A::Item>>
    DeviceIterator for Merge<A, B, C>
{
    type Item = A::Item;
    type __Feed = Stored<A::Item>;
    type __Dense = Stored<A::Item>;

    fn __stream(&self) -> &Stream {
        self.inputs.left.__stream()
    }

    fn __extent(&self) -> Result<Extent> {
        self.inputs.extent()
    }

    fn __feed(self, job: &mut Job) -> Result<Self::__Feed> {
        materialize(self, job)
    }

    fn __dense(self, job: &mut Job) -> Result<Self::__Dense> {
        materialize(self, job)
    }

    fn __store<K: Sink<A::Item>>(self, job: &mut Job, sink: K, room: Room) -> Result<()> {
        let (bound, feeds) = (self.inputs.extent()?.bound, self.inputs.feeds(job)?);
        if job.is_native() {
            return job.native((feeds, sink, room), cpu::merge);
        }
        gpu::merge(job, feeds, bound, (sink, room))
    }
}

// SAFETY: it makes no holes.
unsafe impl<A: IndexedDeviceIterator, B: IndexedDeviceIterator<Item = A::Item>, C: Compare<A::Item>>
    IndexedDeviceIterator for Merge<A, B, C>
{
}

// SAFETY: its kernels stop at its bound, whatever the input.
unsafe impl<A: DeviceIterator, B: DeviceIterator<Item = A::Item>, C: Compare<A::Item>>
    DeviceIterator for SetOperation<A, B, C>
{
    type Item = A::Item;
    type __Feed = Stored<A::Item>;
    type __Dense = Stored<A::Item>;

    fn __stream(&self) -> &Stream {
        self.inputs.left.__stream()
    }

    fn __extent(&self) -> Result<Extent> {
        let (both, left) = (
            self.inputs.extent()?.bound,
            self.inputs.left.__extent()?.bound,
        );
        let bound = match self.keeps {
            Keeps { right: true, .. } => both,
            Keeps { left: true, .. } => left,
            _ => left.min(both - left),
        };
        Ok(Extent {
            bound,
            exact: false,
        })
    }

    fn __feed(self, job: &mut Job) -> Result<Self::__Feed> {
        materialize(self, job)
    }

    fn __dense(self, job: &mut Job) -> Result<Self::__Dense> {
        materialize(self, job)
    }

    fn __store<K: Sink<A::Item>>(self, job: &mut Job, sink: K, room: Room) -> Result<()> {
        let (bound, most) = (self.inputs.extent()?.bound, self.__extent()?.bound);
        let feeds = self.inputs.feeds(job)?;
        if job.is_native() {
            return job.native((feeds, (sink, room), self.keeps, most), cpu::combine_sets);
        }
        gpu::combine_sets(job, feeds, bound, (sink, room), (self.keeps, most))
    }
}
