//! Policies of the radix sort.

use super::{BySize, TilePolicy};

#[derive(Clone, Copy, Debug)]
pub struct SortPolicy {
    /// One block sorts all of an input that fits one of these, the first that does.
    pub alone: [TilePolicy; 3],
    /// Each block of the cluster that sorts a larger input, if that fits.
    pub cluster: TilePolicy,
    /// These two are for up to each of `size_limits` items, and for more.
    pub levels: [LevelPolicy; 4],
    pub passes: [PassPolicy; 4],
    pub size_limits: [usize; 3],
    /// Up to this many bytes of keys alone, and of keys with values, skewed keys are left to the passes.
    pub passes_bytes: [usize; 2],
    /// The tiles in which digits are counted, and counted bytes written. They have 256 threads.
    pub counting: BySize,
}

/// The kernels of the sort by top digits. Each has from 256 to 1,024 threads.
#[derive(Clone, Copy, Debug)]
pub struct LevelPolicy {
    pub survey: TilePolicy,
    pub split: TilePolicy,
    /// In place of `split`, when keys have values.
    pub stable_split: TilePolicy,
    /// The counters that `split` has for each bin: a power of two, at least a 256th of its threads.
    pub counter_copies: usize,
    pub finish: TilePolicy,
}

/// The sort that makes a pass for each byte.
#[derive(Clone, Copy, Debug)]
pub struct PassPolicy {
    /// A multiple of 32, from 256 to 1,024.
    pub threads: usize,
    /// Keys of 4 bytes in each thread. Wider keys or values get fewer.
    pub items: usize,
    pub resident_blocks: usize,
    /// One launch takes at most this many tiles.
    pub portion_tiles: usize,
    /// The most blocks that count digits.
    pub count_blocks: usize,
    /// The rows of status words that a thread reads at once, up to 8, in a stable split too.
    pub look_back_rows: usize,
    /// Whether blocks ask the L2 cache for coming tiles, in a stable split and in finishing too.
    pub prefetches: bool,
}

impl Default for SortPolicy {
    fn default() -> Self {
        // Each keeps 1,024 threads on a multiprocessor, which leaves a thread 64 registers.
        let tile =
            |threads, thread_bytes| TilePolicy::new(threads, thread_bytes).resident(1024 / threads);
        let level = |survey, split, stable_split| LevelPolicy {
            survey: tile(512, survey),
            split: tile(512, split),
            stable_split,
            counter_copies: 8,
            finish: tile(512, split),
        };
        let passes = |threads, resident_blocks, items, look_back_rows| PassPolicy {
            threads,
            items,
            resident_blocks,
            portion_tiles: usize::MAX,
            count_blocks: 528,
            look_back_rows,
            prefetches: false,
        };
        Self {
            alone: [
                TilePolicy::new(256, 16),
                TilePolicy::new(256, 48),
                tile(1024, 32),
            ],
            cluster: tile(1024, 48),
            levels: [
                level(32, 32, tile(512, 32)),
                level(64, 96, tile(512, 128)),
                level(64, 96, tile(512, 128)),
                level(64, 96, tile(1024, 96)),
            ],
            passes: [
                passes(512, 2, 8, 4),
                passes(1024, 1, 8, 8),
                passes(512, 2, 16, 4),
                PassPolicy {
                    prefetches: true,
                    ..passes(1024, 1, 12, 1)
                },
            ],
            // Up to the second, a pass has one tile for each multiprocessor.
            size_limits: [1 << 19, 132 * 8192, 1 << 23],
            passes_bytes: [40 << 20, usize::MAX],
            counting: BySize {
                small: TilePolicy::new(256, 16),
                small_bytes: 4 << 20,
                ..BySize::always(TilePolicy::new(256, 64))
            },
        }
    }
}

impl SortPolicy {
    pub(super) fn tiny() -> Self {
        let (tile, mut policy) = (TilePolicy::new(256, 4).resident(2), Self::default());
        policy.levels[0] = LevelPolicy {
            survey: tile,
            split: tile,
            stable_split: tile,
            counter_copies: 2,
            finish: tile,
        };
        policy.passes[0] = PassPolicy {
            threads: 256,
            items: 2,
            portion_tiles: 3,
            count_blocks: 3,
            prefetches: true,
            ..policy.passes[0]
        };
        Self {
            alone: [tile; 3],
            cluster: tile,
            passes_bytes: [12 << 10, 24 << 10],
            counting: BySize {
                small_bytes: 4 << 10,
                ..policy.counting
            },
            ..policy
        }
    }

    pub(crate) fn levels_for(&self, len: usize) -> LevelPolicy {
        self.levels[self.size_class(len)]
    }

    /// Ways to finish larger pieces than `len` items of `item_bytes` get, the best first.
    pub(crate) fn larger_finishes(
        &self,
        len: usize,
        item_bytes: usize,
    ) -> impl Iterator<Item = TilePolicy> {
        let next = self
            .levels
            .get(self.size_class(len) + 1)
            .map(|it| it.finish);
        // Narrow items would leave too few pieces for so large a block.
        let widest = next.filter(|_| item_bytes >= 16).map(|it| TilePolicy {
            threads: 1024,
            resident_blocks: 1,
            ..it
        });
        next.into_iter().chain(widest)
    }

    pub(crate) fn passes_for(&self, len: usize) -> PassPolicy {
        self.passes[self.size_class(len)]
    }

    fn size_class(&self, len: usize) -> usize {
        self.size_limits.partition_point(|&limit| limit < len)
    }
}

impl PassPolicy {
    /// Items in each thread, when a tile has `staged_bytes` a position in the `room` of shared
    /// memory, and keeps `held_bytes` a position in registers.
    pub(crate) fn items_for(&self, held_bytes: usize, staged_bytes: usize, room: usize) -> usize {
        // An item also keeps its rank in a register.
        let by_registers = self.items * 2 / (held_bytes.div_ceil(4).max(1) + 1);
        by_registers
            .min(room / (self.threads * staged_bytes.max(1)))
            .max(1)
    }
}
