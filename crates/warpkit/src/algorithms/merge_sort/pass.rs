//! One pass of the merge sort, which turns each group of sorted runs into one.
//!
//! One kernel finds where each tile of the output starts in each run. In the next, a block brings
//! those pieces into shared memory and merges them in pairs, level by level.
//!
//! A comparator that lies can make shares overlap, which would lose items. A pass that sees this
//! fails, later passes do nothing, and the result is that pass's input.

use crate::{
    Atomic, Compare, Value, block, device, grid,
    iter::{Feed, Sink},
    kernel,
    lang::{hardware::shared_ptr, order::Verdict, raw::*},
    memory::{Span, SpanMut},
    thread::merging::{Cut, RunPair},
    tile::{MergeShape, MergeTile},
};
use std::sync::atomic::Ordering::Relaxed;

#[derive(Clone, Copy, Value)]
pub(super) struct Pass {
    /// From 1 on.
    pub number: u32,
    /// The length of a run of its input, in tiles.
    pub run_tiles: usize,
    /// One item: the length of the input.
    pub len: Span<usize>,
    /// For each tile, where it starts in each run of its group.
    pub cuts: SpanMut<usize>,
    /// One item: the number of the pass that failed, or 0. The first pass clears it.
    pub failed: Span<Atomic<u32>>,
}

#[device]
impl Pass {
    fn len(self) -> usize {
        // SAFETY: the span has an item.
        unsafe { self.len.start.read(0) }
    }

    fn set_failed(self, number: u32) {
        // SAFETY: the span has an item.
        unsafe { self.failed.start.get(0) }.store(number, Relaxed);
    }

    fn follows_a_failure(self) -> bool {
        // SAFETY: the span has an item.
        let failed = unsafe { self.failed.start.get(0) }.load(Relaxed);
        (failed != 0) & (failed != self.number)
    }

    /// The first tile of the group that `tile` is in. There are fewer than 2^31 tiles.
    fn group_of(self, tile: usize, shape: MergeShape) -> usize {
        let group_tiles = (self.run_tiles * shape.ways).min(1 << 31) as u32;
        tile - (tile as u32 % group_tiles) as usize
    }

    /// Where run `way` of a group starts, in an input of `len` items.
    fn run_start(self, group: usize, way: usize, len: usize, shape: MergeShape) -> usize {
        ((group + way * self.run_tiles) * shape.items).min(len)
    }
}

/// A thread finds the start of one tile, by steps of halving size.
///
/// Of the items one step ahead in each run, the least has at most `ways * (step - 1)` others before
/// it. While more than that remain to be passed, its run can take the step.
#[kernel]
pub(super) fn cut_runs<F: Feed>(
    input: F,
    compare: impl Compare<F::Element>,
    pass: Pass,
    #[constant] shape: MergeShape,
) {
    let (tile, len, ways) = (grid::thread_index(), pass.len(), shape.ways);
    if (pass.number == 1) & (tile == 0) {
        pass.set_failed(0);
    }
    if tile * shape.items >= len || (pass.number > 1 && pass.follows_a_failure()) {
        return;
    }
    let group = pass.group_of(tile, shape);
    let (cuts, ends, ahead) = (
        registers(0, ways),
        registers(0, ways),
        registers(zeroed(), ways),
    );
    #[unroll]
    for way in 0..ways {
        cuts[way] = pass.run_start(group, way, len, shape);
        ends[way] = pass.run_start(group, way + 1, len, shape);
    }

    let mut remaining = (tile - group) * shape.items;
    let mut step = 1usize << (remaining / ways).max(1).ilog2();
    while remaining > 0 {
        #[unroll]
        for way in 0..ways {
            // SAFETY: the position is below the length.
            ahead[way] = payload(unsafe { input.element((cuts[way] + step).min(len) - 1) });
        }
        while remaining > ways * (step - 1) {
            // More items than remain are left in the runs, so one of them has room for a step.
            let (mut best, mut least, mut cut) = (ways as u32, ahead[0], 0);
            #[unroll]
            for way in 0..ways {
                if cuts[way] + step <= ends[way]
                    && (best == ways as u32 || compare(ahead[way], least).is_before())
                {
                    (best, least, cut) = (way as u32, ahead[way], cuts[way] + step);
                }
            }
            remaining -= step;
            if remaining > ways * (step - 1) {
                // SAFETY: as above.
                least = payload(unsafe { input.element((cut + step).min(len) - 1) });
            }
            #[unroll]
            for way in 0..ways {
                (cuts[way], ahead[way]) =
                    select(best == way as u32, (cut, least), (cuts[way], ahead[way]));
            }
        }
        step /= 2;
    }
    // SAFETY: there are cuts for each tile.
    unsafe { pass.cuts.start.write_run(tile * ways, cuts, true) };
}

#[kernel]
pub(super) fn merge_runs<F: Feed, K: Sink<F::Element>>(
    input: F,
    sink: K,
    compare: impl Compare<F::Element>,
    pass: Pass,
    #[constant] shape: MergeShape,
) {
    let (index, len, ways) = (grid::block_index(), pass.len(), shape.ways);
    let (start, group) = (index * shape.items, pass.group_of(index, shape));
    if (start >= len) | pass.follows_a_failure() {
        return;
    }
    let (from, to) = (registers(0, ways), registers(0, ways));
    #[unroll]
    for way in 0..ways {
        to[way] = pass.run_start(group, way + 1, len, shape);
    }
    // SAFETY: this tile has cuts, and so has the next unless the group ends here.
    unsafe {
        pass.cuts.start.read_run(index * ways, from, true);
        if start + shape.items < to[ways - 1] {
            pass.cuts.start.read_run((index + 1) * ways, to, true);
        }
    }
    let mut cuts_cross = false;
    #[unroll]
    for way in 0..ways {
        cuts_cross |= to[way] < from[way];
    }
    if cuts_cross {
        pass.set_failed(pass.number);
        return;
    }

    let (mut tile, pieces) = (MergeTile::new(shape), registers((0, 0), ways));
    // SAFETY: cuts that do not cross have a tile's items between them.
    unsafe {
        #[unroll]
        for way in 0..ways {
            let len = (to[way] - from[way]) as u32;
            let place = tile.load(input, from[way], len);
            pieces[way] = (place, place + len);
        }
        tile.wait();
        #[unroll]
        for level in 0..ways.ilog2() {
            if !merge_pairs(
                tile,
                &mut pieces[..ways >> level],
                shape.per_thread,
                compare,
            ) {
                pass.set_failed(pass.number);
            }
        }
        tile.store(sink, start, pieces[0].1);
    }
}

/// Merges each two of the `pieces`, each of which is a start and an end, and leaves the results in
/// the first half. Says whether this thread's share ended where the next one's began.
///
/// # Safety
/// The pieces, and the place after each, are written. The tile's shape has `per_thread`, and at
/// least as many ways as there are pieces.
#[device]
unsafe fn merge_pairs<T: Value>(
    tile: MergeTile<T>,
    pieces: &mut [(u32, u32)],
    per_thread: usize,
    compare: impl Compare<T>,
) -> bool {
    let (share, left_starts) = (
        registers(zeroed(), per_thread),
        shared_ptr::<u32>(block::thread_count()),
    );
    // Each result starts with the share of a thread.
    let (mut mine, mut place) = ((pieces[0], pieces[1], 0), 0u32);
    #[unroll]
    for pair in 0..pieces.len() / 2 {
        let (left, right) = (pieces[2 * pair], pieces[2 * pair + 1]);
        mine = select(tile.first() >= place, (left, right, place), mine);
        pieces[pair] = (place, place + (left.1 - left.0) + (right.1 - right.0));
        place = pieces[pair].1.next_multiple_of(per_thread as u32);
    }
    let ((left, right, _), rank) = (mine, tile.first() - mine.2);
    // SAFETY: the caller's promise. A thread that does not end a merge has another after it.
    unsafe {
        let runs = RunPair::new(
            tile.items,
            Cut::new(left.0, right.0),
            Cut::new(left.1, right.1),
            compare,
        );
        let from = runs.cut(rank);
        let reached = runs.merge_from(from, share);
        left_starts.write(block::thread_index(), from.left);
        block::sync();
        let meets = rank + per_thread as u32 >= runs.len()
            || left_starts.read(block::thread_index() + 1) == reached;
        tile.replace(share);
        meets
    }
}

/// If one of the `passes` failed while the items lay in `spare`, copies them to `sink`.
#[kernel]
pub(super) fn recover<F: Feed, K: Sink<F::Element>>(
    spare: F,
    sink: K,
    len: Span<usize>,
    failed: Span<Atomic<u32>>,
    passes: u32,
) {
    // SAFETY: both spans have an item, and the feed and the sink have that length.
    unsafe {
        let failed = failed.start.get(0).load(Relaxed);
        // The last pass reads the spare memory.
        if failed != 0 && (passes - failed).is_multiple_of(2) {
            for at in (grid::thread_index()..len.start.read(0)).step_by(grid::thread_count()) {
                sink.put(at, payload(spare.element(at)));
            }
        }
    }
}
