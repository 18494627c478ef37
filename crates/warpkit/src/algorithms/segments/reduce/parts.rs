//! Reductions in which a thread goes through one aligned part of a segment, item by item.
//!
//! Neighbouring threads have neighbouring segments, which is how columns load in whole lines. It also
//! needs no bound on the number of items, which ranges that overlap do not have. The totals of the
//! parts are the items of the next round.

use super::Totals;
use crate::{
    Combine, Result, Value,
    algorithms::segments::{
        places::{Packed, Place},
        tile::{RADIX_BITS, before, subtree},
    },
    device,
    device::Job,
    grid,
    iter::{Feed, Iter, Room},
    kernel,
    lang::{Ptr, raw::*},
    memory::SpanMut,
    op,
    thread::merge,
};

const THREADS: usize = 128;
const BATCH: usize = 1 << RADIX_BITS;
/// The totals that a thread joins in each round after the first, and the fewest items worth a part.
const FAN_IN: usize = 32;

/// One launch.
#[derive(Clone, Copy, Value)]
struct Round<A> {
    /// The parts of each segment, a power of two; and those of the round before.
    parts: usize,
    earlier_parts: usize,
    /// The total of part `p` of segment `s` goes to `p * count + s`, unless there is only one part.
    totals: SpanMut<A>,
    /// For each thread, the block that each set bit of its count of batches stands for.
    stacks: SpanMut<A>,
}

/// Enqueues the reduction of at most `count` segments of at most `longest` items. Unless they are
/// strided, it does nothing where they do not overflow.
pub(super) fn enqueue<F: Feed, P: Packed>(
    job: &mut Job,
    input: F,
    (segments, count, longest): (P, usize, usize),
    op: impl Combine<F::Element>,
    (sink, room): (impl Totals<F::Element>, Room),
) -> Result<()> {
    let most_threads = job.tuning().segments.part_threads;
    let wanted = (most_threads / count.max(1)).min(longest / FAN_IN);
    let (mut parts, mut earlier) = (wanted.max(1).next_power_of_two(), None);
    loop {
        let blocks = (count * parts).clamp(1, 2 * most_threads).div_ceil(THREADS);
        let (earlier_parts, each) = match earlier {
            Some((parts, _)) => (parts, FAN_IN),
            None => (0, longest.div_ceil(parts).next_power_of_two()),
        };
        let depth = (each / BATCH)
            .checked_ilog2()
            .map_or(0, |top| top as usize + 1);
        let round = Round {
            parts,
            earlier_parts,
            totals: job.span(if parts > 1 { parts * count } else { 0 })?,
            stacks: job.span(depth * blocks * THREADS)?,
        };
        match earlier {
            None => {
                let launch = reduce_parts(input, segments, round, op, sink, room, true);
                launch
                    .blocks(blocks)
                    .threads(THREADS)
                    .starting_early()
                    .launch_in(job)?
            }
            Some((_, totals)) => {
                let launch = reduce_parts(totals, segments, round, op, sink, room, false);
                launch
                    .blocks(blocks)
                    .threads(THREADS)
                    .starting_early()
                    .launch_in(job)?
            }
        }
        if parts == 1 {
            return Ok(());
        }
        earlier = Some((parts, Iter::<F::Element>::new(round.totals.recast())));
        parts = parts.div_ceil(FAN_IN);
    }
}

#[kernel]
fn reduce_parts<F: Feed, P: Packed>(
    input: F,
    segments: P,
    round: Round<F::Element>,
    op: impl Combine<F::Element>,
    sink: impl Totals<F::Element>,
    room: Room,
    #[constant] is_first: bool,
) {
    if !P::STRIDED & !segments.overflows() {
        return;
    }
    let count = segments.count();
    if (grid::thread_index() == 0) & (round.parts == 1) {
        room.report(count);
    }
    let stack = round.stacks.start.add(grid::thread_index());
    for unit in (grid::thread_index()..count * round.parts).step_by(grid::thread_count()) {
        let (part, segment) = (unit / count, unit % count);
        // SAFETY: the segment lies in the input, or else in the totals of the round before, and the
        // host sized the scratch for the longest part.
        unsafe {
            let whole = segments.unpacked(segment);
            let (mut place, mut bits) = (whole, part_bits(whole.len, round.parts));
            if !is_first {
                let earlier_bits = part_bits(whole.len, round.earlier_parts);
                bits -= earlier_bits;
                place = Place {
                    start: segment,
                    len: (whole.len + (1 << earlier_bits) - 1) >> earlier_bits,
                    stride: count,
                };
            }
            let own = Place {
                start: place.position(part << bits),
                len: place.len.saturating_sub(part << bits).min(1 << bits),
                stride: place.stride,
            };
            let total = total_of(input, own, stack, op);
            if round.parts > 1 {
                round.totals.start.write(unit, payload(total));
            } else if segment < room.capacity {
                sink.put(segment, (whole.start, total));
            }
        }
    }
}

/// The logarithm of the shortest power of two of which `parts` cover `len`.
#[device]
fn part_bits(len: usize, parts: usize) -> u32 {
    usize::BITS - (len.saturating_sub(1) >> parts.trailing_zeros()).leading_zeros()
}

/// # Safety
/// The place lies in the feed, and the stack has an entry for each bit of its number of batches.
#[device]
unsafe fn total_of<F: Feed>(
    input: F,
    place: Place,
    stack: Ptr<F::Element>,
    op: impl Combine<F::Element>,
) -> Option<F::Element> {
    let (batches, threads) = (place.len / BATCH, grid::thread_count());
    // SAFETY: the caller's promise.
    unsafe {
        let item = op!(|at: usize| payload(input.element(place.position(at))));
        for batch in 0..batches {
            let child = op!(|at: u32| (item)(batch * BATCH + at as usize));
            let mut total = subtree(child, BATCH as u32, 0, op);
            let closed = batch.trailing_ones() as usize;
            for bit in 0..closed {
                total = op(stack.read(bit * threads), total);
            }
            stack.write(closed * threads, total);
        }
        let loose = op!(|at: u32| (item)(batches * BATCH + at as usize));
        let (mut total, mut bits) = (before(None, loose, (place.len % BATCH) as u32, op), batches);
        while bits != 0 {
            total = merge(
                Some(stack.read(bits.trailing_zeros() as usize * threads)),
                total,
                op,
            );
            bits &= bits - 1;
        }
        total
    }
}
