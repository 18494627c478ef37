//! Reductions of each segment.

mod cpu;
mod gpu;
mod parts;
mod rows;
mod totals;

use super::{By, Segmentation};
use crate::{
    Combine, Compare, IndexedDeviceIterator, Number, Unary, Value,
    algorithms::reduce::{
        after,
        extremes::{alone, first_least, flipped, indexed, itself, lesser},
        or_nothing, unchanged,
    },
    iter::Sink,
    lang::order::{as_keys, by_key},
    ops,
};
use totals::Reduced;

/// Takes each segment's start and total.
trait Totals<A: Value>: Sink<(usize, Option<A>)> {}
impl<A: Value, K: Sink<(usize, Option<A>)>> Totals<A> for K {}

/// The reductions of [`Reduce`](crate::algorithms::Reduce), for each segment. They yield an item for
/// each segment. An `Option` cannot lie in a buffer, so `map` it before you `collect`.
impl<T: Value, I: IndexedDeviceIterator<Item = T>, K: Segmentation> By<I, K> {
    /// The sum of each segment. Integers wrap. No floats sum to -0, as in std.
    pub fn sum(self) -> impl IndexedDeviceIterator<Item = T>
    where
        T: Number,
    {
        Reduced::new(self, itself(), ops::Add, or_nothing())
    }

    /// The combination of each segment's items, or `None` for an empty one.
    ///
    /// ```
    /// # use warpkit::prelude::*;
    /// let x = Device::auto()?.upload(&[2u32, 3, 4, 5])?;
    /// let (columns, times) = (x.iter().by(&Segments::columns(2, 2, 2)), op!(|a: u32, b: u32| a * b));
    /// let products = columns.reduce(times).map(op!(|product: Option<u32>| product.unwrap_or(1)));
    /// assert_eq!(products.collect()?.to_vec()?, [8, 15]);
    /// assert_eq!(columns.fold(10, times).collect()?.to_vec()?, [80, 150]);
    /// # warpkit::Result::<()>::Ok(())
    /// ```
    pub fn reduce(self, op: impl Combine<T>) -> impl IndexedDeviceIterator<Item = Option<T>> {
        Reduced::new(self, itself(), op, unchanged())
    }

    /// `op(init, reduction)` for each segment, or `init` for an empty one. See [`reduce`](Self::reduce).
    pub fn fold(self, init: T, op: impl Combine<T>) -> impl IndexedDeviceIterator<Item = T> {
        Reduced::new(self, itself(), op, after(init, op))
    }

    /// The first of the least items of each segment, in the order of keys.
    ///
    /// ```
    /// # use warpkit::prelude::*;
    /// let x = Device::auto()?.upload(&[3i32, -4, 4, 1, 0, -1])?;
    /// let (rows, open) = (x.iter().by(&Segments::rows(2, 3, 3)), op!(|it: Option<i32>| it.unwrap()));
    /// assert_eq!(rows.min().map(open).collect()?.to_vec()?, [-4, -1]);
    /// assert_eq!(rows.max().map(open).collect()?.to_vec()?, [4, 1]);
    /// assert_eq!(rows.max_by_key(op!(|v: i32| v.abs())).map(open).collect()?.to_vec()?, [-4, 1]);
    /// # warpkit::Result::<()>::Ok(())
    /// ```
    pub fn min(self) -> impl IndexedDeviceIterator<Item = Option<T>> {
        Reduced::exact(self, itself(), ops::Min, unchanged())
    }

    /// The first of the greatest items of each segment, in the order of keys.
    pub fn max(self) -> impl IndexedDeviceIterator<Item = Option<T>> {
        Reduced::exact(self, itself(), ops::Max, unchanged())
    }

    /// As [`min`](Self::min), in the order of `compare`.
    pub fn min_by(self, compare: impl Compare<T>) -> impl IndexedDeviceIterator<Item = Option<T>> {
        Reduced::exact(self, itself(), lesser(compare), unchanged())
    }

    /// As [`max`](Self::max), in the order of `compare`.
    pub fn max_by(self, compare: impl Compare<T>) -> impl IndexedDeviceIterator<Item = Option<T>> {
        self.min_by(flipped(compare))
    }

    /// As [`min`](Self::min), in the order of the keys that `key` makes.
    pub fn min_by_key(self, key: impl Unary<T>) -> impl IndexedDeviceIterator<Item = Option<T>> {
        self.min_by(by_key(key))
    }

    /// As [`max`](Self::max), in the order of the keys that `key` makes.
    pub fn max_by_key(self, key: impl Unary<T>) -> impl IndexedDeviceIterator<Item = Option<T>> {
        self.max_by(by_key(key))
    }

    /// The first of the least items of each segment, after its index in the segment.
    ///
    /// ```
    /// # use warpkit::prelude::*;
    /// let x = Device::auto()?.upload(&[5u32, 1, 1, 2, 9, 4])?;
    /// let least = x.iter().by(&Segments::rows(2, 3, 3)).argmin();
    /// let found = least.map(op!(|it: Option<(usize, u32)>| it.unwrap())).collect()?;
    /// assert_eq!(found.to_vec()?, [(1, 1), (0, 2)]);
    /// # warpkit::Result::<()>::Ok(())
    /// ```
    pub fn argmin(self) -> impl IndexedDeviceIterator<Item = Option<(usize, T)>> {
        self.argmin_by(as_keys())
    }

    /// The first of the greatest items of each segment, after its index. See [`argmin`](Self::argmin).
    pub fn argmax(self) -> impl IndexedDeviceIterator<Item = Option<(usize, T)>> {
        self.argmax_by(as_keys())
    }

    /// As [`argmin`](Self::argmin), in the order of `compare`.
    pub fn argmin_by(
        self,
        compare: impl Compare<T>,
    ) -> impl IndexedDeviceIterator<Item = Option<(usize, T)>> {
        Reduced::exact(self, alone(), first_least(compare), indexed(itself()))
    }

    /// As [`argmax`](Self::argmax), in the order of `compare`.
    pub fn argmax_by(
        self,
        compare: impl Compare<T>,
    ) -> impl IndexedDeviceIterator<Item = Option<(usize, T)>> {
        self.argmin_by(flipped(compare))
    }

    /// As [`argmin`](Self::argmin), in the order of the keys that `key` makes.
    pub fn argmin_by_key(
        self,
        key: impl Unary<T>,
    ) -> impl IndexedDeviceIterator<Item = Option<(usize, T)>> {
        self.argmin_by(by_key(key))
    }

    /// As [`argmax`](Self::argmax), in the order of the keys that `key` makes.
    pub fn argmax_by_key(
        self,
        key: impl Unary<T>,
    ) -> impl IndexedDeviceIterator<Item = Option<(usize, T)>> {
        self.argmax_by(by_key(key))
    }
}
