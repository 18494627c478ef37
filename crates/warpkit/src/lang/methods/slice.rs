//! Methods of slices and arrays. Twins do not tell `&mut` from `&`.

use super::{iteration::Items, range::ends};
use crate::{
    device,
    lang::{
        Item, Number, Traced,
        hardware::start_of,
        raw,
        sync::copy::{low_address, slice_at},
        trace::{Comparable, Sequence, Tree, Val, constant, dummy_tree, with},
    },
};
use std::ops::{Range, RangeFrom, RangeFull, RangeInclusive, RangeTo, RangeToInclusive};

twins! {
    pub fn unchecked['a, S: Sequence](sequence: S, index: usize) -> &'a S::Element {
        record_unchecked(sequence.erase(), index, dummy_tree::<S::Element>).retype()
    }

    pub fn whole['a, S: Sequence](sequence: S) -> &'a [S::Element] {
        sequence.sub_slice(None, None, false)
    }

    fn between['a, S: Sequence](sequence: S, from: usize, to: usize) -> &'a [S::Element] {
        record_between(sequence.erase(), from, to).retype()
    }

    fn in_registers[S](sequence: S) -> bool {
        record_in_registers(sequence.erase())
    }
}

#[track_caller]
fn record_between(sequence: Val<()>, from: Val<usize>, to: Val<usize>) -> Val<()> {
    Val::record(|tracer| {
        let (from, to) = (tracer.operand(from), tracer.operand(to));
        tracer.items_between(&tracer.tree(sequence), from, to)
    })
}

fn record_in_registers(sequence: Val<()>) -> Val<bool> {
    constant(with(|tracer| {
        tracer.is_in_registers(&tracer.tree(sequence))
    }))
}

/// A reference to an item, which must not be used unless the index is in bounds.
fn record_unchecked(sequence: Val<()>, index: Val<usize>, absent: fn() -> Tree) -> Val<()> {
    Val::record(|tracer| {
        let index = tracer.operand(index);
        let item = tracer.item(&tracer.tree(sequence), index);
        item.unwrap_or_else(absent).reference()
    })
}

/// What `get` takes: a position, or a range of them.
#[diagnostic::on_unimplemented(
    message = "a slice takes a `usize` or a range of them, not `{Self}`"
)]
#[device(twins_only)]
pub trait SliceIndex<'a, T>: Traced {
    type Found: Traced;

    /// Whether the index is in bounds, and a reference that must not be used unless it is.
    #[track_caller]
    fn find_in<S: Traced + Sequence<Element = T>>(index: Self, items: S) -> (bool, Self::Found);
}

#[device(twins_only)]
impl<'a, T: Traced + 'a> SliceIndex<'a, T> for usize {
    type Found = &'a T;

    fn find_in<S: Traced + Sequence<Element = T>>(index: usize, items: S) -> (bool, &'a T) {
        (index < raw::len(items), unchecked(items, index))
    }
}

macro_rules! range_indices {
    ($($range:ty: |$it:ident, $len:ident| $from:expr, $to:expr, if $fits:expr;)*) => {$(
        #[device(twins_only)]
        impl<'a, T: Traced + 'a> SliceIndex<'a, T> for $range {
            type Found = &'a [T];

            fn find_in<S: Traced + Sequence<Element = T>>($it: Self, items: S) -> (bool, &'a [T]) {
                let $len = raw::len(items);
                ($fits, between(items, $from, $to))
            }
        }
    )*};
}
range_indices! {
    Range<usize>: |it, len| it.start, it.end, if (it.start <= it.end) & (it.end <= len);
    RangeFrom<usize>: |it, len| it.start, len, if it.start <= len;
    RangeTo<usize>: |it, len| 0, it.end, if it.end <= len;
    RangeToInclusive<usize>: |it, len| 0, it.end + 1, if it.end < len;
    RangeInclusive<usize>: |it, len| ends(it).start, ends(it).end + 1,
        if (ends(it).end < len) & (ends(it).start <= ends(it).end + 1);
    RangeFull: |it, len| 0, len, if true;
}

#[device(twins_only)]
pub trait Slices: Traced + Sequence {
    fn len(&self) -> usize {
        raw::len(self)
    }
    fn is_empty(&self) -> bool {
        self.len() == 0
    }
    fn as_slice<'a>(&self) -> &'a [Self::Element] {
        whole(self)
    }
    fn as_mut_slice<'a>(&mut self) -> &'a [Self::Element] {
        whole(self)
    }
    #[track_caller]
    fn get<'a, I: SliceIndex<'a, Self::Element>>(&self, index: I) -> Option<I::Found> {
        let (fits, found) = I::find_in(index, self);
        raw::present(fits, found)
    }
    #[track_caller]
    fn get_mut<'a, I: SliceIndex<'a, Self::Element>>(&mut self, index: I) -> Option<I::Found> {
        self.get(index)
    }
    #[track_caller]
    fn get_unchecked<'a, I: SliceIndex<'a, Self::Element>>(&self, index: I) -> I::Found {
        I::find_in(index, self).1
    }
    #[track_caller]
    fn get_unchecked_mut<'a, I: SliceIndex<'a, Self::Element>>(&mut self, index: I) -> I::Found {
        self.get_unchecked(index)
    }
    fn first<'a>(&self) -> Option<&'a Self::Element> {
        self.get(0)
    }
    fn first_mut<'a>(&mut self) -> Option<&'a Self::Element> {
        self.first()
    }
    fn last<'a>(&self) -> Option<&'a Self::Element> {
        self.get(self.len() - 1)
    }
    fn last_mut<'a>(&mut self) -> Option<&'a Self::Element> {
        self.last()
    }
    #[track_caller]
    fn split_at<'a>(&self, mid: usize) -> (&'a [Self::Element], &'a [Self::Element]) {
        assert!(mid <= self.len(), "mid > len");
        (between(self, 0, mid), between(self, mid, self.len()))
    }
    #[track_caller]
    fn split_at_mut<'a>(&mut self, mid: usize) -> (&'a [Self::Element], &'a [Self::Element]) {
        self.split_at(mid)
    }
    #[track_caller]
    fn contains(&self, wanted: &Self::Element) -> bool
    where
        Self::Element: Comparable,
    {
        let (wanted, mut found) = (*wanted, false);
        #[unroll(if in_registers(self))]
        for at in 0..self.len() {
            found |= *unchecked(self, at) == wanted;
            if !in_registers(self) & found {
                break;
            }
        }
        found
    }
    #[track_caller]
    fn fill(&mut self, value: Self::Element) {
        #[unroll(if in_registers(self))]
        for at in 0..self.len() {
            *unchecked(self, at) = value;
        }
    }
    #[track_caller]
    fn copy_from_slice(&mut self, source: &[Self::Element]) {
        assert!(
            self.len() == source.len(),
            "`copy_from_slice` needs slices of one length"
        );
        let len = raw::select(in_registers(source), source.len(), self.len());
        #[unroll(if in_registers(self) | in_registers(source))]
        for at in 0..len {
            *unchecked(self, at) = *unchecked(source, at);
        }
    }
    #[track_caller]
    fn reverse(&mut self) {
        let len = self.len();
        #[unroll(if in_registers(self))]
        for at in 0..len / 2 {
            std::mem::swap(unchecked(self, at), unchecked(self, len - 1 - at));
        }
    }
    #[track_caller]
    fn swap(&mut self, a: usize, b: usize) {
        std::mem::swap(&mut self[a], &mut self[b]);
    }
    fn iter<'a>(&self) -> Items<'a, Self::Element> {
        Items::of(whole(self))
    }
    fn iter_mut<'a>(&mut self) -> Items<'a, Self::Element> {
        self.iter()
    }
}
impl<T: Traced> Slices for &[T] {}
impl<T: Traced, const N: usize> Slices for [T; N] {}

#[device(twins_only)]
pub trait NumberSlices<T: Number>: Traced + Sequence<Element = T> {
    #[track_caller]
    fn align_to<'a, U: Item>(&self) -> (&'a [T], &'a [U], &'a [T]) {
        let (size, per_item) = const { (size_of::<T>(), size_of::<U>() / size_of::<T>()) };
        raw::require(
            (per_item > 0) & (per_item * size == const { size_of::<U>() }),
            b"`align_to` needs a type whose size is a multiple of the numbers'",
        );
        let (start, len) = (start_of(whole(self)), raw::len(self));
        let gap = low_address(start).wrapping_neg() as usize % const { align_of::<U>() };
        let head = len.min(gap / size);
        let count = (len - head) / per_item;
        // SAFETY: these items lie within the slice.
        let middle = unsafe { slice_at(start.add(head).cast::<U>(), count) };
        let tail = between(self, head + count * per_item, len);
        (between(self, 0, head), middle, tail)
    }
    #[track_caller]
    fn align_to_mut<'a, U: Item>(&mut self) -> (&'a [T], &'a [U], &'a [T]) {
        self.align_to()
    }
}
impl<T: Number> NumberSlices<T> for &[T] {}
