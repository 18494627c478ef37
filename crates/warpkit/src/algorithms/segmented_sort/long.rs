//! Merging long segments. Their tiles are sorted along with the short segments, and each segment then
//! takes part in as many passes of the merge sort as it needs.

use super::survey::{Joins, LongSegments};
use crate::{
    Atomic, Compare, Result, Value,
    algorithms::{
        merge_sort::{Pass, Sequence, Sequences},
        segments::places::Places,
        sort::{Columns, Rows, Strips},
    },
    device,
    device::Job,
    grid, kernel,
    lang::raw::zeroed,
    memory::{Span, SpanMut},
    op,
    thread::partition_point,
    tile::MergeShape,
    warp,
};
use std::sync::atomic::Ordering::Relaxed;

const THREADS: usize = 256;
/// Enough to fill any GPU, and few enough to cost little where no segment is long.
const MOST_BLOCKS: usize = 2048;

/// The shape of the passes, whose tiles have at most `most_items`.
pub(super) fn shape<P: Columns>(job: &Job, items: P, most_items: usize) -> MergeShape {
    let policy = job.tuning().segmented_sort;
    MergeShape::new::<P::Row>(job, policy.passes, policy.ways, items, (items, P::WRITES))
        .starting_anywhere(most_items)
}

#[derive(Clone, Copy, Value)]
struct Tiles {
    segments: LongSegments,
    /// The segment of each tile.
    owners: SpanMut<u32>,
    /// A word for each segment.
    failed: Span<Atomic<u32>>,
}

#[device]
impl Sequences for Tiles {
    fn owner(self, tile: usize, run_items: usize) -> Option<Sequence> {
        if tile >= self.segments.tile_count() {
            return None;
        }
        // SAFETY: each tile has an owner, which is listed.
        let (index, listing) = unsafe {
            let index = self.owners.start.read(tile) as usize;
            (index, self.segments.listings().read(index))
        };
        (listing.len > run_items).then_some(Sequence {
            start: listing.start,
            len: listing.len,
            first_tile: listing.first_tile,
            failed: self.failed.start.add(index),
        })
    }
}

/// The memory of the passes.
pub(super) struct Merges<P> {
    shape: MergeShape,
    tiles: Tiles,
    spare: P,
    cuts: SpanMut<usize>,
}

impl<P: Columns> Merges<P> {
    /// Enqueues the joining of each tile's items, in an input of `len`.
    pub fn new(
        job: &mut Job,
        shape: MergeShape,
        len: usize,
        (joins, segments): (Joins, LongSegments),
    ) -> Result<Self> {
        let most = segments.most_tiles();
        let tiles = Tiles {
            segments,
            owners: job.span(most)?,
            failed: job.span::<Atomic<u32>>(segments.most())?.recast(),
        };
        let (spare, cuts) = (P::with_len(job, len)?, job.span(most * shape.ways)?);
        join_tiles(tiles, joins, shape.items)
            .blocks(most.div_ceil(THREADS / warp::SIZE).min(MOST_BLOCKS))
            .threads(THREADS)
            .launch_in(job)?;
        Ok(Self {
            shape,
            tiles,
            spare,
            cuts,
        })
    }

    /// Enqueues the passes over sorted tiles. No segment has more than the `longest` of `len` items.
    pub fn enqueue(
        self,
        job: &Job,
        home: P,
        (len, longest): (usize, usize),
        compare: impl Compare<P::Row>,
    ) -> Result<()> {
        let Self { shape, tiles, .. } = self;
        let (mut from, mut to, most) = (home, self.spare, tiles.segments.most_tiles());
        let mut pass = Pass {
            number: 1,
            run_tiles: 1,
            sequences: tiles,
            cuts: self.cuts,
        };
        while pass.run_tiles * shape.items < longest {
            pass.enqueue(job, (from.read(len), to), compare, shape, most)?;
            (from, to) = (to, from);
        }
        bring_home(self.spare, home, tiles, (shape.items, shape.ways))
            .blocks(most.min(MOST_BLOCKS))
            .threads(THREADS)
            .launch_in(job)
    }
}

/// A warp finds a tile's owner, and makes a short segment of its items.
#[kernel]
fn join_tiles(tiles: Tiles, joins: Joins, tile_items: usize) {
    let (listings, count) = (tiles.segments.listings(), tiles.segments.count());
    let warps = grid::thread_count() / warp::SIZE;
    for tile in (grid::thread_index() / warp::SIZE..tiles.segments.tile_count()).step_by(warps) {
        // SAFETY: the first segment starts with the first tile, and a tile lies in its segment.
        unsafe {
            let is_reached = op!(|index: usize| listings.read(index).first_tile <= tile);
            let index = partition_point(1, count, is_reached) - 1;
            if warp::lane() == 0 {
                tiles.owners.start.write(tile, index as u32);
            }
            let listing = listings.read(index);
            let start = listing.start + (tile - listing.first_tile) * tile_items;
            let end = (start + tile_items).min(listing.start + listing.len);
            joins.join(start, end);
        }
    }
}

/// Copies the segments that an odd number of passes have moved.
#[kernel]
fn bring_home<P: Rows>(spare: P, home: P, tiles: Tiles, #[constant] (items, ways): (usize, usize)) {
    for tile in (grid::block_index()..tiles.segments.tile_count()).step_by(grid::block_count()) {
        let Some(segment) = tiles.owner(tile, items) else {
            continue;
        };
        // SAFETY: the segment has its word, and the tile lies in the segment.
        unsafe {
            let passes = match segment.failed.get(0).load(Relaxed) {
                0 => (segment.len.div_ceil(items) - 1).ilog2() / ways.ilog2() + 1,
                failed => failed - 1,
            };
            if passes % 2 == 1 {
                let passed = (tile - segment.first_tile) * items;
                let (from, to) = (
                    spare.skip(segment.start + passed),
                    home.skip(segment.start + passed),
                );
                let strips = Strips::new(
                    items.min(segment.len - passed) as u32,
                    items.div_ceil(THREADS),
                );
                let copy = op!(|(at, item): (usize, P::Row)| to.set(at, item));
                strips.each(strips.load(from, zeroed()), copy);
            }
        }
    }
}
