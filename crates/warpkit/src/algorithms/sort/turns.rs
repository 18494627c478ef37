//! Dealing tiles out to the blocks of a grid, which loop until none is left.

use crate::{
    Atomic, Value, block, device, grid,
    lang::{Ptr, hardware::shared_ptr, raw::select},
};
use std::sync::atomic::Ordering::Relaxed;

#[derive(Clone, Copy, Value)]
pub(super) struct Turns {
    counter: Ptr<Atomic<u32>>,
    slot: Ptr<u32>,
    /// Also how often all blocks together ask.
    tiles: u32,
    /// Whether a block may wait for earlier tiles, which must then have started. A constant.
    waits: bool,
}

#[device]
impl Turns {
    /// Blocks past the number of `tiles` must not take part. Each other one asks after each tile that
    /// it gets.
    ///
    /// # Safety
    /// `counter` is zero, as this leaves it, and nothing else uses it during the launch.
    pub unsafe fn new(counter: Ptr<Atomic<u32>>, tiles: u32, waits: bool) -> Self {
        Self {
            counter,
            slot: shared_ptr(1),
            tiles,
            waits,
        }
    }

    pub fn first(self) -> u32 {
        if self.waits {
            self.receive(self.ask_if(true))
        } else {
            grid::block_index() as u32
        }
    }

    /// How far ahead a tile is worth prefetching. Any further, and the cache loses it before its turn.
    pub fn soon(self) -> u32 {
        grid::block_count() as u32 / 2
    }

    /// The tile to take after `tile`. It begins with a barrier.
    pub fn next(self, tile: u32) -> u32 {
        self.receive(self.ask(tile))
    }

    /// The two halves of [`next`](Self::next). Work between them hides the wait, but makes later tiles
    /// wait longer for the one asked for.
    pub fn ask(self, tile: u32) -> u32 {
        // Where first tiles are asked for too, the askers so far will take all that are left.
        self.ask_if(!self.waits | (tile + (grid::block_count() as u32) < self.tiles))
    }

    fn ask_if(self, some_are_left: bool) -> u32 {
        let mut turn = self.tiles;
        if (block::thread_index() == 0) & some_are_left {
            // SAFETY: the promise of `new`.
            turn = unsafe { self.counter.get(0) }.take_turn(self.tiles, Relaxed);
        }
        turn
    }

    pub fn receive(self, asked: u32) -> u32 {
        block::sync();
        // SAFETY: there is one slot.
        unsafe {
            if block::thread_index() == 0 {
                self.slot.write(0, asked);
            }
            block::sync();
            self.slot.read(0) + select(self.waits, 0, grid::block_count() as u32)
        }
    }
}
