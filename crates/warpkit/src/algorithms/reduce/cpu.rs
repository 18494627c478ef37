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
    let len = input.positions();
    // SAFETY: the range is the whole feed, and the span has one item.
    unsafe {
        let total = if len == 0 {
            None
        } else {
            total_in_parallel(input, 0..len, op)
        };
        result.start.write(0, finish(total));
    }
}

/// The two subtrees of a range of at least two positions.
fn halves(range: Range<usize>) -> [Range<usize>; 2] {
    let middle = range.start + (1 << (range.len() - 1).ilog2());
    [range.start..middle, middle..range.end]
}

/// # Safety
/// As for [`total`].
pub(in crate::algorithms) unsafe fn total_in_parallel<F: Feed>(
    input: F,
    range: Range<usize>,
    op: impl Combine<F::Element>,
) -> Option<F::Element> {
    if range.len() <= cpu::CHUNK {
        // SAFETY: the caller's promise.
        return unsafe { total(input, range, op) };
    }
    // SAFETY: each half is part of the range.
    let of = |half: &Range<usize>| unsafe { total_in_parallel(input, half.clone(), op) };
    let ([first, second], mut left, mut right) = (halves(range), None, None);
    cpu::join(&mut || left = of(&first), &mut || right = of(&second));
    merge(left, right, op)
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
            let fours: [T; LEAF / 4] = level_above(&pairs, op);
            let eights: [T; LEAF / 8] = level_above(&fours, op);
            let [a, b, c, d] = level_above(&eights, op);
            op(op(a, b), op(c, d))
        }
        _ => {
            let [left, right] = halves(range);
            op(pairwise(left, item, op), pairwise(right, item, op))
        }
    }
}

#[inline(always)]
fn level_above<T: Copy, const HALF: usize>(items: &[T], op: &impl Fn(T, T) -> T) -> [T; HALF] {
    std::array::from_fn(|at| op(items[2 * at], items[2 * at + 1]))
}
