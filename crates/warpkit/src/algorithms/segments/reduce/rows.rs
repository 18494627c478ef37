//! Many long rows take a block each, which reads its row as a flat reduction would.

use super::Totals;
use crate::{
    Combine,
    algorithms::{
        reduce::strip_total,
        segments::{grid::Grid, places::Places},
    },
    block,
    device::Job,
    grid,
    iter::{Feed, Room, TileShape, is_aligned},
    kernel,
    lang::Element,
    tuning::{BySize, Footprint},
    warp,
};

/// The tiles of a block, unless the rows are too few or too short to fill the GPU with such blocks.
pub(super) fn shape_for<F: Feed>(job: &Job, input: F, rows: Grid) -> Option<TileShape> {
    let tuning = &job.tuning().segments;
    let policy = BySize::always(tuning.rows);
    let mut fit = policy.in_registers(rows.len, F::READS, F::Element::LAYOUT.size());
    // A row's last tile is slower than a full one, so there should be several.
    let threads = rows.len / (2 * fit.width * fit.rows);
    fit.threads = fit.threads.min(1 << threads.checked_ilog2()?);
    let fills = rows.count.saturating_mul(fit.threads) >= tuning.row_threads;
    let aligned = is_aligned(input) && rows.pitch.is_multiple_of(Footprint::MOST_RUN_WIDTH);
    (fills && fit.threads >= warp::SIZE && rows.count <= i32::MAX as usize)
        .then(|| TileShape::new(fit, aligned))
}

#[kernel]
pub(super) fn reduce_each_row<F: Feed>(
    input: F,
    rows: impl Places,
    op: impl Combine<F::Element>,
    sink: impl Totals<F::Element>,
    room: Room,
    #[constant] shape: TileShape,
) {
    let row = grid::block_index();
    if grid::thread_index() == 0 {
        room.report(rows.count());
    }
    // SAFETY: there is a block for each row, which lies in the feed.
    unsafe {
        let place = rows.place(row);
        let total = strip_total(input, shape, (place.start, place.start + place.len), op);
        if (block::thread_index() == 0) & (row < room.capacity) {
            sink.put(row, (place.start, total));
        }
    }
}
