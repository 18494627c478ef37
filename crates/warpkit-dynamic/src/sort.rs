//! Sorts. All sort ranks, so that one instance serves each size of key in both directions.

use crate::{
    Along, Array, DType, Direction, Output,
    bits::{Bits, Ranking},
    copy,
    lines::Lines,
    moves::{take, write_ranks},
    walk::indices,
};
use warpkit::{Result, num::Divisor, prelude::*};

/// Each line in order. It keeps every bit, and takes -0 to be below +0.
pub fn sort(x: &Array, along: Along, direction: Direction, out: Output) -> Result<()> {
    let mut lines = Lines::covering(x, along)?;
    out.require_len(x.len())?;
    out.require_type(x.dtype)?;
    if x.is_empty() {
        return Ok(());
    }
    let is_flat = lines.count == 1 && !lines.has_offsets();
    let (dtype, ranking, out) = if !is_flat && x.dtype.is_half() {
        // Widened as floats, NaNs would lose their bits.
        lines.items.dtype = DType::I16;
        (
            DType::I32,
            Ranking::of_widened(x.dtype, direction),
            out.retyped(DType::I16),
        )
    } else {
        let dtype = x.dtype.at_least(if is_flat { 1 } else { 4 });
        (dtype, Ranking::of(dtype, direction), out)
    };
    lines.deliver(out, dtype, |mut out| {
        write_ranks(&lines.items, ranking, out.reborrow())?;
        if is_flat {
            by_size!(dtype.size(), W => out.reborrow().slice::<W>().sort())?;
        } else {
            by_size!(dtype.size(), W in [u32, u64] => {
                let mut keys = out.reborrow().slice::<W>();
                by_segments!(lines, cover: true, each => keys.by(&each).sort())
            })?;
        }
        by_size!(dtype.size(), W => ranking.apply(&mut out.slice::<W>(), true))
    })
}

/// As [`sort`] of all the items.
pub fn sort_in_place(keys: Output, direction: Direction) -> Result<()> {
    let ranking = Ranking::of(keys.dtype, direction);
    by_size!(keys.dtype.size(), W => {
        let mut keys = keys.slice::<W>();
        ranking.apply(&mut keys, false)?;
        let sorted = keys.sort();
        ranking.apply(&mut keys, true).and(sorted)
    })
}

/// The indices that sort each line. Equal items keep their order in both directions.
pub fn argsort(x: &Array, along: Along, direction: Direction, out: Output) -> Result<()> {
    let lines = Lines::covering(x, along)?;
    out.require_len(x.len())?;
    out.require_integers(lines.width.saturating_sub(1))?;
    require!(
        lines.width <= 1 << 32,
        "argsort takes at most 2^32 items in a line"
    );
    if x.is_empty() {
        return Ok(());
    }
    let dtype = x.dtype.at_least(4);
    let ranking = Ranking::of(dtype, direction).with_ties(dtype);
    lines.deliver(out, DType::U32, |out| {
        by_size!(dtype.size(), W in [u32, u64] => {
            let ranks = lines.items.ranks::<W>(dtype, ranking);
            order(ranks, &lines, out.slice())
        })
    })
}

fn order<W: Bits>(
    ranks: impl IndexedDeviceIterator<Item = W>,
    lines: &Lines,
    mut out: SliceMut<u32>,
) -> Result<()> {
    if let Some(segments) = lines.segments(true) {
        let order = ranks.by(&segments).argsort::<u32>();
        return order.collect_into(out).map(drop);
    }
    let (stream, width) = (lines.items.stream(), Divisor::new(lines.width as u64));
    let width = width.expect("a line has items");
    let within = indices(stream, out.len()).map(op!(|at: usize| width.rem(at as u64) as u32));
    // SAFETY: the next line writes every item.
    let mut keys = unsafe { stream.device().uninit::<W>(out.len()) }?;
    ranks.zip(within).collect_into((&mut keys, &mut out))?;
    match lines.count {
        1 => keys.sort_pairs(out),
        _ => keys.by(&lines.rows()).sort_pairs(out),
    }
}

/// Sorts the keys, and moves the values with them. Equal keys keep their order and their bits.
pub fn sort_pairs_in_place(keys: Output, values: Output, direction: Direction) -> Result<()> {
    let (dtype, len) = (keys.dtype, keys.len());
    values.require_len(len)?;
    if values.dtype.size() == 4 && dtype == DType::F32 && direction == Direction::Ascending {
        return keys.slice::<f32>().sort_pairs(values.slice::<u32>());
    }
    if values.dtype.size() == 4 && dtype.size() >= 4 && !dtype.is_float() {
        let ranking = Ranking::of(dtype, direction);
        return by_size!(dtype.size(), W in [u32, u64] => {
            let mut keys = keys.slice::<W>();
            ranking.apply(&mut keys, false)?;
            let sorted = keys.sort_pairs(values.slice::<u32>());
            ranking.apply(&mut keys, true).and(sorted)
        });
    }
    let order = Array::scratch(keys.stream(), DType::U64, &[len], |out| {
        argsort(&keys.as_array(), Along::All, direction, out)
    })?;
    // Both are gathered before either is written, so that running out of memory loses nothing.
    let gathered = |column: &Output| {
        Array::scratch(column.stream(), column.dtype, &[len], |out| {
            take(&column.as_array(), order.slice(), (len, 1), out)
        })
    };
    let (sorted_keys, sorted_values) = (gathered(&keys)?, gathered(&values)?);
    copy(&sorted_keys, keys)?;
    copy(&sorted_values, values)
}
