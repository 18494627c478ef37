//! The kernels of merges and set operations.
//!
//! One kernel cuts the two inputs where tiles meet. In the next, a block brings its two pieces into
//! shared memory, where each thread cuts them again and walks through its share.

use crate::{
    Compare, Result, Value, block, device,
    device::Job,
    grid,
    iter::{Feed, Room, Sink},
    kernel,
    lang::{Element, Ptr, raw::*},
    memory::{Span, SpanMut},
    ops,
    thread::merging::{Cut, Keeps, RunPair},
    tile::{MergeShape, MergeTile, TileTree},
    tuning::Family,
    warp,
};

/// A search waits for memory at each step, so small blocks spread them over more multiprocessors.
const CUT_THREADS: usize = 64;

/// Two feeds with no holes, and where the tiles of their merge meet.
#[derive(Clone, Copy, Value)]
struct Inputs<A, B, C> {
    left: A,
    right: B,
    compare: C,
    /// The cut after each tile but the last.
    cuts: SpanMut<Cut<usize>>,
}

/// `bound` is no less than the number of items in both feeds.
pub(super) fn merge<A: Feed, B: Feed<Element = A::Element>, K: Sink<A::Element>>(
    job: &mut Job,
    (left, right, compare): (A, B, impl Compare<A::Element>),
    bound: usize,
    (sink, room): (K, Room),
) -> Result<()> {
    let bytes = A::Element::LAYOUT.size();
    let policy = job.tuning().ordered.merges(bound, bytes).merge;
    let policy = policy.tuned(job.choices(Family::Merge, bytes, bound));
    let shape = MergeShape::new::<A::Element>(job, policy, 2, (left, right), (sink, K::WRITES));
    let inputs = cut(job, (left, right, compare), bound, shape, false)?;
    shape.launch(merge_tiles(inputs, sink, room, shape), bound, job)
}

/// As [`merge`]. Even of unsorted input, it gives at most `most` items.
pub(super) fn combine_sets<A: Feed, B: Feed<Element = A::Element>, K: Sink<A::Element>>(
    job: &mut Job,
    (left, right, compare): (A, B, impl Compare<A::Element>),
    bound: usize,
    (sink, room): (K, Room),
    (keeps, most): (Keeps, usize),
) -> Result<()> {
    let bytes = A::Element::LAYOUT.size();
    let policy = job.tuning().ordered.merges(bound, bytes).sets;
    let policy = policy.tuned(job.choices(Family::Sets, bytes, bound));
    let mut shape = MergeShape::new::<A::Element>(job, policy, 2, (left, right), (sink, K::WRITES));
    // A tile may take the first half of a pair from the one before it.
    shape.items = shape.threads * shape.per_thread - 1;
    let tree = TileTree::new(job, shape.blocks(bound))?;
    let inputs = cut(job, (left, right, compare), bound, shape, true)?;
    let radix_bits = job.tuning().radix_bits;
    let kernel = combine_tiles(inputs, (sink, room, most), tree, keeps, shape, radix_bits);
    shape.launch(kernel, bound, job)
}

fn cut<A: Feed, B: Feed<Element = A::Element>, C: Compare<A::Element>>(
    job: &mut Job,
    (left, right, compare): (A, B, C),
    bound: usize,
    shape: MergeShape,
    paired: bool,
) -> Result<Inputs<A, B, C>> {
    let count = shape.blocks(bound) - 1;
    let cuts = match count {
        0 => Span::empty(job.stream()),
        _ => job.span(count)?,
    };
    let inputs = Inputs {
        left,
        right,
        compare,
        cuts,
    };
    if count > 0 {
        cut_merge(inputs, shape.items, paired)
            .blocks(count.div_ceil(CUT_THREADS))
            .threads(CUT_THREADS)
            .launch_in(job)?;
    }
    Ok(inputs)
}

#[kernel]
fn cut_merge<A: Feed, B: Feed<Element = A::Element>, C: Compare<A::Element>>(
    inputs: Inputs<A, B, C>,
    #[constant] tile_items: usize,
    #[constant] paired: bool,
) {
    let (runs, tile) = (
        super::whole(inputs.left, inputs.right, inputs.compare),
        grid::thread_index(),
    );
    if tile < inputs.cuts.len {
        let rank = (tile + 1) * tile_items;
        let cut = if paired {
            runs.paired_cut(rank, tile_items)
        } else {
            runs.cut_on_grid(rank, tile_items)
        };
        // SAFETY: checked above.
        unsafe { inputs.cuts.start.write(tile, cut) };
    }
}

#[device]
impl<A: Feed, B: Feed<Element = A::Element>, C: Compare<A::Element>> Inputs<A, B, C> {
    /// Brings the pieces of tile `index` into shared memory. All threads of the block call this.
    ///
    /// # Safety
    /// There is such a tile, and the cuts were made for the shape of `tile`, and that for the feeds.
    unsafe fn stage(
        self,
        index: usize,
        tile: &mut MergeTile<A::Element>,
    ) -> RunPair<u32, Ptr<A::Element>, C> {
        let all = super::whole(self.left, self.right, self.compare);
        let (mut from, mut to) = (all.start(), all.end());
        // SAFETY: the caller's promise, and cuts are at most a tile apart.
        unsafe {
            if index > 0 {
                from = self.cuts.start.read(index - 1);
            }
            if index < self.cuts.len {
                to = self.cuts.start.read(index);
            }
            let to = all.between(from, to).end();
            let lens = Cut::new((to.left - from.left) as u32, (to.right - from.right) as u32);
            let start = Cut::new(
                tile.load(self.left, from.left, lens.left),
                tile.load(self.right, from.right, lens.right),
            );
            tile.wait();
            let end = Cut::new(start.left + lens.left, start.right + lens.right);
            RunPair::new(tile.items, start, end, self.compare)
        }
    }

    fn len(self) -> usize {
        self.left.positions() + self.right.positions()
    }
}

#[kernel]
fn merge_tiles<
    A: Feed,
    B: Feed<Element = A::Element>,
    C: Compare<A::Element>,
    K: Sink<A::Element>,
>(
    inputs: Inputs<A, B, C>,
    sink: K,
    room: Room,
    #[constant] shape: MergeShape,
) {
    let (len, start) = (inputs.len(), grid::block_index() * shape.items);
    if grid::thread_index() == 0 {
        room.report(len);
    }
    let fitting = len
        .min(room.capacity)
        .saturating_sub(start)
        .min(shape.items);
    if fitting == 0 {
        return;
    }
    let (mut tile, share) = (MergeTile::new(shape), registers(zeroed(), shape.per_thread));
    // SAFETY: there is a block for each tile, and the sink has room for the items that fit.
    unsafe {
        let runs = inputs.stage(grid::block_index(), &mut tile);
        runs.merge_from(runs.cut(tile.first()), share);
        block::sync();
        tile.replace(share);
        tile.store(sink, start, fitting as u32);
    }
}

#[kernel]
fn combine_tiles<
    A: Feed,
    B: Feed<Element = A::Element>,
    C: Compare<A::Element>,
    K: Sink<A::Element>,
>(
    inputs: Inputs<A, B, C>,
    output: (K, Room, usize),
    tree: TileTree<usize>,
    #[constant] keeps: Keeps,
    #[constant] shape: MergeShape,
    #[constant] radix_bits: u32,
) {
    let (sink, room, most) = output;
    let (mut tile, share) = (MergeTile::new(shape), registers(zeroed(), shape.per_thread));
    // SAFETY: there is a block for each tile. A tile keeps at most an item for each place in its
    // threads' shares, and writes only those that fit the sink.
    unsafe {
        let index = tree.claim();
        tree.warm(index, radix_bits);
        let runs = inputs.stage(index as usize, &mut tile);
        let from = runs.paired_cut(tile.first(), 1);
        let kept = runs.pair_up(from, tile.first() + shape.per_thread as u32, keeps, share);

        let mut count = 0;
        let mut place =
            tile.items
                .add(block::exclusive_scan_with(kept.count_ones(), &mut count, ops::Add) as usize);
        block::sync();
        #[unroll]
        for at in 0..share.len() {
            if kept & 1 << at != 0 {
                place.write(0, share[at]);
                place = place.add(1);
            }
        }

        let (before, after) =
            tree.prefixes(index, Some(count as usize), Some(0), radix_bits, ops::Add);
        if (index as usize == inputs.cuts.len) & (block::thread_index() == 0) {
            room.report(payload(after).min(most));
        }
        let first = payload(before);
        let fitting = room
            .capacity
            .min(most)
            .saturating_sub(first)
            .min(count as usize) as u32;
        // Starting before the first item puts each of a warp's stores in one line.
        let skipped = (first % warp::SIZE) as u32;
        for slot in (block::thread_index() as u32..skipped + fitting).step_by(shape.threads) {
            if slot >= skipped {
                let at = (slot - skipped) as usize;
                sink.put(first + at, tile.items.read(at));
            }
        }
    }
}
