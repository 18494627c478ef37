//! Instructions in the form that the interpreter runs: rows for operands, steps for blocks.

use super::RowFunction;
use crate::registers::RowId;
use smallvec::SmallVec;
use warpkit_ir::{Fault, Shuffle, Special, Ty, Update};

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
    Fence,
    BlockBarrier,
    Collective(Collective),
    CopyBarrierInit(Pointer),
    BulkLoad(Box<BulkLoad>),
    BulkPrefetch {
        from: Pointer,
        bytes: RowId,
    },
    CopyBarrierWait {
        barrier: Pointer,
        parity: RowId,
    },
    Fault(Fault),
    Jump(usize),
    Branch {
        test: RowId,
        yes: usize,
        no: usize,
    },
    Return,
}

/// An instruction that waits for the whole warp.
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
    Sum {
        out: RowId,
        value: RowId,
    },
}

/// An address for each lane.
#[derive(Clone, Copy, Debug)]
pub struct Pointer {
    pub base: RowId,
    pub offset: u32,
    pub is_shared: bool,
}

/// A load or store of consecutive numbers.
#[derive(Debug)]
pub struct Transfer {
    pub at: Pointer,
    pub rows: SmallVec<[RowId; 4]>,
    /// The size of one number.
    pub width: usize,
    pub is_atomic: bool,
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
}

/// A copy from global to shared memory.
#[derive(Debug)]
pub struct BulkLoad {
    pub to: Pointer,
    pub from: Pointer,
    pub bytes: RowId,
    pub barrier: Pointer,
}
