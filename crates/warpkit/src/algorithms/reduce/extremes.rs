//! The operators that find a least item. A greatest one is the least in the flipped order.

use super::{Indexed, reduce};
use crate::{
    Combine, Compare, DeviceIterator, Result, Scalar, Unary, Value, device,
    lang::{
        order::{Verdict, precedes},
        raw::select,
    },
    op,
};

/// The first of two items, unless the second comes strictly before it.
pub fn lesser<T: Value>(compare: impl Compare<T>) -> impl Combine<T> {
    op!(|a: T, b: T| select((compare)(b, a).is_before(), b, a))
}

pub fn flipped<T: Value>(compare: impl Compare<T>) -> impl Compare<T> {
    op!(|a: T, b: T| (compare)(b, a))
}

/// Puts each item after its key, so that a key is made once however often it is compared.
pub(super) fn keyed<T: Value, F: Unary<T>>(key: F) -> impl Unary<T, Output = (F::Output, T)> {
    op!(|item: T| ((key)(item), item))
}

pub(super) fn by_own_key<K: Value, T: Value>() -> impl Compare<(K, T)> {
    op!(|a: (K, T), b: (K, T)| precedes(a.0, b.0))
}

pub(super) fn unkeyed<K: Value, T: Value>() -> impl Unary<Option<(K, T)>, Output = Option<T>> {
    op!(|least: Option<(K, T)>| Some(least?.1))
}

pub(super) fn second<K: Value, T: Value>() -> impl Unary<(K, T), Output = T> {
    op!(|pair: (K, T)| pair.1)
}

pub fn itself<T: Value>() -> impl Unary<T, Output = T> {
    op!(|item: T| item)
}

/// The best of `count` consecutive items. Indices count from the first of those, so that holes
/// take no index, and within a thread the tracer knows most of them as constants.
#[derive(Clone, Copy, Value)]
pub struct Best<T> {
    count: usize,
    index: usize,
    value: T,
}

#[device]
#[inline(always)]
fn better<T: Value>(a: Best<T>, b: Best<T>, later_wins: bool) -> Best<T> {
    let (index, value) = select(later_wins, (a.count + b.index, b.value), (a.index, a.value));
    Best {
        count: a.count + b.count,
        index,
        value,
    }
}

/// The index of the first of the least items, and what `show` makes of that item.
pub(super) fn best<T: Value, S: Unary<T>>(
    items: impl DeviceIterator<Item = T>,
    name: &'static str,
    compare: impl Compare<T>,
    show: S,
) -> Result<Scalar<Indexed<S::Output>>> {
    reduce(
        items.map(alone()),
        name,
        first_least(compare),
        indexed(show),
    )
}

pub fn alone<T: Value>() -> impl Unary<T, Output = Best<T>> {
    op!(|value: T| Best {
        count: 1,
        index: 0,
        value
    })
}

pub fn first_least<T: Value>(compare: impl Compare<T>) -> impl Combine<Best<T>> {
    op!(|a: Best<T>, b: Best<T>| better(a, b, (compare)(b.value, a.value).is_before()))
}

pub fn indexed<T: Value, S: Unary<T>>(
    show: S,
) -> impl Unary<Option<Best<T>>, Output = Indexed<S::Output>> {
    op!(|best: Option<Best<T>>| Some((best?.index, (show)(best?.value))))
}
