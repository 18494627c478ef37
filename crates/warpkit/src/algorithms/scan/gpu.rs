//! The scan kernel.
//!
//! A tile waits in shared memory, which holds more of them than registers could. Totals go up from
//! runs to rows, warps and the tile; the tile learns its prefix; and prefixes come down the same way.

use super::Mode;
use crate::{
    Combine, Result, Value,
    block::{self, warps::Warps},
    device,
    device::Job,
    iter::{
        Feed, Room, Sink, TileShape,
        feed::{fill_holes, is_heavy_with, load, payloads},
        tuned_bytes,
    },
    kernel,
    lang::raw::*,
    op, registers,
    thread::{fill_hole, sweep_up},
    tile::{StagedTile, Staging, TileTree, claim_tile},
    tuning::Family,
    warp::{
        self, WARP,
        butterfly::Butterfly,
        rows::{keep_row_total, row_totals, scan_row},
    },
};

/// Items that a thread has in registers at once, while it loads and while it scans.
const BATCH_ITEMS: usize = 16;

#[derive(Clone, Copy, Value)]
struct Plan {
    staging: Staging,
    mode: Mode,
}

pub(in crate::algorithms) fn enqueue<F: Feed, K: Sink<F::Element>, O: Combine<F::Element>>(
    job: &mut Job,
    (input, bound): (F, usize),
    (sink, room): (K, Room),
    op: O,
    first: F::Element,
    mode: Mode,
) -> Result<()> {
    // Nothing is known of how many registers a closure needs.
    let lean = O::__IDENTITY.is_some() && K::WRITES.total == F::READS.total;
    let choices = job.choices(Family::Scan, tuned_bytes::<F>(), bound);
    let staging = Staging::new(
        job,
        &job.tuning().scan.tuned_with_prefetch(choices),
        (input, bound),
        (sink, K::WRITES),
        lean,
    );
    let tiles = staging.shape.blocks(bound.min(room.capacity));
    let launch = scan_tiles(
        input,
        sink,
        room,
        op,
        first,
        TileTree::new(job, tiles)?,
        Plan { staging, mode },
    );
    staging.launch(launch, tiles, job)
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
        let tile = claim_tile(input, len, tree, plan.staging);
        if (tile.index == 0) & (block::thread_index() == 0) {
            room.report(all);
        }
        if tile.valid == 0 {
            return;
        }
        let heavy_input = is_heavy_with(input, op!(|_: F::Element| ()));
        let rows = batch_rows(tile.shape, if heavy_input { 1 } else { 4 });
        if tile.is_full_but_not_copied() {
            stage(input, tile, true, rows, op);
        } else if !tile.is_full() {
            stage(input, tile, false, rows, op);
        }

        // An exclusive scan has no use for its last item, so the operator does not get it.
        let operands = (len - tile.start - !plan.mode.inclusive as usize).min(tile.shape.items());
        let init = fill_hole(present(plan.mode.seeded, first), op);
        // With no identity to fill holes, only the tiles at the two ends can have any.
        let is_inner = (operands == tile.shape.items()) & (init.is_some() | (tile.index > 0));
        let unrolls = (tile.shape.rows > 1) & !is_heavy(op!(|_: ()| (op)(first, first)));
        if O::__IDENTITY.is_some() | (is_inner & unrolls) {
            scan_staged(tile, None, sink, op, (first, init), tree, plan);
        } else {
            scan_staged(
                tile,
                Some(operands as u32),
                sink,
                op,
                (first, init),
                tree,
                plan,
            );
        }
    }
}

/// Rows in a batch, of which there are at most `most`.
#[device]
fn batch_rows(shape: TileShape, most: usize) -> usize {
    (BATCH_ITEMS / shape.width).clamp(1, most).min(shape.rows)
}

/// Brings a tile in through registers, `rows` at a time, with the identity past its end if there is one. Each thread
/// writes the runs that it will read, so no barrier follows.
///
/// # Safety
/// The feed has the tile's items, and `full` is true to the tile.
#[device]
unsafe fn stage<F: Feed>(
    input: F,
    tile: StagedTile<F::Element>,
    full: bool,
    rows: usize,
    op: impl Combine<F::Element>,
) {
    let width = tile.shape.width;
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

/// Gives lane `l` the total of the warp's row `l % rows`.
///
/// # Safety
/// The tile has been staged.
#[device]
unsafe fn total_of_own_row<T: Value>(
    tile: StagedTile<T>,
    operands: Option<u32>,
    op: impl Combine<T>,
) -> Option<T> {
    let rows = tile.shape.rows;
    if operands.is_some() {
        let mut kept = None;
        for row in 0..rows as u32 {
            // SAFETY: the caller's promise.
            kept = keep_row_total(
                WARP,
                kept,
                (row, rows),
                unsafe { operands_of(tile, row, operands) },
                op,
            );
        }
        return kept;
    }
    let runs = registers(None, rows);
    #[unroll]
    for row in 0..rows {
        // SAFETY: the caller's promise.
        runs[row] = sweep_up(unsafe { operands_of(tile, row as u32, None) }, op);
    }
    row_totals(WARP, runs, op)
}

/// A tile with a count of its `operands` may have holes. Few tiles do, so their code goes row by
/// row, to be quick to compile.
///
/// # Safety
/// The tile has been staged, and the sink has room for its items.
#[device]
unsafe fn scan_staged<T: Value, K: Sink<T>, O: Combine<T>>(
    tile: StagedTile<T>,
    operands: Option<u32>,
    sink: K,
    op: O,
    (first, init): (T, Option<T>),
    tree: TileTree<T>,
    plan: Plan,
) {
    let (shape, mode) = (tile.shape, plan.mode);
    // SAFETY: the caller's promise.
    let (row_total, row_levels) = (
        unsafe { total_of_own_row(tile, operands, op) },
        shape.rows.trailing_zeros(),
    );
    let own_total = Butterfly::new(row_total, row_levels, op).total;

    let warps = Warps::gather(own_total, op);
    let is_whole = operands.is_none() | (payload(operands) == shape.items() as u32);
    let total = present(is_whole, payload(warps.total()));
    let (tile_before, tile_after) =
        tree.prefixes(tile.index, total, init, plan.staging.radix_bits, op);
    let tile_before = present(
        operands.is_none() | tile_before.is_some(),
        payload(tile_before),
    );
    let (warp_before, warp_after) = warps.around(tile_before, tile_after, op);
    // Exchanging the rows' totals again is cheaper than keeping them in registers through the wait.
    let (row_before, row_after) =
        Butterfly::new(row_total, row_levels, op).around(warp_before, warp_after, op);

    // A row's shuffles take registers too, and more of them for wide items, whose runs are short.
    // With four rows, an exclusive scan is one register over what lets six blocks stay resident.
    let most_rows = if mode.inclusive {
        shape.width
    } else {
        shape.width.min(2)
    };
    let batch_rows = batch_rows(shape, if operands.is_none() { most_rows } else { 1 });
    for batch in 0..(shape.rows / batch_rows) as u32 {
        let results = registers(zeroed(), batch_rows * shape.width);
        #[unroll]
        for in_batch in 0..batch_rows {
            let row = batch * batch_rows as u32 + in_batch as u32;
            let prefixes = warp::shuffle((row_before, row_after), row as usize);
            // SAFETY: the caller's promise.
            let run = unsafe { operands_of(tile, row, operands) };
            scan_row(
                Butterfly::over(WARP, sweep_up(run, op), op),
                run,
                prefixes,
                mode.inclusive,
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
