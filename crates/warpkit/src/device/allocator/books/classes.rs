//! Lists by size class, with two levels of bitmaps that find the next full list in constant time.

use super::ALIGN;

/// Each doubling of size has 2^5 classes, so sizes in a class differ by at most 3%.
const STEP_BITS: u32 = 5;
const STEPS: usize = 1 << STEP_BITS;
/// Enough for 2^47 bytes.
const LEVELS: usize = 36;

/// Ends a list.
pub const NONE: u32 = u32::MAX;

/// The class of a size. Larger sizes never have smaller classes.
#[inline]
pub fn class_of(bytes: usize) -> usize {
    let units = bytes / ALIGN;
    let shift = (units | STEPS).ilog2() - STEP_BITS;
    shift as usize * STEPS + (units >> shift)
}

/// The first entry of each class's list.
pub struct Classes {
    levels: u64,
    steps: [u32; LEVELS],
    heads: [u32; LEVELS * STEPS],
    /// The sum of the entries' sizes.
    pub bytes: usize,
}

impl Default for Classes {
    fn default() -> Self {
        Self {
            levels: 0,
            steps: [0; LEVELS],
            heads: [NONE; LEVELS * STEPS],
            bytes: 0,
        }
    }
}

impl Classes {
    #[inline]
    pub fn head(&self, class: usize) -> u32 {
        self.heads[class]
    }

    #[inline]
    pub fn set_head(&mut self, class: usize, head: u32) {
        let (level, bit) = (class / STEPS, 1 << (class % STEPS));
        self.heads[class] = head;
        if head == NONE {
            self.steps[level] &= !bit;
            self.levels &= !(u64::from(self.steps[level] == 0) << level);
        } else {
            self.steps[level] |= bit;
            self.levels |= 1 << level;
        }
    }

    /// The first class from `class` on that has an entry.
    #[inline]
    pub fn first_from(&self, class: usize) -> Option<usize> {
        let level = class / STEPS;
        let here = self.steps[level] & (u32::MAX << (class % STEPS));
        if here != 0 {
            return Some(level * STEPS + here.trailing_zeros() as usize);
        }
        let level = (self.levels & (u64::MAX << (level + 1))).trailing_zeros() as usize;
        Some(level * STEPS + self.steps.get(level)?.trailing_zeros() as usize)
    }

    /// The last class that has an entry.
    pub fn last(&self) -> Option<usize> {
        let level = self.levels.checked_ilog2()? as usize;
        Some(level * STEPS + self.steps[level].ilog2() as usize)
    }
}
