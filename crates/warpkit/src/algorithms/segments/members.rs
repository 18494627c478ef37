//! From a packed position to its segment and its place there: `ids`, `adjacent`, and segments as an output.

use super::{
    By, ByMut, Homed, Segmentation, Segments,
    directory::Directory,
    places::{Limit, Packed, Place},
};
use crate::{
    DeviceIterator, IndexedDeviceIterator, Item, Result, Stream, Unary, Value,
    algorithms::Output,
    device,
    device::Job,
    iter::{Extent, Feed, Runs, Sink, require_bound},
    lang::raw::*,
    memory::SpanMut,
    op,
    tuning::Footprint,
};

impl<K: Segmentation + Homed> Segments<K> {
    /// The index of the segment of each item, packed. See [`lens`](Self::lens) for an example.
    ///
    /// For offsets and ranges the host has no bound on their number, as after
    /// `expand`, unless they are zipped with something that has one.
    pub fn ids(&self) -> impl IndexedDeviceIterator<Item = usize> {
        Members::<_, _, false>(self.of_any_input()).map(id())
    }
}

impl<I: IndexedDeviceIterator, K: Segmentation> By<I, K> {
    /// Each item after the one before it in its segment, if there is one.
    ///
    /// ```
    /// # use warpkit::prelude::*;
    /// let x = Device::auto()?.upload(&[1u32, 3, 6, 10])?;
    /// let step = op!(|(before, v): (Option<u32>, u32)| v - before.unwrap_or(0));
    /// let steps = x.iter().by(&Segments::rows(2, 2, 2)).adjacent().map(step);
    /// assert_eq!(steps.collect()?.to_vec()?, [1, 2, 6, 4]);
    /// # warpkit::Result::<()>::Ok(())
    /// ```
    pub fn adjacent(self) -> impl IndexedDeviceIterator<Item = (Option<I::Item>, I::Item)> {
        Members::<_, _, true>(self).map(neighbours())
    }
}

/// An item of a segment.
#[derive(Clone, Copy, Value)]
struct Member<T> {
    segment: usize,
    before: Option<T>,
    item: T,
}

fn id<T: Value>() -> impl Unary<Member<T>, Output = usize> {
    op!(|member: Member<T>| member.segment)
}

fn neighbours<T: Value>() -> impl Unary<Member<T>, Output = (Option<T>, T)> {
    op!(|member: Member<T>| (member.before, member.item))
}

/// The members of all segments, which lack their items unless it `READS`.
#[derive(Clone, Copy)]
struct Members<I, K, const READS: bool>(By<I, K>);

// SAFETY: it has the packed positions of the segments.
unsafe impl<I: IndexedDeviceIterator, K: Segmentation, const READS: bool> DeviceIterator
    for Members<I, K, READS>
{
    type Item = Member<I::Item>;
    type __Feed = Self::__Dense;
    type __Dense = MembersOf<I::__Dense, K::Packed, READS>;
    const __BOUNDED: bool = READS || K::__BOUNDS_ITSELF;

    fn __stream(&self) -> &Stream {
        self.0.items.__stream()
    }

    fn __extent(&self) -> Result<Extent> {
        require_bound::<Self>()?;
        self.0.total()
    }

    fn __feed(self, job: &mut Job) -> Result<Self::__Feed> {
        self.__dense(job)
    }

    fn __dense(self, job: &mut Job) -> Result<Self::__Dense> {
        let (input, limit) = self.0.open(job)?;
        let segments = self.0.segments.__packed(job, limit)?;
        let directory = Directory::new(job, self.0.segments, segments)?;
        Ok(MembersOf { input, directory })
    }
}

// SAFETY: it makes no holes.
unsafe impl<I: IndexedDeviceIterator, K: Segmentation, const READS: bool> IndexedDeviceIterator
    for Members<I, K, READS>
{
}

/// A segment's place, and the index in it of a packed position, if it has that.
///
/// # Safety
/// There is such a segment.
#[device]
#[inline(always)]
unsafe fn locate(segments: impl Packed, segment: usize, at: usize) -> Option<(Place, usize)> {
    // SAFETY: the caller's promise.
    let (place, start) = unsafe { (segments.place(segment), segments.packed(segment)) };
    present(
        at.wrapping_sub(start) < place.len,
        (place, at.wrapping_sub(start)),
    )
}

#[derive(Clone, Copy, Value)]
struct MembersOf<F, P, const READS: bool> {
    input: F,
    directory: Directory<P>,
}

#[device]
impl<F: Feed, P: Packed, const READS: bool> MembersOf<F, P, READS> {
    /// # Safety
    /// There is such a segment.
    #[inline(always)]
    unsafe fn member(self, segment: usize, at: usize) -> Member<F::Element> {
        let (mut before, mut item) = (None, zeroed());
        // SAFETY: the caller's promise, and a place lies inside its input.
        unsafe {
            if READS && let Some((place, index)) = locate(self.directory.segments, segment, at) {
                let previous = self.input.element(place.position(index.saturating_sub(1)));
                before = select(index > 0, Some(payload(previous)), None);
                item = payload(self.input.element(place.position(index)));
            }
        }
        Member {
            segment,
            before,
            item,
        }
    }
}

#[device]
impl<F: Feed, P: Packed, const READS: bool> Feed for MembersOf<F, P, READS> {
    type Element = Member<F::Element>;
    const READS: Footprint = Footprint::NONE;
    const HOLES: bool = false;

    #[inline(always)]
    fn positions(self) -> usize {
        self.directory.segments.total()
    }

    #[inline(always)]
    unsafe fn element(self, at: usize) -> Option<Self::Element> {
        // SAFETY: the caller's promise.
        Some(unsafe { self.member(self.directory.segment_of(at), at) })
    }

    unsafe fn elements(self, runs: Runs, out: &mut [Option<Self::Element>]) {
        let (directory, mut segment) = (self.directory.loaded(), 0);
        #[unroll]
        for at in 0..out.len() {
            let position = runs.position(at);
            // SAFETY: the caller's promise.
            unsafe {
                segment = match at % runs.width() {
                    0 => directory.segment_of(position),
                    _ => directory.segments.segment_from(segment, position),
                };
                out[at] = Some(Self { directory, ..self }.member(segment, position));
            }
        }
    }
}

// SAFETY: the slice is borrowed exclusively, and the sink drops what its segments have no room for.
unsafe impl<'a, T: Item, K: Segmentation> Output<T> for ByMut<'a, T, K> {
    fn __sink(self, job: &mut Job) -> Result<(impl Sink<T> + use<'a, T, K>, usize)> {
        let (room, out) = (self.total()?.bound, self.items.span);
        let segments = self.segments.__packed(job, Limit::exactly(job, out.len))?;
        let directory = match K::Packed::ADJOINING {
            true => Directory::without_entries(job, segments),
            false => Directory::new(job, self.segments, segments)?,
        };
        Ok((Unpacking { out, directory }, room))
    }
}

/// Puts packed items in the places of their segments.
#[derive(Clone, Copy, Value)]
struct Unpacking<T, P> {
    out: SpanMut<T>,
    directory: Directory<P>,
}

#[device]
impl<T: Value, P: Packed> Sink<T> for Unpacking<T, P> {
    const WRITES: Footprint = SpanMut::<T>::WRITES;

    #[inline(always)]
    unsafe fn put(self, at: usize, item: T) {
        let directory = self.directory.loaded();
        let (segments, fits) = (directory.segments, at < directory.segments.total());
        // Inside an operator, a failure does not end the thread.
        op!(|| assert!(fits, "the output is too short"))();
        // SAFETY: the position lies below the total, and a place inside the slice.
        unsafe {
            if fits && P::ADJOINING {
                self.out.put(segments.origin() + at, item);
            } else if fits
                && let Some((place, index)) = locate(segments, directory.segment_of(at), at)
            {
                self.out.put(place.position(index), item);
            }
        }
    }
}
