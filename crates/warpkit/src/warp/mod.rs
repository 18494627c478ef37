//! Collectives of the 32 lanes of a warp, for use in a [`kernel`](crate::kernel).
//!
//! All lanes of the warp must reach the same call. Reductions and scans group their operands as
//! the device-wide ones do, by position alone. A `_partial` form takes the number of leading lanes
//! that hold an item; its operator never sees the others.
//!
//! ```
//! use warpkit::prelude::*;
//!
//! #[kernel]
//! fn tour(out: &mut [[u32; 6]]) {
//!     let mine = warp::lane() as u32;
//!     out[warp::lane()] = [
//!         warp::shuffle(mine, 7) + warp::shuffle_xor(mine, 1),
//!         warp::shuffle_up(mine, 1) + warp::shuffle_down(mine, 1),
//!         warp::ballot(mine < 3),
//!         warp::sum(mine),
//!         warp::inclusive_scan(mine, ops::Add) + warp::exclusive_scan(mine, 100, ops::Add),
//!         warp::reduce_partial(mine, 5, ops::Max).unwrap_or(0),
//!     ];
//!     warp::sync();
//! }
//!
//! let mut out = Device::auto()?.zeros(warp::SIZE)?;
//! tour(&mut out).threads(warp::SIZE).launch()?;
//! assert_eq!(out.to_vec()?[2], [7 + 3, 1 + 3, 0b111, 496, 3 + 101, 4]);
//! # warpkit::Result::<()>::Ok(())
//! ```

pub(crate) mod butterfly;

pub use crate::lang::hardware::{ballot, sync_warp as sync};
use crate::{
    Combine, Number, Value, device,
    lang::{
        hardware::{self, thread_count, thread_index},
        raw::*,
    },
    ops,
    thread::{fill_hole, merge},
};
use butterfly::{Butterfly, LEVELS};
use warpkit_ir::Shuffle;

/// The lanes of a warp.
pub const SIZE: usize = warpkit_ir::WARP;

/// This thread's index in its warp.
#[device]
#[track_caller]
pub fn lane() -> usize {
    thread_index() % SIZE
}

/// This warp's index in its block.
#[device]
#[track_caller]
pub fn index() -> usize {
    thread_index() / SIZE
}

/// The lanes that this warp has: fewer than [`SIZE`] only at the end of a block.
#[device]
pub(crate) fn lane_count() -> usize {
    if thread_count().is_multiple_of(SIZE) {
        SIZE
    } else {
        SIZE.min(thread_count() - index() * SIZE)
    }
}

/// The `value` of lane `from % 32`.
#[device]
#[track_caller]
pub fn shuffle<T: Value>(value: T, from: usize) -> T {
    hardware::shuffle(Shuffle::Index, value, from as u32)
}

/// The `value` of the lane `by % 32` below, or this lane's own if there is none.
#[device]
#[track_caller]
pub fn shuffle_up<T: Value>(value: T, by: usize) -> T {
    hardware::shuffle(Shuffle::Up, value, by as u32)
}

/// The `value` of the lane `by % 32` above, or this lane's own if that would be past lane 31.
#[device]
#[track_caller]
pub fn shuffle_down<T: Value>(value: T, by: usize) -> T {
    hardware::shuffle(Shuffle::Down, value, by as u32)
}

/// The `value` of lane `lane() ^ (mask % 32)`.
#[device]
#[track_caller]
pub fn shuffle_xor<T: Value>(value: T, mask: usize) -> T {
    hardware::shuffle(Shuffle::Xor, value, mask as u32)
}

/// Gives every lane the sum of all lanes' values.
#[device]
pub fn sum<T: Number>(value: T) -> T {
    if const { size_of::<T>() == 4 && !T::__FACTS.has_float } && hardware::has_hopper() {
        return from_words(&[hardware::warp_sum(to_words(value)[0])][..]);
    }
    reduce(value, ops::Add)
}

/// Gives every lane the sum of the first `valid` lanes' values.
#[device]
pub fn sum_partial<T: Number>(value: T, valid: usize) -> T {
    sum(select(lane() < valid, value, T::__NOTHING))
}

/// Gives every lane the combination of all lanes' values, in lane order.
#[device]
pub fn reduce<T: Value>(value: T, op: impl Combine<T>) -> T {
    payload(Butterfly::new(Some(value), LEVELS, op).total)
}

/// Gives every lane the combination of the first `valid` lanes' values, or `None` if that is zero.
#[device]
pub fn reduce_partial<T: Value>(value: T, valid: usize, op: impl Combine<T>) -> Option<T> {
    let total = Butterfly::new(fill_hole(present(lane() < valid, value), op), LEVELS, op).total;
    (valid > 0).then_some(payload(total))
}

/// Combines `init` with the values of the lanes below this one.
#[device]
pub fn exclusive_scan<T: Value>(value: T, init: T, op: impl Combine<T>) -> T {
    payload(Butterfly::new(Some(value), LEVELS, op).before(Some(init), op))
}

/// As [`exclusive_scan`], over the first `valid` lanes. The others get unspecified values.
#[device]
pub fn exclusive_scan_partial<T: Value>(value: T, valid: usize, init: T, op: impl Combine<T>) -> T {
    let value = fill_hole(present(lane() < valid, value), op);
    payload(Butterfly::new(value, LEVELS, op).before(Some(init), op))
}

/// Combines the values of the lanes up to and including this one.
#[device]
pub fn inclusive_scan<T: Value>(value: T, op: impl Combine<T>) -> T {
    inclusive_scan_present(Some(value), op)
}

/// As [`inclusive_scan`], over the first `valid` lanes. The others get unspecified values.
#[device]
pub fn inclusive_scan_partial<T: Value>(value: T, valid: usize, op: impl Combine<T>) -> T {
    inclusive_scan_present(fill_hole(present(lane() < valid, value), op), op)
}

#[device]
fn inclusive_scan_present<T: Value, O: Combine<T>>(mut value: Option<T>, op: O) -> T {
    if O::__ANY_ORDER {
        #[unroll]
        for level in 0..LEVELS {
            let below = shuffle_up(value, 1 << level);
            value = merge(
                present(below.is_some() & (lane() >= 1 << level), payload(below)),
                value,
                op,
            );
        }
        return payload(value);
    }
    let lanes = Butterfly::new(value, LEVELS, op);
    payload(through(lanes, value, fill_hole(None, op), lanes.total, op))
}

/// The prefix through this lane, given those before and after the warp.
#[device]
pub(crate) fn through<T: Value>(
    lanes: Butterfly<T>,
    value: Option<T>,
    before: Option<T>,
    after: Option<T>,
    op: impl Combine<T>,
) -> Option<T> {
    // The aligned block that ends at this lane, and the prefix before that block.
    let (mut block, mut rest) = (value, lanes);
    let closed = (!lane() as u32).trailing_zeros();
    #[unroll]
    for level in 0..LEVELS {
        let sibling = lanes.siblings[level as usize];
        block = merge(
            present(sibling.is_some() & (level < closed), payload(sibling)),
            block,
            op,
        );
        rest.siblings[level as usize] =
            present(sibling.is_some() & (level >= closed), payload(sibling));
    }
    if lane() == SIZE - 1 {
        after
    } else {
        merge(rest.before(before, op), block, op)
    }
}
