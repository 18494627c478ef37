//! Strided views of device memory, as the host passes them to device code.

use super::{Buffer, Slice, SliceMut, span::Lent};
use crate::{
    Error, Item, Result,
    device::Arguments,
    lang::{
        Argument, Element, Traced,
        trace::{Name, Part, Tree, Val},
        view::{Layout, View, ViewMut, row_major},
    },
};
use std::{fmt, ops::Range};

/// A [`Slice`] with `D` axes. In an [`op!`](crate::op) or a [`kernel`](crate::kernel), it is a [`View`].
///
/// ```
/// use warpkit::prelude::*;
///
/// let device = Device::auto()?;
/// let x = device.range(0u32..12).collect()?;
/// let corner = x.view([3, 4])?.slice([1..3, 1..4]).transposed();
/// assert_eq!((corner.shape(), corner.strides()), ([3, 2], [1, 4]));
/// let bottom = device.range(0..3).map(op!(|x: usize| corner[[x, 1]]));
/// assert_eq!(bottom.collect()?.to_vec()?, [9, 10, 11]);
/// assert!(x.view_with_strides([3, 4], [5, 1]).is_err());
/// # warpkit::Result::<()>::Ok(())
/// ```
pub struct BufferView<'a, T, const D: usize> {
    items: Slice<'a, T>,
    layout: Layout<D>,
}

/// A [`SliceMut`] with `D` axes. In a [`kernel`](crate::kernel), it is a [`ViewMut`]. See
/// [`view`](crate::view) for an example.
pub struct BufferViewMut<'a, T, const D: usize> {
    items: SliceMut<'a, T>,
    layout: Layout<D>,
}

impl<T, const D: usize> Copy for BufferView<'_, T, D> {}
impl<T, const D: usize> Clone for BufferView<'_, T, D> {
    fn clone(&self) -> Self {
        *self
    }
}

fn fitted<const D: usize>(shape: [usize; D], strides: [usize; D], len: usize) -> Result<Layout<D>> {
    let layout = Layout::new(shape, strides);
    Error::within("items that a view spans", layout.span(), len).map(|()| layout)
}

impl<'a, T: Element> Slice<'a, T> {
    /// Its first items in row-major order, or an error if there are too few. See [`BufferView`] for an example.
    pub fn view<const D: usize>(self, shape: [usize; D]) -> Result<BufferView<'a, T, D>> {
        self.view_with_strides(shape, row_major(shape))
    }

    /// A view in which a step along an axis moves by its stride, in items, or an error if its last
    /// item would lie outside. See [`BufferView`] for an example.
    pub fn view_with_strides<const D: usize>(
        self,
        shape: [usize; D],
        strides: [usize; D],
    ) -> Result<BufferView<'a, T, D>> {
        let layout = fitted(shape, strides, self.len())?;
        Ok(BufferView {
            items: self,
            layout,
        })
    }
}

macro_rules! owners {
    ($($owner:ty),*) => {$(
        impl<T: Item> $owner {
            /// As [`Slice::view`].
            pub fn view<const D: usize>(&self, shape: [usize; D]) -> Result<BufferView<'_, T, D>> {
                self.as_slice().view(shape)
            }

            /// As [`Slice::view_with_strides`].
            pub fn view_with_strides<const D: usize>(
                &self,
                shape: [usize; D],
                strides: [usize; D],
            ) -> Result<BufferView<'_, T, D>> {
                self.as_slice().view_with_strides(shape, strides)
            }

            /// As [`Slice::view`], to write the items. See [`view`](crate::view) for an example.
            pub fn view_mut<const D: usize>(&mut self, shape: [usize; D]) -> Result<BufferViewMut<'_, T, D>> {
                self.view_mut_with_strides(shape, row_major(shape))
            }

            /// As [`Slice::view_with_strides`], to write the items.
            pub fn view_mut_with_strides<const D: usize>(
                &mut self,
                shape: [usize; D],
                strides: [usize; D],
            ) -> Result<BufferViewMut<'_, T, D>> {
                let layout = fitted(shape, strides, self.len())?;
                Ok(BufferViewMut { items: self.as_mut_slice(), layout })
            }
        }
    )*};
}
owners!(Buffer<T>, SliceMut<'_, T>);

macro_rules! views {
    ($($view:ident: $bound:ident, $writes:literal;)*) => {$(
        impl<'a, T: $bound, const D: usize> $view<'a, T, D> {
            /// Its size along each axis.
            pub fn shape(&self) -> [usize; D] {
                self.layout.shape
            }

            /// The distance in items between neighbours along each axis.
            pub fn strides(&self) -> [usize; D] {
                self.layout.strides
            }

            /// A range of each axis.
            ///
            /// # Panics
            /// If a range is out of bounds, as indexing a slice does.
            #[track_caller]
            pub fn slice(self, ranges: [Range<usize>; D]) -> Self {
                Self { layout: self.layout.slice(ranges), ..self }
            }

            /// The same items with the axes in reverse order.
            pub fn transposed(self) -> Self {
                Self { layout: self.layout.transposed(), ..self }
            }

            /// The same items with two axes exchanged.
            ///
            /// # Panics
            /// If there is no such axis.
            #[track_caller]
            pub fn with_axes_swapped(self, a: usize, b: usize) -> Self {
                Self { layout: self.layout.with_axes_swapped(a, b), ..self }
            }

            #[doc(hidden)]
            pub fn __into_argument(self) -> LentView<'a, T, D, $writes> {
                LentView(self.items.__into_argument(), self.layout)
            }
        }

        impl<T: $bound, const D: usize> fmt::Debug for $view<'_, T, D> {
            fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
                self.layout.describe(f.debug_struct(stringify!($view)))
            }
        }
    )*};
}
views! {
    BufferView: Element, false;
    BufferViewMut: Item, true;
}

impl<'a, T: Element, const D: usize> BufferView<'a, T, D> {
    /// The memory from its first item to its last, with the gaps that its strides leave.
    ///
    /// ```
    /// use warpkit::prelude::*;
    ///
    /// let x = Device::auto()?.range(0u32..9).collect()?;
    /// assert_eq!(x.view([3, 3])?.slice([1..3, 0..2]).span().to_vec()?, [3, 4, 5, 6, 7]);
    /// # warpkit::Result::<()>::Ok(())
    /// ```
    pub fn span(self) -> Slice<'a, T> {
        let end = self.layout.span();
        self.items.slice(self.layout.offset.min(end)..end)
    }

    #[doc(hidden)]
    pub fn __capture(&self) -> LentView<'a, T, D, false> {
        self.__into_argument()
    }
}

impl<'a, T, const D: usize> From<&BufferView<'a, T, D>> for BufferView<'a, T, D> {
    fn from(view: &Self) -> Self {
        *view
    }
}

impl<'a, T: Item, const D: usize> From<&'a BufferViewMut<'_, T, D>> for BufferView<'a, T, D> {
    fn from(view: &'a BufferViewMut<T, D>) -> Self {
        Self {
            items: view.items.as_slice(),
            layout: view.layout,
        }
    }
}

impl<'a, T: Item, const D: usize> From<&'a mut BufferViewMut<'_, T, D>>
    for BufferViewMut<'a, T, D>
{
    fn from(view: &'a mut BufferViewMut<T, D>) -> Self {
        Self {
            items: view.items.as_mut_slice(),
            layout: view.layout,
        }
    }
}

/// A view that user code has captured or passed to a kernel.
#[doc(hidden)]
pub struct LentView<'a, T, const D: usize, const WRITES: bool>(Lent<'a, T, WRITES>, Layout<D>);

impl<T, const D: usize, const WRITES: bool> Copy for LentView<'_, T, D, WRITES> {}
impl<T, const D: usize, const WRITES: bool> Clone for LentView<'_, T, D, WRITES> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<'a, T: Element, const D: usize> LentView<'a, T, D, false> {
    /// What an operator's native body sees.
    #[track_caller]
    #[inline(always)]
    pub fn __open(self) -> View<'a, T, D> {
        View::with_layout(self.0.__open(), self.1)
    }

    /// What a twin sees.
    pub fn __open_twin(self, lent: Val<Self>) -> Val<View<'a, T, D>> {
        lent.retype()
    }
}

impl<'a, T: Element, const D: usize> LentView<'a, T, D, true> {
    /// What a twin sees.
    pub fn __open_twin(self, lent: Val<Self>) -> Val<ViewMut<'a, T, D>> {
        lent.retype()
    }
}

// SAFETY: the slice and then the layout, in the tree as in the slots.
unsafe impl<T: Element, const D: usize, const WRITES: bool> Traced for LentView<'_, T, D, WRITES> {
    fn __dummy() -> Self {
        Self(Traced::__dummy(), Traced::__dummy())
    }

    /// That of the view that it stands for.
    fn __tree(&self) -> Tree {
        let field = |name, tree| Part::loose(Name::Field(name), tree);
        let view = Tree::group([
            field("storage", self.0.__tree()),
            field("layout", self.1.__tree()),
        ]);
        if WRITES {
            Tree::group([field("view", view)])
        } else {
            view
        }
    }

    #[inline]
    fn __pass(&self, out: &mut Arguments) {
        (self.0, self.1).__pass(out);
    }
}

// SAFETY: it borrows only the memory that it names.
unsafe impl<T: Element, const D: usize, const WRITES: bool> Argument
    for LentView<'_, T, D, WRITES>
{
}
