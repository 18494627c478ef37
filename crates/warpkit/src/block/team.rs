//! The threads that share a tile: a whole block, or one group of lanes.

use super::{any, sync, thread_count, thread_index, warp_count, warps::Warps};
use crate::{
    Combine, Value, device,
    lang::{
        Element, Ptr,
        hardware::{scratch, scratch_for_caller, shared_ptr},
        raw::*,
    },
    thread::{fill_hole, merge},
    warp::{Group, WARP, network::Peers},
};

/// Always a constant. A team of one group counts as a block of one warp.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Value)]
pub(crate) struct Team {
    pub lanes: Group,
    pub is_block: bool,
}

pub(crate) const BLOCK: Team = Team {
    lanes: WARP,
    is_block: true,
};

/// What a scan gives a warp.
#[derive(Clone, Copy, Value)]
pub(crate) struct Prefixes<T> {
    pub before: Option<T>,
    pub after: Option<T>,
    /// The one after the last warp.
    pub end: Option<T>,
}

#[device]
impl Team {
    pub fn size(self) -> usize {
        select(self.is_block, thread_count(), self.lanes.size())
    }

    /// This thread's index in the team.
    pub fn rank(self) -> usize {
        select(self.is_block, thread_index(), self.lanes.lane())
    }

    pub fn warp_count(self) -> usize {
        select(self.is_block, warp_count(), 1)
    }

    pub fn warp_index(self) -> usize {
        select(self.is_block, self.lanes.index(), 0)
    }

    pub fn sync(self) {
        if self.is_block {
            sync()
        } else {
            self.lanes.sync()
        }
    }

    /// Also does a [`sync`](Self::sync).
    pub fn any(self, vote: bool) -> bool {
        if self.is_block {
            return any(vote);
        }
        self.lanes.sync();
        self.lanes.any(vote)
    }

    /// Shared memory for `len` items, aligned for vectors, until the calling function returns.
    pub fn memory<T: Element>(self, len: usize) -> Ptr<T> {
        if self.is_block {
            return scratch_for_caller(len);
        }
        // Groups can be in different calls, so these cannot take turns with the same bytes.
        let vectors = (len * const { T::LAYOUT.size() }).div_ceil(16);
        let all = shared_ptr::<u128>(thread_count() / self.size() * vectors);
        // A loop may have come round to this call again.
        self.lanes.sync();
        all.add(self.lanes.index() * vectors).cast()
    }

    /// `value` in the first `valid` threads, and a hole in the others.
    pub fn leading<T: Value>(self, value: T, valid: usize, op: impl Combine<T>) -> Option<T> {
        fill_hole(present(self.rank() < valid, value), op)
    }

    pub fn reduce<T: Value>(self, value: Option<T>, op: impl Combine<T>) -> Option<T> {
        self.reduce_warps(self.lanes.reduce_present(value, op), op)
    }

    /// Combines each warp's `total`.
    pub fn reduce_warps<T: Value>(self, total: Option<T>, op: impl Combine<T>) -> Option<T> {
        if self.is_block {
            Warps::reduce(total, op)
        } else {
            total
        }
    }

    /// Scans each warp's `total` from `start`. Unless the constant `inclusive` holds, `after` means nothing.
    pub fn warp_prefixes<T: Value>(
        self,
        total: Option<T>,
        start: Option<T>,
        inclusive: bool,
        op: impl Combine<T>,
    ) -> Prefixes<T> {
        if !self.is_block {
            let end = merge(start, total, op);
            return Prefixes {
                before: start,
                after: end,
                end,
            };
        }
        let warps = Warps::gather(total, op);
        let end = merge(start, warps.total(), op);
        let (before, after) = if inclusive {
            warps.around(start, end, op)
        } else {
            (warps.before(start, op), end)
        };
        Prefixes { before, after, end }
    }

    /// The `value` of the next thread if the constant `next` holds, or else of the one before. It is
    /// unspecified where there is no such thread.
    pub fn neighbour<T: Value>(self, value: T, next: bool) -> T {
        let (lanes, warp, last) = (self.lanes, self.warp_index(), self.lanes.size() - 1);
        let mut theirs = if next {
            lanes.shuffle_down(value, 1)
        } else {
            lanes.shuffle_up(value, 1)
        };
        if self.warp_count() > 1 {
            let edges = scratch::<T>(self.warp_count());
            let (giver, taker, from) =
                select(next, (0, last, warp + 1), (last, 0, warp.wrapping_sub(1)));
            // SAFETY: there is a slot for each warp.
            unsafe {
                if lanes.lane() == giver {
                    edges.write(warp, value);
                }
                sync();
                if (lanes.lane() == taker) & (from < self.warp_count()) {
                    theirs = edges.read(from);
                }
            }
        }
        theirs
    }
}

#[device]
impl Peers for Team {
    fn most_peers(self) -> usize {
        self.size()
    }

    fn peer_index(self) -> usize {
        self.rank()
    }

    fn trade<'a, T: Value>(self, items: &[T], mask: usize) -> (bool, &'a [T]) {
        if mask < self.lanes.size() {
            return self.lanes.trade(items, mask);
        }
        // Vector by vector, so that neighbouring threads touch neighbouring bytes.
        let width = vector_width::<T>(items.len());
        let (slots, theirs) = (
            scratch::<T>(self.size() * items.len()),
            registers(zeroed(), items.len()),
        );
        let exists = self.size().is_power_of_two() | (self.rank() ^ mask < self.size());
        let partner = select(exists, self.rank() ^ mask, self.rank());
        // SAFETY: there is a vector for each thread and part.
        unsafe {
            #[unroll]
            for at in (0..items.len()).step_by(width) {
                slots.add(self.rank() * width).write_run(
                    at * self.size(),
                    &items[at..at + width],
                    true,
                );
            }
            sync();
            #[unroll]
            for at in (0..items.len()).step_by(width) {
                slots.add(partner * width).read_run(
                    at * self.size(),
                    &mut theirs[at..at + width],
                    true,
                );
            }
        }
        (exists, &theirs[..])
    }
}

/// The most items that fit one vector, as a power of two that divides `run`.
#[device]
pub(super) fn vector_width<T: Value>(run: usize) -> usize {
    let fitting = const { 16usize.div_ceil(T::LAYOUT.size().next_power_of_two()) };
    fitting.min(1 << run.trailing_zeros())
}
