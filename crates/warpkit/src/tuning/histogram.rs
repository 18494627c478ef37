//! Policies of the histogram.

use super::TilePolicy;

#[derive(Clone, Copy, Debug)]
pub struct HistogramPolicy {
    /// The first of these whose counters hold the bins, or else the last.
    pub tables: [CounterPolicy; 2],
    /// More bins than a table holds are counted in up to this many windows, each of which reads all samples.
    pub most_windows: usize,
    /// For still more bins, and for segments. Its counters are a power of two, and each has a tag.
    pub cache: CounterPolicy,
}

#[derive(Clone, Copy, Debug)]
pub struct CounterPolicy {
    pub tile: TilePolicy,
    /// In a block's shared memory, unless that has room for fewer.
    pub counters: usize,
    /// Of a table, on each multiprocessor.
    pub blocks: usize,
}

impl CounterPolicy {
    const fn new(threads: usize, thread_bytes: usize, counters: usize, blocks: usize) -> Self {
        Self {
            tile: TilePolicy::new(threads, thread_bytes),
            counters,
            blocks,
        }
    }
}

impl HistogramPolicy {
    /// Measured on an H100.
    pub(super) const DEFAULT: Self = Self {
        tables: [
            CounterPolicy::new(512, 64, 8 << 10, 2),
            CounterPolicy::new(1024, 64, 56 << 10, 1),
        ],
        most_windows: 12,
        cache: CounterPolicy::new(512, 128, 4 << 10, 0),
    };

    /// So small that a few thousand bins reach the windows and the cache.
    pub(super) const TINY: Self = Self {
        tables: [
            CounterPolicy::new(64, 32, 256, 2),
            CounterPolicy::new(64, 32, 512, 1),
        ],
        most_windows: 3,
        cache: CounterPolicy::new(64, 32, 64, 0),
    };
}
