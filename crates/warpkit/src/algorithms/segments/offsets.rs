//! Segments between consecutive offsets.

use super::{
    Homed, Segmentation,
    places::{Limit, Packed, Place, Places},
};
use crate::{
    IndexedDeviceIterator, Integer, Result, Stream, Value,
    algorithms::reduce::reduce_into,
    device,
    device::Job,
    iter::{Extent, Feed},
    lang::{
        raw::{payload, select, surely},
        to_usize,
    },
    memory::Span,
    op, ops,
    tuning::Footprint,
};

/// See [`Segments::from_offsets`](super::Segments::from_offsets).
#[derive(Clone, Copy)]
pub struct Offsets<I>(pub(super) I);

// SAFETY: each place is checked against the limit, or cut to it.
unsafe impl<I: IndexedDeviceIterator<Item: Integer>> Segmentation for Offsets<I> {
    type Places = Between<I::__Dense>;
    type Packed = Adjoining<I::__Dense>;

    fn __count(&self) -> Result<Extent> {
        let Extent { bound, exact } = self.0.__extent()?;
        let bound = bound.saturating_sub(1);
        Ok(Extent { bound, exact })
    }

    fn __total(&self, input: Extent) -> Result<Extent> {
        let exact = self.__count()?.bound == 0;
        let bound = if exact { 0 } else { input.bound };
        Ok(Extent { bound, exact })
    }

    fn __places(self, job: &mut Job, limit: Limit) -> Result<Self::Places> {
        let offsets = self.0.__dense(job)?;
        Ok(Between { offsets, limit })
    }

    fn __packed(self, job: &mut Job, limit: Limit) -> Result<Self::Packed> {
        let (count, between) = (self.__count()?.bound, self.__places(job, limit)?);
        between.checked(job, count)
    }
}

impl<I: IndexedDeviceIterator> Homed for Offsets<I> {
    fn __stream(&self) -> &Stream {
        self.0.__stream()
    }
}

/// The segments between the offsets of a feed.
#[doc(hidden)]
#[derive(Clone, Copy, Value)]
pub struct Between<F> {
    pub(super) offsets: F,
    pub(super) limit: Limit,
}

impl<F: Feed<Element: Integer>> Between<F> {
    /// Enqueues a check of all of at most `count` segments.
    fn checked(self, job: &mut Job, count: usize) -> Result<Adjoining<F>> {
        let (between, covered) = (self, job.span(1)?);
        let finish = op!(|worst: Option<u32>| between.covered(payload(worst) == 0));
        reduce_into(job, (Flaws(self), count), ops::BitOr, finish, covered)?;
        Ok(Adjoining::new(between, covered.recast()))
    }
}

#[device]
impl<F: Feed<Element: Integer>> Between<F> {
    /// # Safety
    /// The feed has this offset.
    #[inline(always)]
    unsafe fn offset(self, at: usize) -> usize {
        // SAFETY: the caller's promise.
        to_usize(payload(unsafe { self.offsets.element(at) }))
    }

    /// The start and the length of what the segments cover, which is nothing unless they are `valid`.
    fn covered(self, valid: bool) -> (usize, usize) {
        let count = self.count();
        if count == 0 {
            return (0, 0);
        }
        assert!(
            valid,
            "the offsets of segments fall, or pass the end of the input"
        );
        // SAFETY: there is one more offset than there are segments.
        let (first, last) = unsafe { (self.offset(0), self.offset(count)) };
        (first, last.wrapping_sub(first))
    }
}

#[device]
impl<F: Feed<Element: Integer>> Places for Between<F> {
    #[inline(always)]
    fn count(self) -> usize {
        self.offsets.positions().saturating_sub(1)
    }

    #[inline(always)]
    unsafe fn place(self, segment: usize) -> Place {
        // SAFETY: the caller's promise.
        let (start, end) = unsafe { (self.offset(segment), self.offset(segment + 1)) };
        Place::checked(start, end, self.limit.get())
    }
}

/// A one for each segment that is not valid.
#[derive(Clone, Copy, Value)]
struct Flaws<F>(Between<F>);

#[device]
impl<F: Feed<Element: Integer>> Feed for Flaws<F> {
    type Element = u32;
    // A run of one item, so that the loads of a warp are coalesced.
    const READS: Footprint = Footprint::of(16);
    const HOLES: bool = false;

    #[inline(always)]
    fn positions(self) -> usize {
        self.0.count()
    }

    #[inline(always)]
    unsafe fn element(self, at: usize) -> Option<u32> {
        // SAFETY: the caller's promise.
        let (start, end) = unsafe { (self.0.offset(at), self.0.offset(at + 1)) };
        Some(((start > end) | (end > self.0.limit.get())) as u32)
    }
}

/// Offsets that are known to rise. If they do not, all the segments are empty.
#[doc(hidden)]
#[derive(Clone, Copy, Value)]
pub struct Adjoining<F> {
    between: Between<F>,
    /// The start and the length of what they cover, or no item if that is the whole input.
    covered: Span<(usize, usize)>,
    /// Their count and what they cover, once those are loaded.
    known: Option<(usize, (usize, usize))>,
}

impl<F> Adjoining<F> {
    pub(super) fn new(between: Between<F>, covered: Span<(usize, usize)>) -> Self {
        Self {
            between,
            covered,
            known: None,
        }
    }
}

#[device]
impl<F: Feed<Element: Integer>> Adjoining<F> {
    #[inline(always)]
    fn covered(self) -> (usize, usize) {
        if surely(self.known.is_some()) {
            return payload(self.known).1;
        }
        let (mut origin, mut total, limit) = (0, usize::MAX, self.between.limit.get());
        if self.covered.len > 0 {
            // SAFETY: the span has an item.
            (origin, total) = unsafe { self.covered.start.read(0) };
        }
        total = select(self.count() == 0, 0, total.min(limit));
        (origin.min(limit - total), total)
    }
}

#[device]
impl<F: Feed<Element: Integer>> Places for Adjoining<F> {
    #[inline(always)]
    fn count(self) -> usize {
        if surely(self.known.is_some()) {
            return payload(self.known).0;
        }
        self.between.count()
    }

    #[inline(always)]
    unsafe fn place(self, segment: usize) -> Place {
        // SAFETY: the caller's promise.
        let (start, end) = unsafe { (self.packed(segment), self.packed(segment + 1)) };
        Place::run(self.origin() + start, end.saturating_sub(start))
    }
}

#[device]
impl<F: Feed<Element: Integer>> Packed for Adjoining<F> {
    const ADJOINING: bool = true;

    #[inline(always)]
    fn loaded(self) -> Self {
        let known = Some((self.count(), self.covered()));
        Self { known, ..self }
    }

    #[inline(always)]
    fn origin(self) -> usize {
        self.covered().0
    }

    #[inline(always)]
    fn total(self) -> usize {
        self.covered().1
    }

    #[inline(always)]
    unsafe fn packed(self, segment: usize) -> usize {
        let (origin, total) = self.covered();
        if self.count() == 0 {
            return 0;
        }
        // SAFETY: there is one more offset than there are segments.
        unsafe { self.between.offset(segment) }
            .wrapping_sub(origin)
            .min(total)
    }
}
