//! Memory in pieces of the smallest access to it.
//!
//! Every access covers whole cells, so a record for each cell is as exact as one for each byte.

use crate::lanes::Lanes;
use warpkit_ir::WARP;

/// The cells that a request touches: for each lane, `parts` in a row.
pub struct Footprint<'a> {
    offsets: &'a [u32; WARP],
    cell_log2: u32,
    pub parts: usize,
    pub lanes: Lanes,
}

impl<'a> Footprint<'a> {
    /// Each of `lanes` touches `bytes` bytes from its offset, in cells of `1 << cell_log2` bytes.
    #[inline(always)]
    pub fn new(offsets: &'a [u32; WARP], bytes: usize, lanes: Lanes, cell_log2: u32) -> Self {
        let parts = bytes >> cell_log2;
        Self {
            offsets,
            cell_log2,
            parts,
            lanes,
        }
    }

    #[inline(always)]
    pub fn cell(&self, lane: usize, part: usize) -> usize {
        (self.offsets[lane] >> self.cell_log2) as usize + part
    }

    /// Visits each cell, once for each lane that touches it.
    #[inline(always)]
    pub fn each(&self, mut visit: impl FnMut(usize, usize)) {
        for part in 0..self.parts {
            self.lanes.each(
                #[inline(always)]
                |lane| visit(lane, self.cell(lane, part)),
            );
        }
    }

    /// A lane and one of its cells for which `test(lane, cell)` holds.
    #[inline(always)]
    pub fn search(&self, test: impl Fn(usize, usize) -> bool) -> Option<(usize, usize)> {
        (0..self.parts).find_map(|part| {
            let lane = self.lanes.search(
                #[inline(always)]
                |lane| test(lane, self.cell(lane, part)),
            )?;
            Some((lane, self.cell(lane, part)))
        })
    }
}
