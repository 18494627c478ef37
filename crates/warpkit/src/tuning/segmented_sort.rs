//! Policies of the sorts of segments.

use super::MergePolicy;

#[derive(Clone, Copy, Debug)]
pub struct SegmentedSortPolicy {
    /// A block that sorts the short segments. A thread has at most 30 items.
    pub short: MergePolicy,
    /// In 16ths of what such a block holds, how much of the input it is given. The rest is room for
    /// its last segment.
    pub sixteenths: usize,
    /// If none of a block's segments is longer, exchanges between neighbours sort them with no merges.
    pub most_exchanged: u32,
    /// The radix sort takes the segments of more than this many items.
    pub most_merged: usize,
    /// The passes over long segments, and how many runs each merges at once.
    pub passes: MergePolicy,
    pub ways: usize,
}

impl SegmentedSortPolicy {
    /// Measured on an H100.
    pub(super) const DEFAULT: Self = Self {
        short: MergePolicy::new(256, 80).resident(4),
        sixteenths: 15,
        most_exchanged: 56,
        most_merged: 1280,
        passes: MergePolicy::new(256, 80),
        ways: 4,
    };

    /// So small that a few thousand items reach every way to sort.
    pub(super) const TINY: Self = Self {
        short: MergePolicy::new(64, 16),
        sixteenths: 12,
        most_exchanged: 9,
        most_merged: 128,
        passes: MergePolicy::new(32, 16),
        ways: 4,
    };
}
