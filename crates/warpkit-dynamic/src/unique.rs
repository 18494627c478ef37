//! The distinct items of an array, or its distinct slices along an axis.

use crate::{
    Along, Array, DType, Direction, Output, Size, argsort,
    array::volume,
    bits::{Bits, Ranking},
    compress,
    compress::positions,
    count_nonzero, cumsum,
    moves::take,
    sort,
    walk::{bits_at, indices},
};
use warpkit::{Constant, Error, Relation, Result, prelude::*};

/// An array's items in order, from which come its distinct items and what is known of them. All NaNs
/// count as one item. Along an axis, the slices take the place of items.
///
/// An output for the distinct items may be longer than their [`count`](Self::count), and then ends in zeros.
pub struct Unique {
    sorted: Array<'static>,
    /// The index that each had.
    order: Option<Array<'static>>,
    /// Whether each differs from the one before it.
    firsts: Array<'static>,
    axis: Option<usize>,
}

impl Unique {
    /// Sorts the items. Their indices are kept only if they will be asked for.
    pub fn new(x: &Array, keeps_indices: bool) -> Result<Self> {
        let (x, stream, len) = (x.walkable()?, x.stream(), x.len());
        let order = |out: Output| argsort(&x, Along::All, Direction::Ascending, out);
        let order = keeps_indices.then(|| Array::scratch(stream, DType::U64, &[len], order));
        let order = order.transpose()?;
        let sorted = Array::scratch(stream, x.dtype, &[len], |out| match &order {
            Some(order) => take(&x, order.slice(), (len, 1), out),
            None => sort(&x, Along::All, Direction::Ascending, out),
        })?;
        let firsts = Array::scratch(
            stream,
            DType::Bool,
            &[len],
            |out| by_size!(x.dtype.size(), W => flag_firsts::<W>(&sorted, out)),
        )?;
        Ok(Self {
            sorted,
            order,
            firsts,
            axis: None,
        })
    }

    /// Sorts the slices along an axis, by their items in row-major order.
    pub fn along(x: &Array, axis: usize) -> Result<Self> {
        x.require_axis(axis)?;
        let (x, stream, len) = (x.walkable()?, x.stream(), x.axes[axis].len);
        let mut axes = x.axes.clone();
        axes[..=axis].rotate_right(1);
        let slices = x.with_axes(axes);
        let slices = slices.packed(x.dtype)?;
        let is_before = row_is_before(&slices, volume(&slices.axes[1..]));

        let order = Array::scratch(stream, DType::U64, &[len], |out| {
            let mut order = out.slice::<usize>();
            indices(stream, len).__write_into(&mut order)?;
            order.sort_by(is_before)
        })?;
        let firsts = Array::scratch(stream, DType::Bool, &[len], |out| {
            let is_first = op!(|(earlier, row): (Option<usize>, usize)| match earlier {
                Some(earlier) => (is_before)(earlier, row) as u8,
                None => 1,
            });
            let flags = order.slice::<usize>().iter().adjacent().map(is_first);
            flags.__write_into(out.slice::<u8>())
        })?;
        let sorted = Array::scratch(stream, x.dtype, &x.shape(), |out| {
            take(&x, order.slice(), (len, volume(&x.axes[axis + 1..])), out)
        })?;
        Ok(Self {
            sorted,
            order: Some(order),
            firsts,
            axis: Some(axis),
        })
    }

    /// The number of distinct items. It waits for the stream.
    pub fn count(&self) -> Result<usize> {
        count_nonzero(&self.firsts)
    }

    /// The distinct items, in order, with room for `size` of them.
    pub fn values(&self, size: usize, out: Output) -> Result<()> {
        compress(
            &self.firsts,
            &self.sorted,
            self.axis,
            Size::AtMost(size),
            out,
        )
    }

    /// The first index of each distinct item.
    pub fn first_indices(&self, out: Output) -> Result<()> {
        out.require_integers(self.firsts.len())?;
        out.via(DType::U64, |out| {
            compress(
                &self.firsts,
                self.order()?,
                None,
                Size::AtMost(out.len()),
                out,
            )
        })
    }

    /// For each item, the index of its distinct item.
    pub fn inverse(&self, out: Output) -> Result<()> {
        let (order, len) = (self.order()?.slice::<u64>(), self.firsts.len());
        out.require_len(len)?;
        out.require_integers(len)?;
        let seen = Array::scratch(out.stream(), DType::U64, &[len], |out| {
            cumsum(&self.firsts, Along::All, false, out)
        })?;
        let ids = seen.slice::<u64>().iter().map(op!(|seen: u64| seen - 1));
        out.via(DType::U64, |out| {
            order.iter().zip(ids).scatter(out.slice::<u64>())
        })
    }

    /// How often each distinct item occurs.
    pub fn counts(&self, out: Output) -> Result<()> {
        let (size, len) = (out.len(), self.firsts.len());
        out.require_integers(len)?;
        let starts = Array::scratch(out.stream(), DType::U64, &[size + 1], |out| {
            positions(self.firsts.slice(), len as u64, out)
        })?;
        let starts = starts.slice::<u64>();
        let gaps = indices(starts.stream(), size).map(op!(|at: usize| starts[at + 1] - starts[at]));
        out.via(DType::U64, |out| gaps.__write_into(out.slice::<u64>()))
    }

    fn order(&self) -> Result<&Array<'static>> {
        (self.order.as_ref()).ok_or_else(|| Error::argument("the indices were not kept"))
    }
}

fn flag_firsts<W: Bits>(sorted: &Array, out: Output) -> Result<()> {
    let ranking = Ranking::of(sorted.dtype, Direction::Ascending).with_ties(sorted.dtype);
    let is_first = op!(|(earlier, rank): (Option<W>, W)| match earlier {
        Some(earlier) => (earlier != rank) as u8,
        None => 1,
    });
    let ranks = sorted.slice::<W>().iter().map(ranking.ranks());
    let flags = ranks.adjacent().map(is_first);
    flags.__write_into(out.slice::<u8>())
}

/// Compares two rows of a packed array, given their indices, item by item.
fn row_is_before<'a>(rows: &'a Array, width: usize) -> impl Relation<usize> + 'a {
    let (bytes, wide) = (rows.bytes_from_first(), rows.dtype.at_least(8));
    let ranking = Ranking::of(wide, Direction::Ascending).with_ties(wide);
    let (form, len) = (Constant::new((rows.dtype, wide, ranking)), rows.len());
    let rank = op!(|at: usize| {
        let (dtype, wide, ranking) = form;
        // SAFETY: the items are packed, and this is one of them.
        let bits = unsafe { bits_at(bytes, dtype, at.min(len - 1)) };
        dtype.convert(bits, wide).rank(ranking)
    });
    op!(|a: usize, b: usize| {
        for at in 0..width {
            let (left, right) = ((rank)(a * width + at), (rank)(b * width + at));
            if left != right {
                return left < right;
            }
        }
        false
    })
}
