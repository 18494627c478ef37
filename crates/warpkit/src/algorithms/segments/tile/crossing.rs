//! The trees of the segments that cross from tile to tile.
//!
//! Their leaves are the nodes at the level of the cuts. A tile posts its leaves, and then each node
//! that ends with one of those. As in a forest, a node's slot is the window of its last item, so all
//! segments share one board. Tiles wait only for earlier ones, and for one node from each level.

use super::{Cut, Forest, RADIX_BITS, Shape, Tile};
use crate::{
    Combine, Result, Value, block, device,
    device::Job,
    lang::raw::*,
    thread::fill_hole,
    tile::Board,
    warp::{self, butterfly::Butterfly},
};

#[derive(Clone, Copy, Value)]
pub(in crate::algorithms::segments) struct Crossings<A> {
    board: Board<A>,
    /// The number of slots for leaves.
    leaves: usize,
}

/// The leaves that a tile has of one segment.
#[derive(Clone, Copy, Value)]
pub(in crate::algorithms::segments) struct Leaves {
    /// The segment's packed start.
    origin: usize,
    pub first: usize,
    pub end: usize,
    shape: Shape,
}

impl<A: Value> Crossings<A> {
    pub(super) fn new(job: &mut Job, items: usize, shape: Shape) -> Result<Self> {
        let leaves = (items >> (RADIX_BITS * shape.cut_level)) + 1;
        let levels = (leaves.ilog2() / shape.radix_bits) as usize;
        let slots = leaves + levels * ((leaves >> shape.radix_bits) + 1);
        let board = Board::new(job, 1, slots)?;
        Ok(Self { board, leaves })
    }
}

#[device]
impl<T: Value> Tile<T> {
    /// # Safety
    /// The tile is staged, and `segment` is at most `ends`.
    pub unsafe fn leaves(self, segment: u32, spared: bool, shape: Shape) -> Leaves {
        // SAFETY: the caller's promise.
        let (start, len) = unsafe { self.operands(segment, spared) };
        let (earlier, shift) = (
            select(segment == 0, self.earlier, 0),
            RADIX_BITS * shape.cut_level,
        );
        Leaves {
            origin: self.start + start as usize - earlier,
            first: earlier >> shift,
            end: (earlier + len as usize) >> shift,
            shape,
        }
    }
}

#[device]
impl<A: Value> Crossings<A> {
    /// The next of `tiles` that no block has taken, so that a block waits only for blocks that have
    /// started. One thread of each block calls this.
    pub(super) fn next_tile(self, tiles: u32) -> u32 {
        // SAFETY: the board has one counter.
        unsafe { self.board.take_turn(0, tiles) }
    }

    /// Posts what a tile has of the segment that enters it, by its first warp, and of the one that
    /// leaves it, by its second. All threads of the block call this.
    ///
    /// # Safety
    /// The forest has grown from this tile, with the same `spared`.
    pub unsafe fn post<T: Value>(
        self,
        (tile, forest): (Tile<T>, Forest<A>),
        spared: bool,
        shape: Shape,
        op: impl Combine<A>,
    ) {
        let mut side = warp::index();
        while side < 2 {
            let segment = select(side == 0, 0, tile.ends);
            if (side == 0) == tile.continues(segment) {
                // SAFETY: the caller's promise.
                unsafe {
                    let leaves = tile.leaves(segment, spared, shape);
                    let nodes = forest.nodes(shape.cut_level, tile.part(segment).0);
                    let mut leaf = warp::lane();
                    while leaf < leaves.end - leaves.first {
                        let slot = self.slot(leaves, 0, leaves.first + leaf);
                        self.board.post(slot, nodes.read(leaf));
                        leaf += warp::SIZE;
                    }
                    self.post_above(leaves, op);
                }
            }
            side += block::warp_count();
        }
    }

    /// Posts zeros for the nodes before `cut` that later tiles wait for, where segments that change
    /// during the call have left no tile to post them. One thread calls this.
    ///
    /// # Safety
    /// It is a cut of the segments that the board was made for.
    pub(super) unsafe fn stand_in(self, cut: Cut, shape: Shape) {
        let leaves = Leaves {
            origin: cut.position - cut.earlier,
            first: 0,
            end: cut.earlier >> (RADIX_BITS * shape.cut_level),
            shape,
        };
        let (mut level, mut nodes) = (0, leaves.end);
        while nodes > 0 {
            if nodes % (1 << shape.radix_bits) == 0 {
                (level, nodes) = (level + 1, nodes >> shape.radix_bits);
            } else {
                nodes -= 1;
                // SAFETY: the node ends before the cut.
                unsafe { self.board.post(self.slot(leaves, level, nodes), zeroed()) };
            }
        }
    }

    /// # Safety
    /// The leaves are posted.
    unsafe fn post_above(self, leaves: Leaves, op: impl Combine<A>) {
        let bits = leaves.shape.radix_bits;
        let (mut level, mut first, mut end) = (0, leaves.first >> bits, leaves.end >> bits);
        while first < end {
            for group in first..end {
                // SAFETY: the group is whole, and ends in this tile.
                unsafe {
                    let node = self.member(leaves, level, group << bits, 1 << bits);
                    let total = Butterfly::new(fill_hole(node, op), bits, op).total;
                    if warp::lane() == 0 {
                        self.board
                            .post(self.slot(leaves, level + 1, group), payload(total));
                    }
                }
            }
            (level, first, end) = (level + 1, first >> bits, end >> bits);
        }
    }

    /// The reduction of all of a segment's leaves, and of the `rest` that follows them. A whole warp
    /// calls this with the same values, and lane 0 gets the result.
    ///
    /// # Safety
    /// The leaves are posted.
    pub unsafe fn total(
        self,
        leaves: Leaves,
        mut rest: Option<A>,
        op: impl Combine<A>,
    ) -> Option<A> {
        let (bits, mut level, mut nodes) = (leaves.shape.radix_bits, 0, leaves.end);
        while nodes > 0 {
            let loose = nodes % (1 << bits);
            if loose > 0 {
                // SAFETY: these nodes end in this tile or before it.
                let node = unsafe { self.member(leaves, level, nodes - loose, loose) };
                let node = select(warp::lane() == loose, rest, node);
                rest = warp::shuffle(Butterfly::new(fill_hole(node, op), bits, op).total, 0);
            }
            (level, nodes) = (level + 1, nodes >> bits);
        }
        rest
    }

    /// Gives each lane the prefix of `first + lane` leaves, as far as the tile has them and the group
    /// that starts at `first` goes. A whole warp calls this with the same values.
    ///
    /// # Safety
    /// The leaves are posted, and `first` is a multiple of the radix up to their end.
    pub unsafe fn prefixes(
        self,
        leaves: Leaves,
        first: usize,
        mut prefix: Option<A>,
        op: impl Combine<A>,
    ) -> Option<A> {
        let bits = leaves.shape.radix_bits;
        for level in (0..first.max(1).ilog2() / bits + 1).rev() {
            let nodes = first >> (level * bits);
            let loose = nodes % (1 << bits);
            let wanted = select(level == 0, (leaves.end - first).min((1 << bits) - 1), loose);
            if wanted > 0 {
                // SAFETY: these nodes end in this tile or before it.
                let node = unsafe { self.member(leaves, level, nodes - loose, wanted) };
                let before = Butterfly::new(fill_hole(node, op), bits, op).before(prefix, op);
                prefix = warp::shuffle(before, select(level == 0, warp::lane(), loose));
            }
        }
        prefix
    }

    /// Waits for node `first + lane` in each of the first `count` lanes.
    ///
    /// # Safety
    /// This tile or an earlier one posts those nodes.
    unsafe fn member(self, leaves: Leaves, level: u32, first: usize, count: usize) -> Option<A> {
        let mut node = None;
        if warp::lane() < count {
            // SAFETY: the caller's promise.
            node = Some(unsafe {
                self.board
                    .wait_for(self.slot(leaves, level, first + warp::lane()))
            });
        }
        node
    }

    fn slot(self, leaves: Leaves, level: u32, node: usize) -> usize {
        let bits = leaves.shape.radix_bits;
        let shift = RADIX_BITS * leaves.shape.cut_level + level * bits;
        let upper = self.leaves + level.wrapping_sub(1) as usize * ((self.leaves >> bits) + 1);
        select(level == 0, 0, upper) + ((leaves.origin + (1 << shift) - 1) >> shift) + node
    }
}
