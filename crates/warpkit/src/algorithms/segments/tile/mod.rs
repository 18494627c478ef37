//! Tiles of equal work, whatever the segments look like.
//!
//! The packed items and the ends of the segments make one sequence, which is cut evenly. A cut inside
//! a segment moves back to a multiple of a power of 8, counted from the segment's start. So a tile
//! holds whole subtrees of each of its segments, and can group them as they would be grouped alone.

mod crossing;
mod cuts;
mod forest;
mod loading;
mod staging;

pub(super) use crossing::Crossings;
pub(super) use forest::{Forest, RADIX_BITS, after, before, subtree};

use super::places::Packed;
use crate::{
    Error, Kernel, Launch, Result, Value, device,
    device::Job,
    iter::{Feed, is_aligned},
    lang::{Element, Ptr},
    memory::Span,
    tuning::BySize,
};
use cuts::Cut;
use staging::Claim;
use warpkit_ir::Target;

/// Positions in a tile must fit 16 bits.
const MOST_WORK: usize = 1 << 15;

/// How the segments are cut into tiles, and how those load. Always a `#[constant]`.
#[derive(Clone, Copy, Value)]
pub(super) struct Shape {
    threads: usize,
    resident_blocks: usize,
    /// The work between two cuts, before they move.
    work: usize,
    end_weight: usize,
    /// The level of the subtrees that no cut divides.
    pub cut_level: u32,
    /// The radix of the trees that join tiles.
    pub radix_bits: u32,
    /// Whether a tile's items are consecutive in the input.
    adjoining: bool,
    /// The fewest items that make whole vectors, if tiles come by bulk copy.
    copy_unit: Option<usize>,
    prefetch_tiles: Option<usize>,
    /// Whether each tile works out its own cuts, which saves a small call one of its two launches.
    cuts_itself: bool,
}

#[device]
impl Shape {
    /// The most items in a tile.
    fn capacity(self) -> usize {
        self.work + (1 << (RADIX_BITS * self.cut_level))
    }

    /// The most segments that end in a tile.
    fn most_ends(self) -> usize {
        self.work.div_ceil(self.end_weight)
    }

    /// The number of tiles. Even with no segments there is one, to report that.
    fn tiles(self, segments: usize, items: usize) -> usize {
        let work = items.saturating_add(segments.saturating_mul(self.end_weight));
        work.div_ceil(self.work).max(1)
    }
}

/// Upper bounds on the segments, and how they lie in their input.
#[derive(Clone, Copy)]
pub(super) struct Bounds {
    pub segments: usize,
    pub items: usize,
    pub adjoining: bool,
}

/// The tiles of one call, whose segments combine to an `A`.
#[derive(Clone, Copy, Value)]
pub(super) struct Tiles<P, A> {
    pub segments: P,
    /// How many there can be.
    most: usize,
    /// One more than that, unless each tile cuts itself.
    cuts: Span<Cut>,
    pub crossings: Crossings<A>,
}

impl<P: Packed, A: Value> Tiles<P, A> {
    /// Enqueues the search for the cuts.
    pub fn new<F: Feed>(
        job: &mut Job,
        policies: BySize,
        input: F,
        (segments, bounds): (P, Bounds),
    ) -> Result<(Self, Shape)> {
        let sizes = (F::Element::LAYOUT.size(), A::LAYOUT.size());
        let in_bulk = bounds.adjoining && is_aligned(input) && job.target() == Target::Hopper;
        let mut shape = Shape::new(job, policies, bounds, sizes, (in_bulk, F::VERBATIM));
        let tiles = shape.tiles(bounds.segments, bounds.items);
        Error::within("tiles in one call", tiles, i32::MAX as usize - 1)?;
        shape.cuts_itself = P::EVEN && tiles * shape.work <= policies.small_bytes.min(1 << 31);
        let this = Self {
            segments,
            most: tiles,
            cuts: cuts::enqueue(job, segments, tiles, shape)?,
            crossings: Crossings::new(job, bounds.items, shape)?,
        };
        Ok((this, shape))
    }

    /// Enqueues a kernel that was given these tiles.
    pub fn launch(self, kernel: Launch<impl Kernel>, shape: Shape, job: &Job) -> Result<()> {
        kernel
            .blocks(self.most)
            .threads(shape.threads)
            .resident_blocks(shape.resident_blocks)
            .starting_early()
            .launch_in(job)
    }
}

impl Shape {
    fn new(
        job: &Job,
        policies: BySize,
        bounds: Bounds,
        (item_bytes, node_bytes): (usize, usize),
        (in_bulk, verbatim): (bool, bool),
    ) -> Self {
        let tuning = job.tuning();
        let policy = policies.pick(bounds.items, item_bytes, false);
        // Each 7 items have a node and a prefix, and each may have an edge. A cut can add a quarter.
        let position_bytes = (item_bytes + node_bytes / 3 + 3) * 5 / 4;
        let work = (policy.threads * policy.thread_bytes / item_bytes.max(4))
            .min(job.shared_limit() * 7 / 8 / position_bytes)
            .clamp(32, MOST_WORK);
        let copies = in_bulk && verbatim && item_bytes > 0;
        let ahead = policy.prefetch_bytes.filter(|_| in_bulk);
        Self {
            threads: policy.threads,
            resident_blocks: policy.resident_blocks,
            work,
            end_weight: tuning.segments.end_weight,
            cut_level: ((work / 4).ilog2() / RADIX_BITS).min(tuning.segments.cut_levels),
            radix_bits: tuning.radix_bits,
            adjoining: bounds.adjoining,
            copy_unit: copies.then(|| 16 >> (item_bytes | 16).trailing_zeros()),
            prefetch_tiles: ahead.map(|bytes| bytes / (work * item_bytes.max(1))),
            cuts_itself: false,
        }
    }
}

/// A tile in shared memory. Its segments and positions are numbered from 0.
///
/// Segments `0..ends` end in it. Segment `ends` goes on in the next tile, if there is one.
#[derive(Clone, Copy, Value)]
pub(super) struct Tile<T> {
    /// The index of its segment 0 among all segments.
    pub first_segment: usize,
    /// The packed position of its first item.
    pub start: usize,
    /// How many items of its segment 0 lie in earlier tiles.
    pub earlier: usize,
    pub len: u32,
    pub ends: u32,
    pub items: Ptr<T>,
    claimed: Ptr<Claim>,
    /// Where each segment starts, and then `len`.
    edges: Ptr<u16>,
    /// The segment at each eighth position, up to the first that is not below `len`.
    owners: Ptr<u16>,
}

#[device]
impl<T: Value> Tile<T> {
    /// The first position of a segment, and the number of its items here.
    ///
    /// # Safety
    /// `segment` is at most `ends`.
    pub unsafe fn part(self, segment: u32) -> (u32, u32) {
        let edges = self.edges.add(segment as usize);
        // SAFETY: the caller's promise.
        let (start, end) = unsafe { (edges.read(0) as u32, edges.read(1) as u32) };
        (start, end.saturating_sub(start))
    }

    /// Whether a segment started in an earlier tile.
    pub fn continues(self, segment: u32) -> bool {
        (segment == 0) & (self.earlier > 0)
    }

    /// The last of the segments from `low` to `high` that starts at or before a position.
    ///
    /// # Safety
    /// `high` is at most `ends`.
    unsafe fn search(self, at: u32, (mut low, mut high): (u32, u32)) -> u32 {
        while low < high {
            let middle = (low + high + 1) >> 1;
            // SAFETY: the caller's promise.
            if unsafe { self.edges.read(middle as usize) } as u32 <= at {
                low = middle;
            } else {
                high = middle - 1;
            }
        }
        low
    }

    /// The segment that holds a position.
    ///
    /// # Safety
    /// `at` is below `len`.
    pub unsafe fn segment_at(self, at: u32) -> u32 {
        let owners = self.owners.add((at >> RADIX_BITS) as usize);
        // SAFETY: the caller's promise; and owners are segments of the tile.
        unsafe { self.search(at, (owners.read(0) as u32, owners.read(1) as u32)) }
    }
}
