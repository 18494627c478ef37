//! Shared memory in pieces of the program's smallest access.
//!
//! Every access covers whole cells, so a record for each cell is as exact as one for each byte.

use super::{Request, SHARED_BASE};
use crate::lanes::Lanes;
use warpkit_ir::WARP;

/// How a block's shared memory divides into cells.
#[derive(Clone, Copy)]
pub struct Cells {
    pub count: usize,
    size_log2: u32,
}

impl Cells {
    pub fn new(bytes: usize, cell_bytes: usize) -> Self {
        Self {
            count: bytes.div_ceil(cell_bytes),
            size_log2: cell_bytes.ilog2(),
        }
    }

    /// The cells of a request that is aligned and within bounds.
    #[inline(always)]
    pub fn of(self, request: &Request) -> Footprint {
        let mut first = [0; WARP];
        for (cell, address) in first.iter_mut().zip(&request.addresses.0) {
            *cell = (*address as u32).wrapping_sub(SHARED_BASE as u32) >> self.size_log2;
        }
        Footprint {
            first,
            parts: request.bytes >> self.size_log2,
            lanes: request.lanes,
        }
    }
}

/// The cells that a request touches: for each lane, `parts` in a row.
pub struct Footprint {
    first: [u32; WARP],
    pub parts: usize,
    pub lanes: Lanes,
}

impl Footprint {
    #[inline(always)]
    pub fn cell(&self, lane: usize, part: usize) -> usize {
        self.first[lane] as usize + part
    }

    /// A lane and one of its cells for which `test(lane, cell)` holds.
    #[inline(always)]
    pub fn search(&self, test: impl Fn(usize, usize) -> bool) -> Option<(usize, usize)> {
        (0..self.parts).find_map(|part| {
            let lane = self
                .lanes
                .search(|lane| test(lane, self.cell(lane, part)))?;
            Some((lane, self.cell(lane, part)))
        })
    }
}
