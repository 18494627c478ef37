//! The reduction kernel.
//!
//! Each block reduces a power-of-two number of consecutive tiles, which is a whole subtree. Blocks
//! then form groups, and the last of a group to finish goes on with the group's totals. So one
//! launch does it all, and no block waits for one that has not finished.

use crate::{
    Combine, Result, Unary, Value, block, device,
    device::Job,
    grid,
    iter::{
        Feed, TileShape,
        feed::{fill_holes, is_heavy_with, load},
        is_aligned, tuned_bytes,
    },
    kernel,
    lang::{Element, hardware::shared_ptr, raw::*},
    memory::SpanMut,
    op,
    thread::{fill_hole, merge},
    tile::Board,
    tuning::Family,
    warp::{
        self, WARP,
        butterfly::Butterfly,
        rows::{keep_row_total, reduce_rows},
    },
};

/// Trading a wider value among lanes takes so much code that a small call would mostly wait to fetch it.
const NARROW_BYTES: usize = 8;

pub(super) fn enqueue<F: Feed, E: Unary<Option<F::Element>>>(
    job: &mut Job,
    input: F,
    bound: usize,
    op: impl Combine<F::Element>,
    finish: E,
    result: SpanMut<E::Output>,
) -> Result<()> {
    let choices = job.choices(Family::Reduce, tuned_bytes::<F>(), bound);
    let policy = job.tuning().reduce.tuned(choices);
    let fit = policy.in_registers(bound, F::READS, F::Element::LAYOUT.size());
    let shape = TileShape::new(fit, is_aligned(input));
    let tiles = shape.blocks(bound);
    // A block keeps one total for each warp and tile, and has one thread for each of those.
    let per_block = tiles
        .div_ceil(choices.blocks_or(job.tuning().reduce_blocks))
        .next_power_of_two()
        .min(warp::SIZE);
    let blocks = tiles.div_ceil(per_block);
    // Each level has at most a 32nd of the nodes below it, rounded up.
    let groups = blocks / (warp::SIZE - 1) + usize::BITS as usize / 5;
    let board = Board::new(job, groups, blocks + groups)?;
    let launch = reduce_tiles(input, op, finish, result, board, per_block.ilog2(), shape);
    launch.blocks(blocks).threads(shape.threads).launch_in(job)
}

#[kernel]
fn reduce_tiles<F: Feed, E: Unary<Option<F::Element>>>(
    input: F,
    op: impl Combine<F::Element>,
    finish: E,
    result: SpanMut<E::Output>,
    board: Board<Option<F::Element>>,
    doublings: u32,
    #[constant] shape: TileShape,
) {
    let len = input.positions();
    let blocks = ((len.saturating_sub(1) / shape.items()) >> doublings) + 1;
    if grid::block_index() >= blocks {
        return;
    }

    let warp_totals = shared_ptr(block::thread_count());
    let mut start = (grid::block_index() * shape.items()) << doublings;
    let end = start + (len - start).min(shape.items() << doublings);
    let mut written = 0;
    while start < end {
        // SAFETY: the tile's items are below `len`, and a block has at most 32 tiles.
        unsafe {
            let total = warp_total_before(input, shape, start, end, op);
            if warp::lane() == 0 {
                warp_totals.write(written as usize + warp::index(), total);
            }
        }
        written += block::warp_count() as u32;
        start += shape.items().min(end - start);
    }
    block::sync();

    let mut mine = None;
    if (block::thread_index() as u32) < written {
        // SAFETY: it was written above.
        mine = unsafe { warp_totals.read(block::thread_index()) };
    }
    // SAFETY: the board was made for this many blocks, and the result has one item.
    unsafe {
        if let Some(total) = climb(board, (mine, written), blocks as u32, op)
            && block::thread_index() == 0
        {
            result.start.write(0, finish(select(len > 0, total, None)));
        }
    }
}

/// The total of this warp's part of the tile at `start`, which stops at `end` if that comes first.
///
/// # Safety
/// `start` is below `end`, and the feed has that many positions.
#[device]
pub(super) unsafe fn warp_total_before<F: Feed>(
    input: F,
    shape: TileShape,
    start: usize,
    end: usize,
    op: impl Combine<F::Element>,
) -> Option<F::Element> {
    let valid = (end - start).min(shape.items()) as u32;
    // SAFETY: the caller's promise.
    unsafe {
        if is_heavy_with(input, op!(|item: F::Element| (op)(item, item))) {
            warp_total_row_by_row(input, shape, start, valid, op)
        } else if end - start >= shape.items() {
            warp_total(input, shape, start, None, op)
        } else {
            warp_total(input, shape, start, Some(valid), op)
        }
    }
}

/// The total of this warp's part of a tile.
///
/// # Safety
/// The feed has the tile's items.
#[device]
unsafe fn warp_total<F: Feed>(
    input: F,
    shape: TileShape,
    start: usize,
    valid: Option<u32>,
    op: impl Combine<F::Element>,
) -> Option<F::Element> {
    // SAFETY: the caller's promise.
    let items = unsafe { load(input, shape.runs(start, 0, valid), shape.rows) };
    fill_holes(items, op);
    reduce_rows(WARP, items, shape.width, op)
}

/// As [`warp_total`], with the code of one row.
///
/// # Safety
/// The feed has the tile's items.
#[device]
unsafe fn warp_total_row_by_row<F: Feed>(
    input: F,
    shape: TileShape,
    start: usize,
    valid: u32,
    op: impl Combine<F::Element>,
) -> Option<F::Element> {
    let mut own_row = None;
    for row in 0..shape.rows as u32 {
        // SAFETY: the caller's promise.
        let run = unsafe { load(input, shape.runs(start, row, Some(valid)), 1) };
        fill_holes(run, op);
        own_row = keep_row_total(WARP, own_row, (row, shape.rows), run, op);
    }
    Butterfly::new(fill_hole(own_row, op), shape.rows.trailing_zeros(), op).total
}

/// Reduces the values of this block's first `count` threads, and then of all `blocks`. Gives the total
/// to the first thread of the one block that reaches the root, and `None` to the other blocks.
///
/// # Safety
/// The board has a slot for each node below the root, and a counter for each above the leaves.
#[device]
unsafe fn climb<T: Value>(
    board: Board<Option<T>>,
    (mut mine, mut count): (Option<T>, u32),
    blocks: u32,
    op: impl Combine<T>,
) -> Option<Option<T>> {
    let (me, radix, goes_on) = (
        block::thread_index() as u32,
        block::thread_count() as u32,
        shared_ptr::<bool>(1),
    );
    // `passed` counts the nodes of the levels below.
    let (mut node, mut nodes, mut passed) = (grid::block_index() as u32, blocks, 0);
    loop {
        let total = if const { T::LAYOUT.size() > NARROW_BYTES } {
            reduce_in_loops(mine, count, op)
        } else {
            block::reduce_present(fill_hole(mine, op), op)
        };
        if nodes == 1 {
            return Some(total);
        }
        let group = node / radix;
        count = radix.min(nodes - group * radix);
        // SAFETY: the caller's promise.
        unsafe {
            if me == 0 {
                board.post((passed + node) as usize, total);
                let turn = board.take_turn((passed + nodes - blocks + group) as usize, count);
                goes_on.write(0, turn == count - 1);
            }
            block::sync();
            if !goes_on.read(0) {
                return None;
            }
            mine = if me < count {
                board.wait_for((passed + group * radix + me) as usize)
            } else {
                None
            };
        }
        block::sync();
        (node, nodes, passed) = (group, nodes.div_ceil(radix), passed + nodes);
    }
}

/// Gives the block's first thread the total of the values of its first `count`. It has one copy of
/// `op`, and runs only the levels that so many values need. A barrier must part two calls.
#[device]
fn reduce_in_loops<T: Value>(
    mut mine: Option<T>,
    mut count: u32,
    op: impl Combine<T>,
) -> Option<T> {
    let (me, lane, lanes) = (
        block::thread_index() as u32,
        warp::lane(),
        warp::SIZE as u32,
    );
    let totals = shared_ptr::<Option<T>>(block::warp_count());
    loop {
        let (in_warp, mut width) = (count.saturating_sub(me - lane as u32).min(lanes), 1);
        while width < in_warp as usize {
            let theirs = warp::shuffle_xor(mine, width);
            let joins = theirs.is_some() & (lane & (2 * width - 1) == 0);
            mine = merge(mine, present(joins, payload(theirs)), op);
            width *= 2;
        }
        if count <= lanes {
            return mine;
        }
        count = count.div_ceil(lanes);
        // SAFETY: each warp has a total, and the barrier lies between the writes and the reads.
        unsafe {
            if lane == 0 {
                totals.write(warp::index(), mine);
            }
            block::sync();
            mine = if me < count {
                totals.read(me as usize)
            } else {
                None
            };
        }
    }
}
