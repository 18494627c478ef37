//! Segments as kernels and native code see them.

use crate::{
    Result, Value, device,
    device::Job,
    iter::{DeviceIterator, Extent, Feed, RepeatN, Room},
    lang::{Argument, raw::select},
    memory::Span,
    op,
    thread::{gallop, partition_point},
};

/// Where a segment lies in its input: always inside it.
#[doc(hidden)]
#[derive(Clone, Copy, Value)]
pub struct Place {
    pub(crate) start: usize,
    pub(crate) len: usize,
    pub(crate) stride: usize,
}

#[device]
impl Place {
    /// The segment from `start` to `end`. One that does not lie below `limit` is a fault, and empty.
    #[inline(always)]
    pub(super) fn checked(start: usize, end: usize, limit: usize) -> Self {
        // Inside an operator, a failure does not end the thread.
        op!(|| {
            assert!(start <= end, "a segment ends before it starts");
            assert!(end <= limit, "a segment lies outside its input");
        })();
        let (start, len) = select(
            (start <= end) & (end <= limit),
            (start, end.wrapping_sub(start)),
            (0, 0),
        );
        Self::run(start, len)
    }

    #[inline(always)]
    pub(crate) fn run(start: usize, len: usize) -> Self {
        Self {
            start,
            len,
            stride: 1,
        }
    }

    /// Where its item `at` lies.
    #[inline(always)]
    pub(crate) fn position(self, at: usize) -> usize {
        self.start + at * self.stride
    }
}

/// Segments by their index. They may overlap.
#[doc(hidden)]
#[device]
pub trait Places: Argument {
    /// Whether a stride can be other than the constant 1.
    const STRIDED: bool = false;

    /// The number of segments.
    fn count(self) -> usize;

    /// # Safety
    /// `segment` is below [`count`](Self::count).
    unsafe fn place(self, segment: usize) -> Place;
}

/// Segments laid end to end, as the results for their items are.
///
/// [`packed`](Self::packed) rises by each segment's length. After a fault or in a race it may fall,
/// so memory safety rests only on its bound.
#[doc(hidden)]
#[device]
pub trait Packed: Places {
    /// Whether the segments lie end to end in the input too, from [`origin`](Self::origin) on.
    const ADJOINING: bool = false;
    /// Whether all have one length.
    const EVEN: bool = false;

    /// Whether [`overflows`](Self::overflows) can hold.
    const MAY_OVERFLOW: bool = false;

    /// The same segments, with what each call would load again in registers.
    #[inline(always)]
    fn loaded(self) -> Self {
        self
    }

    /// Whether they hold more items than the host's bound, so that only
    /// [`unpacked`](Self::unpacked) is true to them.
    #[inline(always)]
    fn overflows(self) -> bool {
        false
    }

    /// As [`place`](Places::place), whether or not they overflow.
    ///
    /// # Safety
    /// As for `place`.
    #[inline(always)]
    unsafe fn unpacked(self, segment: usize) -> Place {
        // SAFETY: the caller's promise.
        unsafe { self.place(segment) }
    }

    /// Where the first segment starts. Only if [`ADJOINING`](Self::ADJOINING).
    #[inline(always)]
    fn origin(self) -> usize {
        0
    }

    /// The number of items in all the segments, which is within the bound that the host was given.
    fn total(self) -> usize;

    /// The number of items in the segments before this one: at most [`total`](Self::total).
    ///
    /// # Safety
    /// `segment` is at most [`count`](Places::count).
    unsafe fn packed(self, segment: usize) -> usize;

    /// The segment that holds a packed position.
    ///
    /// # Safety
    /// `at` is below [`total`](Self::total).
    #[inline]
    unsafe fn segment_of(self, at: usize) -> usize {
        let segments = self;
        // SAFETY: the search stays below the count.
        let is_over = op!(|segment: usize| unsafe { segments.packed(segment + 1) } <= at);
        partition_point(0, self.count().saturating_sub(1), is_over)
    }

    /// As [`segment_of`](Self::segment_of), and quick if that is not far above `earliest`.
    ///
    /// # Safety
    /// As for `segment_of`, and `earliest` is below the count.
    #[inline]
    unsafe fn segment_from(self, earliest: usize, at: usize) -> usize {
        let segments = self;
        // SAFETY: the search stays below the count.
        let is_over = op!(|step: usize| unsafe { segments.packed(earliest + step + 1) } <= at);
        earliest + gallop(self.count() - 1 - earliest, is_over)
    }
}

/// The length of the input that segments must lie in.
#[doc(hidden)]
#[derive(Clone, Copy, Value)]
pub struct Limit {
    pub(super) bound: usize,
    /// The length, or no item if it is the bound.
    deferred: Span<usize>,
}

impl Limit {
    /// The bound where there is no input. Negative offsets lie above it.
    pub(super) const NONE: usize = isize::MAX as usize;

    #[inline]
    pub(crate) fn exactly(job: &Job, len: usize) -> Self {
        Self {
            bound: len,
            deferred: Span::empty(job.stream()),
        }
    }

    /// The length of `input`, which takes a launch if only the device knows it.
    pub(crate) fn of(job: &mut Job, input: impl Feed, extent: Extent) -> Result<Self> {
        if extent.exact {
            return Ok(Self::exactly(job, extent.bound));
        }
        let (len, stream) = (job.span(1)?, job.stream().clone());
        RepeatN::new(0u8, 1, &stream)
            .map(op!(|_: u8| input.positions()))
            .__store(job, len, Room::exactly(1, &stream))?;
        Ok(Self {
            bound: extent.bound,
            deferred: len.recast(),
        })
    }
}

#[device]
impl Limit {
    #[inline(always)]
    pub(crate) fn get(self) -> usize {
        if self.deferred.len > 0 {
            // SAFETY: the span has an item.
            unsafe { self.deferred.start.read(0) }.min(self.bound)
        } else {
            self.bound
        }
    }
}
