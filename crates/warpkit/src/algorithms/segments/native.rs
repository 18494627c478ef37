//! Going through segments on the CPU.

use super::places::{Packed, Place};
use crate::{
    Value, device,
    device::cpu::{self, CHUNK},
    iter::Feed,
    tuning::Footprint,
};
use std::ops::Range;

/// Calls `work` in parallel on ranges of segments that have few items together, or are one segment.
///
/// # Safety
/// `range` lies below the segments' count.
pub(super) unsafe fn share<P: Packed>(
    segments: P,
    range: Range<usize>,
    work: &(dyn Fn(Range<usize>) + Sync),
) {
    // SAFETY: the caller's promise.
    let items = unsafe {
        segments
            .packed(range.end)
            .saturating_sub(segments.packed(range.start))
    };
    if range.len() <= 1 || (items + range.len() <= CHUNK && !segments.overflows()) {
        return work(range);
    }
    let middle = range.start.midpoint(range.end);
    // SAFETY: each half is part of the range.
    let half = |half| unsafe { share(segments, half, work) };
    cpu::join(&mut || half(range.start..middle), &mut || {
        half(middle..range.end)
    });
}

/// The items of one segment.
#[derive(Clone, Copy, Value)]
pub(super) struct Within<F> {
    pub input: F,
    pub place: Place,
}

#[device]
impl<F: Feed> Feed for Within<F> {
    type Element = F::Element;
    const READS: Footprint = F::READS;
    const HOLES: bool = false;

    #[inline(always)]
    fn positions(self) -> usize {
        self.place.len
    }

    #[inline(always)]
    unsafe fn element(self, at: usize) -> Option<F::Element> {
        // SAFETY: the caller's promise, and a place lies inside its input.
        unsafe { self.input.element(self.place.position(at)) }
    }
}
