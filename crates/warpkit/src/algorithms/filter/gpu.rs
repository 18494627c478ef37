//! The compaction kernel.
//!
//! Each warp packs the items that it keeps at the start of its own part of a tile in shared memory.
//! Once the tile knows how many come before it, each warp writes its items out in whole lines.

use crate::{
    Result, Value,
    block::{self, warps::Warps},
    device,
    device::Job,
    iter::{
        Feed, Room, Sink,
        feed::{is_heavy_with, load},
    },
    kernel,
    lang::raw::*,
    op, ops, registers,
    tile::{StagedTile, Staging, TileTree, claim_tile},
    tuning::Footprint,
    warp,
};

pub(super) fn enqueue<F: Feed, K: Sink<F::Element>>(
    job: &mut Job,
    input: F,
    bound: usize,
    sink: K,
    room: Room,
) -> Result<()> {
    let staging = Staging::new(
        job,
        &job.tuning().filter,
        (input, bound),
        ((), Footprint::NONE),
        true,
    );
    let tiles = staging.shape.blocks(bound);
    let launch = compact_tiles(input, sink, room, TileTree::new(job, tiles)?, staging);
    staging.launch(launch, tiles, job)
}

#[kernel]
fn compact_tiles<F: Feed, K: Sink<F::Element>>(
    input: F,
    sink: K,
    room: Room,
    tree: TileTree<usize>,
    #[constant] staging: Staging,
) {
    let Staging {
        shape, radix_bits, ..
    } = staging;
    let len = input.positions();
    // SAFETY: the feed has `len` positions, and the staging was made for it.
    let tile = unsafe { claim_tile(input, len, tree, staging) };
    if tile.valid == 0 {
        if (tile.index == 0) & (block::thread_index() == 0) {
            room.report(0);
        }
        return;
    }
    // SAFETY: as above, and each call is told what is true of the tile.
    let kept = unsafe {
        if tile.copied {
            pack(input, tile, true, true)
        } else if tile.is_full_but_not_copied() {
            pack(input, tile, false, true)
        } else {
            pack(input, tile, false, false)
        }
    };

    let warps = Warps::gather(Some(kept), ops::Add);
    let in_tile = payload(warps.total()) as usize;
    let before = payload(
        tree.prefixes(tile.index, Some(in_tile), Some(0), radix_bits, ops::Add)
            .0,
    );
    if (len - tile.start <= shape.items()) & (block::thread_index() == 0) {
        room.report(before + in_tile);
    }

    let first = before + payload(warps.before(Some(0), ops::Add)) as usize;
    let fitting = room.capacity.saturating_sub(first).min(kept as usize) as u32;
    let packed = tile.items.add(warp::index() * shape.warp_items());
    // Starting before the first item puts each of the warp's stores in one line.
    let skipped = (first % warp::SIZE) as u32;
    let mut row_start = 0;
    while row_start < skipped + fitting {
        #[unroll]
        for row in 0..4 {
            let at =
                (row_start + row * warp::SIZE as u32 + warp::lane() as u32).wrapping_sub(skipped);
            if at < fitting {
                // SAFETY: the warp packed this item, and the sink has room for it.
                unsafe { sink.put(first + at as usize, packed.read(at as usize)) };
            }
        }
        row_start += 4 * warp::SIZE as u32;
    }
}

/// Packs this warp's items and returns their number. `copied` and `full` are constants.
///
/// # Safety
/// The feed has the tile's items, and `copied` and `full` are true to the tile.
#[device]
unsafe fn pack<F: Feed>(input: F, tile: StagedTile<F::Element>, copied: bool, full: bool) -> u32 {
    let shape = tile.shape;
    // One scan across the warp serves as many rows as have room for their counts in 32 bits.
    let count_bits = if warp::SIZE * shape.width < 256 {
        8
    } else {
        16
    };
    let heavy = is_heavy_with(input, op!(|_: F::Element| ()));
    let rows = if heavy {
        1
    } else {
        shape.rows.min(32 / count_bits)
    };
    let mut kept = 0;
    for batch in 0..(shape.rows / rows) as u32 {
        let row = batch * rows as u32;
        // SAFETY: the caller's promise. A warp keeps no more items than it has read.
        unsafe {
            if copied {
                kept = append(pick(input, tile, row, rows), tile, kept, count_bits);
            } else {
                kept = append(
                    load(input, tile.runs(row, full), rows),
                    tile,
                    kept,
                    count_bits,
                );
            }
        }
    }
    kept
}

/// The items of `rows` runs of a tile that was copied, with holes for those that the feed drops.
///
/// # Safety
/// The tile has these rows.
#[device]
unsafe fn pick<'a, F: Feed>(
    input: F,
    tile: StagedTile<F::Element>,
    row: u32,
    rows: usize,
) -> &'a mut [Option<F::Element>] {
    let items = registers(None, rows * tile.shape.width);
    #[unroll]
    for next in 0..rows {
        // SAFETY: the caller's promise.
        let run = unsafe { tile.read(row + next as u32) };
        #[unroll]
        for at in 0..run.len() {
            items[next * run.len() + at] = present(input.picks(run[at]), run[at]);
        }
    }
    // Packing overwrites what other lanes have just read.
    warp::sync();
    items
}

/// Writes the items of some rows after the `kept` that the warp has packed, and returns the new count.
///
/// # Safety
/// The warp's part of the tile has room for them.
#[device]
unsafe fn append<T: Value>(
    items: &[Option<T>],
    tile: StagedTile<T>,
    mut kept: u32,
    count_bits: usize,
) -> u32 {
    let (width, mask) = (tile.shape.width, (1 << count_bits) - 1);
    let mut counts = 0u32;
    #[unroll]
    for at in 0..items.len() {
        counts += select(items[at].is_some(), 1 << (at / width * count_bits), 0);
    }
    let through = warp::inclusive_scan(counts, ops::Add);
    let (before, totals) = (through - counts, warp::shuffle(through, warp::SIZE - 1));

    let packed = tile.items.add(warp::index() * tile.shape.warp_items());
    #[unroll]
    for row in 0..items.len() / width {
        let mut place = packed.add((kept + (before >> (row * count_bits) & mask)) as usize);
        #[unroll]
        for at in row * width..(row + 1) * width {
            if let Some(item) = items[at] {
                // SAFETY: the caller's promise.
                unsafe { place.write(0, item) };
                place = place.add(1);
            }
        }
        kept += totals >> (row * count_bits) & mask;
    }
    kept
}
