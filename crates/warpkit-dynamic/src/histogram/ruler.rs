//! Even bins, with the edges that NumPy's rounding gives them.

use super::edge_type;
use crate::{Along, Array, DType, Extreme, extreme, walk::indices};
use warpkit::{Constant, Result, prelude::*};

/// Even bins.
#[derive(Clone, Copy, Default, Value)]
pub struct Ruler {
    start: f64,
    stop: f64,
    step: f64,
    /// The bins in a unit of the samples.
    scale: f64,
    /// The part of a bin by which rounding may have moved an edge.
    slack: f64,
}

#[device]
impl Ruler {
    /// The edges are worked out in one type, and kept in another.
    pub fn new(range: (f64, f64), bins: usize, (working, kept): (DType, DType)) -> Self {
        let margin = if range.0 == range.1 { 0.5 } else { 0.0 };
        let (start, stop) = (
            rounded(range.0 - margin, working),
            rounded(range.1 + margin, working),
        );
        let scale = bins as f64 / (stop - start);
        let (epsilon, tiniest) = if kept == DType::F64 {
            (f64::EPSILON, f64::MIN_POSITIVE)
        } else {
            (f32::EPSILON as f64, f32::MIN_POSITIVE as f64)
        };
        Self {
            start,
            stop,
            step: rounded(rounded(stop - start, working) / bins as f64, working),
            scale,
            slack: 8.0 * epsilon * start.abs().max(stop.abs()).max(tiniest * bins as f64) * scale,
        }
    }

    #[inline(always)]
    pub fn edge(self, at: usize, bins: usize, (working, kept): (DType, DType)) -> f64 {
        let offset = rounded(rounded(at as f64, working) * self.step, working);
        let edge = if at == bins {
            self.stop
        } else {
            rounded(offset + self.start, working)
        };
        rounded(edge, kept)
    }

    /// The bin of a sample or one beside it, and whether it is surely that bin.
    #[inline(always)]
    pub fn guess(self, sample: f64, bins: u32) -> (u32, bool) {
        let place = (sample - self.start) * self.scale;
        let guess = (place as u32).min(bins - 1);
        let within = place - guess as f64;
        // Most samples are so far from an edge that its rounding cannot matter.
        (guess, (within > self.slack) & (within < 1.0 - self.slack))
    }
}

#[device]
#[inline(always)]
fn rounded(value: f64, dtype: DType) -> f64 {
    dtype.value_of(dtype.bits_of(value))
}

/// The ruler from the least sample to the greatest.
pub fn find_ruler(x: &Array, bins: usize) -> Result<Buffer<Ruler>> {
    let ends = Array::scratch(x.stream(), x.dtype, &[2], |out| {
        let (least, greatest) = out.split_at(1);
        extreme(x, Along::All, Extreme::Min, least)?;
        extreme(x, Along::All, Extreme::Max, greatest)
    })?;
    // SAFETY: it has these two items.
    let (read, dtype) = (
        unsafe { ends.reader(DType::F64) },
        Constant::new(edge_type(x.dtype)),
    );
    let ruler = op!(|_: usize| {
        let range = (f64::from_bits((read)(0)), f64::from_bits((read)(1)));
        assert!(
            (range.1 - range.0).is_finite(),
            "the range of the samples is not finite"
        );
        Ruler::new(range, bins, (dtype, dtype))
    });
    indices(x.stream(), 1).map(ruler).collect()
}

/// Gives the ruler that the host knows, or else the one that the device has found.
pub fn ruler_of<'a>(
    given: Option<Ruler>,
    found: Option<&'a Buffer<Ruler>>,
    stream: &'a Stream,
) -> impl Unary<(), Output = Ruler> {
    // SAFETY: it has no items.
    let nothing = unsafe { Slice::from_raw_parts(stream, std::ptr::null(), 0) };
    let (given, is_found) = (given.unwrap_or_default(), Constant::new(found.is_some()));
    let found = found.map_or(nothing, Buffer::as_slice);
    op!(|_: ()| if is_found {
        // SAFETY: a ruler that was found is one item.
        unsafe { *found.get_unchecked(0) }
    } else {
        given
    })
}
