//! What a thread can do.

use crate::{Address, Op, Operand, Register};
use smallvec::SmallVec;

/// The lanes of a warp.
pub const WARP: usize = 32;

/// A `U32` that the hardware supplies.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Special {
    /// The thread's index in its block.
    Thread,
    /// The block's index in the grid.
    Block,
    /// The number of blocks in the grid.
    Blocks,
    /// The address of the block's shared memory, a multiple of 128.
    SharedBase,
}

/// The memory ordering of an atomic access or fence, as in Rust.
#[allow(missing_docs)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ordering {
    Relaxed,
    Acquire,
    Release,
    AcqRel,
    SeqCst,
}

/// How a load or store relates to other threads.
///
/// Atomics have the scope of their memory: the block for shared, the device for global.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    /// An ordinary access.
    Plain,
    /// An atomic access to one number of 4 or 8 bytes.
    Atomic(Ordering),
}

/// How an atomic read-modify-write changes an integer of 4 or 8 bytes.
#[allow(missing_docs)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Update {
    Add,
    Min,
    Max,
    And,
    Or,
    Xor,
    Swap,
    /// Stores the operand if the old value equals this one.
    SwapIf(Operand),
    /// `U32` only: stores 0 if the old value is at least the operand, or else adds one.
    Cycle,
}

/// Which lane a shuffle reads. A lane whose source lies outside 0..32 reads itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shuffle {
    /// Lane `by % 32`.
    Index,
    /// Lane `lane - by % 32`.
    Up,
    /// Lane `lane + by % 32`.
    Down,
    /// Lane `lane ^ (by % 32)`.
    Xor,
}

/// One step of a thread.
///
/// Warp instructions wait for every lane of the warp that exists and has not ended. A value read
/// from a lane that does not take part is unspecified.
#[allow(missing_docs)]
#[derive(Clone, Debug, PartialEq)]
pub enum Instruction {
    Compute {
        out: Register,
        op: Op,
        inputs: SmallVec<[Operand; 3]>,
    },
    /// Reads the low bits of one of the launch's 8-byte slots.
    Parameter {
        out: Register,
        slot: u32,
    },
    Special {
        out: Register,
        which: Special,
    },
    /// Reads 1, 2 or 4 consecutive numbers of one type, 16 bytes at most. Never a `Bool`.
    Load {
        outs: SmallVec<[Register; 4]>,
        from: Address,
        access: Access,
    },
    /// Writes 1, 2 or 4 consecutive numbers of one type, 16 bytes at most. Never a `Bool`.
    Store {
        values: SmallVec<[Operand; 4]>,
        to: Address,
        access: Access,
    },
    /// Gives the old value.
    Atomic {
        out: Register,
        at: Address,
        update: Update,
        value: Operand,
        ordering: Ordering,
    },
    /// A fence at device scope.
    Fence(Ordering),
    /// Waits for the block's threads, and orders their memory accesses.
    BlockBarrier,
    /// Waits for the warp's lanes, and orders their memory accesses. No other warp instruction does.
    WarpBarrier,
    /// Exchanges a `U32` within the warp.
    Shuffle {
        out: Register,
        mode: Shuffle,
        value: Operand,
        by: Operand,
    },
    /// A `U32` with a one for each lane whose `Bool` holds.
    Ballot {
        out: Register,
        vote: Operand,
    },
    /// Hopper: the wrapping sum of a `U32` over the warp.
    WarpSum {
        out: Register,
        value: Operand,
    },
    /// Hopper: makes 8 bytes of shared memory a copy barrier, whose phases each end with one copy.
    CopyBarrierInit {
        barrier: Address,
    },
    /// Hopper: starts to copy from global to shared memory. Addresses and the `U32` size are
    /// multiples of 16. The bytes may be touched only by threads that then waited on `barrier`.
    BulkLoad {
        to: Address,
        from: Address,
        bytes: Operand,
        barrier: Address,
    },
    /// Hopper: starts to bring global memory into the L2 cache. The address and the `U32` size are
    /// multiples of 16.
    BulkPrefetch {
        from: Address,
        bytes: Operand,
    },
    /// Hopper: waits until the barrier's phase of this `U32` parity has ended. The first is 0.
    CopyBarrierWait {
        barrier: Address,
        parity: Operand,
    },
    /// Reports [`Program::faults`](crate::Program::faults)`[index]` unless an earlier fault stands,
    /// and goes on.
    Fault {
        index: u32,
    },
}

impl Instruction {
    /// Calls `visit` on each operand that it reads.
    pub fn each_input(&self, mut visit: impl FnMut(Operand)) {
        let mut all = |operands: &[Operand]| operands.iter().copied().for_each(&mut visit);
        match self {
            Self::Compute { inputs, .. } => all(inputs),
            Self::Load { from, .. } => all(&[from.base]),
            Self::Store { values, to, .. } => {
                all(values);
                all(&[to.base]);
            }
            Self::Atomic {
                at, update, value, ..
            } => {
                all(&[at.base, *value]);
                if let Update::SwapIf(expected) = update {
                    all(&[*expected]);
                }
            }
            Self::Shuffle { value, by, .. } => all(&[*value, *by]),
            Self::Ballot { vote: value, .. } | Self::WarpSum { value, .. } => all(&[*value]),
            Self::CopyBarrierInit { barrier } => all(&[barrier.base]),
            Self::BulkLoad {
                to,
                from,
                bytes,
                barrier,
            } => all(&[to.base, from.base, *bytes, barrier.base]),
            Self::BulkPrefetch { from, bytes } => all(&[from.base, *bytes]),
            Self::CopyBarrierWait { barrier, parity } => all(&[barrier.base, *parity]),
            Self::Parameter { .. }
            | Self::Special { .. }
            | Self::Fence(_)
            | Self::BlockBarrier
            | Self::WarpBarrier
            | Self::Fault { .. } => {}
        }
    }

    /// The register that it writes, if that is all that it does.
    pub fn pure_output(&self) -> Option<Register> {
        match self {
            Self::Compute { out, .. } | Self::Parameter { out, .. } | Self::Special { out, .. } => {
                Some(*out)
            }
            _ => None,
        }
    }
}
