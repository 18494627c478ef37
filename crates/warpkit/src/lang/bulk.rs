//! Hopper's bulk copies from global memory, to shared memory or to the L2 cache.

use super::{hardware::*, trace::*, *};
use crate::{Value, device};
use warpkit_ir::{Address, Instruction};

kernel_only! {
    fn barrier_init[](barrier: Ptr<u64>) -> () = |tracer| {
        let barrier = tracer.address(barrier.erase());
        tracer.effect(Instruction::BarrierInit { barrier, count: 1u32.into() })
    };

    fn bulk_load[](to: Ptr<u8>, from: Ptr<u8>, bytes: u32, barrier: Ptr<u64>) -> () = |tracer| {
        let [to, from, barrier] = [to.erase(), from.erase(), barrier.erase()].map(|it| tracer.address(it));
        let bytes = tracer.operand(bytes);
        tracer.effect(Instruction::BulkLoad { to, from, bytes, barrier })
    };

    fn bulk_prefetch[](from: Ptr<u8>, bytes: u32) -> () = |tracer| {
        let (from, bytes) = (tracer.address(from.erase()), tracer.operand(bytes));
        tracer.effect(Instruction::BulkPrefetch { from, bytes })
    };

    fn barrier_wait[](barrier: Ptr<u64>, parity: u32) -> () = |tracer| {
        let (barrier, parity) = (tracer.address(barrier.erase()), tracer.operand(parity));
        tracer.effect(Instruction::BarrierWait { barrier, parity })
    };
}

impl Tracer {
    fn address(&mut self, pointer: Val<()>) -> Address {
        self.open(&self.tree(pointer)).0.into()
    }
}

/// Asks for `len` items of global memory in the L2 cache. Only if [`has_hopper`].
///
/// # Safety
/// The range is valid, and it starts and ends on multiples of 16 bytes.
#[device]
pub unsafe fn prefetch<T: Value>(from: Ptr<T>, len: usize) {
    bulk_prefetch(from.cast(), (len * const { T::LAYOUT.size() }) as u32);
}

/// One copy into a block's shared memory, made by the copy engine while threads do other work.
#[derive(Clone, Copy, Value)]
pub struct BulkCopy {
    barrier: Ptr<u64>,
}

#[device]
impl BulkCopy {
    /// Only if [`has_hopper`].
    pub fn new() -> Self {
        Self {
            barrier: shared_ptr(1),
        }
    }

    /// Starts the copy. One thread calls this, once.
    ///
    /// # Safety
    /// Both ranges are valid, and they start and end on multiples of 16 bytes.
    pub unsafe fn start<T: Value>(self, to: Ptr<T>, from: Ptr<T>, len: u32) {
        let bytes = len * const { T::LAYOUT.size() as u32 };
        barrier_init(self.barrier);
        bulk_load(to.cast(), from.cast(), bytes, self.barrier);
    }

    /// Waits for the copy. A block barrier must stand between [`start`](Self::start) and this.
    pub fn wait(self) {
        barrier_wait(self.barrier, 0);
    }
}
