//! Claiming a tile, and bringing its items and the edges of its segments into shared memory.

use super::{Cut, RADIX_BITS, Shape, Tile, Tiles, cuts::even_cut};
use crate::{
    Value,
    algorithms::segments::places::Packed,
    block, device, grid,
    iter::Feed,
    lang::{Ptr, hardware::shared_ptr, raw::*},
    op, registers,
    sync::{
        bulk::{self, CopyBarrier},
        copy::slice_at,
    },
    thread::gallop,
};

/// The edges that a thread loads at once.
const BATCH_EDGES: usize = 4;
/// The windows for which a thread finds the owners in a row.
const BATCH_WINDOWS: u32 = 4;

/// What one thread works out about a tile for all the others.
#[derive(Clone, Copy, Value)]
pub(super) struct Claim {
    from: Cut,
    to: Cut,
    /// The position of its first item in an input where segments adjoin.
    first: usize,
    len: u32,
    ends: u32,
}

#[device]
impl Claim {
    /// The items before its first in the same vector.
    fn skew(self, shape: Shape) -> u32 {
        self.first as u32 % shape.copy_unit.unwrap_or(1) as u32
    }

    /// The start and the length of the whole vectors of the input up to its end.
    fn vectors(self, shape: Shape) -> (usize, usize) {
        let (skew, unit) = (self.skew(shape), shape.copy_unit.unwrap_or(1) as u32);
        (
            self.first - skew as usize,
            ((skew + self.len) / unit * unit) as usize,
        )
    }
}

#[device]
impl<P: Packed, A: Value> Tiles<P, A> {
    /// Takes and stages the next tile, which is empty if there are more blocks than tiles. All
    /// threads of the block call this, and it holds barriers.
    ///
    /// # Safety
    /// The tiles and the shape were made for this feed, in which the segments lie.
    pub unsafe fn claim<F: Feed>(self, input: F, shape: Shape) -> Tile<F::Element> {
        let room = shared_ptr::<F::Element>(shape.capacity() + shape.copy_unit.unwrap_or(0));
        let (claimed, landed) = (shared_ptr::<Claim>(1), &block::shared::<CopyBarrier>(1)[0]);
        let me = block::thread_index();
        // SAFETY: each tile lies between two cuts, and its items within the feed.
        unsafe {
            if me == 0 {
                let (mut claim, tiles) = (zeroed::<Claim>(), self.count(shape));
                if grid::block_index() < tiles {
                    claim = self.describe(self.crossings.next_tile(tiles as u32) as usize, shape);
                }
                if shape.copy_unit.is_some() {
                    let (first, len) = claim.vectors(shape);
                    landed.init(1);
                    if len > 0 {
                        let items = slice_at(input.memory().add(first), len);
                        bulk::load(slice_at(room, len), items, landed);
                    } else {
                        landed.arrive();
                    }
                }
                claimed.write(0, claim);
            }
            // Tiles are taken in nearly the order of blocks.
            if let Some(ahead) = shape.prefetch_tiles
                && me == shape.threads - 1
                && grid::block_index() + ahead < self.most
            {
                let Claim { first, len, .. } = self.describe(grid::block_index() + ahead, shape);
                let whole = (len & !15) as usize;
                if whole > 0 {
                    input.prefetch(first & !15, whole);
                }
            }
            block::sync();
            let claim = claimed.read(0);
            let tile = Tile::new(claimed, claim, room.add(claim.skew(shape) as usize), shape);

            if shape.copy_unit.is_some() {
                // The items after the last whole vector.
                let (start, len) = claim.vectors(shape);
                if ((len + me) as u32) < claim.skew(shape) + tile.len {
                    room.write(len + me, input.memory().read(start + len + me));
                }
            } else if shape.adjoining {
                tile.load_items(input, self.segments, Some(claim.first));
            }
            tile.find_segments(self.segments);
            if !shape.adjoining {
                block::sync();
                tile.load_items(input, self.segments, None);
            }
            if shape.copy_unit.is_some() {
                landed.wait(0);
            }
            block::sync();
            tile
        }
    }

    /// Sees to it that no later tile waits in vain for this one, even if the segments have changed since
    /// they were cut. All threads of the block call this last, when it costs them no register.
    ///
    /// # Safety
    /// The tile was claimed from these tiles.
    pub unsafe fn release<T: Value>(self, tile: Tile<T>, shape: Shape) {
        if const { !P::EVEN } && block::thread_index() == 0 {
            // SAFETY: the caller's promise.
            unsafe {
                let Claim {
                    from,
                    to,
                    len,
                    ends,
                    ..
                } = tile.claimed.read(0);
                let leaving = select(ends == 0, from.earlier, 0) + tile.part(ends).1 as usize;
                let end = from.position + len as usize;
                if (to.earlier != leaving) | (to.position != end) {
                    self.crossings.stand_in(to, shape);
                }
            }
        }
    }

    fn count(self, shape: Shape) -> usize {
        let tiles = shape.tiles(self.segments.count(), self.segments.total());
        tiles.min(self.most)
    }

    /// # Safety
    /// There is a cut after this tile.
    unsafe fn describe(self, tile: usize, shape: Shape) -> Claim {
        let (from, to) = if shape.cuts_itself {
            (
                even_cut(self.segments, tile, shape),
                even_cut(self.segments, tile + 1, shape),
            )
        } else {
            // SAFETY: the caller's promise.
            unsafe { (self.cuts.start.read(tile), self.cuts.start.read(tile + 1)) }
        };
        Claim {
            from,
            to,
            first: self.segments.origin() + from.position,
            len: to
                .position
                .saturating_sub(from.position)
                .min(shape.capacity()) as u32,
            ends: to
                .segment
                .saturating_sub(from.segment)
                .min(shape.most_ends()) as u32,
        }
    }
}

#[device]
impl<T: Value> Tile<T> {
    fn new(claimed: Ptr<Claim>, claim: Claim, items: Ptr<T>, shape: Shape) -> Self {
        Self {
            first_segment: claim.from.segment,
            start: claim.from.position,
            earlier: claim.from.earlier,
            len: claim.len,
            ends: claim.ends,
            items,
            claimed,
            edges: shared_ptr(shape.most_ends() + 2),
            owners: shared_ptr((shape.capacity() >> RADIX_BITS) + 2 * BATCH_WINDOWS as usize),
        }
    }

    /// Writes the edges, and after a barrier the owners.
    ///
    /// # Safety
    /// The tile was cut from these segments.
    unsafe fn find_segments(self, segments: impl Packed) {
        let (me, threads) = (block::thread_index() as u32, block::thread_count() as u32);
        // SAFETY: the caller's promise; and both arrays have room for the most that a tile holds.
        unsafe {
            if me < self.ends {
                self.load_edges(segments.loaded());
            }
            if me == 0 {
                self.edges.write(0, 0);
                self.edges.write(self.ends as usize + 1, self.len as u16);
            }
            block::sync();
            let mut window = me * BATCH_WINDOWS;
            while window <= self.len.div_ceil(1 << RADIX_BITS) {
                let mut owner = self.search(window << RADIX_BITS, (0, self.ends));
                let owners = registers(owner as u16, BATCH_WINDOWS as usize);
                #[unroll]
                for step in 1..BATCH_WINDOWS {
                    let (next, at) = (
                        self.edges.add(owner as usize + 1),
                        (window + step) << RADIX_BITS,
                    );
                    let has_started = op!(|later: u32| next.read(later as usize) as u32 <= at);
                    owner += gallop(self.ends - owner, has_started);
                    owners[step as usize] = owner as u16;
                }
                self.owners.write_run(window as usize, owners, true);
                window += threads * BATCH_WINDOWS;
            }
        }
    }

    /// # Safety
    /// The tile was cut from these segments.
    unsafe fn load_edges(self, segments: impl Packed) {
        let (threads, mut next) = (
            block::thread_count() as u32,
            block::thread_index() as u32 + 1,
        );
        while next <= self.ends {
            let starts = registers(0, BATCH_EDGES);
            #[unroll]
            for at in 0..BATCH_EDGES {
                let segment =
                    self.first_segment + self.ends.min(next + at as u32 * threads) as usize;
                // SAFETY: the caller's promise.
                starts[at] = unsafe { segments.packed(segment) };
            }
            #[unroll]
            for at in 0..BATCH_EDGES {
                if next <= self.ends {
                    let edge = self.len.min(starts[at].wrapping_sub(self.start) as u32);
                    // SAFETY: there is room for the most edges that a tile has.
                    unsafe { self.edges.write(next as usize, edge as u16) };
                }
                next += threads;
            }
        }
    }
}
