//! Binary searches.

use crate::{
    Array, DType, Direction, Output,
    bits::{Bits, Ranking},
};
use warpkit::{Compare, Constant, Result, prelude::*};

/// Where a needle goes among the items that equal it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    /// Before them.
    Left,
    /// After them.
    Right,
}

/// For each needle, the index at which it would go into a sorted vector. They are compared in
/// NumPy's common type, to which the vector is first converted.
pub fn searchsorted(sorted: &Array, needles: &Array, side: Side, out: Output) -> Result<()> {
    sorted.require_vector("the sorted array")?;
    out.require_len(needles.len())?;
    out.require_integers(sorted.len())?;
    let dtype = sorted.dtype.common(needles.dtype);
    let (sorted, needles) = (sorted.packed(dtype)?, needles.walkable()?);
    let are_ready = needles.is_packed() && needles.dtype.has_bits_of(dtype);
    out.via(DType::U64, |out| {
        by_size!(dtype.size(), W => {
            let (sorted, passed) = (sorted.slice::<W>(), is_passed(dtype, side));
            let out = out.slice::<usize>();
            if are_ready {
                let needles = needles.slice::<W>().iter();
                needles.lower_bound_by(sorted, passed).__write_into(out)
            } else {
                let needles = needles.ranks::<W>(dtype, Ranking::NONE);
                needles.lower_bound_by(sorted, passed).__write_into(out)
            }
        })
    })
}

fn is_passed<W: Bits>(dtype: DType, side: Side) -> impl Compare<W> {
    let rank = Ranking::of(dtype, Direction::Ascending)
        .with_ties(dtype)
        .ranks::<W>();
    let passes_equals = Constant::new(side == Side::Right);
    op!(|item: W, needle: W| if passes_equals {
        (rank)(item) <= (rank)(needle)
    } else {
        (rank)(item) < (rank)(needle)
    })
}
