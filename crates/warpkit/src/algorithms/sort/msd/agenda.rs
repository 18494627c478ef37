//! The work that the kernels of one sort leave for each other.

use super::super::{digits::BINS, look_back::POSITION, lsd::Loan};
use crate::{
    Atomic, Result, Value, device,
    device::Job,
    lang::{Ptr, raw::select},
    memory::{Span, SpanMut},
};
use std::sync::atomic::Ordering::Relaxed;

/// Items that belong together, and are too many for one block to sort.
#[derive(Clone, Copy, Value)]
pub(super) struct Segment {
    pub start: u32,
    pub len: u32,
    /// Among the tiles of its level.
    pub first_tile: u32,
    /// Where its next digit starts. Its keys are the same above that digit.
    pub shift: u8,
    pub in_spare: bool,
    /// What its survey found: whether to split it, and whether some key has a twin.
    pub splits: bool,
    pub has_twins: bool,
}

/// Items that belong together, and that one block sorts into their place.
#[derive(Clone, Copy, Value)]
pub(super) struct Piece {
    pub start: u32,
    pub len: u16,
    pub in_spare: bool,
    pub is_sorted: bool,
}

pub(super) const MOST_ITEMS: usize = POSITION as usize - 1;

/// The words in which the blocks that survey a segment pool what they find.
pub(super) const FINDING_WORDS: usize = 6;

/// How many items go in a tile and in a piece. Always a `#[constant]`.
#[derive(Clone, Copy, Value)]
pub(super) struct Sizes {
    pub tile: u32,
    pub piece: u32,
}

#[derive(Clone, Copy, Value)]
pub(super) struct Agenda {
    /// The one segment of level 0.
    root: Segment,
    /// Each in two halves, for even and odd levels. `owners` has the segment of each tile.
    segments: SpanMut<Segment>,
    owners: SpanMut<u32>,
    /// A word for each bin of each tile.
    rows: SpanMut<u32>,
    pieces: SpanMut<Piece>,
    /// These start as zeros. A level's segments are in the high half of its word, over its tiles.
    queued: Span<Atomic<u64>>,
    /// The number of pieces, a counter of turns, and the digits that are left to the passes.
    counters: Span<Atomic<u32>>,
    findings: Span<Atomic<u32>>,
}

/// The most that a sort can need of each list.
pub(super) struct Bounds {
    levels: usize,
    segments: usize,
    pub tiles: usize,
    pub pieces: usize,
    /// Of zeros, for the passes.
    lent_bytes: usize,
}

impl Bounds {
    pub fn new(len: usize, levels: usize, sizes: Sizes, lent_bytes: usize) -> Self {
        let segments = len / sizes.piece as usize;
        Self {
            levels,
            segments,
            lent_bytes,
            tiles: len / sizes.tile as usize + segments,
            // Two pieces in a row hold more than one could, unless a segment starts or ends between them.
            pieces: 2 * (levels + 1) * (segments + 1),
        }
    }

    fn zeroed_bytes(&self) -> [usize; 4] {
        [
            self.lent_bytes,
            8 * (self.levels + 1),
            4 * 3,
            4 * FINDING_WORDS * self.segments,
        ]
    }

    pub fn row_bytes(&self) -> usize {
        4 * BINS * self.tiles
    }

    fn list_bytes(&self) -> [usize; 4] {
        let (segments, pieces) = (
            self.segments * size_of::<Segment>(),
            self.pieces * size_of::<Piece>(),
        );
        [self.row_bytes(), 8 * self.tiles, 2 * segments, pieces]
    }

    pub fn bytes(&self) -> usize {
        self.list_bytes().iter().chain(&self.zeroed_bytes()).sum()
    }
}

impl Agenda {
    /// Enqueues its clearing. The first digit starts at `shift`.
    pub fn new(job: &mut Job, len: usize, shift: u32, bounds: &Bounds) -> Result<(Self, Loan)> {
        let (memory, mut end) = (job.scratch(bounds.bytes())?, 0);
        let mut next = |bytes| {
            end += bytes;
            memory.part(end - bytes, bytes)
        };
        let [rows, owners, segments, pieces] = bounds.list_bytes().map(&mut next);
        let [zeros, queued, counters, findings] = bounds.zeroed_bytes().map(&mut next);
        let zeroed: usize = bounds.zeroed_bytes().iter().sum();
        job.zero(memory.part(bounds.bytes() - zeroed, zeroed))?;
        let loan = Loan {
            zeros,
            status: rows,
            digits: Span::over(counters.part(8, 4)),
        };
        let agenda = Self {
            root: Segment::new(0, len as u32, 0, shift, false),
            segments: Span::over(segments),
            owners: Span::over(owners),
            rows: Span::over(rows),
            pieces: Span::over(pieces),
            queued: Span::over(queued),
            counters: Span::over(counters),
            findings: Span::over(findings),
        };
        Ok((agenda, loan))
    }
}

#[device]
impl Segment {
    pub fn new(start: u32, len: u32, first_tile: u32, shift: u32, in_spare: bool) -> Self {
        Self {
            start,
            len,
            first_tile,
            shift: shift as u8,
            in_spare,
            splits: false,
            has_twins: false,
        }
    }

    pub fn tiles(self, sizes: Sizes) -> u32 {
        self.len.div_ceil(sizes.tile)
    }
}

/// A caller gives only levels, segments, tiles and pieces that exist, which makes each method safe.
#[device]
impl Agenda {
    pub unsafe fn tile_count(self, level: u32, sizes: Sizes) -> u32 {
        // SAFETY: see above.
        let queued = unsafe { self.queued.start.cast::<u64>().read(level as usize) };
        select(level == 0, self.root.tiles(sizes), queued as u32)
    }

    /// The index of the segment that a tile belongs to.
    pub unsafe fn owner(self, level: u32, tile: u32) -> u32 {
        if level == 0 {
            0
        } else {
            // SAFETY: see above.
            unsafe { self.owners(level).read(tile as usize) }
        }
    }

    pub fn owners(self, level: u32) -> Ptr<u32> {
        self.owners
            .start
            .add(level as usize % 2 * (self.owners.len / 2))
    }

    /// Where a segment is listed. The root is not, until it has been surveyed.
    pub fn listing(self, level: u32, index: u32) -> Ptr<Segment> {
        self.segments
            .start
            .add(level as usize % 2 * (self.segments.len / 2) + index as usize)
    }

    pub unsafe fn unsurveyed(self, level: u32, index: u32) -> Segment {
        if level == 0 {
            self.root
        } else {
            // SAFETY: see above.
            unsafe { self.listing(level, index).read(0) }
        }
    }

    pub fn row(self, tile: u32) -> Ptr<u32> {
        self.rows.start.add(tile as usize * BINS)
    }

    pub fn findings(self, index: u32) -> Ptr<Atomic<u32>> {
        self.findings.start.add(index as usize * FINDING_WORDS)
    }

    /// Makes room for more segments and tiles at a level, and gives the first of each.
    pub unsafe fn queue_segments(self, level: u32, segments: u32, tiles: u32) -> (u32, u32) {
        // SAFETY: see above.
        let queued = unsafe { self.queued.start.get(level as usize) };
        let before = queued.fetch_add((segments as u64) << 32 | tiles as u64, Relaxed);
        ((before >> 32) as u32, before as u32)
    }

    /// Makes room for more pieces, and gives the first.
    pub fn queue_pieces(self, pieces: u32) -> u32 {
        // SAFETY: there is a counter of pieces.
        unsafe { self.counters.start.get(0) }.fetch_add(pieces, Relaxed)
    }

    pub fn piece_count(self) -> u32 {
        // SAFETY: there is a counter of pieces.
        unsafe { self.counters.start.cast::<u32>().read(0) }
    }

    pub fn piece(self, index: u32) -> Ptr<Piece> {
        self.pieces.start.add(index as usize)
    }

    /// For [`Turns`](super::super::turns::Turns).
    pub fn turn_counter(self) -> Ptr<Atomic<u32>> {
        self.counters.start.add(1)
    }

    /// Hands the whole sort to the passes, for the digits whose bits are set.
    pub fn leave_to_passes(self, digits: u32) {
        // SAFETY: there is such a counter.
        unsafe { self.counters.start.cast::<u32>().write(2, digits) };
    }
}
