//! Items together with their segments.

use super::{Segmentation, Segments};
use crate::{
    Error, IndexedDeviceIterator, Item, Result, SliceMut, algorithms::InPlace, iter::Extent,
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
