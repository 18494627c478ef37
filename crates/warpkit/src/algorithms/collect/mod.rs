//! Writing an iterator's items out, or running an operator on each for its effect.

pub(super) mod for_each;
mod output;

pub use output::Output;

use super::InPlace;
use crate::{
    Buffer, Error, Item, Result, Scalar, Unary, Value,
    device::Job,
    iter::{DeviceIterator, Extent, RepeatN, Room, Sink},
    memory::SpanMut,
};

/// Consumers that write every item somewhere.
pub trait Collect: DeviceIterator {
    /// The items, in a new buffer.
    ///
    /// If only the device knows how many there are, as after a filter, this waits for the count.
    /// [`collect_into`](Self::collect_into) never waits.
    ///
    /// ```
    /// # use warpkit::prelude::*;
    /// let even = Device::auto()?.range(0u32..5).filter(op!(|v: u32| v % 2 == 0)).collect()?;
    /// assert_eq!(even.to_vec()?, [0, 2, 4]);
    /// # warpkit::Result::<()>::Ok(())
    /// ```
    fn collect(self) -> Result<Buffer<Self::Item>>
    where
        Self::Item: Item,
    {
        collect(self)
    }

    /// The halves of pairs, in two new buffers. It waits where [`collect`](Self::collect) would.
    ///
    /// ```
    /// # use warpkit::prelude::*;
    /// let (indices, values) = Device::auto()?.range(7u8..9).enumerate().unzip()?;
    /// assert_eq!((indices.to_vec()?, values.to_vec()?), (vec![0, 1], vec![7, 8]));
    /// # warpkit::Result::<()>::Ok(())
    /// ```
    fn unzip<A: Item, B: Item>(self) -> Result<(Buffer<A>, Buffer<B>)>
    where
        Self: DeviceIterator<Item = (A, B)>,
    {
        collect(self)
    }

    /// Writes the items to the start of `out`, leaves the rest of it alone, and gives their number.
    ///
    /// An output that is too short is an error: at once if the host knows the number of items, and
    /// otherwise at the next wait or check.
    ///
    /// ```
    /// # use warpkit::prelude::*;
    /// let device = Device::auto()?;
    /// let (mut halves, mut odd) = (device.zeros::<u32>(3)?, device.zeros::<bool>(4)?);
    /// let split = device.range(4u32..6).map(op!(|v: u32| (v / 2, v % 2 == 1)));
    /// let len = split.collect_into((&mut halves, odd.slice_mut(1..)))?;
    /// assert_eq!((len.get()?, halves.to_vec()?), (2, vec![2, 2, 0]));
    /// assert_eq!(odd.to_vec()?, [false, false, true, false]);
    /// # warpkit::Result::<()>::Ok(())
    /// ```
    fn collect_into(self, out: impl Output<Self::Item>) -> Result<Scalar<usize>> {
        let (mut job, sink, capacity) = open(&self, out)?;
        let count = Scalar::unwritten(&job)?;
        self.__store(&mut job, sink, Room::counted(capacity, count.span()))?;
        Ok(count)
    }

    /// As `collect_into`, less the count, whose memory is a fifth of a small call's own work.
    #[doc(hidden)]
    fn __write_into(self, out: impl Output<Self::Item>) -> Result<()> {
        let (mut job, sink, capacity) = open(&self, out)?;
        let room = Room::exactly(capacity, self.__stream());
        self.__store(&mut job, sink, room)
    }

    /// Calls `op` exactly once on each item, in no particular order. Its effects are on
    /// [`Atomic`](crate::Atomic)s, where there is an example.
    fn for_each(self, op: impl Unary<Self::Item, Output = ()>) -> Result<()> {
        let (bound, mut job) = (
            Extent::of(&self)?.bound,
            Job::new(self.__stream(), "for_each")?,
        );
        let input = self.__feed(&mut job)?;
        for_each::enqueue(&job, input, bound, op)
    }
}

impl<I: DeviceIterator> Collect for I {}

/// Starts the job that puts `items` into `out`, and gives the sink and its capacity.
#[inline]
fn open<I: DeviceIterator, O: Output<I::Item>>(
    items: &I,
    out: O,
) -> Result<(Job, impl Sink<I::Item> + use<I, O>, usize)> {
    let extent = Extent::of(items)?;
    let mut job = Job::new(items.__stream(), "collect_into")?;
    let (sink, capacity) = out.__sink(&mut job)?;
    if extent.exact && extent.bound > capacity {
        return Err(Error::OutputTooShort {
            needed: extent.bound,
            available: capacity,
        });
    }
    Ok((job, sink, capacity))
}

/// Setting all the items of a [`Buffer`] or a [`SliceMut`](crate::SliceMut).
pub trait Fill: InPlace {
    /// Sets every item to `value`.
    ///
    /// ```
    /// # use warpkit::prelude::*;
    /// let mut x = Device::auto()?.zeros::<u16>(3)?;
    /// x.slice_mut(1..).fill(9)?;
    /// assert_eq!(x.to_vec()?, [0, 9, 9]);
    /// # warpkit::Result::<()>::Ok(())
    /// ```
    fn fill(&mut self, value: Self::Element) -> Result<()> {
        let items = self.__items();
        let (stream, len) = (items.stream(), items.len());
        RepeatN::new(value, len, stream).__store(
            &mut Job::new(stream, "fill")?,
            items.span,
            Room::exactly(len, stream),
        )
    }
}

impl<X: InPlace> Fill for X {}

/// New buffers that can take a `T` at each position.
trait Collection<T: Value>: Sized {
    type Sink: Sink<T>;
    fn with_room(job: &Job, len: usize) -> Result<Self>;
    fn sink(&self) -> Self::Sink;
    fn cut(self, job: &Job, len: usize) -> Result<Self>;
}

impl<T: Item> Collection<T> for Buffer<T> {
    type Sink = SpanMut<T>;

    fn with_room(job: &Job, len: usize) -> Result<Self> {
        Self::unwritten(job, len)
    }

    fn sink(&self) -> SpanMut<T> {
        self.span()
    }

    fn cut(self, job: &Job, len: usize) -> Result<Self> {
        self.truncated(job, len)
    }
}

impl<A: Item, B: Item> Collection<(A, B)> for (Buffer<A>, Buffer<B>) {
    type Sink = (SpanMut<A>, SpanMut<B>);

    fn with_room(job: &Job, len: usize) -> Result<Self> {
        Ok((Buffer::unwritten(job, len)?, Buffer::unwritten(job, len)?))
    }

    fn sink(&self) -> Self::Sink {
        (self.0.span(), self.1.span())
    }

    fn cut(self, job: &Job, len: usize) -> Result<Self> {
        Ok((self.0.truncated(job, len)?, self.1.truncated(job, len)?))
    }
}

/// Where the length is unknown, a first pass has room for a guess and counts what does not fit.
/// So a filter that keeps little of a huge input takes little memory, and a small one takes one pass.
fn collect<I: DeviceIterator, C: Collection<I::Item>>(items: I) -> Result<C> {
    let (extent, new_job) = (Extent::of(&items)?, || {
        Job::new(items.__stream(), "collect")
    });
    let mut job = new_job()?;
    if extent.exact {
        let out = C::with_room(&job, extent.bound)?;
        return items
            .__store(
                &mut job,
                out.sink(),
                Room::exactly(extent.bound, items.__stream()),
            )
            .map(|()| out);
    }
    job.refuse_capture()?;
    // With no bound to cut it down, even a tiny result would pay for the whole guess.
    let guess_bytes = job.tuning().guess_bytes / if I::__BOUNDED { 1 } else { 16 };
    let mut capacity = extent.bound.min(guess_bytes / size_of::<I::Item>().max(1));
    for strict in [false, true] {
        let (out, count) = (C::with_room(&job, capacity)?, Scalar::unwritten(&job)?);
        items.__store(
            &mut job,
            out.sink(),
            Room {
                capacity,
                strict,
                count: count.span(),
            },
        )?;
        let len = count.get()?;
        if len <= capacity {
            return out.cut(&job, len);
        }
        drop(job);
        (job, capacity) = (new_job()?, len);
    }
    unreachable!("a strict count never passes the capacity")
}
