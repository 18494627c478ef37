//! The prefix before a tile, in one pass and in a fixed order.
//!
//! Tile totals form a tree. A tile posts its own total, and the last tile of each group posts the
//! group's one level up. A tile's prefix is made of at most one group's nodes from each level. So
//! no chain of waits runs through the tiles, and no result depends on timing.

use super::Board;
use crate::{
    Combine, Result, Value, block, device,
    device::Job,
    lang::{Ptr, hardware::shared_ptr, raw::*},
    thread::{fill_hole, merge},
    warp::{self, butterfly::Butterfly},
};

/// Bits in a tile's index.
const INDEX_BITS: u32 = 32;

#[derive(Clone, Copy, Value)]
pub(crate) struct TileTree<T> {
    board: Board<T>,
    tiles: u32,
}

impl<T: Value> TileTree<T> {
    #[inline]
    pub fn new(job: &mut Job, tiles: usize) -> Result<Self> {
        crate::Error::within("tiles in one call", tiles, i32::MAX as usize)?;
        let radix_bits = job.tuning().radix_bits;
        let levels = (tiles.ilog2() / radix_bits) as usize;
        let slots = tiles + levels * (tiles >> radix_bits);
        Ok(Self {
            board: Board::new(job, 1, slots)?,
            tiles: tiles as u32,
        })
    }
}

#[device]
impl<T: Value> TileTree<T> {
    /// The next tile that no block has taken. Taking them in the order in which blocks start means
    /// that a block waits only for blocks that are running. One thread of each block calls this.
    pub fn next_tile(self) -> u32 {
        // SAFETY: the board has one counter.
        unsafe { self.board.take_turn(0, self.tiles) }
    }

    /// The prefixes before and after a tile, given the one before the first tile. Only the last
    /// tile may lack a `total`, and then has no prefix after it. All threads of the block call this
    /// with the same values, and it holds a block barrier.
    pub fn prefixes(
        self,
        tile: u32,
        total: Option<T>,
        init: Option<T>,
        radix_bits: u32,
        op: impl Combine<T>,
    ) -> (Option<T>, Option<T>) {
        // For each set bit `k` of the tile's index, the total of the `2^k` tiles that it stands for.
        let blocks = shared_ptr::<T>((INDEX_BITS + radix_bits) as usize);
        if total.is_some() & (block::thread_index() == 0) & (tile + 1 < self.tiles) {
            // SAFETY: level 0 has a slot for each tile.
            unsafe { self.board.post(tile as usize, payload(total)) };
        }
        // A warp to a level, so that the levels' latencies overlap.
        let mut level = warp::index() as u32;
        while level * radix_bits < INDEX_BITS && tile >> (level * radix_bits) != 0 {
            self.watch(level, tile, total, blocks, radix_bits, op);
            level += block::warp_count() as u32;
        }
        block::sync();

        // The tile closes the blocks of its trailing ones: with it they make one block.
        let closed = (!tile).trailing_zeros();
        let (mut before, mut joined, mut bits) = (init, payload(total), tile & (tile + 1));
        // SAFETY: `watch` wrote the entry of each set bit.
        unsafe {
            while bits != 0 {
                let bit = 31 - bits.leading_zeros();
                before = merge(settled(before, init), Some(blocks.read(bit as usize)), op);
                bits ^= 1 << bit;
            }
            let outside = settled(before, init);
            for bit in 0..closed {
                before = merge(
                    settled(before, init),
                    Some(blocks.read((closed - 1 - bit) as usize)),
                    op,
                );
                if total.is_some() {
                    joined = op(blocks.read(bit as usize), joined);
                }
            }
            (
                settled(before, init),
                merge(outside, present(total.is_some(), joined), op),
            )
        }
    }

    fn watch(
        self,
        level: u32,
        tile: u32,
        total: Option<T>,
        blocks: Ptr<T>,
        radix_bits: u32,
        op: impl Combine<T>,
    ) {
        let (lane, node) = (warp::lane() as u32, tile >> (level * radix_bits));
        let digit = node & ((1 << radix_bits) - 1);
        let closes = total.is_some() & ((!tile).trailing_zeros() >= (level + 1) * radix_bits);
        // A tile that closes a group above level 0 has just posted its own node, from another warp.
        let (mut value, posted) = (
            payload(total),
            (lane < digit) | (closes & (level > 0) & (lane == digit)),
        );
        if posted {
            // SAFETY: the node is no later than this tile's.
            value = unsafe {
                self.board
                    .wait_for(self.slot(level, node - digit + lane, radix_bits))
            };
        }
        let nodes = Butterfly::new(
            fill_hole(present(posted | closes & (lane == digit), value), op),
            radix_bits,
            op,
        );
        if lane == digit {
            if closes {
                // SAFETY: the group is whole, so the level above has a slot for it.
                unsafe {
                    self.board.post(
                        self.slot(level + 1, node >> radix_bits, radix_bits),
                        payload(nodes.total),
                    )
                };
            }
            #[unroll]
            for bit in 0..radix_bits {
                // SAFETY: the level starts below `INDEX_BITS`.
                unsafe {
                    blocks.write(
                        (level * radix_bits + bit) as usize,
                        payload(nodes.siblings[bit as usize]),
                    )
                };
            }
        }
    }

    fn slot(self, level: u32, node: u32, radix_bits: u32) -> usize {
        let upper = self.tiles as usize
            + level.wrapping_sub(1) as usize * (self.tiles >> radix_bits) as usize;
        select(level == 0, 0, upper) + node as usize
    }
}

/// `prefix`, known again to be present if `init` is: a loop makes the tracer forget.
#[device]
fn settled<T: Value>(prefix: Option<T>, init: Option<T>) -> Option<T> {
    present(init.is_some() | prefix.is_some(), payload(prefix))
}
