//! Compaction on the CPU: count each chunk's items, then write them.

use crate::{
    device::cpu::{self, CHUNK},
    iter::{Feed, Room, Sink},
};
use std::ops::Range;

pub(super) fn compact<F: Feed, K: Sink<F::Element>>((input, sink, room): (F, K, Room)) {
    // SAFETY: a chunk lies below the feed's length.
    let items = move |chunk: Range<usize>| chunk.filter_map(move |at| unsafe { input.element(at) });
    let len = input.positions();
    let mut total = 0;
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
