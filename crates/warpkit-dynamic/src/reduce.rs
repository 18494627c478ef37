//! Sums, minima and maxima.

use crate::{
    Along, Array, DType, Extreme, Output,
    bits::{Bits, Ranking},
    lines::{Form, Lines},
};
use warpkit::{Constant, Result, prelude::*};

/// The sum of each line. Floats keep their type, though those of 16 bits are added as `f32`. Integers
/// are added in 64 bits, and go to any integer type.
pub fn sum(x: &Array, along: Along, out: Output) -> Result<()> {
    let (mut lines, dtype) = (Lines::new(x, along)?, x.dtype);
    out.require_len(lines.count)?;
    require_sum_type(dtype, &out)?;
    if x.is_empty() && !lines.has_offsets() {
        return out.fill(0);
    }
    if !dtype.is_float() {
        lines = lines.in_any_order();
    }
    let (x, form) = (&lines.items, lines.form());
    match (form, dtype) {
        (Form::Other, DType::F64) => strided_sums(&lines, dtype, f64_of_bits(), out),
        (Form::Other, _) if dtype.is_float() => out.via(DType::F32, |out| {
            strided_sums(&lines, DType::F32, f32_of_bits(), out)
        }),
        (Form::Other, _) => out.via(DType::U64, |out| {
            strided_sums(&lines, DType::U64, same(), out)
        }),
        (_, DType::F64) => total(x.slice::<f64>().iter(), &lines, ops::Add, or_zero(), out),
        (_, DType::F32) => total(x.slice::<f32>().iter(), &lines, ops::Add, or_zero(), out),
        (_, DType::F16 | DType::Bf16) => {
            let (items, half) = (
                x.slice().iter().map(widened_half(dtype)),
                Constant::new(dtype),
            );
            let rounded = op!(|sum: Option<f32>| half.half_of(sum.unwrap_or(0.0)));
            total(items, &lines, ops::Add, rounded, out)
        }
        _ => out.via(DType::U64, |out| {
            by_size!(dtype.size(), W => {
                let items = x.slice::<W>().iter().map(widened(dtype));
                total(items, &lines, ops::Add, or_zero(), out)
            })
        }),
    }
}

/// The least or greatest item of each line, or NaN if it has one. An empty segment gets the other end
/// of its type.
pub fn extreme(x: &Array, along: Along, which: Extreme, out: Output) -> Result<()> {
    let lines = Lines::new(x, along)?.in_any_order();
    out.require_type(x.dtype)?;
    if !has_extremes(&lines, &out)? {
        return Ok(());
    }
    let (least, greatest) = x.dtype.limits();
    let empty = if which == Extreme::Min {
        greatest
    } else {
        least
    };
    if let Form::Other = lines.form() {
        let dtype = x.dtype.at_least(4);
        let (ranking, empty) = (
            Ranking::from_end(dtype, which),
            x.dtype.convert(empty, dtype),
        );
        return out.via(dtype, |out| {
            by_size!(dtype.size(), W in [u32, u64] => {
                let (columns, finish) = (lines.as_columns(), unranked::<W>(ranking, empty));
                let ranks = columns.as_ref().unwrap_or(&lines.items).ranks::<W>(dtype, ranking);
                strided_totals(ranks, (&lines, columns.is_some()), ops::Min, finish, out)
            })
        });
    }
    let ranking = Ranking::from_end(x.dtype, which);
    by_size!(x.dtype.size(), W => {
        let ranks = lines.items.slice::<W>().iter().map(ranking.ranks());
        total(ranks, &lines, ops::Min, unranked(ranking, empty), out)
    })
}

/// The index of each line's first NaN, or else of its first least or greatest item. An empty segment gets -1.
pub fn arg_extreme(x: &Array, along: Along, which: Extreme, out: Output) -> Result<()> {
    let lines = Lines::new(x, along)?;
    out.require_integers(lines.width.saturating_sub(1))?;
    if !has_extremes(&lines, &out)? {
        return Ok(());
    }
    let ranking = |dtype| Ranking::from_end(dtype, which).with_ties(dtype);
    out.via(DType::U64, |out| {
        let (out, form) = (out.slice::<u64>(), lines.form());
        if let Form::Other = form {
            let (dtype, columns) = (x.dtype.at_least(4), lines.as_columns());
            let items = columns.as_ref().unwrap_or(&lines.items);
            by_size!(dtype.size(), W in [u32, u64] => {
                let ranks = items.ranks::<W>(dtype, ranking(dtype));
                if columns.is_some() {
                    let columns = Segments::columns(lines.count, lines.width, lines.count);
                    ranks.by(&columns).argmin().map(index_of_best()).__write_into(out)
                } else {
                    by_segments!(lines, cover: false, each => {
                        ranks.by(&each).argmin().map(index_of_best()).__write_into(out)
                    })
                }
            })?;
            return Ok(());
        }
        by_size!(x.dtype.size(), W => {
            let ranks = lines.items.slice::<W>().iter().map(ranking(x.dtype).ranks());
            let Form::Rows(rows) = form else {
                let ranks = ranks.enumerate();
                return ranks.reduce_into(first_least(), index_of_best(), out);
            };
            ranks.by(&rows).argmin().map(index_of_best()).__write_into(out)
        })
    })
}

pub(crate) fn require_sum_type(dtype: DType, out: &Output) -> Result<()> {
    match dtype.is_float() {
        true => out.require_type(dtype),
        false => out.require_integers(0),
    }
}

/// Whether there are any results, or an error if a line has no item to give.
fn has_extremes(lines: &Lines, out: &Output) -> Result<bool> {
    out.require_len(lines.count)?;
    require!(
        lines.width > 0 || lines.has_offsets(),
        "an empty axis has no minimum or maximum"
    );
    Ok(lines.count > 0)
}

/// Reduces a flat line or rows, whose memory is `items`.
fn total<A: Value, T: Number>(
    items: impl IndexedDeviceIterator<Item = A>,
    lines: &Lines,
    op: impl Combine<A>,
    finish: impl Unary<Option<A>, Output = T>,
    out: Output,
) -> Result<()> {
    let Form::Rows(rows) = lines.form() else {
        return items.reduce_into(op, finish, out.slice::<T>());
    };
    let totals = items.by(&rows).reduce(op).map(finish);
    totals.__write_into(out.slice::<T>())
}

/// Reduces lines whose items come one line after another, or as columns.
fn strided_totals<T: Number>(
    items: impl IndexedDeviceIterator<Item = T>,
    (lines, are_columns): (&Lines, bool),
    op: impl Combine<T>,
    finish: impl Unary<Option<T>, Output = T>,
    out: Output,
) -> Result<()> {
    let (out, columns) = (
        out.slice::<T>(),
        Segments::columns(lines.count, lines.width, lines.count),
    );
    match are_columns {
        true => items.by(&columns).reduce(op).map(finish).__write_into(out),
        false => by_segments!(lines, cover: false, each => {
            items.by(&each).reduce(op).map(finish).__write_into(out)
        }),
    }
}

fn strided_sums<W: Bits, T: Number>(
    lines: &Lines,
    dtype: DType,
    number: impl Unary<W, Output = T>,
    out: Output,
) -> Result<()> {
    let columns = lines.as_columns();
    let bits = (columns.as_ref().unwrap_or(&lines.items)).ranks::<W>(dtype, Ranking::NONE);
    strided_totals(
        bits.map(number),
        (lines, columns.is_some()),
        ops::Add,
        or_zero(),
        out,
    )
}

/// An integer of this type in 64 bits.
pub(crate) fn widened<W: Bits>(dtype: DType) -> impl Unary<W, Output = u64> {
    let sign = Constant::new(if dtype.is_signed() {
        dtype.top_bit()
    } else {
        0
    });
    op!(|item: W| (item.widen() ^ sign).wrapping_sub(sign))
}

pub(crate) fn widened_half(dtype: DType) -> impl Unary<u16, Output = f32> {
    let half = Constant::new(dtype);
    op!(|bits: u16| half.half_to_f32(bits))
}

pub(crate) fn f32_of_bits() -> impl Unary<u32, Output = f32> {
    op!(|bits: u32| f32::from_bits(bits))
}

pub(crate) fn f64_of_bits() -> impl Unary<u64, Output = f64> {
    op!(|bits: u64| f64::from_bits(bits))
}

fn same() -> impl Unary<u64, Output = u64> {
    op!(|bits: u64| bits)
}

fn or_zero<T: Number>() -> impl Unary<Option<T>, Output = T> {
    op!(|sum: Option<T>| sum.unwrap_or(T::ZERO))
}

fn unranked<W: Bits>(ranking: Ranking, empty: u64) -> impl Unary<Option<W>, Output = W> {
    let (ranking, empty) = (Constant::new(ranking), W::narrow(empty));
    op!(|least: Option<W>| match least {
        Some(rank) => rank.unrank(ranking),
        None => empty,
    })
}

fn first_least<W: Bits>() -> impl Combine<(usize, W)> {
    op!(|a: (usize, W), b: (usize, W)| if b.1 < a.1 { b } else { a })
}

fn index_of_best<W: Bits>() -> impl Unary<Option<(usize, W)>, Output = u64> {
    op!(|best: Option<(usize, W)>| match best {
        Some((index, _)) => index as u64,
        None => u64::MAX,
    })
}
