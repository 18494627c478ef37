//! Where each packed item sits: its segment, its index there, and its position in the input.

use super::{
    Segmentation,
    directory::Directory,
    places::{Packed, Place},
};
use crate::{
    Result, Value, device,
    device::Job,
    iter::{Feed, Runs},
    lang::raw::select,
    tuning::Footprint,
};

#[derive(Clone, Copy, Value)]
pub(crate) struct Seat {
    pub segment: usize,
    /// In the segment.
    pub index: usize,
    /// In the input.
    pub position: usize,
}

/// A feed of each packed item's [`Seat`], with holes only after a fault.
#[derive(Clone, Copy, Value)]
pub(crate) struct Seats<P>(Directory<P>);

/// A segment, with its first packed position.
#[derive(Clone, Copy, Value)]
struct Found {
    segment: usize,
    first: usize,
    place: Place,
}

impl<P: Packed> Seats<P> {
    pub fn new(job: &mut Job, kind: impl Segmentation, segments: P) -> Result<Self> {
        Directory::new(job, kind, segments).map(Self)
    }
}

#[device]
impl<P: Packed> Seats<P> {
    /// # Safety
    /// `at` is below the total.
    #[inline(always)]
    unsafe fn find(self, at: usize) -> Found {
        // SAFETY: the caller's promise.
        unsafe {
            let segment = self.0.segment_of(at);
            Found {
                segment,
                first: self.0.segments.packed(segment),
                place: self.0.segments.place(segment),
            }
        }
    }

    /// The seat at `start`, if it is the first of `len` that lie side by side in one segment.
    ///
    /// # Safety
    /// `start` is below the total.
    pub unsafe fn stretch(self, start: usize, len: usize) -> Option<Seat> {
        // SAFETY: the caller's promise.
        let found = unsafe { Self(self.0.loaded()).find(start) };
        let is_whole = found.seat(start + len - 1).is_some() & (found.place.stride == 1);
        select(is_whole, found.seat(start), None)
    }
}

#[device]
impl Found {
    #[inline(always)]
    fn seat(self, at: usize) -> Option<Seat> {
        let index = at.wrapping_sub(self.first);
        let is_inside = index < self.place.len;
        is_inside.then_some(Seat {
            segment: self.segment,
            index,
            position: self.place.position(select(is_inside, index, 0)),
        })
    }
}

#[device]
impl<P: Packed> Feed for Seats<P> {
    type Element = Seat;
    const READS: Footprint = Footprint::NONE;
    const HOLES: bool = true;

    #[inline(always)]
    fn positions(self) -> usize {
        self.0.segments.total()
    }

    #[inline(always)]
    unsafe fn element(self, at: usize) -> Option<Seat> {
        // SAFETY: the caller's promise.
        unsafe { Self(self.0.loaded()).find(at) }.seat(at)
    }

    /// A thread searches again only when it leaves a segment.
    unsafe fn elements(self, runs: Runs, out: &mut [Option<Seat>]) {
        let all = Self(self.0.loaded());
        // SAFETY: the caller's promise.
        let mut found = unsafe { all.find(runs.position(0)) };
        #[unroll]
        for at in 0..out.len() {
            if (at > 0) & found.seat(runs.position(at)).is_none() {
                // SAFETY: the caller's promise.
                found = unsafe { all.find(runs.position(at)) };
            }
            out[at] = found.seat(runs.position(at));
        }
    }
}
