//! Policies of `expand`, of the searches that stop early, and of what only moves items.

use super::{BySize, TilePolicy};

#[derive(Clone, Copy, Debug)]
pub struct ExpandPolicy {
    /// The tiles in which its ranges are listed.
    pub listing_threads: usize,
    pub listing_rows: usize,
    /// The tiles in which its items are written out or reduced, and the most blocks that stride through them.
    pub store: BySize,
    pub blocks: usize,
    /// A reduction or a filter cuts its items into at most this many strips of tiles.
    pub strips: usize,
    /// The search has a hint for every so many runs: at most 16.
    pub runs_per_hint: usize,
    pub least_hints: usize,
}

#[derive(Clone, Copy, Debug)]
pub struct FindPolicy {
    pub tiles: BySize,
    /// The most blocks that take tiles.
    pub blocks: usize,
}

#[derive(Clone, Copy, Debug)]
pub struct ScatterPolicy {
    pub threads: usize,
    /// The items that a thread loads at once, if they are small: a power of two.
    pub rows: usize,
    /// The most blocks that combine by atomics, and how many slots each holds in shared memory.
    pub combining_blocks: usize,
    pub held_slots: usize,
    /// The most slots that one sort by index serves.
    pub sorted_slots: u32,
}

#[derive(Clone, Copy, Debug)]
pub struct TransposePolicy {
    pub threads: usize,
    /// The most bytes in a patch.
    pub patch_bytes: usize,
    /// Blocks go down this many patches before they move right.
    pub band: usize,
}

/// The defaults are measured on an H100.
impl ExpandPolicy {
    pub(super) const DEFAULT: Self = Self {
        listing_threads: 256,
        listing_rows: 8,
        store: BySize {
            small: TilePolicy::new(256, 16),
            small_bytes: 1 << 20,
            ..BySize::always(TilePolicy::new(256, 64))
        },
        blocks: 8192,
        strips: 8192,
        runs_per_hint: 16,
        least_hints: 1024,
    };

    pub(super) const TINY: Self = Self {
        listing_threads: 64,
        listing_rows: 3,
        store: BySize::always(TilePolicy::new(32, 32)),
        blocks: 3,
        strips: 5,
        runs_per_hint: 16,
        least_hints: 2,
    };
}

impl FindPolicy {
    pub(super) const DEFAULT: Self = Self {
        tiles: BySize {
            small: TilePolicy::new(256, 16),
            small_bytes: 256 << 10,
            ..BySize::always(TilePolicy::new(256, 64))
        },
        blocks: 1024,
    };

    pub(super) const TINY: Self = Self {
        tiles: BySize::always(TilePolicy::new(64, 32)),
        blocks: 5,
    };
}

impl ScatterPolicy {
    pub(super) const DEFAULT: Self = Self {
        threads: 512,
        rows: 4,
        combining_blocks: 1024,
        held_slots: 4096,
        sorted_slots: u32::MAX,
    };

    pub(super) const TINY: Self = Self {
        threads: 64,
        rows: 2,
        combining_blocks: 3,
        held_slots: 16,
        sorted_slots: 5_000,
    };
}

impl TransposePolicy {
    pub(super) const DEFAULT: Self = Self {
        threads: 256,
        patch_bytes: 16 << 10,
        band: 4096,
    };

    pub(super) const TINY: Self = Self {
        threads: 32,
        patch_bytes: 1 << 10,
        band: 2,
    };
}
