//! Reductions on the CPU.

use crate::{
    Combine, Unary, Value,
    device::cpu,
    iter::Feed,
    lang::raw::payload,
    memory::SpanMut,
    thread::{fill_hole, merge},
};
use std::ops::Range;

/// Items that are combined level by level in an array, which the compiler can vectorise.
const LEAF: usize = 64;

pub(super) fn reduce<F: Feed, O: Combine<F::Element>, E: Unary<Option<F::Element>>>(
    (input, op, finish, result): (F, O, E, SpanMut<E::Output>),
) {
    // SAFETY: a chunk lies below the feed's length.
    let totals = cpu::map_chunks(input.positions(), |chunk| unsafe {
        total(input, chunk, op)
    });
    let total = (!totals.is_empty())
        .then(|| pairwise(0..totals.len(), &|at| totals[at], &|a, b| merge(a, b, op)));
    // SAFETY: the span has one item.
    unsafe { result.start.write(0, finish(total.flatten())) };
}

/// The reduction of some positions, as if they started at 0.
///
/// # Safety
/// The range is not empty, and lies below the feed's length.
pub(in crate::algorithms) unsafe fn total<F: Feed, O: Combine<F::Element>>(
    input: F,
    range: Range<usize>,
    op: O,
) -> Option<F::Element> {
    // SAFETY: the caller's promise.
    let item = move |at| fill_hole(unsafe { input.element(at) }, op);
    match O::__IDENTITY {
        None if F::HOLES => pairwise(range, &item, &|a, b| merge(a, b, op)),
        // Starting from the identity keeps the compiler's vectors aligned.
        Some(identity) if O::__ANY_ORDER => {
            Some(range.fold(identity, |total, at| op(total, payload(item(at)))))
        }
        None if O::__ANY_ORDER => range.map(|at| payload(item(at))).reduce(&*op),
        _ => Some(pairwise(range, &|at| payload(item(at)), &|a, b| op(a, b))),
    }
}

fn pairwise<T: Value>(
    range: Range<usize>,
    item: &impl Fn(usize) -> T,
    op: &impl Fn(T, T) -> T,
) -> T {
    match range.len() {
        1 => item(range.start),
        LEAF => {
            let pairs: [T; LEAF / 2] = std::array::from_fn(|at| {
                op(item(range.start + 2 * at), item(range.start + 2 * at + 1))
            });
            let fours: [T; LEAF / 4] = halve(&pairs, op);
            let eights: [T; LEAF / 8] = halve(&fours, op);
            let [a, b, c, d] = halve(&eights, op);
            op(op(a, b), op(c, d))
        }
        len => {
            let middle = range.start + len.next_power_of_two() / 2;
            op(
                pairwise(range.start..middle, item, op),
                pairwise(middle..range.end, item, op),
            )
        }
    }
}

#[inline(always)]
fn halve<T: Copy, const HALF: usize>(items: &[T], op: &impl Fn(T, T) -> T) -> [T; HALF] {
    std::array::from_fn(|at| op(items[2 * at], items[2 * at + 1]))
}
