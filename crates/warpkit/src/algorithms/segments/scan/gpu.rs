//! The kernel that scans segments of any lengths, in one pass.
//!
//! A tile grows its forest, and learns the prefixes at the leaves of the one segment that started in
//! an earlier tile. Then each node, from the top level down, and at last each item joins the prefix
//! of a node of the level above with at most 7 of its own.

use crate::{
    Combine, Result, Value,
    algorithms::{
        scan::Mode,
        segments::{
            places::Packed,
            tile::{Bounds, Crossings, Forest, RADIX_BITS, Shape, Tile, Tiles, after},
        },
    },
    block, device,
    device::Job,
    grid,
    iter::{Feed, Room, Sink, tuned_bytes},
    kernel,
    lang::{Ptr, hardware::shared_ptr, raw::*},
    op,
    thread::fill_hole,
    tuning::Family,
    warp,
};

pub(super) fn enqueue<F: Feed>(
    job: &mut Job,
    input: F,
    segments: (impl Packed, Bounds),
    (op, first, mode): (impl Combine<F::Element>, F::Element, Mode),
    (sink, room): (impl Sink<F::Element>, Room),
) -> Result<()> {
    let choices = job.choices(Family::SegmentedScan, tuned_bytes::<F>(), segments.1.items);
    let policies = job.tuning().segments.scan.tuned(choices);
    let (tiles, shape) = Tiles::new(job, policies, input, segments)?;
    let launch = scan_segments(input, tiles, op, first, sink, room, (shape, mode));
    tiles.launch(launch, shape, job)
}

#[kernel]
fn scan_segments<F: Feed, P: Packed>(
    input: F,
    tiles: Tiles<P, F::Element>,
    op: impl Combine<F::Element>,
    first: F::Element,
    sink: impl Sink<F::Element>,
    room: Room,
    #[constant] plan: (Shape, Mode),
) {
    let (shape, mode) = plan;
    if grid::thread_index() == 0 {
        room.report(tiles.segments.total());
    }
    // An exclusive scan has no use for a segment's last item, so the operator does not get it.
    let (me, threads, spared) = (
        block::thread_index() as u32,
        block::thread_count() as u32,
        !mode.inclusive,
    );
    // SAFETY: the tiles were made for this feed, and the sink has room for the items that are put.
    unsafe {
        let tile = tiles.claim(input, shape);
        let forest = Forest::new(shape);
        let top = forest.grow(tile, spared, op!(|item: F::Element| item), op);
        tiles.crossings.post((tile, forest), spared, shape, op);
        let prefixes = Prefixes {
            through: Forest::new(shape),
            entering: shared_ptr(1),
            init: fill_hole(present(mode.seeded, first), op),
        };
        if tile.continues(warp::index() as u32) {
            prefixes.fetch(tile, tiles.crossings, spared, shape, op);
        }
        block::sync();

        for level in (1..top + 1).rev() {
            let mut window = me;
            while window << (RADIX_BITS * level) < tile.len {
                if let Some((segment, start, node)) = forest.node_in(tile, level, window, spared)
                    && (level < shape.cut_level) | !tile.continues(segment)
                {
                    let (nodes, part) = (forest.nodes(level, start), (segment, start));
                    let prefix = prefixes.of(tile, part, (level, nodes, node + 1), op);
                    prefixes
                        .through
                        .level(level)
                        .write(window as usize, payload(prefix));
                }
                window += threads;
            }
            block::sync();
        }

        let fitting = room
            .capacity
            .saturating_sub(tile.start)
            .min(tile.len as usize) as u32;
        let mut at = me;
        while at < fitting {
            let segment = tile.segment_at(at);
            let (start, len) = tile.part(segment);
            let count = (at.wrapping_sub(start) + mode.inclusive as u32).min(len);
            let items = tile.items.add(start as usize);
            let prefix = prefixes.of(tile, (segment, start), (0, items, count), op);
            let is_first = spared & !mode.seeded & (count == 0) & !tile.continues(segment);
            sink.put(
                tile.start + at as usize,
                select(is_first, first, payload(prefix)),
            );
            at += threads;
        }
        tiles.release(tile, shape);
    }
}

/// The prefixes that a tile knows.
#[derive(Clone, Copy, Value)]
struct Prefixes<T> {
    /// The prefix through each node.
    through: Forest<T>,
    /// The prefix before the tile, if its segment 0 started earlier.
    entering: Ptr<T>,
    init: Option<T>,
}

#[device]
impl<T: Value> Prefixes<T> {
    /// Learns the prefixes before and through the leaves of segment 0. A whole warp calls this.
    ///
    /// # Safety
    /// The segment started earlier, and the tile has posted its leaves.
    unsafe fn fetch(
        self,
        tile: Tile<T>,
        crossings: Crossings<T>,
        spared: bool,
        shape: Shape,
        op: impl Combine<T>,
    ) {
        let radix = 1 << shape.radix_bits;
        // SAFETY: the caller's promise; and each leaf of the tile has a window.
        unsafe {
            let leaves = tile.leaves(0, spared, shape);
            let mut group = leaves.first / radix * radix;
            while group <= leaves.end {
                let prefix = payload(crossings.prefixes(leaves, group, self.init, op));
                let count = group + warp::lane();
                if (warp::lane() < radix) & (count == leaves.first) {
                    self.entering.write(0, prefix);
                }
                if (warp::lane() < radix) & (count > leaves.first) & (count <= leaves.end) {
                    let window = count - leaves.first - 1;
                    self.through.level(shape.cut_level).write(window, prefix);
                }
                group += radix;
            }
        }
    }

    /// The prefix through the first `count` of the `nodes` that a segment has at a level.
    ///
    /// # Safety
    /// It has that many, and the prefixes of the level above are known.
    unsafe fn of(
        self,
        tile: Tile<T>,
        (segment, start): (u32, u32),
        (level, nodes, count): (u32, Ptr<T>, u32),
        op: impl Combine<T>,
    ) -> Option<T> {
        let (above, mut prefix) = (count >> RADIX_BITS, self.init);
        // SAFETY: the caller's promise.
        unsafe {
            if above > 0 {
                prefix = Some(
                    self.through
                        .nodes(level + 1, start)
                        .read(above as usize - 1),
                );
            } else if tile.continues(segment) {
                prefix = Some(self.entering.read(0));
            }
            after(prefix, op!(|at: u32| nodes.read(at as usize)), count, op)
        }
    }
}
