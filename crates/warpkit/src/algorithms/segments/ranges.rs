//! Segments that each have a start and an end of their own.

use super::{
    Homed, Segmentation,
    places::{Limit, Packed, Place, Places},
};
use crate::{
    DeviceIterator, IndexedDeviceIterator, Integer, Result, Stream, Value,
    algorithms::Scanning,
    device,
    device::Job,
    iter::{Extent, Feed, RepeatN, Room},
    lang::{
        raw::{payload, select},
        to_usize,
    },
    memory::Span,
    op,
};

/// See [`Segments::from_ranges`](super::Segments::from_ranges).
#[derive(Clone, Copy)]
pub struct Ranges<I>(pub(super) I);

// SAFETY: each place is checked against the limit, or cut to it.
unsafe impl<P: Integer, I: IndexedDeviceIterator<Item = (P, P)>> Segmentation for Ranges<I> {
    type Places = Spans<I::__Dense>;
    type Packed = Gathered<I::__Dense>;

    fn __count(&self) -> Result<Extent> {
        self.0.__extent()
    }

    fn __total(&self, input: Extent) -> Result<Extent> {
        let exact = self.__count()?.bound == 0;
        let bound = if exact { 0 } else { input.bound };
        Ok(Extent { bound, exact })
    }

    fn __places(self, job: &mut Job, limit: Limit) -> Result<Self::Places> {
        let ranges = self.0.__dense(job)?;
        Ok(Spans { ranges, limit })
    }

    fn __packed(self, job: &mut Job, limit: Limit) -> Result<Self::Packed> {
        self.gathered(job, limit, false)
    }

    fn __packed_unless_overflowing(self, job: &mut Job, limit: Limit) -> Result<Self::Packed> {
        self.gathered(job, limit, true)
    }
}

impl<I: IndexedDeviceIterator> Homed for Ranges<I> {
    fn __stream(&self) -> &Stream {
        self.0.__stream()
    }
}

impl<P: Integer, I: IndexedDeviceIterator<Item = (P, P)>> Ranges<I> {
    fn gathered(
        self,
        job: &mut Job,
        limit: Limit,
        may_overflow: bool,
    ) -> Result<Gathered<I::__Dense>> {
        let (count, spans) = (self.__count()?.bound, self.__places(job, limit)?);
        let (ends, stream) = (job.span(count)?, job.stream().clone());
        let within = op!(|end: usize| {
            assert!(
                may_overflow | (end <= limit.get()),
                "overlapping ranges hold more items than their input"
            );
            end
        });
        RepeatN::new(0u8, count, &stream)
            .enumerate()
            .map(op!(|(segment, _): (usize, u8)| spans.len_of(segment)))
            .inclusive_scan(op!(|a: usize, b: usize| a.saturating_add(b)))
            .map(within)
            .__store(job, ends, Room::exactly(count, &stream))?;
        let ends = ends.recast();
        Ok(Gathered { spans, ends })
    }
}

/// The segments of a feed of ranges.
#[doc(hidden)]
#[derive(Clone, Copy, Value)]
pub struct Spans<F> {
    ranges: F,
    limit: Limit,
}

#[device]
impl<P: Integer, F: Feed<Element = (P, P)>> Spans<F> {
    /// The length of a segment, or 0 past the last.
    #[inline(always)]
    fn len_of(self, segment: usize) -> usize {
        if segment >= self.count() {
            return 0;
        }
        // SAFETY: checked above.
        unsafe { self.place(segment) }.len
    }
}

#[device]
impl<P: Integer, F: Feed<Element = (P, P)>> Places for Spans<F> {
    #[inline(always)]
    fn count(self) -> usize {
        self.ranges.positions()
    }

    #[inline(always)]
    unsafe fn place(self, segment: usize) -> Place {
        // SAFETY: the caller's promise.
        let (start, end) = payload(unsafe { self.ranges.element(segment) });
        Place::checked(to_usize(start), to_usize(end), self.limit.get())
    }
}

/// Ranges with the running sum of their lengths. If it is a fault that this passes the limit, it
/// ends in zeros, and all the segments are empty.
#[doc(hidden)]
#[derive(Clone, Copy, Value)]
pub struct Gathered<F> {
    spans: Spans<F>,
    ends: Span<usize>,
}

#[device]
impl<P: Integer, F: Feed<Element = (P, P)>> Gathered<F> {
    /// # Safety
    /// There are this many segments.
    #[inline(always)]
    unsafe fn sum_of_lens(self, segments: usize) -> usize {
        if segments == 0 {
            return 0;
        }
        // SAFETY: each segment has an end.
        unsafe { self.ends.start.read(segments - 1) }
    }
}

#[device]
impl<P: Integer, F: Feed<Element = (P, P)>> Places for Gathered<F> {
    #[inline(always)]
    fn count(self) -> usize {
        self.spans.count()
    }

    #[inline(always)]
    unsafe fn place(self, segment: usize) -> Place {
        // SAFETY: the caller's promise.
        let (len, (start, _)) = unsafe {
            (
                self.packed(segment + 1)
                    .saturating_sub(self.packed(segment)),
                payload(self.spans.ranges.element(segment)),
            )
        };
        let fits = to_usize(start) <= self.spans.limit.get() - len;
        Place::run(select(fits, to_usize(start), 0), len)
    }
}

#[device]
impl<P: Integer, F: Feed<Element = (P, P)>> Packed for Gathered<F> {
    const MAY_OVERFLOW: bool = true;

    #[inline(always)]
    fn overflows(self) -> bool {
        // SAFETY: that is their number.
        (unsafe { self.sum_of_lens(self.count()) }) > self.spans.limit.get()
    }

    #[inline(always)]
    unsafe fn unpacked(self, segment: usize) -> Place {
        // SAFETY: the caller's promise.
        unsafe { self.spans.place(segment) }
    }

    #[inline(always)]
    fn total(self) -> usize {
        // SAFETY: that is their number.
        unsafe { self.sum_of_lens(self.count()) }.min(self.spans.limit.get())
    }

    #[inline(always)]
    unsafe fn packed(self, segment: usize) -> usize {
        // SAFETY: the caller's promise.
        unsafe { self.sum_of_lens(segment) }.min(self.total())
    }
}
