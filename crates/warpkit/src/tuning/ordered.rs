//! Policies of the merges and the searches.

#[derive(Clone, Copy, Debug)]
pub struct OrderedTuning {
    /// A small input needs many blocks and short code more than it needs few passes and searches.
    pub small: MergePolicies,
    pub large: MergePolicies,
    /// The most bytes that count as small.
    pub small_bytes: usize,
    /// Up to this many tiles, a merge sort has a block find the start of each, and not a thread.
    pub few_tiles: usize,
    pub search: SearchPolicy,
}

#[derive(Clone, Copy, Debug)]
pub struct MergePolicies {
    pub merge: MergePolicy,
    /// With at most 124 bytes for each thread, which notes the items that it keeps in one word.
    pub sets: MergePolicy,
    /// The tiles that a merge sort sorts first.
    pub sort_tiles: MergePolicy,
    /// Its later passes, whose tiles are no larger.
    pub sort_passes: MergePolicy,
    /// How many runs a pass merges at once: a power of two, from 2 to 16.
    pub sort_ways: usize,
}

#[derive(Clone, Copy, Debug)]
pub struct MergePolicy {
    /// A power of two, from 32 to 1,024.
    pub threads: usize,
    /// About how many bytes each thread merges.
    pub thread_bytes: usize,
    /// Unless it is 0, caps registers so that this many blocks fit a multiprocessor. It applies on
    /// Hopper alone, to aligned numbers of 4 bytes.
    pub resident_blocks: usize,
}

/// The shape of a search's index, in powers of two, and when one is built.
#[derive(Clone, Copy, Debug)]
pub struct SearchPolicy {
    /// The top of the index, which should stay in each multiprocessor's cache.
    pub top_bytes: usize,
    /// A node below the top.
    pub node_bytes: usize,
    /// The sorted items between two entries.
    pub leaf_bytes: usize,
    /// However wide those are, there are this many, which bounds the size of the index.
    pub least_leaf_items: usize,
    /// Fewer sorted bytes than this get no index.
    pub least_bytes: usize,
    /// Nor do fewer needles than this.
    pub least_needles: usize,
    /// Nor is one built with more entries than this for each needle.
    pub entries_per_needle: usize,
}

impl MergePolicy {
    pub(super) const fn new(threads: usize, thread_bytes: usize) -> Self {
        Self {
            threads,
            thread_bytes,
            resident_blocks: 0,
        }
    }

    pub(super) const fn resident(self, resident_blocks: usize) -> Self {
        Self {
            resident_blocks,
            ..self
        }
    }
}

impl MergePolicies {
    const fn always(policy: MergePolicy) -> Self {
        Self {
            merge: policy,
            sets: policy,
            sort_tiles: policy,
            sort_passes: policy,
            sort_ways: 4,
        }
    }
}

impl OrderedTuning {
    /// Measured on an H100.
    pub(super) const DEFAULT: Self = Self {
        small: MergePolicies {
            sort_tiles: MergePolicy::new(512, 32),
            ..MergePolicies::always(MergePolicy::new(256, 32))
        },
        large: MergePolicies {
            merge: MergePolicy::new(256, 160),
            sets: MergePolicy::new(256, 120).resident(5),
            sort_tiles: MergePolicy::new(256, 128),
            sort_passes: MergePolicy::new(256, 128).resident(5),
            sort_ways: 4,
        },
        small_bytes: 1 << 20,
        few_tiles: 256,
        search: SearchPolicy {
            top_bytes: 16 << 10,
            node_bytes: 64,
            leaf_bytes: 64,
            least_leaf_items: 16,
            least_bytes: 256 << 10,
            least_needles: 1 << 17,
            entries_per_needle: 4,
        },
    };

    /// So small that a few thousand items reach many passes, and every level of an index.
    pub(super) const TINY: Self = {
        let merges = MergePolicies {
            sort_tiles: MergePolicy::new(64, 8),
            ..MergePolicies::always(MergePolicy::new(32, 8))
        };
        Self {
            small: merges,
            large: merges,
            small_bytes: 0,
            few_tiles: 12,
            search: SearchPolicy {
                top_bytes: 32,
                node_bytes: 16,
                leaf_bytes: 8,
                least_leaf_items: 2,
                least_bytes: 0,
                least_needles: 2,
                entries_per_needle: 64,
            },
        }
    };

    /// The policies for `len` items of `item_bytes`.
    #[inline]
    pub fn merges(&self, len: usize, item_bytes: usize) -> MergePolicies {
        if len.saturating_mul(item_bytes.max(1)) <= self.small_bytes {
            self.small
        } else {
            self.large
        }
    }
}
