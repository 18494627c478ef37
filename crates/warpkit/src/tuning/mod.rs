//! Policies as plain data: the defaults, and tables of rules that change them. None changes a result.
#![allow(missing_docs)]

mod file;
mod histogram;
mod knobs;
mod moves;
mod ordered;
mod segmented_sort;
mod segments;
mod sort;
mod table;
mod tiles;
mod top_k;
mod tuned;

pub use histogram::*;
pub use knobs::{Algorithm, Knob};
pub(crate) use knobs::{Choices, Family};
pub use moves::*;
pub use ordered::*;
pub use segmented_sort::*;
pub use segments::*;
pub use sort::*;
pub(crate) use table::Card;
pub use table::Table;
pub use tiles::*;
pub use top_k::*;

#[derive(Clone, Copy, Debug)]
pub struct Tuning {
    pub store: BySize,
    /// Up to this many narrow items get a thread each, so that slow operators do not take turns.
    pub few_to_store: usize,
    pub reduce: BySize,
    /// A reduction gives each block more tiles until it has no more blocks than this.
    pub reduce_blocks: usize,
    pub scan: BySize,
    pub filter: BySize,
    /// The second pass of a partition, whose first takes the tiles of a filter.
    pub copy_back: BySize,
    pub find: FindPolicy,
    pub expand: ExpandPolicy,
    pub scatter: ScatterPolicy,
    pub transpose: TransposePolicy,
    /// Tile totals form a tree in which a node has `2^radix_bits` children: from 1 to 5.
    pub radix_bits: u32,
    pub histogram: HistogramPolicy,
    pub sort: SortPolicy,
    pub segmented_sort: SegmentedSortPolicy,
    pub ordered: OrderedTuning,
    pub top_k: TopKPolicy,
    pub segments: SegmentTuning,
    /// A `collect` of unknown length first tries with room for at most this many bytes.
    pub guess_bytes: usize,
    /// Whether the device's table changes these.
    pub follows_rules: bool,
    /// Inputs of more bytes than this get the table's rules for the longest.
    pub longest_from: usize,
}

impl Default for Tuning {
    /// Measured on an H100.
    fn default() -> Self {
        let (small, large) = (TilePolicy::new(256, 16), TilePolicy::new(256, 128));
        let staged = BySize {
            small,
            small_bytes: 256 << 10,
            ..BySize::always(large.prefetching(512 << 10))
        };
        let wide = TilePolicy::new(512, 128).resident(3);
        Self {
            store: BySize::always(TilePolicy::new(256, 16)),
            few_to_store: 1 << 13,
            reduce: BySize {
                small,
                small_bytes: 16 << 10,
                ..BySize::always(large)
            },
            reduce_blocks: 4096,
            scan: BySize {
                copied: [staged.large.resident(6), wide.prefetching(0)],
                ..staged
            },
            filter: BySize {
                copied: [wide.prefetching_last(8 << 20); 2],
                ..staged
            },
            copy_back: BySize::always(TilePolicy::new(256, 64)),
            find: FindPolicy::DEFAULT,
            expand: ExpandPolicy::DEFAULT,
            scatter: ScatterPolicy::DEFAULT,
            transpose: TransposePolicy::DEFAULT,
            radix_bits: 5,
            histogram: HistogramPolicy::DEFAULT,
            sort: SortPolicy::default(),
            segmented_sort: SegmentedSortPolicy::DEFAULT,
            ordered: OrderedTuning::DEFAULT,
            top_k: TopKPolicy::DEFAULT,
            segments: SegmentTuning::DEFAULT,
            guess_bytes: 256 << 20,
            follows_rules: true,
            longest_from: usize::MAX,
        }
    }
}

impl Tuning {
    /// The default, but with the policies of large inputs from `bytes` on, which the simulator can reach.
    pub fn large_from(bytes: usize) -> Self {
        let mut tuning = Self::default();
        let Self {
            store,
            reduce,
            scan,
            filter,
            find,
            expand,
            ..
        } = &mut tuning;
        for policy in [
            store,
            reduce,
            scan,
            filter,
            &mut find.tiles,
            &mut expand.store,
        ] {
            policy.small_bytes = policy.small_bytes.min(bytes);
        }
        tuning.few_to_store = tuning.few_to_store.min(bytes / 4);
        tuning.segments.large_from(bytes);
        tuning.ordered.small_bytes = 16 * bytes;
        tuning.longest_from = 16 * bytes;
        tuning
    }

    /// Tiles so small that a few thousand items reach deep trees and many launches.
    pub fn tiny() -> Self {
        let tile = BySize::always(TilePolicy::new(64, 32).prefetching(4 << 10));
        Self {
            store: tile,
            few_to_store: 0,
            reduce: BySize::always(TilePolicy::new(32, 32)),
            reduce_blocks: 48,
            scan: tile,
            filter: BySize::always(tile.large.prefetching_last(4 << 10)),
            copy_back: tile,
            find: FindPolicy::TINY,
            expand: ExpandPolicy::TINY,
            scatter: ScatterPolicy::TINY,
            transpose: TransposePolicy::TINY,
            radix_bits: 1,
            histogram: HistogramPolicy::TINY,
            sort: SortPolicy::tiny(),
            segmented_sort: SegmentedSortPolicy::TINY,
            ordered: OrderedTuning::TINY,
            top_k: TopKPolicy::TINY,
            segments: SegmentTuning::TINY,
            guess_bytes: 256,
            follows_rules: false,
            longest_from: usize::MAX,
        }
    }
}
