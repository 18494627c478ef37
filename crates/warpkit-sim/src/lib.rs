//! Runs warpkit's IR on the host, as a GPU would, and reports what a GPU would let pass.
//!
//! This crate is internal to warpkit and changes with it.

mod block;
mod cluster;
mod deadlock;
mod decode;
mod execute;
mod grid;
mod lanes;
mod memory;
mod order;
mod registers;
mod start_order;
mod warp;

pub use memory::Written;

use decode::Code;
use grid::Grid;
use warpkit_ir::{Fault, Line, Program};

/// Global memory that a launch may touch. Addresses are the host's own. Regions may overlap.
#[derive(Clone, Copy, Debug)]
pub struct Region<'a> {
    /// The address of its first byte.
    pub start: usize,
    /// Its size in bytes.
    pub len: usize,
    /// Whether the kernel may write it.
    pub writable: bool,
    /// The record of its allocation, and its own offset there. `None` counts as all written.
    pub written: Option<(&'a Written, usize)>,
}

/// One run of a kernel.
#[derive(Clone, Copy, Debug)]
pub struct Launch<'a> {
    /// Blocks in the grid.
    pub blocks: u32,
    /// The program's parameters.
    pub slots: &'a [u64],
    /// All the global memory that it may touch.
    pub regions: &'a [Region<'a>],
    /// Chooses the schedule.
    pub seed: u64,
}

/// A bug that the simulator found in a kernel.
#[derive(Clone, Debug, PartialEq)]
pub struct Finding {
    /// What is wrong, as a clause with no full stop.
    pub cause: String,
    /// Where it showed.
    pub line: Line,
}

/// Why a run did not end well.
#[derive(Clone, Debug, PartialEq)]
pub enum Failure {
    /// The first fault that the kernel itself reported. The launch went on to its end, or to a finding.
    Fault(Fault),
    /// The launch was stopped here.
    Finding(Finding),
}

/// A program, ready to be run many times.
#[derive(Debug)]
pub struct Kernel(Code);

impl Kernel {
    /// Prepares `program`.
    pub fn new(program: &Program) -> Self {
        Self(Code::new(program))
    }

    /// Runs the whole grid.
    ///
    /// # Safety
    /// Each region is live memory, which no other thread writes, or reads if it is writable.
    pub unsafe fn run(&self, launch: &Launch) -> Result<(), Failure> {
        if let Some(finding) = &self.0.rejection {
            return Err(Failure::Finding(finding.clone()));
        }
        let (blocks, cluster) = (launch.blocks as usize, self.0.cluster_blocks);
        if !blocks.is_multiple_of(cluster) {
            let cause =
                format!("a grid of {blocks} blocks does not divide into clusters of {cluster}");
            return Err(Failure::Finding(self.0.finding(0, cause)));
        }
        // SAFETY: the caller vouches for the regions.
        let global = unsafe { memory::GlobalMemory::new(launch.regions) };
        Grid::new(&self.0, launch, global).run()
    }
}
