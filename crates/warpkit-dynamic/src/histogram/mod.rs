//! Histograms with NumPy's edges: each bin holds its left edge, and the last one its right edge too.

use crate::{
    Along, Array, DType, Extreme, Output,
    bits::{Bits, Ranking},
    extreme,
    walk::{bits_at, indices},
};
use warpkit::{Constant, Result, prelude::*};

const OUTSIDE: u32 = u32::MAX;

/// The type of the even edges for samples of this type.
pub fn edge_type(samples: DType) -> DType {
    match samples {
        DType::F16 | DType::F32 => samples,
        DType::Bf16 => DType::F32,
        _ => DType::F64,
    }
}

/// Counts the samples in as many even bins as `counts` has items, and writes the edges, of
/// [`edge_type`]. With no range, the bins reach from the least sample to the greatest.
pub fn histogram(
    x: &Array,
    range: Option<(f64, f64)>,
    counts: Output,
    mut edges: Output,
) -> Result<()> {
    let (x, bins, dtype) = (x.walkable()?, counts.len(), edge_type(x.dtype));
    require!(
        (1..=1 << 31).contains(&bins),
        "there must be 1 to 2^31 bins, not {bins}"
    );
    edges.require_len(bins + 1)?;
    edges.require_type(dtype)?;
    let range = range.or(x.is_empty().then_some((0.0, 1.0)));
    if let Some((low, high)) = range {
        require!(
            (high - low).is_finite(),
            "the range {low} to {high} is not finite"
        );
        require!(low <= high, "the range {low} to {high} is reversed");
    }
    // NumPy works out the edges in their own type if the range comes from the samples.
    let working = if range.is_some() { DType::F64 } else { dtype };
    let given = range.map(|range| Ruler::new(range, bins, (working, dtype)));
    let found = given.is_none().then(|| find_ruler(&x, bins)).transpose()?;
    let (ruler, types) = (
        ruler_of(given, found.as_ref(), x.stream()),
        Constant::new((working, dtype)),
    );

    let edge = op!(|at: usize| {
        let (ruler, (working, kept)) = ((ruler)(()), types);
        let edge = rounded(ruler.edge(at, bins, working), kept);
        let next = rounded(ruler.edge(at + 1, bins, working), kept);
        assert!(
            edge.is_finite() & ((at == bins) | (edge < next)),
            "the range does not have so many distinct edges in their type"
        );
        edge
    });
    let all = indices(x.stream(), bins + 1).map(edge);
    by_size!(dtype.size(), W in [u16, u32, u64] => {
        all.map(as_bits::<W>(dtype)).collect_into(edges.reborrow().slice::<W>())
    })?;
    // Edges of 16 bits are too coarse to be found by a ruler.
    count(&x, &edges.as_array(), (ruler, dtype != DType::F16), counts)
}

/// Counts the samples between each edge and the next. Edges that fall are a fault.
pub fn histogram_by_edges(x: &Array, edges: &Array, counts: Output) -> Result<()> {
    edges.require_vector("the edges")?;
    require!(edges.len() > 1, "there must be at least two edges");
    counts.require_len(edges.len() - 1)?;
    let (x, edges) = (x.walkable()?, edges.packed(DType::F64)?);
    let (all, bins) = (edges.slice::<f64>(), counts.len());
    let check = op!(|at: usize| assert!(all[at] <= all[at + 1], "the edges of bins must not fall"));
    indices(x.stream(), bins).for_each(check)?;
    count(
        &x,
        &edges,
        (ruler_of(None, None, x.stream()), false),
        counts,
    )
}

/// Even bins.
#[derive(Clone, Copy, Default, Value)]
struct Ruler {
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
    fn new(range: (f64, f64), bins: usize, (working, kept): (DType, DType)) -> Self {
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
    fn edge(self, at: usize, bins: usize, working: DType) -> f64 {
        let offset = rounded(rounded(at as f64, working) * self.step, working);
        if at == bins {
            self.stop
        } else {
            rounded(offset + self.start, working)
        }
    }
}

#[device]
#[inline(always)]
fn rounded(value: f64, dtype: DType) -> f64 {
    dtype.value_of(dtype.bits_of(value))
}

fn as_bits<W: Bits>(dtype: DType) -> impl Unary<f64, Output = W> {
    let dtype = Constant::new(dtype);
    op!(|value: f64| W::narrow(dtype.bits_of(value)))
}

/// The ruler from the least sample to the greatest.
fn find_ruler(x: &Array, bins: usize) -> Result<Buffer<Ruler>> {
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
fn ruler_of<'a>(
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

fn count(
    x: &Array,
    edges: &Array,
    (ruler, is_even): (impl Unary<(), Output = Ruler>, bool),
    counts: Output,
) -> Result<()> {
    counts.require_integers(x.len())?;
    let (bins, is_even) = (counts.len() as u32, Constant::new(is_even));
    let (bytes, kept) = (
        edges.bytes().slice(edges.first * edges.dtype.size()..),
        Constant::new(edges.dtype),
    );
    let edge = op!(|at: u32| {
        // SAFETY: the edges are packed, and no index below is above the number of bins.
        kept.value_of(unsafe { bits_at(bytes, kept, at as usize) })
    });
    let bin = op!(|sample: f64| {
        let (mut low, mut high) = (0u32, bins);
        if is_even {
            let ruler = (ruler)(());
            let place = (sample - ruler.start) * ruler.scale;
            let guess = (place as u32).min(bins - 1);
            let within = place - guess as f64;
            // Most samples are so far from an edge that its rounding cannot matter.
            if (within > ruler.slack) & (within < 1.0 - ruler.slack) {
                return guess;
            }
            let is_below = (sample < (edge)(guess)) & (guess > 0);
            let is_above = (sample >= (edge)(guess + 1)) & (guess + 1 < bins);
            low = guess + is_above as u32 - is_below as u32;
        } else {
            while high - low > 1 {
                let middle = low + (high - low) / 2;
                (low, high) = if (edge)(middle) <= sample {
                    (middle, high)
                } else {
                    (low, middle)
                };
            }
        }
        if ((edge)(0) <= sample) & (sample <= (edge)(bins)) {
            low
        } else {
            OUTSIDE
        }
    });
    let (dtype, bins) = (x.dtype, Bins::indices(counts.len()));
    counts.via(DType::U64, |counts| {
        let counts = counts.slice::<u64>();
        if !x.is_packed() || dtype.size() == 8 {
            let samples = x.ranks::<u64>(DType::F64, Ranking::NONE);
            return samples
                .map(binned(DType::F64, bin))
                .histogram(bins)
                .collect_into(counts)
                .map(drop);
        }
        by_size!(dtype.size(), W in [u8, u16, u32] => {
            let samples = x.slice::<W>().iter();
            samples.map(binned(dtype, bin)).histogram(bins).collect_into(counts).map(drop)
        })
    })
}

fn binned<W: Bits>(
    dtype: DType,
    bin: impl Unary<f64, Output = u32>,
) -> impl Unary<W, Output = u32> {
    let dtype = Constant::new(dtype);
    op!(|sample: W| (bin)(dtype.value_of(sample.widen())))
}
