//! What becomes of a segment once it has been surveyed.
//!
//! A bin too large for a piece is a segment of the next level, whose digit starts at its highest bit
//! that can vary. Runs of smaller bins make pieces.

use super::{
    super::{
        digits::{BINS, DIGIT_BITS, bit_width},
        look_back::POSITION,
    },
    agenda::{Agenda, FINDING_WORDS, Piece, Segment, Sizes},
};
use crate::{
    Atomic, Value,
    block::{self, Layout},
    device,
    lang::{Ptr, hardware::scratch, raw::*},
    op, ops,
    thread::partition_point,
};
use std::sync::atomic::Ordering::{AcqRel, Relaxed};

/// Rows that a thread reads at once, and its words of each.
const ROWS_AT_ONCE: usize = 4;
const VECTOR: usize = 4;

#[derive(Clone, Copy, Value)]
pub(super) struct Findings {
    /// The bits in which some keys differ.
    pub varying: u128,
    /// Whether some key comes before the one in front of it.
    pub falls: bool,
    pub has_twins: bool,
}

#[device]
impl Findings {
    /// Adds this block's findings in `own_tiles` to the segment's, and gives those to the block that
    /// completes them. That one then sees all that the others wrote before.
    ///
    /// # Safety
    /// `words` are the segment's, and are zero when its survey starts. This leaves them so.
    pub unsafe fn pool(self, words: Ptr<Atomic<u32>>, own_tiles: u32, tiles: u32) -> Option<Self> {
        if own_tiles == tiles {
            return Some(self);
        }
        let (own, all) = (to_words(self), registers(0, FINDING_WORDS - 1));
        let (result, mut is_last) = (scratch::<u32>(all.len()), false);
        block::sync();
        // SAFETY: the caller's promise. The last word counts tiles.
        unsafe {
            if block::thread_index() == 0 {
                #[unroll]
                for at in 0..own.len() {
                    if own[at] != 0 {
                        words.get(at).fetch_or(own[at], Relaxed);
                    }
                }
                is_last = words.get(own.len()).fetch_add(own_tiles, AcqRel) + own_tiles == tiles;
                if is_last {
                    words.get(own.len()).store(0, Relaxed);
                    #[unroll]
                    for at in 0..own.len() {
                        all[at] = words.get(at).swap(0, Relaxed);
                    }
                    result.write_run(0, all, false);
                }
            }
            if !block::any(is_last) {
                return None;
            }
            result.read_run(0, all, false);
        }
        Some(from_words(all))
    }
}

/// Lists the segment as it is to be split, and queues what comes of it. `counts` has this block's own
/// counts, and each block took `share` tiles. If a bin has over `most_in_bin` items that are still
/// to be sorted, the passes get the segment instead.
///
/// # Safety
/// The segment's survey is complete, and the block has at least one thread for each bin.
#[device]
pub(super) unsafe fn plan(
    agenda: Agenda,
    (level, index, segment): (u32, u32, Segment),
    found: Findings,
    (counts, share): (Ptr<u32>, u32),
    most_in_bin: u32,
    sizes: Sizes,
) {
    let (me, shift) = (block::thread_index(), segment.shift as u32);
    let splits = found.falls & (bit_width(found.varying) > shift);
    let varying = select(splits, found.varying & ((1 << shift) - 1), found.varying);
    let in_spare = segment.in_spare != splits;

    // SAFETY: the caller's promise. The agenda has room for all that is queued, by its bounds.
    unsafe {
        // A segment that is not split counts as one bin.
        let mut count = select(me == 0, segment.len, 0);
        if splits {
            add_up_rows(agenda, segment, (counts, share), sizes);
            count = if me < BINS { counts.read(me) } else { 0 };
        }
        let is_settled = !found.falls | (varying == 0);
        if !is_settled && most_in_bin < segment.len && block::any(count > most_in_bin) {
            return leave_to_passes(agenda, segment, found.varying, sizes);
        }

        let start = block::exclusive_scan(count, 0, ops::Add);
        if me < BINS {
            agenda.row(segment.first_tile).write(me, POSITION | start);
        }
        if me == 0 {
            agenda.listing(level, index).write(
                0,
                Segment {
                    splits,
                    has_twins: found.has_twins,
                    ..segment
                },
            );
        }

        if !is_settled {
            let shift = bit_width(varying).saturating_sub(DIGIT_BITS);
            queue_bins(
                agenda,
                level + 1,
                Segment::new(segment.start + start, count, 0, shift, in_spare),
                sizes,
            );
        } else if in_spare {
            queue_copies(agenda, segment, sizes);
        }
    }
}

/// For the first segment, which is all of the input.
#[device]
pub(super) unsafe fn leave_to_passes(
    agenda: Agenda,
    segment: Segment,
    varying: u128,
    sizes: Sizes,
) {
    let mut digits = 0u32;
    #[unroll]
    for digit in 0..u64::BITS / DIGIT_BITS {
        digits |= ((varying >> (digit * DIGIT_BITS)) as u8 != 0) as u32 * (1 << digit);
    }
    // SAFETY: the agenda has room for the first segment, and for its pieces.
    unsafe {
        if block::thread_index() == 0 {
            agenda.listing(0, 0).write(0, segment);
            agenda.leave_to_passes(digits);
        }
        if digits.count_ones() % 2 == 1 {
            queue_copies(agenda, segment, sizes);
        }
    }
}

/// Turns this block's `counts` into those of the whole segment. Each block left its own in the row of
/// its first tile there.
#[device]
unsafe fn add_up_rows(
    agenda: Agenda,
    segment: Segment,
    (counts, share): (Ptr<u32>, u32),
    sizes: Sizes,
) {
    let (first_block, last_block) = (
        segment.first_tile / share,
        (segment.first_tile + segment.tiles(sizes) - 1) / share,
    );
    if first_block == last_block {
        return;
    }
    let (me, teams) = (
        block::thread_index(),
        (block::thread_count() * VECTOR / BINS) as u32,
    );
    let (column, sums) = (me * VECTOR % BINS, registers(0, VECTOR));
    // SAFETY: the rows are the segment's, and there is a count for each bin.
    unsafe {
        if me < BINS {
            counts.write(me, 0);
        }
        let mut next = first_block + (me * VECTOR / BINS) as u32;
        while next <= last_block {
            #[unroll]
            for _ in 0..ROWS_AT_ONCE {
                let (tile, words) = (
                    segment.first_tile.max(next.min(last_block) * share),
                    registers(0, VECTOR),
                );
                agenda.row(tile).read_run(column, words, true);
                #[unroll]
                for at in 0..VECTOR {
                    sums[at] += select(next <= last_block, words[at], 0);
                }
                next += teams;
            }
        }
        block::sync();
        #[unroll]
        for at in 0..VECTOR {
            counts
                .cast::<Atomic<u32>>()
                .get(column + at)
                .fetch_add(sums[at], Relaxed);
        }
    }
    block::sync();
}

/// Queues each thread's `bin` as a segment of `level`, or as part of a piece.
#[device]
unsafe fn queue_bins(agenda: Agenda, level: u32, bin: Segment, sizes: Sizes) {
    let is_segment = bin.len > sizes.piece;
    let (piece_len, tiles) = (
        gather_piece(bin, sizes),
        select(is_segment, bin.tiles(sizes), 0),
    );
    // One scan counts tiles, segments and pieces.
    let mut totals = 0;
    let own = (tiles as u64) << 32 | (is_segment as u64) << 16 | (piece_len > 0) as u64;
    let before = block::exclusive_scan_with(own, &mut totals, ops::Add);
    let counts = op!(|it: u64| (
        (it >> 32) as u32,
        (it >> 16) as u16 as u32,
        it as u16 as u32
    ));
    let ((all_tiles, all_segments, all_pieces), (tile, segment, piece)) =
        (counts(totals), counts(before));

    let firsts = scratch::<((u32, u32), u32)>(1);
    // SAFETY: the agenda has room for all that is queued.
    unsafe {
        if block::thread_index() == 0 {
            firsts.write(
                0,
                (
                    agenda.queue_segments(level, all_segments, all_tiles),
                    agenda.queue_pieces(all_pieces),
                ),
            );
        }
        block::sync();
        let ((first_segment, first_tile), first_piece) = firsts.read(0);
        if piece_len > 0 {
            let listed = Piece {
                start: bin.start,
                len: piece_len as u16,
                in_spare: bin.in_spare,
                is_sorted: false,
            };
            agenda.piece(first_piece + piece).write(0, listed);
        }
        if is_segment {
            agenda.listing(level, first_segment + segment).write(
                0,
                Segment {
                    first_tile: first_tile + tile,
                    ..bin
                },
            );
        }

        let (one_each, owners) = (
            Layout::blocked(1),
            agenda.owners(level).add(first_tile as usize),
        );
        if all_tiles > 0 {
            let runs = one_each
                .tile(registers(first_segment + segment, 1))
                .repeat(one_each.tile(registers(tiles, 1)));
            for start in (0..runs.len()).step_by(2 * block::thread_count()) {
                let (window, _) = runs.window(start, Layout::striped(2)).unzip();
                window.enumerate().for_each(op!(
                    |(at, owner): (usize, u32)| owners.write(start + at, owner)
                ));
            }
        }
    }
}

/// The length of the piece that starts at this thread's `bin`, or zero. Each takes as many bins as fit.
#[device]
fn gather_piece(bin: Segment, sizes: Sizes) -> u32 {
    let (me, mut len) = (block::thread_index(), 0);
    let (ends, nexts) = (scratch::<u32>(BINS), scratch::<u32>(BINS));
    // SAFETY: both tables have an entry for each bin.
    unsafe {
        if me < BINS {
            ends.write(me, bin.start + bin.len);
        }
        block::sync();
        if me < BINS {
            let fits = op!(|other: u32| ends.read(other as usize) - bin.start <= sizes.piece);
            let next = partition_point(me as u32, BINS as u32, fits);
            if next > me as u32 {
                len = ends.read(next as usize - 1) - bin.start;
            }
            nexts.write(me, next.max(me as u32 + 1));
        }
        block::sync();
        // A zero marks each bin on the chain from the first.
        if me == 0 {
            let mut head = 0;
            while head < BINS {
                let next = nexts.read(head);
                nexts.write(head, 0);
                head = next as usize;
            }
        }
        block::sync();
        select(me < BINS && nexts.read(me) == 0, len, 0)
    }
}

/// Queues the way home of a segment that will be sorted, in the spare buffer.
#[device]
unsafe fn queue_copies(agenda: Agenda, segment: Segment, sizes: Sizes) {
    let (pieces, first) = (segment.len.div_ceil(sizes.piece), scratch::<u32>(1));
    // SAFETY: the agenda has room for all that is queued.
    unsafe {
        if block::thread_index() == 0 {
            first.write(0, agenda.queue_pieces(pieces));
        }
        block::sync();
        for at in (block::thread_index() as u32..pieces).step_by(block::thread_count()) {
            let (start, len) = (
                at * sizes.piece,
                sizes.piece.min(segment.len - at * sizes.piece),
            );
            let piece = Piece {
                start: segment.start + start,
                len: len as u16,
                in_spare: true,
                is_sorted: true,
            };
            agenda.piece(first.read(0) + at).write(0, piece);
        }
    }
}
