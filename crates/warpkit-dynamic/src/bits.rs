//! Items as unsigned integers, and their ranks: integers that are in the order wanted of the items.

use crate::DType;
use warpkit::{Constant, prelude::*};

/// The order of a sort. NaN is the greatest.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    /// The least first.
    Ascending,
    /// The greatest first.
    Descending,
}

/// An end of the order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extreme {
    /// The least.
    Min,
    /// The greatest.
    Max,
}

/// A map from the items of one type to their ranks. Unless it has ties, it can be undone.
#[derive(Clone, Copy, PartialEq, Eq, Value)]
pub(crate) struct Ranking {
    /// The bits to invert in an item whose top bit is set, and those to invert in any.
    negatives: u64,
    inverted: u64,
    /// What is then added, which brings the NaNs of both signs to one end.
    turn: u64,
    /// The bits of infinity if both zeros have one rank, and all NaNs another; or else 0.
    ties: u64,
}

impl Ranking {
    /// Leaves the bits as they are.
    pub const NONE: Self = Self {
        negatives: 0,
        inverted: 0,
        turn: 0,
        ties: 0,
    };

    pub fn of(dtype: DType, direction: Direction) -> Self {
        let (top, mut ranking) = (dtype.top_bit(), Self::NONE);
        if dtype.is_float() || dtype.is_signed() {
            ranking.inverted = top;
        }
        if dtype.is_float() {
            let nans_of_a_sign = top - 1 - dtype.limits().1;
            (ranking.negatives, ranking.turn) = (top - 1, nans_of_a_sign.wrapping_neg());
        }
        match direction {
            Direction::Ascending => ranking,
            Direction::Descending => Self {
                inverted: !ranking.inverted,
                turn: ranking.turn.wrapping_neg(),
                ..ranking
            },
        }
    }

    /// Ranks NaN lowest, and then the items from one end.
    pub fn from_end(dtype: DType, end: Extreme) -> Self {
        let descending = Self::of(dtype, Direction::Descending);
        match end {
            Extreme::Max => descending,
            Extreme::Min => Self {
                inverted: !descending.inverted,
                ..descending
            },
        }
    }

    /// Gives equal items equal ranks.
    pub fn with_ties(self, dtype: DType) -> Self {
        let ties = if dtype.is_float() {
            dtype.limits().1
        } else {
            0
        };
        Self { ties, ..self }
    }

    pub fn ranks<W: Bits>(self) -> impl Unary<W, Output = W> {
        let ranking = Constant::new(self);
        op!(|item: W| item.rank(ranking))
    }

    /// Replaces items by their ranks, or if `undoes`, the other way round.
    pub fn apply<W: Bits>(self, items: &mut SliceMut<W>, undoes: bool) -> warpkit::Result<()> {
        if self != Self::NONE {
            let (ranking, undoes) = (Constant::new(self), Constant::new(undoes));
            let recode = op!(|it: W| if undoes {
                it.unrank(ranking)
            } else {
                it.rank(ranking)
            });
            items.in_place().map(recode).store()?;
        }
        Ok(())
    }
}

/// The unsigned integer that stands for all types of its size.
#[device]
pub(crate) trait Bits: Integer {
    fn narrow(bits: u64) -> Self;
    fn widen(self) -> u64;
    fn rank(self, ranking: Ranking) -> Self;
    fn unrank(self, ranking: Ranking) -> Self;
}

macro_rules! bits {
    ($($ty:ident: $signed:ident),*) => {$(
        #[device]
        #[allow(clippy::unnecessary_cast, reason = "only for one of the types")]
        impl Bits for $ty {
            #[inline(always)]
            fn narrow(bits: u64) -> Self {
                bits as $ty
            }

            #[inline(always)]
            fn widen(self) -> u64 {
                self as u64
            }

            #[inline(always)]
            fn rank(self, ranking: Ranking) -> Self {
                let (mut item, nan) = (self, $signed::MAX as $ty);
                if ranking.ties != 0 {
                    let magnitude = item & nan;
                    item = if magnitude == 0 { 0 } else { item };
                    item = if magnitude > ranking.ties as $ty { nan } else { item };
                }
                let sign = (item as $signed >> ($ty::BITS - 1)) as $ty;
                let ordered = item ^ (sign & ranking.negatives as $ty) ^ ranking.inverted as $ty;
                ordered.wrapping_add(ranking.turn as $ty)
            }

            #[inline(always)]
            fn unrank(self, ranking: Ranking) -> Self {
                let item = self.wrapping_sub(ranking.turn as $ty) ^ ranking.inverted as $ty;
                let sign = (item as $signed >> ($ty::BITS - 1)) as $ty;
                item ^ (sign & ranking.negatives as $ty)
            }
        }
    )*};
}
bits!(u8: i8, u16: i16, u32: i32, u64: i64);
