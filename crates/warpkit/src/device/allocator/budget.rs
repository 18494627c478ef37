//! How much memory a resource may hold, and how much it does.

use super::{books::LARGEST_BUDGET, place::Place};
use crate::{Error, Result};
use std::fmt;

/// The most memory that a resource may take from its device.
///
/// ```
/// use warpkit::{allocator::*, prelude::*};
///
/// let device = Device::auto()?;
/// let all = Pool::new(&device, Budget::ALL)?.statistics().budget;
/// assert_eq!(Pool::new(&device, Budget::fraction(0.5))?.statistics().budget, all / 2);
/// assert!(Pool::new(&device, Budget::fraction(1.5)).is_err());
/// # warpkit::Result::<()>::Ok(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Budget(Amount);

#[derive(Clone, Copy, Debug, PartialEq)]
enum Amount {
    Bytes(usize),
    Fraction(f64),
}

impl Budget {
    /// No limit but the device's.
    pub const ALL: Self = Self::fraction(1.0);

    /// This many bytes. On a GPU, that is at most what it has.
    pub const fn bytes(bytes: usize) -> Self {
        Self(Amount::Bytes(bytes))
    }

    /// This part of all the device's memory, free or not: above 0, and at most 1.
    pub const fn fraction(fraction: f64) -> Self {
        Self(Amount::Fraction(fraction))
    }

    /// In bytes, for a resource that takes at least `least` at a time.
    pub(super) fn resolve(self, place: Place, least: usize) -> Result<usize> {
        let bytes = match self.0 {
            Amount::Bytes(bytes) => bytes,
            Amount::Fraction(part) if part > 0.0 && part <= 1.0 => {
                (place.capacity() as f64 * part) as usize
            }
            Amount::Fraction(_) => {
                let cause = "a budget's fraction must be above 0, and at most 1";
                return Err(Error::Invalid { cause });
            }
        };
        // The host gives memory on first touch, so it can play a larger GPU.
        let most = place.gpu.map_or(LARGEST_BUDGET, |gpu| gpu.total_bytes);
        Error::within("bytes in a budget", bytes, most)?;
        Error::within(
            "the least that this resource takes of its budget",
            least,
            bytes,
        )?;
        Ok(bytes)
    }
}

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
    pub(super) fn empty(budget: usize) -> Self {
        Self {
            budget,
            ..Self::default()
        }
    }

    #[inline]
    pub(super) fn has_room_for(&self, bytes: usize) -> bool {
        bytes <= self.budget - self.live
    }

    #[inline]
    pub(super) fn add(&mut self, bytes: usize) {
        self.live += bytes;
        self.peak = self.peak.max(self.live);
    }

    #[inline]
    pub(super) fn remove(&mut self, bytes: usize) {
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
