//! What makes one item better than another.

use crate::{
    Compare, Unary, Value, device,
    iter::{Feed, Map},
    lang::{
        Argument,
        order::{Verdict, precedes},
        raw::select,
    },
};

/// An order of keys.
#[doc(hidden)]
#[device]
pub trait Order<K: Value>: Argument {
    /// Whether it is the one order of keys, which never lies and has digits.
    const NATURAL: bool;

    /// Whether `a` is strictly less than `b`.
    fn is_below(self, a: K, b: K) -> bool;

    /// Whether the first of two keys, each with its position, is the better.
    #[inline(always)]
    fn beats<P: Value>(self, a: (K, P), b: (K, P)) -> bool {
        if Self::NATURAL {
            return precedes((b.0, a.1), (a.0, b.1));
        }
        // The earlier one wins unless it is less, which takes one call of the comparator.
        let is_earlier = precedes(a.1, b.1);
        let (earlier, later) = select(is_earlier, (a.0, b.0), (b.0, a.0));
        self.is_below(earlier, later) != is_earlier
    }
}

#[doc(hidden)]
#[derive(Clone, Copy, Value)]
pub struct Natural(pub(super) ());

#[device]
impl<K: Value> Order<K> for Natural {
    const NATURAL: bool = true;

    #[inline(always)]
    fn is_below(self, a: K, b: K) -> bool {
        precedes(a, b)
    }
}

#[derive(Clone, Copy, Value)]
struct Compared<C>(C);

#[device]
impl<K: Value, C: Compare<K>> Order<K> for Compared<C> {
    const NATURAL: bool = false;

    #[inline(always)]
    fn is_below(self, a: K, b: K) -> bool {
        (self.0)(a, b).is_before()
    }
}

/// How items are compared, and in which order the winners come.
#[doc(hidden)]
pub trait Rule<T: Value>: Copy {
    /// What is compared.
    type Key: Value;
    /// Whether the best come first. If not, they come as in the input.
    const SORTED: bool;

    /// The key of each item.
    fn keys(self, items: impl Feed<Element = T>) -> impl Feed<Element = Self::Key>;

    /// The order of those.
    fn order(self) -> impl Order<Self::Key>;
}

#[derive(Clone, Copy)]
struct ByItem<O, const SORTED: bool>(O);

impl<T: Value, O: Order<T>, const SORTED: bool> Rule<T> for ByItem<O, SORTED> {
    type Key = T;
    const SORTED: bool = SORTED;

    fn keys(self, items: impl Feed<Element = T>) -> impl Feed<Element = T> {
        items
    }

    fn order(self) -> impl Order<T> {
        self.0
    }
}

#[derive(Clone, Copy)]
struct ByKey<F, const SORTED: bool>(F);

impl<T: Value, F: Unary<T>, const SORTED: bool> Rule<T> for ByKey<F, SORTED> {
    type Key = F::Output;
    const SORTED: bool = SORTED;

    fn keys(self, items: impl Feed<Element = T>) -> impl Feed<Element = F::Output> {
        Map::new(items, self.0)
    }

    fn order(self) -> impl Order<F::Output> {
        Natural(())
    }
}

pub(super) fn by_value<T: Value, const SORTED: bool>() -> impl Rule<T> {
    ByItem::<_, SORTED>(Natural(()))
}

pub(super) fn by_key<T: Value, F: Unary<T>, const SORTED: bool>(key: F) -> impl Rule<T> {
    ByKey::<_, SORTED>(key)
}

pub(super) fn by_comparator<T: Value, C: Compare<T>, const SORTED: bool>(
    compare: C,
) -> impl Rule<T> {
    ByItem::<_, SORTED>(Compared(compare))
}
