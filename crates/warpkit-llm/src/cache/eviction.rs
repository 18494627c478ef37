//! The order in which cached blocks that no sequence pins are given up.
//!
//! A clock ticks for each block that is unpinned. The block's deadline is that time plus a credit for
//! its reuses, and the earliest deadline goes first. A parent is unpinned after its children and has
//! no fewer reuses, so that is always a leaf. Blocks with equal credit form a queue, so each step
//! takes constant time.

use super::Block;

/// Reuses beyond this earn no more credit.
const MOST_REUSES: u8 = 3;
/// The evicted blocks that are remembered, for each block of the cache.
const MEMORY: usize = 8;
const REUSE_BITS: u64 = MOST_REUSES as u64;
const NONE: Block = Block::MAX;

/// Which cached block a full cache gives up. It is always one that ends a cached prefix.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Eviction {
    /// The least recently used.
    Lru,
    /// As [`Lru`](Self::Lru), but each of a block's first three reuses lets it outlast one more
    /// cacheful of others. Being computed again soon after an eviction counts as a reuse.
    #[default]
    Reuse,
}

#[derive(Clone, Copy, Default)]
struct Entry {
    /// Its neighbours, while it is in a queue.
    older: Block,
    newer: Block,
    deadline: u64,
    reuses: u8,
}

#[derive(Clone, Copy)]
struct Queue {
    oldest: Block,
    newest: Block,
}

pub(super) struct Evictor {
    most_reuses: u8,
    capacity: usize,
    clock: u64,
    len: usize,
    entries: Vec<Entry>,
    /// One for each number of reuses.
    queues: [Queue; MOST_REUSES as usize + 1],
    /// Fingerprints of evicted blocks, newest first in the bucket that each picks, with its reuses as
    /// its low bits. A collision only misplaces some credit. It is empty until the first eviction.
    remembered: Vec<[u64; MEMORY]>,
}

impl Evictor {
    pub fn new(policy: Eviction, capacity: usize) -> Self {
        Self {
            most_reuses: match policy {
                Eviction::Lru => 0,
                Eviction::Reuse => MOST_REUSES,
            },
            capacity,
            clock: 0,
            len: 0,
            entries: Vec::new(),
            queues: [Queue {
                oldest: NONE,
                newest: NONE,
            }; _],
            remembered: Vec::new(),
        }
    }

    /// The number of blocks that can be evicted.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Notes that a pinned block is now cached.
    pub fn admit(&mut self, block: Block, fingerprint: u64, parent: Option<Block>) {
        if self.entries.len() <= block as usize {
            self.entries.resize(block as usize + 1, Entry::default());
        }
        let most = parent.map_or(self.most_reuses, |parent| self.entry(parent).reuses);
        let mut reuses = 0;
        if most > 0
            && let Some(bucket) = self.remembered.get(self.bucket(fingerprint))
            && let Some(word) = bucket.iter().find(|&word| word ^ fingerprint <= REUSE_BITS)
        {
            reuses = (word & REUSE_BITS) as u8 + 1;
        }
        self.entry(block).reuses = reuses.min(most);
    }

    /// Notes a hit on a pinned block, whose parent has had one too.
    pub fn count_reuse(&mut self, block: Block) {
        self.entry(block).reuses = self.most_reuses.min(self.entry(block).reuses + 1);
    }

    /// Lets a block be evicted.
    pub fn push(&mut self, block: Block) {
        (self.clock, self.len) = (self.clock + 1, self.len + 1);
        let reuses = self.entry(block).reuses;
        let deadline = self.clock + u64::from(reuses) * self.capacity as u64;
        let older = std::mem::replace(&mut self.queues[usize::from(reuses)].newest, block);
        *self.entry(block) = Entry {
            older,
            newer: NONE,
            deadline,
            reuses,
        };
        match older {
            NONE => self.queues[usize::from(reuses)].oldest = block,
            _ => self.entry(older).newer = block,
        }
    }

    /// The reverse of [`push`](Self::push).
    pub fn withdraw(&mut self, block: Block) {
        self.len -= 1;
        let Entry {
            older,
            newer,
            reuses,
            ..
        } = *self.entry(block);
        match older {
            NONE => self.queues[usize::from(reuses)].oldest = newer,
            _ => self.entry(older).newer = newer,
        }
        match newer {
            NONE => self.queues[usize::from(reuses)].newest = older,
            _ => self.entry(newer).older = older,
        }
    }

    /// Chooses a block. `uncache` is given it, and gives its fingerprint.
    pub fn evict(&mut self, uncache: impl FnOnce(Block) -> u64) -> Option<Block> {
        let heads = self
            .queues
            .iter()
            .map(|queue| queue.oldest)
            .filter(|&block| block != NONE);
        let block = heads.min_by_key(|&block| self.entries[block as usize].deadline)?;
        self.withdraw(block);
        let fingerprint = uncache(block);
        if self.most_reuses > 0 {
            if self.remembered.is_empty() {
                self.remembered = vec![[0; _]; self.capacity];
            }
            let (at, reuses) = (self.bucket(fingerprint), self.entry(block).reuses);
            self.remembered[at].copy_within(..MEMORY - 1, 1);
            self.remembered[at][0] = fingerprint & !REUSE_BITS | u64::from(reuses);
        }
        Some(block)
    }

    fn bucket(&self, fingerprint: u64) -> usize {
        ((u128::from(fingerprint) * self.capacity as u128) >> u64::BITS) as usize
    }

    fn entry(&mut self, block: Block) -> &mut Entry {
        &mut self.entries[block as usize]
    }
}
