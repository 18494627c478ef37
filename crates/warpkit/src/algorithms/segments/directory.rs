//! A table that narrows the search for the segment of a packed position.

use super::{Segmentation, places::Packed};
use crate::{
    DeviceIterator, Result, Value, device,
    device::Job,
    iter::{RepeatN, Room},
    memory::Span,
    op,
    thread::partition_point,
};

/// Segments, with that of every `2^n`th item where they are many.
#[derive(Clone, Copy, Value)]
pub(super) struct Directory<P> {
    pub segments: P,
    /// None, or one more than a power of two. The device picks `n`, so that they span all items.
    entries: Span<usize>,
}

impl<P: Packed> Directory<P> {
    pub fn without_entries(job: &Job, segments: P) -> Self {
        let entries = Span::empty(job.stream());
        Self { segments, entries }
    }

    /// Enqueues the searches for the entries.
    pub fn new(job: &mut Job, kind: impl Segmentation, segments: P) -> Result<Self> {
        let (tuning, stream) = (job.tuning().segments, job.stream().clone());
        let steps =
            (kind.__count()?.bound / tuning.directory_spacing).min(tuning.directory_entries);
        if kind.__grid().is_some() || steps < tuning.directory_spacing {
            return Ok(Self::without_entries(job, segments));
        }
        let entries = job.span(steps.next_power_of_two() + 1)?;
        let len = entries.len;
        RepeatN::new((), len, &stream)
            .enumerate()
            .map(op!(|(index, _): (usize, ())| entry(segments, index, len)))
            .__store(job, entries, Room::exactly(len, &stream))?;
        let entries = entries.recast();
        Ok(Self { segments, entries })
    }
}

/// The `n` of a table with this many entries.
#[device]
#[inline(always)]
fn spacing_bits(total: usize, entries: usize) -> u32 {
    usize::BITS - (total >> (entries - 1).trailing_zeros()).leading_zeros()
}

#[device]
fn entry(segments: impl Packed, index: usize, entries: usize) -> usize {
    let total = segments.total();
    if total == 0 {
        return 0;
    }
    let at = index.saturating_mul(1 << spacing_bits(total, entries));
    // SAFETY: the position is below the total.
    unsafe { segments.segment_of(at.min(total - 1)) }
}

#[device]
impl<P: Packed> Directory<P> {
    #[inline(always)]
    pub fn loaded(self) -> Self {
        let segments = self.segments.loaded();
        Self { segments, ..self }
    }

    /// As [`Packed::segment_of`].
    ///
    /// # Safety
    /// `at` is below the segments' total.
    #[inline]
    pub unsafe fn segment_of(self, at: usize) -> usize {
        let (segments, len) = (self.segments, self.entries.len);
        // SAFETY: the caller's promise; and the search stays below the count.
        unsafe {
            if len == 0 {
                return segments.segment_of(at);
            }
            let near = self
                .entries
                .start
                .add((at >> spacing_bits(segments.total(), len)).min(len - 2));
            let high = near.read(1).min(segments.count() - 1);
            let is_over = op!(|segment: usize| segments.packed(segment + 1) <= at);
            partition_point(near.read(0).min(high), high, is_over)
        }
    }
}
