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
    sync::{Scope, fence},
    thread::{fill_hole, merge},
    warp::{self, butterfly::Butterfly},
};
use std::sync::atomic::Ordering::{Acquire, Release};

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

    /// As [`next_tile`](Self::next_tile), but all threads of the block call it. It holds a barrier.
    pub fn claim(self) -> u32 {
        let claimed = shared_ptr::<u32>(1);
        // SAFETY: the barrier lies between the write and the reads.
        unsafe {
            if block::thread_index() == 0 {
                claimed.write(0, self.next_tile());
            }
            block::sync();
            claimed.read(0)
        }
    }

    /// The tree of only the first `tiles` tiles. No other block may use it.
    pub fn shortened(self, tiles: u32) -> Self {
        Self { tiles, ..self }
    }

    /// Lets later tiles overwrite the input that this block has read. All its threads call this,
    /// before [`prefixes`](Self::prefixes).
    pub fn release_input(self) {
        block::sync();
        if block::thread_index() == 0 {
            fence(Release, Scope::Device);
        }
    }

    /// Lets the block of tile `own` overwrite the input of tiles `first` and `first + 1`. All its
    /// threads call this, after [`prefixes`](Self::prefixes), so it waits for nothing but the memory.
    pub fn acquire_input(self, own: u32, first: u32) {
        let tile = first + block::thread_index() as u32;
        if tile < own.min(first + 2) {
            // SAFETY: level 0 has a slot for each tile.
            unsafe { self.board.wait_for(tile as usize) };
            fence(Acquire, Scope::Device);
        }
        block::sync();
    }

    /// Readies the slots of a tile's nodes while its items load. All threads of the block call this.
    pub fn warm(self, tile: u32, radix_bits: u32) {
        let level = block::thread_index() as u32;
        let node = tile >> (level * radix_bits);
        if level * radix_bits < INDEX_BITS
            && node < self.tiles >> (level * radix_bits)
            && tile.trailing_zeros() >= level * radix_bits
        {
            // SAFETY: each whole group has a slot.
            unsafe { self.board.warm(self.slot(level, node, radix_bits)) };
        }
    }

    /// The prefixes before and after a tile, given the one before the first tile. Only the last
    /// tile may lack a `total`, and then has no prefix after it. All threads of the block call this
    /// with the same values, and it holds a block barrier.
    pub fn prefixes<O: Combine<T>>(
        self,
        tile: u32,
        total: Option<T>,
        init: Option<T>,
        radix_bits: u32,
        op: O,
    ) -> (Option<T>, Option<T>) {
        // The earlier tiles' totals in parts: one for each set bit of the tile's index, or where
        // grouping is free, one for each level.
        let parts = shared_ptr::<T>((INDEX_BITS + radix_bits) as usize);
        if total.is_some() & (block::thread_index() == 0) & (tile + 1 < self.tiles) {
            // SAFETY: level 0 has a slot for each tile.
            unsafe { self.board.post(tile as usize, payload(total)) };
        }
        // A warp to a level, so that the levels' latencies overlap.
        let mut level = warp::index() as u32;
        while level * radix_bits < INDEX_BITS && tile >> (level * radix_bits) != 0 {
            self.watch(level, tile, total, parts, radix_bits, op);
            level += block::warp_count() as u32;
        }
        block::sync();

        let mut before = init;
        if O::__ANY_ORDER {
            let (mut digits, mut level) = (tile, 0);
            while digits != 0 {
                // SAFETY: `watch` wrote the part of each level.
                let part = unsafe { parts.read(level) };
                before = merge(
                    settled(before, init),
                    present(digits % (1 << radix_bits) != 0, part),
                    op,
                );
                (digits, level) = (digits >> radix_bits, level + 1);
            }
            return (
                settled(before, init),
                merge(settled(before, init), total, op),
            );
        }

        // The tile closes the blocks of its trailing ones: with it they make one block.
        let closed = (!tile).trailing_zeros();
        let (mut joined, mut bits) = (payload(total), tile & (tile + 1));
        // SAFETY: `watch` wrote the part of each set bit.
        unsafe {
            while bits != 0 {
                let bit = 31 - bits.leading_zeros();
                before = merge(settled(before, init), Some(parts.read(bit as usize)), op);
                bits ^= 1 << bit;
            }
            let outside = settled(before, init);
            for bit in 0..closed {
                before = merge(
                    settled(before, init),
                    Some(parts.read((closed - 1 - bit) as usize)),
                    op,
                );
                if total.is_some() {
                    joined = op(parts.read(bit as usize), joined);
                }
            }
            (
                settled(before, init),
                merge(outside, present(total.is_some(), joined), op),
            )
        }
    }

    /// Waits for the nodes before this tile's in its group at `level`, and writes their parts.
    fn watch<O: Combine<T>>(
        self,
        level: u32,
        tile: u32,
        total: Option<T>,
        parts: Ptr<T>,
        radix_bits: u32,
        op: O,
    ) {
        let (lane, node) = (warp::lane() as u32, tile >> (level * radix_bits));
        let digit = node % (1 << radix_bits);
        let closes = total.is_some() & ((!tile).trailing_zeros() >= (level + 1) * radix_bits);
        let is_own = closes & (lane == digit);
        // Above level 0, another warp of this block posts the tile's own node.
        let (mut value, posted) = (payload(total), (lane < digit) | (is_own & (level > 0)));
        if posted {
            // SAFETY: the node is no later than this tile's.
            value = unsafe {
                self.board
                    .wait_for(self.slot(level, node - digit + lane, radix_bits))
            };
        }
        let nodes = Butterfly::new(
            fill_hole(present(posted | is_own, value), op),
            radix_bits,
            op,
        );
        // SAFETY: a whole group has a slot in the level above, and the level starts below `INDEX_BITS`.
        unsafe {
            if is_own {
                self.board.post(
                    self.slot(level + 1, node >> radix_bits, radix_bits),
                    payload(nodes.total),
                );
            }
            if O::__ANY_ORDER & (lane == digit) {
                parts.write(
                    level as usize,
                    payload(nodes.before(fill_hole(None, op), op)),
                );
            } else if !O::__ANY_ORDER & (lane == digit) {
                #[unroll]
                for bit in 0..radix_bits {
                    parts.write(
                        (level * radix_bits + bit) as usize,
                        payload(nodes.siblings[bit as usize]),
                    );
                }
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
