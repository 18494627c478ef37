//! Histograms with NumPy's edges: each bin holds its left edge, and the last one its right edge too.

mod counting;
mod ruler;

use crate::{Array, DType, Output, bits::Bits, walk::indices};
use counting::{count, count_few, is_few};
use ruler::{Ruler, find_ruler, ruler_of};
use warpkit::{Constant, Result, prelude::*};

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
    counts.require_integers(x.len())?;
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
        let ruler = (ruler)(());
        let (edge, next) = (ruler.edge(at, bins, types), ruler.edge(at + 1, bins, types));
        assert!(
            edge.is_finite() & ((at == bins) | (edge < next)),
            "the range does not have so many distinct edges in their type"
        );
        edge
    });
    // Edges of 16 bits are too coarse to be found by a ruler.
    let guide = (ruler, dtype != DType::F16);
    if is_few(&x, bins) {
        return count_few(&x, edge, guide, (counts, edges));
    }
    let all = indices(x.stream(), bins + 1).map(edge);
    by_size!(dtype.size(), W in [u16, u32, u64] => {
        all.map(as_bits::<W>(dtype)).__write_into(edges.reborrow().slice::<W>())
    })?;
    count(&x, &edges.as_array(), guide, counts)
}

/// Counts the samples between each edge and the next. Edges that fall are a fault.
pub fn histogram_by_edges(x: &Array, edges: &Array, counts: Output) -> Result<()> {
    edges.require_vector("the edges")?;
    require!(edges.len() > 1, "there must be at least two edges");
    counts.require_len(edges.len() - 1)?;
    counts.require_integers(x.len())?;
    // As in NumPy, integers are compared exactly.
    let compared = match x.dtype.common(edges.dtype) {
        common if common.is_integer() => common.at_least(8),
        _ => DType::F64,
    };
    let (x, mut edges) = (x.walkable()?, edges.packed(compared)?.into_owned());
    edges.dtype = compared;
    let (all, compared) = (edges.slice::<u64>(), Constant::new(compared));
    let check = op!(|at: usize| {
        let rises = compared.is_at_most(all[at], all[at + 1]);
        assert!(rises, "the edges of bins must not fall")
    });
    indices(x.stream(), counts.len()).for_each(check)?;
    let no_guide = (ruler_of(None, None, x.stream()), false);
    count(&x, &edges, no_guide, counts)
}

fn as_bits<W: Bits>(dtype: DType) -> impl Unary<f64, Output = W> {
    let dtype = Constant::new(dtype);
    op!(|value: f64| W::narrow(dtype.bits_of(value)))
}
