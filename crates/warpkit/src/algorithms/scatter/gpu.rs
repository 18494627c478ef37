//! The kernels of scatters. A warp's lanes take consecutive pairs, whose slots are often neighbours.

use crate::{
    Atomic, Combine, Item, Result, block, device,
    device::Job,
    grid,
    iter::{Feed, TileShape, feed::load},
    kernel,
    lang::{Ptr, atomic::contended::neutral, hardware::shared_ptr, raw::*},
    memory::SpanMut,
    tuning::{Family, ScatterPolicy},
    warp,
};
use std::sync::atomic::Ordering::Relaxed;

/// Enough to fill any GPU many times over.
const MOST_BLOCKS: usize = 1 << 16;
/// Larger items fill a thread's registers with one row.
const SMALL_BYTES: usize = 16;
/// The index of a hole.
const NO_SLOT: usize = usize::MAX;

fn shape_for<T>(policy: ScatterPolicy) -> TileShape {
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
    let choices = job.choices(Family::Scatter, size_of::<T>(), bound);
    let shape = shape_for::<T>(job.tuning().scatter.tuned(choices));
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

/// # Safety
/// The indices are below the number of slots, and the operator has an instruction.
pub(super) unsafe fn combine<T: Item, F: Feed<Element = (usize, T)>>(
    job: &Job,
    (input, bound): (F, usize),
    slots: SpanMut<T>,
    op: impl Combine<T>,
) -> Result<()> {
    let policy = job.tuning().scatter;
    let shape = shape_for::<T>(policy);
    crate::Error::within("slots", slots.len, policy.held_slots << 31)?;
    combine_items(input, slots, op, shape, policy.held_slots)
        .blocks(shape.blocks(bound).min(policy.combining_blocks))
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

/// Totals for some slots, in shared memory. Each place serves the first index that comes to it,
/// among those with the same low bits. So few slots, or a few popular ones, cost no global atomics.
#[derive(Clone, Copy, crate::Value)]
struct Held<T> {
    /// The high bits of each place's index, plus one; or zero while it is free.
    tags: Ptr<Atomic<u32>>,
    totals: Ptr<T>,
    len: usize,
}

#[device]
impl<T: Item> Held<T> {
    /// Says whether it has taken the item.
    ///
    /// # Safety
    /// All its places have been cleared, the high bits of `index` fit a tag, and `op` has an instruction.
    unsafe fn take(self, index: usize, item: T, op: impl Combine<T>) -> bool {
        let (place, own) = (index % self.len, (index / self.len) as u32 + 1);
        // SAFETY: the caller's promise.
        let tag = unsafe { self.tags.get(place) };
        let mut holder = tag.load(Relaxed);
        if holder == 0 {
            holder = tag.compare_and_swap(0, own, Relaxed);
        }
        let takes = (holder == 0) | (holder == own);
        if takes {
            // SAFETY: as above.
            unsafe { self.totals.combine(place, item, op) };
        }
        takes
    }
}

#[kernel]
fn combine_items<T: Item, F: Feed<Element = (usize, T)>>(
    input: F,
    slots: SpanMut<T>,
    op: impl Combine<T>,
    #[constant] shape: TileShape,
    #[constant] held_slots: usize,
) {
    let (len, mut start) = (input.positions(), grid::block_index() * shape.items());
    if start >= len {
        return;
    }
    let held = Held::<T> {
        tags: shared_ptr(held_slots),
        totals: shared_ptr(held_slots),
        len: held_slots,
    };
    // SAFETY: barriers part the three stages, `start` is below `len`, and a tag comes from an index.
    unsafe {
        for place in (block::thread_index()..held_slots).step_by(shape.threads) {
            held.tags.get(place).store(0, Relaxed);
            held.totals.write(place, neutral(zeroed::<T>(), op));
        }
        block::sync();
        while start < len {
            let pairs = pairs_at(input, shape, start, len);
            #[unroll]
            for at in 0..pairs.len() {
                let (index, mut item) = pairs[at].unwrap_or((NO_SLOT, zeroed()));
                // Neighbours with one slot, as in sorted input, make one update.
                let leads = (index != warp::shuffle_up(index, 1)) | (warp::lane() == 0);
                if !warp::all(leads) {
                    item = warp::segmented_reduce(item, leads, op);
                }
                if leads & (index != NO_SLOT) && !held.take(index, item, op) {
                    slots.start.combine(index, item, op);
                }
            }
            start = start.saturating_add(grid::block_count() * shape.items());
        }
        block::sync();
        for place in (block::thread_index()..held_slots).step_by(shape.threads) {
            let tag = held.tags.get(place).load(Relaxed);
            if tag != 0 {
                let index = (tag - 1) as usize * held_slots + place;
                slots.start.combine(index, held.totals.read(place), op);
            }
        }
    }
}
