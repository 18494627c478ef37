//! Where tokens stand in their order, best first: how many come before them, and what those weigh.

use super::{
    list::Listed,
    pool::{Amount, Pooled, total_of},
};
use crate::token::Scale;
use warpkit::prelude::*;

/// A token, and the amount of all from the best one down to it.
#[derive(Clone, Copy, Value)]
#[repr(align(16))]
pub struct Place {
    pub key: u64,
    pub through: Amount,
}

#[derive(Clone, Copy, Value)]
#[repr(align(16))]
struct Finalist {
    /// Zero for padding.
    pub key: u64,
    pub mass: u64,
}

/// A stretch of tokens in their order: what comes before it, and that with itself.
#[derive(Clone, Copy, Value)]
pub struct Stretch {
    pub before: Amount,
    pub through: Amount,
}

#[device]
impl Stretch {
    pub const EMPTY: Self = Self {
        before: Amount::NOTHING,
        through: Amount::NOTHING,
    };

    /// Whether the running count or weight first reaches `goal` here.
    pub fn holds(self, goal: Amount) -> bool {
        self.through.reaches(goal) & !self.before.reaches(goal)
    }

    pub fn count(self) -> u32 {
        self.through.count - self.before.count
    }

    /// Gives every thread the one whose stretch holds `goal`, and that stretch. There must be one. It
    /// holds a block barrier, and another must come before the same call is reached again.
    pub fn crossing(self, goal: Amount) -> (u32, Self) {
        let crossing = block::shared::<(u32, Self)>(1);
        if self.holds(goal) {
            crossing[0] = (block::thread_index() as u32, self);
        }
        block::sync();
        crossing[0]
    }

    /// Each thread's `mine`, in thread order, and their total. It holds a block barrier.
    pub fn of_threads(mine: Amount) -> (Self, Amount) {
        let in_warp = Amount {
            count: warp::inclusive_scan(mine.count, ops::Add),
            mass: warp::inclusive_scan(mine.mass, ops::Add),
        };
        let of_warps = block::shared::<Amount>(block::warp_count());
        if warp::lane() == warp::SIZE - 1 {
            of_warps[warp::index()] = in_warp;
        }
        block::sync();
        let through = in_warp.plus(total_of(of_warps, warp::index()));
        (
            Self {
                before: through.minus(mine),
                through,
            },
            total_of(of_warps, of_warps.len()),
        )
    }
}

/// Ranks at most `most` tokens by comparing all pairs. Gives some thread the key and the stretch of
/// each, and the others an empty one. It holds a block barrier.
#[device]
pub fn rank(tokens: Listed, scale: Scale, most: usize) -> (u64, Stretch) {
    let (finalists, len) = (block::shared::<Finalist>(most), tokens.len);
    let (lanes, me) = (block::thread_count() / most, block::thread_index());
    if me < most {
        let token = tokens.get(me as u32);
        let key = if (me as u32) < len { token.key() } else { 0 };
        finalists[me % most] = Finalist {
            key,
            mass: scale.weight(token.score),
        };
    }
    block::sync();
    if (warp::index() * warp::SIZE / lanes) as u32 >= len {
        return (0, Stretch::EMPTY);
    }
    let (mine, mut above) = (finalists[me / lanes], Amount::NOTHING);
    let (batch, mut start) = (finalists.len().min(8 * lanes), 0);
    while start < len {
        #[unroll]
        for step in 0..batch / lanes {
            let other =
                finalists[(start as usize & (finalists.len() - batch)) + step * lanes + me % lanes];
            if other.key > mine.key {
                above = above.plus(Amount {
                    count: 1,
                    mass: other.mass,
                });
            }
        }
        start += batch as u32;
    }
    #[unroll]
    for level in 0..lanes.ilog2() {
        above = above.plus(warp::shuffle_xor(above, 1 << level));
    }
    let (before, is_mine) = (above, (mine.key != 0) & (me % lanes == 0));
    let through = if is_mine {
        before.plus(Amount {
            count: 1,
            mass: mine.mass,
        })
    } else {
        before
    };
    (mine.key, Stretch { before, through })
}
