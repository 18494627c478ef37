//! The greatest key of each group of consecutive items.
//!
//! A row's best `k` lie in the `k` groups with the best maxima, if ties go to the lowest group: any
//! other item is beaten by one in each of those. So one pass leaves two small selections, among the
//! maxima and then among those groups' items, whatever the keys are.

use super::{
    line::{Form, Line, Lines},
    rule::Order,
};
use crate::{
    Combine, Value,
    algorithms::segments::places::{Place, Places},
    block, device, grid,
    iter::{Feed, TileShape},
    kernel,
    lang::{Ptr, raw::*},
    memory::{Span, SpanMut},
    num::Divisor,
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

/// The rows of maxima, which start the most groups apart.
#[derive(Clone, Copy, Value)]
pub(super) struct Maxima {
    pub pitch: usize,
    /// Each row's length, unless the host knows it.
    pub lens: Span<usize>,
}

#[device]
impl Places for Maxima {
    fn count(self) -> usize {
        self.lens.len
    }

    unsafe fn place(self, row: usize) -> Place {
        // SAFETY: the caller's promise.
        Place::run(row * self.pitch, unsafe { self.lens.start.read(row) })
    }
}

/// Each row has `row_blocks` blocks. A warp takes a tile's worth of whole groups, or one larger group.
#[kernel]
pub(super) fn group_maxima<F: Feed, P: Places>(
    lines: Lines<F, P>,
    order: impl Order<F::Element>,
    (grouping, row_blocks): (Grouping, Divisor<u32>),
    (maxima, lens): (SpanMut<F::Element>, SpanMut<usize>),
    #[constant] form: Form,
) {
    let (row, block) = row_blocks.div_rem(grid::block_index() as u32);
    let notes_len = (lens.len > 0) & (block == 0) & (block::thread_index() == 0);
    // SAFETY: there is a length for each row of the grid, if any; and the host made the form.
    let line = unsafe {
        if !form.is_known && row as usize >= lines.count(form) {
            if notes_len {
                lens.start.write(row as usize, 0);
            }
            return;
        }
        let line = lines.get(row as usize, form);
        if notes_len {
            lens.start.write(
                row as usize,
                select(line.len() > 0, grouping.of(line.end).1, 0),
            );
        }
        line
    };
    if line.len() == 0 {
        return;
    }
    let greater = op!(|a: F::Element, b: F::Element| select(order.is_below(a, b), b, a));
    let (tile, out) = (
        form.tile.warp_items(),
        maxima.start.add(row as usize * grouping.most_groups),
    );
    let shift = match form.is_known {
        true => grouping.least_shift,
        false => grouping.of(line.end).0,
    };
    let unit_shift = shift.max(tile.ilog2());
    let mut start = (block as usize * block::warp_count() + warp::index()) << unit_shift;
    while start < line.end {
        let best = run_maxima(line, start, form, greater);
        if shift > tile.ilog2() {
            for next in (start + tile..line.end.min(start + (1 << shift))).step_by(tile) {
                let more = run_maxima(line, next, form, greater);
                #[unroll]
                for run in 0..best.len() {
                    best[run] = greater(best[run], more[run]);
                }
            }
        }
        let (out, len) = (out.add(start >> shift), (line.end - start).min(tile) as u32);
        // SAFETY: there is room for the most groups of each row.
        unsafe {
            write_groups(
                best,
                (shift.min(tile.ilog2()), len),
                form.tile.width,
                greater,
                out,
            )
        };
        if form.is_known {
            return;
        }
        start += (row_blocks.get() as usize * block::warp_count()) << unit_shift;
    }
}

/// The maximum of each of this thread's runs in the warp's tile at `start`. Items of the last run stand
/// in for those past the end of the line, which is not empty.
#[device]
fn run_maxima<'a, F: Feed>(
    line: Line<F>,
    start: usize,
    form: Form,
    greater: impl Combine<F::Element>,
) -> &'a mut [F::Element] {
    let TileShape { width, rows, .. } = form.tile;
    let (first, step) = (start + warp::lane() * width, warp::SIZE * width);
    let (best, keys) = (registers(zeroed(), rows), registers(zeroed(), width));
    // SAFETY: each run that is read whole is inside the line.
    unsafe {
        if (start >= line.head) & (start + form.tile.warp_items() <= line.end) {
            #[unroll]
            for run in 0..rows {
                line.read_run(first + run * step, keys);
                best[run] = greatest(keys, greater);
            }
            return best;
        }
        if let Some((lowest, highest)) = line.whole_runs() {
            #[unroll]
            for run in 0..rows {
                line.read_run((first + run * step).max(lowest).min(highest), keys);
                best[run] = greatest(keys, greater);
            }
        }
        if form.has_tails {
            line.read_edge(line.end & !(width - 1), keys);
            let tail = greatest(keys, greater);
            #[unroll]
            for run in 0..rows {
                best[run] = select(first + run * step + width > line.end, tail, best[run]);
            }
        }
        if first < line.head {
            line.read_edge(0, keys);
            best[0] = greatest(keys, greater);
        }
    }
    best
}

#[device]
fn greatest<K: Value>(keys: &[K], greater: impl Combine<K>) -> K {
    let mut best = keys[0];
    #[unroll]
    for at in 1..keys.len() {
        best = greater(best, keys[at]);
    }
    best
}

/// Joins the maxima of a warp's runs into those of groups of `2^shift` items, and writes the ones that
/// start below `len`.
///
/// # Safety
/// There is room for those.
#[device]
unsafe fn write_groups<K: Value>(
    best: &mut [K],
    (shift, len): (u32, u32),
    width: usize,
    greater: impl Combine<K>,
    out: Ptr<K>,
) {
    let (levels, lane) = (shift - width.ilog2(), warp::lane() as u32);
    let (lane_levels, run_levels) = (warp::SIZE.ilog2(), best.len().ilog2());
    #[unroll]
    for level in 0..lane_levels + run_levels {
        if level < levels {
            let partner = 1 << (level % lane_levels);
            if level < run_levels {
                // Two lanes trade runs as they join them, which halves the runs that each has.
                #[unroll]
                for run in 0..best.len() >> (level + 1) {
                    let (even, odd) = (best[2 * run], best[2 * run + 1]);
                    let (kept, given) = select(lane & partner == 0, (even, odd), (odd, even));
                    best[run] = greater(kept, warp::shuffle_xor(given, partner as usize));
                }
            } else {
                best[0] = greater(best[0], warp::shuffle_xor(best[0], partner as usize));
            }
        }
    }
    // The low bits of a lane's index now name its runs, and lanes that differ in the next hold the same.
    let (trades, joined) = (levels.min(run_levels), lane & ((1 << levels) - 1));
    let own = ((joined << lane_levels) + lane - joined) * width as u32;
    let is_first = (joined >> trades == 0) & (own & ((1 << shift) - 1) == 0);
    #[unroll]
    for run in 0..best.len() {
        if run as u32 >= best.len() as u32 >> trades {
            return;
        }
        let inside = own + (((run * warp::SIZE * width) as u32) << trades);
        if is_first & (inside < len) {
            // SAFETY: the caller's promise.
            unsafe { out.write((inside >> shift) as usize, best[run]) };
        }
    }
}
