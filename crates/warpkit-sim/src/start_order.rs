//! The order in which blocks start. Where there are clusters, each counts as one block here.

use fastrand::Rng;
use std::ops::Range;

/// Well above the number of resident blocks, so that those often all lack their predecessors.
const WINDOW: usize = 32;

/// Draws each block once, at random from the lowest that have not started.
pub struct StartOrder {
    window: Vec<u32>,
    beyond: Range<u32>,
}

impl StartOrder {
    pub fn new(blocks: u32) -> Self {
        let mut beyond = 0..blocks;
        let window = beyond.by_ref().take(WINDOW).collect();
        Self { window, beyond }
    }

    pub fn draw(&mut self, rng: &mut Rng) -> Option<u32> {
        let at = rng.choice(0..self.window.len())?;
        let block = self.window.swap_remove(at);
        self.window.extend(self.beyond.next());
        Some(block)
    }

    /// The lowest block that has not started.
    pub fn lowest_waiting(&self) -> Option<u32> {
        self.window.iter().copied().min()
    }
}
