//! Compacting a feed whose length has no bound.
//!
//! The tree of totals has a fixed size, so the device gives each of its leaves a strip of tiles. A
//! block counts what the later tiles of its strip keep, and goes through them again to write them.

use super::gpu::{count_before, pack, takes_vectors, write_packed};
use crate::{
    Result,
    block::{self, warps::Warps},
    device::Job,
    grid,
    iter::{Feed, Room, Sink},
    kernel,
    lang::{hardware::shared_ptr, raw::*},
    ops,
    tile::{StagedTile, Staging, TileTree},
    tuning::Footprint,
};

pub(super) fn enqueue<F: Feed, K: Sink<F::Element>>(
    job: &mut Job,
    input: F,
    sink: K,
    room: Room,
) -> Result<()> {
    let (policies, strips) = (job.tuning().filter, job.tuning().expand.strips);
    let staging = Staging::new(
        job,
        &policies,
        (input, usize::MAX),
        ((), Footprint::NONE),
        false,
    );
    let (tree, vectors) = (TileTree::new(job, strips)?, takes_vectors(sink));
    let launch = compact_strips(input, sink, room, tree, staging, vectors);
    staging.launch(launch, strips, job)
}

#[kernel]
fn compact_strips<F: Feed, K: Sink<F::Element>>(
    input: F,
    sink: K,
    room: Room,
    tree: TileTree<usize>,
    #[constant] staging: Staging,
    #[constant] vectors: bool,
) {
    let (len, shape) = (input.positions(), staging.shape);
    let tiles = len.div_ceil(shape.items());
    let per_strip = tiles.div_ceil(grid::block_count()).max(1);
    let strips = tiles.div_ceil(per_strip);
    if grid::block_index() >= strips {
        if grid::thread_index() == 0 {
            room.report(0);
        }
        return;
    }
    let tree = tree.shortened(strips as u32);
    let index = tree.claim();
    let first_tile = index as usize * per_strip;
    let (later, items) = (
        per_strip.min(tiles - first_tile) - 1,
        shared_ptr(shape.items()),
    );

    // It visits the tiles from the last to the first, which completes the count, and back again.
    let (mut counted, mut next) = (0, 0);
    for visit in 0..2 * later + 1 {
        let start = (first_tile + visit.abs_diff(later)) * shape.items();
        let tile = StagedTile {
            index,
            start,
            valid: (len - start).min(shape.items()) as u32,
            copied: false,
            earlier: zeroed(),
            items,
            shape,
        };
        // SAFETY: the feed has the tile's items.
        let kept = unsafe {
            if tile.is_full() {
                pack(input, tile, false, true)
            } else {
                pack(input, tile, false, false)
            }
        };
        let warps = Warps::gather(Some(kept), ops::Add);
        let in_tile = payload(warps.total()) as usize;
        counted += in_tile;
        if visit == later {
            next = count_before(tree, index, counted, staging, false);
            if (index as usize == strips - 1) & (block::thread_index() == 0) {
                room.report(next + counted);
            }
        }
        block::sync();
        if visit >= later {
            let first = next + payload(warps.before(Some(0), ops::Add)) as usize;
            // SAFETY: the warp has packed that many.
            unsafe { write_packed(tile, kept, (sink, room, vectors), first) };
            next += in_tile;
        }
        block::sync();
    }
}
