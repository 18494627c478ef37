//! Hopper's copy engine, unchecked: one thread starts a copy between global and shared memory, and
//! no thread spends registers or instructions on it.
//!
//! [`Pipeline`](super::Pipeline) is the safe form, and works on every GPU. Everything here but
//! [`is_available`] and [`shared`] needs sm_90, and makes the launch an error elsewhere.
//!
//! A slice is *aligned* if it starts and ends on multiples of 16 bytes. A buffer starts on one.
//!
//! ```
//! use warpkit::{prelude::*, sync::bulk::{self, CopyBarrier}};
//!
//! /// Doubles 64 items that start on multiples of 16 bytes.
//! #[kernel]
//! fn double(input: &[u32], output: &mut [u32]) {
//!     let (me, input, output) = (block::thread_index(), &input[..64], &mut output[..64]);
//!     if !bulk::is_available() {
//!         output[me] = 2 * input[me];
//!         return;
//!     }
//!     let (tile, landed) = (bulk::shared::<u32>(64), &block::shared::<CopyBarrier>(1)[0]);
//!     // SAFETY: all slices are aligned, and each step waits for the one before it.
//!     unsafe {
//!         if me == 0 {
//!             bulk::prefetch(input);
//!             landed.init(2);
//!             bulk::load(tile, input, landed); // one arrival
//!             landed.arrive(); // and the other
//!         }
//!         block::sync();
//!         landed.wait(0);
//!         tile[me] *= 2;
//!         bulk::fence();
//!         block::sync();
//!         if me == 0 {
//!             landed.invalidate();
//!             bulk::store(output, tile);
//!             bulk::wait_for_stores();
//!         }
//!     }
//! }
//!
//! let device = Device::auto()?;
//! let (input, mut output) = (device.upload(&[21; 64])?, device.zeros(64)?);
//! double(&input, &mut output).threads(64).launch()?;
//! assert_eq!(output.to_vec()?, [42; 64]);
//! # warpkit::Result::<()>::Ok(())
//! ```

use crate::{
    Value, device,
    device::Arguments,
    lang::{hardware::*, trace::*, *},
};
use std::{alloc::Layout, rc::Rc};
use warpkit_ir::{Address, Instruction, Space, Target};

/// The copy engine is fastest on whole lines.
pub(super) const LINE: usize = 128;

/// Whether this kernel is compiled for a GPU that has bulk copies. It is a constant, so code under
/// it costs other GPUs nothing. See [the module](self) for an example.
#[device]
#[track_caller]
pub fn is_available() -> bool {
    has_hopper()
}

/// As [`block::shared`](crate::block::shared), but it starts on a multiple of 128 bytes. See
/// [the module](self) for an example.
#[device]
#[track_caller]
pub fn shared<'a, T: Value>(len: usize) -> &'a mut [T] {
    // SAFETY: it has just been set aside.
    unsafe { super::copy::slice_at(shared_lines(len), len) }
}

/// Arrives at `barrier`, and starts to copy `from` to the start of `to`. The barrier's phase does not
/// end until the copy has. See [the module](self) for an example.
///
/// # Safety
/// - `from` is aligned global memory that this launch has not written by ordinary stores, and nothing
///   writes it during the copy.
/// - `to` is shared memory, starts on a multiple of 16 bytes, and is no shorter than `from`.
/// - Earlier accesses to `to` are ordered before this, with a [`fence`] on the way. Later ones are
///   ordered after a wait for this phase, and so is the end of the block, even if a check fails.
/// - This thread may [`arrive`](CopyBarrier::arrive) at `barrier`.
#[device]
#[track_caller]
pub unsafe fn load<T: Value>(to: &mut [T], from: &[T], barrier: &CopyBarrier) {
    bulk_load(start_of(&to[..]), start_of(from), bytes_of(from), barrier);
}

/// Starts to copy `from` to the start of `to`. See [the module](self) for an example.
///
/// # Safety
/// - `from` is aligned shared memory. Writes to it are ordered before this, with a [`fence`] on the way.
/// - `to` is global memory, starts on a multiple of 16 bytes, and is no shorter than `from`.
/// - This thread calls [`wait_for_stores`] before it ends, even if a check fails. Until then, nothing
///   writes `from` or uses `to`.
#[device]
#[track_caller]
pub unsafe fn store<T: Value>(to: &mut [T], from: &[T]) {
    bulk_store(start_of(&to[..]), start_of(from), bytes_of(from));
}

/// Starts to bring `items` into the L2 cache. See [the module](self) for an example.
///
/// # Safety
/// `items` is aligned global memory, of less than 4 GiB.
#[device]
#[track_caller]
pub unsafe fn prefetch<T: Value>(items: &[T]) {
    bulk_prefetch(start_of(items), bytes_of(items));
}

/// Waits until every [`store`] of this thread is complete. See [the module](self) for an example.
#[device]
#[track_caller]
pub fn wait_for_stores() {
    bulk_store_wait();
}

/// Orders ordinary accesses to shared memory before bulk copies, which a barrier alone does not.
///
/// One must lie on the way from each such access to a later copy that conflicts with it: in the
/// accessing thread before the barrier between them, or in the copying thread after it. See
/// [the module](self) for an example.
#[device]
#[track_caller]
pub fn fence() {
    proxy_fence();
}

#[device]
fn bytes_of<T: Value>(items: &[T]) -> u32 {
    (items.len() * const { T::LAYOUT.size() }) as u32
}

/// The hardware's split barrier, which also counts the bytes of [`load`]s. Get some from
/// [`block::shared`](crate::block::shared). See [the module](self) for an example.
///
/// Unlike [`Barrier`](super::Barrier), it waits for ever for a thread that has failed a check.
pub struct CopyBarrier(());

// SAFETY: it holds nothing natively, and refuses to cross a launch.
unsafe impl Traced for CopyBarrier {
    fn __dummy() -> Self {
        Self(())
    }

    fn __tree(&self) -> Tree {
        0u64.__tree()
    }

    fn __pass(&self, out: &mut Arguments) {
        out.refuse_host_reference();
    }
}

// SAFETY: it takes 8 bytes of shared memory, and native code never has one.
unsafe impl Element for CopyBarrier {
    const LAYOUT: Layout = u64::LAYOUT;
    const ATOMIC: bool = true;

    fn shape() -> Rc<Shape> {
        u64::shape()
    }
}

#[device]
impl CopyBarrier {
    /// Starts phase 0. Each phase ends once it has had `arrivals` arrivals, and their copies have landed.
    ///
    /// # Safety
    /// `arrivals` is from 1 to 2^20 - 1. This is the first `init`, or the first since
    /// [`invalidate`](Self::invalidate). Every use is ordered after it, and the barrier is not moved.
    #[track_caller]
    pub unsafe fn init(&self, arrivals: u32) {
        barrier_init(self, arrivals);
    }

    /// Counts one arrival, and releases what this thread has written to the block.
    ///
    /// # Safety
    /// The current phase still expects an arrival, and some thread has waited for the previous one.
    #[track_caller]
    pub unsafe fn arrive(&self) {
        barrier_arrive(self);
    }

    /// Waits until `phase` has ended, and acquires. Only its parity counts.
    ///
    /// # Safety
    /// The phase before it has ended, and the one after it cannot end before this returns.
    #[track_caller]
    pub unsafe fn wait(&self, phase: u32) {
        barrier_wait(self, phase % 2);
    }

    /// Retires the barrier, so that [`init`](Self::init) can start it again.
    ///
    /// # Safety
    /// It has been started, and every use is ordered before this.
    #[track_caller]
    pub unsafe fn invalidate(&self) {
        barrier_invalidate(self);
    }
}

pub(super) use instructions::shared_lines;
use instructions::*;

mod instructions {
    use super::*;

    kernel_only! {
        /// As [`shared_ptr`], from the start of a line.
        fn shared_lines[T: Value](len: usize) -> Ptr<T> = |tracer| {
            let (len, shape) = (tracer.operand(len), T::shape());
            let bytes = tracer.require_constant(len, "the length of shared memory").saturating_mul(shape.size);
            Tree::pointer(tracer.builder.shared(bytes, LINE, tracer.line), shape)
        };

        fn bulk_load[T: Value](to: Ptr<T>, from: Ptr<T>, bytes: u32, barrier: &CopyBarrier) -> () = |tracer| {
            let (to, from) = (tracer.end_in(to.erase(), Space::Shared), tracer.end_in(from.erase(), Space::Global));
            let (bytes, barrier) = (tracer.operand(bytes), tracer.copy_barrier(barrier));
            tracer.bulk_effect(Instruction::BulkLoad { to, from, bytes, barrier })
        };

        fn bulk_store[T: Value](to: Ptr<T>, from: Ptr<T>, bytes: u32) -> () = |tracer| {
            let (to, from) = (tracer.end_in(to.erase(), Space::Global), tracer.end_in(from.erase(), Space::Shared));
            let bytes = tracer.operand(bytes);
            tracer.bulk_effect(Instruction::BulkStore { to, from, bytes })
        };

        fn bulk_prefetch[T: Value](from: Ptr<T>, bytes: u32) -> () = |tracer| {
            let (from, bytes) = (tracer.end_in(from.erase(), Space::Global), tracer.operand(bytes));
            tracer.bulk_effect(Instruction::BulkPrefetch { from, bytes })
        };

        fn bulk_store_wait[]() -> () = |tracer| tracer.bulk_effect(Instruction::BulkStoreWait);

        fn proxy_fence[]() -> () = |tracer| tracer.bulk_effect(Instruction::ProxyFence);

        fn barrier_init[](barrier: &CopyBarrier, count: u32) -> () = |tracer| {
            let (barrier, count) = (tracer.copy_barrier(barrier), tracer.operand(count));
            tracer.bulk_effect(Instruction::BarrierInit { barrier, count })
        };

        fn barrier_arrive[](barrier: &CopyBarrier) -> () = |tracer| {
            let barrier = tracer.copy_barrier(barrier);
            tracer.bulk_effect(Instruction::BarrierArrive { barrier })
        };

        fn barrier_wait[](barrier: &CopyBarrier, parity: u32) -> () = |tracer| {
            let (barrier, parity) = (tracer.copy_barrier(barrier), tracer.operand(parity));
            tracer.bulk_effect(Instruction::BarrierWait { barrier, parity })
        };

        fn barrier_invalidate[](barrier: &CopyBarrier) -> () = |tracer| {
            let barrier = tracer.copy_barrier(barrier);
            tracer.bulk_effect(Instruction::BarrierInvalidate { barrier })
        };
    }
}

impl Tracer {
    fn bulk_effect(&mut self, instruction: Instruction) -> Tree {
        self.require_target(Target::Hopper, "bulk copies");
        self.effect(instruction)
    }

    /// One end of a copy, which must lie in `space`.
    pub(super) fn end_in(&mut self, pointer: Val<()>, space: Space) -> Address {
        let address = Address::from(self.open(&self.tree(pointer)).0);
        if address.space() != space {
            self.refuse(match space {
                Space::Global => "this slice of a bulk copy must lie in a buffer",
                _ => "this slice of a bulk copy must lie in the block's own shared memory",
            });
        }
        address
    }

    fn copy_barrier(&mut self, barrier: Val<&CopyBarrier>) -> Address {
        match self.tree(barrier).peel() {
            Tree::Memory(address, _) if address.space() == Space::Shared => *address,
            _ => {
                self.refuse("a `CopyBarrier` must lie in the block's own shared memory");
                warpkit_ir::Operand::from(0u32).into()
            }
        }
    }
}
