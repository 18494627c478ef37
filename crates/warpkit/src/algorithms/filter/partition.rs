//! The stable partition.
//!
//! One pass compacts the items that pass in place, and the others into scratch. A second brings those back.

use super::{cpu::write_pieces, gpu::count_before};
use crate::{
    Item, Result, Scalar, SliceMut, Unary,
    block::{self, warps::Warps},
    device,
    device::{Job, cpu},
    grid,
    iter::{
        Feed, Iter, Sink, TileShape,
        feed::{is_heavy_with, load, payloads},
        is_aligned, value_of,
    },
    kernel,
    lang::raw::*,
    memory::{Deferred, SpanMut},
    ops,
    tile::{StagedTile, Staging, TileTree, claim_tile},
    tuning::{Family, Footprint},
    warp,
};

/// The rows that a thread has in registers at once.
const BATCH_ROWS: usize = 8;

pub(in crate::algorithms) fn partition<T: Item>(
    items: SliceMut<T>,
    passes: impl Unary<T, Output = bool>,
) -> Result<Scalar<usize>> {
    let (mut job, items) = (Job::new(items.stream(), "partition")?, items.span);
    let count = Scalar::unwritten(&job)?;
    if job.is_native() {
        job.native((items, passes, count.span()), natively)?;
        return Ok(count);
    }
    let (input, others) = (Iter::<T>::new(items.recast()), job.span(items.len)?);
    // Each lane keeps the votes of one row of 32 items.
    let policies = job
        .tuning()
        .filter
        .tuned_with_prefetch(job.choices(Family::Partition, size_of::<T>(), items.len))
        .capped(warp::SIZE * size_of::<T>().max(1));
    let staging = Staging::new(
        &job,
        &policies,
        (input, items.len),
        ((), Footprint::NONE),
        true,
    );
    let tiles = staging.shape.blocks(items.len);
    let tree = TileTree::new(&mut job, tiles)?;
    let launch = split_tiles(input, passes, (items, others, count.span()), tree, staging);
    staging.launch(launch, tiles, &job)?;

    let memory = Footprint::of(size_of::<T>());
    let fit = (job.tuning().copy_back).in_registers(items.len, memory, size_of::<T>());
    let shape = TileShape::new(fit, is_aligned(items));
    let first = Deferred::new(count.span().recast());
    append_others(Iter::new(others.recast()), items, first, shape)
        .blocks(shape.blocks(items.len))
        .threads(shape.threads)
        .launch_in(&job)?;
    Ok(count)
}

fn natively<T: Item, P: Unary<T, Output = bool>>(
    (items, passes, count): (SpanMut<T>, P, SpanMut<usize>),
) {
    // SAFETY: each chunk lies within the items, the pieces have as many, and the count has one item.
    unsafe {
        let split = cpu::map_chunks(items.len, |chunk| {
            chunk
                .map(|at| items.start.read(at))
                .partition(|&item| passes(item))
        });
        let (front, back): (Vec<Vec<T>>, Vec<Vec<T>>) = split.into_iter().unzip();
        let passed = write_pieces(&front, items, 0);
        write_pieces(&back, items, passed);
        count.start.write(0, passed);
    }
}

/// `output` is the memory of `input`, room for the items that fail, and the count.
#[kernel]
fn split_tiles<F: Feed>(
    input: F,
    passes: impl Unary<F::Element, Output = bool>,
    output: (SpanMut<F::Element>, SpanMut<F::Element>, SpanMut<usize>),
    tree: TileTree<usize>,
    #[constant] staging: Staging,
) {
    let ((front, back, count), len) = (output, input.positions());
    // SAFETY: the staging was made for the feed. No more items come before one than its position.
    unsafe {
        let tile = claim_tile(input, len, tree, staging);
        let mut votes = 0;
        if tile.valid > 0 {
            votes = vote(input, tile, passes);
        }
        let through = warp::inclusive_scan(votes.count_ones(), ops::Add);
        let warps = Warps::gather(Some(warp::shuffle(through, warp::SIZE - 1)), ops::Add);
        let in_tile = payload(warps.total()) as usize;
        let before = count_before(tree, tile.index, in_tile, staging, true);
        if (len - tile.start <= tile.shape.items()) & (block::thread_index() == 0) {
            count.start.write(0, before + in_tile);
        }

        let earlier = payload(warps.before(Some(0), ops::Add)) + through - votes.count_ones();
        let (front, back) = (front.start.add(before), back.start.add(tile.start - before));
        let (shape, lane) = (tile.shape.striped(), 1u32 << warp::lane());
        let rows = shape.rows.min(BATCH_ROWS);
        for batch in 0..(shape.rows / rows) as u32 {
            let runs = shape.runs(tile.start, batch * rows as u32, Some(tile.valid));
            #[unroll]
            for at in 0..rows {
                let (votes, earlier) = warp::shuffle((votes, earlier), batch as usize * rows + at);
                let rank = earlier + (votes & (lane - 1)).count_ones();
                let other_rank = runs.offset(at) as u32 - rank;
                let (side, place) = select(votes & lane != 0, (front, rank), (back, other_rank));
                if runs.has(at) {
                    side.write(place as usize, tile.items.read(runs.offset(at)));
                }
            }
        }
    }
}

/// Gives lane `l` a one for each item that passes in the warp's row `l`, and leaves the tile in shared memory.
///
/// # Safety
/// The feed has the tile's items, and there are some.
#[device]
unsafe fn vote<F: Feed>(
    input: F,
    tile: StagedTile<F::Element>,
    passes: impl Unary<F::Element, Output = bool>,
) -> u32 {
    let (shape, mut own) = (tile.shape.striped(), 0);
    let rows = select(is_heavy_with(input, passes), 1, shape.rows.min(BATCH_ROWS));
    for batch in 0..(shape.rows / rows) as u32 {
        let runs = shape.runs(tile.start, batch * rows as u32, Some(tile.valid));
        // SAFETY: the caller's promise, and a thread reads only what it or the copy has written.
        unsafe {
            if !tile.copied {
                let items = load(input, runs, rows);
                #[unroll]
                for at in 0..rows {
                    tile.items.write(runs.offset(at), payload(items[at]));
                }
            }
            #[unroll]
            for at in 0..rows {
                // Past the end, this is the last item again.
                let votes = warp::ballot(runs.has(at) & passes(tile.items.read(runs.offset(at))));
                own = select(warp::lane() == batch as usize * rows + at, votes, own);
            }
        }
    }
    own
}

/// Fills `items` from position `first` on.
#[kernel]
fn append_others<T: Item>(
    others: Iter<'static, T>,
    items: SpanMut<T>,
    first: Deferred<'static, usize>,
    #[constant] shape: TileShape,
) {
    let (first, start) = (value_of(first), grid::block_index() * shape.items());
    let end = start + shape.items();
    // SAFETY: as many items have failed as there are positions from `first` on.
    unsafe {
        if (first <= start) & (end <= items.len) {
            let runs = shape.runs(start, 0, None);
            let moved = load(others, runs.shifted(first.wrapping_neg()), shape.rows);
            items.put_runs(runs, payloads(moved));
        } else {
            let (start, end) = (start.max(first) + block::thread_index(), end.min(items.len));
            for at in (start..end).step_by(shape.threads) {
                items.put(at, payload(others.element(at - first)));
            }
        }
    }
}
