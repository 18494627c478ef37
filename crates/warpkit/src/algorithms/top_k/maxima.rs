//! The greatest key of each group of consecutive items.
//!
//! A row's best `k` lie in the `k` groups with the best maxima, if ties go to the lowest group: any
//! other item is beaten by one in each of those. So one pass leaves two small selections, among the
//! maxima and then among those groups' items, whatever the keys are.

use super::{
    line::{Line, head_of},
    rule::Order,
};
use crate::{
    Combine, Value,
    algorithms::segments::places::{Place, Places},
    block, device, grid,
    iter::{Feed, TileShape},
    kernel,
    lang::raw::*,
    memory::SpanMut,
    op, warp,
};

/// How rows are cut into groups, whose size is a power of two.
#[derive(Clone, Copy, Value)]
pub(super) struct Grouping {
    /// The logarithm of the smallest size, which is whole runs.
    pub least_shift: u32,
    /// A row that would have more groups than this gets larger ones.
    pub most_groups: usize,
}

#[device]
impl Grouping {
    /// The logarithm of a group's size, and the number of groups, for a line with this end.
    pub fn of(self, end: usize) -> (u32, usize) {
        let mut shift = self.least_shift;
        while end > self.most_groups << shift {
            shift += 1;
        }
        (shift, (end + (1 << shift) - 1) >> shift)
    }
}

/// The rows of maxima.
#[derive(Clone, Copy, Value)]
pub(super) struct Maxima<P> {
    pub places: P,
    pub grouping: Grouping,
    /// That of the lines.
    pub shape: TileShape,
}

#[device]
impl<P: Places> Places for Maxima<P> {
    fn count(self) -> usize {
        self.places.count()
    }

    unsafe fn place(self, row: usize) -> Place {
        // SAFETY: the caller's promise.
        let place = unsafe { self.places.place(row) };
        let head = head_of(place, self.shape);
        let end = select(place.len > 0, head + place.len, 0);
        Place::run(row * self.grouping.most_groups, self.grouping.of(end).1)
    }
}

/// Each row has `row_blocks` blocks. A warp takes a tile's worth of whole groups, or one larger group.
#[kernel]
pub(super) fn group_maxima<F: Feed, P: Places>(
    keys: F,
    places: P,
    order: impl Order<F::Element>,
    (grouping, row_blocks): (Grouping, u32),
    maxima: SpanMut<F::Element>,
    #[constant] shape: TileShape,
) {
    let block = grid::block_index() as u32;
    let row = (block / row_blocks) as usize;
    if row >= places.count() {
        return;
    }
    // SAFETY: the row is one of them, and the host made the shape.
    let line = unsafe { Line::new(keys, places, row, shape) };
    if line.len() == 0 {
        return;
    }
    let greater = op!(|a: F::Element, b: F::Element| select(order.is_below(a, b), b, a));
    let (shift, row_items) = (grouping.of(line.end).0, warp::SIZE * shape.width);
    let (size, own) = (1usize << shift, warp::lane() * shape.width);
    let unit = size.max(shape.warp_items());
    let mut start = ((block % row_blocks) as usize * block::warp_count() + warp::index()) * unit;
    while start < line.end {
        let best = run_maxima(line, start, shape, greater);
        let mut next = start + shape.warp_items();
        while next < line.end.min(start + unit) {
            let more = run_maxima(line, next, shape, greater);
            #[unroll]
            for run in 0..best.len() {
                best[run] = greater(best[run], more[run]);
            }
            next += shape.warp_items();
        }
        join_runs(best, shift, shape.width, greater);
        #[unroll]
        for run in 0..best.len() {
            let inside = own + run * row_items;
            if (inside as u32 & (size - 1) as u32 == 0) & (start + inside < line.end) {
                let at = row * grouping.most_groups + ((start + inside) >> shift);
                // SAFETY: there is room for the most groups of each row.
                unsafe { maxima.start.write(at, best[run]) };
            }
        }
        start += row_blocks as usize * block::warp_count() * unit;
    }
}

/// The maximum of each of this thread's runs in the warp's tile at `start`. The nearest item stands
/// in for one that the line, which is not empty, lacks: in a group that has items, it is one of those.
#[device]
fn run_maxima<'a, F: Feed>(
    line: Line<F>,
    start: usize,
    shape: TileShape,
    greater: impl Combine<F::Element>,
) -> &'a mut [F::Element] {
    let (width, first) = (shape.width, start + warp::lane() * shape.width);
    let (best, keys) = (registers(zeroed(), shape.rows), registers(zeroed(), width));
    let is_inside = (start >= line.head) & (start + shape.warp_items() <= line.end);
    // SAFETY: the runs are inside the line, and so are the nearest items.
    unsafe {
        if !line.is_strided & is_inside {
            #[unroll]
            for run in 0..shape.rows {
                line.read_run(first + run * warp::SIZE * width, keys);
                best[run] = keys[0];
                #[unroll]
                for at in 1..width {
                    best[run] = greater(best[run], keys[at]);
                }
            }
        } else {
            #[unroll]
            for run in 0..shape.rows {
                best[run] = line.key(line.nearest(first + run * warp::SIZE * width));
            }
            for at in 1..width {
                #[unroll]
                for run in 0..shape.rows {
                    let offset = line.nearest(first + run * warp::SIZE * width + at);
                    best[run] = greater(best[run], line.key(offset));
                }
            }
        }
    }
    best
}

/// Leaves each group's maximum in its first run.
#[device]
fn join_runs<K: Value>(best: &mut [K], shift: u32, width: usize, greater: impl Combine<K>) {
    let (levels, lane_levels) = (shift - width.ilog2(), warp::SIZE.ilog2());
    #[unroll]
    for level in 0..best.len().ilog2() {
        if lane_levels + level < levels {
            #[unroll]
            for run in (0..best.len()).step_by(2 << level) {
                best[run] = greater(best[run], best[run + (1 << level)]);
            }
        }
    }
    #[unroll]
    for level in 0..lane_levels {
        if level < levels {
            #[unroll]
            for run in 0..best.len() {
                best[run] = greater(best[run], warp::shuffle_xor(best[run], 1 << level));
            }
        }
    }
}
