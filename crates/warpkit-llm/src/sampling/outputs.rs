//! What a step gives besides its tokens.

use crate::check;
use warpkit::{Result, prelude::*};

/// What became of a row. Any but the first leaves it the token -1, and the other rows as they would be.
/// See [`Sampler`](crate::Sampler) for an example.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Value)]
#[non_exhaustive]
#[repr(u8)]
pub enum Status {
    /// It has a token.
    Sampled = 0,
    /// Every token is masked, or has the logit -inf.
    Dead = 1,
    /// A token that is not masked has the logit NaN or +inf, after any bias and penalties.
    Poisoned = 2,
    /// A setting is outside its range, a token of the bias or the history is past the vocabulary or
    /// has two biases, or the lengths of the history do not fit.
    InvalidSetting = 3,
}

/// Where log-probabilities go, and of which distribution they are. A row with no token gets the
/// log-probability NaN and the rank 0. See
/// [`sample_with_logprobs`](crate::Sampler::sample_with_logprobs) for an example.
#[derive(Debug)]
#[must_use]
pub struct Logprobs<'a> {
    pub(super) is_raw: bool,
    pub(super) logprobs: SliceMut<'a, f32>,
    pub(super) ranks: SliceMut<'a, u32>,
    pub(super) top: Option<(usize, SliceMut<'a, i32>, SliceMut<'a, f32>)>,
}

impl<'a> Logprobs<'a> {
    /// Each token's log-probability and rank, from 1, under the softmax of the logits as they were
    /// given. If those hold NaN or +inf under the mask, they are NaN and 0.
    pub fn raw(
        logprobs: impl Into<SliceMut<'a, f32>>,
        ranks: impl Into<SliceMut<'a, u32>>,
    ) -> Self {
        Self {
            is_raw: true,
            logprobs: logprobs.into(),
            ranks: ranks.into(),
            top: None,
        }
    }

    /// Each token's log-probability and rank, from 1, in the distribution that it was drawn from. A
    /// greedy row's has one token.
    pub fn processed(
        logprobs: impl Into<SliceMut<'a, f32>>,
        ranks: impl Into<SliceMut<'a, u32>>,
    ) -> Self {
        Self {
            is_raw: false,
            ..Self::raw(logprobs, ranks)
        }
    }

    /// Also the best `count` tokens of each row, up to 32, best first. Where there are fewer, the
    /// rest are -1 with -inf.
    pub fn top(
        self,
        count: usize,
        tokens: impl Into<SliceMut<'a, i32>>,
        logprobs: impl Into<SliceMut<'a, f32>>,
    ) -> Self {
        Self {
            top: Some((count, tokens.into(), logprobs.into())),
            ..self
        }
    }

    pub(super) fn check(&self, rows: usize) -> Result<()> {
        check::equal("log-probabilities", self.logprobs.len(), rows)?;
        check::equal("ranks", self.ranks.len(), rows)?;
        let Some((count, tokens, logprobs)) = &self.top else {
            return Ok(());
        };
        check::within("top tokens in a row", *count, 0, warp::SIZE)?;
        check::equal("top tokens", tokens.len(), rows * count)?;
        check::equal("top log-probabilities", logprobs.len(), rows * count)
    }
}

/// Where the results of [`verify`](crate::Sampler::verify) go. See that for an example.
#[derive(Debug)]
#[must_use]
pub struct Verified<'a> {
    pub(super) tokens: SliceMut<'a, i32>,
    pub(super) counts: SliceMut<'a, u32>,
    pub(super) statuses: SliceMut<'a, Status>,
}

impl<'a> Verified<'a> {
    /// Each request gets one more of `tokens` than it has drafts: those that were accepted, the
    /// correction or bonus token, and then -1. Its count is of those before the -1, and is zero only
    /// if it is flagged.
    pub fn new(
        tokens: impl Into<SliceMut<'a, i32>>,
        counts: impl Into<SliceMut<'a, u32>>,
        statuses: impl Into<SliceMut<'a, Status>>,
    ) -> Self {
        Self {
            tokens: tokens.into(),
            counts: counts.into(),
            statuses: statuses.into(),
        }
    }
}
