//! Writing items to the places that their indices name.

mod cpu;
mod gpu;
mod sorted;

use super::Filtering;
use crate::{
    Combine, Integer, Item, Result, SliceMut, Unary,
    device::Job,
    iter::{DeviceIterator, Extent},
    lang::{atomic::contended::has_instruction, to_usize},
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

    /// Sets each slot that has items to `op(slot, reduction)`, where the reduction is that of
    /// [`Reduce`](super::Reduce), over the slot's own items in their order. So float sums have the same
    /// bits in every run and on every device, and the operator need not commute.
    ///
    /// ```
    /// # use warpkit::prelude::*;
    /// let device = Device::auto()?;
    /// let (sales, mut totals) = (device.upload(&[(2u32, 5u32), (0, 1), (2, 2)])?, device.upload(&[10; 3])?);
    /// sales.iter().scatter_reduce(&mut totals, ops::Add)?;
    /// assert_eq!(totals.to_vec()?, [11, 10, 17]);
    /// # warpkit::Result::<()>::Ok(())
    /// ```
    ///
    /// An operator of [`ops`](crate::ops) on integers of 4 or 8 bytes takes one pass and no scratch.
    /// Any other sorts the pairs by their indices in scratch, so after `expand` it needs a `take`.
    fn scatter_reduce<'a, O: Combine<T>>(
        self,
        slots: impl Into<SliceMut<'a, T>>,
        op: O,
    ) -> Result<()> {
        let slots = slots.into().span;
        if const { has_instruction::<T, O>() } {
            let bound = Extent::of(&self)?.bound;
            let mut job = Job::new(self.__stream(), "scatter_reduce")?;
            let input = self.filter_map(checked(slots.len)).__feed(&mut job)?;
            // SAFETY: the indices have been checked, and the operator has an instruction.
            unsafe {
                if job.is_native() {
                    return cpu::combine(&job, input, slots, op);
                }
                gpu::combine(&job, (input, bound), slots, op)
            }
        } else {
            sorted::reduce(self, slots, op)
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
