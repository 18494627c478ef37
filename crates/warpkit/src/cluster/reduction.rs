//! Reductions over all threads of a cluster.

use super::{block_count, block_index, farewell::end_together, sync, thread_index};
use crate::{
    Combine, Number, Value, block, device,
    lang::{hardware::shared_ptr, raw::*},
    ops,
    sync::{cluster::in_block, ending::Lasting},
    thread::sweep_up,
};

/// Gives every thread the combination of all the cluster's values, in thread order.
///
/// Each block reduces as [`block::reduce`] does, and the blocks' totals then combine in the same way:
/// 2i with 2i + 1, level by level. So if a block's size is a power of two, the grouping depends on
/// positions alone, and is that of a device-wide reduction.
///
/// ```
/// use warpkit::{cluster, prelude::*};
///
/// #[kernel]
/// fn tour(out: &mut [[u32; 4]]) {
///     let mine = cluster::thread_index() as u32;
///     out[cluster::thread_index()] = [
///         cluster::reduce(mine, ops::Max),
///         cluster::reduce_partial(mine, 40, ops::Max).unwrap_or(0),
///         cluster::sum(mine),
///         cluster::sum_partial(mine, 5),
///     ];
/// }
///
/// let device = Device::auto()?;
/// let (blocks, mut out) = (if device.has_clusters() { 2 } else { 1 }, device.zeros(64)?);
/// tour(&mut out).blocks(blocks).cluster(blocks).threads(64 / blocks).launch()?;
/// assert_eq!(out.to_vec()?, [[63, 39, 2016, 10]; 64]);
/// # warpkit::Result::<()>::Ok(())
/// ```
#[device]
#[track_caller]
pub fn reduce<T: Value>(value: T, op: impl Combine<T>) -> T {
    across_blocks(block::reduce(value, op), usize::MAX, op)
}

/// Gives every thread the combination of the first `valid` threads' values, or `None` if that is
/// zero. The operator never sees the others. See [`reduce`] for the grouping and an example.
#[device]
#[track_caller]
pub fn reduce_partial<T: Value>(value: T, valid: usize, op: impl Combine<T>) -> Option<T> {
    let valid_here = valid.saturating_sub(block_index() * block::thread_count());
    let total = block::reduce_partial(value, valid_here.min(block::thread_count()), op);
    (valid > 0).then_some(across_blocks(payload(total), valid, op))
}

/// Gives every thread the sum of all the cluster's values. See [`reduce`] for the grouping and an example.
#[device]
#[track_caller]
pub fn sum<T: Number>(value: T) -> T {
    across_blocks(block::sum(value), usize::MAX, ops::Add)
}

/// Gives every thread the sum of the first `valid` threads' values. See [`reduce`] for the grouping
/// and an example.
#[device]
#[track_caller]
pub fn sum_partial<T: Number>(value: T, valid: usize) -> T {
    sum(select(thread_index() < valid, value, T::__NOTHING))
}

/// Combines the `total` of each block that holds one of the first `valid` threads.
#[device]
#[track_caller]
fn across_blocks<T: Value>(total: T, valid: usize, op: impl Combine<T>) -> T {
    if block_count() == 1 {
        return total;
    }
    end_together();
    // The next barrier of the cluster shows that a slot has been read. A loop may come back here
    // before that, so it takes turns with two.
    let (slots, turn) = (shared_ptr::<T>(2), Lasting::new());
    let (slot, totals) = (
        slots.add(turn.get() as usize),
        registers(None, block_count()),
    );
    turn.set(turn.get() ^ 1);
    if block::thread_index() == 0 {
        // SAFETY: it is one of the two.
        unsafe { slot.write(0, total) };
    }
    sync();
    #[unroll]
    for rank in 0..block_count() {
        // SAFETY: the barrier shows that the block has started, and it ends no sooner than this one.
        let theirs = unsafe { in_block(slot, rank as u32).read(0) };
        totals[rank] = present(rank * block::thread_count() < valid, theirs);
    }
    payload(sweep_up(totals, op))
}
