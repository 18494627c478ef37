//! Sorts. Most sort ranks, so that one instance serves each size of key in both directions.
//!
//! Ranks that can be undone would put -0 before +0, and order the NaNs. So floats that are sorted for
//! their own sake go as floats, and descend by being reversed before and after.

use crate::{
    Along, Array, DType, Direction, Output,
    bits::{Bits, Ranking},
    copy,
    lines::Lines,
    moves::{take, write_ranks},
    walk::indices,
};
use warpkit::{Result, num::Divisor, prelude::*};

/// Each line in order. Equal items keep their order in both directions, and their bits.
pub fn sort(x: &Array, along: Along, direction: Direction, out: Output) -> Result<()> {
    let mut lines = Lines::covering(x, along)?;
    out.require_len(x.len())?;
    out.require_type(x.dtype)?;
    if x.is_empty() {
        return Ok(());
    }
    let is_flat = lines.count == 1 && !lines.has_offsets();
    let dtype = x.dtype.at_least(if is_flat { 1 } else { 4 });
    let recoding = Recoding::new(dtype, direction);
    if recoding.reverses {
        lines.reverse();
    }
    lines.deliver(out, dtype, |mut out| {
        write_ranks(&lines.items, recoding.ranking, out.reborrow())?;
        match dtype {
            _ if is_flat => sort_all(out.reborrow()),
            DType::F32 => sort_each::<f32>(&lines, out.reborrow()),
            DType::F64 => sort_each::<f64>(&lines, out.reborrow()),
            _ => by_size!(dtype.size(), W in [u32, u64] => sort_each::<W>(&lines, out.reborrow())),
        }?;
        recoding.apply(out, true)
    })
}

/// As [`sort`] of all the items.
pub fn sort_in_place(mut keys: Output, direction: Direction) -> Result<()> {
    let recoding = Recoding::new(keys.dtype, direction);
    recoding.apply(keys.reborrow(), false)?;
    let sorted = sort_all(keys.reborrow());
    recoding.apply(keys, true).and(sorted)
}

/// What makes an ascending sort of floats or of unsigned integers give the order that is wanted.
#[derive(Clone, Copy)]
struct Recoding {
    ranking: Ranking,
    reverses: bool,
}

impl Recoding {
    fn new(dtype: DType, direction: Direction) -> Self {
        let (ranking, reverses) = match dtype.is_float() {
            true => (Ranking::NONE, direction == Direction::Descending),
            false => (Ranking::of(dtype, direction), false),
        };
        Self { ranking, reverses }
    }

    fn apply(self, keys: Output, undoes: bool) -> Result<()> {
        match keys.dtype.size() {
            size if self.reverses => {
                by_size!(size, W in [u16, u32, u64] => keys.slice::<W>().reverse())
            }
            size => by_size!(size, W => self.ranking.apply(&mut keys.slice::<W>(), undoes)),
        }
    }
}

fn sort_all(keys: Output) -> Result<()> {
    match keys.dtype {
        DType::F16 => keys.slice::<f16>().sort(),
        DType::Bf16 => keys.slice::<bf16>().sort(),
        DType::F32 => keys.slice::<f32>().sort(),
        DType::F64 => keys.slice::<f64>().sort(),
        dtype => by_size!(dtype.size(), W => keys.slice::<W>().sort()),
    }
}

fn sort_each<T: Number>(lines: &Lines, keys: Output) -> Result<()> {
    let mut keys = keys.slice::<T>();
    by_segments!(lines, cover: true, each => keys.by(&each).sort())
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
        return order.__write_into(out);
    }
    let (stream, width) = (lines.items.stream(), Divisor::new(lines.width as u64));
    let width = width.expect("a line has items");
    let within = indices(stream, out.len()).map(op!(|at: usize| width.rem(at as u64) as u32));
    // SAFETY: the next line writes every item.
    let mut keys = unsafe { stream.device().uninit::<W>(out.len()) }?;
    ranks.zip(within).__write_into((&mut keys, &mut out))?;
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
