//! The kernel that reduces segments of any lengths.
//!
//! A tile grows its forest. Then a thread for each segment joins the at most 7 loose nodes of each
//! level, and a warp finishes the one segment that started in an earlier tile.

use super::Totals;
use crate::{
    Combine, Result, Unary, Value,
    algorithms::segments::{
        places::Packed,
        tile::{Bounds, Forest, RADIX_BITS, Shape, Tile, Tiles, before},
    },
    block, device,
    device::Job,
    grid,
    iter::{Feed, Room, tuned_bytes},
    kernel,
    lang::raw::{payload, present, select},
    op,
    thread::fill_hole,
    tuning::Family,
    warp,
};

pub(super) fn enqueue<F: Feed, A: Value>(
    job: &mut Job,
    input: F,
    segments: (impl Packed, Bounds),
    (lift, op): (impl Unary<F::Element, Output = A>, impl Combine<A>),
    (sink, room): (impl Totals<A>, Room),
) -> Result<()> {
    let choices = job.choices(
        Family::SegmentedReduce,
        tuned_bytes::<F>(),
        segments.1.items,
    );
    let policies = job.tuning().segments.reduce.tuned(choices);
    let (tiles, shape) = Tiles::new(job, policies, input, segments)?;
    tiles.launch(
        reduce_segments(input, tiles, lift, op, sink, room, shape),
        shape,
        job,
    )
}

#[kernel]
fn reduce_segments<F: Feed, P: Packed, A: Value>(
    input: F,
    tiles: Tiles<P, A>,
    lift: impl Unary<F::Element, Output = A>,
    op: impl Combine<A>,
    sink: impl Totals<A>,
    room: Room,
    #[constant] shape: Shape,
) {
    if grid::thread_index() == 0 {
        room.report(tiles.segments.count());
    }
    // SAFETY: the tiles were made for this feed, and the sink has room for the segments that are put.
    unsafe {
        let tile = tiles.claim(input, shape);
        let forest = Forest::new(shape);
        forest.grow(tile, false, lift, op);
        tiles.crossings.post((tile, forest), false, shape, op);

        let fitting = room.capacity.saturating_sub(tile.first_segment);
        let (ends, segments) = (fitting.min(tile.ends as usize) as u32, tiles.segments);
        let mut row = (warp::index() * warp::SIZE) as u32;
        while row < ends {
            let (segment, mut total) = (row + warp::lane() as u32, None);
            if segment < ends {
                total = total_in_tile(tile, forest, segment, shape, lift, op);
            }
            if tile.continues(row) {
                let (leaves, rest) = (tile.leaves(0, false, shape), warp::shuffle(total, 0));
                total = select(segment == 0, tiles.crossings.total(leaves, rest, op), total);
            }
            if segment < ends {
                let index = tile.first_segment + segment as usize;
                sink.put(index, (segments.place(index).start, total));
            }
            row += block::thread_count() as u32;
        }
        tiles.release(tile, shape);
    }
}

/// The total of a segment, or if it started in an earlier tile, of the items after its last leaf.
///
/// # Safety
/// The forest has grown from the tile, in which the segment ends.
#[device]
unsafe fn total_in_tile<T: Value, A: Value>(
    tile: Tile<T>,
    forest: Forest<A>,
    segment: u32,
    shape: Shape,
    lift: impl Unary<T, Output = A>,
    op: impl Combine<A>,
) -> Option<A> {
    // SAFETY: the caller's promise; and all nodes lie within the segment.
    unsafe {
        let (start, len) = tile.part(segment);
        let items = tile.items.add(start as usize);
        let item = op!(|at: u32| (lift)(items.read(at as usize)));
        let mut total = before(fill_hole(None, op), item, len, op);
        let top = select(tile.continues(segment), shape.cut_level, u32::MAX);
        let (mut level, mut count) = (1, len >> RADIX_BITS);
        while (count > 0) & (level < top) {
            let nodes = forest.nodes(level, start);
            total = before(total, op!(|at: u32| nodes.read(at as usize)), count, op);
            (level, count) = (level + 1, count >> RADIX_BITS);
        }
        // An identity must not pass for the total of an empty segment.
        present(total.is_some() & (len > 0), payload(total))
    }
}
