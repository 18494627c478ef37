//! Finding where each tile starts.

use super::{RADIX_BITS, Shape};
use crate::{
    Result, Value,
    algorithms::segments::places::Packed,
    device,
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
    if shape.cuts_itself {
        return Ok(Span::empty(job.stream()));
    }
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
        let cut = cut_in(segments, (segment, count), goal, (end_weight, unit));
        cuts.start.write(index, cut);
    }
}

/// The cut before a tile of even segments, whose work fits 32 bits.
#[device]
pub(super) fn even_cut(segments: impl Packed, tile: usize, shape: Shape) -> Cut {
    let (goal, count) = (tile * shape.work, segments.count());
    let sizes = (shape.end_weight, 1 << (RADIX_BITS * shape.cut_level));
    // SAFETY: no segment here is above the count.
    unsafe {
        let each = segments.packed(count.min(1)) + shape.end_weight;
        let segment = (goal as u32 / each as u32) as usize;
        cut_in(segments, (segment.min(count), count), goal, sizes)
    }
}

/// The cut after `goal` work, which ends in this segment.
///
/// # Safety
/// The segment is at most `count`, which is at most the number of segments.
#[device]
unsafe fn cut_in(
    segments: impl Packed,
    (segment, count): (usize, usize),
    goal: usize,
    (end_weight, unit): (usize, usize),
) -> Cut {
    let next = count.min(segment + 1);
    // SAFETY: the caller's promise.
    let (start, end) = unsafe { (segments.packed(segment), segments.packed(next)) };
    let reached = goal.saturating_sub(start + segment * end_weight);
    let earlier = reached.min(end.saturating_sub(start).saturating_sub(1)) & !(unit - 1);
    Cut {
        segment,
        position: start + earlier,
        earlier,
    }
}
