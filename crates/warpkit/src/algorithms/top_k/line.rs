//! Rows of keys, each counted from the start of the vector that holds its first.
//!
//! Only the order of items matters here, so a row that starts anywhere still loads as vectors.

use crate::{
    Value,
    algorithms::segments::places::{Place, Places},
    device,
    iter::{Feed, TileShape},
    lang::raw::*,
};

/// What all the rows have in common. Always a `#[constant]`.
///
/// Each thread of a short kernel does a row's arithmetic, so what folds away here shows in its time.
#[derive(Clone, Copy, Value)]
pub(super) struct Form {
    pub tile: TileShape,
    /// Whether the host knows where each row lies, and none is empty.
    pub is_known: bool,
    /// Whether a row may start, or end, inside a run.
    pub has_heads: bool,
    pub has_tails: bool,
    pub is_strided: bool,
}

/// The rows, if the host knows them. Otherwise, each still starts on a multiple of the pitch.
#[derive(Clone, Copy, Value)]
pub(super) struct Matrix {
    pub count: usize,
    pub len: usize,
    pub pitch: usize,
}

#[derive(Clone, Copy, Value)]
pub(super) struct Lines<F, P> {
    pub keys: F,
    pub places: P,
    /// In place of those, if the form says so.
    pub matrix: Matrix,
}

#[device]
impl<F: Feed, P: Places> Lines<F, P> {
    pub fn count(self, form: Form) -> usize {
        if form.is_known {
            self.matrix.count
        } else {
            self.places.count()
        }
    }

    /// # Safety
    /// `row` is below the count, and the form was made for these lines.
    pub unsafe fn get(self, row: usize, form: Form) -> Line<F> {
        let place = if form.is_known {
            Place::run(row * self.matrix.pitch, self.matrix.len)
        } else {
            // SAFETY: the caller's promise.
            unsafe { self.places.place(row) }
        };
        let head = select(form.has_heads, place.start & (form.tile.width - 1), 0);
        Line {
            keys: self.keys,
            base: place.start - head,
            stride: place.stride,
            head,
            end: head + place.len,
            form,
        }
    }
}

#[derive(Clone, Copy, Value)]
pub(super) struct Line<F> {
    keys: F,
    /// The position of offset zero.
    base: usize,
    stride: usize,
    /// The offsets of its first item, and past its last.
    pub head: usize,
    pub end: usize,
    form: Form,
}

#[device]
impl<F: Feed> Line<F> {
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

    /// The offsets of the first and the last run that it has all of, if there is one.
    pub fn whole_runs(self) -> Option<(usize, usize)> {
        let Form {
            has_heads,
            has_tails,
            ..
        } = self.form;
        let width = self.form.tile.width;
        let (first, end) = (select(self.head > 0, width, 0), self.end & !(width - 1));
        present(
            !(has_heads | has_tails) | (first < end),
            (first, end.wrapping_sub(width)),
        )
    }

    /// # Safety
    /// The row has this offset.
    pub unsafe fn key(self, offset: usize) -> F::Element {
        // SAFETY: the caller's promise.
        payload(unsafe { self.keys.element(self.position(offset)) })
    }

    /// Reads the run at `offset`, a multiple of the width.
    ///
    /// # Safety
    /// The row has all of the run.
    pub unsafe fn read_run(self, offset: usize, out: &mut [F::Element]) {
        let (run, shape) = (registers(None, out.len()), self.form.tile);
        if !self.form.is_strided {
            // SAFETY: the caller's promise; and the base is a multiple of the width if that matters.
            unsafe { self.keys.elements(shape.run_at(self.base + offset), run) };
        }
        #[unroll]
        for at in 0..out.len() {
            out[at] = match self.form.is_strided {
                // SAFETY: the caller's promise.
                true => unsafe { self.key(offset + at) },
                false => payload(run[at]),
            };
        }
    }

    /// As [`read_run`](Self::read_run), with the nearest item for each that the row lacks.
    ///
    /// # Safety
    /// The row has an item.
    pub unsafe fn read_edge(self, offset: usize, out: &mut [F::Element]) {
        #[unroll]
        for at in 0..out.len() {
            // SAFETY: the caller's promise.
            out[at] = unsafe { self.key(self.nearest(offset + at)) };
        }
    }
}
