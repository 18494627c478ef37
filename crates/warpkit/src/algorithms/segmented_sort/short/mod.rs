//! Sorting all the segments that fit a block, many at a time.
//!
//! A block takes the segments that start in its part of the input. Each thread holds consecutive
//! items, whatever segments those belong to, and joined neighbours change places. That alone sorts
//! tiny segments. For longer ones it sorts each thread's items, and the threads' runs then merge in
//! pairs, where each merge is only of the one segment that both runs have a part of.

mod room;

use super::survey::Joins;
use crate::{
    Compare, Result, Value,
    algorithms::sort::Rows,
    block, device,
    device::Job,
    grid, kernel,
    lang::{Element, raw::*},
    num::Divisor,
    ops,
    tuning::Family,
    warp,
};
use room::Room;
use warpkit_ir::Target;

/// A thread's joins, and one on each side, fit a word.
const MOST_PER_THREAD: usize = 30;
/// Each thread's first and last item, for even and for odd rounds.
const EDGES: usize = 4;
const TABLE_BYTES: usize = 3 * size_of::<u32>();
const SHARED_SLACK: usize = 1 << 10;
const NONE: u32 = u32::MAX;

/// Always a `#[constant]`.
#[derive(Clone, Copy, Value)]
pub(super) struct Shape {
    /// A power of two.
    threads: usize,
    /// Even, and no multiple of 8, so that the threads' vectors start in different banks.
    per_thread: usize,
    /// The positions in each block's part.
    part: usize,
    most_exchanged: u32,
    resident_blocks: usize,
    /// Whether the comparator can be other than a strict order.
    may_lie: bool,
}

impl Shape {
    pub fn new<T: Value>(job: &Job, len: usize, may_lie: bool) -> Self {
        let (mut policy, bytes) = (job.tuning().segmented_sort, T::LAYOUT.size());
        policy.short = (policy.short).tuned(job.choices(Family::SegmentedSort, bytes, len));
        // Each number takes a register, however narrow it is.
        let held_bytes = bytes.max(4 * T::__FACTS.slots).max(4);
        let per_thread =
            match (policy.short.thread_bytes / held_bytes).clamp(2, MOST_PER_THREAD) & !1 {
                even if even.is_multiple_of(8) => even - 2,
                even => even,
            };
        let thread_bytes = (per_thread + EDGES + 1) * bytes + TABLE_BYTES;
        let fitting = (job.shared_limit() - SHARED_SLACK) / thread_bytes;
        let threads = 1 << fitting.clamp(warp::SIZE, policy.short.threads).ilog2();
        let is_lean = !may_lie && T::__FACTS.slots <= 2 && job.target() >= Target::Hopper;
        Self {
            threads,
            per_thread,
            part: threads * per_thread * policy.sixteenths / 16,
            most_exchanged: policy.most_exchanged,
            resident_blocks: if is_lean {
                policy.short.resident_blocks
            } else {
                0
            },
            may_lie,
        }
    }

    /// Sorts each run of joined items among `len`. The joins have a margin of the capacity.
    pub fn enqueue<P: Rows>(
        self,
        job: &Job,
        (items, len): (P, usize),
        joins: Joins,
        compare: impl Compare<P::Row>,
    ) -> Result<()> {
        sort_short_segments(items, len, joins, compare, self)
            .blocks(len.div_ceil(self.part))
            .threads(self.threads)
            .resident_blocks(self.resident_blocks)
            .launch_in(job)
    }
}

#[device]
impl Shape {
    pub fn capacity(self) -> usize {
        self.threads * self.per_thread
    }

    /// This thread's first position in the block.
    fn first(self) -> u32 {
        (block::thread_index() * self.per_thread) as u32
    }

    /// The thread that has a position.
    fn holder(self, position: u32) -> usize {
        payload(Divisor::<u32>::new(self.per_thread as u32)).div(position) as usize
    }

    /// Those of this thread's `bits` whose positions are below `end`. It has one more than it has items.
    fn below(self, bits: u32, end: u32) -> u32 {
        let count = end.saturating_sub(self.first());
        bits & ((1 << count.min(self.per_thread as u32 + 1)) - 1)
    }

    /// The position of the first of all threads' `bits`.
    fn earliest(self, bits: u32) -> u32 {
        let own = select(bits == 0, NONE, self.first() + bits.trailing_zeros());
        block::reduce(own, ops::Min)
    }

    /// The position of the last of this thread's `bits`, or zero.
    fn latest(self, bits: u32) -> u32 {
        select(
            bits == 0,
            0,
            self.first() + (u32::BITS - 1) - (bits | 1).leading_zeros(),
        )
    }
}

#[kernel]
fn sort_short_segments<P: Rows>(
    items: P,
    len: usize,
    joins: Joins,
    compare: impl Compare<P::Row>,
    #[constant] shape: Shape,
) {
    let (room, first) = (Room::new(shape), shape.first() as usize);
    let mut start = grid::block_index() * shape.part;
    let mut left = shape.part.min(len - start) as u32;
    // SAFETY: `start` is below the length, and joined items exist.
    unsafe {
        // A second round is for a last segment that did not fit behind the others.
        while left > 0 {
            let bits = joins.from(start + first);
            let skipped = shape.earliest(shape.below(!bits & bits >> 1, left));
            if skipped == NONE {
                return;
            }
            (start, left) = (start + skipped as usize, left - skipped);

            let bits = joins.from(start + first);
            let taken = whole_segments(shape, bits, left);
            let own = shape.below(bits, taken);
            let len = block::reduce(shape.latest(own), ops::Max) + 1;
            room.sort(items.skip(start), len, own, compare);
            (start, left) = (start + taken as usize, left.saturating_sub(taken));
            block::sync();
        }
    }
}

/// The number of positions from a segment's start up to the first start at or past `wanted`; or if
/// those do not fit, up to the last start that does. Only segments that overlap leave neither.
#[device]
fn whole_segments(shape: Shape, joins: u32, wanted: u32) -> u32 {
    let capacity = shape.capacity() as u32;
    let starts = shape.below(!joins, capacity + 1);
    let early = shape.below(starts, wanted);
    let (late, last) = (
        shape.earliest(starts ^ early),
        block::reduce(shape.latest(early), ops::Max),
    );
    select(late != NONE, late, select(last > 0, last, capacity))
}
