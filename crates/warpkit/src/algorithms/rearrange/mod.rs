//! Algorithms that only move items.

mod swap;
mod transpose;

use super::{InPlace, filter::partition::partition};
use crate::{Buffer, Error, Item, Result, Scalar, Slice, SliceMut, Unary, device::Job};

/// Reordering the items of a [`Buffer`] or a [`SliceMut`].
pub trait Rearrange: InPlace {
    /// Reverses the order of the items.
    ///
    /// ```
    /// # use warpkit::prelude::*;
    /// let mut x = Device::auto()?.upload(&[1u8, 2, 3, 4])?;
    /// x.slice_mut(1..).reverse()?;
    /// assert_eq!(x.to_vec()?, [1, 4, 3, 2]);
    /// # warpkit::Result::<()>::Ok(())
    /// ```
    fn reverse(&mut self) -> Result<()> {
        let items = self.__items();
        let (job, front) = (
            Job::new(items.stream(), "reverse")?,
            items.span.part(..items.len() / 2),
        );
        swap::enqueue(&job, front, items.span, true)
    }

    /// Exchanges the items with those of `other`. Unequal lengths are an error.
    ///
    /// ```
    /// # use warpkit::prelude::*;
    /// let mut x = Device::auto()?.upload(&[1u8, 2, 3, 4])?;
    /// let (mut front, back) = x.as_mut_slice().split_at(2);
    /// front.swap_with_slice(back)?;
    /// assert_eq!(x.to_vec()?, [3, 4, 1, 2]);
    /// # warpkit::Result::<()>::Ok(())
    /// ```
    fn swap_with_slice<'a>(&mut self, other: impl Into<SliceMut<'a, Self::Element>>) -> Result<()> {
        let (items, other) = (self.__items(), other.into());
        Error::same_length(items.len(), other.len())?;
        let job = Job::new(items.stream(), "swap_with_slice")?;
        swap::enqueue(&job, items.span, other.span, false)
    }

    /// Moves the items for which `test` holds before the others, and gives their number. Both groups
    /// keep their order. It takes scratch for one copy of the items, and does not wait.
    ///
    /// ```
    /// # use warpkit::prelude::*;
    /// let mut x = Device::auto()?.upload(&[3u32, 8, 1, 2])?;
    /// let even = x.partition(op!(|v: u32| v % 2 == 0))?;
    /// assert_eq!((even.get()?, x.to_vec()?), (2, vec![8, 2, 3, 1]));
    /// # warpkit::Result::<()>::Ok(())
    /// ```
    fn partition(
        &mut self,
        test: impl Unary<Self::Element, Output = bool>,
    ) -> Result<Scalar<usize>> {
        partition(self.__items(), test)
    }
}

impl<X: InPlace> Rearrange for X {}

/// Transposing a matrix in a [`Buffer`], a [`Slice`] or a [`SliceMut`]. Only warpkit implements it.
pub trait Transpose<T: Item> {
    #[doc(hidden)]
    fn __matrix(&self) -> Slice<'_, T>;

    /// Takes the items as a row-major matrix of `rows` and `columns`, and writes its transpose to
    /// the start of `out`. Any other number of items is an error, and so is too short an output.
    ///
    /// ```
    /// # use warpkit::prelude::*;
    /// let device = Device::auto()?;
    /// let (x, mut out) = (device.upload(&[1u32, 2, 3, 4, 5, 6])?, device.zeros(6)?);
    /// x.transpose_into(2, 3, &mut out)?;
    /// assert_eq!(out.to_vec()?, [1, 4, 2, 5, 3, 6]);
    /// # warpkit::Result::<()>::Ok(())
    /// ```
    fn transpose_into<'a>(
        &self,
        rows: usize,
        columns: usize,
        out: impl Into<SliceMut<'a, T>>,
    ) -> Result<()> {
        let (matrix, out) = (self.__matrix(), out.into());
        let cause = "`rows * columns` overflows";
        Error::same_length(
            matrix.len(),
            rows.checked_mul(columns).ok_or(Error::Invalid { cause })?,
        )?;
        if out.len() < matrix.len() {
            return Err(Error::OutputTooShort {
                needed: matrix.len(),
                available: out.len(),
            });
        }
        transpose::enqueue(matrix, (rows, columns), out.span.part(..matrix.len()))
    }
}

macro_rules! matrices {
    ($($holder:ty),*) => {$(
        impl<T: Item> Transpose<T> for $holder {
            #[inline]
            fn __matrix(&self) -> Slice<'_, T> {
                self.into()
            }
        }
    )*};
}
matrices!(Buffer<T>, Slice<'_, T>, SliceMut<'_, T>);
