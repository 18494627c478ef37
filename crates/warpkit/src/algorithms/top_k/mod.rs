//! The greatest items of a sequence, or of each segment.

mod bound;
mod contest;
mod cpu;
mod digits;
mod finalists;
mod gpu;
mod histogram;
mod line;
mod maxima;
mod outlet;
mod passes;
mod pivots;
mod plan;
mod row;
mod rule;
mod scope;
mod short;
mod spread;
mod tally;
mod top;
mod word;

pub use scope::{EachSegment, Whole};
pub use top::Top;

use super::segments::{By, Segmentation};
use crate::{Compare, DeviceIterator, IndexedDeviceIterator, Integer, Unary, Value};
use rule::{Rule, by_comparator, by_key, by_value};

/// Finding the `k` greatest items, with their indices. For each segment's, see [`By`].
///
/// The order is that of [`Sort`](super::Sort), so a NaN is above every number, and ties go to the
/// lowest index. Wrap keys in [`Reverse`](std::cmp::Reverse) for the least. With fewer than `k`
/// items, all of them come.
///
/// An index that does not fit an `I` is an error: at once if the host knows how many items could
/// have one, and otherwise at the next wait or check.
///
/// On a GPU, a long input is read about once if `k` is a small part of it. Keys of up to 8 bytes are
/// the fastest.
pub trait TopK: DeviceIterator {
    /// Yields `(index, item)` for the `k` greatest items, best first.
    ///
    /// ```
    /// # use warpkit::prelude::*;
    /// let x = Device::auto()?.upload(&[1.0f32, 2.0, 2.0, 2.0, 3.0])?;
    /// assert_eq!(x.iter().top_k::<u32>(3).collect()?.to_vec()?, [(4, 3.0), (1, 2.0), (2, 2.0)]);
    /// # warpkit::Result::<()>::Ok(())
    /// ```
    fn top_k<I: Integer>(self, k: usize) -> Top<Self, Whole, I, impl Rule<Self::Item>> {
        Top::new(self, Whole, k, by_value::<_, true>())
    }

    /// As [`top_k`](Self::top_k), by a key of each item.
    ///
    /// ```
    /// # use warpkit::prelude::*;
    /// let x = Device::auto()?.upload(&[3.0f32, -9.0, 4.0])?;
    /// let largest = x.iter().top_k_by_key::<u32, _>(2, op!(|v: f32| v.abs()));
    /// assert_eq!(largest.collect()?.to_vec()?, [(1, -9.0), (2, 4.0)]);
    /// # warpkit::Result::<()>::Ok(())
    /// ```
    fn top_k_by_key<I: Integer, K: Value>(
        self,
        k: usize,
        key: impl Unary<Self::Item, Output = K>,
    ) -> Top<Self, Whole, I, impl Rule<Self::Item>> {
        Top::new(self, Whole, k, by_key::<_, _, true>(key))
    }

    /// As [`top_k`](Self::top_k), by a [comparator](Compare): the greatest items are those that it
    /// puts last. If it is no strict order, some `k` distinct items come.
    ///
    /// ```
    /// # use warpkit::prelude::*;
    /// let x = Device::auto()?.upload(&[3.0f32, -9.0, 4.0])?;
    /// let least = x.iter().top_k_by::<u32>(2, op!(|a: f32, b: f32| a > b));
    /// assert_eq!(least.collect()?.to_vec()?, [(1, -9.0), (0, 3.0)]);
    /// # warpkit::Result::<()>::Ok(())
    /// ```
    fn top_k_by<I: Integer>(
        self,
        k: usize,
        compare: impl Compare<Self::Item>,
    ) -> Top<Self, Whole, I, impl Rule<Self::Item>> {
        Top::new(self, Whole, k, by_comparator::<_, _, true>(compare))
    }

    /// Yields what [`top_k`](Self::top_k) does, but in the order of the input, which takes no sort.
    ///
    /// ```
    /// # use warpkit::prelude::*;
    /// let x = Device::auto()?.upload(&[1.0f32, 2.0, 2.0, 2.0, 3.0])?;
    /// let best = x.iter().select_top::<u32>(3).collect()?;
    /// assert_eq!(best.to_vec()?, [(1, 2.0), (2, 2.0), (4, 3.0)]);
    /// # warpkit::Result::<()>::Ok(())
    /// ```
    fn select_top<I: Integer>(self, k: usize) -> Top<Self, Whole, I, impl Rule<Self::Item>> {
        Top::new(self, Whole, k, by_value::<_, false>())
    }

    /// Yields what [`top_k_by_key`](Self::top_k_by_key) does, in the order of the input. See there
    /// for an example.
    fn select_top_by_key<I: Integer, K: Value>(
        self,
        k: usize,
        key: impl Unary<Self::Item, Output = K>,
    ) -> Top<Self, Whole, I, impl Rule<Self::Item>> {
        Top::new(self, Whole, k, by_key::<_, _, false>(key))
    }

    /// Yields what [`top_k_by`](Self::top_k_by) does, in the order of the input. See there
    /// for an example.
    fn select_top_by<I: Integer>(
        self,
        k: usize,
        compare: impl Compare<Self::Item>,
    ) -> Top<Self, Whole, I, impl Rule<Self::Item>> {
        Top::new(self, Whole, k, by_comparator::<_, _, false>(compare))
    }
}

impl<X: DeviceIterator> TopK for X {}

impl<X: IndexedDeviceIterator, S: Segmentation> By<X, S> {
    /// Yields each segment's [`top_k`](TopK::top_k), one segment after another. A segment with fewer
    /// than `k` items yields fewer, unless they are [`padded`](Top::padded). Ranges may overlap: pad
    /// their results if those can outnumber the input's items.
    ///
    /// ```
    /// # use warpkit::prelude::*;
    /// let scores = Device::auto()?.upload(&[1.0f32, 5.0, 3.0, 9.0, 0.0, 9.0])?;
    /// let best = scores.iter().by(&Segments::rows(2, 3, 3)).top_k::<u32>(2);
    /// assert_eq!(best.collect()?.to_vec()?, [(1, 5.0), (2, 3.0), (0, 9.0), (2, 9.0)]);
    /// # warpkit::Result::<()>::Ok(())
    /// ```
    pub fn top_k<I: Integer>(self, k: usize) -> Top<X, EachSegment<S>, I, impl Rule<X::Item>> {
        self.top(k, by_value::<_, true>())
    }

    /// As [`top_k`](Self::top_k), with each segment's [`top_k_by_key`](TopK::top_k_by_key).
    pub fn top_k_by_key<I: Integer, K: Value>(
        self,
        k: usize,
        key: impl Unary<X::Item, Output = K>,
    ) -> Top<X, EachSegment<S>, I, impl Rule<X::Item>> {
        self.top(k, by_key::<_, _, true>(key))
    }

    /// As [`top_k`](Self::top_k), with each segment's [`top_k_by`](TopK::top_k_by).
    pub fn top_k_by<I: Integer>(
        self,
        k: usize,
        compare: impl Compare<X::Item>,
    ) -> Top<X, EachSegment<S>, I, impl Rule<X::Item>> {
        self.top(k, by_comparator::<_, _, true>(compare))
    }

    /// As [`top_k`](Self::top_k), with each segment's [`select_top`](TopK::select_top).
    pub fn select_top<I: Integer>(self, k: usize) -> Top<X, EachSegment<S>, I, impl Rule<X::Item>> {
        self.top(k, by_value::<_, false>())
    }

    /// As [`top_k`](Self::top_k), with each segment's [`select_top_by_key`](TopK::select_top_by_key).
    pub fn select_top_by_key<I: Integer, K: Value>(
        self,
        k: usize,
        key: impl Unary<X::Item, Output = K>,
    ) -> Top<X, EachSegment<S>, I, impl Rule<X::Item>> {
        self.top(k, by_key::<_, _, false>(key))
    }

    /// As [`top_k`](Self::top_k), with each segment's [`select_top_by`](TopK::select_top_by).
    pub fn select_top_by<I: Integer>(
        self,
        k: usize,
        compare: impl Compare<X::Item>,
    ) -> Top<X, EachSegment<S>, I, impl Rule<X::Item>> {
        self.top(k, by_comparator::<_, _, false>(compare))
    }

    fn top<I: Integer, R>(self, k: usize, rule: R) -> Top<X, EachSegment<S>, I, R> {
        Top::new(self.items, EachSegment(self.segments), k, rule)
    }
}
