//! Sets of lanes, and rows that hold one value for each lane.

use std::ops::{BitAnd, BitOr, BitOrAssign, Sub};
use warpkit_ir::WARP;

/// Some of a warp's lanes. It iterates from the lowest.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Lanes(pub u32);

impl Lanes {
    pub const NONE: Self = Self(0);
    pub const ALL: Self = Self(u32::MAX);

    /// The first `count` lanes, or all if there are fewer. `count` is not zero.
    pub fn first(count: usize) -> Self {
        Self(u32::MAX >> WARP.saturating_sub(count))
    }

    pub fn only(lane: usize) -> Self {
        Self(1 << lane)
    }

    /// The aligned group of `width` lanes, a power of two, that holds `lane`.
    pub fn group(lane: usize, width: usize) -> Self {
        Self(Self::first(width).0 << (lane & !(width - 1)))
    }

    /// Those that are in no group of `width` lanes with any of `absent`.
    pub fn without_groups_of(mut self, mut absent: Self, width: usize) -> Self {
        while !absent.is_empty() {
            let group = Self::group(absent.lowest(), width);
            (self, absent) = (self - group, absent - group);
        }
        self
    }

    /// Those for which `test` holds.
    #[inline(always)]
    pub fn such_that(self, test: impl Fn(usize) -> bool) -> Self {
        let mut chosen = 0;
        self.each(|lane| chosen |= u32::from(test(lane)) << lane);
        Self(chosen)
    }

    /// Splits them wherever `key` changes from one to the next, and gives each part with its key.
    #[inline(always)]
    pub fn runs<K: PartialEq>(
        mut self,
        key: impl Fn(usize) -> K,
    ) -> impl Iterator<Item = (K, Self)> {
        std::iter::from_fn(move || {
            let (all, first) = (self, key(self.next()?));
            while !self.is_empty() && key(self.lowest()) == first {
                self.next();
            }
            Some((first, all - self))
        })
    }

    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub fn contains(self, lane: usize) -> bool {
        self.0 >> lane & 1 != 0
    }

    /// Visits each lane. Unlike the iterator, it unrolls or vectorises for a whole warp.
    #[inline(always)]
    pub fn each(self, mut visit: impl FnMut(usize)) {
        if self == Self::ALL {
            for lane in 0..WARP {
                visit(lane);
            }
        } else {
            for lane in self {
                visit(lane);
            }
        }
    }

    /// The lowest lane for which `test` holds, fastest when there is none.
    #[inline(always)]
    pub fn search(mut self, test: impl Fn(usize) -> bool) -> Option<usize> {
        let mut any = false;
        self.each(|lane| any |= test(lane));
        any.then(|| self.find(|&lane| test(lane)))?
    }

    /// The lowest lane of a set that is not empty.
    pub fn lowest(self) -> usize {
        // The remainder spares every caller a bounds check.
        self.0.trailing_zeros() as usize % WARP
    }
}

impl Iterator for Lanes {
    type Item = usize;

    #[inline(always)]
    fn next(&mut self) -> Option<usize> {
        let lane = (!self.is_empty()).then(|| self.lowest())?;
        self.0 &= self.0 - 1;
        Some(lane)
    }
}

impl BitAnd for Lanes {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl BitOr for Lanes {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitOrAssign for Lanes {
    fn bitor_assign(&mut self, other: Self) {
        self.0 |= other.0;
    }
}

impl Sub for Lanes {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }
}

/// One register of a whole warp.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(align(64))]
pub struct Row(pub [u64; WARP]);

impl Row {
    pub const ZERO: Self = Self::splat(0);

    pub const fn splat(bits: u64) -> Self {
        Self([bits; WARP])
    }

    #[inline(always)]
    pub fn from_fn(value_of: impl Fn(usize) -> u64) -> Self {
        let mut row = Self::ZERO;
        for lane in 0..WARP {
            row.0[lane] = value_of(lane);
        }
        row
    }

    /// The lanes whose `Bool` holds.
    pub fn votes(&self) -> Lanes {
        vectorised(
            #[inline(always)]
            || {
                let bits = (0..WARP).map(|lane| (self.0[lane] & 1) << lane);
                Lanes(bits.fold(0, BitOr::bitor) as u32)
            },
        )
    }

    /// Takes the values of `lanes` from `source`, and keeps the rest.
    pub fn blend(&mut self, source: &Self, lanes: Lanes) {
        const FEW: u32 = 4;
        if lanes.0.count_ones() <= FEW {
            return lanes.for_each(|lane| self.0[lane] = source.0[lane]);
        }
        vectorised(
            #[inline(always)]
            || {
                *self = Self::from_fn(|lane| {
                    let take = (u64::from(lanes.0) >> lane & 1).wrapping_neg();
                    source.0[lane] & take | self.0[lane] & !take
                });
            },
        );
    }
}

/// Whether the processor has the features that this crate's `target_feature` functions enable.
#[cfg(target_arch = "x86_64")]
#[inline(always)]
pub fn has_wide_vectors() -> bool {
    is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma")
}

/// Runs `work`, compiled for wide vectors if the processor has them.
#[inline(always)]
fn vectorised<R>(work: impl FnOnce() -> R) -> R {
    #[cfg(target_arch = "x86_64")]
    if has_wide_vectors() {
        #[target_feature(enable = "avx2,fma")]
        fn wide<R>(work: impl FnOnce() -> R) -> R {
            work()
        }
        // SAFETY: the processor has these features.
        return unsafe { wide(work) };
    }
    work()
}
