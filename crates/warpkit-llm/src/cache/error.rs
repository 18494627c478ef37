//! Why the cache refuses a call.

/// Why a [`PrefixCache`](super::PrefixCache) refused a call, which then changed nothing.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum CacheError {
    /// Sequences pin too many blocks. Releasing one makes room.
    #[error("{needed} blocks are needed, but only {available} are free or can be evicted")]
    #[non_exhaustive]
    Full {
        /// What the call needed.
        needed: usize,
        /// What no sequence pins.
        available: usize,
    },
    /// A count is not among those that the call accepts.
    #[error("{what} must be from {least} to {most}, not {given}")]
    #[non_exhaustive]
    OutOfRange {
        /// What was counted.
        what: &'static str,
        /// The count.
        given: usize,
        /// The least that is accepted.
        least: usize,
        /// The most that is accepted.
        most: usize,
    },
    /// A sequence cannot be forked while some of its slots are unwritten.
    #[error("the sequence has tokens that are not committed, so it cannot be forked")]
    Uncommitted,
    /// The cache cannot be reset while sequences hold its blocks.
    #[error("sequences still hold blocks: release them before a reset")]
    InUse,
    /// The sequence came from another cache.
    #[error("the sequence belongs to another cache")]
    ForeignSequence,
    /// The memory cannot be divided into the blocks.
    #[error("{items} items do not make {planes} planes of {blocks} equal blocks")]
    #[non_exhaustive]
    UnevenMemory {
        /// The length of the memory.
        items: usize,
        /// The planes that it was said to have.
        planes: usize,
        /// The blocks of the cache.
        blocks: usize,
    },
    /// The device refused the work.
    #[error(transparent)]
    Device(#[from] warpkit::Error),
}

pub(super) type Result<T> = std::result::Result<T, CacheError>;

pub(super) fn within(what: &'static str, given: usize, least: usize, most: usize) -> Result<()> {
    let error = CacheError::OutOfRange {
        what,
        given,
        least,
        most,
    };
    (least..=most).contains(&given).then_some(()).ok_or(error)
}
