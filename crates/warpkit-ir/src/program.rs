//! A whole kernel: basic blocks over mutable registers.

use crate::{Instruction, Operand, Scope, Space};
use std::{
    hash::{DefaultHasher, Hash, Hasher},
    panic::Location,
};

/// A line of device code.
pub type Line = &'static Location<'static>;

/// The instructions that a program may use. Each target has those of the ones before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Target {
    /// Those of sm_75, which every supported GPU runs.
    Portable,
    /// Also those that sm_80 added.
    Ampere,
    /// Also those that sm_90 added.
    Hopper,
}

/// A way in which device code can fail.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Fault {
    /// What went wrong.
    pub cause: &'static str,
    /// Where.
    pub line: Line,
}

/// How a basic block ends. Blocks are named by their index.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Exit {
    /// The thread ends.
    #[default]
    Return,
    /// Goes to another block.
    Jump(usize),
    /// Goes to the first block if the `Bool` holds, or else to the second.
    Branch(Operand, usize, usize),
}

impl Exit {
    /// The blocks that it can go to.
    pub fn targets(self) -> impl Iterator<Item = usize> {
        let targets = match self {
            Self::Return => [None, None],
            Self::Jump(to) => [Some(to), None],
            Self::Branch(_, yes, no) => [Some(yes), Some(no)],
        };
        targets.into_iter().flatten()
    }
}

/// Instructions that run in sequence, each with the line that it came from.
#[derive(Clone, Debug, Default)]
pub struct Block {
    /// The instructions.
    pub code: Vec<(Instruction, Line)>,
    /// Where to go next.
    pub exit: Exit,
}

/// A kernel for one block size.
#[derive(Clone, Debug)]
pub struct Program {
    /// The kernel's name, for messages and profilers.
    pub name: &'static str,
    /// The instructions that it may use.
    pub target: Target,
    /// Threads in a block, from 1 to 1,024.
    pub threads: usize,
    /// Blocks that should fit one multiprocessor, which caps the registers of a thread.
    pub resident_blocks: Option<usize>,
    /// Hopper: its blocks may be started before the kernel ahead of it in its stream has ended. They
    /// wait for that before their first instruction, so nothing but the time changes.
    pub starts_early: bool,
    /// Blocks in a cluster, of which the grid is a multiple. More than one needs Hopper.
    pub cluster_blocks: usize,
    /// The number of 8-byte slots that a launch passes.
    pub parameters: usize,
    /// The number of registers.
    pub registers: usize,
    /// Bytes of shared memory in a block.
    pub shared_bytes: usize,
    /// The contents of constant memory.
    pub tables: Vec<u8>,
    /// Block 0 is the entry. Blocks stand in source order: a place where paths meet comes after
    /// all of those paths, and only the jump that closes a loop goes backwards.
    pub blocks: Vec<Block>,
    /// What [`Instruction::Fault`] can report.
    pub faults: Vec<Fault>,
}

impl Program {
    /// Every instruction, with its line.
    pub fn instructions(&self) -> impl Iterator<Item = &(Instruction, Line)> {
        self.blocks.iter().flat_map(|block| &block.code)
    }

    /// The narrowest scope that means the same as `scope` on memory of this space.
    pub fn narrowed(&self, scope: Scope, space: Space) -> Scope {
        let scope = match space {
            Space::Shared | Space::Cluster => scope.min(Scope::Cluster),
            Space::Global | Space::Constant => scope,
        };
        match scope {
            Scope::Cluster if self.cluster_blocks == 1 => Scope::Block,
            _ => scope,
        }
    }

    /// The non-zero word by which a GPU reports `fault`.
    ///
    /// It does not depend on what else was compiled, so the driver's disk cache knows the PTX again.
    pub fn fault_code(&self, fault: Fault) -> u64 {
        let mut hasher = DefaultHasher::new();
        (self.name, fault).hash(&mut hasher);
        hasher.finish() | 1
    }
}
