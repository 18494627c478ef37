//! Sorting by the order of keys.

mod count;
mod cpu;
mod gpu;
mod pass;

use super::InPlace;
use crate::{
    Error, Item, Result, SliceMut,
    device::Job,
    memory::{Span, SpanMut},
};

/// A tile of larger keys would not fit the shared memory of every GPU.
const MOST_KEY_BYTES: usize = 64;

/// Sorting a [`Buffer`](crate::Buffer) or a [`SliceMut`] in place.
///
/// Items are ordered as keys (see [`Value`](crate::Value)): field by field, with -0 equal to +0 and
/// NaNs last. Wrap them in [`Reverse`](std::cmp::Reverse) to descend. Sorts are stable and keep
/// every bit. A key has at most 64 bytes. On a GPU they take one pass for each of those, and
/// scratch for one copy of the input.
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
        let keys = self.__items();
        sort::<_, ()>(&keys, Span::empty(keys.stream()), "sort")
    }

    /// Sorts the items, and moves as many `values` along with them.
    ///
    /// ```
    /// # use warpkit::prelude::*;
    /// let device = Device::auto()?;
    /// let (mut keys, mut ids) = (device.upload(&[2u8, 1, 2])?, device.range(0u32..3).collect()?);
    /// keys.sort_pairs(&mut ids)?;
    /// assert_eq!((keys.to_vec()?, ids.to_vec()?), (vec![1, 2, 2], vec![1, 0, 2]));
    /// # warpkit::Result::<()>::Ok(())
    /// ```
    fn sort_pairs<'a, V: Item>(&mut self, values: impl Into<SliceMut<'a, V>>) -> Result<()> {
        let (keys, values) = (self.__items(), values.into());
        Error::same_length(keys.len(), values.len())?;
        sort(&keys, values.span, "sort_pairs")
    }
}

impl<X: InPlace> Sort for X {}

/// `values` has as many items as `keys`, unless they have no bytes.
fn sort<K: Item, V: Item>(
    keys: &SliceMut<K>,
    values: SpanMut<V>,
    name: &'static str,
) -> Result<()> {
    Error::within("bytes in a sort key", size_of::<K>(), MOST_KEY_BYTES)?;
    let mut job = Job::new(keys.stream(), name)?;
    job.check_device(values.region())?;
    if job.is_native() {
        return job.native((keys.span, values), cpu::sort);
    }
    gpu::enqueue(&mut job, keys.span, values)
}
