//! Where iterators start.

use super::*;
use crate::{
    Buffer, Device, SliceMut,
    lang::{Element, Ptr, from_usize, raw::zeroed},
    memory::Span,
    registers,
    sync::{bulk, copy::slice_at},
    tuning::Footprint,
};
use std::marker::PhantomData;

/// The items of a buffer or a slice. See [`Slice::iter`].
#[derive(Clone, Copy, Value)]
#[must_use = "iterators are lazy"]
pub struct Iter<'a, T> {
    span: Span<T>,
    borrow: PhantomData<&'a ()>,
}

/// Consecutive integers. See [`Device::range`].
#[derive(Clone, Copy, Value)]
#[must_use = "iterators are lazy"]
pub struct Range<'a, T> {
    start: T,
    len: usize,
    /// No items: it names the stream, and lets a launch check the device.
    home: Iter<'a, u8>,
}

/// One value, many times. See [`Device::repeat_n`].
#[derive(Clone, Copy, Value)]
#[must_use = "iterators are lazy"]
pub struct RepeatN<'a, T> {
    value: T,
    len: usize,
    home: Iter<'a, u8>,
}

impl<'a, T: Value> Iter<'a, T> {
    #[inline]
    pub(crate) fn new(span: Span<T>) -> Self {
        Self {
            span,
            borrow: PhantomData,
        }
    }

    #[inline]
    fn stream(&self) -> &'a Stream {
        Slice::new(self.span).stream()
    }
}

impl<'a, T: Item> Slice<'a, T> {
    /// An iterator over the items, by value.
    ///
    /// ```
    /// # use warpkit::prelude::*;
    /// let x = Device::auto()?.upload(&[1u32, 2, 3])?;
    /// assert_eq!(x.slice(1..).iter().sum()?.get()?, 5);
    /// # warpkit::Result::<()>::Ok(())
    /// ```
    #[inline]
    pub fn iter(&self) -> Iter<'a, T> {
        Iter::new(self.span)
    }
}

impl<T: Item> SliceMut<'_, T> {
    /// An iterator over the items, by value. See [`Slice::iter`].
    #[inline]
    pub fn iter(&self) -> Iter<'_, T> {
        self.as_slice().iter()
    }
}

impl<T: Item> Buffer<T> {
    /// An iterator over the items, by value. See [`Slice::iter`].
    #[inline]
    pub fn iter(&self) -> Iter<'_, T> {
        self.as_slice().iter()
    }
}

impl Device {
    /// An iterator over the integers of `range`, which take no memory.
    ///
    /// ```
    /// # use warpkit::prelude::*;
    /// assert_eq!(Device::auto()?.range(-1i32..2).collect()?.to_vec()?, [-1, 0, 1]);
    /// # warpkit::Result::<()>::Ok(())
    /// ```
    #[inline]
    pub fn range<T: Integer>(&self, range: std::ops::Range<T>) -> Range<'_, T> {
        let len = to_usize(range.end.max(range.start)).wrapping_sub(to_usize(range.start));
        Range {
            start: range.start,
            len,
            home: Iter::new(Span::empty(self.default_stream())),
        }
    }

    /// An iterator over `len` copies of `value`, which take no memory.
    ///
    /// ```
    /// # use warpkit::prelude::*;
    /// assert_eq!(Device::auto()?.repeat_n(0.5f32, 6).sum()?.get()?, 3.0);
    /// # warpkit::Result::<()>::Ok(())
    /// ```
    #[inline]
    pub fn repeat_n<T: Value>(&self, value: T, len: usize) -> RepeatN<'_, T> {
        RepeatN::new(value, len, self.default_stream())
    }
}

impl<T: Integer> Range<'_, T> {
    /// The same integers, with their work going to `stream`.
    pub fn on(self, stream: &Stream) -> Range<'_, T> {
        Range {
            start: self.start,
            len: self.len,
            home: Iter::new(Span::empty(stream)),
        }
    }
}

impl<'a, T: Value> RepeatN<'a, T> {
    #[inline]
    pub(crate) fn new(value: T, len: usize, stream: &'a Stream) -> Self {
        Self {
            value,
            len,
            home: Iter::new(Span::empty(stream)),
        }
    }

    /// The same values, with their work going to `stream`.
    pub fn on(self, stream: &Stream) -> RepeatN<'_, T> {
        RepeatN::new(self.value, self.len, stream)
    }
}

macro_rules! sources {
    ($($name:ident<T: $bound:ident>, |$it:ident| $home:expr;)*) => {$(
        // SAFETY: it is its own feed, of exactly this length.
        unsafe impl<T: $bound> DeviceIterator for $name<'_, T> {
            type Item = T;
            type __Feed = Self;
            type __Dense = Self;

            #[inline]
            fn __stream(&self) -> &Stream {
                let $it = self;
                $home.stream()
            }
            #[inline]
            fn __extent(&self) -> Result<Extent> {
                Ok(Extent { bound: self.positions(), exact: true })
            }
            #[inline]
            fn __feed(self, _: &mut Job) -> Result<Self> {
                Ok(self)
            }
            #[inline]
            fn __dense(self, _: &mut Job) -> Result<Self> {
                Ok(self)
            }
        }

        // SAFETY: it has no holes.
        unsafe impl<T: $bound> IndexedDeviceIterator for $name<'_, T> {}
    )*};
}
sources! {
    Iter<T: Value>, |it| it;
    Range<T: Integer>, |it| it.home;
    RepeatN<T: Value>, |it| it.home;
}

#[device]
impl<T: Value> Feed for Iter<'_, T> {
    type Element = T;
    const READS: Footprint = Footprint::of(T::LAYOUT.size());
    const HOLES: bool = false;
    const VERBATIM: bool = true;

    #[inline(always)]
    fn positions(self) -> usize {
        self.span.len
    }

    #[inline(always)]
    unsafe fn element(self, at: usize) -> Option<T> {
        // SAFETY: the caller's promise.
        Some(unsafe { self.span.start.read(at) })
    }

    unsafe fn prefetch(self, start: usize, len: usize) {
        if const { T::LAYOUT.size() > 0 } {
            // SAFETY: the caller's promise.
            unsafe { bulk::prefetch(slice_at(self.span.start.add(start), len)) };
        }
    }

    unsafe fn elements(self, runs: Runs, out: &mut [Option<T>]) {
        let run = registers(zeroed(), if runs.are_vectors() { runs.width() } else { 1 });
        #[unroll]
        for at in 0..out.len() {
            if at % run.len() == 0 {
                // SAFETY: the caller's promise; and a run starts on a multiple of its width.
                unsafe {
                    self.span
                        .start
                        .read_run(runs.position(at), run, runs.are_vectors())
                };
            }
            out[at] = Some(run[at % run.len()]);
        }
    }

    fn memory(self) -> Ptr<T> {
        self.span.start
    }
}

#[device]
impl<T: Integer> Feed for Range<'_, T> {
    type Element = T;
    const READS: Footprint = Footprint::NONE;
    const HOLES: bool = false;

    #[inline(always)]
    fn positions(self) -> usize {
        self.len
    }

    #[inline(always)]
    unsafe fn element(self, at: usize) -> Option<T> {
        Some(from_usize(to_usize(self.start).wrapping_add(at)))
    }
}

#[device]
impl<T: Value> Feed for RepeatN<'_, T> {
    type Element = T;
    const READS: Footprint = Footprint::NONE;
    const HOLES: bool = false;

    #[inline(always)]
    fn positions(self) -> usize {
        self.len
    }

    #[inline(always)]
    unsafe fn element(self, _at: usize) -> Option<T> {
        Some(self.value)
    }
}
