//! How many of a kernel's blocks a GPU runs at once, and what limits that. It needs no GPU.
//!
//! ```
//! use warpkit::occupancy::{Architecture, Occupancy, Shape};
//!
//! let (v100, multiprocessors) = (Architecture::new((7, 0))?, 80);
//! let shape = Shape::new(512, 128).with_registers(21);
//! let occupancy = Occupancy::new(&v100, multiprocessors, &shape)?;
//!
//! assert_eq!((occupancy.block_limits.registers, occupancy.block_limits.warps), (21, 16));
//! assert_eq!((occupancy.theoretical, occupancy.waves), (1.0, 0.4));
//! assert!(occupancy.advice.unwrap().starts_with("The grid is too small"));
//! # warpkit::Result::<()>::Ok(())
//! ```

mod advice;
mod architecture;

pub use architecture::Architecture;

use crate::{Error, Result};
use serde::{Deserialize, Serialize};
use warpkit_ir::WARP;

const MOST_THREADS: usize = 1024;
const MOST_REGISTERS: usize = 255;

/// What a launch asks of a GPU. See [the module](self) for an example.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Shape {
    /// The blocks in the grid.
    pub blocks: usize,
    /// The threads in a block.
    pub threads: usize,
    /// The registers of a thread. With 0, they limit nothing.
    pub registers: usize,
    /// The shared memory that a block asks for.
    pub shared_bytes: usize,
    /// The blocks in a cluster.
    pub cluster_blocks: usize,
    /// The clusters that the whole GPU runs at once. That depends on how its multiprocessors are
    /// grouped, which only its driver knows. With `None`, clusters fit wherever their blocks would.
    pub resident_clusters: Option<usize>,
}

impl Shape {
    /// A grid with no clusters, whose registers and shared memory limit nothing.
    pub fn new(blocks: usize, threads: usize) -> Self {
        Self {
            blocks,
            threads,
            registers: 0,
            shared_bytes: 0,
            cluster_blocks: 1,
            resident_clusters: None,
        }
    }

    /// The same with this many registers for each thread.
    pub fn with_registers(self, registers: usize) -> Self {
        Self { registers, ..self }
    }

    /// The same with this much shared memory for each block.
    pub fn with_shared_bytes(self, shared_bytes: usize) -> Self {
        Self {
            shared_bytes,
            ..self
        }
    }
}

/// The blocks that fit one multiprocessor, by each of its resources alone. One that a kernel does
/// not use gives the multiprocessor's own limit. See [the module](self) for an example.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct BlockLimits {
    /// By the most blocks that it can hold.
    pub multiprocessor: usize,
    /// By its registers.
    pub registers: usize,
    /// By the shared memory that it is [set up with](Occupancy::configured_shared_bytes).
    pub shared_memory: usize,
    /// By the most warps that it can hold.
    pub warps: usize,
}

/// How full a launch keeps a GPU. See [the module](self) for an example.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Occupancy {
    /// What each resource allows.
    pub block_limits: BlockLimits,
    /// The shared memory that a multiprocessor is set up with. On sm_90, this models how the driver
    /// leaves to the L1 cache what the blocks cannot use. Elsewhere it is the most there can be.
    pub configured_shared_bytes: usize,
    /// The blocks that a multiprocessor holds at once, which is the least of the limits. With 0,
    /// the kernel cannot be launched, and the figures below are 0 too.
    pub blocks: usize,
    /// The warps in those blocks.
    pub warps: usize,
    /// Those warps as a share of all that a multiprocessor can hold, from 0 to 1.
    pub theoretical: f64,
    /// The grid's blocks over those that all multiprocessors hold. As in Nsight Compute, neither
    /// this nor `theoretical` allows for clusters, though the two below do.
    pub waves: f64,
    /// An estimate of the share of warps that a busy multiprocessor holds, on average. It takes
    /// blocks to be spread evenly, and each wave to last in proportion to its blocks. A
    /// [profile](crate::profile) also allows for the time between one block and the next.
    pub achieved_estimate: f64,
    /// One sentence on what most keeps the GPU from being full, if anything does.
    pub advice: Option<String>,
}

impl Occupancy {
    /// That of `shape` on a GPU with this many `multiprocessors`.
    ///
    /// It is an error if any count is 0 but those of the blocks, registers and bytes, or if a block
    /// has over 1,024 threads or a thread over 255 registers.
    pub fn new(architecture: &Architecture, multiprocessors: usize, shape: &Shape) -> Result<Self> {
        Error::within("threads in a block", shape.threads, MOST_THREADS)?;
        Error::within("registers of a thread", shape.registers, MOST_REGISTERS)?;
        for (count, cause) in [
            (shape.threads, "a block needs at least one thread"),
            (shape.cluster_blocks, "a cluster needs at least one block"),
            (multiprocessors, "a GPU needs at least one multiprocessor"),
            (architecture.warps, "a GPU needs room for at least one warp"),
        ] {
            if count == 0 {
                return Err(Error::Invalid { cause });
            }
        }
        let block_warps = shape.threads.div_ceil(WARP);
        let by_shared_memory = |of| architecture.blocks_by_shared_memory(shape.shared_bytes, of);
        let most = BlockLimits {
            multiprocessor: architecture.blocks,
            registers: architecture.blocks_by_registers(block_warps, shape.registers),
            shared_memory: by_shared_memory(architecture.shared_bytes),
            warps: architecture.warps / block_warps,
        };
        let blocks =
            (most.multiprocessor.min(most.registers)).min(most.shared_memory.min(most.warps));
        let configured_shared_bytes = architecture.configured_shared_bytes(shape, blocks);
        let held = blocks.saturating_mul(multiprocessors);
        let clusters = shape
            .resident_clusters
            .unwrap_or(held / shape.cluster_blocks);
        let wave = clusters.saturating_mul(shape.cluster_blocks);
        let share_of_block = block_warps as f64 / architecture.warps as f64;
        let mut occupancy = Self {
            block_limits: BlockLimits {
                shared_memory: by_shared_memory(configured_shared_bytes),
                ..most
            },
            configured_shared_bytes,
            blocks,
            warps: blocks * block_warps,
            theoretical: (blocks * block_warps) as f64 / architecture.warps as f64,
            waves: 0.0,
            achieved_estimate: 0.0,
            advice: None,
        };
        if blocks > 0 && wave > 0 && shape.blocks > 0 {
            let on_each = |blocks: usize| (blocks as f64 / multiprocessors as f64).max(1.0);
            let last_wave = shape.blocks % wave;
            let in_last = last_wave as f64 / shape.blocks as f64;
            let mean_blocks = in_last * on_each(last_wave) + (1.0 - in_last) * on_each(wave);
            occupancy.waves = shape.blocks as f64 / held as f64;
            occupancy.achieved_estimate = mean_blocks * share_of_block;
        }
        occupancy.advice = advice::on(&occupancy, &most, shape, wave, multiprocessors);
        Ok(occupancy)
    }
}
