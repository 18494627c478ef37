//! Segments of a sequence, and the algorithms that treat each on its own. Start at [`Segments`].
#![allow(dead_code, reason = "the algorithms on segments use the rest")]

mod by;
mod grid;
mod offsets;
pub(crate) mod places;
mod ranges;
mod runs;

pub use by::{By, ByMut, Segmenting, SegmentingMut};
pub(crate) use grid::Grid;
pub use grid::{Columns, Rows};
pub use offsets::Offsets;
pub use ranges::Ranges;
pub use runs::KeyRuns;

use crate::{
    IndexedDeviceIterator, Integer, Relation, Result, Unary,
    device::Job,
    iter::Extent,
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
/// let _ = x.iter().by(&segments);
/// # warpkit::Result::<()>::Ok(())
/// ```
#[derive(Clone, Copy)]
#[must_use = "segments are lazy"]
pub struct Segments<K>(K);

impl Segments<()> {
    /// A segment from each offset to the next: `n + 1` offsets make `n` segments.
    pub fn from_offsets<I>(offsets: I) -> Segments<Offsets<I>>
    where
        I: IndexedDeviceIterator<Item: Integer>,
    {
        Segments(Offsets(offsets))
    }

    /// A segment for each `(start, end)`. They may come in any order.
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
    /// -0 equals +0, and all NaNs are equal. There must be a key for each item.
    pub fn runs<I: IndexedDeviceIterator>(keys: I) -> Segments<KeyRuns<I, impl Relation<I::Item>>> {
        Self::runs_by(keys, equal_keys())
    }

    /// As [`runs`](Self::runs), where a key goes on with the run if `same(previous, key)` holds.
    pub fn runs_by<I: IndexedDeviceIterator, R: Relation<I::Item>>(
        keys: I,
        same: R,
    ) -> Segments<KeyRuns<I, R>> {
        Segments(KeyRuns { keys, same })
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
}
