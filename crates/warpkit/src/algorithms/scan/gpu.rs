//! The scan kernel.
//!
//! A tile waits in shared memory, which holds more of them than registers could. Totals go up from
//! runs to rows, warps and the tile; the tile learns its prefix; and prefixes come down the same way.

use super::Mode;
use crate::{
    Combine, Result, Value, block, device,
    device::Job,
    iter::{
        Feed, Room, Sink, TileShape,
        feed::{fill_holes, load, payloads},
    },
    kernel,
    lang::{Element, hardware::shared_ptr, raw::*},
    registers,
    thread::{fill_hole, merge, sweep_down, sweep_up},
    tile::{StagedTile, TileTree, claim_tile},
    warp::{
        self,
        butterfly::{Butterfly, LEVELS, after, reduce_rows},
    },
};

/// Items that a thread has in registers at once, while it loads and while it scans.
const BATCH_ITEMS: usize = 16;

#[derive(Clone, Copy, Value)]
struct Plan {
    shape: TileShape,
    mode: Mode,
    radix_bits: u32,
}

pub(super) fn enqueue<F: Feed, K: Sink<F::Element>>(
    job: &mut Job,
    (input, bound): (F, usize),
    (sink, room): (K, Room),
    op: impl Combine<F::Element>,
    first: F::Element,
    mode: Mode,
) -> Result<()> {
    let (tuning, item_bytes) = (job.tuning(), F::Element::LAYOUT.size());
    let fit = tuning.scan.in_shared(
        bound,
        F::READS.and(K::WRITES),
        item_bytes,
        job.shared_limit(),
    );
    let plan = Plan {
        shape: TileShape::new(fit, (input, sink)),
        mode,
        radix_bits: tuning.radix_bits,
    };
    let tiles = plan.shape.blocks(bound.min(room.capacity));
    let tree = TileTree::new(job, tiles)?;
    scan_tiles(input, sink, room, op, first, tree, plan)
        .blocks(tiles)
        .threads(fit.threads)
        .launch_in(job)
}

#[kernel]
fn scan_tiles<F: Feed, K: Sink<F::Element>, O: Combine<F::Element>>(
    input: F,
    sink: K,
    room: Room,
    op: O,
    first: F::Element,
    tree: TileTree<F::Element>,
    #[constant] plan: Plan,
) {
    let all = input.positions();
    let len = all.min(room.capacity);
    // SAFETY: the feed and the sink both have `len` positions, and the shape was made for them.
    unsafe {
        let tile = claim_tile(input, len, tree, plan.shape);
        if (tile.index == 0) & (block::thread_index() == 0) {
            room.report(all);
        }
        if tile.valid == 0 {
            return;
        }
        if tile.is_full_but_not_copied() {
            stage(input, tile, true, op);
        } else if !tile.is_full() {
            stage(input, tile, false, op);
        }

        // An exclusive scan has no use for its last item, so the operator does not get it.
        let operands = len - tile.start - !plan.mode.inclusive as usize;
        if O::__IDENTITY.is_some() | (operands >= plan.shape.items()) {
            scan_staged(tile, None, sink, op, first, tree, plan);
        } else {
            scan_staged(tile, Some(operands as u32), sink, op, first, tree, plan);
        }
    }
}

#[device]
fn batch_rows(shape: TileShape) -> usize {
    (BATCH_ITEMS / shape.width).min(shape.rows).max(1)
}

/// Brings a tile in through registers, with the identity past its end if there is one. Each thread
/// writes the runs that it will read, so no barrier follows.
///
/// # Safety
/// The feed has the tile's items, and `full` is true to the tile.
#[device]
unsafe fn stage<F: Feed>(
    input: F,
    tile: StagedTile<F::Element>,
    full: bool,
    op: impl Combine<F::Element>,
) {
    let (rows, width) = (batch_rows(tile.shape), tile.shape.width);
    for batch in 0..(tile.shape.rows / rows) as u32 {
        // SAFETY: the caller's promise.
        unsafe {
            let items = load(input, tile.runs(batch * rows as u32, full), rows);
            fill_holes(items, op);
            #[unroll]
            for row in 0..rows {
                tile.write(
                    batch * rows as u32 + row as u32,
                    payloads(&items[row * width..(row + 1) * width]),
                );
            }
        }
    }
}

/// This thread's run of `row`, with holes past the tile's `operands` if it has a count of those.
///
/// # Safety
/// The tile has been staged, and has this row.
#[device]
unsafe fn operands_of<'a, T: Value>(
    tile: StagedTile<T>,
    row: u32,
    operands: Option<u32>,
) -> &'a mut [Option<T>] {
    // SAFETY: the caller's promise.
    let (values, runs) = (
        unsafe { tile.read(row) },
        tile.shape.runs(tile.start, row, operands),
    );
    let run = registers(None, values.len());
    #[unroll]
    for at in 0..run.len() {
        run[at] = present(runs.has(at), values[at]);
    }
    run
}

/// # Safety
/// The tile has been staged, and the sink has room for its items.
#[device]
unsafe fn scan_staged<T: Value, K: Sink<T>, O: Combine<T>>(
    tile: StagedTile<T>,
    operands: Option<u32>,
    sink: K,
    op: O,
    first: T,
    tree: TileTree<T>,
    plan: Plan,
) {
    let (shape, mode, warps) = (plan.shape, plan.mode, block::warp_count());

    let run_totals = registers(None, shape.rows);
    #[unroll]
    for row in 0..shape.rows {
        // SAFETY: the caller's promise.
        run_totals[row] = sweep_up(unsafe { operands_of(tile, row as u32, operands) }, op);
    }
    let rows = Butterfly::new(reduce_rows(run_totals, op), shape.rows.trailing_zeros(), op);

    let warp_totals = shared_ptr(warps);
    // SAFETY: there is a slot for each warp.
    let warp_total = unsafe {
        if warp::lane() == 0 {
            warp_totals.write(warp::index(), payload(rows.total));
        }
        block::sync();
        warp_totals.read(warp::lane() % warps)
    };
    let has_operands = operands.is_none()
        | (((warp::lane() % warps * shape.warp_items()) as u32) < payload(operands));
    let all_warps = Butterfly::new(
        present(has_operands, warp_total),
        warps.trailing_zeros(),
        op,
    );

    let init = fill_hole(present(mode.seeded, first), op);
    let total = present(operands.is_none(), payload(all_warps.total));
    let (tile_before, tile_after) = tree.prefixes(tile.index, total, init, plan.radix_bits, op);
    let before = all_warps.before(tile_before, op);
    let (warp_before, warp_after) =
        warp::shuffle((before, after(before, warps, tile_after)), warp::index());
    let row_before = rows.before(warp_before, op);
    let row_after = after(row_before, shape.rows, warp_after);

    let batch_rows = batch_rows(shape);
    for batch in 0..(shape.rows / batch_rows) as u32 {
        let results = registers(zeroed(), batch_rows * shape.width);
        #[unroll]
        for in_batch in 0..batch_rows {
            let row = batch * batch_rows as u32 + in_batch as u32;
            let (start, end) = warp::shuffle((row_before, row_after), row as usize);
            // SAFETY: the caller's promise.
            let run = unsafe { operands_of(tile, row, operands) };
            scan_row(
                run,
                start,
                end,
                mode,
                op,
                &mut results[in_batch * shape.width..(in_batch + 1) * shape.width],
            );
        }
        if !mode.inclusive
            & !mode.seeded
            & (batch == 0)
            & (tile.index == 0)
            & (block::thread_index() == 0)
        {
            results[0] = first;
        }
        // SAFETY: the caller's promise.
        unsafe {
            if operands.is_none() & (O::__IDENTITY.is_none() | tile.is_full()) {
                sink.put_runs(tile.runs(batch * batch_rows as u32, true), results);
            } else {
                sink.put_runs(tile.runs(batch * batch_rows as u32, false), results);
            }
        }
    }
}

/// Scans one row across the warp, given the prefixes at its `start` and at its `end`.
#[device]
fn scan_row<T: Value, O: Combine<T>>(
    run: &mut [Option<T>],
    start: Option<T>,
    end: Option<T>,
    mode: Mode,
    op: O,
    out: &mut [T],
) {
    let (last, total) = (run.len() - 1, sweep_up(run, op));
    let before = Butterfly::new(total, LEVELS, op).before(start, op);
    sweep_down(&mut run[..last], before, op);
    if !mode.inclusive {
        out[0] = payload(before);
    } else if O::__ANY_ORDER {
        out[last] = payload(merge(before, total, op));
    } else {
        // The end of a run is the start of the next, and must be grouped as that is.
        out[last] = payload(after(before, warp::SIZE, end));
    }
    #[unroll]
    for at in 0..last {
        out[at + !mode.inclusive as usize] = payload(run[at]);
    }
}
