//! Collectives and shared memory of a block, for use in a [`kernel`](crate::kernel).
//!
//! All threads of the block must reach the same call, and blocks may have any size. Collectives
//! find their own shared memory. Reductions and scans group their operands as the device-wide ones
//! do, by position alone. A `_partial` form takes the number of leading threads that hold an item;
//! its operator never sees the others.
//!
//! ```
//! use warpkit::prelude::*;
//!
//! #[kernel]
//! fn tour(input: &[u32], out: &mut [[u32; 5]]) {
//!     let me = block::thread_index();
//!     let staged = block::shared::<u32>(block::thread_count());
//!     staged[me] = input[me];
//!     block::sync();
//!     let mine = staged[staged.len() - 1 - me];
//!     out[me] = [
//!         mine,
//!         block::sum(mine),
//!         block::reduce_partial(mine, 2, ops::Min).unwrap_or(0),
//!         block::inclusive_scan(mine, ops::Add),
//!         block::exclusive_scan(mine, 100, ops::Add),
//!     ];
//! }
//!
//! let device = Device::auto()?;
//! let (input, mut out) = (device.upload(&[1, 2, 3])?, device.zeros(3)?);
//! tour(&input, &mut out).threads(3).launch()?;
//! assert_eq!(out.to_vec()?[1], [2, 6, 2, 5, 103]);
//! # warpkit::Result::<()>::Ok(())
//! ```

pub use crate::lang::hardware::{shared, sync_block as sync, thread_count, thread_index};
use crate::{
    Combine, Number, Value, device,
    lang::{hardware::scratch, raw::*},
    ops,
    thread::{fill_hole, sweep_down, sweep_up},
    warp::{
        self,
        butterfly::{Butterfly, LEVELS},
    },
};

/// The number of warps in a block, which is a constant.
#[device]
pub fn warp_count() -> usize {
    thread_count().div_ceil(warp::SIZE)
}

/// Gives every thread each warp's `total`, in registers.
#[device]
fn warp_totals<'a, T: Value>(total: Option<T>) -> &'a mut [Option<T>] {
    let totals = registers(total, warp_count());
    if warp_count() > 1 {
        let slots = scratch::<Option<T>>(warp_count());
        if warp::lane() == 0 {
            // SAFETY: there is a slot for each warp.
            unsafe { slots.write(warp::index(), total) };
        }
        sync();
        #[unroll]
        for at in 0..warp_count() {
            // SAFETY: as above.
            let theirs = unsafe { slots.read(at) };
            totals[at] = present(surely(total.is_some()) | theirs.is_some(), payload(theirs));
        }
    }
    totals
}

/// Gives every thread the combination of the values that are present, with holes where they are not.
#[device]
pub(crate) fn reduce_present<T: Value>(value: Option<T>, op: impl Combine<T>) -> Option<T> {
    sweep_up(warp_totals(Butterfly::new(value, LEVELS, op).total), op)
}

/// Gives every thread the sum of all threads' values.
#[device]
pub fn sum<T: Number>(value: T) -> T {
    payload(sweep_up(warp_totals(Some(warp::sum(value))), ops::Add))
}

/// Gives every thread the sum of the first `valid` threads' values.
#[device]
pub fn sum_partial<T: Number>(value: T, valid: usize) -> T {
    sum(select(thread_index() < valid, value, T::__NOTHING))
}

/// Gives every thread the combination of all threads' values, in thread order.
#[device]
pub fn reduce<T: Value>(value: T, op: impl Combine<T>) -> T {
    payload(reduce_present(Some(value), op))
}

/// Gives every thread the combination of the first `valid` threads' values, or `None` if that is zero.
#[device]
pub fn reduce_partial<T: Value>(value: T, valid: usize, op: impl Combine<T>) -> Option<T> {
    (valid > 0).then_some(payload(reduce_present(leading(value, valid, op), op)))
}

/// Combines `init` with the values of the threads before this one.
#[device]
pub fn exclusive_scan<T: Value>(value: T, init: T, op: impl Combine<T>) -> T {
    scan(Some(value), Some(init), false, op)
}

/// As [`exclusive_scan`], over the first `valid` threads. The others get unspecified values.
#[device]
pub fn exclusive_scan_partial<T: Value>(value: T, valid: usize, init: T, op: impl Combine<T>) -> T {
    scan(leading(value, valid, op), Some(init), false, op)
}

/// Combines the values of the threads up to and including this one.
#[device]
pub fn inclusive_scan<T: Value>(value: T, op: impl Combine<T>) -> T {
    scan(Some(value), fill_hole(None, op), true, op)
}

/// As [`inclusive_scan`], over the first `valid` threads. The others get unspecified values.
#[device]
pub fn inclusive_scan_partial<T: Value>(value: T, valid: usize, op: impl Combine<T>) -> T {
    scan(leading(value, valid, op), fill_hole(None, op), true, op)
}

#[device]
fn leading<T: Value>(value: T, valid: usize, op: impl Combine<T>) -> Option<T> {
    fill_hole(present(thread_index() < valid, value), op)
}

#[device]
fn scan<T: Value>(value: Option<T>, init: Option<T>, inclusive: bool, op: impl Combine<T>) -> T {
    let lanes = Butterfly::new(value, LEVELS, op);
    let prefixes = warp_totals(lanes.total);
    sweep_up(prefixes, op);
    sweep_down(prefixes, init, op);
    let (mut before, mut after) = (init, prefixes[0]);
    #[unroll]
    for at in 1..prefixes.len() {
        (before, after) = select(
            warp::index() == at,
            (prefixes[at - 1], prefixes[at]),
            (before, after),
        );
    }
    payload(if inclusive {
        warp::through(lanes, value, before, after, op)
    } else {
        lanes.before(before, op)
    })
}
