//! The kernel that finds runs and reduces them, in one pass.
//!
//! It is a filter that keeps each run's last item. Each warp scans its rows, and packs the totals
//! that end there in shared memory. Only its first run needs anything from before the warp.

use super::{Progress, Run, labelling, rows::Endings, seams::Seams};
use crate::{
    Combine, Result, Unary, Value,
    block::{self, warps::Warps},
    device,
    device::Job,
    grid,
    iter::{Feed, Room, Sink, TileShape, is_aligned},
    kernel,
    lang::{Element, Ptr, hardware::shared_ptr, raw::*},
    op, ops, registers,
    thread::merge,
    tile::TileTree,
    tuning::Family,
    warp,
};
use warpkit_ir::Target;

/// The bytes of labels that a thread loads at once.
const BATCH_BYTES: usize = 32;

#[derive(Clone, Copy, Value)]
struct Plan {
    shape: TileShape,
    radix_bits: u32,
    prefetch_tiles: Option<usize>,
}

pub(super) fn enqueue<A: Value, F: Feed<Element = (bool, A)>, N: Unary<usize>>(
    job: &mut Job,
    (input, bound): (F, usize),
    op: impl Combine<A>,
    label: N,
    (sink, room): (impl Sink<(N::Output, Run<A>)>, Room),
) -> Result<()> {
    let (tuning, bytes) = (job.tuning(), size_of::<u16>() + A::LAYOUT.size());
    let policies = match A::LAYOUT.size() {
        0 => tuning.segments.run_ends,
        _ => (tuning.segments.runs).tuned(job.choices(Family::Runs, F::READS.total, bound)),
    };
    let policy = policies.pick(bound, F::READS.total, bytes <= 6);
    let fit = policy.packing(
        F::READS,
        tuning.segments.run_items,
        bytes,
        job.shared_limit(),
    );
    let shape = TileShape::new(fit, is_aligned(input));
    let prefetches = shape.aligned && job.target() == Target::Hopper && F::READS.total > 0;
    let ahead = policy.prefetch_bytes.filter(|_| prefetches);
    let plan = Plan {
        shape,
        radix_bits: tuning.radix_bits,
        prefetch_tiles: ahead.map(|bytes| bytes / (shape.items() * F::READS.total)),
    };
    let tiles = shape.blocks(bound);
    let seams = Seams::new(job, tiles)?;
    let across = (TileTree::new(job, tiles)?, seams);
    reduce_runs(input, op, label, sink, room, across, plan)
        .blocks(tiles)
        .threads(shape.threads)
        .resident_blocks(policy.resident_blocks)
        .launch_in(job)?;
    seams.close(job, op, (labelling(label, sink), room.capacity))
}

#[kernel]
fn reduce_runs<A: Value, F: Feed<Element = (bool, A)>, N: Unary<usize>>(
    input: F,
    op: impl Combine<A>,
    label: N,
    sink: impl Sink<(N::Output, Run<A>)>,
    room: Room,
    across: (TileTree<usize>, Seams<A>),
    #[constant] plan: Plan,
) {
    let (shape, len, me) = (plan.shape, input.positions(), block::thread_index());
    let (tree, seams) = across;
    let (claimed, left) = (shared_ptr::<u32>(1), shared_ptr(block::warp_count()));
    // SAFETY: the tile's items lie below `len`, a warp packs no more than it reads, and each tile has a seam.
    unsafe {
        if me == 0 {
            // Tiles are taken in nearly the order of blocks.
            if let Some(ahead) = plan.prefetch_tiles
                && (grid::block_index() + ahead + 1) * shape.items() <= len
            {
                input.prefetch((grid::block_index() + ahead) * shape.items(), shape.items());
            }
            claimed.write(0, tree.next_tile());
        }
        block::sync();
        let index = claimed.read(0);
        let start = index as usize * shape.items();
        if start >= len {
            if me == 0 {
                seams.left.put(index as usize, Progress::nothing());
            }
            if (index == 0) & (me == 0) {
                room.report(0);
            }
            return;
        }
        tree.warm(index, plan.radix_bits);
        let valid = (len - start).min(shape.items()) as u32;
        let empty = Endings::new(shape);
        let Endings { count, open, .. } = if valid == shape.items() as u32 {
            empty.pack(input, shape, (start, None), op)
        } else {
            empty.pack(input, shape, (start, Some(valid)), op)
        };
        let (endings, lane) = (Endings { count, ..empty }, warp::lane() as u32);
        warp::sync();
        if lane == 0 {
            let end = if count > 0 {
                start + endings.end(count - 1)
            } else {
                0
            };
            left.write(
                warp::index(),
                Progress {
                    runs: count as usize,
                    end,
                    open,
                },
            );
        }
        let warps = Warps::gather(Some(count), ops::Add);
        let earlier = since_last_end(left, warp::index(), op);
        let start_of = op!(|at: u32| if at == 0 {
            earlier.end
        } else {
            start + endings.end(at - 1)
        });

        // The first labels load during the wait, and before the cache loses what they read.
        let labels = registers(
            zeroed(),
            (BATCH_BYTES / const { size_of::<N::Output>() }.max(1)).clamp(1, 4),
        );
        let label_of = op!(|at: u32| (label)((start_of)(at)));
        load_labels(labels, (lane, count), label_of);
        let runs = payload(warps.total()) as usize;
        let before = payload(
            tree.prefixes(index, Some(runs), Some(0), plan.radix_bits, ops::Add)
                .0,
        );
        if me == shape.threads - 1 {
            let last = since_last_end(left, block::warp_count(), op);
            seams.left.put(index as usize, Progress { runs, ..last });
            if len - start <= shape.items() {
                room.report(before + runs);
            }
        }

        let first = before + payload(warps.before(Some(0), ops::Add)) as usize;
        let (fitting, mut at) = (
            room.capacity.saturating_sub(first).min(count as usize) as u32,
            lane,
        );
        while at < fitting {
            #[unroll]
            for row in 0..labels.len() {
                if at < fitting {
                    let (carry, own) = (
                        select(at == 0, earlier.open, None),
                        endings.totals.read(at as usize),
                    );
                    let run = Run {
                        start: start_of(at),
                        end: start + endings.end(at),
                        total: payload(merge(carry, Some(own), op)),
                    };
                    if (at == 0) & (first == before) & (index > 0) {
                        seams.firsts.put(index as usize, run);
                    } else {
                        sink.put(first + at as usize, (labels[row], run));
                    }
                }
                at += warp::SIZE as u32;
            }
            load_labels(labels, (at, fitting), label_of);
        }
    }
}

/// The labels of this lane's runs from `first` on, as far as there are `count`.
#[device]
fn load_labels<L: Value>(
    labels: &mut [L],
    (first, count): (u32, u32),
    label_of: impl Unary<u32, Output = L>,
) {
    #[unroll]
    for row in 0..labels.len() {
        let at = first + (row * warp::SIZE) as u32;
        if at < count {
            labels[row] = label_of(at);
        }
    }
}

/// What the first `warps` leave, from the last of them in which a run ends.
///
/// # Safety
/// They have written that.
#[device]
unsafe fn since_last_end<A: Value>(
    left: Ptr<Progress<A>>,
    mut warps: usize,
    op: impl Combine<A>,
) -> Progress<A> {
    let mut progress = Progress::<A>::nothing();
    while (warps > 0) & (progress.runs == 0) {
        warps -= 1;
        // SAFETY: the caller's promise.
        progress = unsafe { left.read(warps) }.then(progress, op);
    }
    progress
}
