//! The kernel that finds the first position that is no hole.
//!
//! Blocks take tiles in order, by ticket. One that finds an item spoils the tickets: every earlier
//! tile has been taken by then, and no later one matters. The last block to end writes the result.

use crate::{
    Atomic, Result, Unary, Value, block, device,
    device::Job,
    grid,
    iter::{
        Feed, Runs, TileShape,
        feed::{is_heavy_with, load},
        is_aligned,
    },
    kernel,
    lang::{hardware::shared_ptr, raw::select},
    memory::{Span, SpanMut},
    op, ops,
    tuning::Family,
};
use std::sync::atomic::Ordering::{AcqRel, Relaxed};

/// Above the number of any tile.
const SPOILT: usize = 1 << 63;
/// Above any offset in a tile.
const NOWHERE: u32 = u32::MAX;

/// One word each, which is zero between kernels.
#[derive(Clone, Copy, Value)]
struct Counters {
    tickets: Span<Atomic<usize>>,
    /// The complement of the least position found.
    found: Span<Atomic<usize>>,
    ended: Span<Atomic<u32>>,
}

pub(super) fn enqueue<F: Feed, E: Unary<Option<usize>>>(
    job: &mut Job,
    (input, bound): (F, usize),
    finish: E,
    result: SpanMut<E::Output>,
) -> Result<()> {
    let choices = job.choices(Family::Find, F::READS.total, bound);
    let policy = job.tuning().find;
    let blocks = choices.blocks_or(policy.blocks);
    // No item outlives its test, so only what is read limits the rows.
    let shape = TileShape::new(
        policy.tiles.tuned(choices).in_registers(bound, F::READS, 0),
        is_aligned(input),
    );
    let (words, ..) = job.workspace(20, 0)?;
    let counters = Counters {
        tickets: Span::over(words.part(0, 8)),
        found: Span::over(words.part(8, 8)),
        ended: Span::over(words.part(16, 4)),
    };
    find_first(input, finish, result, counters, shape)
        .blocks(shape.blocks(bound).min(blocks))
        .threads(shape.threads)
        .launch_in(job)
}

#[kernel]
fn find_first<F: Feed, E: Unary<Option<usize>>>(
    input: F,
    finish: E,
    result: SpanMut<E::Output>,
    counters: Counters,
    #[constant] shape: TileShape,
) {
    let (len, leads) = (input.positions(), block::thread_index() == 0);
    // Two places in turn, so that one barrier a tile keeps the next ticket from a slow reader.
    let (claimed, mut turn) = (shared_ptr::<usize>(2), 0);
    // SAFETY: each span has one item, and a tile that is searched starts below `len`.
    unsafe {
        let (tickets, found) = (counters.tickets.start.get(0), counters.found.start.get(0));
        loop {
            if leads {
                claimed.write(turn, tickets.fetch_add(1, Relaxed));
            }
            block::sync();
            let tile = claimed.read(turn);
            if tile >= len.div_ceil(shape.items()) {
                break;
            }
            let start = tile * shape.items();
            let offset = block::reduce(first_offset(input, shape, start, len), ops::Min);
            if offset != NOWHERE {
                if leads {
                    tickets.fetch_or(SPOILT, Relaxed);
                    found.fetch_max(!(start + offset as usize), Relaxed);
                }
                break;
            }
            turn ^= 1;
        }
        let blocks = grid::block_count() as u32;
        if leads && counters.ended.start.get(0).take_turn(blocks, AcqRel) == blocks - 1 {
            tickets.store(0, Relaxed);
            let least = found.swap(0, Relaxed);
            result
                .start
                .write(0, finish((least != 0).then_some(!least)));
        }
    }
}

/// Where the first of this thread's items lies in the tile at `start`.
///
/// # Safety
/// The feed has `len` positions, and `start` is below that.
#[device]
unsafe fn first_offset<F: Feed>(input: F, shape: TileShape, start: usize, len: usize) -> u32 {
    let valid = (len - start).min(shape.items()) as u32;
    // SAFETY: the caller's promise.
    unsafe {
        if !is_heavy_with(input, op!(|_: F::Element| ())) & (valid == shape.items() as u32) {
            return first_in_rows(input, shape.runs(start, 0, None), shape.rows);
        }
        let mut least = NOWHERE;
        for row in 0..shape.rows as u32 {
            least = least.min(first_in_rows(input, shape.runs(start, row, Some(valid)), 1));
        }
        least
    }
}

/// # Safety
/// As for [`load`].
#[device]
unsafe fn first_in_rows<F: Feed>(input: F, runs: Runs, rows: usize) -> u32 {
    // SAFETY: the caller's promise.
    let (items, mut first) = (unsafe { load(input, runs, rows) }, NOWHERE);
    #[unroll]
    for at in (0..items.len()).rev() {
        first = select(items[at].is_some(), runs.offset(at) as u32, first);
    }
    first
}
