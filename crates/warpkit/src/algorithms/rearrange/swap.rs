//! Exchanging the items of two spans, one of which may be taken from its end.

use crate::{
    Item, Result, block, device,
    device::{Job, cpu},
    grid,
    iter::{TileShape, is_aligned},
    kernel,
    lang::raw::*,
    memory::SpanMut,
    tuning::Footprint,
};

/// Swaps each item of `left` with the one as far from the start of `right`, or from its end if
/// `mirrored`. `right` has as many items, and they are other ones.
pub(super) fn enqueue<T: Item>(
    job: &Job,
    left: SpanMut<T>,
    right: SpanMut<T>,
    mirrored: bool,
) -> Result<()> {
    if job.is_native() {
        return job.native((left, right, mirrored), natively);
    }
    let memory = Footprint::of(size_of::<T>());
    let fit = job
        .tuning()
        .store
        .in_registers(left.len, memory, size_of::<T>());
    let mut shape = TileShape::new(fit, true);
    if !is_aligned((left, right)) || (mirrored && !right.len.is_multiple_of(fit.width)) {
        shape = shape.striped();
    }
    swap_items(left, right, mirrored, shape)
        .blocks(shape.blocks(left.len))
        .threads(shape.threads)
        .launch_in(job)
}

fn natively<T: Item>((left, right, mirrored): (SpanMut<T>, SpanMut<T>, bool)) {
    cpu::for_each_chunk(left.len, &move |chunk| {
        // SAFETY: the chunk lies within `left`.
        chunk.for_each(|at| unsafe { swap_at(left, right, mirrored, at) });
    });
}

/// # Safety
/// `left` has this position.
#[device]
#[inline(always)]
unsafe fn swap_at<T: Item>(left: SpanMut<T>, right: SpanMut<T>, mirrored: bool, at: usize) {
    let partner = select(mirrored, right.len - 1 - at, at);
    // SAFETY: the caller's promise, and `right` is no shorter.
    unsafe {
        let (ours, theirs) = (left.start.read(at), right.start.read(partner));
        left.start.write(at, theirs);
        right.start.write(partner, ours);
    }
}

#[kernel]
fn swap_items<T: Item>(
    left: SpanMut<T>,
    right: SpanMut<T>,
    #[constant] mirrored: bool,
    #[constant] shape: TileShape,
) {
    let start = grid::block_index() * shape.items();
    if left.len - start < shape.items() {
        for at in (start + block::thread_index()..left.len).step_by(shape.threads) {
            // SAFETY: the loop stays below the length.
            unsafe { swap_at(left, right, mirrored, at) };
        }
        return;
    }
    let (runs, width) = (shape.runs(start, 0, None), shape.width);
    let (ours, theirs) = (
        registers(zeroed(), shape.rows * width),
        registers(zeroed(), shape.rows * width),
    );
    // All the loads, and then all the stores.
    #[unroll]
    for step in 0..2 * shape.rows {
        let first = step % shape.rows * width;
        let (ours, theirs) = (
            &mut ours[first..first + width],
            &mut theirs[first..first + width],
        );
        let at = runs.position(first);
        let partner = select(mirrored, right.len - width - at, at);
        // SAFETY: the tile is full, and where the shape is aligned, both runs start on multiples of its width.
        unsafe {
            if step < shape.rows {
                left.start.read_run(at, ours, shape.aligned);
                right.start.read_run(partner, theirs, shape.aligned);
            } else {
                #[unroll]
                for at in 0..select(mirrored, width / 2, 0) {
                    ours.swap(at, width - 1 - at);
                    theirs.swap(at, width - 1 - at);
                }
                left.start.write_run(at, &theirs[..], shape.aligned);
                right.start.write_run(partner, &ours[..], shape.aligned);
            }
        }
    }
}
