//! A prefix cache: paged blocks of keys and values, shared among requests that start alike.
//!
//! [`PrefixCache`] keeps the books on the host. The keys and values lie in the caller's own memory,
//! in which each block has room for the same number of tokens.
//!
//! ```
//! use warpkit_llm::cache::{Eviction, PrefixCache, Prompt};
//!
//! let mut cache = PrefixCache::new(1000, 2, Eviction::default())?;
//! for (prompt, found) in [([1, 2, 3, 4, 5], 0), ([1, 2, 3, 4, 9], 4)] {
//!     let mut sequence = cache.acquire(Prompt::new(&prompt).leave_one_token());
//!     assert_eq!(sequence.len(), found);
//!     cache.allocate(&mut sequence, &prompt[found..])?;
//!     // The model reads `sequence.block_table()`, and writes to `sequence.slot_mapping()`.
//!     cache.commit(&mut sequence)?;
//!     cache.release(&mut sequence)?;
//! }
//! # Ok::<(), warpkit_llm::cache::CacheError>(())
//! ```

mod blocks;
mod copies;
mod error;
mod eviction;
mod sequence;
mod tree;

pub use copies::BlockCopy;
pub use error::CacheError;
pub use eviction::Eviction;
pub use sequence::{Prompt, Sequence, block_tables};

use blocks::Blocks;
use error::{Result, within};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use tree::Parent;

/// A block's number.
type Block = u32;

/// Every slot must have an `i32`.
const MOST_SLOTS: usize = 1 << 31;

/// Decides which block holds which tokens. See the [module](self) for an example.
///
/// A call takes constant time for each block that it is about, and one that fails changes nothing.
pub struct PrefixCache {
    /// Tells its sequences from those of other caches.
    id: u64,
    capacity: usize,
    block_tokens: usize,
    policy: Eviction,
    blocks: Blocks,
    /// Only the counts of prompts and tokens are kept here.
    counts: Statistics,
}

/// How a cache's blocks are used now, and what it has done since it was made or reset.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Statistics {
    /// Blocks that sequences hold.
    pub pinned_blocks: usize,
    /// Cached blocks that none holds.
    pub evictable_blocks: usize,
    /// The other blocks.
    pub free_blocks: usize,
    /// Calls of [`acquire`](PrefixCache::acquire).
    pub prompts: u64,
    /// The tokens of those prompts.
    pub prompt_tokens: u64,
    /// Those of them that were found.
    pub hit_tokens: u64,
    /// Blocks that were evicted.
    pub evictions: u64,
}

impl PrefixCache {
    /// An empty cache of `blocks` blocks of `block_tokens` tokens: at most 2^31 tokens in all.
    pub fn new(blocks: usize, block_tokens: usize, policy: Eviction) -> Result<Self> {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        within("the tokens in a block", block_tokens, 1, MOST_SLOTS)?;
        within("the number of blocks", blocks, 1, MOST_SLOTS / block_tokens)?;
        Ok(Self {
            id: NEXT_ID.fetch_add(1, Relaxed),
            capacity: blocks,
            block_tokens,
            policy,
            blocks: Blocks::new(blocks, block_tokens, policy),
            counts: Statistics::default(),
        })
    }

    /// How many of the prompt's tokens [`acquire`](Self::acquire) would find: some whole blocks.
    pub fn look_up(&self, prompt: Prompt) -> usize {
        self.blocks
            .tree
            .path(&prompt.salt.into(), prompt.wanted())
            .count()
            * self.block_tokens
    }

    /// Starts a sequence with as much of the prompt as is cached, and pins those blocks.
    pub fn acquire(&mut self, prompt: Prompt) -> Sequence {
        let salt = prompt.salt.into();
        let path: Vec<_> = self.blocks.tree.path(&salt, prompt.wanted()).collect();
        for &block in &path {
            self.blocks.enter(block);
            self.blocks.pin(block);
            self.blocks.evictor.count_reuse(block);
        }
        let found = path.len() * self.block_tokens;
        self.counts.prompts += 1;
        self.counts.prompt_tokens += prompt.tokens.len() as u64;
        self.counts.hit_tokens += found as u64;
        Sequence {
            cache: self.id,
            block_tokens: self.block_tokens,
            salt,
            tokens: prompt.tokens[..found].to_vec(),
            committed: found,
            table: path.clone(),
            path,
            source: None,
        }
    }

    /// Appends `tokens` and gives each a slot, evicting what it must. If there is no room for all, it
    /// is [`CacheError::Full`].
    ///
    /// After a [`fork`](Self::fork) it may give a copy. [Enqueue](Self::copy_blocks) that before the
    /// model next runs, unless the sequence has been released by then.
    pub fn allocate(
        &mut self,
        sequence: &mut Sequence,
        tokens: &[u32],
    ) -> Result<Option<BlockCopy>> {
        self.check_owner(sequence)?;
        let writes_to_last =
            !tokens.is_empty() && !sequence.len().is_multiple_of(self.block_tokens);
        // A cached block is full, so only a fork's last block can be shared and have room.
        let is_shared = writes_to_last
            && self
                .blocks
                .is_shared(sequence.table[sequence.table.len() - 1]);
        let added =
            (sequence.len() + tokens.len()).div_ceil(self.block_tokens) - sequence.table.len();
        let (needed, available) = (added + usize::from(is_shared), self.blocks.available());
        if needed > available {
            return Err(CacheError::Full { needed, available });
        }

        let copy = is_shared.then(|| {
            let (last, to) = (sequence.table.len() - 1, self.blocks.take());
            let from = std::mem::replace(&mut sequence.table[last], to);
            self.blocks.pin(from);
            self.blocks.leave(from);
            sequence.source = Some(from);
            BlockCopy {
                from: from as i32,
                to: to as i32,
            }
        });
        sequence
            .table
            .extend((0..added).map(|_| self.blocks.take()));
        sequence.tokens.extend(tokens);
        Ok(copy)
    }

    /// Declares that all of the sequence's slots are written, or will be before any later work reads
    /// them. From now on other prompts can find its full blocks.
    pub fn commit(&mut self, sequence: &mut Sequence) -> Result<()> {
        self.check_owner(sequence)?;
        self.drop_source(sequence);
        let full = sequence
            .tokens
            .chunks_exact(self.block_tokens)
            .zip(&sequence.table);
        for (tokens, &block) in full.skip(sequence.path.len()) {
            let parent = match sequence.path.last() {
                Some(&parent) => Parent::Block(parent),
                None => Parent::Salt(sequence.salt.clone()),
            };
            let cached = self.blocks.publish(block, parent, tokens);
            self.blocks.pin(cached);
            sequence.path.push(cached);
        }
        sequence.committed = sequence.len();
        Ok(())
    }

    /// Keeps the first `len` tokens, as when drafts are rejected. Committed ones cannot be dropped.
    pub fn truncate(&mut self, sequence: &mut Sequence, len: usize) -> Result<()> {
        self.check_owner(sequence)?;
        within(
            "the tokens to keep",
            len,
            sequence.committed,
            sequence.len(),
        )?;
        sequence.tokens.truncate(len);
        for block in sequence
            .table
            .drain(len.div_ceil(self.block_tokens)..)
            .rev()
        {
            self.blocks.leave(block);
        }
        Ok(())
    }

    /// Another sequence with the same tokens, all of which must be committed. It takes no block: the
    /// first of the two to append to a shared one gets a copy.
    ///
    /// ```
    /// # use warpkit_llm::cache::*;
    /// let mut cache = PrefixCache::new(100, 4, Eviction::Lru)?;
    /// let mut first = cache.acquire(Prompt::new(&[]));
    /// cache.allocate(&mut first, &[1, 2])?;
    /// cache.commit(&mut first)?;
    /// let mut second = cache.fork(&first)?;
    /// assert_eq!(cache.allocate(&mut second, &[3])?, Some(BlockCopy { from: 0, to: 1 }));
    /// assert_eq!(cache.allocate(&mut first, &[4])?, None);
    /// # Ok::<(), CacheError>(())
    /// ```
    pub fn fork(&mut self, sequence: &Sequence) -> Result<Sequence> {
        self.check_owner(sequence)?;
        if sequence.committed < sequence.len() || sequence.source.is_some() {
            return Err(CacheError::Uncommitted);
        }
        sequence
            .table
            .iter()
            .for_each(|&block| self.blocks.enter(block));
        sequence
            .path
            .iter()
            .for_each(|&block| self.blocks.pin(block));
        Ok(Sequence {
            salt: sequence.salt.clone(),
            tokens: sequence.tokens.clone(),
            table: sequence.table.clone(),
            path: sequence.path.clone(),
            ..*sequence
        })
    }

    /// Unpins the sequence's blocks, and leaves it empty. Those that are cached stay so until evicted.
    pub fn release(&mut self, sequence: &mut Sequence) -> Result<()> {
        self.check_owner(sequence)?;
        self.drop_source(sequence);
        sequence.committed = 0;
        self.truncate(sequence, 0)?;
        // Tail first, so that a block is evicted before its parent.
        for block in sequence.path.drain(..).rev() {
            self.blocks.unpin(block);
        }
        Ok(())
    }

    /// Evicts up to `blocks` blocks now, and gives how many it could.
    pub fn evict(&mut self, blocks: usize) -> usize {
        (0..blocks).take_while(|_| self.blocks.evict()).count()
    }

    /// Forgets every block and the statistics, as when the model's weights change. No block may be pinned.
    pub fn reset(&mut self) -> Result<()> {
        if self.blocks.available() < self.capacity {
            return Err(CacheError::InUse);
        }
        self.blocks = Blocks::new(self.capacity, self.block_tokens, self.policy);
        self.counts = Statistics::default();
        Ok(())
    }

    /// The state of the blocks, and the counts of hits and evictions.
    pub fn statistics(&self) -> Statistics {
        Statistics {
            pinned_blocks: self.capacity - self.blocks.available(),
            evictable_blocks: self.blocks.evictor.len(),
            free_blocks: self.blocks.free(),
            evictions: self.blocks.evictions,
            ..self.counts
        }
    }

    fn check_owner(&self, sequence: &Sequence) -> Result<()> {
        (sequence.cache == self.id)
            .then_some(())
            .ok_or(CacheError::ForeignSequence)
    }

    fn drop_source(&mut self, sequence: &mut Sequence) {
        if let Some(source) = sequence.source.take() {
            self.blocks.unpin(source);
        }
    }
}

impl std::fmt::Debug for PrefixCache {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.debug_struct("PrefixCache")
            .field("block_tokens", &self.block_tokens)
            .field("policy", &self.policy)
            .field("statistics", &self.statistics())
            .finish()
    }
}
