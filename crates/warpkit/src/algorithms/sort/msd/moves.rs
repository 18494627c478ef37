//! The kernels that move items: one splits a level's segments, and one sorts the pieces.

use super::{
    super::{
        columns::{Buffers, Pairs, Rows},
        digits::{BINS, digit},
        local::LocalSort,
        look_back::{COUNT, POSITION, look_back},
        split::{Move, Splitter},
        turns::Turns,
    },
    agenda::{Agenda, Segment, Sizes},
};
use crate::{Atomic, Item, block, device, grid, kernel, op};
use std::sync::atomic::Ordering::Relaxed;

/// `copies` is the number of counters for each bin in a split that is not stable, and `at_once` that of
/// the rows that a stable one looks back at together.
#[kernel]
pub(super) fn split_segments<K: Item, C: Rows>(
    buffers: Buffers<Pairs<K, C>>,
    agenda: Agenda,
    level: u32,
    #[constant] (sizes, copies, at_once, prefetches): (Sizes, usize, usize, bool),
) {
    let has_values = const { size_of::<C::Row>() > 0 };
    // SAFETY: the tiles are those of this level, and lie within their segments.
    unsafe {
        let tiles = agenda.tile_count(level, sizes);
        let is_idle = level == 0 && !agenda.listing(0, 0).read(0).splits;
        if is_idle | (grid::block_index() as u32 >= tiles) {
            return;
        }
        let splitter = Splitter::new(sizes.tile as usize / block::thread_count(), copies, false);
        let turns = Turns::new(
            agenda.turn_counter(),
            tiles,
            has_values | const { K::__FACTS.has_float },
        );
        let mut tile = turns.first();
        while tile < tiles {
            let asked = if has_values { 0 } else { turns.ask(tile) };
            let segment = agenda.listing(level, agenda.owner(level, tile)).read(0);
            if prefetches & has_values {
                let later = (tile + turns.soon()).min(tiles - 1);
                let coming = agenda.listing(level, agenda.owner(level, later)).read(0);
                if segment.splits {
                    let ((_, values), len) = source(buffers, segment, tile, sizes);
                    values.prefetch(len);
                }
                if coming.splits {
                    let ((keys, _), len) = source(buffers, coming, later, sizes);
                    keys.prefetch(len);
                }
            }
            if segment.splits {
                split_tile(splitter, buffers, agenda, segment, tile, (sizes, at_once));
            }
            tile = turns.receive(if has_values { turns.ask(tile) } else { asked });
        }
    }
}

/// Whether the order of equal keys can be seen.
#[device]
fn is_stable<K: Item, C: Rows>(segment: Segment) -> bool {
    (const { size_of::<C::Row>() > 0 }) | (const { K::__FACTS.has_float } & segment.has_twins)
}

/// Where a tile of `segment` lies, and its length.
#[device]
fn source<P: Rows>(buffers: Buffers<P>, segment: Segment, tile: u32, sizes: Sizes) -> (P, u32) {
    let start = (tile - segment.first_tile) * sizes.tile;
    let items = buffers.pick(segment.in_spare);
    (
        items.skip((segment.start + start) as usize),
        sizes.tile.min(segment.len - start),
    )
}

/// # Safety
/// The tile is the segment's, and a barrier has followed the last split.
#[device]
unsafe fn split_tile<K: Item, C: Rows>(
    splitter: Splitter<K, C::Row>,
    buffers: Buffers<Pairs<K, C>>,
    agenda: Agenda,
    segment: Segment,
    tile: u32,
    (sizes, at_once): (Sizes, usize),
) {
    let (me, index) = (block::thread_index(), tile - segment.first_tile);
    let (from, len) = source(buffers, segment, tile, sizes);
    let to = buffers.pick(!segment.in_spare).skip(segment.start as usize);
    let items = Move { from, to, len };
    let bin_of = op!(|key: K| digit(key, segment.shift as u32));
    // A position is too far only if a graph's replay changed the keys after they were counted.
    let fitted =
        op!(|word: u32, in_bin: u32| (word & !POSITION).min(segment.len - in_bin) as usize);
    let first_row = agenda.row(segment.first_tile).cast::<Atomic<u32>>();

    // SAFETY: the caller's promise, and the segment has a row for each tile.
    unsafe {
        if is_stable::<K, C>(segment) {
            // A tile's row is for the tile before it to post in. The first has the bins' starts.
            let (column, is_last) = (first_row.add(me), index + 1 == segment.tiles(sizes));
            let post = op!(|word: u32| if !is_last {
                column.get((index + 1) as usize * BINS).store(word, Relaxed);
            });
            let locate = op!(|in_bin: u32| {
                let position = look_back(column, index, at_once, op!(|word: u32| word));
                (post)(POSITION | (position + in_bin));
                (fitted)(position, in_bin)
            });
            splitter.split_stably(
                items,
                bin_of,
                op!(|in_bin: u32| (post)(COUNT | in_bin)),
                locate,
            );
        } else {
            let reserve = op!(|(bin, in_bin): (u32, u32)| {
                (fitted)(
                    first_row.get(bin as usize).fetch_add(in_bin, Relaxed),
                    in_bin,
                )
            });
            splitter.split_keys(items, segment.shift as u32, reserve);
        }
    }
}

#[kernel]
pub(super) fn finish_pieces<K: Item, C: Rows>(
    buffers: Buffers<Pairs<K, C>>,
    agenda: Agenda,
    #[constant] (sizes, prefetches): (Sizes, bool),
) {
    let local = LocalSort::new(sizes.piece as usize / block::thread_count());
    let mut index = grid::block_index() as u32;
    // The count is read for each piece, since there is no register to keep it in.
    while index < agenda.piece_count() {
        // SAFETY: the agenda has the counter for this. A block with no first piece never asks.
        let turns = unsafe { Turns::new(agenda.turn_counter(), agenda.piece_count(), false) };
        let asked = turns.ask(index);
        // SAFETY: a piece has items, which lie within both buffers and fit a block.
        unsafe {
            let piece = agenda.piece(index).read(0);
            if prefetches {
                let later = (index + turns.soon()).min(agenda.piece_count() - 1);
                let coming = agenda.piece(later).read(0);
                let items = buffers.pick(coming.in_spare).skip(coming.start as usize);
                items.prefetch(coming.len as u32);
            }
            let (from, to) = (buffers.pick(piece.in_spare), buffers.home);
            local.sort(
                from.skip(piece.start as usize),
                to.skip(piece.start as usize),
                piece.len as u32,
                piece.is_sorted,
            );
        }
        index = turns.receive(asked);
    }
}
