//! Instructions in the form that the interpreter runs: rows for operands, steps for blocks.

use super::RowFunction;
use crate::registers::RowId;
use smallvec::SmallVec;
use warpkit_ir::{Fault, Op, Ordering, Scope, Shuffle, Space, Special, Ty, Update};

/// An instruction or a block's exit.
#[derive(Debug)]
#[repr(u8)]
pub enum Step {
    Compute {
        out: RowId,
        inputs: [RowId; 3],
        function: RowFunction,
    },
    Parameter {
        out: RowId,
        ty: Ty,
        slot: usize,
    },
    Special {
        out: RowId,
        which: Special,
    },
    Load(Box<Transfer>),
    Store(Box<Transfer>),
    Atomic(Box<Atomic>),
    Fence(Atomicity),
    BlockBarrier,
    BlockCount {
        out: RowId,
        vote: RowId,
    },
    /// For groups of this many lanes.
    Collective(Collective, u8),
    Transport(Box<Transport>),
    MapShared {
        out: RowId,
        address: RowId,
        rank: RowId,
    },
    ClusterArrive {
        releases: bool,
    },
    ClusterWait,
    Fault(Fault),
    Jump(usize),
    Branch {
        test: RowId,
        yes: usize,
        no: usize,
    },
    Return,
}

impl Step {
    /// The ordering and scope of an atomic access or a fence.
    pub fn atomicity(&self) -> Option<Atomicity> {
        match self {
            Self::Load(it) | Self::Store(it) => it.atomicity,
            Self::Atomic(it) => Some(it.atomicity),
            Self::Fence(it) => Some(*it),
            _ => None,
        }
    }

    /// Whether it starts a bulk copy.
    pub fn is_bulk(&self) -> bool {
        matches!(self, Self::Transport(it) if matches!(**it, Transport::BulkLoad(..) | Transport::BulkStore(_)))
    }
}

/// How an atomic access or a fence relates to other threads.
#[derive(Clone, Copy, Debug)]
pub struct Atomicity {
    pub ordering: Ordering,
    /// No wider than the memory can reach, nor than the device.
    pub scope: Scope,
    /// Whether the memory can reach further.
    pub is_narrow: bool,
}

/// An instruction that waits for a group of lanes.
#[derive(Clone, Copy, Debug)]
pub enum Collective {
    Barrier,
    Shuffle {
        out: RowId,
        mode: Shuffle,
        value: RowId,
        by: RowId,
    },
    Ballot {
        out: RowId,
        vote: RowId,
    },
    Match {
        out: RowId,
        value: RowId,
    },
    Reduce {
        out: RowId,
        op: Op,
        ty: Ty,
        value: RowId,
    },
}

/// An address for each lane.
#[derive(Clone, Copy, Debug)]
pub struct Pointer {
    pub base: RowId,
    pub offset: u32,
    pub space: Space,
}

/// A load or store of consecutive numbers.
#[derive(Debug)]
pub struct Transfer {
    pub at: Pointer,
    pub rows: SmallVec<[RowId; 4]>,
    /// The size of one number.
    pub width: usize,
    pub atomicity: Option<Atomicity>,
}

/// A read-modify-write.
#[derive(Debug)]
pub struct Atomic {
    pub at: Pointer,
    pub out: RowId,
    pub ty: Ty,
    pub update: Update,
    pub value: RowId,
    /// What [`Update::SwapIf`] compares with.
    pub expected: RowId,
    pub atomicity: Atomicity,
}

/// An instruction for copies and split barriers.
#[derive(Clone, Copy, Debug)]
pub enum Transport {
    Prefetch(Pointer),
    BulkPrefetch {
        from: Pointer,
        bytes: RowId,
    },
    AsyncLoad(Route),
    AsyncCommit,
    AsyncWait {
        pending: u32,
    },
    /// With its barrier.
    BulkLoad(Route, Pointer),
    BulkStore(Route),
    BulkStoreWait,
    ProxyFence,
    BarrierInit {
        barrier: Pointer,
        count: RowId,
    },
    BarrierArrive(Pointer),
    BarrierWait {
        barrier: Pointer,
        parity: RowId,
    },
    BarrierInvalidate(Pointer),
}

/// What a copy moves.
#[derive(Clone, Copy, Debug)]
pub struct Route {
    pub to: Pointer,
    pub from: Pointer,
    pub bytes: RowId,
}
