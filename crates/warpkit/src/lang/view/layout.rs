//! Where in a slice each item of a view lies.

use crate::{Value, device, lang::raw::select};
use std::ops::Range;

/// Its arithmetic wraps, which only the positions outside the shape can notice once its
/// [`span`](Self::span) is known to fit a slice.
#[derive(Clone, Copy, Debug, Value)]
pub struct Layout<const D: usize> {
    pub(crate) offset: usize,
    pub(crate) shape: [usize; D],
    pub(crate) strides: [usize; D],
}

/// The strides of a shape whose last axis is contiguous.
#[device]
pub(crate) fn row_major<const D: usize>(shape: [usize; D]) -> [usize; D] {
    let mut strides = [1usize; D];
    #[unroll]
    for axis in (1..D).rev() {
        strides[axis - 1] = strides[axis].saturating_mul(shape[axis]);
    }
    strides
}

#[device]
impl<const D: usize> Layout<D> {
    pub(crate) fn new(shape: [usize; D], strides: [usize; D]) -> Self {
        Self {
            offset: 0,
            shape,
            strides,
        }
    }

    /// The length of the shortest slice that holds it, or `usize::MAX` if that is more.
    pub(crate) fn span(self) -> usize {
        let (mut last, mut empty) = (self.offset, false);
        #[unroll]
        for axis in 0..D {
            let reach = self.shape[axis]
                .wrapping_sub(1)
                .saturating_mul(self.strides[axis]);
            last = last.saturating_add(reach);
            empty |= self.shape[axis] == 0;
        }
        select(empty, 0, last.saturating_add(1))
    }

    pub(super) fn holds(self, at: [usize; D]) -> bool {
        let mut inside = true;
        #[unroll]
        for axis in 0..D {
            inside &= at[axis] < self.shape[axis];
        }
        inside
    }

    pub(super) fn position(self, at: [usize; D]) -> usize {
        let mut position = self.offset;
        #[unroll]
        for axis in 0..D {
            position = position.wrapping_add(at[axis].wrapping_mul(self.strides[axis]));
        }
        position
    }

    /// A position outside every slice, unless `at` is inside the shape.
    pub(super) fn position_if_inside(self, at: [usize; D]) -> usize {
        select(self.holds(at), self.position(at), usize::MAX)
    }

    #[track_caller]
    pub(super) fn checked_position(self, at: [usize; D]) -> usize {
        assert!(self.holds(at), "index out of bounds");
        self.position(at)
    }

    #[track_caller]
    pub(crate) fn slice(mut self, ranges: [Range<usize>; D]) -> Self {
        let mut corner = [0; D];
        #[unroll]
        for axis in 0..D {
            let Range { start, end } = ranges[axis];
            assert!(
                (start <= end) & (end <= self.shape[axis]),
                "range out of bounds"
            );
            (corner[axis], self.shape[axis]) = (start, end - start);
        }
        Self {
            offset: self.position(corner),
            ..self
        }
    }

    pub(crate) fn transposed(mut self) -> Self {
        self.shape.reverse();
        self.strides.reverse();
        self
    }

    #[track_caller]
    pub(crate) fn with_axes_swapped(mut self, a: usize, b: usize) -> Self {
        self.shape.swap(a, b);
        self.strides.swap(a, b);
        self
    }

    /// The items at one index of the first axis. `E` is one less than `D`.
    #[track_caller]
    pub(super) fn layer<const E: usize>(self, index: usize) -> Layout<E> {
        assert!(index < self.shape[0], "index out of bounds");
        let offset = self
            .offset
            .wrapping_add(index.wrapping_mul(self.strides[0]));
        let mut layer = Layout {
            offset,
            shape: [0; E],
            strides: [0; E],
        };
        layer.shape.copy_from_slice(&self.shape[1..]);
        layer.strides.copy_from_slice(&self.strides[1..]);
        layer
    }
}

#[device]
impl Layout<1> {
    /// Its positions, if they are consecutive, or else a range outside every slice.
    pub(super) fn run(self) -> Range<usize> {
        let ([len], [stride]) = (self.shape, self.strides);
        let start = select(len == 0, 0, self.offset);
        start
            ..select(
                (len <= 1) | (stride == 1),
                start.wrapping_add(len),
                usize::MAX,
            )
    }
}
