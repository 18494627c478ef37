//! Reductions and scans of rows, in each of which every lane has a run of consecutive items.
//!
//! The number of rows and the width of a run are powers of two, and the group has all its lanes.

use super::{
    Group,
    butterfly::{Butterfly, is_upper, merge_with_sibling, sibling},
};
use crate::{
    Combine, Value, device,
    lang::raw::*,
    thread::{sweep_down, sweep_up},
};

/// Given the total of each of its runs, leaves lane `l` with the total of row `l % runs.len()`.
/// Lanes trade rows as they combine them, so this takes about one shuffle a row.
#[device]
pub fn row_totals<T: Value>(
    group: Group,
    runs: &mut [Option<T>],
    op: impl Combine<T>,
) -> Option<T> {
    #[unroll]
    for level in 0..group.levels() {
        let pairs = runs.len() >> (level + 1);
        if pairs == 0 {
            runs[0] = merge_with_sibling(group, runs[0], sibling(group, runs[0], level), level, op);
        }
        #[unroll]
        for pair in 0..pairs {
            let (even, odd, upper) = (runs[2 * pair], runs[2 * pair + 1], is_upper(group, level));
            let theirs = group.shuffle_xor(select(upper, even, odd), 1 << level);
            runs[pair] = merge_with_sibling(group, select(upper, odd, even), theirs, level, op);
        }
    }
    runs[0]
}

/// One step of [`row_totals`] in a loop over `rows`: `kept` is what the steps before gave.
#[device]
pub fn keep_row_total<T: Value>(
    group: Group,
    kept: Option<T>,
    (row, rows): (u32, usize),
    run: &mut [Option<T>],
    op: impl Combine<T>,
) -> Option<T> {
    let total = Butterfly::over(group, sweep_up(run, op), op).total;
    select((group.lane() % rows) as u32 == row, total, kept)
}

/// Gives every lane the total of all rows, of which there are no more than lanes.
#[device]
pub fn reduce_rows<T: Value>(
    group: Group,
    items: &mut [Option<T>],
    width: usize,
    op: impl Combine<T>,
) -> Option<T> {
    let runs = registers(None, items.len() / width);
    #[unroll]
    for row in 0..runs.len() {
        runs[row] = sweep_up(&mut items[row * width..(row + 1) * width], op);
    }
    let levels = runs.len().trailing_zeros();
    Butterfly::across(group, levels, row_totals(group, runs, op), op).total
}

/// Finishes the scan of one row, given the prefixes at its start and end. `run` has been through
/// [`sweep_up`], and `lanes` made of the result.
#[device]
pub fn scan_row<T: Value>(
    lanes: Butterfly<T>,
    run: &mut [Option<T>],
    (start, end): (Option<T>, Option<T>),
    inclusive: bool,
    op: impl Combine<T>,
    out: &mut [T],
) {
    let last = run.len() - 1;
    let before = if inclusive {
        // The end of a run is the start of the next, and must be grouped as that is.
        let (before, through) = lanes.around(start, end, op);
        out[last] = payload(through);
        before
    } else {
        let before = lanes.before(start, op);
        out[0] = payload(before);
        before
    };
    sweep_down(&mut run[..last], before, op);
    #[unroll]
    for at in 0..last {
        out[at + !inclusive as usize] = payload(run[at]);
    }
}
