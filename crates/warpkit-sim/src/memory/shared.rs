//! One block's shared memory, with its checks.

use super::{Admitted, Footprint, Kind, Request, Shadow, SplitBarriers};
use crate::{
    decode::Code,
    order::{Record, Releases, Time},
};
use std::collections::BTreeMap;
use warpkit_ir::WARP;

/// The address of shared memory. It is not zero, so that a forgotten base is out of bounds.
pub const SHARED_BASE: usize = 1024;

/// What a cell holds.
#[derive(Clone, Copy, PartialEq)]
enum Cell {
    Unwritten,
    Written,
    Barrier,
}

/// The shared memory of a resident block.
pub struct SharedMemory {
    /// The index of its block.
    pub block: u32,
    /// The first time of its block.
    pub birth: Time,
    pub has_ended: bool,
    /// The last access by each thread of another block, by block and thread.
    pub visits: BTreeMap<(u32, usize), Record>,
    pub barriers: SplitBarriers,
    pub releases: Releases,
    size: usize,
    /// In words of the widest alignment that an access needs.
    contents: Vec<u128>,
    cells: Vec<Cell>,
    shadow: Shadow,
}

impl SharedMemory {
    pub fn new(code: &Code) -> Self {
        let size = code.shared_bytes;
        Self {
            block: 0,
            birth: 0,
            has_ended: false,
            visits: BTreeMap::new(),
            barriers: SplitBarriers::default(),
            releases: Releases::default(),
            size,
            contents: vec![0; size.div_ceil(size_of::<u128>())],
            cells: vec![Cell::Unwritten; size.div_ceil(code.shared_grain)],
            shadow: Shadow::new(size, code.shared_grain),
        }
    }

    /// Prepares for a new block. The shadow may stay, since all that it holds is older.
    pub fn reset(&mut self, block: u32, birth: Time) {
        (self.block, self.birth, self.has_ended) = (block, birth, false);
        self.releases = Releases::default();
        self.visits.clear();
        self.barriers.reset();
        self.cells.fill(Cell::Unwritten);
    }

    pub fn contents(&self) -> &[u128] {
        &self.contents
    }

    /// Checks an access. Once it is known to be within bounds, `watch` checks it for races. The
    /// result must be used while this memory lives.
    #[inline(always)]
    pub fn admit<'r, E: From<String>>(
        &mut self,
        request: &'r Request,
        watch: impl FnOnce(&mut Shadow, &mut SplitBarriers, &Footprint) -> Result<(), E>,
    ) -> Result<Admitted<'r>, E> {
        let offsets = offsets(request);
        self.check_bounds(request, &offsets)?;
        let footprint = Footprint::new(
            &offsets,
            request.bytes,
            request.lanes,
            self.shadow.cell_log2(),
        );
        watch(&mut self.shadow, &mut self.barriers, &footprint)?;
        self.check_cells(request, &footprint)?;
        let start = self.contents.as_mut_ptr().expose_provenance();
        // SAFETY: each lane's bytes are aligned and lie within `contents`, which never moves.
        Ok(unsafe { Admitted::shared(request, start.wrapping_sub(SHARED_BASE)) })
    }

    /// Visits the shadow, with the cells of an admitted request.
    pub fn visit<R>(
        &mut self,
        request: &Request,
        visit: impl FnOnce(&mut Shadow, &Footprint) -> R,
    ) -> R {
        let (offsets, cell_log2) = (offsets(request), self.shadow.cell_log2());
        visit(
            &mut self.shadow,
            &Footprint::new(&offsets, request.bytes, request.lanes, cell_log2),
        )
    }

    /// Says who does what where.
    #[cold]
    pub fn describe(&self, request: &Request, lane: usize) -> String {
        let offset = request.address(lane).wrapping_sub(SHARED_BASE) as i32;
        let access = request.describe(lane);
        match request.threads.block == self.block {
            true => format!("{access} at offset {offset} of shared memory"),
            false => format!(
                "{access} at offset {offset} of the shared memory of block {}",
                self.block
            ),
        }
    }

    #[inline(always)]
    fn check_bounds(&self, request: &Request, offsets: &[u32; WARP]) -> Result<(), String> {
        let size = self.size;
        let starts = (size + 1).saturating_sub(request.bytes) as u32;
        let stray_bits = request.alignment() as u32 - 1;
        let is_bad = |lane: usize| {
            (offsets[lane] >= starts) | ((offsets[lane] | request.bytes as u32) & stray_bits != 0)
        };
        let Some(lane) = request.lanes.search(is_bad) else {
            return Ok(());
        };
        let access = self.describe(request, lane);
        Err(match request.is_aligned(lane) {
            true => format!("out of bounds: {access}, which has {size} bytes"),
            false => request.misaligned(&access),
        })
    }

    /// Checks that the cells hold what the request needs, and notes what it leaves there.
    #[inline(always)]
    fn check_cells(&mut self, request: &Request, footprint: &Footprint) -> Result<(), String> {
        let cells = &mut self.cells[..];
        let (needed, left) = match request.kind {
            Kind::BarrierInit => (None, Some(Cell::Barrier)),
            Kind::BarrierUse => (Some(Cell::Barrier), None),
            Kind::BarrierInvalidate => (Some(Cell::Barrier), Some(Cell::Unwritten)),
            kind if kind.reads() => (Some(Cell::Written), None),
            _ => (None, Some(Cell::Written)),
        };
        let wrong = match needed {
            Some(needed) => footprint.search(|_, cell| cells[cell] != needed),
            None if self.barriers.is_empty() => None,
            None => footprint.search(|_, cell| cells[cell] == Cell::Barrier),
        };
        if let Some((lane, cell)) = wrong {
            let access = self.describe(request, lane);
            return Err(match (needed, self.cells[cell]) {
                (Some(Cell::Barrier), _) => {
                    format!("{access}, but no init of that barrier is ordered before this")
                }
                (_, Cell::Barrier) => {
                    format!("{access}, which hold a split barrier that has not been invalidated")
                }
                _ => format!("read of unwritten memory: {access}"),
            });
        }
        if let Some(left) = left {
            footprint.each(|_, cell| cells[cell] = left);
        }
        Ok(())
    }
}

/// Addresses of shared memory have 32 bits, which makes their checks cheap to vectorise.
#[inline(always)]
fn offsets(request: &Request) -> [u32; WARP] {
    std::array::from_fn(|lane| (request.addresses.0[lane] as u32).wrapping_sub(SHARED_BASE as u32))
}
