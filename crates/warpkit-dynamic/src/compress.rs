//! Selection by a condition.

use crate::{Along, Array, DType, Output, array::volume, bits::Bits, moves::take, sum};
use warpkit::{Result, prelude::*};

/// The number of items that a selection has room for.
#[derive(Clone, Copy, Debug)]
pub enum Size {
    /// As many as there are.
    Exactly(usize),
    /// Room that is left over gets zeros, and too little is a fault.
    AtMost(usize),
}

impl Size {
    /// The number.
    pub fn get(self) -> usize {
        let (Self::Exactly(size) | Self::AtMost(size)) = self;
        size
    }
}

/// The number of items that are not zero. It waits for the stream.
pub fn count_nonzero(x: &Array) -> Result<usize> {
    let flags = x.packed(DType::Bool)?;
    let count = Array::scratch(x.stream(), DType::U64, &[1], |out| {
        sum(&flags, Along::All, out)
    })?;
    Ok(count.slice::<u64>().to_vec()?[0] as usize)
}

/// The items, or the positions along an axis, at which the condition is not zero. It may be shorter
/// than the axis.
pub fn compress(
    condition: &Array,
    x: &Array,
    axis: Option<usize>,
    size: Size,
    mut out: Output,
) -> Result<()> {
    condition.require_vector("the condition")?;
    out.require_type(x.dtype)?;
    let (outer, len, inner) = match axis {
        None => (1, x.len(), 1),
        Some(axis) => {
            x.require_axis(axis)?;
            (
                volume(&x.axes[..axis]),
                x.axes[axis].len,
                volume(&x.axes[axis + 1..]),
            )
        }
    };
    out.require_len(size.get().saturating_mul(outer * inner))?;
    let flags = condition.len();
    require!(
        flags <= len,
        "the condition has {flags} items, but the axis only {len}"
    );
    let (x, condition) = (x.walkable()?, condition.packed(DType::Bool)?);
    if outer * inner == 1 && x.is_packed() {
        if let Size::AtMost(_) = size {
            out.reborrow().fill(0)?;
        }
        return by_size!(x.dtype.size(), W => {
            flagged(x.slice::<W>().slice(..flags), condition.slice(), out.slice())
        });
    }
    let picks = Array::scratch(x.stream(), DType::U64, &[size.get()], |out| {
        positions(condition.slice(), u64::MAX, out)
    })?;
    take(&x, picks.slice(), (len, inner), out)
}

fn flagged<W: Bits>(items: Slice<W>, flags: Slice<u8>, out: SliceMut<W>) -> Result<()> {
    let kept = op!(|(item, flag): (W, u8)| (flag != 0).then_some(item));
    items
        .iter()
        .zip(flags.iter())
        .filter_map(kept)
        .__write_into(out)
}

/// Writes the positions of the flags that are set, as `u64`, and then `padding`.
pub(crate) fn positions(flags: Slice<u8>, padding: u64, mut out: Output) -> Result<()> {
    out.reborrow().fill(padding)?;
    let kept = op!(|(at, flag): (usize, u8)| (flag != 0).then_some(at as u64));
    flags
        .iter()
        .enumerate()
        .filter_map(kept)
        .__write_into(out.slice::<u64>())
}
