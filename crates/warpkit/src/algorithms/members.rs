//! The items of some segments, one segment after another, by where they lie.

use super::segments::places::{Packed, Place};
use crate::{
    DeviceIterator, Result, Value, device,
    device::Job,
    iter::{Feed, RepeatN, Room, Runs},
    lang::raw::select,
    memory::Span,
    op,
    thread::partition_point,
    tuning::Footprint,
};

/// The packed items from one entry of the index to the next.
const GRAIN: usize = 128;

#[derive(Clone, Copy, Value)]
pub(super) struct Member {
    pub segment: usize,
    /// In the segment.
    pub index: usize,
    /// In the input.
    pub position: usize,
}

/// A feed of each packed item's [`Member`], with holes only after a fault.
#[derive(Clone, Copy, Value)]
pub(super) struct Members<P> {
    segments: P,
    /// The segment at each multiple of the grain, which keeps a search short. Grids need none.
    index: Span<usize>,
}

/// A segment, with its first packed position.
#[derive(Clone, Copy, Value)]
struct Found {
    segment: usize,
    first: usize,
    place: Place,
}

impl<P: Packed> Members<P> {
    /// For at most `bound` items in all.
    pub fn new(job: &mut Job, segments: P, bound: usize, is_grid: bool) -> Result<Self> {
        let stream = job.stream().clone();
        let mut index = Span::empty(&stream);
        if !is_grid {
            index = job.span(bound / GRAIN + 2)?;
            let entry = op!(|(at, _): (usize, u8)| match segments.total() {
                0 => 0,
                // SAFETY: the position is below the total.
                total => unsafe { segments.segment_of((at * GRAIN).min(total - 1)) },
            });
            let entries = RepeatN::new(0u8, index.len, &stream).enumerate().map(entry);
            entries.__store(job, index, Room::exactly(index.len, &stream))?;
        }
        let index = index.recast();
        Ok(Self { segments, index })
    }
}

#[device]
impl<P: Packed> Members<P> {
    /// # Safety
    /// `at` is below the total.
    #[inline(always)]
    unsafe fn find(self, at: usize) -> Found {
        let Self { segments, index } = self;
        // SAFETY: the caller's promise, and the index has only segments that exist.
        unsafe {
            let segment = if index.len == 0 {
                segments.segment_of(at)
            } else {
                let is_over = op!(|segment: usize| segments.packed(segment + 1) <= at);
                let entries = index.start.add(at / GRAIN);
                partition_point(entries.read(0), entries.read(1), is_over)
            };
            Found {
                segment,
                first: segments.packed(segment),
                place: segments.place(segment),
            }
        }
    }
}

#[device]
impl Found {
    #[inline(always)]
    fn member(self, at: usize) -> Option<Member> {
        let index = at.wrapping_sub(self.first);
        let is_inside = index < self.place.len;
        is_inside.then_some(Member {
            segment: self.segment,
            index,
            position: self.place.position(select(is_inside, index, 0)),
        })
    }
}

#[device]
impl<P: Packed> Feed for Members<P> {
    type Element = Member;
    const READS: Footprint = Footprint::NONE;
    const HOLES: bool = true;

    #[inline(always)]
    fn positions(self) -> usize {
        self.segments.total()
    }

    #[inline(always)]
    unsafe fn element(self, at: usize) -> Option<Member> {
        // SAFETY: the caller's promise.
        unsafe { self.find(at) }.member(at)
    }

    /// A thread searches again only when it leaves a segment.
    unsafe fn elements(self, runs: Runs, out: &mut [Option<Member>]) {
        // SAFETY: the caller's promise.
        let mut found = unsafe { self.find(runs.position(0)) };
        #[unroll]
        for at in 0..out.len() {
            if (at > 0) & found.member(runs.position(at)).is_none() {
                // SAFETY: the caller's promise.
                found = unsafe { self.find(runs.position(at)) };
            }
            out[at] = found.member(runs.position(at));
        }
    }
}
