//! The best few items of each line.

use crate::{
    Along, Array, DType, Direction, Extreme, Output,
    bits::{Bits, Ranking},
    lines::{Form, Lines},
};
use std::borrow::Cow;
use warpkit::{Result, prelude::*};

/// The `k` greatest or least items of each line and their indices, best first. NaN is the greatest,
/// and ties go to the lowest index. A segment of fewer is padded with the other end of its type, and -1.
pub fn top_k(
    x: &Array,
    along: Along,
    k: usize,
    which: Extreme,
    values: Output,
    indices: Output,
) -> Result<()> {
    let lines = Lines::of_one_axis(x, along)?;
    let (width, len) = (lines.width, lines.count.saturating_mul(k));
    require!(
        k <= width || lines.has_offsets(),
        "k is {k}, but the axis has only {width} items"
    );
    values.require_len(len)?;
    values.require_type(x.dtype)?;
    indices.require_len(len)?;
    indices.require_integers(width.saturating_sub(1))?;
    if len == 0 {
        return Ok(());
    }
    let ((least, greatest), dtype) = (
        x.dtype.limits(),
        x.dtype.at_least(if lines.has_offsets() { 4 } else { 2 }),
    );
    let (direction, padding) = match which {
        Extreme::Max => (Direction::Ascending, least),
        Extreme::Min => (Direction::Descending, greatest),
    };
    let (ranking, padding) = (
        Ranking::of(dtype, direction).with_ties(dtype),
        x.dtype.convert(padding, dtype),
    );

    // Long lines are read more than once, so any but rows are packed first.
    let (items, rows) = match lines.form() {
        Form::Rows(rows) if dtype == x.dtype => (Cow::Borrowed(&lines.items), rows),
        _ => (lines.items.packed(dtype)?, lines.rows()),
    };
    lines.deliver(values, dtype, |values| {
        lines.deliver(indices, DType::U64, |indices| {
            let indices = indices.slice::<u64>();
            if let Some(segments) = lines.segments(false) {
                return by_size!(dtype.size(), W in [u32, u64] => {
                    let segments = items.slice::<W>().iter().by(&segments);
                    let best = segments.top_k_by_key::<u64, W>(k, ranking.ranks());
                    let padded = best.padded((u64::MAX, W::narrow(padding)));
                    padded.__write_into((indices, values.slice::<W>()))
                });
            }
            by_size!(dtype.size(), W in [u16, u32, u64] => {
                let best = items.slice::<W>().iter().by(&rows).top_k_by_key::<u64, W>(k, ranking.ranks());
                best.__write_into((indices, values.slice::<W>()))
            })
        })
    })
}
