//! Keeps other threads' calls out of a stream while one thread captures it.
//!
//! A step that slipped into the graph would not run when called, and the graph would not keep its memory.

use crate::{Error, Result};
use std::{
    sync::atomic::{AtomicUsize, Ordering::*},
    time::Duration,
};

const CLOSED: usize = 1 << (usize::BITS - 1);
const TAKEN: Error = Error::Invalid {
    cause: "another thread is capturing this stream",
};

/// The number of calls that are enqueueing, and the [`CLOSED`] bit.
#[derive(Debug, Default)]
pub(super) struct Gate(AtomicUsize);

impl Gate {
    #[inline]
    pub fn enter(&self) -> Result<()> {
        if self.0.fetch_add(1, SeqCst) & CLOSED != 0 {
            self.leave();
            return Err(TAKEN);
        }
        Ok(())
    }

    #[inline]
    pub fn leave(&self) {
        self.0.fetch_sub(1, Release);
    }

    /// A closed gate counts as very many.
    pub fn calls_inside(&self) -> usize {
        self.0.load(SeqCst)
    }

    /// Refuses new calls, and waits for those that are inside.
    pub fn close(&self) -> Result<()> {
        if self.0.fetch_or(CLOSED, Acquire) & CLOSED != 0 {
            return Err(TAKEN);
        }
        while self.0.load(Acquire) != CLOSED {
            std::thread::sleep(Duration::from_micros(50));
        }
        Ok(())
    }

    pub fn open(&self) {
        self.0.fetch_and(!CLOSED, Release);
    }
}
