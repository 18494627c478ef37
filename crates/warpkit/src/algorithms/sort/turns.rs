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
    /// How often all blocks together ask.
    asks: u32,
    /// Whether a block may wait for earlier tiles, which must then have started. A constant.
    waits: bool,
}

#[device]
impl Turns {
    /// Blocks past the number of `tiles` must not take part. Each other one asks once for each tile
    /// that it gets.
    ///
    /// # Safety
    /// `counter` is zero, as this leaves it, and nothing else uses it during the launch.
    pub unsafe fn new(counter: Ptr<Atomic<u32>>, tiles: u32, waits: bool) -> Self {
        let asks = tiles + select(waits, tiles.min(grid::block_count() as u32), 0);
        Self {
            counter,
            slot: shared_ptr(1),
            asks,
            waits,
        }
    }

    pub fn first(self) -> u32 {
        if self.waits {
            self.next()
        } else {
            grid::block_index() as u32
        }
    }

    /// Begins with a barrier.
    pub fn next(self) -> u32 {
        self.receive(self.ask())
    }

    /// The two halves of [`next`](Self::next). Work between them hides the wait, but makes later tiles
    /// wait longer for the one asked for.
    pub fn ask(self) -> u32 {
        let mut turn = 0;
        if block::thread_index() == 0 {
            // SAFETY: the promise of `new`.
            turn = unsafe { self.counter.get(0) }.take_turn(self.asks, Relaxed);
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
