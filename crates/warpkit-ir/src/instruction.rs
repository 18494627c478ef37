//! What a thread can do.

use crate::{Address, Op, Operand, Register, Space, Target};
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
    /// Hopper: the block's index in its cluster, which is its index in the grid modulo
    /// [`Program::cluster_blocks`](crate::Program::cluster_blocks).
    ClusterRank,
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

impl Ordering {
    /// Whether a load or fence with this ordering acquires.
    pub const fn acquires(self) -> bool {
        matches!(self, Self::Acquire | Self::AcqRel | Self::SeqCst)
    }

    /// Whether a store or fence with this ordering releases.
    pub const fn releases(self) -> bool {
        matches!(self, Self::Release | Self::AcqRel | Self::SeqCst)
    }
}

/// The threads towards which an access is atomic, or a fence orders.
///
/// Two threads synchronise only if the scope of each includes the other. Otherwise their atomics
/// race as plain accesses would. Every target has every scope.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Scope {
    /// This block.
    Block,
    /// This cluster, which is this block in a program without clusters.
    Cluster,
    /// This GPU.
    Device,
    /// Also the host and other GPUs.
    System,
}

/// How a load or store relates to other threads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    /// An ordinary access.
    Plain,
    /// An atomic access to one number of 4 or 8 bytes. With any ordering but `Relaxed`, a load
    /// acquires and a store releases.
    Atomic(Ordering, Scope),
}

/// How an atomic read-modify-write changes an integer of 4 or 8 bytes.
#[allow(missing_docs)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Update {
    /// Also of `F32` and `F64`, rounding to nearest even. An `F32` sum in global memory turns
    /// subnormal inputs and results into zeros of the same sign. Other sums keep them.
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

/// Which lane a shuffle reads. Lanes count from the first of their group of `lanes`, and one whose
/// source lies outside the group reads itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shuffle {
    /// Lane `by % lanes`.
    Index,
    /// Lane `lane - by % 32`.
    Up,
    /// Lane `lane + by % 32`.
    Down,
    /// Lane `lane ^ (by % lanes)`.
    Xor,
}

/// One step of a thread.
///
/// A warp instruction involves the thread's *group*: the aligned `lanes` lanes around it, where
/// `lanes` is a power of two from 1 to 32. It waits for every lane of the group that exists and has
/// not ended, and for no other, so groups may diverge. A value read from a lane that does not take
/// part is unspecified.
///
/// A thread must wait for each copy that it starts, or know that another has, before its block ends.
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
        scope: Scope,
    },
    /// A fence, as in Rust.
    Fence(Ordering, Scope),
    /// Waits for the block's threads, and orders their memory accesses.
    BlockBarrier,
    /// A block barrier that also gives, as a `U32`, the number of threads whose `Bool` holds.
    BlockCount {
        out: Register,
        vote: Operand,
    },
    /// Waits for the group's lanes, and orders their memory accesses. No other warp instruction does.
    WarpBarrier {
        lanes: u32,
    },
    /// Exchanges a `U32` within the group.
    Shuffle {
        out: Register,
        mode: Shuffle,
        value: Operand,
        by: Operand,
        lanes: u32,
    },
    /// A `U32` with a one for each lane of the group whose `Bool` holds. Bit 0 is its first lane.
    Ballot {
        out: Register,
        vote: Operand,
        lanes: u32,
    },
    /// A `U32` with a one for each lane of the group whose `U32` equals this lane's. Bit 0 is its
    /// first lane.
    Match {
        out: Register,
        value: Operand,
        lanes: u32,
    },
    /// Ampere: combines a `U32` or `I32` over the whole warp by `Add`, `Min`, `Max`, `And`, `Or` or `Xor`.
    WarpReduce {
        out: Register,
        op: Op,
        value: Operand,
    },
    /// Starts to bring the line around a valid global address into the L2 cache.
    Prefetch {
        from: Address,
    },
    /// Ampere: starts to copy 4, 8 or 16 bytes from global to shared memory. Both addresses are
    /// multiples of the size. The copy counts as this thread's own load and store, which last until
    /// the [`AsyncWait`](Self::AsyncWait) that covers it. Other threads need a barrier after that.
    AsyncLoad {
        to: Address,
        from: Address,
        bytes: u32,
    },
    /// Ampere: makes a batch, perhaps an empty one, of this thread's `AsyncLoad`s that are in none.
    AsyncCommit,
    /// Ampere: waits for all of this thread's batches but the newest `pending`.
    AsyncWait {
        pending: u32,
    },
    /// Hopper: makes 8 bytes of shared memory a split barrier, and then does a
    /// [`ProxyFence`](Self::ProxyFence). Each phase ends once it has had `count` arrivals, a `U32`
    /// from 1 to 2^20 - 1, and the bytes of its copies. Every use must be ordered after this, and no
    /// other access may touch the bytes until they are invalidated.
    BarrierInit {
        barrier: Address,
        count: Operand,
    },
    /// Hopper: one arrival, which releases at block scope. Some thread must have waited for the
    /// previous phase first.
    BarrierArrive {
        barrier: Address,
    },
    /// Hopper: waits until the parity of the barrier's current phase differs from this `U32`, 0 or 1,
    /// and acquires at block scope. The first phase has parity 0, so a wait for 1 passes at once then.
    /// The next phase must not be able to end before this wait does.
    BarrierWait {
        barrier: Address,
        parity: Operand,
    },
    /// Hopper: turns a split barrier back into unwritten memory, which may hold anything, a new
    /// barrier too. Every use must be ordered before this.
    BarrierInvalidate {
        barrier: Address,
    },
    /// Hopper: orders ordinary accesses to shared memory before bulk copies. One must lie on the way
    /// from each such access to a later copy that conflicts with it: in the accessing thread before
    /// the barrier between them, or in the copying thread after it.
    ProxyFence,
    /// Hopper: arrives once at `barrier`, and starts to copy from global to shared memory. Addresses
    /// and the `U32` size are multiples of 16. Any access to the bytes must be ordered after a wait
    /// for that phase. The source is not memory that this launch has written by ordinary stores.
    BulkLoad {
        to: Address,
        from: Address,
        bytes: Operand,
        barrier: Address,
    },
    /// Hopper: starts to copy from shared to global memory. Addresses and the `U32` size are multiples
    /// of 16. The copy counts as this thread's own load and store, which last until its next
    /// [`BulkStoreWait`](Self::BulkStoreWait). The target is not memory that this launch has written
    /// by ordinary stores.
    BulkStore {
        to: Address,
        from: Address,
        bytes: Operand,
    },
    /// Hopper: waits until all of this thread's bulk stores are complete.
    BulkStoreWait,
    /// Hopper: starts to bring global memory into the L2 cache. The address and the `U32` size are
    /// multiples of 16.
    BulkPrefetch {
        from: Address,
        bytes: Operand,
    },
    /// Hopper: the `I32` address, in the cluster's block of this `U32` rank, of what lies at the `U32`
    /// shared `address` in this one. An access to another block must follow a cluster barrier, which
    /// shows that the block has started, and be ordered before that block's end.
    MapShared {
        out: Register,
        address: Operand,
        rank: Operand,
    },
    /// Hopper: arrives at the cluster's barrier, and releases at cluster scope. Each thread takes
    /// turns at this and [`ClusterWait`](Self::ClusterWait).
    ClusterArrive,
    /// Hopper: as [`ClusterArrive`](Self::ClusterArrive), but it releases nothing.
    ClusterArriveRelaxed,
    /// Hopper: waits until each thread of the cluster has arrived or ended, and acquires at cluster scope.
    ClusterWait,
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
            Self::Load { from, .. } | Self::Prefetch { from } => all(&[from.base]),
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
            Self::Ballot { vote, .. } | Self::BlockCount { vote, .. } => all(&[*vote]),
            Self::Match { value, .. } | Self::WarpReduce { value, .. } => all(&[*value]),
            Self::AsyncLoad { to, from, .. } => all(&[to.base, from.base]),
            Self::BarrierInit { barrier, count } => all(&[barrier.base, *count]),
            Self::BarrierArrive { barrier } | Self::BarrierInvalidate { barrier } => {
                all(&[barrier.base])
            }
            Self::BulkStore { to, from, bytes } => all(&[to.base, from.base, *bytes]),
            Self::MapShared { address, rank, .. } => all(&[*address, *rank]),
            Self::BulkLoad {
                to,
                from,
                bytes,
                barrier,
            } => all(&[to.base, from.base, *bytes, barrier.base]),
            Self::BulkPrefetch { from, bytes } => all(&[from.base, *bytes]),
            Self::BarrierWait { barrier, parity } => all(&[barrier.base, *parity]),
            Self::Parameter { .. }
            | Self::Special { .. }
            | Self::Fence(..)
            | Self::BlockBarrier
            | Self::WarpBarrier { .. }
            | Self::AsyncCommit
            | Self::AsyncWait { .. }
            | Self::ProxyFence
            | Self::BulkStoreWait
            | Self::ClusterArrive
            | Self::ClusterArriveRelaxed
            | Self::ClusterWait
            | Self::Fault { .. } => {}
        }
    }

    /// The registers that it writes.
    pub fn outputs(&self) -> &[Register] {
        match self {
            Self::Load { outs, .. } => outs,
            Self::Compute { out, .. }
            | Self::Parameter { out, .. }
            | Self::Special { out, .. }
            | Self::Atomic { out, .. }
            | Self::BlockCount { out, .. }
            | Self::Shuffle { out, .. }
            | Self::Ballot { out, .. }
            | Self::Match { out, .. }
            | Self::WarpReduce { out, .. }
            | Self::MapShared { out, .. } => std::slice::from_ref(out),
            _ => &[],
        }
    }

    /// The oldest target that has it, and its name in a message. `None` if every target has it.
    pub fn requirement(&self) -> Option<(Target, &'static str)> {
        use Target::*;
        Some(match self {
            Self::WarpReduce { .. } => (Ampere, "a warp reduction"),
            Self::AsyncLoad { .. } | Self::AsyncCommit | Self::AsyncWait { .. } => {
                (Ampere, "an asynchronous copy")
            }
            Self::BarrierInit { .. }
            | Self::BarrierArrive { .. }
            | Self::BarrierWait { .. }
            | Self::BarrierInvalidate { .. } => (Hopper, "a split barrier"),
            Self::ProxyFence => (Hopper, "a proxy fence"),
            Self::BulkLoad { .. } | Self::BulkStore { .. } | Self::BulkStoreWait => {
                (Hopper, "a bulk copy")
            }
            Self::BulkPrefetch { .. } => (Hopper, "a bulk prefetch"),
            Self::MapShared { .. }
            | Self::ClusterArrive
            | Self::ClusterArriveRelaxed
            | Self::ClusterWait
            | Self::Special {
                which: Special::ClusterRank,
                ..
            } => (Hopper, "a cluster"),
            Self::Load { from: at, .. } | Self::Store { to: at, .. } | Self::Atomic { at, .. }
                if at.space() == Space::Cluster =>
            {
                (Hopper, "a cluster")
            }
            _ => return None,
        })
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
