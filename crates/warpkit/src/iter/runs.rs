//! Which positions of a tile a thread handles.

use crate::{
    Value,
    block::Layout,
    device,
    device::Arguments,
    lang::{Argument, raw::payload},
    tuning::Fit,
    warp,
};

/// How the threads of a block share a tile. Always a `#[constant]`.
///
/// Each warp has `rows` consecutive rows, and in each row each lane has a run of `width`
/// consecutive items. So a warp's access to a row is coalesced, and each run is one vector.
#[doc(hidden)]
#[derive(Clone, Copy, Value)]
pub struct TileShape {
    pub(crate) threads: usize,
    pub(crate) width: usize,
    pub(crate) rows: usize,
    /// Whether all the memory starts on multiples of 16 bytes.
    pub(crate) aligned: bool,
}

/// Whether all the memory of some feeds and sinks starts on multiples of 16 bytes.
#[inline]
pub(crate) fn is_aligned(memory: impl Argument) -> bool {
    let mut passed = Arguments::default();
    memory.__pass(&mut passed);
    !passed.misaligned
}

impl TileShape {
    #[inline]
    pub(crate) fn new(fit: Fit, aligned: bool) -> Self {
        Self {
            threads: fit.threads,
            width: fit.width,
            rows: fit.rows,
            aligned,
        }
    }

    /// Blocks for `len` items. Even with none there is one, to write the result.
    #[inline]
    pub(crate) fn blocks(self, len: usize) -> usize {
        len.div_ceil(self.items()).max(1)
    }
}

#[device]
impl TileShape {
    /// For items that move one at a time, each by the widest accesses that its size allows.
    pub(crate) fn single(aligned: bool) -> Self {
        Self {
            threads: 1,
            width: 1,
            rows: 1,
            aligned,
        }
    }

    #[inline]
    pub(crate) fn items(self) -> usize {
        self.threads * self.width * self.rows
    }

    /// The same tile in runs of one item, so that a warp's lanes have consecutive positions.
    pub(crate) fn striped(self) -> Self {
        Self {
            width: 1,
            rows: self.width * self.rows,
            aligned: false,
            ..self
        }
    }

    fn layout(self) -> Layout {
        Layout::rows(self.rows * self.width, self.width)
    }

    pub(crate) fn warp_items(self) -> usize {
        warp::SIZE * self.width * self.rows
    }

    /// The one run at `start`, which is a multiple of the width if the shape is aligned.
    pub(crate) fn run_at(self, start: usize) -> Runs {
        Runs {
            start,
            first: 0,
            valid: None,
            shape: self,
        }
    }

    /// This thread's runs in the tile at `start`, from `row` on. `valid` is `None` in a full tile.
    pub(crate) fn runs(self, start: usize, row: u32, valid: Option<u32>) -> Runs {
        let first = self.layout().first() + row * (warp::SIZE * self.width) as u32;
        Runs {
            start,
            first,
            valid,
            shape: self,
        }
    }
}

/// One thread's runs in consecutive rows. Its items are numbered by constants, run after run.
#[doc(hidden)]
#[derive(Clone, Copy, Value)]
pub struct Runs {
    /// The position of the tile.
    start: usize,
    /// The offset of the first run in the tile.
    first: u32,
    /// The number of items, which is not zero, in a tile that is not full.
    valid: Option<u32>,
    shape: TileShape,
}

#[device]
impl Runs {
    pub(crate) fn width(self) -> usize {
        self.shape.width
    }

    /// Whether each run can move as a vector.
    pub(crate) fn are_vectors(self) -> bool {
        self.shape.aligned & self.valid.is_none()
    }

    /// Whether the tile has all its items. A constant.
    pub(crate) fn is_full(self) -> bool {
        self.valid.is_none()
    }

    /// The tile's first position, and one that lies past its last.
    pub(crate) fn ends(self) -> (usize, usize) {
        let len = self.valid.unwrap_or(self.shape.items() as u32);
        (self.start, self.start + len as usize)
    }

    /// The same runs, `by` positions later, wrapping. They are no longer vectors.
    pub(crate) fn shifted(mut self, by: usize) -> Self {
        self.start = self.start.wrapping_add(by);
        self.shape.aligned = false;
        self
    }

    /// Where item `at` lies in the tile.
    pub(crate) fn offset(self, at: usize) -> usize {
        self.first as usize + self.shape.layout().step(at)
    }

    /// Whether the tile has item `at`.
    pub(crate) fn has(self, at: usize) -> bool {
        self.valid.is_none() | ((self.offset(at) as u32) < payload(self.valid))
    }

    /// The position of item `at`, or else of the tile's last item. Reading that one again takes no
    /// branch, so that all of a thread's loads are in flight at once.
    pub(crate) fn position(self, at: usize) -> usize {
        match self.valid {
            Some(valid) => self.start + (self.offset(at) as u32).min(valid - 1) as usize,
            None => self.start + self.offset(at),
        }
    }
}
