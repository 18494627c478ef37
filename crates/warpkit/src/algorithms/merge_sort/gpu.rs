//! A merge sort in few passes: blocks sort large tiles, and each pass then merges several runs at once.

use super::{
    Buffers,
    pass::{Pass, Whole, recover},
};
use crate::{
    Atomic, Compare, Result,
    block::{self, Layout},
    device::Job,
    grid,
    iter::{
        Feed, Room, Sink, TileShape,
        feed::{load, payloads},
    },
    kernel,
    lang::Element,
    memory::SpanMut,
    tile::MergeShape,
    tuning::{Family, Footprint, MergePolicies},
};

/// Blocks for a copy that only a lying comparator needs, so few that they cost nothing otherwise.
const MOST_RECOVERY_BLOCKS: usize = 128;

/// The policies for `len` items of `input`, and the shape of the tiles that are sorted first.
fn plan<F: Feed>(job: &Job, input: F, len: usize) -> (MergePolicies, MergeShape) {
    let bytes = F::Element::LAYOUT.size();
    let choices = job.choices(Family::MergeSort, bytes, len);
    let policies = job
        .tuning()
        .ordered
        .merges(len, bytes)
        .tuned_to_sort(choices);
    let no_output = ((), Footprint::NONE);
    (
        policies,
        MergeShape::new::<F::Element>(job, policies.sort_tiles, 2, input, no_output),
    )
}

/// Sorts `input` into `sink` in one launch if its `bound` is small enough, and says whether it was.
pub(super) fn sort_one_tile<F: Feed>(
    job: &Job,
    (input, bound): (F, usize),
    (sink, room): (impl Sink<F::Element>, Room),
    compare: impl Compare<F::Element>,
) -> Result<bool> {
    let (_, shape) = plan(job, input, bound);
    if bound <= shape.items {
        let kernel = sort_tiles(input, sink, room, compare, shape.items, shape.per_thread);
        shape.launch(kernel, bound, job)?;
    }
    Ok(bound <= shape.items)
}

/// Sorts `input`, of at most `bound` items, into `items`, which may be where it lies. Its length goes to `len`.
pub(super) fn sort<F: Feed, B: Buffers<F::Element>>(
    job: &mut Job,
    (input, bound): (F, usize),
    (items, len): (B, SpanMut<usize>),
    compare: impl Compare<F::Element>,
) -> Result<()> {
    let (policies, mut first) = plan(job, input, bound);
    let mut policy = policies.sort_passes;
    policy.threads = policy.threads.min(first.threads);
    let shape =
        MergeShape::new::<F::Element>(job, policy, policies.sort_ways, items, (items, B::WRITES));
    // A run is whole tiles of the passes.
    let run_tiles = first.items / shape.items;
    first.items = run_tiles * shape.items;
    let tiles = shape.blocks(bound);
    let passes = (first.blocks(bound).next_power_of_two().ilog2()).div_ceil(shape.ways.ilog2());

    // All memory is taken before the first kernel, so that running out leaves the input as it was.
    let spare = B::allocate(job, bound)?;
    let (cuts, failed) = (
        job.span(tiles * shape.ways)?,
        job.span::<Atomic<u32>>(1)?.recast(),
    );

    let (mut from, mut to) = if passes % 2 == 0 {
        (items, spare)
    } else {
        (spare, items)
    };
    let room = Room::counted(bound, len);
    first.launch(
        sort_tiles(input, from, room, compare, first.items, first.per_thread),
        bound,
        job,
    )?;
    let mut pass = Pass {
        number: 1,
        run_tiles,
        sequences: Whole {
            len: len.recast(),
            failed,
        },
        cuts,
    };
    for _ in 0..passes {
        pass.enqueue(job, (from.feed(), to), compare, shape, tiles)?;
        (from, to) = (to, from);
    }
    recover(spare.feed(), items, len.recast(), failed, passes)
        .blocks(tiles.min(MOST_RECOVERY_BLOCKS))
        .starting_early()
        .launch_in(job)
}

/// Sorts each `tile_items` of `input`. A block reads all of its tile before it writes any.
#[kernel]
fn sort_tiles<F: Feed, K: Sink<F::Element>>(
    input: F,
    sink: K,
    room: Room,
    compare: impl Compare<F::Element>,
    tile_items: usize,
    #[constant] per_thread: usize,
) {
    let (len, start) = (input.positions(), grid::block_index() * tile_items);
    if grid::thread_index() == 0 {
        room.report(len);
    }
    let valid = len.saturating_sub(start).min(tile_items);
    let fitting = room.capacity.saturating_sub(start).min(valid);
    if fitting == 0 {
        return;
    }
    let shape = TileShape {
        threads: block::thread_count(),
        width: 1,
        rows: per_thread,
        aligned: false,
    };
    // SAFETY: the feed has the valid items, and the sink has room for those that fit.
    unsafe {
        let items = payloads(load(
            input,
            shape.runs(start, 0, Some(valid as u32)),
            per_thread,
        ));
        let mut tile = Layout::warp_striped(per_thread).tile(items).take(valid);
        tile.sort_by(compare);
        sink.put_runs(shape.runs(start, 0, Some(fitting as u32)), tile.items());
    }
}
