//! The library's own view of memory: typed, `Copy`, and with no lifetime.

use crate::{
    Error, Result, Stream,
    device::{Allocation, Arguments, Job, Region, cpu},
    lang::{Argument, Element, Ptr, Traced, trace::*},
};
use std::{
    marker::PhantomData,
    ops::{Bound, Range, RangeBounds},
};

/// `len` items that a kernel may read, and write if `WRITES`. Whoever makes one keeps its memory
/// alive for as long as it is used.
#[doc(hidden)]
pub struct Span<T, const WRITES: bool = false> {
    pub(crate) start: Ptr<T>,
    pub(crate) len: usize,
    region: Region,
}

/// A span that a kernel may write.
#[doc(hidden)]
pub type SpanMut<T> = Span<T, true>;

impl<T, const WRITES: bool> Copy for Span<T, WRITES> {}
impl<T, const WRITES: bool> Clone for Span<T, WRITES> {
    fn clone(&self) -> Self {
        *self
    }
}

/// The bytes that `len` items take, or more than any device has.
pub(super) fn bytes_for<T: Element>(len: usize) -> Result<usize> {
    Error::within(
        "the alignment of an item",
        T::LAYOUT.align(),
        Allocation::ALIGN,
    )?;
    Ok(len.saturating_mul(T::LAYOUT.size()))
}

impl<T: Element, const WRITES: bool> Span<T, WRITES> {
    /// The first `len` items of `region`.
    #[inline]
    pub(crate) fn new(region: Region, len: usize) -> Self {
        Self {
            start: Ptr::at(region.address),
            len,
            region: region.part(0, len * T::LAYOUT.size()),
        }
    }

    /// As many items as fit `region`.
    #[inline]
    pub(crate) fn over(region: Region) -> Self {
        Self::new(region, region.bytes / T::LAYOUT.size())
    }

    #[inline]
    pub(crate) fn region(self) -> Region {
        self.region
    }

    /// The same memory as another type of the same layout, or with other rights.
    #[inline]
    pub(crate) fn recast<U: Element, const OTHER: bool>(self) -> Span<U, OTHER> {
        Span::new(self.region, self.len)
    }

    /// # Panics
    /// As indexing a slice does.
    #[track_caller]
    #[inline]
    pub(crate) fn part(self, range: impl RangeBounds<usize>) -> Self {
        let Range { start, end } = within(self.len, range.start_bound(), range.end_bound());
        let size = T::LAYOUT.size();
        Self::new(
            self.region.part(start * size, (end - start) * size),
            end - start,
        )
    }

    /// No items, on `stream`.
    #[inline]
    pub(crate) fn empty(stream: &Stream) -> Self {
        Self::new(Region::foreign(0, 0, stream), 0)
    }

    #[inline]
    fn pass(&self, out: &mut Arguments) {
        (self.start, self.len).__pass(out);
        out.touch(self.region, WRITES || T::ATOMIC);
    }
}

#[track_caller]
fn within(len: usize, start: Bound<&usize>, end: Bound<&usize>) -> Range<usize> {
    let start = match start {
        Bound::Included(&at) => Some(at),
        Bound::Excluded(&at) => at.checked_add(1),
        Bound::Unbounded => Some(0),
    };
    let end = match end {
        Bound::Included(&at) => at.checked_add(1),
        Bound::Excluded(&at) => Some(at),
        Bound::Unbounded => Some(len),
    };
    match (start, end) {
        (Some(start), Some(end)) if start <= end && end <= len => start..end,
        (Some(start), Some(end)) => panic!("range {start}..{end} is out of bounds for {len} items"),
        _ => panic!("a range past usize::MAX is out of bounds for {len} items"),
    }
}

impl Job {
    /// Room for `len` items of unspecified value, until the job ends.
    pub(crate) fn span<T: Element>(&mut self, len: usize) -> Result<SpanMut<T>> {
        Ok(Span::new(self.scratch(bytes_for::<T>(len)?)?, len))
    }
}

// SAFETY: its two numbers are passed in order, along with its memory.
unsafe impl<T: Element, const WRITES: bool> Traced for Span<T, WRITES> {
    fn __dummy() -> Self {
        Self::new(Region::NOWHERE, 0)
    }

    fn __tree(&self) -> Tree {
        Tree::group([
            Part::of(self as *const Self as _, Name::Field("start"), &self.start),
            Part::of(self as *const Self as _, Name::Field("len"), &self.len),
        ])
    }

    #[inline]
    fn __pass(&self, out: &mut Arguments) {
        self.pass(out);
        out.misaligned |= !self.region.address.is_multiple_of(16);
    }
}

// SAFETY: it borrows only the memory that it names.
unsafe impl<T: Element, const WRITES: bool> Argument for Span<T, WRITES> {}

/// A span that user code has captured or passed to a kernel, where it is an ordinary slice.
#[doc(hidden)]
pub struct Lent<'a, T, const WRITES: bool = false>(Span<T, WRITES>, PhantomData<&'a ()>);

impl<T, const WRITES: bool> Copy for Lent<'_, T, WRITES> {}
impl<T, const WRITES: bool> Clone for Lent<'_, T, WRITES> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<'a, T: Element, const WRITES: bool> Lent<'a, T, WRITES> {
    #[inline]
    pub(super) fn new(span: Span<T, WRITES>) -> Self {
        Self(span, PhantomData)
    }

    /// What an operator's native body sees.
    #[track_caller]
    #[inline(always)]
    pub fn __open(self) -> &'a [T] {
        cpu::assert_running();
        // SAFETY: the CPU device runs an operator only after checking that its memory is the
        // host's, and holds that memory meanwhile. Slices hold only types that have a layout.
        unsafe { std::slice::from_raw_parts(self.0.start.native(), self.0.len) }
    }

    /// What a twin sees.
    pub fn __open_twin(self, lent: Val<Self>) -> Val<&'a [T]> {
        lent.retype()
    }
}

// SAFETY: its two numbers are passed in order, along with its memory.
unsafe impl<T: Element, const WRITES: bool> Traced for Lent<'_, T, WRITES> {
    fn __dummy() -> Self {
        Self::new(Span::__dummy())
    }

    fn __tree(&self) -> Tree {
        Tree::slice(self.0.start.__tree(), self.0.len.into())
    }

    #[inline]
    fn __pass(&self, out: &mut Arguments) {
        self.0.pass(out);
    }
}

// SAFETY: it borrows only the memory that it names.
unsafe impl<T: Element, const WRITES: bool> Argument for Lent<'_, T, WRITES> {}
