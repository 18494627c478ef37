//! Bellard's series, summed over windows of its bits:
//!
//! ```text
//!        ∞   (-1)^n    (    32       1       256       64        4        4        1    )
//! pi  =  Σ  ---------  ( - ---- -  ---- +  ----- -  ----- -  ----- -  ----- +  -----  )
//!       n=0 2^(10n+6)  (   4n+1    4n+3    10n+1    10n+3    10n+5    10n+7    10n+9  )
//! ```
//!
//! A window holds the very bits that each `2^-(10n+6) / denominator` has there, and sums keep their
//! carries. So windows join with no error, and only the end of the last one cuts anything off.

use super::montgomery::quotients;
use rayon::prelude::*;
use std::{ops::Range, sync::atomic::Ordering::Relaxed};
use warpkit::{DeviceKind, Result, prelude::*};

pub const WINDOW_BITS: u64 = 128;
pub const COLUMN_BITS: u32 = 32;
pub const COLUMNS: usize = 4;
/// The sum of the numerators' magnitudes.
const WEIGHT: u64 = 32 + 1 + 256 + 64 + 4 + 4 + 1;
const THREAD_TERMS: usize = 8;
/// A term adds less than 2^41 to a column, so this many fit a task's `i64`.
const TASK_TERMS: usize = 1 << 10;

/// Sums of 32 bits each, the most significant first.
type Columns = [i64; COLUMNS];

/// How many terms reach the first `end` bits after the point.
pub const fn term_count(end: u64) -> u64 {
    (end - 6) / 10 + 1
}

/// The sum of the windows up to bit `end` is nearer than this to pi, in units of its last bit.
///
/// Each fraction loses less than one unit where it is cut off, so each term less than `WEIGHT`. The
/// first term left out is below `WEIGHT / 2`, and each after it below a 1,024th of the one before, so
/// together they are less than one more `WEIGHT`.
pub fn error_bound(end: u64) -> u64 {
    WEIGHT * (term_count(end) + 1)
}

/// Term `n` in the window that ends `end` bits after the point.
#[device]
#[inline]
fn term(n: u64, end: u64) -> Columns {
    let exponent = end - 6 - 10 * n;
    let mut columns = [0; COLUMNS];
    let (four, ten) = (4 * n, 10 * n);
    add_fractions(&mut columns, exponent, [-32, -1], [four + 1, four + 3]);
    let denominators = [ten + 1, ten + 3, ten + 5, ten + 7, ten + 9];
    add_fractions(&mut columns, exponent, [256, -64, -4, -4, 1], denominators);
    if n & 1 != 0 {
        #[unroll]
        for column in &mut columns {
            *column = -*column;
        }
    }
    columns
}

#[device]
#[inline]
fn add_fractions<const N: usize>(
    columns: &mut Columns,
    exponent: u64,
    numerators: [i64; N],
    denominators: [u64; N],
) {
    let fractions = quotients(exponent, denominators);
    #[unroll]
    for i in 0..N {
        #[unroll]
        for at in 0..COLUMNS {
            let bits = (fractions[i] >> (COLUMN_BITS * (COLUMNS - 1 - at) as u32)) as u32;
            columns[at] += numerators[i] * bits as i64;
        }
    }
}

/// The terms from `first` that lie `stride` apart, before `limit` and within reach of `end`.
#[device]
#[inline]
fn sum_terms(first: u64, limit: u64, stride: usize, end: u64) -> Columns {
    let mut sums = [0; COLUMNS];
    let mut n = first;
    while n < limit && 10 * n + 6 <= end {
        let columns = term(n, end);
        #[unroll]
        for at in 0..COLUMNS {
            sums[at] += columns[at];
        }
        n += stride as u64;
    }
    sums
}

/// A block takes a stretch of the terms in one window. It adds the carry of each sum to the column
/// before, so that no number of blocks overflows one.
#[kernel]
fn sum_windows(first: u64, limit: u64, first_end: u64, windows: u32, totals: &[Atomic<i64>]) {
    let (block, threads) = (grid::block_index() as u32, block::thread_count());
    let (stretch, window) = ((block / windows) as usize, (block % windows) as usize);
    let first = first + (stretch * threads * THREAD_TERMS) as u64;
    let limit = limit.min(first + (threads * THREAD_TERMS) as u64);
    let end = first_end + window as u64 * WINDOW_BITS;
    let sums = sum_terms(first + block::thread_index() as u64, limit, threads, end);
    #[unroll]
    for at in 0..COLUMNS {
        let sum = block::sum(sums[at]);
        if block::thread_index() == 0 {
            totals[window * COLUMNS + at].fetch_add(sum >> COLUMN_BITS, Relaxed);
            totals[window * COLUMNS + at + 1].fetch_add(sum as u32 as i64, Relaxed);
        }
    }
}

/// Adds `terms` to the `columns` of consecutive windows, of which the first ends at `first_end`. The
/// column before them, which `columns` starts with, may get a carry.
pub fn add_terms(
    device: &Device,
    threads: usize,
    terms: Range<u64>,
    first_end: u64,
    columns: &mut [i128],
) -> Result<()> {
    if device.kind() == DeviceKind::Cpu {
        add_terms_natively(terms, first_end, &mut columns[1..]);
        return Ok(());
    }
    let windows = columns.len() / COLUMNS;
    let stretches = ((terms.end - terms.start) as usize).div_ceil(threads * THREAD_TERMS);
    let mut totals = device.zeros::<i64>(columns.len())?;
    let atomic = totals.as_atomic();
    sum_windows(terms.start, terms.end, first_end, windows as u32, atomic)
        .blocks(stretches * windows)
        .threads(threads)
        .launch()?;
    for (column, total) in columns.iter_mut().zip(totals.to_vec()?) {
        *column += i128::from(total);
    }
    Ok(())
}

fn add_terms_natively(terms: Range<u64>, first_end: u64, columns: &mut [i128]) {
    let firsts = Vec::from_iter(terms.clone().step_by(TASK_TERMS));
    let windows = columns.par_chunks_mut(COLUMNS).enumerate();
    windows.for_each(|(window, columns)| {
        let end = first_end + window as u64 * WINDOW_BITS;
        let task = |&first| sum_terms(first, terms.end.min(first + TASK_TERMS as u64), 1, end);
        for sums in firsts.par_iter().map(task).collect::<Vec<_>>() {
            for (column, sum) in columns.iter_mut().zip(sums) {
                *column += i128::from(sum);
            }
        }
    });
}
