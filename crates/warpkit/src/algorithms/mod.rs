//! The algorithms, as extension traits. The [`prelude`](crate::prelude) brings in all of them.
//!
//! Each gives the same bits on the CPU, in the simulator and on every GPU. Operators must be pure:
//! outside [`for_each`](Collect::for_each), they may run any number of times.

mod collect;
mod expand;
mod filter;
mod find;
mod histogram;
mod in_place;
mod indices;
mod merge;
mod merge_sort;
mod rearrange;
mod reduce;
mod scan;
mod scatter;
mod search;
mod segmented_sort;
pub mod segments;
mod sort;
mod top_k;

pub use collect::{Collect, Fill, Output};
pub use expand::{Expand, Expanding};
pub use filter::{Dedup, Filter, FilterMap, Filtering};
pub use find::Finding;
pub use histogram::{
    Binning, Bins, EdgeBins, EvenBins, Evenly, Histogram, Histograms, IndexBins, SegmentHistograms,
};
pub use in_place::{Update, Updating};
pub use merge::{Merge, Merging, SetOperation};
pub use merge_sort::{ArgsortBy, SortBy, SortedIndices};
pub use rearrange::{Rearrange, Transpose};
pub use reduce::Reduce;
pub use scan::{Scan, Scanning};
pub use scatter::Scatter;
pub use search::{Search, Searching};
pub use segmented_sort::SegmentArgsort;
pub use sort::{Argsort, Argsorting, Sort, Values};
pub use top_k::{EachSegment, Top, TopK, Whole};

use crate::{Buffer, Item, SliceMut};

/// A [`Buffer`] or a [`SliceMut`], on which the algorithms that work in place are called.
#[doc(hidden)]
pub trait InPlace {
    /// What it holds.
    type Element: Item;
    /// All of it.
    fn __items(&mut self) -> SliceMut<'_, Self::Element>;
}

impl<T: Item> InPlace for Buffer<T> {
    type Element = T;

    fn __items(&mut self) -> SliceMut<'_, T> {
        self.as_mut_slice()
    }
}

impl<T: Item> InPlace for SliceMut<'_, T> {
    type Element = T;

    fn __items(&mut self) -> SliceMut<'_, T> {
        self.as_mut_slice()
    }
}
