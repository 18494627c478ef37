//! Finding where each tile starts.

use super::{RADIX_BITS, Shape};
use crate::{
    Result, Value,
    algorithms::segments::places::Packed,
    device::Job,
    grid, kernel,
    memory::{Span, SpanMut},
    op,
    thread::partition_point,
};

/// Few, so that the searches spread over all multiprocessors.
const THREADS: usize = 64;

/// The place between two tiles.
#[derive(Clone, Copy, Value)]
pub(super) struct Cut {
    /// The first segment that does not end before it.
    pub segment: usize,
    /// The packed items before it.
    pub position: usize,
    /// The items of that segment before it, which are never all.
    pub earlier: usize,
}

pub(super) fn enqueue(
    job: &mut Job,
    segments: impl Packed,
    tiles: usize,
    shape: Shape,
) -> Result<Span<Cut>> {
    let cuts = job.span(tiles + 1)?;
    let unit = 1 << (RADIX_BITS * shape.cut_level);
    find_cuts(segments, cuts, (shape.work, shape.end_weight, unit))
        .blocks(cuts.len.div_ceil(THREADS))
        .threads(THREADS)
        .starting_early()
        .launch_in(job)?;
    Ok(cuts.recast())
}

#[kernel]
fn find_cuts<P: Packed>(segments: P, cuts: SpanMut<Cut>, sizes: (usize, usize, usize)) {
    let (index, (work, end_weight, unit)) = (grid::thread_index(), sizes);
    if index >= cuts.len {
        return;
    }
    let (segments, goal) = (segments.loaded(), index * work);
    let count = if segments.overflows() {
        0
    } else {
        segments.count()
    };
    // SAFETY: no segment here is above the count, and the span has this cut.
    unsafe {
        let is_over = op!(|at: usize| segments.packed(at + 1) + (at + 1) * end_weight <= goal);
        // The items alone bound the answer on both sides, which saves many steps where they are few.
        let fewest = (goal.saturating_sub(segments.total()) / end_weight).min(count);
        let segment = partition_point(fewest, count.min(goal / end_weight), is_over);
        let start = segments.packed(segment);
        let len = segments
            .packed(count.min(segment + 1))
            .saturating_sub(start);
        let reached = goal.saturating_sub(start + segment * end_weight);
        let earlier = reached.min(len.saturating_sub(1)) & !(unit - 1);
        let position = start + earlier;
        cuts.start.write(
            index,
            Cut {
                segment,
                position,
                earlier,
            },
        );
    }
}
