//! What a request holds of the cache, and the tables that attention kernels take.

use super::{
    Block,
    error::{Result, within},
};
use std::sync::Arc;

/// The tokens to look for.
///
/// ```
/// # use warpkit_llm::cache::*;
/// let prompt = Prompt::new(&[5, 8, 13]).salt("tenant 7").leave_one_token();
/// assert_eq!(PrefixCache::new(100, 16, Eviction::Lru)?.look_up(prompt), 0);
/// # Ok::<(), CacheError>(())
/// ```
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Prompt<'a> {
    pub(super) tokens: &'a [u32],
    pub(super) salt: &'a [u8],
    leaves_one_token: bool,
}

impl<'a> Prompt<'a> {
    /// These tokens, with an empty salt.
    pub fn new(tokens: &'a [u32]) -> Self {
        Self {
            tokens,
            salt: &[],
            leaves_one_token: false,
        }
    }

    /// Shares blocks only among prompts with this salt. Put in it the tenant, and whatever beside the
    /// tokens changes their keys and values, such as an adapter or an image.
    pub fn salt(self, salt: &'a (impl AsRef<[u8]> + ?Sized)) -> Self {
        Self {
            salt: salt.as_ref(),
            ..self
        }
    }

    /// Caps the hit so that the model still computes the last token, whose logits it needs.
    pub fn leave_one_token(self) -> Self {
        Self {
            leaves_one_token: true,
            ..self
        }
    }

    /// The tokens that a hit may cover.
    pub(super) fn wanted(self) -> &'a [u32] {
        &self.tokens[..self
            .tokens
            .len()
            .saturating_sub(self.leaves_one_token.into())]
    }
}

/// A request's tokens, and the blocks that hold their keys and values. Those stay pinned until it is
/// [released](super::PrefixCache::release): dropping it does not do that.
#[derive(Debug)]
#[must_use = "its blocks stay pinned until it is released"]
pub struct Sequence {
    pub(super) cache: u64,
    pub(super) block_tokens: usize,
    pub(super) salt: Arc<[u8]>,
    pub(super) tokens: Vec<u32>,
    pub(super) committed: usize,
    pub(super) table: Vec<Block>,
    /// The cached blocks for its full, committed ones, each with a pin of its own. One differs from
    /// the table's where another sequence committed the same tokens first.
    pub(super) path: Vec<Block>,
    /// A block that it is to be copied from, pinned so that no other copy of the batch lands there.
    pub(super) source: Option<Block>,
}

impl Sequence {
    /// The tokens that have a slot.
    pub fn tokens(&self) -> &[u32] {
        &self.tokens
    }

    /// The number of [`tokens`](Self::tokens).
    pub fn len(&self) -> usize {
        self.tokens.len()
    }

    /// Whether it has no tokens.
    pub fn is_empty(&self) -> bool {
        self.tokens.is_empty()
    }

    /// How many of the tokens were found in the cache or have been committed.
    pub fn committed(&self) -> usize {
        self.committed
    }

    /// Its blocks, in order. An entry changes only when a [`BlockCopy`](super::BlockCopy) says so.
    pub fn block_table(&self) -> impl ExactSizeIterator<Item = i32> {
        self.table.iter().map(|&block| block as i32)
    }

    /// Where the keys and values of each uncommitted token go: its block times the tokens in a block,
    /// plus its offset there.
    pub fn slot_mapping(&self) -> impl ExactSizeIterator<Item = i32> {
        let size = self.block_tokens;
        (self.committed..self.len())
            .map(move |at| (self.table[at / size] as usize * size + at % size) as i32)
    }
}

/// The block tables of a batch, as rows of `width` that are padded with zeros. A longer one is an error.
///
/// ```
/// # use warpkit_llm::cache::*;
/// let mut cache = PrefixCache::new(100, 2, Eviction::Lru)?;
/// let mut batch = [cache.acquire(Prompt::new(&[])), cache.acquire(Prompt::new(&[]))];
/// cache.allocate(&mut batch[0], &[7])?;
/// cache.allocate(&mut batch[1], &[7, 8, 9])?;
/// assert_eq!(block_tables(&batch, 3)?, [0, 0, 0, 1, 2, 0]);
/// assert!(batch.iter().flat_map(Sequence::slot_mapping).eq([0, 2, 3, 4]));
/// # Ok::<(), CacheError>(())
/// ```
pub fn block_tables<'a>(
    batch: impl IntoIterator<Item = &'a Sequence>,
    width: usize,
) -> Result<Vec<i32>> {
    let mut rows = Vec::new();
    for sequence in batch {
        within("the blocks in a row", sequence.table.len(), 0, width)?;
        rows.extend(
            sequence
                .block_table()
                .chain(std::iter::repeat(0))
                .take(width),
        );
    }
    Ok(rows)
}
