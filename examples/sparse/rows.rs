//! A sparse matrix's pattern, which is also a directed graph.

use warpkit::{Result, prelude::*, random::Rng};

/// Row `i` has the columns from `offsets[i]` to `offsets[i + 1]`.
pub struct SparseRows {
    pub offsets: Buffer<u32>,
    pub columns: Buffer<u32>,
}

impl SparseRows {
    /// A square one whose rows' lengths follow a power law: half are empty, and a few are huge.
    pub fn random(device: &Device, size: u32) -> Result<Self> {
        let len = op!(|mut rng: Rng| size / rng.range(1..size + 1) - 1);
        let offsets = device
            .random(1, size as usize + 1)
            .map(len)
            .exclusive_sum()
            .collect()?;
        let entries = offsets.slice(size as usize..).to_vec()?[0] as usize;
        let columns = device
            .random(2, entries)
            .map(op!(|mut rng: Rng| rng.range(0..size)))
            .collect()?;
        Ok(Self { offsets, columns })
    }
}
