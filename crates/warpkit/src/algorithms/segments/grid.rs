//! The rows and the columns of a matrix.

use super::{
    Homed, Segmentation, Segments,
    places::{Limit, Packed, Place, Places},
};
use crate::{
    Error, Result, Stream, Value, device, device::Job, iter::Extent, lang::raw::select,
    num::Divisor, op,
};

/// `count` segments of `len` items. Segment `i` starts at `i * pitch`, and its items are `stride` apart.
#[doc(hidden)]
#[derive(Clone, Copy, Value)]
pub struct Grid {
    pub(crate) count: usize,
    pub(crate) len: usize,
    pub(crate) pitch: usize,
    pub(crate) stride: usize,
}

impl Grid {
    /// The length of the shortest input that holds it, or more than any has.
    fn reach(self) -> usize {
        if self.count == 0 || self.len == 0 {
            return 0;
        }
        let last_start = (self.count - 1).saturating_mul(self.pitch);
        let span = (self.len - 1).saturating_mul(self.stride).saturating_add(1);
        last_start.saturating_add(span)
    }

    /// Whether two segments, or two items of one, share a position.
    pub(super) fn overlaps(self) -> bool {
        self.count.saturating_mul(self.len) > self.reach()
    }

    /// The number of its items, unless they lie outside an input of `len`.
    fn total_in(self, len: usize) -> Result<usize> {
        let total = self.count.saturating_mul(self.len);
        Error::within("items in all segments", total, Limit::NONE)?;
        Error::within(
            "the reach of rows or columns in their input",
            self.reach(),
            len,
        )?;
        Ok(total)
    }
}

macro_rules! kinds {
    ($($(#[$doc:meta])* $name:ident, strided: $strided:literal;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy)]
        pub struct $name<S = ()>(Grid, S);

        impl<S> Segments<$name<S>> {
            /// The same segments on a stream, which their `lens`, `starts` and `ids` need.
            pub fn on(self, stream: &Stream) -> Segments<$name<&Stream>> {
                Segments($name(self.0.0, stream))
            }
        }

        impl Homed for $name<&Stream> {
            fn __stream(&self) -> &Stream {
                self.1
            }
        }

        // SAFETY: the host checks the reach against the limit's bound, and the device against the limit.
        unsafe impl<S: Copy> Segmentation for $name<S> {
            type Places = Lines<$strided>;
            type Packed = Lines<$strided>;
            const __BOUNDS_ITSELF: bool = true;

            fn __count(&self) -> Result<Extent> {
                Ok(Extent { bound: self.0.count, exact: true })
            }

            fn __total(&self, input: Extent) -> Result<Extent> {
                Ok(Extent { bound: self.0.total_in(input.bound)?, exact: true })
            }

            fn __grid(&self) -> Option<Grid> {
                Some(self.0)
            }

            fn __places(self, _: &mut Job, limit: Limit) -> Result<Self::Places> {
                Lines::new(self.0, limit)
            }

            fn __packed(self, _: &mut Job, limit: Limit) -> Result<Self::Packed> {
                Lines::new(self.0, limit)
            }
        }
    )*};
}
kinds! {
    /// See [`Segments::rows`](super::Segments::rows).
    Rows, strided: false;
    /// See [`Segments::columns`](super::Segments::columns).
    Columns, strided: true;
}

impl Rows {
    pub(super) fn new(count: usize, len: usize, pitch: usize) -> Self {
        Self(
            Grid {
                count,
                len,
                pitch,
                stride: 1,
            },
            (),
        )
    }
}

impl Columns {
    pub(super) fn new(count: usize, len: usize, stride: usize) -> Self {
        Self(
            Grid {
                count,
                len,
                pitch: 1,
                stride,
            },
            (),
        )
    }
}

/// Rows, or columns if `STRIDED`. They are all empty if the input turns out too short for them.
#[doc(hidden)]
#[derive(Clone, Copy, Value)]
pub struct Lines<const STRIDED: bool> {
    grid: Grid,
    by_len: Divisor<u64>,
    reach: usize,
    limit: Limit,
}

impl<const STRIDED: bool> Lines<STRIDED> {
    fn new(grid: Grid, limit: Limit) -> Result<Self> {
        grid.total_in(limit.bound)?;
        Ok(Self {
            grid,
            by_len: Divisor::new(grid.len.max(1) as u64).expect("it is not zero"),
            reach: grid.reach(),
            limit,
        })
    }
}

#[device]
impl<const STRIDED: bool> Lines<STRIDED> {
    #[inline(always)]
    fn len(self) -> usize {
        let fits = self.reach <= self.limit.get();
        // Inside an operator, a failure does not end the thread.
        op!(|| assert!(fits, "rows or columns reach past the end of their input"))();
        select(fits, self.grid.len, 0)
    }
}

#[device]
impl<const STRIDED: bool> Places for Lines<STRIDED> {
    const STRIDED: bool = STRIDED;

    #[inline(always)]
    fn count(self) -> usize {
        self.grid.count
    }

    #[inline(always)]
    unsafe fn place(self, segment: usize) -> Place {
        let len = self.len();
        Place {
            start: select(len == 0, 0, segment.wrapping_mul(self.grid.pitch)),
            len,
            stride: select(STRIDED, self.grid.stride, 1),
        }
    }
}

#[device]
impl<const STRIDED: bool> Packed for Lines<STRIDED> {
    const EVEN: bool = true;

    #[inline(always)]
    fn total(self) -> usize {
        self.grid.count * self.len()
    }

    #[inline(always)]
    unsafe fn packed(self, segment: usize) -> usize {
        segment * self.len()
    }

    #[inline(always)]
    unsafe fn segment_of(self, at: usize) -> usize {
        self.by_len.div(at as u64) as usize
    }

    #[inline(always)]
    unsafe fn segment_from(self, _earliest: usize, at: usize) -> usize {
        // SAFETY: the caller's promise.
        unsafe { self.segment_of(at) }
    }
}
