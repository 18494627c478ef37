//! How reductions and scans of segments share their work.

use super::{BySize, TilePolicy};

#[derive(Clone, Copy, Debug)]
pub struct SegmentTuning {
    pub reduce: BySize,
    pub scan: BySize,
    /// How many items a segment's end counts as, when work is cut into tiles.
    pub end_weight: usize,
    /// A segment is cut only at multiples of `8^cut_levels` items, or of less in a small tile.
    pub cut_levels: u32,
    /// The pass that finds runs of keys and reduces them.
    pub runs: BySize,
    /// The same, where there is nothing to reduce. With larger tiles, keys leave the L2 cache before
    /// they are read again for the output.
    pub run_ends: BySize,
    /// How many consecutive items a lane of that pass has. Each such row costs a scan across the warp.
    pub run_items: usize,
    /// The largest block that reduces a row alone.
    pub rows: TilePolicy,
    /// Rows get such blocks if those have at least this many threads in all.
    pub row_threads: usize,
    /// About how many threads share columns, or ranges that overlap.
    pub part_threads: usize,
    /// The table that narrows the search for an item's segment has an entry for about this many
    /// segments, and is left out where it would have fewer entries than this.
    pub directory_spacing: usize,
    /// The most entries in that table.
    pub directory_entries: usize,
}

impl SegmentTuning {
    pub(super) const DEFAULT: Self = Self {
        reduce: by_size(TilePolicy::new(128, 128).prefetching(1 << 20)),
        scan: by_size(TilePolicy::new(256, 64).prefetching(1 << 20)),
        end_weight: 5,
        cut_levels: 3,
        runs: with_lean([RUNS, TilePolicy::new(512, 256).resident(2)]),
        run_ends: with_lean([TilePolicy::new(512, 128).prefetching(0).resident(3), RUNS]),
        run_items: 8,
        rows: TilePolicy::new(256, 128),
        row_threads: 1 << 16,
        part_threads: 1 << 18,
        directory_spacing: 16,
        directory_entries: 1 << 18,
    };

    pub(super) const TINY: Self = {
        let tile = BySize::always(TilePolicy::new(64, 8).prefetching(1 << 10));
        Self {
            reduce: tile,
            scan: tile,
            end_weight: 2,
            cut_levels: 1,
            runs: BySize::always(TilePolicy::new(64, 32).prefetching(1 << 10)),
            run_ends: BySize::always(TilePolicy::new(64, 16)),
            run_items: 2,
            rows: TilePolicy::new(64, 16),
            row_threads: 128,
            part_threads: 256,
            directory_spacing: 2,
            directory_entries: 32,
        }
    };

    pub(super) fn large_from(&mut self, bytes: usize) {
        for policy in [
            &mut self.reduce,
            &mut self.scan,
            &mut self.runs,
            &mut self.run_ends,
        ] {
            policy.small_bytes = bytes;
        }
        self.row_threads = bytes / 16;
    }
}

const fn by_size(large: TilePolicy) -> BySize {
    BySize {
        small: TilePolicy::new(256, 32),
        small_bytes: 1 << 20,
        ..BySize::always(large)
    }
}

const RUNS: TilePolicy = TilePolicy::new(256, 128).prefetching(1 << 20);

/// With policies for small totals, where a position reads 4 and 8 bytes.
const fn with_lean(copied: [TilePolicy; 2]) -> BySize {
    BySize {
        copied,
        ..by_size(RUNS)
    }
}
