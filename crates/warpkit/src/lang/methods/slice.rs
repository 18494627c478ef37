//! Methods of slices and arrays. Twins do not tell `&mut` from `&`.

use super::iteration::Items;
use crate::{
    device,
    lang::{
        Traced, raw,
        trace::{Sequence, Tree, Val, dummy_tree},
    },
};

twins! {
    pub fn unchecked['a, S: Sequence](sequence: S, index: usize) -> &'a S::Element {
        record_unchecked(sequence.erase(), index, dummy_tree::<S::Element>).retype()
    }

    pub fn whole['a, S: Sequence](sequence: S) -> &'a [S::Element] {
        sequence.sub_slice(None, None, false)
    }
}

/// A reference to an item, which must not be used unless the index is in bounds.
fn record_unchecked(sequence: Val<()>, index: Val<usize>, absent: fn() -> Tree) -> Val<()> {
    Val::record(|tracer| {
        let index = tracer.operand(index);
        let item = tracer.item(&tracer.tree(sequence), index);
        item.unwrap_or_else(absent).reference()
    })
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
    fn get<'a>(&self, index: usize) -> Option<&'a Self::Element> {
        raw::present(index < self.len(), unchecked(self, index))
    }
    fn get_mut<'a>(&mut self, index: usize) -> Option<&'a Self::Element> {
        self.get(index)
    }
    fn first<'a>(&self) -> Option<&'a Self::Element> {
        self.get(0)
    }
    fn last<'a>(&self) -> Option<&'a Self::Element> {
        self.get(self.len() - 1)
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
