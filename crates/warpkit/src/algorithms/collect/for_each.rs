//! `for_each`, in which no operator runs twice on an item.

use crate::{
    Result, Unary,
    device::{Job, cpu},
    grid,
    iter::Feed,
    kernel,
};

const THREADS: usize = 256;
/// Enough to fill any GPU many times over. Beyond that, threads take several items.
const MOST_BLOCKS: usize = 1 << 16;

pub(crate) fn enqueue<F: Feed, O: Unary<F::Element, Output = ()>>(
    job: &Job,
    input: F,
    bound: usize,
    op: O,
) -> Result<()> {
    if job.is_native() {
        return job.native((input, op), natively);
    }
    let blocks = match bound {
        usize::MAX => job.tuning().expand.blocks,
        _ => bound.div_ceil(THREADS).clamp(1, MOST_BLOCKS),
    };
    for_each_item(input, op)
        .blocks(blocks)
        .threads(THREADS)
        .launch_in(job)
}

fn natively<F: Feed, O: Unary<F::Element, Output = ()>>((input, op): (F, O)) {
    cpu::for_each_chunk(input.positions(), &|chunk| {
        // SAFETY: the chunk lies below the feed's length.
        chunk
            .filter_map(|at| unsafe { input.element(at) })
            .for_each(&*op);
    });
}

#[kernel]
fn for_each_item<F: Feed>(input: F, op: impl Unary<F::Element, Output = ()>) {
    let (mut at, len) = (grid::thread_index(), input.positions());
    while at < len {
        // SAFETY: `at` is below the feed's length.
        if let Some(item) = unsafe { input.element(at) } {
            op(item);
        }
        at += grid::thread_count();
    }
}
