//! Values that blocks post for other blocks to read.

use crate::{
    Atomic, Result, Value, device,
    device::Job,
    lang::{hardware::has_hopper, raw::*},
    memory::Span,
    registers,
    sync::{bulk, copy::slice_at},
};
use std::{marker::PhantomData, sync::atomic::Ordering::Relaxed};

/// Slots that are each written once in a kernel, and counters that a kernel leaves at zero.
///
/// Each 32 bits of a value travel in one atomic word beside the launch's epoch. So a value needs no
/// fence, and the slots need no clearing between launches.
#[derive(Clone, Copy, Value)]
pub(crate) struct Board<T> {
    counters: Span<Atomic<u32>>,
    words: Span<Atomic<u64>>,
    epoch: u32,
    posts: PhantomData<T>,
}

impl<T: Value> Board<T> {
    /// Words in a slot: enough for any packing of the value, and whole 32-byte sectors, since
    /// blocks that post into one sector slow each other down.
    const STRIDE: usize = {
        let (by_numbers, by_bytes) = (2 * T::__FACTS.slots, T::__FACTS.key_bytes / 2);
        (if by_numbers < by_bytes {
            by_numbers
        } else {
            by_bytes
        })
        .saturating_sub(1)
            / 4
            * 4
            + 4
    };

    #[inline]
    pub fn new(job: &mut Job, counters: usize, slots: usize) -> Result<Self> {
        let (counters, words, epoch) =
            job.workspace(counters * 4, slots.saturating_mul(Self::STRIDE * 8))?;
        Ok(Self {
            counters: Span::over(counters),
            words: Span::over(words),
            epoch,
            posts: PhantomData,
        })
    }
}

#[device]
impl<T: Value> Board<T> {
    /// Gives each of the `callers` that a counter has in this kernel its place in their order.
    ///
    /// # Safety
    /// The board has this counter.
    pub unsafe fn take_turn(self, counter: usize, callers: u32) -> u32 {
        if callers == 1 {
            return 0;
        }
        // SAFETY: the caller's promise.
        unsafe { self.counters.start.get(counter) }.take_turn(callers, Relaxed)
    }

    /// # Safety
    /// The board has this slot.
    pub unsafe fn post(self, slot: usize, value: T) {
        let (words, first) = (to_words(value), self.words.start.add(slot * Self::STRIDE));
        #[unroll]
        for at in 0..words.len() {
            // SAFETY: the caller's promise.
            unsafe { first.get(at) }.store((self.epoch as u64) << 32 | words[at] as u64, Relaxed);
        }
    }

    /// Brings a slot into the L2 cache, so that a later post and its readers do not wait for memory.
    ///
    /// # Safety
    /// The board has this slot.
    pub unsafe fn warm(self, slot: usize) {
        if has_hopper() {
            // SAFETY: the caller's promise, and a slot is whole sectors.
            unsafe {
                let start = self.words.start.cast::<u64>().add(slot * Self::STRIDE);
                bulk::prefetch(slice_at(start, Self::STRIDE));
            };
        }
    }

    /// Waits for a slot's value. The block that posts it must have started.
    ///
    /// # Safety
    /// The board has this slot.
    pub unsafe fn wait_for(self, slot: usize) -> T {
        let (words, first) = (
            registers(0, word_count::<T>()),
            self.words.start.add(slot * Self::STRIDE),
        );
        loop {
            let mut posted = true;
            #[unroll]
            for at in 0..words.len() {
                // SAFETY: the caller's promise.
                let word = unsafe { first.get(at) }.load(Relaxed);
                words[at] = word as u32;
                posted &= (word >> 32) as u32 == self.epoch;
            }
            if posted {
                return from_words(words);
            }
        }
    }
}
