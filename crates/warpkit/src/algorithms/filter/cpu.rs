//! Compaction on the CPU: count each chunk's items, then write them.

use crate::{
    Value,
    device::cpu::{self, CHUNK},
    iter::{Feed, Room, Sink},
};
use std::ops::Range;

/// The positions that are compacted at once, in place.
const WAVE: usize = 64 * CHUNK;

pub(super) fn compact<F: Feed, K: Sink<F::Element>>((input, sink, room): (F, K, Room)) {
    // SAFETY: a chunk lies below the feed's length.
    let items = move |chunk: Range<usize>| chunk.filter_map(move |at| unsafe { input.element(at) });
    let len = input.positions();
    let mut total = 0;
    if const { K::OVERWRITES } {
        // What a wave keeps is set aside first, and then lands on nothing that is still to be read.
        for start in (0..len).step_by(WAVE) {
            let kept = cpu::map_chunks(WAVE.min(len - start), |chunk| {
                items(start + chunk.start..start + chunk.end).collect()
            });
            // SAFETY: the sink is the feed's memory, so it has room for all the items.
            total = unsafe { write_pieces(&kept, sink, total) };
        }
        return room.report(total);
    }
    let places: Vec<_> = (cpu::map_chunks(len, |chunk| items(chunk).count()).into_iter())
        .map(|count| {
            total += count;
            total - count..room.capacity.min(total)
        })
        .collect();
    cpu::for_each_chunk(len, &|chunk| {
        // The range also stops an operator that answers differently the second time.
        for (at, item) in places[chunk.start / CHUNK].clone().zip(items(chunk)) {
            // SAFETY: `at` is below the sink's length, and belongs to this chunk alone.
            unsafe { sink.put(at, item) };
        }
    });
    room.report(total);
}

/// Writes `pieces` one after another from `start` on, and gives the position after them.
///
/// # Safety
/// The sink has room for them.
pub(super) unsafe fn write_pieces<T: Value>(
    pieces: &[Vec<T>],
    sink: impl Sink<T>,
    start: usize,
) -> usize {
    let mut starts = vec![start];
    for piece in pieces {
        starts.push(starts[starts.len() - 1] + piece.len());
    }
    cpu::for_each_chunk(pieces.len() * CHUNK, &|chunk| {
        let index = chunk.start / CHUNK;
        for (at, &item) in (starts[index]..).zip(&pieces[index]) {
            // SAFETY: the caller's promise, and the position belongs to this piece alone.
            unsafe { sink.put(at, item) };
        }
    });
    starts[pieces.len()]
}
