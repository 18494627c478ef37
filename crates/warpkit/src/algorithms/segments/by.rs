//! Items together with their segments.

use super::{
    Segmentation, Segments,
    places::{Limit, Packed},
    tile::Bounds,
};
use crate::{
    Error, IndexedDeviceIterator, Item, Result, SliceMut, algorithms::InPlace, device::Job,
    iter::Extent,
};

/// Reading an iterator segment by segment.
pub trait Segmenting: IndexedDeviceIterator {
    /// Makes the algorithm that follows treat each segment as a sequence of its own. See
    /// [`Segments`] for an example.
    fn by<K: Segmentation>(self, segments: &Segments<K>) -> By<Self, K> {
        By {
            items: self,
            segments: segments.0,
        }
    }
}

impl<I: IndexedDeviceIterator> Segmenting for I {}

/// Changing a [`Buffer`](crate::Buffer) or a [`SliceMut`] segment by segment.
pub trait SegmentingMut: InPlace {
    /// The segments of these items, to sort or to [`collect_into`](crate::algorithms::Collect::collect_into).
    /// Items in no segment are left alone, and those in several get unspecified values.
    ///
    /// ```
    /// # use warpkit::prelude::*;
    /// let device = Device::auto()?;
    /// let mut matrix = device.zeros::<u32>(6)?;
    /// device.range(1u32..5).collect_into(matrix.by(&Segments::columns(2, 2, 3)))?;
    /// assert_eq!(matrix.to_vec()?, [1, 3, 0, 2, 4, 0]);
    /// # warpkit::Result::<()>::Ok(())
    /// ```
    fn by<K: Segmentation>(&mut self, segments: &Segments<K>) -> ByMut<'_, Self::Element, K> {
        ByMut {
            items: self.__items(),
            segments: segments.0,
        }
    }
}

impl<X: InPlace> SegmentingMut for X {}

/// The segments of an iterator. See [`Segmenting::by`].
///
/// A result is the one that the segment would give alone: positions and indices count from its
/// start. Results for items come packed, one segment after another.
#[derive(Clone, Copy)]
#[must_use = "iterators are lazy"]
pub struct By<I, K> {
    pub(crate) items: I,
    pub(crate) segments: K,
}

impl<I: IndexedDeviceIterator, K: Segmentation> By<I, K> {
    /// The number of items in the segments, after the checks that the host can make.
    pub(crate) fn total(&self) -> Result<Extent> {
        self.segments.__total(self.items.__extent()?)
    }

    /// The number of segments, after the same checks.
    pub(crate) fn segment_count(&self) -> Result<Extent> {
        self.total().and(self.segments.__count())
    }

    /// The feed of the items, and its length.
    pub(crate) fn open(self, job: &mut Job) -> Result<(I::__Dense, Limit)> {
        let (extent, input) = (self.items.__extent()?, self.items.__dense(job)?);
        Ok((input, Limit::of(job, input, extent)?))
    }

    pub(super) fn bounds(&self) -> Result<Bounds> {
        let is_unpadded =
            |grid: super::Grid| grid.stride == 1 && (grid.pitch == grid.len || grid.count == 1);
        Ok(Bounds {
            segments: self.segments.__count()?.bound,
            items: self.total()?.bound,
            adjoining: K::Packed::ADJOINING || self.segments.__grid().is_some_and(is_unpadded),
        })
    }
}

/// The segments of a slice. See [`SegmentingMut::by`].
#[must_use = "this only names the segments"]
pub struct ByMut<'a, T, K> {
    pub(crate) items: SliceMut<'a, T>,
    pub(crate) segments: K,
}

impl<T: Item, K: Segmentation> ByMut<'_, T, K> {
    /// The number of items in the segments, after the checks that the host can make.
    pub(crate) fn total(&self) -> Result<Extent> {
        let (bound, exact) = (self.items.len(), true);
        let total = self.segments.__total(Extent { bound, exact })?;
        if self.segments.__grid().is_some_and(|grid| grid.overlaps()) {
            let cause = "rows or columns that overlap cannot be written";
            return Err(Error::Invalid { cause });
        }
        Ok(total)
    }
}
