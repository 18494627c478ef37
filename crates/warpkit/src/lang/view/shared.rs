//! Views that read.

use super::{Layout, row_major, storage::*};
use crate::{Value, device, lang::Element};
use std::{fmt, ops::Range};

/// A shared view of a slice, with `D` axes. Its items may be [`Atomic`](crate::Atomic)s.
///
/// Indexing it outside its shape fails as it does for a slice. With one axis, it also takes a `usize`.
///
/// ```
/// use warpkit::{prelude::*, view::View};
///
/// #[kernel]
/// fn tour(items: &[u32], out: &mut [u32]) {
///     let cube = View::new(items, [2, 3, 4]);
///     let plane = cube.plane(1);
///     let evens = View::with_strides(items, [12], [2]);
///     out.copy_from_slice(&[
///         cube[[1, 2, 3]],
///         cube.with_axes_swapped(0, 1)[[2, 1, 3]],
///         plane.transposed()[[3, 2]],
///         plane.slice([1..3, 2..4])[[1, 1]],
///         plane.row(2).as_slice().unwrap()[3],
///         plane.get([3, 0]).copied().unwrap_or(0),
///         (evens.shape()[0] * evens.strides()[0]) as u32,
///     ]);
///     for item in plane.column(0).iter() {
///         out[5] += item;
///     }
/// }
///
/// let device = Device::auto()?;
/// let (items, mut out) = (device.range(0..24).collect()?, device.zeros(7)?);
/// tour(&items, &mut out).threads(1).launch()?;
/// assert_eq!(out.to_vec()?, [23, 23, 23, 23, 23, 12 + 16 + 20, 24]);
/// # warpkit::Result::<()>::Ok(())
/// ```
#[derive(Value)]
pub struct View<'a, T, const D: usize> {
    pub(super) storage: Storage<'a, T>,
    /// Its span fits the storage.
    pub(super) layout: Layout<D>,
}

impl<T, const D: usize> Copy for View<'_, T, D> {}
impl<T, const D: usize> Clone for View<'_, T, D> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T, const D: usize> fmt::Debug for View<'_, T, D> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.layout.describe(f.debug_struct("View"))
    }
}

impl<const D: usize> Layout<D> {
    pub(crate) fn describe(&self, mut view: fmt::DebugStruct) -> fmt::Result {
        view.field("shape", &self.shape)
            .field("strides", &self.strides)
            .finish_non_exhaustive()
    }
}

#[device]
impl<'a, T: Element, const D: usize> View<'a, T, D> {
    /// The first items of a slice, in row-major order. It fails unless there are enough.
    /// See [`View`] for an example.
    #[track_caller]
    pub fn new(items: &'a [T], shape: [usize; D]) -> Self {
        Self::with_strides(items, shape, row_major(shape))
    }

    /// A view in which a step along an axis moves by its stride, in items. It fails unless the last
    /// item lies in the slice. A stride of 0 repeats an item. See [`View`] for an example.
    #[track_caller]
    pub fn with_strides(items: &'a [T], shape: [usize; D], strides: [usize; D]) -> Self {
        Self::over(lend(items), Layout::new(shape, strides))
    }

    #[track_caller]
    pub(super) fn over(storage: Storage<'a, T>, layout: Layout<D>) -> Self {
        assert!(
            layout.span() <= items(storage).len(),
            "the view does not fit its slice"
        );
        Self { storage, layout }
    }

    /// Its size along each axis. See [`View`] for an example.
    pub fn shape(self) -> [usize; D] {
        self.layout.shape
    }

    /// The distance in items between neighbours along each axis. See [`View`] for an example.
    pub fn strides(self) -> [usize; D] {
        self.layout.strides
    }

    /// An item, or `None` outside its shape. See [`View`] for an example.
    pub fn get(self, at: [usize; D]) -> Option<&'a T> {
        items(self.storage).get(self.layout.position_if_inside(at))
    }

    #[track_caller]
    pub(crate) fn item(self, at: [usize; D]) -> &'a T {
        // SAFETY: each position inside the shape is inside the slice.
        unsafe { items(self.storage).get_unchecked(self.layout.checked_position(at)) }
    }

    /// A range of each axis. It fails if one is out of bounds. See [`View`] for an example.
    #[track_caller]
    pub fn slice(self, ranges: [Range<usize>; D]) -> Self {
        Self {
            layout: self.layout.slice(ranges),
            ..self
        }
    }

    /// The same items with the axes in reverse order. See [`View`] for an example.
    pub fn transposed(self) -> Self {
        Self {
            layout: self.layout.transposed(),
            ..self
        }
    }

    /// The same items with two axes exchanged. See [`View`] for an example.
    #[track_caller]
    pub fn with_axes_swapped(self, a: usize, b: usize) -> Self {
        Self {
            layout: self.layout.with_axes_swapped(a, b),
            ..self
        }
    }
}

impl<'a, T: Element, const D: usize> View<'a, T, D> {
    #[track_caller]
    pub(crate) fn with_layout(items: &'a [T], layout: Layout<D>) -> Self {
        Self::over(lend(items), layout)
    }
}

#[device]
impl<'a, T: Element> View<'a, T, 3> {
    /// The items at one index of the first axis. See [`View`] for an example.
    #[track_caller]
    pub fn plane(self, z: usize) -> View<'a, T, 2> {
        View {
            storage: self.storage,
            layout: self.layout.layer(z),
        }
    }
}

#[device]
impl<'a, T: Element> View<'a, T, 2> {
    /// The items at one index of the first axis. See [`View`] for an example.
    #[track_caller]
    pub fn row(self, y: usize) -> View<'a, T, 1> {
        View {
            storage: self.storage,
            layout: self.layout.layer(y),
        }
    }

    /// The items at one index of the second axis. See [`View`] for an example.
    #[track_caller]
    pub fn column(self, x: usize) -> View<'a, T, 1> {
        self.transposed().row(x)
    }
}

#[device]
impl<'a, T: Element> View<'a, T, 1> {
    /// Its items, if they are contiguous. See [`View`] for an example.
    #[track_caller]
    pub fn as_slice(self) -> Option<&'a [T]> {
        items(self.storage).get(self.layout.run())
    }

    /// References to its items, for a `for` loop. See [`View`] for an example.
    pub fn iter(self) -> Iter<'a, T> {
        Iter {
            view: self,
            positions: 0..self.layout.shape[0],
        }
    }
}

/// The items of a view with one axis, from [`View::iter`].
#[derive(Debug, Value)]
pub struct Iter<'a, T> {
    pub(crate) view: View<'a, T, 1>,
    pub(crate) positions: Range<usize>,
}

impl<'a, T: Element> Iterator for Iter<'a, T> {
    type Item = &'a T;

    fn next(&mut self) -> Option<&'a T> {
        self.view.get([self.positions.next()?])
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.positions.size_hint()
    }
}

impl<T: Element> DoubleEndedIterator for Iter<'_, T> {
    fn next_back(&mut self) -> Option<Self::Item> {
        self.view.get([self.positions.next_back()?])
    }
}

impl<T: Element> ExactSizeIterator for Iter<'_, T> {}
