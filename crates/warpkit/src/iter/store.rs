//! Copying a feed with no holes to a sink, position by position.

use super::{
    Extent, Feed, Room, Sink, TileShape,
    feed::{load, payloads},
    is_aligned, tuned_bytes,
};
use crate::{
    Result, block,
    device::{Job, cpu},
    grid, kernel,
    lang::{Element, raw::*},
    tuning::Family,
};

pub(crate) fn store<F: Feed, K: Sink<F::Element>>(
    job: &Job,
    input: F,
    Extent { bound, exact }: Extent,
    sink: K,
    room: Room,
) -> Result<()> {
    if job.is_native() {
        return job.native((input, sink, room), store_natively);
    }
    let choices = job.choices(Family::Map, tuned_bytes::<F>(), bound);
    let policy = job.tuning().store.tuned(choices);
    let memory = F::READS.and(K::WRITES);
    let fit = policy.in_registers(bound, memory, F::Element::LAYOUT.size());
    let shape = TileShape::new(fit, is_aligned((input, sink)));
    let (most, tile) = (bound.min(room.capacity), shape.items());
    // A wider item needs the vectors of a tile.
    let tiled = most > job.tuning().few_to_store || memory.widest > size_of::<u64>();
    let (tiles, remainder) = match (tiled, exact) {
        (false, _) => (0, most),
        (true, true) => (most / tile, most % tile),
        // A length that only the device knows may leave any remainder.
        (true, false) => (most / tile, most.min(tile)),
    };
    let blocks = (tiles + remainder.div_ceil(shape.threads)).max(1);
    store_items(input, sink, room, tiled, shape)
        .blocks(blocks)
        .threads(shape.threads)
        .launch_in(job)
}

/// As [`store`], for a feed of any length: a fixed grid strides through it.
pub(crate) fn store_unbounded<F: Feed, K: Sink<F::Element>>(
    job: &Job,
    input: F,
    sink: K,
    room: Room,
) -> Result<()> {
    if job.is_native() {
        return job.native((input, sink, room), store_natively);
    }
    let (policy, memory) = (job.tuning().expand, F::READS.and(K::WRITES));
    let bytes = F::Element::LAYOUT.size();
    let choices = job.choices(Family::Expand, bytes, room.capacity);
    let fit = (policy.store.tuned(choices)).in_registers(room.capacity, memory, bytes);
    let shape = TileShape::new(fit, is_aligned((input, sink)));
    store_striding(input, sink, room, shape)
        .blocks(
            room.capacity
                .div_ceil(shape.threads)
                .clamp(1, choices.blocks_or(policy.blocks)),
        )
        .threads(shape.threads)
        .launch_in(job)
}

fn store_natively<F: Feed, K: Sink<F::Element>>((input, sink, room): (F, K, Room)) {
    let len = input.positions();
    cpu::for_each_chunk(len.min(room.capacity), &move |chunk| {
        // Locals, which the compiler can tell that the stores leave alone.
        let (input, sink) = (input, sink);
        for at in chunk {
            // SAFETY: `at` is below both the feed's length and the sink's.
            unsafe { sink.put(at, payload(input.element(at))) };
        }
    });
    room.report(len);
}

/// If `tiled`, a block takes a full tile. Past those, each of its threads takes one item of the remainder.
#[kernel]
fn store_items<F: Feed, K: Sink<F::Element>>(
    input: F,
    sink: K,
    room: Room,
    tiled: bool,
    #[constant] shape: TileShape,
) {
    let all = input.positions();
    let len = all.min(room.capacity);
    let full_tiles = select(tiled, len / shape.items(), 0);
    if grid::block_index() < full_tiles {
        let runs = shape.runs(grid::block_index() * shape.items(), 0, None);
        // SAFETY: the tile is below both the feed's length and the sink's.
        unsafe { sink.put_runs(runs, payloads(load(input, runs, shape.rows))) };
    } else {
        let at = full_tiles * (shape.items() - block::thread_count()) + grid::thread_index();
        if at < len {
            // SAFETY: so is this position.
            unsafe { sink.put(at, payload(input.element(at))) };
        }
    }
    if grid::thread_index() == 0 {
        room.report(all);
    }
}

#[kernel]
fn store_striding<F: Feed, K: Sink<F::Element>>(
    input: F,
    sink: K,
    room: Room,
    #[constant] shape: TileShape,
) {
    let all = input.positions();
    let len = all.min(room.capacity);
    let (mut start, whole) = (
        grid::block_index() * shape.items(),
        len - len % shape.items(),
    );
    while start < whole {
        let runs = shape.runs(start, 0, None);
        // SAFETY: the tile is below both the feed's length and the sink's.
        unsafe { sink.put_runs(runs, payloads(load(input, runs, shape.rows))) };
        start += grid::block_count() * shape.items();
    }
    let mut at = whole + grid::thread_index();
    while at < len {
        // SAFETY: so is this position.
        unsafe { sink.put(at, payload(input.element(at))) };
        at += grid::thread_count();
    }
    if grid::thread_index() == 0 {
        room.report(all);
    }
}
