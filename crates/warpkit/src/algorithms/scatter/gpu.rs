//! The kernels of scatters. A warp's lanes take consecutive pairs, whose slots are often neighbours.

use crate::{
    Item, Result, device,
    device::Job,
    grid,
    iter::{Feed, TileShape, feed::load},
    kernel,
    memory::SpanMut,
};

/// Enough to fill any GPU many times over.
const MOST_BLOCKS: usize = 1 << 16;
/// Larger items fill a thread's registers with one row.
const SMALL_BYTES: usize = 16;

fn shape_for<T>(job: &Job) -> TileShape {
    let policy = job.tuning().scatter;
    TileShape {
        threads: policy.threads,
        width: 1,
        rows: if size_of::<T>() <= SMALL_BYTES {
            policy.rows
        } else {
            1
        },
        aligned: false,
    }
}

/// # Safety
/// The indices are below the number of slots.
pub(super) unsafe fn scatter<T: Item, F: Feed<Element = (usize, T)>>(
    job: &Job,
    (input, bound): (F, usize),
    slots: SpanMut<T>,
) -> Result<()> {
    let shape = shape_for::<T>(job);
    let most = if bound == usize::MAX {
        job.tuning().expand.blocks
    } else {
        MOST_BLOCKS
    };
    scatter_items(input, slots, shape)
        .blocks(shape.blocks(bound).min(most))
        .threads(shape.threads)
        .launch_in(job)
}

/// This thread's pairs in the tile at `start`.
///
/// # Safety
/// The feed has `len` positions, and `start` is below that.
#[device]
unsafe fn pairs_at<'a, F: Feed>(
    input: F,
    shape: TileShape,
    start: usize,
    len: usize,
) -> &'a mut [Option<F::Element>] {
    let valid = (len - start).min(shape.items()) as u32;
    // SAFETY: the caller's promise.
    unsafe { load(input, shape.runs(start, 0, Some(valid)), shape.rows) }
}

#[kernel]
fn scatter_items<T: Item, F: Feed<Element = (usize, T)>>(
    input: F,
    slots: SpanMut<T>,
    #[constant] shape: TileShape,
) {
    let (len, mut start) = (input.positions(), grid::block_index() * shape.items());
    while start < len {
        // SAFETY: `start` is below `len`.
        let pairs = unsafe { pairs_at(input, shape, start, len) };
        #[unroll]
        for at in 0..pairs.len() {
            if let Some((index, item)) = pairs[at] {
                // SAFETY: the launch has vouched for the index.
                unsafe { slots.start.write_contended(index, item) };
            }
        }
        start = start.saturating_add(grid::block_count() * shape.items());
    }
}
