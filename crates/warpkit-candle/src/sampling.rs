//! Sampling a token from each row of logits.

use crate::backend::Job;
use candle_core::{DType, Result, Shape, Tensor};
use warpkit_dynamic::{self as dynamic, Array};
use warpkit_llm::Order;

/// A number for all rows, or a `&Tensor` with one for each. A replayed graph reads a tensor afresh,
/// and keeps a number as it was. See [`sample`] for an example.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Setting<'a, T> {
    /// One value for all rows.
    All(T),
    /// A value for each row, on the device of the logits. A count or a seed has an integer dtype.
    Each(&'a Tensor),
}

impl<'a, T> From<&'a Tensor> for Setting<'a, T> {
    fn from(values: &'a Tensor) -> Self {
        Self::Each(values)
    }
}

macro_rules! from_numbers {
    ($($ty:ty),*) => {$(
        impl From<$ty> for Setting<'_, $ty> {
            fn from(value: $ty) -> Self {
                Self::All(value)
            }
        }
    )*};
}
from_numbers!(u32, u64, f32);

macro_rules! setters {
    ($($(#[$doc:meta])* $name:ident: $ty:ty;)*) => {$(
        $(#[$doc])*
        pub fn $name(self, value: impl Into<Setting<'a, $ty>>) -> Self {
            Self { $name: value.into(), ..self }
        }
    )*};
}

/// How to draw. What is not set is off, and each setting is that of [`warpkit_llm::Batch`]. See
/// [`sample`] for an example.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Sampling<'a> {
    order: Order,
    seed: Setting<'a, u64>,
    position: Setting<'a, u64>,
    temperature: Setting<'a, f32>,
    top_k: Setting<'a, u32>,
    top_p: Setting<'a, f32>,
    min_p: Setting<'a, f32>,
    mask: Option<&'a Tensor>,
    bias: Option<(&'a Tensor, &'a Tensor)>,
    history: Option<History<'a>>,
}

impl<'a> Sampling<'a> {
    /// A row's random numbers come from its seed and its position, so raise that for each token.
    /// Given one seed for all, each row adds its index to it.
    pub fn new(seed: impl Into<Setting<'a, u64>>, position: impl Into<Setting<'a, u64>>) -> Self {
        Self {
            order: Order::default(),
            seed: seed.into(),
            position: position.into(),
            temperature: Setting::All(1.0),
            top_k: Setting::All(0),
            top_p: Setting::All(1.0),
            min_p: Setting::All(0.0),
            mask: None,
            bias: None,
            history: None,
        }
    }

    setters! {
        /// What divides the logits. Zero takes the best token.
        temperature: f32;
        /// Keeps this many of the best tokens. Zero keeps all.
        top_k: u32;
        /// Keeps the fewest of the best tokens whose probabilities reach this.
        top_p: f32;
        /// Keeps the tokens whose probability is at least this share of the best one's.
        min_p: f32;
    }

    /// The order in which temperature and the filters apply.
    pub fn order(self, order: Order) -> Self {
        Self { order, ..self }
    }

    /// A row of `U32` words for each row of logits: bit `v % 32` of word `v / 32` allows token `v`.
    pub fn mask(self, words: &'a Tensor) -> Self {
        Self {
            mask: Some(words),
            ..self
        }
    }

    /// A row of distinct tokens for each row of logits, and what to add to their logits. A negative
    /// token, or `u32::MAX`, is padding.
    pub fn bias(self, tokens: &'a Tensor, biases: &'a Tensor) -> Self {
        Self {
            bias: Some((tokens, biases)),
            ..self
        }
    }

    /// Penalties for tokens that have come before.
    pub fn history(self, history: History<'a>) -> Self {
        Self {
            history: Some(history),
            ..self
        }
    }

    /// The same settings, with what `view` gives for each tensor.
    fn dynamic<'b>(&self, view: &dyn Fn(&Tensor) -> &'b Array<'b>) -> dynamic::Sampling<'b> {
        macro_rules! viewed {
            ($setting:expr) => {
                match $setting {
                    Setting::All(value) => dynamic::Setting::All(value),
                    Setting::Each(values) => dynamic::Setting::Each(view(values)),
                }
            };
        }
        dynamic::Sampling {
            order: self.order,
            seed: viewed!(self.seed),
            position: viewed!(self.position),
            temperature: viewed!(self.temperature),
            top_k: viewed!(self.top_k),
            top_p: viewed!(self.top_p),
            min_p: viewed!(self.min_p),
            mask: self.mask.map(view),
            bias: (self.bias).map(|(tokens, biases)| (view(tokens), view(biases))),
            history: self.history.map(|history| dynamic::History {
                tokens: view(history.tokens),
                prompt_lens: viewed!(history.prompt_lens),
                lens: viewed!(history.lens),
                repetition_penalty: viewed!(history.repetition_penalty),
                frequency_penalty: viewed!(history.frequency_penalty),
                presence_penalty: viewed!(history.presence_penalty),
            }),
        }
    }

    fn tensors(&self) -> Vec<&'a Tensor> {
        let mut tensors = vec![
            self.seed.tensor(),
            self.position.tensor(),
            self.top_k.tensor(),
            self.mask,
        ];
        tensors.extend([self.temperature, self.top_p, self.min_p].map(Setting::tensor));
        tensors.extend(<[_; 2]>::from(self.bias.unzip()));
        if let Some(it) = self.history {
            tensors.extend([Some(it.tokens), it.prompt_lens.tensor(), it.lens.tensor()]);
            let penalties = [
                it.repetition_penalty,
                it.frequency_penalty,
                it.presence_penalty,
            ];
            tensors.extend(penalties.map(Setting::tensor));
        }
        tensors.into_iter().flatten().collect()
    }
}

impl<'a, T> Setting<'a, T> {
    fn tensor(self) -> Option<&'a Tensor> {
        match self {
            Self::All(_) => None,
            Self::Each(values) => Some(values),
        }
    }
}

/// The tokens that have come before in each row, and the penalties for them.
///
/// ```
/// use candle_core::{Device, Tensor};
/// use warpkit_candle::{History, Sampling, sample};
///
/// let (logits, past) = (Tensor::new(&[4f32, 3.0], &Device::Cpu)?, Tensor::new(&[0u32], &Device::Cpu)?);
/// let history = History::new(&past, 0, 1).repetition_penalty(2.0);
/// let (token, _) = sample(&logits, &Sampling::new(0, 0).temperature(0.0).history(history))?;
/// assert_eq!(token.to_scalar::<u32>()?, 1);
/// # candle_core::Result::Ok(())
/// ```
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct History<'a> {
    tokens: &'a Tensor,
    prompt_lens: Setting<'a, u32>,
    lens: Setting<'a, u32>,
    repetition_penalty: Setting<'a, f32>,
    frequency_penalty: Setting<'a, f32>,
    presence_penalty: Setting<'a, f32>,
}

impl<'a> History<'a> {
    /// The first `lens` tokens of each row are its prompt, of `prompt_lens`, and then its output.
    pub fn new(
        tokens: &'a Tensor,
        prompt_lens: impl Into<Setting<'a, u32>>,
        lens: impl Into<Setting<'a, u32>>,
    ) -> Self {
        Self {
            tokens,
            prompt_lens: prompt_lens.into(),
            lens: lens.into(),
            repetition_penalty: Setting::All(1.0),
            frequency_penalty: Setting::All(0.0),
            presence_penalty: Setting::All(0.0),
        }
    }

    setters! {
        /// Divides the positive logits of tokens in the prompt or the output, and multiplies the negative ones.
        repetition_penalty: f32;
        /// Comes off a logit once for each use of its token in the output.
        frequency_penalty: f32;
        /// Comes off a logit if its token is in the output.
        presence_penalty: f32;
    }
}

/// Draws a token from a vector of `F32`, `BF16` or `F16` logits, or from each row of a matrix.
///
/// It gives the `U32` tokens, and a `U8` [`Status`](crate::Status) for each. A row that cannot be
/// sampled, as for a NaN or a setting out of range, gets the token `u32::MAX` and changes no other.
///
/// ```
/// use candle_core::{Device, Tensor};
/// use warpkit_candle::{Sampling, Status, sample};
///
/// let logits = Tensor::new(&[[1f32, 3.0, 2.0], [9.0, 0.0, 0.0]], &Device::Cpu)?;
/// let temperatures = Tensor::new(&[0f32, 0.8], &Device::Cpu)?;
/// let (tokens, statuses) = sample(&logits, &Sampling::new(42, 0).temperature(&temperatures).top_p(0.9))?;
/// assert_eq!(tokens.to_vec1::<u32>()?, [1, 0]);
/// assert_eq!(statuses.to_vec1::<u8>()?, [Status::Sampled as u8; 2]);
/// # candle_core::Result::Ok(())
/// ```
pub fn sample(logits: &Tensor, sampling: &Sampling) -> Result<(Tensor, Tensor)> {
    let inputs = [vec![logits], sampling.tensors()].concat();
    let job = Job {
        name: "sample",
        outputs: [DType::U32, DType::U8],
        shape: &Shape::from(&logits.dims()[..logits.rank().saturating_sub(1)]),
        work: &|arrays, [tokens, statuses]| {
            let view = |tensor: &Tensor| {
                let at = inputs.iter().position(|input| input.id() == tensor.id());
                &arrays[at.expect("every tensor is an input")]
            };
            dynamic::sample(&arrays[0], &sampling.dynamic(&view), tokens, Some(statuses))
        },
    };
    job.run(&inputs).map(Into::into)
}
