//! A histogram for each segment, which is one histogram of the pairs of a segment and a bin.

use super::{Binning, cache, cpu};
use crate::{
    DeviceIterator, Error, IndexedDeviceIterator, Result, Stream, Unary, Value,
    algorithms::{
        segments::seats::{Seat, Seats},
        segments::{
            By, Segmentation,
            places::{Limit, Packed, Places},
        },
    },
    device::Job,
    iter::{Extent, Feed, Map, RepeatN, Room, Sink, Stored, Take, materialize},
    lang::raw::{payload, select},
    memory::Deferred,
    op,
};

impl<I: IndexedDeviceIterator, K: Segmentation> By<I, K> {
    /// Yields the [`histogram`](super::Histograms::histogram) of each segment, one after another.
    ///
    /// ```
    /// # use warpkit::prelude::*;
    /// let x = Device::auto()?.upload(&[0u8, 2, 2, 1, 1, 9])?;
    /// let counts = x.iter().by(&Segments::rows(2, 3, 3)).histogram(Bins::indices(3));
    /// assert_eq!(counts.collect()?.to_vec()?, [1, 0, 2, 0, 2, 0]);
    /// # warpkit::Result::<()>::Ok(())
    /// ```
    pub fn histogram<B: Binning<I::Item>>(self, bins: B) -> SegmentHistograms<I, K, B> {
        SegmentHistograms { by: self, bins }
    }
}

/// See [`By::histogram`].
#[derive(Clone, Copy)]
#[must_use = "iterators are lazy"]
pub struct SegmentHistograms<I, K, B> {
    by: By<I, K>,
    bins: B,
}

// SAFETY: it has one count for each bin of each segment.
unsafe impl<I: IndexedDeviceIterator, K: Segmentation, B: Binning<I::Item>> DeviceIterator
    for SegmentHistograms<I, K, B>
{
    type Item = u64;
    type __Feed = Stored<u64>;
    type __Dense = Stored<u64>;

    fn __stream(&self) -> &Stream {
        self.by.items.__stream()
    }

    fn __extent(&self) -> Result<Extent> {
        self.by.segments.__total(self.by.items.__extent()?)?;
        let Extent { bound, exact } = self.by.segments.__count()?;
        let bound = bound.saturating_mul(self.bins.__count()?);
        Error::within("bins in all segments", bound, isize::MAX as usize)?;
        Ok(Extent { bound, exact })
    }

    fn __feed(self, job: &mut Job) -> Result<Stored<u64>> {
        materialize(self, job)
    }

    fn __dense(self, job: &mut Job) -> Result<Stored<u64>> {
        materialize(self, job)
    }

    fn __store<S: Sink<u64>>(self, job: &mut Job, sink: S, room: Room) -> Result<()> {
        let (By { items, segments }, stream) = (self.by, self.__stream());
        let (extent, most, bins) = (
            items.__extent()?,
            self.__extent()?.bound,
            self.bins.__count()?,
        );
        let (total, input) = (segments.__total(extent)?.bound, items.__dense(job)?);
        let limit = Limit::of(job, input, extent)?;
        let packed = segments.__packed(job, limit)?;
        let seats = Seats::new(job, segments, packed)?;
        let rule = self.bins.__rule(job, total)?;

        let len = job.span(1)?;
        RepeatN::new(0u8, 1, stream)
            .map(op!(|_: u8| packed.count() * bins))
            .__store(job, len, Room::exactly(1, stream))?;
        let zeros = Take::new(
            RepeatN::new(0u64, most, stream),
            Deferred::new(len.recast()),
        );
        let fitting = most.min(room.capacity);
        let (counts, counts_room) = match sink.as_span() {
            Some(out) => (out.part(..fitting), room),
            None => (job.span(fitting)?, Room::exactly(fitting, stream)),
        };
        let strict = sink.as_span().is_some() && room.strict;
        zeros.__store(
            job,
            counts,
            Room {
                strict,
                ..counts_room
            },
        )?;

        let samples = Samples { input, seats };
        if job.is_native() {
            job.native(
                (samples.feed(), slot(rule, bins), counts.recast()),
                cpu::count,
            )?;
        } else {
            cache::enqueue_segments(job, (samples, total), (rule, bins), counts.recast())?;
        }
        if sink.as_span().is_some() {
            return Ok(());
        }
        // SAFETY: a store reads only the positions that it has room for.
        let count = op!(|(at, _): (usize, u64)| unsafe { counts.start.read(at) });
        zeros.enumerate().map(count).__store(job, sink, room)
    }
}

// SAFETY: it has no holes.
unsafe impl<I: IndexedDeviceIterator, K: Segmentation, B: Binning<I::Item>> IndexedDeviceIterator
    for SegmentHistograms<I, K, B>
{
}

/// The input, and where the segments' items sit in it.
#[derive(Clone, Copy, Value)]
pub(super) struct Samples<F, P> {
    pub input: F,
    pub seats: Seats<P>,
}

impl<F: Feed, P: Packed> Samples<F, P> {
    /// Each packed item after its segment.
    pub fn feed(self) -> impl Feed<Element = (usize, F::Element)> {
        let input = self.input;
        // SAFETY: a seat lies in the input.
        let read = op!(|it: Seat| (it.segment, payload(unsafe { input.element(it.position) })));
        Map::new(self.seats, read)
    }
}

/// Where the count of a segment's sample lies, or a number past all counts.
pub(super) fn slot<T: Value>(
    rule: impl Unary<T, Output = u32>,
    bins: usize,
) -> impl Unary<(usize, T), Output = usize> {
    op!(|(segment, sample): (usize, T)| {
        let bin = (rule)(sample) as usize;
        select(bin < bins, segment * bins + bin, usize::MAX)
    })
}
