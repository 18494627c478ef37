//! Packing, converting and gathering items.

use crate::{
    Array, DType, Output,
    array::{Axes, Axis, merged},
    bits::{Bits, Ranking},
    walk::indices,
};
use std::borrow::Cow;
use warpkit::{Result, num::Divisor, prelude::*};

/// Writes the items in row-major order, converted to the output's type as by `as`.
pub fn copy(x: &Array, out: Output) -> Result<()> {
    out.require_len(x.len())?;
    if x.is_walkable() {
        return write_ranks(x, Ranking::NONE, out);
    }
    if x.dtype != out.dtype {
        return copy(&x.copied(x.dtype)?, out);
    }
    if !x.is_aligned() {
        return copy(&x.as_bytes(), out.retyped(DType::U8));
    }
    // Too many axes: the outermost goes position by position.
    let (axes, mut rest) = (merged(&x.axes), out);
    let mut part = x.with_axes(axes[1..].into());
    for _ in 0..axes[0].len {
        let out;
        (out, rest) = rest.split_at(part.len());
        copy(&part, out)?;
        part.first = part.first.wrapping_add_signed(axes[0].stride);
    }
    Ok(())
}

/// Writes the ranks of the items of a walkable array, as items of the output's type.
pub(crate) fn write_ranks(x: &Array, ranking: Ranking, out: Output) -> Result<()> {
    if x.is_empty() {
        return Ok(());
    }
    let dtype = out.dtype;
    by_size!(dtype.size(), W => x.ranks::<W>(dtype, ranking).__write_into(out.slice::<W>()))?;
    Ok(())
}

/// Writes a walkable array's positions `picks` along an axis of `len`, each of which has `inner`
/// items. A pick past the end gives zeros.
pub(crate) fn take(
    x: &Array,
    picks: Slice<u64>,
    (len, inner): (usize, usize),
    out: Output,
) -> Result<()> {
    let total = out.len();
    let divisors = [inner, picks.len()].map(|it| Divisor::new(it as u64));
    let [Some(by_inner), Some(by_picks)] = divisors else {
        return Ok(());
    };
    // SAFETY: the operator checks each index.
    let (read, items) = (unsafe { x.reader(out.dtype) }, x.len());
    let picked = op!(|at: usize| {
        let (line, within) = by_inner.div_rem(at as u64);
        let (outer, pick) = by_picks.div_rem(line);
        let along = picks[pick as usize].min(len as u64) as usize;
        let index = (outer as usize * len + along) * inner + within as usize;
        if (along < len) & (index < items) {
            (read)(index)
        } else {
            0
        }
    });
    let picked = indices(x.stream(), total).map(picked);
    by_size!(out.dtype.size(), W => picked.map(narrowed::<W>()).__write_into(out.slice::<W>()))?;
    Ok(())
}

fn narrowed<W: Bits>() -> impl Unary<u64, Output = W> {
    op!(|bits: u64| W::narrow(bits))
}

impl<'a> Array<'a> {
    fn copied(&self, dtype: DType) -> Result<Array<'static>> {
        Array::scratch(self.stream(), dtype, &self.shape(), |out| copy(self, out))
    }

    /// It, or a copy if that is needed for its items to lie side by side as `dtype`.
    pub(crate) fn packed(&self, dtype: DType) -> Result<Cow<'_, Self>> {
        match self.is_packed() && self.dtype.has_bits_of(dtype) {
            true => Ok(Cow::Borrowed(self)),
            false => Ok(Cow::Owned(self.copied(dtype)?)),
        }
    }

    /// It, or if it holds `bool`s, a copy in which each is 0 or 1. NumPy takes any other byte for true.
    pub fn with_plain_bools(self) -> Result<Self> {
        if self.dtype != DType::Bool {
            return Ok(self);
        }
        let dtype = DType::U8;
        Self { dtype, ..self }.copied(DType::Bool)
    }

    /// It, or a copy if it is misaligned or has very many axes.
    pub(crate) fn walkable(&self) -> Result<Cow<'_, Self>> {
        match self.is_walkable() {
            true => Ok(Cow::Borrowed(self)),
            false => Ok(Cow::Owned(self.copied(self.dtype)?)),
        }
    }

    /// With each item as a last axis of bytes.
    fn as_bytes(&self) -> Self {
        let size = self.dtype.size();
        let scaled = |axis: &Axis| Axis {
            stride: axis.stride.wrapping_mul(size as isize),
            ..*axis
        };
        let mut axes: Axes = self.axes.iter().map(scaled).collect();
        axes.push(Axis {
            len: size,
            stride: 1,
        });
        Self {
            dtype: DType::U8,
            first: self.first * size,
            ..self.with_axes(axes)
        }
    }
}
