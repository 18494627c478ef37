//! Times, and the record of who did what when.

use warpkit_ir::WARP;

/// A block's time grows whenever its threads might tell others what they have done. No two blocks
/// of a launch share a time, and 0 is before everything.
pub type Time = u32;

/// A block takes `1 << n` consecutive times at once.
const LEASE_LOG2: u32 = 6;

const STEP_BITS: u32 = 22;

/// The longest program whose steps a record can name.
pub const MAX_STEPS: usize = 1 << STEP_BITS;

/// Hands out the times of a launch, and knows whose each is. That spares records their block.
pub struct Times {
    owners: Vec<u32>,
    /// Whether they have run out. Everything then counts as ordered, which invents no race.
    pub are_spent: bool,
}

impl Times {
    pub fn new() -> Self {
        Self {
            owners: vec![u32::MAX],
            are_spent: false,
        }
    }

    /// A time for `block` that is later than all so far.
    pub fn lease(&mut self, block: u32) -> Time {
        let Ok(first) = Time::try_from((self.owners.len() as u64) << LEASE_LOG2) else {
            self.are_spent = true;
            return Time::MAX;
        };
        self.owners.push(block);
        first
    }

    /// The time of `block` that follows `time`.
    pub fn after(&mut self, time: Time, block: u32) -> Time {
        match time.trailing_ones() < LEASE_LOG2 {
            true => time + 1,
            false => self.lease(block),
        }
    }

    #[inline(always)]
    pub fn block_of(&self, record: Record) -> u32 {
        self.owners[(record.time() >> LEASE_LOG2) as usize]
    }
}

/// Something that a thread did: from the top, its time, thread and step. The default is before everything.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Record(u64);

impl Record {
    #[inline(always)]
    pub fn new(time: Time, thread: usize, step: usize) -> Self {
        Self(u64::from(time) << u32::BITS | (thread << STEP_BITS | step) as u64)
    }

    #[inline(always)]
    pub fn time(self) -> Time {
        (self.0 >> u32::BITS) as Time
    }

    #[inline(always)]
    pub fn is_since(self, time: Time) -> bool {
        self.0 >= u64::from(time) << u32::BITS
    }

    /// The thread's index in its block.
    #[inline(always)]
    pub fn thread(self) -> usize {
        (self.0 as u32 >> STEP_BITS) as usize
    }

    pub fn step(self) -> usize {
        self.0 as usize % MAX_STEPS
    }

    /// The same, as done by another lane of the warp.
    #[inline(always)]
    pub fn in_lane(self, lane: usize) -> Self {
        Self(self.0 & !((WARP as u64 - 1) << STEP_BITS) | (lane as u64) << STEP_BITS)
    }
}
