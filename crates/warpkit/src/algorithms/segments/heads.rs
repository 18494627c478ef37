//! What a segment's place alone tells: its start, its length and its first item.

use super::{
    By, Homed, Segmentation, Segmenting, Segments,
    labels::{no_label, unlabelled},
    places::{Limit, Place, Places},
    runs::{self, Run},
};
use crate::{
    DeviceIterator, IndexedDeviceIterator, Result, Stream, Unary, Value, device,
    device::Job,
    iter::{Extent, Fed, Feed, RepeatN, Room, Sink, feed::Through},
    lang::raw::payload,
    op,
    tuning::Footprint,
};

impl<K: Segmentation + Homed> Segments<K> {
    /// The length of each segment.
    ///
    /// ```
    /// # use warpkit::prelude::*;
    /// let offsets = Device::auto()?.upload(&[1u32, 3, 3, 4])?;
    /// let segments = Segments::from_offsets(offsets.iter());
    /// assert_eq!(segments.lens().collect()?.to_vec()?, [2, 0, 1]);
    /// assert_eq!(segments.starts().collect()?.to_vec()?, [1, 3, 3]);
    /// assert_eq!(segments.ids().collect()?.to_vec()?, [0, 0, 2]);
    /// # warpkit::Result::<()>::Ok(())
    /// ```
    pub fn lens(&self) -> impl IndexedDeviceIterator<Item = usize> {
        self.of_any_input().count()
    }

    /// The position of each segment's first item. See [`lens`](Self::lens) for an example.
    pub fn starts(&self) -> impl IndexedDeviceIterator<Item = usize> {
        Heads::<_, _, false>(self.of_any_input()).map(start())
    }

    /// These segments, of an input that is long enough for all.
    pub(super) fn of_any_input(&self) -> By<RepeatN<'_, ()>, K> {
        RepeatN::new((), Limit::NONE, self.0.__stream()).by(self)
    }
}

impl<I: IndexedDeviceIterator, K: Segmentation> By<I, K> {
    /// The number of items in each segment.
    pub fn count(self) -> impl IndexedDeviceIterator<Item = usize> {
        Heads::<_, _, false>(self).map(len())
    }

    /// The first item of each segment, or `None` for an empty one.
    pub fn first(self) -> impl IndexedDeviceIterator<Item = Option<I::Item>> {
        Heads::<_, _, true>(self).map(first())
    }
}

#[derive(Clone, Copy, Value)]
struct Head<T> {
    place: Place,
    first: Option<T>,
}

fn start<T: Value>() -> impl Unary<Head<T>, Output = usize> {
    op!(|head: Head<T>| head.place.start)
}

fn len<T: Value>() -> impl Unary<Head<T>, Output = usize> {
    op!(|head: Head<T>| head.place.len)
}

fn first<T: Value>() -> impl Unary<Head<T>, Output = Option<T>> {
    op!(|head: Head<T>| head.first)
}

/// Each segment's head, which lacks the first item unless it `READS`.
#[derive(Clone, Copy)]
struct Heads<I, K, const READS: bool>(By<I, K>);

// SAFETY: it has a position for each segment.
unsafe impl<I: IndexedDeviceIterator, K: Segmentation, const READS: bool> DeviceIterator
    for Heads<I, K, READS>
{
    type Item = Head<I::Item>;
    type __Feed = Self::__Dense;
    type __Dense = HeadsOf<I::__Dense, K::Places, READS>;

    fn __stream(&self) -> &Stream {
        self.0.items.__stream()
    }

    fn __extent(&self) -> Result<Extent> {
        self.0.segment_count()
    }

    fn __feed(self, job: &mut Job) -> Result<Self::__Feed> {
        self.__dense(job)
    }

    fn __dense(self, job: &mut Job) -> Result<Self::__Dense> {
        let (input, limit) = self.0.open(job)?;
        let places = self.0.segments.__places(job, limit)?;
        Ok(HeadsOf { input, places })
    }

    fn __store<S: Sink<Self::Item>>(self, job: &mut Job, sink: S, room: Room) -> Result<()> {
        if const { K::__RUNS } {
            return self.__store_labelled(job, no_label(), unlabelled(sink), room);
        }
        let extent = self.__extent()?;
        let (feed, stream) = (self.__dense(job)?, self.__stream());
        Fed {
            feed,
            extent,
            stream,
        }
        .__store(job, sink, room)
    }

    fn __runs(&self) -> Option<u64> {
        self.0.segments.__identity()
    }

    fn __store_labelled<N: Unary<usize>>(
        self,
        job: &mut Job,
        label: N,
        sink: impl Sink<(N::Output, Self::Item)>,
        room: Room,
    ) -> Result<()> {
        let (bound, (input, limit)) = (self.__extent()?.bound, self.0.open(job)?);
        let edges = self.0.segments.__edges::<true>(job, limit)?;
        let (label, op) = (with_first::<_, _, READS>(label, input), head_of_run());
        runs::find(job, (edges, bound), label, Through { op, sink }, room)
    }
}

// SAFETY: it makes no holes.
unsafe impl<I: IndexedDeviceIterator, K: Segmentation, const READS: bool> IndexedDeviceIterator
    for Heads<I, K, READS>
{
}

fn with_first<N: Unary<usize>, F: Feed, const READS: bool>(
    label: N,
    input: F,
) -> impl Unary<usize, Output = (N::Output, Option<F::Element>)> {
    op!(|start: usize| {
        // SAFETY: the keys in which the run was found are as many as the items.
        let first = unsafe { head(input, Place::run(start, 1), READS) }.first;
        ((label)(start), first)
    })
}

/// What is known of a run from its start: its label, and its first item.
type Start<L, T> = (L, Option<T>);

fn head_of_run<L: Value, T: Value>() -> impl Unary<(Start<L, T>, Run<()>), Output = (L, Head<T>)> {
    op!(|((label, first), run): (Start<L, T>, Run<()>)| {
        let place = Place::run(run.start, run.end - run.start);
        (label, Head { place, first })
    })
}

/// # Safety
/// The place lies in the input.
#[device]
#[inline(always)]
unsafe fn head<F: Feed>(input: F, place: Place, reads: bool) -> Head<F::Element> {
    let mut first = None;
    if reads && place.len > 0 {
        // SAFETY: the caller's promise.
        first = Some(payload(unsafe { input.element(place.start) }));
    }
    Head { place, first }
}

#[derive(Clone, Copy, Value)]
struct HeadsOf<F, P, const READS: bool> {
    input: F,
    places: P,
}

#[device]
impl<F: Feed, P: Places, const READS: bool> Feed for HeadsOf<F, P, READS> {
    type Element = Head<F::Element>;
    const READS: Footprint = Footprint::of(size_of::<usize>());
    const HOLES: bool = false;

    #[inline(always)]
    fn positions(self) -> usize {
        self.places.count()
    }

    #[inline(always)]
    unsafe fn element(self, at: usize) -> Option<Self::Element> {
        // SAFETY: the caller's promise, and a place lies inside its input.
        Some(unsafe { head(self.input, self.places.place(at), READS) })
    }
}
