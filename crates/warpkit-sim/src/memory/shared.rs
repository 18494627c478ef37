//! One block's shared memory, with its checks.

use super::{
    Admitted, Kind, Request,
    cells::{Cells, Footprint},
    copies::Copies,
    races::{Race, RaceDetector},
};
use crate::{
    Finding,
    decode::Code,
    lanes::{Lanes, Row},
    place,
};

/// The address of shared memory. It is not zero, so that a forgotten base is out of bounds.
pub const SHARED_BASE: usize = 1024;

/// The shared memory of a resident block.
pub struct SharedMemory<'a> {
    code: &'a Code,
    /// In words of the widest alignment that an access needs.
    contents: Vec<u128>,
    cells: Cells,
    written: Vec<bool>,
    races: RaceDetector,
    copies: Copies,
}

impl<'a> SharedMemory<'a> {
    pub fn new(code: &'a Code) -> Self {
        let cells = Cells::new(code.shared_bytes, code.shared_grain);
        Self {
            code,
            contents: vec![0; code.shared_bytes.div_ceil(size_of::<u128>())],
            cells,
            written: vec![false; cells.count],
            races: RaceDetector::new(cells.count),
            copies: Copies::default(),
        }
    }

    /// Prepares for a new block.
    pub fn reset(&mut self) {
        self.written.fill(false);
        self.races.pass_block_barrier();
        self.copies.reset();
    }

    pub fn contents(&self) -> &[u128] {
        &self.contents
    }

    pub fn copies_started(&self) -> u64 {
        self.copies.started
    }

    pub fn pass_block_barrier(&mut self) {
        self.races.pass_block_barrier();
        self.copies.pass_block_barrier();
    }

    pub fn pass_warp_barrier(&mut self, warp: usize) {
        self.races.pass_warp_barrier(warp);
    }

    /// Checks and records an access. The result must be used while this memory lives.
    pub fn admit<'r>(&mut self, request: &'r Request) -> Result<Admitted<'r>, String> {
        self.check_bounds(request)?;
        if let Some((lane, copy)) = self.copies.find_early_access(request) {
            return Err(format!(
                "race: {} without having waited for the bulk copy at {}",
                describe(request, lane),
                self.place(copy.step)
            ));
        }
        let footprint = self.cells.of(request);
        let order = self.races.access(request, &footprint);
        order.map_err(|race| self.explain_race(request, race))?;
        self.check_written(request, &footprint)?;
        let start = self.contents.as_mut_ptr().expose_provenance();
        // SAFETY: each lane's bytes are aligned and lie within `contents`, which never moves.
        Ok(unsafe { Admitted::shared(request, start.wrapping_sub(SHARED_BASE)) })
    }

    pub fn init_copy_barrier(&mut self, request: &Request) -> Result<(), String> {
        self.admit(request)?;
        for lane in request.lanes {
            self.check_barrier_is_idle(request, lane)?;
            self.copies.init_barrier(request.address(lane));
        }
        Ok(())
    }

    /// Carries out one lane's bulk copy.
    pub fn start_copy(
        &mut self,
        source: &Admitted,
        target: &Request,
        barrier: &Request,
    ) -> Result<(), String> {
        let lane = target.lanes.lowest();
        self.use_copy_barrier(barrier)?;
        self.check_barrier_is_idle(barrier, lane)?;
        source.copy_to(&self.admit(target)?);
        let (bytes, barrier) = (target.range(lane), barrier.address(lane));
        self.copies.start(bytes, barrier, target.step);
        Ok(())
    }

    /// Gives the lanes whose phase has ended.
    pub fn wait_for_copy(&mut self, request: &Request, parities: &Row) -> Result<Lanes, String> {
        self.use_copy_barrier(request)?;
        let mut passed = Lanes::NONE;
        for lane in request.lanes {
            let (barrier, parity) = (request.address(lane), parities.0[lane] & 1 != 0);
            if self.copies.try_pass(barrier, parity, request.threads, lane) {
                passed |= Lanes::only(lane);
            }
        }
        Ok(passed)
    }

    /// Checks that the block may end: a copy in flight would land in the next block's memory.
    pub fn finish(&self, block: u32) -> Result<(), Finding> {
        let Some(copy) = self.copies.find_unawaited(None) else {
            return Ok(());
        };
        let cause = format!("block {block} ends, but no thread waited for this bulk copy");
        Err(self.code.finding(copy.step, cause))
    }

    fn use_copy_barrier(&mut self, request: &Request) -> Result<(), String> {
        let mut lanes = request.lanes;
        match lanes.find(|&lane| !self.copies.is_barrier(request.address(lane))) {
            Some(lane) => Err(format!(
                "{}, but no init of that barrier is ordered before this",
                describe(request, lane)
            )),
            None => self.admit(request).map(drop),
        }
    }

    /// A phase ends with one copy, so a barrier serves one at a time.
    fn check_barrier_is_idle(&self, request: &Request, lane: usize) -> Result<(), String> {
        match self.copies.find_unawaited(Some(request.address(lane))) {
            Some(copy) => Err(format!(
                "{}, but no thread has waited for its last bulk copy, at {}",
                describe(request, lane),
                self.place(copy.step)
            )),
            None => Ok(()),
        }
    }

    fn check_bounds(&self, request: &Request) -> Result<(), String> {
        let size = self.code.shared_bytes;
        let starts = (size + 1).saturating_sub(request.bytes) as u32;
        let stray_bits = request.alignment() as u32 - 1;
        // Addresses of shared memory have 32 bits, which makes this cheap to vectorise.
        let is_bad = |lane: usize| {
            let offset = (request.addresses.0[lane] as u32).wrapping_sub(SHARED_BASE as u32);
            (offset >= starts) | ((offset | request.bytes as u32) & stray_bits != 0)
        };
        let Some(lane) = request.lanes.search(is_bad) else {
            return Ok(());
        };
        let access = describe(request, lane);
        Err(match request.is_aligned(lane) {
            true => format!("out of bounds: {access}, which has {size} bytes"),
            false => request.misaligned(&access),
        })
    }

    fn check_written(&mut self, request: &Request, footprint: &Footprint) -> Result<(), String> {
        let written = &mut self.written[..];
        if !request.kind.reads() {
            for part in 0..footprint.parts {
                footprint
                    .lanes
                    .each(|lane| written[footprint.cell(lane, part)] = true);
            }
        } else if let Some((lane, _)) = footprint.search(|_, cell| !written[cell]) {
            return Err(format!(
                "read of unwritten memory: {}",
                describe(request, lane)
            ));
        }
        Ok(())
    }

    #[cold]
    fn explain_race(&self, request: &Request, race: Race) -> String {
        let verb = match (request.kind, race.earlier_wrote) {
            (Kind::BarrierUse, _) => "ran its init",
            (_, true) => "wrote there",
            (_, false) => "read there",
        };
        format!(
            "race: {}, and thread {} {verb} at {} with no barrier between",
            describe(request, race.lane),
            race.earlier.thread(),
            self.place(race.earlier.step())
        )
    }

    fn place(&self, step: usize) -> String {
        place(self.code.lines[step])
    }
}

#[cold]
fn describe(request: &Request, lane: usize) -> String {
    let offset = request.address(lane).wrapping_sub(SHARED_BASE) as i32;
    let access = request.describe(lane);
    format!("{access} at offset {offset} of shared memory")
}
