//! What one multiprocessor has to share among its blocks.

use super::Shape;
use crate::{Error, Result};
use serde::{Deserialize, Serialize};

const KIB: usize = 1 << 10;

/// The limits of one multiprocessor (SM). A GPU's own are in its
/// [`Properties`](crate::Properties), and [`new`](Self::new) gives them with no GPU.
///
/// ```
/// let ampere = warpkit::occupancy::Architecture::new((8, 6))?;
/// assert_eq!((ampere.warps, ampere.shared_bytes), (48, 100 << 10));
/// # warpkit::Result::<()>::Ok(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Architecture {
    /// The major and minor version: `(9, 0)` is sm_90.
    pub compute_capability: (u32, u32),
    /// The most warps that it holds at once.
    pub warps: usize,
    /// The most blocks that it holds at once.
    pub blocks: usize,
    /// Its 32-bit registers.
    pub registers: usize,
    /// The most of those that one block can have.
    pub block_registers: usize,
    /// The most shared memory that it can be set up with.
    pub shared_bytes: usize,
    /// The most of that which one block can ask for.
    pub block_shared_bytes: usize,
    /// The shared memory that the driver adds to each block's.
    pub reserved_shared_bytes: usize,
}

impl Architecture {
    /// That of a compute capability from 5.0 to 12.1. One that no GPU has is an error.
    pub fn new(compute_capability: (u32, u32)) -> Result<Self> {
        let (warps, blocks, shared_kib) = match compute_capability {
            (5, 0 | 3) | (6, 0 | 2) => (64, 32, 64),
            (5, 2) | (6, 1) | (7, 0 | 2) => (64, 32, 96),
            (7, 5) => (32, 16, 64),
            (8, 0) => (64, 32, 164),
            (8, 6 | 8) => (48, 16, 100),
            (8, 7) => (48, 16, 164),
            (8, 9) | (12, 0 | 1) => (48, 24, 100),
            (9, 0) | (10, 0 | 3) => (64, 32, 228),
            (10, 1) | (11, 0) => (48, 24, 228),
            (major, minor) => {
                return Err(Error::argument(format!(
                    "the occupancy model knows the GPUs from sm_50 to sm_121, and none has compute \
                     capability {major}.{minor}"
                )));
            }
        };
        let (shared_bytes, major) = (shared_kib * KIB, compute_capability.0);
        let reserved_shared_bytes = if major >= 8 { KIB } else { 0 };
        Ok(Self {
            compute_capability,
            warps,
            blocks,
            registers: 64 * KIB,
            block_registers: match compute_capability {
                (5, 3) | (6, 2) => 32 * KIB,
                _ => 64 * KIB,
            },
            shared_bytes,
            block_shared_bytes: match major {
                ..=6 => 48 * KIB,
                _ => shared_bytes - reserved_shared_bytes,
            },
            reserved_shared_bytes,
        })
    }

    /// The blocks of `warps` warps that its registers hold, with `registers` for each thread.
    pub(super) fn blocks_by_registers(&self, warps: usize, registers: usize) -> usize {
        /// A warp gets its registers in multiples of this.
        const UNIT: usize = 256;
        /// A block must fit as if it took the same from each of this many schedulers.
        const SCHEDULERS: usize = 4;
        let for_warp = (registers * super::WARP).next_multiple_of(UNIT);
        // A warp's registers all lie in the part of the file that belongs to its scheduler.
        let parts = match self.compute_capability {
            (6, 0) => 2,
            _ => SCHEDULERS,
        };
        match for_warp * warps.next_multiple_of(SCHEDULERS) {
            0 => self.blocks,
            needed if needed > self.block_registers => 0,
            _ => self.registers / parts / for_warp * parts / warps,
        }
    }

    /// The blocks that `configured` bytes of shared memory hold, if each asks for `bytes`.
    pub(super) fn blocks_by_shared_memory(&self, bytes: usize, configured: usize) -> usize {
        match bytes > self.block_shared_bytes {
            true => 0,
            false => configured
                .checked_div(self.taken_for(bytes))
                .unwrap_or(self.blocks),
        }
    }

    fn taken_for(&self, bytes: usize) -> usize {
        let unit = match self.compute_capability {
            (..=7, _) => 256,
            _ => 128,
        };
        (bytes + self.reserved_shared_bytes).next_multiple_of(unit)
    }

    /// The shared memory that the driver sets up for a kernel of which `blocks` fit, leaving the rest
    /// to the L1 cache. It never costs a block.
    ///
    /// NVIDIA does not document the choice. This is fitted to what Nsight Compute reports of an H100.
    pub(super) fn configured_shared_bytes(&self, shape: &Shape, blocks: usize) -> usize {
        const SIZES_KIB: [usize; 8] = [8, 16, 32, 64, 100, 132, 164, 196];
        /// Up to this size, it makes room for twice the blocks.
        const GENEROUS: usize = 132 * KIB;
        if self.compute_capability != (9, 0) || blocks == 0 {
            return self.shared_bytes;
        }
        let warps = shape.threads.div_ceil(super::WARP);
        let roomy_blocks = match (blocks, warps, shape.shared_bytes) {
            (1, ..) | (_, 30.., _) => blocks,
            (.., 0) => self.blocks.min(self.warps / warps * 4),
            _ => self.blocks.min(2 * blocks),
        };
        let taken = self.taken_for(shape.shared_bytes);
        let wanted = (roomy_blocks * taken).min(GENEROUS).max(blocks * taken);
        let mut sizes = SIZES_KIB.into_iter().map(|it| it * KIB);
        sizes.find(|&it| it >= wanted).unwrap_or(self.shared_bytes)
    }
}
