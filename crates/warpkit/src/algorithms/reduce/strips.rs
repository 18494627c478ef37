//! Reducing a feed whose length has no bound.
//!
//! The device cuts it into at most a fixed number of strips, each a power of two of tiles and so a
//! whole subtree. A block reduces a strip, and a second launch reduces the strips' totals.

use super::{cpu, gpu};
use crate::{
    Combine, Result, Unary,
    algorithms::Filtering,
    block::{self, warps::Warps},
    device,
    device::Job,
    grid,
    iter::{Feed, Iter, TileShape, is_aligned},
    kernel,
    lang::Element,
    memory::SpanMut,
    op,
    thread::{fill_hole, merge},
    warp,
};

pub(super) fn reduce<F: Feed, E: Unary<Option<F::Element>>>(
    job: &mut Job,
    input: F,
    op: impl Combine<F::Element>,
    finish: E,
    result: SpanMut<E::Output>,
) -> Result<()> {
    if job.is_native() {
        return job.native((input, op, finish, result), cpu::reduce);
    }
    let fit =
        (job.tuning().expand.store).in_registers(usize::MAX, F::READS, F::Element::LAYOUT.size());
    let shape = TileShape::new(fit, is_aligned(input));
    let totals = job.span(job.tuning().expand.strips)?;
    reduce_strips(input, op, totals, shape)
        .blocks(totals.len)
        .threads(shape.threads)
        .launch_in(job)?;
    let present = Iter::new(totals.recast()).filter_map(op!(|total: Option<F::Element>| total));
    gpu::enqueue(job, present, totals.len, op, finish, result)
}

#[kernel]
fn reduce_strips<F: Feed>(
    input: F,
    op: impl Combine<F::Element>,
    totals: SpanMut<Option<F::Element>>,
    #[constant] shape: TileShape,
) {
    let len = input.positions();
    let tiles = len.div_ceil(shape.items()).div_ceil(totals.len);
    let strip = tiles.next_power_of_two() * shape.items();
    let start = grid::block_index() * strip;
    // SAFETY: the strip ends where the feed does, and there is a total for each block.
    unsafe {
        let total = strip_total(input, shape, (start, len.min(start + strip)), op);
        if block::thread_index() == 0 {
            totals.start.write(grid::block_index(), total);
        }
    }
}

/// The total of the positions from `start` to `end`, grouped from `start` on. The whole block calls it.
///
/// # Safety
/// The feed has those positions, and the shape was made for tiles that start there.
#[device]
pub(crate) unsafe fn strip_total<F: Feed>(
    input: F,
    shape: TileShape,
    (mut start, end): (usize, usize),
    op: impl Combine<F::Element>,
) -> Option<F::Element> {
    // For each set bit of `done`, the lane of that number holds the total of as many tiles.
    let (mut waiting, mut done) = (None, 0u32);
    while start < end {
        // SAFETY: the caller's promise, and the tile starts below `end`.
        let own = unsafe { gpu::warp_total_before(input, shape, start, end, op) };
        let (mut total, closed) = (Warps::reduce(fill_hole(own, op), op), done.trailing_ones());
        for level in 0..closed {
            total = merge(warp::shuffle(waiting, level as usize), total, op);
        }
        if warp::lane() as u32 == closed {
            waiting = total;
        }
        (start, done) = (start + shape.items(), done + 1);
    }
    let mut total = None;
    while done != 0 {
        total = merge(
            warp::shuffle(waiting, done.trailing_zeros() as usize),
            total,
            op,
        );
        done &= done - 1;
    }
    total
}
