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
        is_aligned, tuned_bytes,
    },
    kernel,
    lang::{Element, raw::*},
    op, ops, registers,
    tile::{StagedTile, Staging, TileTree, claim_tile},
    tuning::{Family, Footprint, VECTOR},
    warp,
};

pub(super) fn enqueue<F: Feed, K: Sink<F::Element>>(
    job: &mut Job,
    input: F,
    bound: usize,
    sink: K,
    room: Room,
) -> Result<()> {
    let choices = job.choices(Family::Filter, tuned_bytes::<F>(), bound);
    let staging = Staging::new(
        job,
        &job.tuning().filter.tuned_with_prefetch(choices),
        (input, bound),
        ((), Footprint::NONE),
        true,
    );
    let tiles = staging.shape.blocks(bound);
    let (tree, vectors) = (TileTree::new(job, tiles)?, takes_vectors(sink));
    let launch = compact_tiles(input, sink, room, tree, staging, vectors);
    staging.launch(launch, tiles, job)
}

/// Whether `sink` is memory that takes each item as whole vectors.
#[inline]
pub(super) fn takes_vectors<T: Value>(sink: impl Sink<T>) -> bool {
    T::LAYOUT.size().is_multiple_of(VECTOR) && sink.as_span().is_some_and(is_aligned)
}

#[kernel]
fn compact_tiles<F: Feed, K: Sink<F::Element>>(
    input: F,
    sink: K,
    room: Room,
    tree: TileTree<usize>,
    #[constant] staging: Staging,
    #[constant] vectors: bool,
) {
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
    let before = count_before(tree, tile.index, in_tile, staging, K::OVERWRITES);
    if (len - tile.start <= tile.shape.items()) & (block::thread_index() == 0) {
        room.report(before + in_tile);
    }
    let first = before + payload(warps.before(Some(0), ops::Add)) as usize;
    // SAFETY: the warp has packed that many.
    unsafe { write_packed(tile, kept, (sink, room, vectors), first) };
}

/// How many items the tiles before tile `index` keep, which itself keeps `kept`. If the kernel
/// `overwrites` its input, a constant, the block may then write its own items after those.
#[device]
pub(super) fn count_before(
    tree: TileTree<usize>,
    index: u32,
    kept: usize,
    staging: Staging,
    overwrites: bool,
) -> usize {
    if overwrites {
        tree.release_input();
    }
    let before = payload(
        tree.prefixes(index, Some(kept), Some(0), staging.radix_bits, ops::Add)
            .0,
    );
    if overwrites {
        tree.acquire_input(index, (before / staging.shape.items()) as u32);
    }
    before
}

/// Writes those of this warp's `kept` items that fit the sink, from position `first` on.
///
/// # Safety
/// The warp has packed that many, and a barrier has followed. `vectors` is from [`takes_vectors`].
#[device]
pub(super) unsafe fn write_packed<T: Value>(
    tile: StagedTile<T>,
    kept: u32,
    (sink, room, vectors): (impl Sink<T>, Room, bool),
    first: usize,
) {
    let fitting = room.capacity.saturating_sub(first).min(kept as usize) as u32;
    let packed = tile.items.add(warp::index() * tile.shape.warp_items());
    if vectors && let Some(memory) = sink.as_span() {
        // With a wide item for each lane, no store would fill a sector.
        let (from, to) = (packed.cast::<u32>(), memory.start.add(first).cast::<u32>());
        let (words, vector) = (const { T::LAYOUT.size() / 4 }, registers(0, VECTOR / 4));
        let own = warp::lane() * vector.len();
        for at in (own..fitting as usize * words).step_by(warp::SIZE * vector.len()) {
            // SAFETY: the warp packed these words, and the sink has room for them.
            unsafe {
                from.read_run(at, vector, true);
                to.write_run(at, vector, true);
            }
        }
        return;
    }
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
pub(super) unsafe fn pack<F: Feed>(
    input: F,
    tile: StagedTile<F::Element>,
    copied: bool,
    full: bool,
) -> u32 {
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
        // The one tile that is not full needs more registers for each item.
        shape
            .rows
            .min(32 / count_bits)
            .min(select(full, 4, select(F::LOOKS_BACK, 1, 2)))
    };
    let (mut kept, mut last) = (0, tile.earlier);
    for batch in 0..(shape.rows / rows) as u32 {
        let row = batch * rows as u32;
        // SAFETY: the caller's promise. A warp keeps no more items than it has read.
        unsafe {
            if copied {
                kept = append(
                    pick(input, tile, row, rows, &mut last),
                    tile,
                    kept,
                    count_bits,
                );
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
/// `last` is the last item of the lane's run in the row before, for a feed that looks back.
///
/// # Safety
/// The tile has these rows.
#[device]
unsafe fn pick<'a, F: Feed>(
    input: F,
    tile: StagedTile<F::Element>,
    row: u32,
    rows: usize,
    last: &mut F::Element,
) -> &'a mut [Option<F::Element>] {
    let items = registers(None, rows * tile.shape.width);
    #[unroll]
    for next in 0..rows {
        // SAFETY: the caller's promise.
        let run = unsafe { tile.read(row + next as u32) };
        let mut earlier = None;
        if F::LOOKS_BACK {
            // Each lane hands an item to the next, and the last lane to the first.
            let handed = select(warp::lane() == warp::SIZE - 1, *last, run[run.len() - 1]);
            let is_first =
                (tile.index == 0) & (block::thread_index() == 0) & (row == 0) & (next == 0);
            let giver = (warp::lane() + warp::SIZE - 1) % warp::SIZE;
            earlier = present(!is_first, warp::shuffle(handed, giver));
            *last = run[run.len() - 1];
        }
        #[unroll]
        for at in 0..run.len() {
            items[next * run.len() + at] = present(input.picks(earlier, run[at]), run[at]);
            earlier = Some(run[at]);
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
    // A thread has too few predicates to keep one for each item.
    let (mut flags, mut counts) = (0u32, 0u32);
    #[unroll]
    for at in 0..items.len() {
        flags = select(items[at].is_some(), flags | 1 << at, flags);
    }
    #[unroll]
    for row in 0..items.len() / width {
        counts += (flags & ((1 << width) - 1) << (row * width)).count_ones() << (row * count_bits);
    }
    let through = warp::inclusive_scan(counts, ops::Add);
    let (before, totals) = (through - counts, warp::shuffle(through, warp::SIZE - 1));

    let packed = tile.items.add(warp::index() * tile.shape.warp_items());
    #[unroll]
    for row in 0..items.len() / width {
        let mut place = packed.add((kept + (before >> (row * count_bits) & mask)) as usize);
        #[unroll]
        for at in row * width..(row + 1) * width {
            if flags & 1 << at != 0 {
                // SAFETY: the caller's promise.
                unsafe { place.write(0, payload(items[at])) };
                place = place.add(1);
            }
        }
        kept += totals >> (row * count_bits) & mask;
    }
    kept
}
