//! How a row is shared among threads. No policy changes a result.

use warpkit::prelude::*;

/// The shape of a launch. All but `loads` are powers of two.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Value)]
pub struct Policy {
    /// Threads in a block: at least 32.
    pub threads: usize,
    /// Blocks for each row.
    pub cluster: usize,
    /// Blocks that must fit a multiprocessor.
    pub resident: usize,
    /// Chunks in a row: from 1 to 32 for each thread, and at most 8,192.
    pub chunks: usize,
    /// Vectors that a thread loads at once.
    pub loads: usize,
    /// Groups whose best scores bound top-k, and tokens that a block ranks by comparing all pairs:
    /// from 32 to `threads`, and at least `4 * threads / groups`.
    pub groups: usize,
    /// Tokens in a shortlist: from 1 to 32 for each thread.
    pub room: usize,
}

impl Policy {
    /// Measured on an H100. `spare` is the number of multiprocessors for each row, rounded down.
    pub fn choose(
        device: &Device,
        spare: usize,
        vocabulary: usize,
        per_vector: usize,
        is_edited: bool,
        most_blocks: usize,
    ) -> Self {
        // A GPU cannot fill all its multiprocessors with clusters of more than two.
        let cluster = (spare * 7 / 8).max(spare.min(2)).clamp(1, most_blocks);
        let cluster = if device.has_clusters() {
            1 << cluster.ilog2()
        } else {
            1
        };
        let (room, most_threads) = match device.max_shared_bytes() >> 10 {
            128.. => (4096, 1024),
            96.. => (4096, 512),
            _ => (2048, 512),
        };
        let (threads, cluster, chunks) = match (vocabulary, spare) {
            (..=2048, _) => (256, 1, 256),
            (_, 0) => (512, 1, room),
            _ => ((room / cluster).min(most_threads), cluster, room),
        };
        // Equal steps cover a chunk with the least padding. Masks and marks take registers too.
        let (depth, most_tokens) = (
            vocabulary.div_ceil(per_vector * chunks),
            if is_edited { 16 } else { 32 },
        );
        let loads = depth.div_ceil(depth.div_ceil(most_tokens / per_vector));
        Self {
            threads,
            cluster,
            resident: (1024 / threads).min(2),
            chunks,
            loads,
            groups: 128,
            room,
        }
    }
}
