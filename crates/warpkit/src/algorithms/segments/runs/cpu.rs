//! Reducing runs on the CPU: what each chunk leaves to the next, then each chunk's runs.

use super::{Progress, Run};
use crate::{
    Combine, Value,
    device::cpu::{self, CHUNK},
    iter::{Feed, Room, Sink},
    lang::raw::payload,
    thread::merge,
};
use std::ops::Range;

pub(super) fn reduce<A: Value, F: Feed<Element = (bool, A)>, O: Combine<A>, K: Sink<Run<A>>>(
    (input, op, sink, room): (F, O, K, Room),
) {
    let len = input.positions();
    // SAFETY: a chunk lies below the feed's length.
    let of_chunk = |chunk| unsafe { advance(input, chunk, Progress::nothing(), op, |_, _| ()) };
    let mut before = vec![Progress::nothing()];
    for chunk in cpu::map_chunks(len, of_chunk) {
        before.push(before[before.len() - 1].then(chunk, op));
    }
    cpu::for_each_chunk(len, &|chunk| {
        let index = chunk.start / CHUNK;
        // The bound also stops an operator that answers differently the second time.
        let end = before[index + 1].runs.min(room.capacity);
        // SAFETY: as above; and `at` is below the sink's length, and belongs to this chunk alone.
        unsafe {
            advance(input, chunk, before[index], op, |at, run| {
                if at < end {
                    sink.put(at, run);
                }
            })
        };
    });
    room.report(before[before.len() - 1].runs);
}

/// # Safety
/// The range lies below the feed's length.
#[inline(always)]
unsafe fn advance<A: Value>(
    input: impl Feed<Element = (bool, A)>,
    range: Range<usize>,
    mut progress: Progress<A>,
    op: impl Combine<A>,
    put: impl Fn(usize, Run<A>),
) -> Progress<A> {
    for at in range {
        // SAFETY: the caller's promise.
        let (is_last, item) = payload(unsafe { input.element(at) });
        progress.open = merge(progress.open, Some(item), op);
        if is_last {
            let (start, end, total) = (progress.end, at + 1, payload(progress.open.take()));
            put(progress.runs, Run { start, end, total });
            (progress.runs, progress.end) = (progress.runs + 1, end);
        }
    }
    progress
}
