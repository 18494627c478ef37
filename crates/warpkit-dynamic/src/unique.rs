//! The distinct items of an array.

use crate::{
    Along, Array, DType, Direction, Output, Size, argsort,
    bits::{Bits, Ranking},
    compress,
    compress::positions,
    count_nonzero, cumsum,
    moves::take,
    sort,
    walk::indices,
};
use warpkit::{Error, Result, prelude::*};

/// An array's items in order, from which come its distinct items and what is known of them. All NaNs
/// count as one item.
///
/// An output for the distinct items may be longer than their [`count`](Self::count), and then ends in zeros.
pub struct Unique {
    sorted: Array<'static>,
    /// The index that each had.
    order: Option<Array<'static>>,
    /// Whether each differs from the one before it.
    firsts: Array<'static>,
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
        })
    }

    /// The number of distinct items. It waits for the stream.
    pub fn count(&self) -> Result<usize> {
        count_nonzero(&self.firsts)
    }

    /// The distinct items, in order.
    pub fn values(&self, out: Output) -> Result<()> {
        compress(
            &self.firsts,
            &self.sorted,
            None,
            Size::AtMost(out.len()),
            out,
        )
    }

    /// The first index of each distinct item.
    pub fn first_indices(&self, out: Output) -> Result<()> {
        out.require_integers(self.sorted.len())?;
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
        let (order, len) = (self.order()?.slice::<u64>(), self.sorted.len());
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
        let (size, len) = (out.len(), self.sorted.len());
        out.require_integers(len)?;
        let starts = Array::scratch(out.stream(), DType::U64, &[size + 1], |out| {
            positions(self.firsts.slice(), len as u64, out)
        })?;
        let starts = starts.slice::<u64>();
        let gaps = indices(starts.stream(), size).map(op!(|at: usize| starts[at + 1] - starts[at]));
        out.via(DType::U64, |out| {
            gaps.collect_into(out.slice::<u64>()).map(drop)
        })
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
    flags.collect_into(out.slice::<u8>()).map(drop)
}
