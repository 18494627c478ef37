//! Running sums.

use crate::{
    Along, Array, DType, Output,
    bits::Ranking,
    lines::{Form, Lines},
    reduce::{f32_of_bits, f64_of_bits, require_sum_type, widened, widened_half},
};
use warpkit::{Constant, Result, algorithms::segments::Segmentation, prelude::*};

/// For each item, the sum of its line up to it, or if `exclusive`, before it. Types are as for [`sum`](crate::sum).
pub fn cumsum(x: &Array, along: Along, exclusive: bool, out: Output) -> Result<()> {
    let (lines, dtype) = (Lines::covering(x, along)?, x.dtype);
    out.require_len(x.len())?;
    require_sum_type(dtype, &out)?;
    if x.is_empty() {
        return Ok(());
    }
    let (x, form) = (&lines.items, lines.form());
    let sums = match (form, dtype.size(), out.dtype.size()) {
        (Form::Other, ..) if dtype.is_float() => dtype.at_least(4),
        _ if dtype.is_float() => dtype,
        (Form::Flat, 4, 4) => DType::U32,
        _ => DType::U64,
    };
    lines.deliver(out, sums, |out| match (form, sums) {
        (Form::Other, _) => scan_strided(&lines, exclusive, out),
        (_, DType::F64) => scan(x.slice::<f64>().iter(), form, exclusive, same(), out),
        (_, DType::F32) => scan(x.slice::<f32>().iter(), form, exclusive, same(), out),
        (_, DType::U32) => scan_flat(x.slice::<u32>().iter(), exclusive, same(), out),
        (_, DType::U64) => by_size!(dtype.size(), W => {
            scan(x.slice::<W>().iter().map(widened(dtype)), form, exclusive, same(), out)
        }),
        _ => {
            let (items, half) = (
                x.slice().iter().map(widened_half(dtype)),
                Constant::new(dtype),
            );
            scan(
                items,
                form,
                exclusive,
                op!(|sum: f32| half.half_of(sum)),
                out,
            )
        }
    })
}

fn scan_strided(lines: &Lines, exclusive: bool, out: Output) -> Result<()> {
    let (x, dtype) = (&lines.items, out.dtype);
    let wide = || x.ranks::<u64>(dtype, Ranking::NONE);
    by_segments!(lines, cover: true, each => match dtype {
        DType::F32 => {
            let items = x.ranks(dtype, Ranking::NONE).map(f32_of_bits());
            scan_each(items, each, exclusive, same(), out)
        }
        DType::F64 => scan_each(wide().map(f64_of_bits()), each, exclusive, same(), out),
        _ => scan_each(wide(), each, exclusive, same(), out),
    })
}

/// Scans a flat line or rows, whose memory is `items`.
fn scan<A: Number, T: Number>(
    items: impl IndexedDeviceIterator<Item = A>,
    form: Form,
    exclusive: bool,
    finish: impl Unary<A, Output = T>,
    out: Output,
) -> Result<()> {
    match form {
        Form::Rows(rows) => scan_each(items, rows, exclusive, finish, out),
        _ => scan_flat(items, exclusive, finish, out),
    }
}

fn scan_flat<A: Number, T: Number>(
    items: impl IndexedDeviceIterator<Item = A>,
    exclusive: bool,
    finish: impl Unary<A, Output = T>,
    out: Output,
) -> Result<()> {
    let sums = if exclusive {
        items.exclusive_sum()
    } else {
        items.inclusive_sum()
    };
    sums.map(finish).__write_into(out.slice::<T>())
}

fn scan_each<A: Number, T: Number>(
    items: impl IndexedDeviceIterator<Item = A>,
    segments: Segments<impl Segmentation>,
    exclusive: bool,
    finish: impl Unary<A, Output = T>,
    out: Output,
) -> Result<()> {
    let (lines, out) = (items.by(&segments), out.slice::<T>());
    match exclusive {
        true => lines.exclusive_sum().map(finish).__write_into(out),
        false => lines.inclusive_sum().map(finish).__write_into(out),
    }
}

fn same<T: Number>() -> impl Unary<T, Output = T> {
    op!(|sum: T| sum)
}
