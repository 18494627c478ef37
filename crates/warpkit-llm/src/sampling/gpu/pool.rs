//! Reductions over a row's blocks, in halves, so that other news can share their barrier.
//!
//! They are all of integers, which a warp reduces in one instruction and in any order. Each block
//! writes to the others before the barrier, so none needs to outlive it.

use warpkit::prelude::*;

#[device]
pub trait Pooled: Value {
    /// What changes no total.
    const NOTHING: Self;

    fn over_warp(self) -> Self;
}

/// The sum of a warp's numbers, which is below 2^64.
#[device]
pub fn warp_total(mine: u64) -> u64 {
    let mut total = 0;
    #[unroll]
    for shift in [0, 24, 48] {
        total += (warp::sum((mine >> shift) as u32 & 0xff_ffff) as u64) << shift;
    }
    total
}

/// A key, of which the greatest wins.
#[derive(Clone, Copy, Value)]
pub struct Greatest(pub u64);

#[device]
impl Pooled for Greatest {
    const NOTHING: Self = Self(0);

    fn over_warp(self) -> Self {
        let (high, low) = ((self.0 >> 32) as u32, self.0 as u32);
        let best = warp::reduce(high, ops::Max);
        Self(
            (best as u64) << 32 | warp::reduce(if high == best { low } else { 0 }, ops::Max) as u64,
        )
    }
}

/// Some tokens: their number and their weight.
#[derive(Clone, Copy, Value)]
pub struct Amount {
    pub count: u32,
    pub mass: u64,
}

#[device]
impl Amount {
    /// As a goal, only its count can be reached.
    pub fn counting(count: u32) -> Self {
        Self {
            count,
            mass: u64::MAX,
        }
    }

    /// As a goal, only its weight can be reached.
    pub fn weighing(mass: u64) -> Self {
        Self {
            count: u32::MAX,
            mass,
        }
    }

    pub fn reaches(self, goal: Self) -> bool {
        (self.count >= goal.count) | (self.mass >= goal.mass)
    }

    pub fn minus(self, other: Self) -> Self {
        Self {
            count: self.count - other.count,
            mass: self.mass - other.mass,
        }
    }

    pub fn plus(self, other: Self) -> Self {
        Self {
            count: self.count + other.count,
            mass: self.mass + other.mass,
        }
    }
}

#[device]
impl Pooled for Amount {
    const NOTHING: Self = Self { count: 0, mass: 0 };

    fn over_warp(self) -> Self {
        Self {
            count: warp::sum(self.count),
            mass: warp_total(self.mass),
        }
    }
}

#[device]
impl<A: Pooled, B: Pooled> Pooled for (A, B) {
    const NOTHING: Self = (A::NOTHING, B::NOTHING);

    fn over_warp(self) -> Self {
        (self.0.over_warp(), self.1.over_warp())
    }
}

/// The threads that work together: one block, or the whole cluster.
///
/// No check of these kernels can fail, so every block of a crew reaches each of its barriers.
#[derive(Clone, Copy, Value)]
pub struct Crew {
    pub blocks: usize,
}

#[device]
impl Crew {
    pub const BLOCK: Self = Self { blocks: 1 };

    pub fn cluster() -> Self {
        Self {
            blocks: cluster::block_count(),
        }
    }

    pub fn sync(self) {
        if self.blocks > 1 {
            cluster::sync()
        } else {
            block::sync()
        }
    }

    /// The total of all threads' values, in each. In a loop, another barrier must follow it.
    pub fn pool<P: Pooled>(self, mine: P) -> P {
        let posted = self.post(mine);
        self.collect(posted)
    }

    /// The first half of [`pool`](Self::pool), which holds a block barrier.
    pub fn post<'a, P: Pooled>(self, mine: P) -> &'a [P] {
        let (of_warps, total) = (block::shared::<P>(block::warp_count()), mine.over_warp());
        if warp::lane() == 0 {
            of_warps[warp::index()] = total;
        }
        block::sync();
        if self.blocks == 1 {
            return of_warps;
        }
        let of_blocks = block::shared::<P>(self.blocks);
        if warp::index() == 0 {
            let total = total_of(of_warps, of_warps.len());
            if warp::lane() < self.blocks {
                // SAFETY: the survey has seen all blocks start, and they meet again in `collect`.
                unsafe {
                    cluster::map_shared(of_blocks, warp::lane() % self.blocks)
                        [cluster::block_index()] = total
                };
            }
        }
        of_blocks
    }

    /// The second half of [`pool`](Self::pool), which holds a barrier of the crew.
    pub fn collect<P: Pooled>(self, posted: &[P]) -> P {
        self.sync();
        total_of(posted, posted.len())
    }
}

/// The total of the first `count` parts, in each lane of a warp.
#[device]
pub fn total_of<P: Pooled>(parts: &[P], count: usize) -> P {
    let part = parts[warp::lane() % parts.len()];
    if warp::lane() < count {
        part
    } else {
        P::NOTHING
    }
    .over_warp()
}

/// Whether this block is the one that finishes a row.
#[device]
pub fn is_leader() -> bool {
    cluster::block_index() == 0
}
