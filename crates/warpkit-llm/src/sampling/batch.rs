//! The inputs of a step.

use crate::{
    Logit, check,
    matrix::{Logits, Matrix, nothing},
};
use std::fmt;
use warpkit::{Result, prelude::*, view::BufferView};

const MOST_TOKENS: usize = 1 << 20;
const MOST_ROWS: usize = 1 << 26;

/// The logits of a step, and each request's settings. All are in device memory, which a replayed
/// graph reads afresh, and none is changed. A setting that is not given is off.
///
/// ```
/// use warpkit::prelude::*;
/// use warpkit_llm::{Batch, Sampler};
///
/// let device = Device::auto()?;
/// let logits = device.upload(&[1.0, 3.0, 2.0, 1.0, 3.0, 2.0].map(bf16::from_f32))?;
/// let (seeds, positions) = (device.upload(&[7, 8])?, device.upload(&[0, 0])?);
/// let (temperature, top_p) = (device.upload(&[0.0, 0.8])?, device.upload(&[1.0, 0.5])?);
/// let mask = device.upload(&[0b111, 0b101])?;
/// let batch = Batch::new(logits.view([2, 3])?, &seeds, &positions)?
///     .temperature(&temperature)?
///     .top_p(&top_p)?
///     .mask(mask.view([2, 1])?)?;
///
/// let (mut tokens, mut statuses) = (device.zeros(2)?, device.zeros(2)?);
/// Sampler::default().sample(&batch, &mut tokens, &mut statuses)?;
/// assert_eq!(tokens.to_vec()?, [1, 2]);
/// # warpkit::Result::<()>::Ok(())
/// ```
#[derive(Clone, Copy)]
#[must_use]
pub struct Batch<'a> {
    pub(super) logits: Logits<'a>,
    pub(super) seeds: Slice<'a, u64>,
    pub(super) positions: Slice<'a, u64>,
    pub(super) temperature: Slice<'a, f32>,
    pub(super) top_k: Slice<'a, u32>,
    pub(super) top_p: Slice<'a, f32>,
    pub(super) min_p: Slice<'a, f32>,
    pub(super) mask: Matrix<'a, u32>,
    pub(super) biased: Matrix<'a, i32>,
    pub(super) biases: Matrix<'a, f32>,
    pub(super) history: Matrix<'a, i32>,
    pub(super) prompt_lens: Slice<'a, u32>,
    pub(super) lens: Slice<'a, u32>,
    /// Repetition, frequency and presence.
    pub(super) penalties: [Slice<'a, f32>; 3],
}

macro_rules! columns {
    ($($(#[$doc:meta])* $name:ident: $ty:ty => $($field:ident)? $([$penalty:literal])?;)*) => {$(
        $(#[$doc])*
        pub fn $name(mut self, values: impl Into<Slice<'a, $ty>>) -> Result<Self> {
            self$(.$field)?$(.penalties[$penalty])? = self.column(stringify!($name), values.into())?;
            Ok(self)
        }
    )*};
}

impl<'a> Batch<'a> {
    /// A row of logits for each request, with any stride between rows and 1 to 2^20 tokens in each.
    /// A row's random numbers come from its seed and its position, so raise that for each token.
    ///
    /// Work goes to the stream of the logits.
    pub fn new<T: Logit>(
        logits: BufferView<'a, T, 2>,
        seeds: impl Into<Slice<'a, u64>>,
        positions: impl Into<Slice<'a, u64>>,
    ) -> Result<Self> {
        let (logits, seeds, positions) = (Logits::new(logits)?, seeds.into(), positions.into());
        check::within("tokens in the vocabulary", logits.width(), 1, MOST_TOKENS)?;
        check::within("rows of logits", logits.rows(), 0, MOST_ROWS)?;
        check::equal("positions", positions.len(), seeds.len())?;
        let stream = logits.stream();
        Ok(Self {
            logits,
            seeds,
            positions,
            temperature: nothing(stream),
            top_k: nothing(stream),
            top_p: nothing(stream),
            min_p: nothing(stream),
            mask: Matrix::absent(stream),
            biased: Matrix::absent(stream),
            biases: Matrix::absent(stream),
            history: Matrix::absent(stream),
            prompt_lens: nothing(stream),
            lens: nothing(stream),
            penalties: [nothing(stream); 3],
        })
    }

    columns! {
        /// What divides the logits: finite, and not negative. Zero takes the best token. The default is 1.
        temperature: f32 => temperature;
        /// Keeps this many of the best tokens. Zero, or at least the vocabulary, keeps all.
        top_k: u32 => top_k;
        /// Keeps the fewest of the best tokens whose probabilities reach this, from 0 to 1, and at least one.
        top_p: f32 => top_p;
        /// Keeps the tokens whose probability is at least this share of the best one's, from 0 to 1.
        min_p: f32 => min_p;
        /// Divides the positive logits of tokens in the [history](Self::history), and multiplies the
        /// negative ones. It is positive, and 1 is off.
        repetition_penalty: f32 => [0];
        /// Comes off a logit once for each use of its token in the [history](Self::history) after the prompt.
        frequency_penalty: f32 => [1];
        /// Comes off a logit if its token is in the [history](Self::history) after the prompt.
        presence_penalty: f32 => [2];
    }

    /// A grammar's mask for each row of logits: token `v` is allowed if bit `v % 32` of word `v / 32`
    /// is set. The logits of the others may be anything.
    pub fn mask(mut self, words: BufferView<'a, u32, 2>) -> Result<Self> {
        let ([rows, width], needed) = (words.shape(), self.logits.width().div_ceil(32));
        check::equal("rows of the mask", rows, self.logits.rows())?;
        check::equal("words in a row of the mask", width.min(needed), needed)?;
        self.mask = Matrix::new(words)?;
        Ok(self)
    }

    /// A row of distinct tokens for each request, and what to add to their logits before any penalty.
    /// A negative token is padding, and a bias of -inf bans its token. See
    /// [`history`](Self::history) for an example.
    pub fn bias(
        mut self,
        tokens: BufferView<'a, i32, 2>,
        biases: BufferView<'a, f32, 2>,
    ) -> Result<Self> {
        check::equal("rows of biased tokens", tokens.shape()[0], self.requests())?;
        check::equal("rows of biases", biases.shape()[0], self.requests())?;
        check::equal("biases in a row", biases.shape()[1], tokens.shape()[1])?;
        (self.biased, self.biases) = (Matrix::new(tokens)?, Matrix::new(biases)?);
        Ok(self)
    }

    /// The tokens that penalties count. Each request has a row, whose first `lens` tokens are its
    /// prompt and then its output. A negative token is skipped.
    ///
    /// ```
    /// use warpkit::prelude::*;
    /// use warpkit_llm::{Batch, Sampler};
    ///
    /// let device = Device::auto()?;
    /// let (logits, zero) = (device.upload(&[4.0f32, 3.0, 2.0, 1.0])?, device.zeros(1)?);
    /// let (greedy, two) = (device.upload(&[0.0])?, device.upload(&[2.0])?);
    /// let (past, prompt_len, len) = (device.upload(&[2, 1, -1])?, device.upload(&[1])?, device.upload(&[2])?);
    /// let (banned, ban) = (device.upload(&[0])?, device.upload(&[f32::NEG_INFINITY])?);
    /// let batch = Batch::new(logits.view([1, 4])?, &zero, &zero)?
    ///     .temperature(&greedy)?
    ///     .bias(banned.view([1, 1])?, ban.view([1, 1])?)?
    ///     .history(past.view([1, 3])?, &prompt_len, &len)?
    ///     .presence_penalty(&two)?;
    ///
    /// let (mut tokens, mut statuses) = (device.zeros(1)?, device.zeros(1)?);
    /// Sampler::default().sample(&batch, &mut tokens, &mut statuses)?;
    /// assert_eq!(tokens.to_vec()?, [2]);
    /// # warpkit::Result::<()>::Ok(())
    /// ```
    pub fn history(
        mut self,
        tokens: BufferView<'a, i32, 2>,
        prompt_lens: impl Into<Slice<'a, u32>>,
        lens: impl Into<Slice<'a, u32>>,
    ) -> Result<Self> {
        check::equal("rows of the history", tokens.shape()[0], self.requests())?;
        check::within(
            "tokens in a row of the history",
            tokens.shape()[1],
            0,
            1 << 30,
        )?;
        self.history = Matrix::new(tokens)?;
        self.prompt_lens = self.column("prompt_lens", prompt_lens.into())?;
        self.lens = self.column("lens", lens.into())?;
        Ok(self)
    }

    pub(super) fn requests(&self) -> usize {
        self.seeds.len()
    }

    pub(super) fn has_penalties(&self) -> bool {
        self.penalties.iter().any(|it| !it.is_empty())
    }

    pub(super) fn has_edits(&self) -> bool {
        self.biased.rows.width > 0 || self.has_penalties()
    }

    fn column<T: Item>(&self, name: &'static str, values: Slice<'a, T>) -> Result<Slice<'a, T>> {
        check::equal(name, values.len(), self.requests()).map(|()| values)
    }
}

impl fmt::Debug for Batch<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Batch")
            .field("requests", &self.requests())
            .field("rows", &self.logits.rows())
            .field("vocabulary", &self.logits.width())
            .finish_non_exhaustive()
    }
}
