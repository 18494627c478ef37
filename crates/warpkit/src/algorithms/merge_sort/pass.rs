//! One pass of the merge sort, which turns each group of sorted runs into one.
//!
//! One kernel finds where each tile of the output starts in each run. In the next, a block brings
//! those pieces into shared memory and merges them in pairs, level by level.
//!
//! A comparator that lies can make shares overlap, which would lose items. A pass that sees this
//! fails, later passes do nothing, and the result is that pass's input.

use super::cuts;
use crate::{
    Atomic, Compare, Result, Value, block, device,
    device::Job,
    grid,
    iter::{Feed, Sink},
    kernel,
    lang::{Argument, Ptr, hardware::shared_ptr, raw::*},
    memory::{Span, SpanMut},
    thread::merging::{Cut, RunPair},
    tile::{MergeShape, MergeTile},
};
use std::sync::atomic::Ordering::Relaxed;

/// Items that are sorted on their own.
#[derive(Clone, Copy, Value)]
pub(crate) struct Sequence {
    pub start: usize,
    pub len: usize,
    pub first_tile: usize,
    /// The number of the pass that failed, or 0. The first pass clears it.
    pub failed: Ptr<Atomic<u32>>,
}

/// What the tiles of a pass belong to.
#[device]
pub(crate) trait Sequences: Argument {
    /// `None` if the tile has no part in a pass over runs of `run_items`.
    fn owner(self, tile: usize, run_items: usize) -> Option<Sequence>;
}

/// All of the input. Each span has one item.
#[derive(Clone, Copy, Value)]
pub(super) struct Whole {
    pub len: Span<usize>,
    pub failed: Span<Atomic<u32>>,
}

#[device]
impl Sequences for Whole {
    fn owner(self, _tile: usize, _run_items: usize) -> Option<Sequence> {
        Some(Sequence {
            start: 0,
            // SAFETY: the span has an item.
            len: unsafe { self.len.start.read(0) },
            first_tile: 0,
            failed: self.failed.start,
        })
    }
}

#[device]
impl Sequence {
    pub(super) fn set_failed(self, number: u32) {
        // SAFETY: each sequence has this word.
        unsafe { self.failed.get(0) }.store(number, Relaxed);
    }

    pub(super) fn failed_before(self, number: u32) -> bool {
        // SAFETY: each sequence has this word.
        let failed = unsafe { self.failed.get(0) }.load(Relaxed);
        (failed != 0) & (failed != number)
    }
}

#[derive(Clone, Copy, Value)]
pub(crate) struct Pass<S> {
    /// From 1 on.
    pub number: u32,
    /// The length of a run of its input, in tiles.
    pub run_tiles: usize,
    pub sequences: S,
    /// For each tile, where it starts in each run of its group.
    pub cuts: SpanMut<usize>,
}

impl<S: Sequences> Pass<S> {
    /// Enqueues this pass over at most so many `tiles`, and becomes the next.
    pub fn enqueue<F: Feed>(
        &mut self,
        job: &Job,
        (input, sink): (F, impl Sink<F::Element>),
        compare: impl Compare<F::Element>,
        shape: MergeShape,
        tiles: usize,
    ) -> Result<()> {
        cuts::enqueue(job, input, compare, *self, (shape, tiles))?;
        let mut merges = merge_runs(input, sink, compare, *self, shape);
        // More blocks that start early crowd onto the multiprocessors that earlier passes have left free.
        if tiles <= job.stream().multiprocessors() * 3 / 4 {
            merges = merges.starting_early();
        }
        (self.number, self.run_tiles) = (self.number + 1, self.run_tiles * shape.ways);
        shape.launch(merges, tiles * shape.items, job)
    }
}

#[device]
impl<S: Sequences> Pass<S> {
    pub(super) fn owner(self, tile: usize, shape: MergeShape) -> Option<Sequence> {
        self.sequences.owner(tile, self.run_tiles * shape.items)
    }

    /// The first tile of the group that `tile` is in. There are fewer than 2^31 tiles.
    pub(super) fn group_of(self, tile: usize, shape: MergeShape) -> usize {
        let group_tiles = (self.run_tiles * shape.ways).min(1 << 31) as u32;
        tile - (tile as u32 % group_tiles) as usize
    }

    /// Where run `way` of a group starts, in a sequence of `len` items.
    pub(super) fn run_start(
        self,
        group: usize,
        way: usize,
        len: usize,
        shape: MergeShape,
    ) -> usize {
        ((group + way * self.run_tiles) * shape.items).min(len)
    }
}

#[kernel]
fn merge_runs<F: Feed, K: Sink<F::Element>>(
    input: F,
    sink: K,
    compare: impl Compare<F::Element>,
    pass: Pass<impl Sequences>,
    #[constant] shape: MergeShape,
) {
    let Some(sequence) = pass.owner(grid::block_index(), shape) else {
        return;
    };
    let (index, len, ways) = (grid::block_index(), sequence.len, shape.ways);
    let own = index - sequence.first_tile;
    let (start, group) = (own * shape.items, pass.group_of(own, shape));
    if (start >= len) | sequence.failed_before(pass.number) {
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
        sequence.set_failed(pass.number);
        return;
    }

    let (mut tile, pieces) = (MergeTile::new(shape), registers((0, 0), ways));
    // SAFETY: cuts that do not cross have a tile's items between them.
    unsafe {
        #[unroll]
        for way in 0..ways {
            let len = (to[way] - from[way]) as u32;
            let place = tile.load(input, sequence.start + from[way], len);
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
                sequence.set_failed(pass.number);
            }
        }
        tile.store(sink, sequence.start + start, pieces[0].1);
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
