//! Borrowed ranges of device memory.

use super::{Buffer, Span, SpanMut, span::Lent};
use crate::{
    Atomic, AtomicNumber, Error, Item, Number, Result, Stream,
    device::{Job, Region},
    lang::Element,
};
use std::{fmt, marker::PhantomData, ops::RangeBounds};

/// A shared borrow of items on a device, as `&[T]` is on the host. In an [`op!`](crate::op) or a
/// [`kernel`](crate::kernel), it is a `&[T]`.
///
/// ```
/// use warpkit::prelude::*;
///
/// let x = Device::auto()?.upload(&[1u32, 2, 3, 4])?;
/// let middle = x.slice(1..3);
/// assert_eq!((middle.len(), middle.to_vec()?), (2, vec![2, 3]));
/// assert_eq!(middle.slice(1..).iter().sum()?.get()?, 3);
/// # warpkit::Result::<()>::Ok(())
/// ```
pub struct Slice<'a, T> {
    pub(crate) span: Span<T>,
    borrow: PhantomData<&'a ()>,
}

/// An exclusive borrow of items on a device, as `&mut [T]` is on the host. In a
/// [`kernel`](crate::kernel), it is a `&mut [T]`.
///
/// ```
/// use warpkit::prelude::*;
///
/// let mut x = Device::auto()?.zeros::<u32>(5)?;
/// let (mut head, mut tail) = x.as_mut_slice().split_at(2);
/// head.write(&[1, 2])?;
/// tail.slice_mut(1..).copy_from(&head)?;
/// assert_eq!(x.to_vec()?, [1, 2, 0, 1, 2]);
/// # warpkit::Result::<()>::Ok(())
/// ```
pub struct SliceMut<'a, T> {
    pub(crate) span: SpanMut<T>,
    borrow: PhantomData<&'a mut ()>,
}

impl<T> Copy for Slice<'_, T> {}
impl<T> Clone for Slice<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

fn foreign<T: Item, const WRITES: bool>(
    stream: &Stream,
    start: *const T,
    len: usize,
) -> Span<T, WRITES> {
    // An empty slice may come with a null pointer, which no native slice may have.
    let address = if len == 0 {
        crate::device::Allocation::ALIGN
    } else {
        start.expose_provenance()
    };
    Span::new(Region::foreign(address, len * size_of::<T>(), stream), len)
}

impl<'a, T: Element> Slice<'a, T> {
    #[inline]
    pub(crate) fn new(span: Span<T>) -> Self {
        Self {
            span,
            borrow: PhantomData,
        }
    }

    /// The number of items.
    #[inline]
    pub fn len(&self) -> usize {
        self.span.len
    }

    /// Whether there are no items.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The stream that its work goes to.
    #[inline]
    pub fn stream(&self) -> &'a Stream {
        // SAFETY: the stream is borrowed for `'a`.
        unsafe { self.span.region().stream() }
    }

    /// The same items, with their work going to `stream`.
    #[inline]
    pub fn on(self, stream: &'a Stream) -> Self {
        Self::new(Span::new(self.span.region().on(stream), self.len()))
    }

    /// Some of the items.
    ///
    /// # Panics
    /// If the range is out of bounds, as indexing a slice does.
    #[track_caller]
    #[inline]
    pub fn slice(self, range: impl RangeBounds<usize>) -> Self {
        Self::new(self.span.part(range))
    }

    /// The device's address of the first item. Order foreign work on it yourself, by using
    /// [`stream`](Self::stream) for that work.
    pub fn as_ptr(&self) -> *const T {
        self.span.start.native()
    }

    #[doc(hidden)]
    #[inline]
    pub fn __capture(&self) -> Lent<'a, T> {
        Lent::new(self.span)
    }

    #[doc(hidden)]
    #[inline]
    pub fn __into_argument(self) -> Lent<'a, T> {
        self.__capture()
    }
}

impl<'a, T: Item> Slice<'a, T> {
    /// Views memory that something else owns, for use on `stream`.
    ///
    /// ```
    /// use warpkit::prelude::*;
    ///
    /// let owner = Device::auto()?.upload(&[1u32, 2, 3])?;
    /// // SAFETY: `owner` outlives the view, and is not written meanwhile.
    /// let view = unsafe { Slice::from_raw_parts(owner.stream(), owner.as_ptr(), 2) };
    /// assert_eq!(view.iter().sum()?.get()?, 3);
    /// # warpkit::Result::<()>::Ok(())
    /// ```
    ///
    /// # Safety
    /// `start` is aligned, and points to `len` valid items on the stream's device. They stay alive
    /// and unwritten until all work on them is done, replays of graphs included. warpkit does not
    /// order this work with other streams.
    pub unsafe fn from_raw_parts(stream: &'a Stream, start: *const T, len: usize) -> Self {
        Self::new(foreign(stream, start, len))
    }

    /// Copies the items to the host. It waits for them, and returns the stream's first failure.
    pub fn to_vec(&self) -> Result<Vec<T>> {
        let mut items: Vec<T> = Vec::new();
        let bytes = self.span.region().bytes;
        items
            .try_reserve_exact(self.len())
            .map_err(|_| crate::device::host_out_of_memory(bytes))?;
        let start = items.as_mut_ptr().cast::<u8>();
        // SAFETY: there is room for the items, and any bytes make an item once it is repaired.
        unsafe {
            Job::new(self.stream(), "to_vec")?.download(start, self.span.region())?;
            if T::__FACTS.has_invalid_bits {
                T::shape().repair(start, self.len());
            }
            items.set_len(self.len());
        }
        Ok(items)
    }

    /// As [`to_vec`](Self::to_vec), but over as many `items` that the host already has.
    ///
    /// ```
    /// let (x, mut host) = (warpkit::Device::auto()?.upload(&[1u32, 2, 3])?, [0; 2]);
    /// x.slice(1..).read_into(&mut host)?;
    /// assert_eq!(host, [2, 3]);
    /// assert!(x.read_into(&mut host).is_err());
    /// # warpkit::Result::<()>::Ok(())
    /// ```
    pub fn read_into(&self, items: &mut [T]) -> Result<()> {
        Error::same_length(self.len(), items.len())?;
        let (job, start) = (Job::new(self.stream(), "read_into")?, items.as_mut_ptr());
        // SAFETY: there is room for the items, and any bytes make an item once it is repaired. That
        // is done after a failure too, which may come to light when the bytes have been copied.
        unsafe {
            let outcome = job.download(start.cast(), self.span.region());
            if T::__FACTS.has_invalid_bits {
                T::shape().repair(start.cast(), self.len());
            }
            outcome
        }
    }
}

impl<'a, T: Number> Slice<'a, T> {
    /// The same bytes as other numbers, or `None` if they are not aligned for those or do not make a
    /// whole number of them.
    ///
    /// ```
    /// use warpkit::prelude::*;
    ///
    /// let x = Device::auto()?.upload(&[1u16, 2, 3])?;
    /// assert_eq!(x.slice(..2).cast::<u32>().unwrap().to_vec()?, [0x2_0001]);
    /// assert!(x.slice(1..).cast::<u32>().is_none() && x.slice(..).cast::<u32>().is_none());
    /// # warpkit::Result::<()>::Ok(())
    /// ```
    pub fn cast<U: Number>(self) -> Option<Slice<'a, U>> {
        let region = self.span.region();
        let fits = region.address.is_multiple_of(align_of::<U>())
            && region.bytes.is_multiple_of(size_of::<U>());
        fits.then(|| Slice::new(Span::over(region)))
    }
}

impl<'a, T: Number> SliceMut<'a, T> {
    /// As [`Slice::cast`], to write the items.
    ///
    /// ```
    /// use warpkit::prelude::*;
    ///
    /// let mut x = Device::auto()?.zeros::<u16>(2)?;
    /// x.as_mut_slice().cast::<u32>().unwrap().fill(0x2_0001)?;
    /// assert_eq!(x.to_vec()?, [1, 2]);
    /// # warpkit::Result::<()>::Ok(())
    /// ```
    pub fn cast<U: Number>(self) -> Option<SliceMut<'a, U>> {
        Some(SliceMut::new(self.as_slice().cast::<U>()?.span.recast()))
    }
}

impl<'a, T: Item> SliceMut<'a, T> {
    #[inline]
    pub(crate) fn new(span: SpanMut<T>) -> Self {
        Self {
            span,
            borrow: PhantomData,
        }
    }

    /// Views memory that something else owns, for use on `stream`. See [`Slice::from_raw_parts`].
    ///
    /// # Safety
    /// As for [`Slice::from_raw_parts`], and nothing else reads the items either.
    pub unsafe fn from_raw_parts(stream: &'a Stream, start: *mut T, len: usize) -> Self {
        Self::new(foreign(stream, start, len))
    }

    /// Borrows all the items.
    #[inline]
    pub fn as_slice(&self) -> Slice<'_, T> {
        Slice::new(self.span.recast())
    }

    /// Borrows all the items, to write them.
    #[inline]
    pub fn as_mut_slice(&mut self) -> SliceMut<'_, T> {
        SliceMut::new(self.span)
    }

    /// The same items, with their work going to `stream`.
    #[inline]
    pub fn on(self, stream: &'a Stream) -> Self {
        Self::new(self.as_slice().on(stream).span.recast())
    }

    /// The first `at` items, and the rest.
    ///
    /// # Panics
    /// If `at` is past the end.
    #[track_caller]
    pub fn split_at(self, at: usize) -> (Self, Self) {
        (
            Self::new(self.span.part(..at)),
            Self::new(self.span.part(at..)),
        )
    }

    #[doc(hidden)]
    #[inline]
    pub fn __into_argument(self) -> Lent<'a, T, true> {
        Lent::new(self.span)
    }
}

/// What a buffer and a mutable slice have in common.
macro_rules! views {
    ($($owner:ty),*) => {$(
        impl<T: Item> $owner {
            /// The number of items.
            #[inline]
            pub fn len(&self) -> usize {
                self.as_slice().len()
            }

            /// Whether there are no items.
            #[inline]
            pub fn is_empty(&self) -> bool {
                self.len() == 0
            }

            /// The stream that its work goes to.
            #[inline]
            pub fn stream(&self) -> &Stream {
                self.as_slice().stream()
            }

            /// Borrows some of the items.
            ///
            /// # Panics
            /// If the range is out of bounds, as indexing a slice does.
            #[track_caller]
            #[inline]
            pub fn slice(&self, range: impl RangeBounds<usize>) -> Slice<'_, T> {
                self.as_slice().slice(range)
            }

            /// Borrows some of the items, to write them.
            ///
            /// # Panics
            /// If the range is out of bounds, as indexing a slice does.
            #[track_caller]
            #[inline]
            pub fn slice_mut(&mut self, range: impl RangeBounds<usize>) -> SliceMut<'_, T> {
                SliceMut::new(self.as_mut_slice().span.part(range))
            }

            /// Borrows the items as atomics, which operators and kernels can update. See [`Atomic`].
            #[inline]
            pub fn as_atomic(&mut self) -> Slice<'_, Atomic<T>>
            where
                T: AtomicNumber,
            {
                Slice::new(self.as_mut_slice().span.recast())
            }

            /// The device's address of the first item. See [`Slice::as_ptr`].
            pub fn as_ptr(&self) -> *const T {
                self.as_slice().as_ptr()
            }

            /// The device's address of the first item, for foreign code to write through.
            pub fn as_mut_ptr(&mut self) -> *mut T {
                self.as_ptr().cast_mut()
            }

            /// Copies the items to the host. It waits for them, and returns the stream's first failure.
            pub fn to_vec(&self) -> Result<Vec<T>> {
                self.as_slice().to_vec()
            }

            /// Copies the items over as many of the host's. See [`Slice::read_into`].
            pub fn read_into(&self, items: &mut [T]) -> Result<()> {
                self.as_slice().read_into(items)
            }

            /// Copies as many `items` from the host as there are here, and waits for that.
            pub fn write(&mut self, items: &[T]) -> Result<()> {
                Error::same_length(self.len(), items.len())?;
                let region = self.as_slice().span.region();
                // SAFETY: `items` has the region's size.
                unsafe { Job::new(self.stream(), "write")?.upload(region, items.as_ptr().cast()) }
            }

            /// Copies as many items of the same device as there are here.
            pub fn copy_from<'s>(&mut self, source: impl Into<Slice<'s, T>>) -> Result<()> {
                let (to, from) = (self.as_slice().span, source.into().span);
                Error::same_length(to.len, from.len)?;
                Job::new(self.stream(), "copy_from")?.copy(to.region(), from.region())
            }

            #[doc(hidden)]
            #[inline]
            pub fn __capture(&self) -> Lent<'_, T> {
                self.as_slice().__capture()
            }
        }

        impl<'a, T: Item> From<&'a $owner> for Slice<'a, T> {
            #[inline]
            fn from(items: &'a $owner) -> Self {
                items.as_slice()
            }
        }

        impl<'a, T: Item> From<&'a mut $owner> for SliceMut<'a, T> {
            #[inline]
            fn from(items: &'a mut $owner) -> Self {
                items.as_mut_slice()
            }
        }

        impl<T: Item> fmt::Debug for $owner {
            fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
                self.as_slice().fmt(f)
            }
        }
    )*};
}
views!(Buffer<T>, SliceMut<'_, T>);

impl<'a, T> From<&Slice<'a, T>> for Slice<'a, T> {
    #[inline]
    fn from(items: &Self) -> Self {
        *items
    }
}
