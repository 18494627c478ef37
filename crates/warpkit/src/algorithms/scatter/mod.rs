//! Writing items to the places that their indices name.

mod cpu;
mod gpu;

use super::Filtering;
use crate::{
    Integer, Item, Result, SliceMut, Unary,
    device::Job,
    iter::{DeviceIterator, Extent},
    lang::to_usize,
    op,
};

/// Consumers of `(index, item)` pairs, which bring each item to that slot of a slice. They leave
/// the other slots alone, and do not wait. An index that is out of bounds is a fault.
pub trait Scatter<I: Integer, T: Item>: DeviceIterator<Item = (I, T)> {
    /// Writes each item to its slot. A slot that several indices name gets an unspecified value.
    ///
    /// ```
    /// # use warpkit::prelude::*;
    /// let device = Device::auto()?;
    /// let (order, mut ranks) = (device.upload(&[2u32, 0, 1])?, device.zeros(3)?);
    /// order.iter().zip(device.range(0u32..3)).scatter(&mut ranks)?;
    /// assert_eq!(ranks.to_vec()?, [1, 2, 0]);
    /// # warpkit::Result::<()>::Ok(())
    /// ```
    fn scatter<'a>(self, slots: impl Into<SliceMut<'a, T>>) -> Result<()> {
        let slots = slots.into().span;
        let pairs = self.filter_map(checked(slots.len));
        let (bound, mut job) = (
            Extent::of(&self)?.bound,
            Job::new(self.__stream(), "scatter")?,
        );
        let input = pairs.__feed(&mut job)?;
        // SAFETY: the indices have been checked.
        unsafe {
            if job.is_native() {
                return cpu::scatter(&job, input, slots);
            }
            gpu::scatter(&job, (input, bound), slots)
        }
    }
}

impl<I: Integer, T: Item, X: DeviceIterator<Item = (I, T)>> Scatter<I, T> for X {}

/// Widens the index. One that is not below `len` fails, which drops the pair.
fn checked<I: Integer, T: Item>(len: usize) -> impl Unary<(I, T), Output = Option<(usize, T)>> {
    op!(|(index, item): (I, T)| {
        assert!(
            to_usize(index) < len,
            "an index given to a scatter is out of bounds"
        );
        Some((to_usize(index), item))
    })
}
