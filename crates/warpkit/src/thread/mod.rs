//! The grouping of reductions and scans within one thread, on which warps, blocks and devices build.
//!
//! An absent item is `None`. Where presence is a constant, as it is in a full tile, the tracer
//! folds it away and only the operator is left.

pub mod merging;

use crate::{
    Combine, Integer, Unary, Value, device,
    lang::raw::{payload, present, select},
};

/// `op(a, b)`, or whichever of the two is present.
#[device]
#[inline(always)]
pub fn merge<T: Value>(a: Option<T>, b: Option<T>, op: impl Combine<T>) -> Option<T> {
    let value = if a.is_some() & b.is_some() {
        op(payload(a), payload(b))
    } else {
        select(a.is_some(), payload(a), payload(b))
    };
    present(a.is_some() | b.is_some(), value)
}

/// Puts the operator's identity, if it has one, in place of an absent item, so that nothing
/// downstream needs to ask.
#[device]
#[inline(always)]
pub fn fill_hole<T: Value, O: Combine<T>>(item: Option<T>, _op: O) -> Option<T> {
    match O::__IDENTITY {
        Some(identity) => Some(item.unwrap_or(identity)),
        None => item,
    }
}

/// Leaves in each register the total of the largest aligned block that ends there, and returns the
/// total of all.
#[device]
pub fn sweep_up<T: Value>(items: &mut [Option<T>], op: impl Combine<T>) -> Option<T> {
    #[unroll]
    for last in 0..items.len() {
        let mut width = 1;
        #[unroll]
        while last & width != 0 {
            items[last] = merge(items[last - width], items[last], op);
            width *= 2;
        }
    }
    let (mut total, mut end) = (None, items.len());
    #[unroll]
    while end > 0 {
        total = merge(items[end - 1], total, op);
        end &= end - 1;
    }
    total
}

/// Turns the result of [`sweep_up`] into each position's inclusive prefix, starting from `carry`.
#[device]
pub fn sweep_down<T: Value>(items: &mut [Option<T>], carry: Option<T>, op: impl Combine<T>) {
    #[unroll]
    for last in 0..items.len() {
        let block_start = last & (last + 1);
        let before = if block_start == 0 {
            carry
        } else {
            items[block_start - 1]
        };
        items[last] = merge(before, items[last], op);
    }
}

/// The first index from `low` on for which `holds` does not, or `high`. It holds for a leading part.
#[device]
#[inline(always)]
pub fn partition_point<P: Integer>(
    mut low: P,
    mut high: P,
    holds: impl Unary<P, Output = bool>,
) -> P {
    while low < high {
        let middle = low + (high - low) / (P::ONE + P::ONE);
        (low, high) = select(holds(middle), (middle + P::ONE, high), (low, middle));
    }
    low
}

/// How many indices from 0 on, and at most `most`, `holds` holds for. It is quick where they are few.
#[device]
#[inline(always)]
pub fn gallop<P: Integer>(most: P, holds: impl Unary<P, Output = bool>) -> P {
    let (mut low, mut probe) = (P::ZERO, P::ZERO);
    while probe < most && holds(probe) {
        low = probe + P::ONE;
        probe += low;
    }
    partition_point(low, probe.min(most), holds)
}
