//! How much memory a resource may hold.

use super::{books::LARGEST_BUDGET, place::Place};
use crate::{Error, Result};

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
