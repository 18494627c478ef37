//! Sorting by the order of keys.

mod argsort;
mod clustered;
mod columns;
mod cpu;
mod digits;
mod fit;
mod gpu;
mod indirect;
mod local;
mod look_back;
mod lsd;
mod msd;
mod split;
mod strips;
mod turns;

pub use argsort::{Argsort, Argsorting};
pub use columns::Values;
pub(super) use columns::{Columns, Pairs, Rows};
pub(super) use digits::key_bits;
pub(super) use msd::Plan as RadixPlan;
pub(super) use strips::{Strips, afresh};

use super::InPlace;
use crate::{
    DeviceIterator, Error, Item, Result, SliceMut, Unary,
    device::Job,
    iter::{Iter, Room},
};

/// A tile of larger keys would not fit the shared memory of every GPU.
const MOST_KEY_BYTES: usize = 64;

/// Sorting a [`Buffer`](crate::Buffer) or a [`SliceMut`] in place.
///
/// Items are ordered as keys (see [`Value`](crate::Value)): field by field, with -0 equal to +0 and
/// NaNs last. Wrap them in [`Reverse`](std::cmp::Reverse) to descend. Sorts are stable and keep
/// every bit. A key has at most 64 bytes.
///
/// On a GPU the time follows the bits that tell the keys apart, and sorted input is only read. A sort
/// takes scratch for one copy of what it moves, and from 2^20 items on at most 5% more.
pub trait Sort: InPlace {
    /// Sorts the items.
    ///
    /// ```
    /// # use warpkit::prelude::*;
    /// let mut x = Device::auto()?.upload(&[0.5f32, f32::INFINITY, -2.0])?;
    /// x.sort()?;
    /// assert_eq!(x.to_vec()?, [-2.0, 0.5, f32::INFINITY]);
    /// # warpkit::Result::<()>::Ok(())
    /// ```
    fn sort(&mut self) -> Result<()> {
        sort_in_place(self.__items(), (), "sort")
    }

    /// Sorts the items, and moves as many `values` along with them, of one buffer or [several](Values).
    ///
    /// ```
    /// # use warpkit::prelude::*;
    /// let device = Device::auto()?;
    /// let (mut keys, mut ids) = (device.upload(&[2u8, 1, 2])?, device.range(0u32..3).collect()?);
    /// keys.sort_pairs(&mut ids)?;
    /// assert_eq!((keys.to_vec()?, ids.to_vec()?), (vec![1, 2, 2], vec![1, 0, 2]));
    /// # warpkit::Result::<()>::Ok(())
    /// ```
    fn sort_pairs<'a, V: Item>(&mut self, values: impl Values<'a, V>) -> Result<()> {
        sort_in_place(self.__items(), values.__columns(), "sort_pairs")
    }

    /// Sorts the items by a key, which is computed once for each and kept in scratch.
    ///
    /// ```
    /// # use warpkit::prelude::*;
    /// use std::cmp::Reverse;
    /// let mut x = Device::auto()?.upload(&[1i32, -7, 4, -4])?;
    /// x.sort_by_key(op!(|v: i32| Reverse(v.abs())))?;
    /// assert_eq!(x.to_vec()?, [-7, 4, -4, 1]);
    /// # warpkit::Result::<()>::Ok(())
    /// ```
    fn sort_by_key<K: Item>(&mut self, key: impl Unary<Self::Element, Output = K>) -> Result<()> {
        sort_by_key(self.__items(), (), key, "sort_by_key")
    }

    /// As [`sort_by_key`](Self::sort_by_key), and moves as many `values` along with the items.
    ///
    /// ```
    /// # use warpkit::prelude::*;
    /// let device = Device::auto()?;
    /// let (mut x, mut ids) = (device.upload(&[19u32, 21])?, device.upload(&[0u8, 1])?);
    /// x.sort_pairs_by_key(&mut ids, op!(|v: u32| v % 10))?;
    /// assert_eq!((x.to_vec()?, ids.to_vec()?), (vec![21, 19], vec![1, 0]));
    /// # warpkit::Result::<()>::Ok(())
    /// ```
    fn sort_pairs_by_key<'a, V: Item, K: Item>(
        &mut self,
        values: impl Values<'a, V>,
        key: impl Unary<Self::Element, Output = K>,
    ) -> Result<()> {
        sort_by_key(self.__items(), values.__columns(), key, "sort_pairs_by_key")
    }
}

impl<X: InPlace> Sort for X {}

fn sort_in_place<K: Item>(
    keys: SliceMut<K>,
    values: impl Columns,
    name: &'static str,
) -> Result<()> {
    let mut job = Job::new(keys.stream(), name)?;
    values.check(keys.len(), &job)?;
    sort(&mut job, (keys.span, values))
}

fn sort_by_key<T: Item, K: Item>(
    items: SliceMut<T>,
    values: impl Columns,
    key: impl Unary<T, Output = K>,
    name: &'static str,
) -> Result<()> {
    let mut job = Job::new(items.stream(), name)?;
    values.check(items.len(), &job)?;
    let (keys, room) = (
        job.span(items.len())?,
        Room::exactly(items.len(), items.stream()),
    );
    (Iter::new(items.span.recast()).map(key)).__store(&mut job, keys, room)?;
    sort(&mut job, (keys, (items.span, values)))
}

pub(super) fn check_key<K>() -> Result<()> {
    Error::within("bytes in a sort key", size_of::<K>(), MOST_KEY_BYTES)
}

/// The keys and the values have one length.
pub(super) fn sort<K: Item, C: Columns>(job: &mut Job, items: Pairs<K, C>) -> Result<()> {
    check_key::<K>()?;
    if job.is_native() {
        return job.native(items, cpu::sort);
    }
    gpu::enqueue(job, items)
}
