//! Scans of one value from each thread.

use super::team::BLOCK;
use crate::{
    Combine, Value, device,
    lang::raw::*,
    thread::fill_hole,
    warp::{WARP, butterfly::Butterfly, example::each_thread},
};

/// Combines the values of the threads up to and including this one.
#[doc = each_thread!("[1, 2, 3, 4]" => "u32" "[1, 3, 6, 10]": = "block::inclusive_scan(mine, ops::Add)")]
#[device]
pub fn inclusive_scan<T: Value>(value: T, op: impl Combine<T>) -> T {
    scan(Some(value), None, true, op).0
}

/// As [`inclusive_scan`], over the first `valid` threads. The others get unspecified values.
#[doc = each_thread!("[1, 2, 3, 4]" => "u32" "[1, 3, 0, 0]": "let prefix = block::inclusive_scan_partial(mine, 2, ops::Add);"; = "if me < 2 { prefix } else { 0 }")]
#[device]
pub fn inclusive_scan_partial<T: Value>(value: T, valid: usize, op: impl Combine<T>) -> T {
    scan(BLOCK.leading(value, valid, op), None, true, op).0
}

/// As [`inclusive_scan`], starting from `carry`. That must be the same in all threads, and is then
/// combined with their total, ready for the next call.
#[doc = each_thread!("[1, 2, 3, 4]" => "(u32, u32)" "[(101, 110), (103, 110), (106, 110), (110, 110)]": "let mut carry = 100;"; = "(block::inclusive_scan_with(mine, &mut carry, ops::Add), carry)")]
#[device]
pub fn inclusive_scan_with<T: Value>(value: T, carry: &mut T, op: impl Combine<T>) -> T {
    scan_with(value, carry, true, op)
}

/// Combines `init` with the values of the threads before this one.
#[doc = each_thread!("[1, 2, 3, 4]" => "u32" "[0, 1, 3, 6]": = "block::exclusive_scan(mine, 0, ops::Add)")]
#[device]
pub fn exclusive_scan<T: Value>(value: T, init: T, op: impl Combine<T>) -> T {
    scan(Some(value), Some(init), false, op).0
}

/// As [`exclusive_scan`], over the first `valid` threads. The others get unspecified values.
#[doc = each_thread!("[1, 2, 3, 4]" => "u32" "[5, 6, 8, 0]": "let prefix = block::exclusive_scan_partial(mine, 3, 5, ops::Add);"; = "if me < 3 { prefix } else { 0 }")]
#[device]
pub fn exclusive_scan_partial<T: Value>(value: T, valid: usize, init: T, op: impl Combine<T>) -> T {
    scan(BLOCK.leading(value, valid, op), Some(init), false, op).0
}

/// As [`exclusive_scan`], starting from `carry`. That must be the same in all threads, and is then
/// combined with their total, ready for the next call.
#[doc = each_thread!("[1, 2, 3, 4]" => "(u32, u32)" "[(0, 10), (1, 10), (3, 10), (6, 10)]": "let mut total = 0;"; = "(block::exclusive_scan_with(mine, &mut total, ops::Add), total)")]
#[device]
pub fn exclusive_scan_with<T: Value>(value: T, carry: &mut T, op: impl Combine<T>) -> T {
    scan_with(value, carry, false, op)
}

#[device]
fn scan_with<T: Value>(value: T, carry: &mut T, inclusive: bool, op: impl Combine<T>) -> T {
    let (prefix, end) = scan(Some(value), Some(*carry), inclusive, op);
    *carry = end;
    prefix
}

/// This thread's prefix, and the one after the block.
#[device]
fn scan<T: Value>(
    value: Option<T>,
    init: Option<T>,
    inclusive: bool,
    op: impl Combine<T>,
) -> (T, T) {
    let lanes = Butterfly::over(WARP, value, op);
    let prefixes = BLOCK.warp_prefixes(lanes.total, fill_hole(init, op), inclusive, op);
    let prefix = if inclusive {
        lanes.through(prefixes.before, prefixes.after, op)
    } else {
        lanes.before(prefixes.before, op)
    };
    (payload(prefix), payload(prefixes.end))
}
