//! Counting the samples that fall in each of some bins.

mod bins;
mod cache;
mod cpu;
mod gpu;
mod segmented;

pub use bins::{Binning, Bins, EdgeBins, EvenBins, Evenly, IndexBins};
pub use segmented::SegmentHistograms;

use crate::{
    Atomic, DeviceIterator, IndexedDeviceIterator, Result, Stream,
    device::Job,
    iter::{Extent, Iter, RepeatN, Room, Sink},
    memory::{Span, SpanMut},
    op,
};

type Counts = Span<Atomic<u64>>;

/// Counting an iterator's items by bins.
pub trait Histograms: DeviceIterator {
    /// Yields the number of items in each of the [`Bins`]. Items that fall in none are left out.
    ///
    /// Items that crowd into a few bins take no longer than others. Collected, the counts need no
    /// scratch; followed by anything else, they lie in scratch once. Edges may be copied there too.
    ///
    /// ```
    /// # use warpkit::prelude::*;
    /// let x = Device::auto()?.upload(&[2, 6, 7, 2, 3, 0, 999])?;
    /// let counts = x.iter().histogram(Bins::even(0..12, 4));
    /// assert_eq!(counts.collect()?.to_vec()?, [3, 1, 2, 0]);
    /// assert_eq!(counts.argmax()?.get()?, Some((0, 3)));
    /// # warpkit::Result::<()>::Ok(())
    /// ```
    fn histogram<B: Binning<Self::Item>>(self, bins: B) -> Histogram<Self, B> {
        Histogram {
            samples: self,
            bins,
        }
    }
}

impl<I: DeviceIterator> Histograms for I {}

/// See [`Histograms::histogram`].
#[derive(Clone, Copy)]
#[must_use = "iterators are lazy"]
pub struct Histogram<I, B> {
    samples: I,
    bins: B,
}

impl<I: DeviceIterator, B: Binning<I::Item>> Histogram<I, B> {
    fn count_into(self, job: &mut Job, counts: SpanMut<u64>, room: Room) -> Result<()> {
        let bound = self.samples.__extent()?.bound;
        let (input, rule) = (self.samples.__feed(job)?, self.bins.__rule(job, bound)?);
        RepeatN::new(0, counts.len, self.__stream()).__store(job, counts, room)?;
        if job.is_native() {
            let widened = op!(|sample: I::Item| (rule)(sample) as usize);
            return job.native((input, widened, counts.recast()), cpu::count);
        }
        gpu::enqueue(job, (input, bound), rule, counts.recast())
    }
}

// SAFETY: it has one count for each bin.
unsafe impl<I: DeviceIterator, B: Binning<I::Item>> DeviceIterator for Histogram<I, B> {
    type Item = u64;
    type __Feed = Iter<'static, u64>;
    type __Dense = Self::__Feed;

    fn __stream(&self) -> &Stream {
        self.samples.__stream()
    }

    fn __extent(&self) -> Result<Extent> {
        self.samples.__extent()?;
        Ok(Extent {
            bound: self.bins.__count()?,
            exact: true,
        })
    }

    fn __feed(self, job: &mut Job) -> Result<Self::__Feed> {
        let counts = job.span(self.bins.__count()?)?;
        self.count_into(job, counts, Room::exactly(counts.len, self.__stream()))?;
        Ok(Iter::new(counts.recast()))
    }

    fn __dense(self, job: &mut Job) -> Result<Self::__Dense> {
        self.__feed(job)
    }

    fn __store<K: Sink<u64>>(self, job: &mut Job, sink: K, room: Room) -> Result<()> {
        let len = self.bins.__count()?;
        match sink.as_span() {
            Some(out) if len <= room.capacity => self.count_into(job, out.part(..len), room),
            _ => self.__feed(job)?.__store(job, sink, room),
        }
    }
}

// SAFETY: it has no holes.
unsafe impl<I: DeviceIterator, B: Binning<I::Item>> IndexedDeviceIterator for Histogram<I, B> {}
