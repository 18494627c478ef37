//! Merges and set operations on the CPU.

use super::whole;
use crate::{
    Compare,
    device::cpu::{self, CHUNK},
    iter::{Feed, Room, Sink},
    thread::merging::{Cut, Keeps, RunPair, Sides},
};
use std::{hint::select_unpredictable, ops::Range};

pub(super) fn merge<
    A: Feed,
    B: Feed<Element = A::Element>,
    C: Compare<A::Element>,
    K: Sink<A::Element>,
>(
    ((left, right, compare), sink, room): ((A, B, C), K, Room),
) {
    let runs = whole(left, right, compare);
    // SAFETY: the sink has room for the items before this cut.
    unsafe { merge_into(runs.between(runs.start(), runs.cut(room.capacity)), sink, 0) };
    room.report(runs.len());
}

/// Puts the merge of `runs` into `sink` from `at` on. Whatever the comparator says, each item goes once.
///
/// # Safety
/// The sink has room for them, which no other thread uses meanwhile.
pub(in crate::algorithms) unsafe fn merge_into<S: Sides<usize>, C: Compare<S::Member>>(
    runs: RunPair<usize, S, C>,
    sink: impl Sink<S::Member>,
    mut at: usize,
) {
    let (
        Cut {
            mut left,
            mut right,
        },
        end,
    ) = (runs.start(), runs.end());
    // SAFETY: the caller's promise; the halves share no place, and no position passes its end.
    unsafe {
        if runs.len() > CHUNK {
            let (half, middle) = (runs.len() / 2, runs.cut(runs.len() / 2));
            return cpu::join(
                &mut || merge_into(runs.between(runs.start(), middle), sink, at),
                &mut || merge_into(runs.between(middle, end), sink, at + half),
            );
        }
        let copy = |on_right, from: Range<usize>, to: usize| {
            for done in 0..from.len() {
                sink.put(to + done, runs.member(on_right, from.start + done));
            }
        };
        // In a sort of falling input, whole runs change places.
        if left < end.left
            && right < end.right
            && runs.is_before(runs.member(true, end.right - 1), runs.member(false, left))
        {
            copy(true, right..end.right, at);
            (right, at) = (end.right, at + end.right - right);
        }
        while left < end.left && right < end.right {
            let (a, b) = (runs.member(false, left), runs.member(true, right));
            let takes_right = runs.is_before(b, a);
            sink.put(at, select_unpredictable(takes_right, b, a));
            (left, right, at) = (
                left + !takes_right as usize,
                right + takes_right as usize,
                at + 1,
            );
        }
        copy(false, left..end.left, at);
        copy(true, right..end.right, at);
    }
}

/// Counts what each chunk keeps, and then writes it. Even of unsorted input, it gives at most `most` items.
pub(super) fn combine_sets<
    A: Feed,
    B: Feed<Element = A::Element>,
    C: Compare<A::Element>,
    K: Sink<A::Element>,
>(
    ((left, right, compare), (sink, room), keeps, most): ((A, B, C), (K, Room), Keeps, usize),
) {
    let all = whole(left, right, compare);
    let counted = cpu::map_chunks(all.len(), |chunk: Range<usize>| {
        let (from, to) = (all.paired_cut(chunk.start, 1), all.paired_cut(chunk.end, 1));
        // SAFETY: a paired cut falls at most one item short, and a chunk is not empty.
        let (runs, mut count) = (unsafe { all.between(from, to) }, 0);
        walk(runs, keeps, |is_kept, _| count += is_kept as usize);
        (runs, count)
    });
    let mut total = 0;
    let chunks: Vec<_> = (counted.into_iter())
        .map(|(runs, count)| {
            total += count;
            (runs, total - count..room.capacity.min(most).min(total))
        })
        .collect();
    cpu::for_each_chunk(all.len(), &|chunk| {
        // The range also stops a comparator that answers differently the second time.
        let (runs, mut places) = chunks[chunk.start / CHUNK].clone();
        walk(runs, keeps, |is_kept, item| {
            if is_kept && let Some(at) = places.next() {
                // SAFETY: `at` is below the sink's length, and belongs to this chunk alone.
                unsafe { sink.put(at, item) };
            }
        });
    });
    room.report(total.min(most));
}

/// Calls `visit` on each item with no partner and on the left of each pair, with whether it is kept.
#[inline(always)]
fn walk<S: Sides<usize>, C: Compare<S::Member>>(
    runs: RunPair<usize, S, C>,
    keeps: Keeps,
    mut visit: impl FnMut(bool, S::Member),
) {
    let (
        Cut {
            mut left,
            mut right,
        },
        end,
    ) = (runs.start(), runs.end());
    // SAFETY: no position passes its end.
    unsafe {
        while left < end.left && right < end.right {
            let (a, b) = (runs.member(false, left), runs.member(true, right));
            let only_left = runs.is_before(a, b);
            let only_right = !only_left & runs.is_before(b, a);
            visit(
                keeps.wants(only_left, only_right),
                select_unpredictable(only_right, b, a),
            );
            (left, right) = (left + !only_right as usize, right + !only_left as usize);
        }
        if keeps.left {
            (left..end.left).for_each(|at| visit(true, runs.member(false, at)));
        }
        if keeps.right {
            (right..end.right).for_each(|at| visit(true, runs.member(true, at)));
        }
    }
}
