//! Segments of a sequence, and the algorithms that treat each on its own. Start at [`Segments`].

mod by;
mod directory;
mod grid;
mod heads;
mod labels;
mod members;
mod native;
mod offsets;
pub(crate) mod places;
mod ranges;
mod reduce;
mod runs;
mod scan;
pub(crate) mod seats;
mod tile;

pub use by::{By, ByMut, Segmenting, SegmentingMut};
pub(crate) use grid::Grid;
pub use grid::{Columns, Rows};
pub use offsets::Offsets;
pub use ranges::Ranges;
pub use runs::{KeyRuns, Keys};

use crate::{
    IndexedDeviceIterator, Integer, Relation, Result, Stream, Unary,
    device::Job,
    iter::{Extent, Feed, RepeatN},
    lang::order::{equal_keys, equal_under},
};
use places::{Limit, Packed, Places};

/// A division of a sequence into segments, for [`by`](Segmenting::by).
///
/// It is as lazy as the iterators in it: each use, and each replay of a graph, reads them again.
/// Segments may be empty, and need not cover the sequence. One that ends before it starts, or past
/// the end of the sequence, is an error: at once for rows and columns, and otherwise at the next
/// wait or check.
///
/// ```
/// use warpkit::prelude::*;
///
/// let device = Device::auto()?;
/// let (x, offsets) = (device.upload(&[1u32, 2, 3, 4])?, device.upload(&[0u32, 3, 3, 4])?);
/// let segments = Segments::from_offsets(offsets.iter());
/// assert_eq!(x.iter().by(&segments).sum().collect()?.to_vec()?, [6, 0, 4]);
/// assert_eq!(x.iter().by(&segments).inclusive_sum().collect()?.to_vec()?, [1, 3, 6, 4]);
/// assert_eq!(x.iter().by(&Segments::columns(2, 2, 2)).sum().collect()?.to_vec()?, [4, 6]);
/// # warpkit::Result::<()>::Ok(())
/// ```
#[derive(Clone, Copy)]
#[must_use = "segments are lazy"]
pub struct Segments<K>(K);

impl Segments<()> {
    /// A segment from each offset to the next: `n + 1` offsets make `n` segments. See [`Segments`]
    /// for an example.
    pub fn from_offsets<I>(offsets: I) -> Segments<Offsets<I>>
    where
        I: IndexedDeviceIterator<Item: Integer>,
    {
        Segments(Offsets(offsets))
    }

    /// A segment for each `(start, end)`. They may come in any order, and overlap. But where there
    /// is a result for each item, they may not hold more items than their input.
    ///
    /// ```
    /// # use warpkit::prelude::*;
    /// let device = Device::auto()?;
    /// let (x, ranges) = (device.upload(&[1u32, 2, 4])?, device.upload(&[(1u8, 3u8), (0, 2)])?);
    /// let by = x.iter().by(&Segments::from_ranges(ranges.iter()));
    /// assert_eq!(by.sum().zip(by.count()).collect()?.to_vec()?, [(6, 2), (3, 2)]);
    /// # warpkit::Result::<()>::Ok(())
    /// ```
    pub fn from_ranges<P: Integer, I>(ranges: I) -> Segments<Ranges<I>>
    where
        I: IndexedDeviceIterator<Item = (P, P)>,
    {
        Segments(Ranges(ranges))
    }

    /// The first `count` rows of a row-major matrix: row `i` is the `width` items from `i * stride` on.
    pub fn rows(count: usize, width: usize, stride: usize) -> Segments<Rows> {
        Segments(Rows::new(count, width, stride))
    }

    /// The first `count` columns of a row-major matrix: column `i` is `height` items from `i` on,
    /// `stride` apart.
    pub fn columns(count: usize, height: usize, stride: usize) -> Segments<Columns> {
        Segments(Columns::new(count, height, stride))
    }

    /// A segment for each run of equal keys, in the order of keys (see [`Value`](trait@crate::Value)):
    /// -0 equals +0, and all NaNs are equal. There must be a key for each item. See
    /// [`keys`](Segments::keys) for an example.
    pub fn runs<I: IndexedDeviceIterator>(keys: I) -> Segments<KeyRuns<I, impl Relation<I::Item>>> {
        Self::runs_by(keys, equal_keys())
    }

    /// As [`runs`](Self::runs), where a key goes on with the run if `same(previous, key)` holds.
    ///
    /// ```
    /// # use warpkit::prelude::*;
    /// let days = Device::auto()?.upload(&[3u32, 4, 5, 9, 10])?;
    /// let streaks = Segments::runs_by(days.iter(), op!(|a: u32, b: u32| a + 1 == b));
    /// assert_eq!(streaks.lens().collect()?.to_vec()?, [3, 2]);
    /// # warpkit::Result::<()>::Ok(())
    /// ```
    pub fn runs_by<I: IndexedDeviceIterator, R: Relation<I::Item>>(
        keys: I,
        same: R,
    ) -> Segments<KeyRuns<I, R>> {
        Segments(KeyRuns::new(keys, same))
    }

    /// As [`runs`](Self::runs), of what `key` makes of each of `keys`.
    pub fn runs_by_key<I: IndexedDeviceIterator, F: Unary<I::Item>>(
        keys: I,
        key: F,
    ) -> Segments<KeyRuns<I, impl Relation<I::Item>>> {
        Self::runs_by(keys, equal_under(key))
    }
}

/// A kind of [`Segments`], for code that is generic over them.
///
/// # Safety
/// Only warpkit implements it. Its hidden items change between releases.
pub unsafe trait Segmentation: Copy {
    #[doc(hidden)]
    type Places: Places;
    #[doc(hidden)]
    type Packed: Packed;
    /// Whether these are runs of keys, which one pass can find and use.
    #[doc(hidden)]
    const __RUNS: bool = false;
    /// Whether the host has a bound on their items even with no input.
    #[doc(hidden)]
    const __BOUNDS_ITSELF: bool = Self::__RUNS;

    /// The number of segments.
    #[doc(hidden)]
    fn __count(&self) -> Result<Extent>;

    /// The number of items in all the segments of an input, after the checks that the host can make.
    #[doc(hidden)]
    fn __total(&self, input: Extent) -> Result<Extent>;

    /// The shape of rows or columns.
    #[doc(hidden)]
    fn __grid(&self) -> Option<Grid> {
        None
    }

    /// Each segment on its own, which takes no launch unless they are runs.
    #[doc(hidden)]
    fn __places(self, job: &mut Job, limit: Limit) -> Result<Self::Places>;

    /// The segments end to end, once they have all been checked.
    #[doc(hidden)]
    fn __packed(self, job: &mut Job, limit: Limit) -> Result<Self::Packed>;

    /// The same, but it is no fault if they [overflow](Packed::overflows).
    #[doc(hidden)]
    fn __packed_unless_overflowing(self, job: &mut Job, limit: Limit) -> Result<Self::Packed> {
        self.__packed(job, limit)
    }

    /// Whether each item is the first of its run, or if `LAST`, the last. Only of runs.
    #[doc(hidden)]
    fn __edges<const LAST: bool>(
        self,
        _: &mut Job,
        _: Limit,
    ) -> Result<impl Feed<Element = bool> + use<Self, LAST>> {
        let cause = "these segments are not runs";
        Err::<RepeatN<'static, bool>, _>(crate::Error::Invalid { cause })
    }

    /// What tells these runs from all others.
    #[doc(hidden)]
    fn __identity(&self) -> Option<u64> {
        None
    }
}

/// Segments that have a stream: any but rows and columns, until they are given one.
#[doc(hidden)]
#[diagnostic::on_unimplemented(
    message = "rows and columns belong to no device",
    note = "name one with `segments.on(device.default_stream())`"
)]
pub trait Homed {
    /// Where their work goes.
    fn __stream(&self) -> &Stream;
}
