//! Views that write.

use super::{Layout, View, row_major, storage::*};
use crate::{Value, device, lang::Element};
use std::{fmt, ops::Range};

/// An exclusive view of a slice, with `D` axes. As with a `&mut [T]`, all threads of a kernel share it.
///
/// ```
/// use warpkit::{prelude::*, view::ViewMut};
///
/// #[kernel]
/// fn tour(items: &mut [u8]) {
///     let mut cube = ViewMut::new(items, [2, 2, 2]);
///     cube[[0, 0, 0]] = cube.shape()[0] as u8 + cube.strides()[0] as u8;
///     cube.reborrow().with_axes_swapped(1, 2)[[0, 1, 0]] = 1;
///     cube.slice_mut([0..1, 1..2, 0..2])[[0, 0, 0]] = 2;
///     *cube.reborrow().transposed().get_mut([1, 1, 0]).unwrap() = 3;
///     let mut plane = cube.plane_mut(1);
///     plane.row_mut(0).as_mut_slice().unwrap().fill(4);
///     plane.column_mut(1)[1] = plane.as_view().row(0)[0] + *plane.get([0, 1]).unwrap();
/// }
///
/// let mut items = Device::auto()?.zeros(8)?;
/// tour(&mut items).threads(1).launch()?;
/// assert_eq!(items.to_vec()?, [6, 1, 2, 3, 4, 4, 0, 8]);
/// # warpkit::Result::<()>::Ok(())
/// ```
#[derive(Value)]
pub struct ViewMut<'a, T, const D: usize> {
    /// Its storage was lent exclusively.
    view: View<'a, T, D>,
}

impl<T, const D: usize> fmt::Debug for ViewMut<'_, T, D> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.view.layout.describe(f.debug_struct("ViewMut"))
    }
}

#[device]
impl<'a, T: Element, const D: usize> ViewMut<'a, T, D> {
    /// As [`View::new`]. See [`ViewMut`] for an example.
    #[track_caller]
    pub fn new(items: &'a mut [T], shape: [usize; D]) -> Self {
        Self::with_strides(items, shape, row_major(shape))
    }

    /// As [`View::with_strides`]. Several indices may name one item. See [`view`](crate::view) for an example.
    #[track_caller]
    pub fn with_strides(items: &'a mut [T], shape: [usize; D], strides: [usize; D]) -> Self {
        Self {
            view: View::over(lend_mut(items), Layout::new(shape, strides)),
        }
    }

    /// Borrows the items, to read them. See [`ViewMut`] for an example.
    pub fn as_view(&self) -> View<'_, T, D> {
        self.view
    }

    /// Borrows the items, for a call that takes a view by value. See [`ViewMut`] for an example.
    pub fn reborrow(&mut self) -> ViewMut<'_, T, D> {
        ViewMut { view: self.view }
    }

    /// As [`View::shape`]. See [`ViewMut`] for an example.
    pub fn shape(&self) -> [usize; D] {
        self.view.shape()
    }

    /// As [`View::strides`]. See [`ViewMut`] for an example.
    pub fn strides(&self) -> [usize; D] {
        self.view.strides()
    }

    /// As [`View::get`]. See [`ViewMut`] for an example.
    pub fn get(&self, at: [usize; D]) -> Option<&T> {
        self.view.get(at)
    }

    /// An item to write, or `None` outside its shape. See [`ViewMut`] for an example.
    pub fn get_mut(&mut self, at: [usize; D]) -> Option<&mut T> {
        let position = self.view.layout.position_if_inside(at);
        self.whole_slice().get_mut(position)
    }

    /// As [`View::slice`]. See [`ViewMut`] for an example.
    #[track_caller]
    pub fn slice_mut(&mut self, ranges: [Range<usize>; D]) -> ViewMut<'_, T, D> {
        ViewMut {
            view: self.view.slice(ranges),
        }
    }

    /// As [`View::transposed`]. See [`ViewMut`] for an example.
    pub fn transposed(self) -> Self {
        Self {
            view: self.view.transposed(),
        }
    }

    /// As [`View::with_axes_swapped`]. See [`ViewMut`] for an example.
    #[track_caller]
    pub fn with_axes_swapped(self, a: usize, b: usize) -> Self {
        Self {
            view: self.view.with_axes_swapped(a, b),
        }
    }

    fn whole_slice(&mut self) -> &mut [T] {
        // SAFETY: every other copy of the storage is borrowed from `self`, or has lent it to `self`.
        unsafe { items_mut(self.view.storage) }
    }
}

impl<T: Element, const D: usize> ViewMut<'_, T, D> {
    #[track_caller]
    pub(super) fn item_mut(&mut self, at: [usize; D]) -> &mut T {
        let position = self.view.layout.checked_position(at);
        &mut self.whole_slice()[position]
    }
}

#[device]
impl<'a, T: Element> ViewMut<'a, T, 3> {
    /// As [`View::plane`]. See [`ViewMut`] for an example.
    #[track_caller]
    pub fn plane_mut(&mut self, z: usize) -> ViewMut<'_, T, 2> {
        ViewMut {
            view: self.view.plane(z),
        }
    }
}

#[device]
impl<'a, T: Element> ViewMut<'a, T, 2> {
    /// As [`View::row`]. See [`ViewMut`] for an example.
    #[track_caller]
    pub fn row_mut(&mut self, y: usize) -> ViewMut<'_, T, 1> {
        ViewMut {
            view: self.view.row(y),
        }
    }

    /// As [`View::column`]. See [`ViewMut`] for an example.
    #[track_caller]
    pub fn column_mut(&mut self, x: usize) -> ViewMut<'_, T, 1> {
        ViewMut {
            view: self.view.column(x),
        }
    }
}

#[device]
impl<'a, T: Element> ViewMut<'a, T, 1> {
    /// As [`View::as_slice`]. See [`ViewMut`] for an example.
    #[track_caller]
    pub fn as_mut_slice(&mut self) -> Option<&mut [T]> {
        let run = self.view.layout.run();
        self.whole_slice().get_mut(run)
    }
}
