//! Policies of top-k.

use super::{BySize, TilePolicy};

/// The maxima of smaller groups would add much to the one read of the input.
const LEAST_HELD_GROUP: usize = 64;

/// Its sizes are powers of two.
#[derive(Clone, Copy, Debug)]
pub struct TopKPolicy {
    /// The most threads in a block that selects, from 32 to 1,024.
    pub most_threads: usize,
    /// The most keys of 4 bytes in a thread, up to 32. Wider ones get fewer.
    pub most_items: usize,
    /// A thread gets more keys than this only once the team cannot grow: with few rows, and in a crowd.
    pub usual_items: [usize; 2],
    /// From this many rows for each multiprocessor on, they are a crowd.
    pub crowd: usize,
    /// A row of up to this many slots has one block.
    pub alone_slots: usize,
    pub cluster_blocks: usize,
    /// Rows of more tiles than this for each block of a cluster are spread over about so many blocks.
    pub most_cluster_tiles: usize,
    pub spread_blocks: usize,
    /// The grid has at most this many threads for each multiprocessor.
    pub resident_threads: usize,
    /// The greatest `k` that a block ranks. Above it, the winners are sorted.
    pub most_ranked: usize,
    /// A longer row is first reduced to the maxima of groups, unless a cluster holds it.
    pub least_grouped: usize,
    pub most_group_items: usize,
    pub maxima: BySize,
    /// Of uneven rows, the longest that a warp takes, and the longest that a block takes.
    pub queue_limits: [usize; 2],
    /// A grid of up to this many blocks for each multiprocessor starts while the kernel before it ends.
    pub most_early_blocks: usize,
}

impl TopKPolicy {
    pub(super) const DEFAULT: Self = Self {
        most_threads: 512,
        most_items: 32,
        usual_items: [8, 16],
        crowd: 8,
        alone_slots: 16 << 10,
        cluster_blocks: 8,
        most_cluster_tiles: 3,
        spread_blocks: 512,
        resident_threads: 2048,
        most_ranked: 256,
        least_grouped: 16 << 10,
        most_group_items: 2048,
        maxima: BySize::always(TilePolicy::new(256, 64)),
        queue_limits: [2 << 10, 128 << 10],
        most_early_blocks: 2,
    };

    pub(super) const TINY: Self = Self {
        most_threads: 64,
        most_items: 8,
        usual_items: [4, 8],
        crowd: 2,
        alone_slots: 256,
        cluster_blocks: 2,
        spread_blocks: 16,
        resident_threads: 128,
        most_ranked: 64,
        least_grouped: 512,
        most_group_items: 512,
        maxima: BySize::always(TilePolicy::new(64, 32)),
        queue_limits: [128, 1 << 10],
        ..Self::DEFAULT
    };

    /// The most keys in a thread, when each takes this many bytes.
    pub(crate) fn thread_items(&self, bytes: usize) -> usize {
        (self.most_items / bytes.div_ceil(4).next_power_of_two()).max(1)
    }

    /// The size of groups that leaves about as many maxima as items in the best `k` of them, if
    /// those are much fewer than `slots`. It is whole runs of `width`, and is smaller if a team then
    /// `holds` those items.
    pub(crate) fn group_size(
        &self,
        slots: usize,
        k: usize,
        width: usize,
        holds: usize,
    ) -> Option<usize> {
        let ratio = slots.checked_div(k)?;
        let size = ((ratio / 2).isqrt() + 1).next_power_of_two();
        let held = 1 << (holds / k).max(LEAST_HELD_GROUP).ilog2();
        let size = size.min(held).min(self.most_group_items).max(width);
        (size >= 4 && ratio >= 4 * size).then_some(size)
    }

    /// How many blocks share each of `rows` in place of this team, if that pays, or else one.
    pub(crate) fn parts(&self, rows: usize, slots: usize, team: Team) -> usize {
        let tiles = slots.div_ceil(team.threads * team.items);
        let parts = (self.spread_blocks / rows).min(tiles).min(team.threads);
        let is_worth = tiles > self.most_cluster_tiles * team.blocks && parts >= 4 * team.blocks;
        // Unless the blocks of a cluster leave most multiprocessors idle, they are as quick.
        if is_worth && 8 * rows * team.blocks <= self.spread_blocks {
            1 << parts.ilog2()
        } else {
            1
        }
    }

    /// The team for a row of `slots`.
    pub(crate) fn team(
        &self,
        slots: usize,
        (least_items, most_items): (usize, usize),
        most_blocks: usize,
        is_crowded: bool,
    ) -> Team {
        let slots = slots.next_power_of_two();
        let usual = self.usual_items[usize::from(is_crowded)].clamp(least_items, most_items);
        let threads = (slots / usual).clamp(32, self.most_threads);
        let blocks = match slots <= self.alone_slots {
            true => 1,
            false => (slots / (usual * threads)).clamp(1, most_blocks),
        };
        let items = (slots / (blocks * threads)).clamp(least_items, most_items);
        Team {
            blocks,
            threads,
            items,
        }
    }
}

/// The blocks in a cluster, the threads in a block, and the keys in a thread.
#[derive(Clone, Copy)]
pub(crate) struct Team {
    pub blocks: usize,
    pub threads: usize,
    pub items: usize,
}

impl Team {
    pub fn slots(self) -> usize {
        self.blocks * self.threads * self.items
    }
}
