//! Copying a feed with no holes to a sink, position by position.

use super::{
    Feed, Room, Sink, TileShape,
    feed::{load, payloads},
};
use crate::{
    Result, device,
    device::{Job, cpu},
    grid, kernel,
    lang::{Element, raw::payload},
};

/// `bound` is at least the feed's length.
pub(crate) fn store<F: Feed, K: Sink<F::Element>>(
    job: &Job,
    input: F,
    bound: usize,
    sink: K,
    room: Room,
) -> Result<()> {
    if job.is_native() {
        return job.native((input, sink, room), store_natively);
    }
    let fit =
        job.tuning()
            .store
            .in_registers(bound, F::READS.and(K::WRITES), F::Element::LAYOUT.size());
    let shape = TileShape::new(fit, (input, sink));
    let launch = store_items(input, sink, room, shape);
    launch
        .blocks(shape.blocks(bound.min(room.capacity)))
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

#[kernel]
fn store_items<F: Feed, K: Sink<F::Element>>(
    input: F,
    sink: K,
    room: Room,
    #[constant] shape: TileShape,
) {
    let len = input.positions();
    let start = grid::block_index() * shape.items();
    let left = len.min(room.capacity).saturating_sub(start);
    // SAFETY: the tile's items are below both the feed's length and the sink's.
    unsafe {
        if left >= shape.items() {
            store_tile(input, sink, shape, start, None);
        } else if left > 0 {
            store_tile(input, sink, shape, start, Some(left as u32));
        }
    }
    if grid::thread_index() == 0 {
        room.report(len);
    }
}

/// # Safety
/// The feed and the sink have the tile's items.
#[device]
unsafe fn store_tile<F: Feed, K: Sink<F::Element>>(
    input: F,
    sink: K,
    shape: TileShape,
    start: usize,
    valid: Option<u32>,
) {
    let runs = shape.runs(start, 0, valid);
    // SAFETY: the caller's promise.
    unsafe { sink.put_runs(runs, payloads(load(input, runs, shape.rows))) };
}
