//! How much memory a resource holds.

use std::fmt;

/// What a resource holds. Sizes are in bytes, with blocks as the resource rounds them.
///
/// ```
/// use warpkit::{allocator::*, prelude::*};
///
/// let device = Device::auto()?;
/// let device = device.with_memory(Pool::new(&device, Budget::bytes(8 << 20))?)?;
/// drop(device.zeros::<u8>(3 << 20)?);
/// let now = device.memory().statistics();
/// assert_eq!((now.live, now.peak, now.reserved), (0, 3 << 20, 4 << 20));
/// # warpkit::Result::<()>::Ok(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Statistics {
    /// In blocks that are handed out: buffers, graphs' scratch, and what streams keep between calls.
    pub live: usize,
    /// Taken from the device, live or not.
    pub reserved: usize,
    /// The most that has been live at once.
    pub peak: usize,
    /// The largest range that is reserved and not live.
    pub largest_free_block: usize,
    /// The most that can be reserved.
    pub budget: usize,
}

impl Statistics {
    pub(crate) fn empty(budget: usize) -> Self {
        Self {
            budget,
            ..Self::default()
        }
    }

    #[inline]
    pub(crate) fn has_room_for(&self, bytes: usize) -> bool {
        bytes <= self.budget - self.live
    }

    #[inline]
    pub(crate) fn add(&mut self, bytes: usize) {
        self.live += bytes;
        self.peak = self.peak.max(self.live);
    }

    #[inline]
    pub(crate) fn remove(&mut self, bytes: usize) {
        self.live -= bytes;
    }

    pub(crate) fn unreserved(&self) -> usize {
        self.budget.saturating_sub(self.reserved)
    }
}

impl fmt::Display for Statistics {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(
            f,
            "live {}, reserved {}, peak {}, largest free block {}, budget {}",
            self.live, self.reserved, self.peak, self.largest_free_block, self.budget
        )
    }
}
