//! Keys of one byte, with no values, need not move: their counts say what to write where.

use super::{
    super::digits::{BINS, key_from_bits},
    Digits, count, zeroed_bytes,
};
use crate::{
    Item, Result, block,
    device::Job,
    grid,
    iter::{Sink, TileShape, is_aligned},
    kernel,
    memory::{Span, SpanMut},
    op, registers,
    thread::partition_point,
    tuning::Footprint,
};

pub(in super::super) fn enqueue<K: Item>(job: &mut Job, keys: SpanMut<K>) -> Result<()> {
    let zeros = SpanMut::<usize>::over(job.scratch(zeroed_bytes::<K>())?);
    job.zero(zeros.region())?;
    let (starts, turns) = (zeros.part(..BINS), Span::over(zeros.part(BINS..).region()));
    let (all, no_status) = (Digits(Span::empty(job.stream())), Span::empty(job.stream()));
    count::enqueue::<K>(job, keys.recast(), (all, 0), starts, (no_status, turns))?;

    let policy = job.tuning().sort.counting;
    let fit = policy.in_registers(keys.len, Footprint::of(1), 0);
    let shape = TileShape::new(fit, is_aligned(keys));
    write_counted(keys, starts.recast(), shape)
        .blocks(shape.blocks(keys.len))
        .threads(BINS)
        .starting_early()
        .launch_in(job)
}

/// Has one thread for each bin. `starts` has where each bin's keys start.
#[kernel]
fn write_counted<K: Item>(keys: SpanMut<K>, starts: Span<usize>, #[constant] shape: TileShape) {
    let start = grid::block_index() * shape.items();
    let end = keys.len.min(start + shape.items());
    // SAFETY: each bin has a start, and the tile lies within the keys.
    unsafe {
        // These many bins have started at the tile's first key, and at its last.
        let own = starts.start.read(block::thread_index());
        let first = block::sum((own <= start) as u32);
        let last = block::sum((own < end) as u32);
        if (first == last) & (end - start == shape.items()) {
            let key = key_from_bits::<K>(first as u128 - 1);
            keys.put_runs(
                shape.runs(start, 0, None),
                registers(key, shape.rows * shape.width),
            );
            return;
        }
        for at in (start + block::thread_index()..end).step_by(BINS) {
            let has_started = op!(|bin: u32| starts.start.read(bin as usize) <= at);
            keys.put(
                at,
                key_from_bits(partition_point(first, last, has_started) as u128 - 1),
            );
        }
    }
}
