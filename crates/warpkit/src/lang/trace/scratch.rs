//! The shared memory that collectives take turns with.
//!
//! A loan lasts until the function that took it returns. Other threads may then still be reading
//! it, until the next block barrier. So a collective ends with no barrier, and the next one begins
//! with one only if it cannot keep clear of those bytes.

use super::*;
use std::ops::Range;
use warpkit_ir::SCRATCH_ALIGN;

/// The variable that holds the bytes in which other threads may still be busy. Where paths disagree
/// on it, and at the top of a loop, it is unknown, and all bytes count as busy.
const BUSY: usize = 0;
/// Up to this size, more memory is cheaper than a barrier.
const SMALL: usize = 512;

pub(super) struct Loan {
    bytes: Range<usize>,
    /// How deeply nested the call is that holds it.
    call: usize,
}

impl Tracer {
    /// Must come before any other variable.
    pub(super) fn start_scratch(&mut self) {
        self.variables.push(self.builder.register(Ty::U64));
        self.set_busy(0..0);
    }

    pub fn block_barrier(&mut self) {
        self.push(Instruction::BlockBarrier);
        self.forget_scratch_use();
    }

    /// Goes with any instruction that is a block barrier.
    pub fn forget_scratch_use(&mut self) {
        self.set_busy(0..0);
    }

    /// The address of `bytes` that no thread is using. All threads of the block must get here.
    /// The loan is to the function that is `calls_up` above this one.
    pub fn borrow_scratch(&mut self, bytes: usize, calls_up: usize) -> Operand {
        let bytes = bytes.min(i32::MAX as usize).next_multiple_of(SCRATCH_ALIGN);
        let mut start = self.loans.last().map_or(0, |loan| loan.bytes.end);
        match self.busy() {
            _ if bytes == 0 => {}
            Some(busy) if busy.end <= start || start + bytes <= busy.start => {}
            Some(busy) if bytes <= SMALL && busy.end - start <= 2 * SMALL => start = busy.end,
            _ => self.block_barrier(),
        }
        let (bytes, call) = (start..start + bytes, self.flow.depth() - calls_up);
        let address = self.builder.scratch(bytes.clone(), self.line);
        self.loans.push(Loan { bytes, call });
        address
    }

    /// Ends the loans of the call that has just returned.
    pub(super) fn return_scratch(&mut self) {
        let depth = self.flow.depth();
        while let Some(Loan { bytes, .. }) = self.loans.pop_if(|loan| loan.call > depth) {
            match self.busy() {
                Some(busy) if busy.is_empty() => self.set_busy(bytes),
                Some(busy) => self.set_busy(busy.start.min(bytes.start)..busy.end.max(bytes.end)),
                // An enclosing loop must not remember what was busy before it.
                None => self.flow.note_write(BUSY),
            }
        }
    }

    fn busy(&self) -> Option<Range<usize>> {
        let packed = self.known.get(BUSY)?.known()? as usize;
        Some(packed >> 32..packed & u32::MAX as usize)
    }

    fn set_busy(&mut self, bytes: Range<usize>) {
        self.known.set(BUSY, (bytes.start << 32 | bytes.end).into());
        self.flow.note_write(BUSY);
    }
}
