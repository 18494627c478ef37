//! Lazy iterators, which fuse into the kernel that consumes them.
//!
//! The consumers, and the adaptors that need a kernel of their own, are in
//! [`algorithms`](crate::algorithms). The [`prelude`](crate::prelude) brings in all the traits.

mod adjacent;
mod chain;
mod enumerate;
mod fed;
pub(crate) mod feed;
mod map;
mod runs;
mod seeded;
mod sources;
mod steps;
mod store;
mod take;
mod zip;

pub use adjacent::Adjacent;
pub use chain::Chain;
pub use enumerate::Enumerate;
pub(crate) use fed::Fed;
pub(crate) use feed::tuned_bytes;
#[doc(hidden)]
pub use feed::{Feed, Room, Sink};
pub use map::Map;
pub(crate) use runs::is_aligned;
#[doc(hidden)]
pub use runs::{Runs, TileShape};
pub use seeded::{Permutation, Random, Seed};
pub use sources::{Iter, Range, RepeatN};
pub use steps::{Rev, Skip, StepBy};
pub(crate) use store::store;
pub use take::{Length, Take};
pub(crate) use take::{Stored, materialize, value_of};
pub use zip::Zip;

use crate::{
    Error, Integer, Item, Result, Slice, Stream, Unary, Value, device,
    device::Job,
    lang::{raw::payload, to_usize, twins},
    op,
};

/// What the host knows of an iterator's length.
#[doc(hidden)]
#[derive(Clone, Copy)]
pub struct Extent {
    /// No less than the number of items, nor than the number of positions that are read.
    pub(crate) bound: usize,
    /// Whether there are exactly that many items.
    pub(crate) exact: bool,
}

impl Extent {
    /// For a consumer that can do without a bound: `usize::MAX` stands in for a missing one.
    #[inline]
    pub(crate) fn of<I: DeviceIterator>(items: &I) -> Result<Self> {
        if I::__BOUNDED {
            return items.__extent();
        }
        Ok(Self {
            bound: usize::MAX,
            exact: false,
        })
    }
}

pub(crate) const UNBOUNDED: Error = Error::Invalid {
    cause: "this needs room for what `expand` or `ids` yields, and the host has no bound on that: \
        put `take(n)` right after it, or `collect` first",
};

#[inline]
pub(crate) fn require_bound<I: DeviceIterator>() -> Result<()> {
    if I::__BOUNDED { Ok(()) } else { Err(UNBOUNDED) }
}

/// A sequence of values on a device. Nothing runs until it is consumed, and it can be copied to
/// consume it again. Its work goes to the stream of its first source.
///
/// ```
/// use warpkit::prelude::*;
///
/// fn energy(it: impl DeviceIterator<Item = f32>) -> warpkit::Result<f32> {
///     it.map(op!(|v: f32| v * v)).sum()?.get()
/// }
/// assert_eq!(energy(Device::auto()?.upload(&[3.0, 4.0])?.iter())?, 25.0);
/// # warpkit::Result::<()>::Ok(())
/// ```
///
/// # Safety
/// Only warpkit implements it. Its hidden items change between releases.
pub unsafe trait DeviceIterator: Copy {
    /// What it yields.
    type Item: Value;

    /// Its items by position, with holes where a filter dropped one.
    #[doc(hidden)]
    type __Feed: Feed<Element = Self::Item>;
    /// Its items by position, with no holes.
    #[doc(hidden)]
    type __Dense: Feed<Element = Self::Item>;
    /// Whether the host has a bound on its length. If not, asking for its extent is an error.
    #[doc(hidden)]
    const __BOUNDED: bool = true;

    #[doc(hidden)]
    fn __stream(&self) -> &Stream;
    #[doc(hidden)]
    fn __extent(&self) -> Result<Extent>;
    /// Enqueues what cannot be fused, into the job's scratch.
    #[doc(hidden)]
    fn __feed(self, job: &mut Job) -> Result<Self::__Feed>;
    #[doc(hidden)]
    fn __dense(self, job: &mut Job) -> Result<Self::__Dense>;

    /// Enqueues the writing of its items.
    #[doc(hidden)]
    fn __store<K: Sink<Self::Item>>(self, job: &mut Job, sink: K, room: Room) -> Result<()> {
        let (extent, input) = (Extent::of(&self)?, self.__dense(job)?);
        if const { Self::__BOUNDED } {
            store::store(job, input, extent, sink, room)
        } else {
            store::store_unbounded(job, input, sink, room)
        }
    }

    /// Names the runs of keys for each of which it has an item, if it can store those with labels.
    #[doc(hidden)]
    fn __runs(&self) -> Option<u64> {
        None
    }
    /// Stores each item after what `label` makes of its run's start.
    #[doc(hidden)]
    fn __store_labelled<N: Unary<usize>>(
        self,
        _: &mut Job,
        _: N,
        _: impl Sink<(N::Output, Self::Item)>,
        _: Room,
    ) -> Result<()> {
        unreachable!("it names no runs")
    }

    /// Applies `op` to each item.
    ///
    /// ```
    /// # use warpkit::prelude::*;
    /// let squares = Device::auto()?.range(1u32..4).map(op!(|v: u32| v * v)).collect()?;
    /// assert_eq!(squares.to_vec()?, [1, 4, 9]);
    /// # warpkit::Result::<()>::Ok(())
    /// ```
    fn map<F: Unary<Self::Item>>(self, op: F) -> Map<Self, F> {
        Map::new(self, op)
    }

    /// Pairs each item with the number of items before it.
    ///
    /// ```
    /// # use warpkit::prelude::*;
    /// let x = Device::auto()?.upload(&[7u8, 9])?;
    /// assert_eq!(x.iter().enumerate().collect()?.to_vec()?, [(0, 7), (1, 9)]);
    /// # warpkit::Result::<()>::Ok(())
    /// ```
    fn enumerate(self) -> Enumerate<Self> {
        Enumerate::new(self)
    }

    /// Yields `items[i]` for each index `i`. One that is out of bounds is a fault.
    ///
    /// ```
    /// # use warpkit::prelude::*;
    /// let device = Device::auto()?;
    /// let (indices, table) = (device.upload(&[2u32, 0])?, device.upload(&[1.0f32, 2.0, 3.0])?);
    /// assert_eq!(indices.iter().gather(&table).collect()?.to_vec()?, [3.0, 1.0]);
    /// # warpkit::Result::<()>::Ok(())
    /// ```
    fn gather<'a, T: Item>(
        self,
        items: impl Into<Slice<'a, T>>,
    ) -> Map<Self, impl Unary<Self::Item, Output = T>>
    where
        Self::Item: Integer,
    {
        self.map(look_up(items.into()))
    }

    /// Yields at most the first `len` items. `len` is a `usize`, or a `&Scalar<usize>` that is read
    /// on the device with no wait.
    ///
    /// ```
    /// # use warpkit::prelude::*;
    /// let device = Device::auto()?;
    /// let mut odd = device.zeros::<u32>(10)?;
    /// let len = device.range(0u32..10).filter(op!(|v: u32| v % 2 == 1)).collect_into(&mut odd)?;
    /// assert_eq!(odd.iter().take(&len).min()?.get()?, Some(1));
    /// assert_eq!(odd.iter().take(2).sum()?.get()?, 4);
    /// # warpkit::Result::<()>::Ok(())
    /// ```
    fn take<N: Length>(self, len: N) -> Take<Self, N::__Held> {
        Take::new(self, len.__held())
    }

    /// Yields all but the first `len` items. `len` is as for [`take`](Self::take).
    ///
    /// ```
    /// # use warpkit::prelude::*;
    /// assert_eq!(Device::auto()?.range(0u32..5).skip(3).collect()?.to_vec()?, [3, 4]);
    /// # warpkit::Result::<()>::Ok(())
    /// ```
    fn skip<N: Length>(self, len: N) -> Skip<Self, N::__Held> {
        Skip::new(self, len.__held())
    }

    /// Yields the first item, and every `step`th after it. A step of 0 is an error.
    ///
    /// ```
    /// # use warpkit::prelude::*;
    /// assert_eq!(Device::auto()?.range(0u32..7).step_by(3).collect()?.to_vec()?, [0, 3, 6]);
    /// # warpkit::Result::<()>::Ok(())
    /// ```
    fn step_by(self, step: usize) -> StepBy<Self> {
        StepBy::new(self, step)
    }

    /// Yields the items from the last to the first.
    ///
    /// ```
    /// # use warpkit::prelude::*;
    /// assert_eq!(Device::auto()?.range(0u32..3).rev().collect()?.to_vec()?, [2, 1, 0]);
    /// # warpkit::Result::<()>::Ok(())
    /// ```
    fn rev(self) -> Rev<Self> {
        Rev::new(self)
    }

    /// Yields the items, and then those of `other`.
    ///
    /// ```
    /// # use warpkit::prelude::*;
    /// let device = Device::auto()?;
    /// let lens = device.upload(&[3u32, 1])?;
    /// let offsets = lens.iter().chain(device.repeat_n(0, 1)).exclusive_sum();
    /// assert_eq!(offsets.collect()?.to_vec()?, [0, 3, 4]);
    /// # warpkit::Result::<()>::Ok(())
    /// ```
    fn chain<B: DeviceIterator<Item = Self::Item>>(self, other: B) -> Chain<Self, B> {
        Chain::new(self, other)
    }

    /// Yields each item after the one that comes before it, which the first lacks.
    ///
    /// ```
    /// # use warpkit::prelude::*;
    /// let x = Device::auto()?.upload(&[3u32, 4, 9])?;
    /// let gap = op!(|(earlier, v): (Option<u32>, u32)| v - earlier.unwrap_or(0));
    /// assert_eq!(x.iter().adjacent().map(gap).collect()?.to_vec()?, [3, 1, 5]);
    /// # warpkit::Result::<()>::Ok(())
    /// ```
    fn adjacent(self) -> Adjacent<Self> {
        Adjacent::new(self)
    }
}

fn look_up<'a, I: Integer, T: Item>(items: Slice<'a, T>) -> impl Unary<I, Output = T> {
    op!(|index: I| {
        assert!(
            to_usize(index) < items.len(),
            "an index given to `gather` is out of bounds"
        );
        items[to_usize(index)]
    })
}

/// An iterator whose items are found by their position: any that has no filter in it.
///
/// # Safety
/// Only warpkit implements it.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not indexed, since it is filtered",
    note = "`collect` the filtered items first"
)]
pub unsafe trait IndexedDeviceIterator: DeviceIterator {
    /// Pairs the items of two iterators. Unequal lengths are an error.
    ///
    /// ```
    /// # use warpkit::prelude::*;
    /// let device = Device::auto()?;
    /// let (x, y) = (device.upload(&[1.0f32, 2.0])?, device.upload(&[3.0f32, 4.0])?);
    /// let dot = x.iter().zip(y.iter()).map(op!(|(a, b): (f32, f32)| a * b)).sum()?;
    /// assert_eq!(dot.get()?, 11.0);
    /// # warpkit::Result::<()>::Ok(())
    /// ```
    fn zip<B: IndexedDeviceIterator>(self, other: B) -> Zip<Self, B> {
        Zip::new(self, other)
    }
}

/// An iterator that device code can index: any that has no filter and no scan in it. It lets a
/// [`kernel`](crate::kernel) fuse its input as the library's algorithms do.
///
/// ```
/// use warpkit::prelude::*;
///
/// #[kernel]
/// fn ends(input: impl Source<Item = u32>, out: &mut [u32]) {
///     out[0] = input.at(0) + input.at(input.len() - 1);
/// }
///
/// let device = Device::auto()?;
/// let mut out = device.zeros(1)?;
/// ends(device.range(1u32..5).map(op!(|v: u32| 10 * v)), &mut out).threads(1).launch()?;
/// assert_eq!(out.to_vec()?, [50]);
/// # warpkit::Result::<()>::Ok(())
/// ```
#[device]
pub trait Source: IndexedDeviceIterator + Feed<Element = <Self as DeviceIterator>::Item> {
    /// The number of items.
    fn len(&self) -> usize {
        self.positions()
    }

    /// Whether there are no items.
    fn is_empty(&self) -> bool {
        self.positions() == 0
    }

    /// The item at `index`. One that is out of bounds is a fault. Only device code can call this.
    #[track_caller]
    fn at(&self, index: usize) -> Self::Item {
        in_device_code();
        assert!(index < self.positions(), "index out of bounds");
        // SAFETY: checked above.
        payload(unsafe { self.element(index) })
    }
}

#[device]
impl<I: IndexedDeviceIterator + Feed<Element = <I as DeviceIterator>::Item>> Source for I {}

#[track_caller]
fn in_device_code() {
    device::cpu::assert_running();
}

twins! {
    fn in_device_code[]() -> () {
        crate::lang::trace::unit()
    }
}
