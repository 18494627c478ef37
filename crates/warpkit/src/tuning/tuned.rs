//! How the knobs of a rule change each default policy.

use super::*;

/// The resident blocks that leave a thread as many registers as it had, or more.
fn rescaled(resident_blocks: usize, threads: usize, new_threads: usize) -> usize {
    (resident_blocks * threads / new_threads).max(resident_blocks.min(1))
}

impl TilePolicy {
    #[inline]
    fn resized(self, threads: Option<usize>, thread_bytes: Option<usize>) -> Self {
        let threads = threads.unwrap_or(self.threads);
        Self {
            threads,
            thread_bytes: thread_bytes.unwrap_or(self.thread_bytes),
            resident_blocks: rescaled(self.resident_blocks, self.threads, threads),
            ..self
        }
    }

    #[inline]
    pub(crate) fn tuned(self, choices: &Choices) -> Self {
        let [threads, thread_bytes] = choices.first();
        self.resized(threads, thread_bytes)
    }
}

impl BySize {
    #[inline]
    fn map(self, change: impl Fn(TilePolicy) -> TilePolicy) -> Self {
        Self {
            small: change(self.small),
            large: change(self.large),
            copied: self.copied.map(&change),
            ..self
        }
    }

    /// The same, with no more than `bytes` for each thread.
    pub(crate) fn capped(self, bytes: usize) -> Self {
        self.map(|it| it.resized(None, Some(it.thread_bytes.min(bytes))))
    }

    #[inline]
    pub(crate) fn tuned(self, choices: &Choices) -> Self {
        match choices.first() {
            [None, None] => self,
            _ => self.map(|it| it.tuned(choices)),
        }
    }

    /// For tiles that wait in shared memory.
    #[inline]
    pub(crate) fn tuned_with_prefetch(self, choices: &Choices) -> Self {
        let [_, _, prefetch_bytes] = choices.first();
        let tuned = self.tuned(choices);
        prefetch_bytes.map_or(tuned, |bytes| tuned.map(|it| it.prefetching(bytes)))
    }
}

impl Choices {
    /// For an algorithm whose knob after those of its tile is a number of blocks.
    #[inline]
    pub(crate) fn blocks_or(&self, default: usize) -> usize {
        let [_, _, blocks] = self.first();
        blocks.unwrap_or(default)
    }
}

impl CounterPolicy {
    #[inline]
    pub(crate) fn tuned(self, choices: &Choices) -> Self {
        Self {
            tile: self.tile.tuned(choices),
            blocks: choices.blocks_or(self.blocks),
            ..self
        }
    }
}

impl ScatterPolicy {
    #[inline]
    pub(crate) fn tuned(self, choices: &Choices) -> Self {
        let [threads, rows] = choices.first();
        Self {
            threads: threads.unwrap_or(self.threads),
            rows: rows.unwrap_or(self.rows),
            ..self
        }
    }
}

impl TransposePolicy {
    #[inline]
    pub(crate) fn tuned(self, choices: &Choices) -> Self {
        let [threads, patch_bytes] = choices.first();
        Self {
            threads: threads.unwrap_or(self.threads),
            patch_bytes: patch_bytes.unwrap_or(self.patch_bytes),
            ..self
        }
    }
}

impl LevelPolicy {
    #[inline]
    pub(crate) fn tuned(self, choices: &Choices) -> Self {
        let [split_threads, split_bytes, finish_threads, finish_bytes] = choices.first();
        Self {
            split: self.split.resized(split_threads, split_bytes),
            stable_split: self.stable_split.resized(split_threads, split_bytes),
            finish: self.finish.resized(finish_threads, finish_bytes),
            ..self
        }
    }
}

impl PassPolicy {
    #[inline]
    pub(crate) fn tuned(self, choices: &Choices) -> Self {
        let [.., threads, items] = choices.first::<6>();
        let threads = threads.unwrap_or(self.threads);
        Self {
            threads,
            items: items.unwrap_or(self.items),
            resident_blocks: rescaled(self.resident_blocks, self.threads, threads),
            ..self
        }
    }
}

impl Choices {
    /// Whether a radix sort leaves skewed keys to its passes.
    #[inline]
    pub(crate) fn has_passes_or(&self, default: bool) -> bool {
        let [.., passes] = self.first::<7>();
        passes.map_or(default, |it| it == 1)
    }
}

impl MergePolicy {
    #[inline]
    pub(crate) fn tuned(self, choices: &Choices) -> Self {
        let [threads, thread_bytes] = choices.first();
        let threads = threads.unwrap_or(self.threads);
        Self {
            threads,
            thread_bytes: thread_bytes.unwrap_or(self.thread_bytes),
            resident_blocks: rescaled(self.resident_blocks, self.threads, threads),
        }
    }
}

impl MergePolicies {
    /// Both kinds of tile change alike, so those of the passes stay no larger.
    #[inline]
    pub(crate) fn tuned_to_sort(self, choices: &Choices) -> Self {
        let [_, _, ways] = choices.first();
        Self {
            sort_tiles: self.sort_tiles.tuned(choices),
            sort_passes: self.sort_passes.tuned(choices),
            sort_ways: ways.unwrap_or(self.sort_ways),
            ..self
        }
    }
}

impl SearchPolicy {
    #[inline]
    pub(crate) fn tuned(self, choices: &Choices) -> Self {
        let [top_bytes, node_bytes, leaf_bytes, least_needles] = choices.first();
        Self {
            top_bytes: top_bytes.unwrap_or(self.top_bytes),
            node_bytes: node_bytes.unwrap_or(self.node_bytes),
            leaf_bytes: leaf_bytes.unwrap_or(self.leaf_bytes),
            least_needles: least_needles.unwrap_or(self.least_needles),
            ..self
        }
    }
}
