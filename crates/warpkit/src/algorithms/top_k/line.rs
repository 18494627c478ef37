//! A row of keys, counted from the start of the vector that holds its first.
//!
//! Only the order of items matters here, so a row that starts anywhere still loads as vectors.

use crate::{
    Value,
    algorithms::segments::places::{Place, Places},
    device,
    iter::{Feed, TileShape},
    lang::raw::*,
};

#[derive(Clone, Copy, Value)]
pub(super) struct Line<F> {
    keys: F,
    /// The position of offset zero.
    base: usize,
    stride: usize,
    /// The offsets of its first item, and past its last.
    pub head: usize,
    pub end: usize,
    shape: TileShape,
    /// A constant.
    pub is_strided: bool,
}

/// The offset of the first item of a row.
#[device]
pub(super) fn head_of(place: Place, shape: TileShape) -> usize {
    select(shape.aligned, place.start & (shape.width - 1), 0)
}

#[device]
impl<F: Feed> Line<F> {
    /// # Safety
    /// `row` is below the count of `places`, which lie in `keys`. The shape was made for `keys`, and
    /// is not aligned if the places are strided.
    pub unsafe fn new<P: Places>(keys: F, places: P, row: usize, shape: TileShape) -> Self {
        // SAFETY: the caller's promise.
        let place = unsafe { places.place(row) };
        let head = head_of(place, shape);
        Self {
            keys,
            base: place.start - head,
            stride: place.stride,
            head,
            end: head + place.len,
            shape,
            is_strided: P::STRIDED,
        }
    }

    pub fn len(self) -> usize {
        self.end - self.head
    }

    pub fn position(self, offset: usize) -> usize {
        self.base + offset * self.stride
    }

    /// The offset of the item nearest to this one. The row must have an item.
    pub fn nearest(self, offset: usize) -> usize {
        offset.max(self.head).min(self.end - 1)
    }

    /// # Safety
    /// The row has this offset.
    pub unsafe fn key(self, offset: usize) -> F::Element {
        // SAFETY: the caller's promise.
        payload(unsafe { self.keys.element(self.position(offset)) })
    }

    /// Reads the run at `offset`, a multiple of the shape's width.
    ///
    /// # Safety
    /// The row has all of the run, and is not strided.
    pub unsafe fn read_run(self, offset: usize, out: &mut [F::Element]) {
        let run = registers(None, out.len());
        // SAFETY: the caller's promise; and the base is a multiple of the width if that matters.
        unsafe {
            self.keys
                .elements(self.shape.run_at(self.base + offset), run)
        };
        #[unroll]
        for at in 0..out.len() {
            out[at] = payload(run[at]);
        }
    }
}
