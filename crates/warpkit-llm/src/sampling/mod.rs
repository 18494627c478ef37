//! Sampling tokens, and verifying drafts.

mod batch;
mod cpu;
mod edits;
mod gpu;
mod outputs;
mod rules;

pub use batch::Batch;
pub use gpu::Policy;
pub use outputs::{Logprobs, Status, Verified};

use crate::{
    check,
    matrix::{Matrix, nowhere},
    scratch::Scratch,
};
use edits::EditRows;
use gpu::Gpu;
use rules::{Common, Outcome};
use std::fmt;
use warpkit::{DeviceKind, Result, prelude::*, view::BufferView};

/// The order in which temperature and the filters apply. See [`Sampler`] for an example.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Value)]
#[non_exhaustive]
pub enum Order {
    /// Temperature, min-p, top-k, and then top-p of what is left, as in vLLM.
    #[default]
    TopKFirst,
    /// Temperature, and then what top-k, top-p and min-p each keep of the whole row, as in SGLang.
    Joint,
    /// Top-k, top-p of what is left, min-p, and then temperature, as in llama.cpp.
    TemperatureLast,
}

/// Draws a token from each row of a [`Batch`]. No call waits, and each can be captured in a graph.
///
/// A token depends only on its row's logits, settings, seed and position: not on the row's place,
/// the rest of the batch or the device. The sampler keeps its scratch, so a call allocates only if
/// it is larger than all before it.
///
/// ```
/// use warpkit::prelude::*;
/// use warpkit_llm::{Batch, Order, Sampler, Status};
///
/// let device = Device::auto()?;
/// let logits = device.upload(&[0.4, 0.3, 0.2, 0.1, 0.0, 0.0, 0.0, 0.0].map(f32::ln))?;
/// let (seeds, positions) = (device.upload(&[7, 7])?, device.upload(&[0, 0])?);
/// let (top_k, top_p) = (device.upload(&[2, 2])?, device.upload(&[0.5, 0.5])?);
/// let batch = Batch::new(logits.view([2, 4])?, &seeds, &positions)?.top_k(&top_k)?.top_p(&top_p)?;
///
/// let (mut tokens, mut statuses) = (device.zeros(2)?, device.zeros(2)?);
/// Sampler::new(Order::TopKFirst).sample(&batch, &mut tokens, &mut statuses)?;
/// assert_eq!(tokens.to_vec()?, [0, -1]);
/// assert_eq!(statuses.to_vec()?, [Status::Sampled, Status::Dead]);
/// # warpkit::Result::<()>::Ok(())
/// ```
#[derive(Default)]
pub struct Sampler {
    order: Order,
    overrides: Overrides,
    memory: gpu::Memory,
    outcomes: Scratch<Outcome>,
}

/// What tests put in the place of a sampler's own choices.
#[derive(Clone, Copy, Debug, Default)]
pub struct Overrides {
    /// The shape of every launch.
    pub policy: Option<Policy>,
    /// Every random number.
    pub draw: Option<u64>,
}

/// The checked inputs of one call.
#[derive(Clone, Copy)]
struct Call<'a> {
    batch: &'a Batch<'a>,
    drafts: Matrix<'a, i32>,
    probabilities: Matrix<'a, f32>,
    common: Common,
}

impl Call<'_> {
    fn is_native(&self) -> bool {
        self.batch.logits.stream().device().kind() == DeviceKind::Cpu
    }

    fn edit_rows(&self) -> EditRows {
        let Batch {
            biased,
            biases,
            history,
            ..
        } = self.batch;
        EditRows {
            biased: biased.rows,
            biases: biases.rows,
            history: history.rows,
            drafts: self.drafts.rows,
        }
    }
}

impl Sampler {
    /// A sampler that applies the filters in this order. It suits any device, batch and vocabulary.
    pub fn new(order: Order) -> Self {
        Self {
            order,
            ..Self::default()
        }
    }

    #[doc(hidden)]
    pub fn with_overrides(self, overrides: Overrides) -> Self {
        Self { overrides, ..self }
    }

    /// Gives each row a token and a status.
    pub fn sample<'a>(
        &mut self,
        batch: &Batch,
        tokens: impl Into<SliceMut<'a, i32>>,
        statuses: impl Into<SliceMut<'a, Status>>,
    ) -> Result<()> {
        self.sample_and_report(batch, tokens.into(), statuses.into(), None)
    }

    /// As [`sample`](Self::sample), with log-probabilities and ranks.
    ///
    /// ```
    /// use warpkit::prelude::*;
    /// use warpkit_llm::{Batch, Logprobs, Sampler};
    ///
    /// let device = Device::auto()?;
    /// let (logits, zero) = (device.upload(&[0.2, 0.5, 0.3].map(f32::ln))?, device.zeros(1)?);
    /// let only_last = device.upload(&[0b100])?;
    /// let batch = Batch::new(logits.view([1, 3])?, &zero, &zero)?.mask(only_last.view([1, 1])?)?;
    ///
    /// let (mut token, mut status) = (device.zeros(1)?, device.zeros(1)?);
    /// let (mut logprob, mut rank) = (device.zeros(1)?, device.zeros(1)?);
    /// let (mut best, mut best_logprobs) = (device.zeros(4)?, device.zeros(4)?);
    /// let logprobs = Logprobs::raw(&mut logprob, &mut rank).top(4, &mut best, &mut best_logprobs);
    /// Sampler::default().sample_with_logprobs(&batch, &mut token, &mut status, logprobs)?;
    /// assert_eq!((token.to_vec()?, rank.to_vec()?), (vec![2], vec![2]));
    /// assert!((logprob.to_vec()?[0].exp() - 0.3).abs() < 1e-6);
    /// assert_eq!(best.to_vec()?, [1, 2, 0, -1]);
    /// # warpkit::Result::<()>::Ok(())
    /// ```
    pub fn sample_with_logprobs<'a>(
        &mut self,
        batch: &Batch,
        tokens: impl Into<SliceMut<'a, i32>>,
        statuses: impl Into<SliceMut<'a, Status>>,
        logprobs: Logprobs,
    ) -> Result<()> {
        self.sample_and_report(batch, tokens.into(), statuses.into(), Some(logprobs))
    }

    /// Verifies a chain of `drafts` for each request, so that what comes out is distributed as if the
    /// target had sampled it token by token.
    ///
    /// With `n` drafts, a request has `n + 1` consecutive rows of logits and of any mask, and one of
    /// every other setting. Row `i` is sampled at the request's position plus `i`, with the first `i`
    /// drafts added to its history. A negative draft ends a shorter chain.
    ///
    /// `probabilities` has a row for each draft: the distribution that it was drawn from. Give none
    /// for drafts that were not drawn at random. The tokens are then those that
    /// [`sample`](Self::sample) would give.
    ///
    /// ```
    /// use warpkit::prelude::*;
    /// use warpkit_llm::{Batch, Sampler, Verified};
    ///
    /// let device = Device::auto()?;
    /// let target = device.upload(&[0.0, 1.0, 1.0, 0.0, 0.0, 1.0].map(f32::ln))?; // 1, 0 and then 1
    /// let (zero, drafts) = (device.zeros(1)?, device.upload(&[1, 1])?);
    /// let batch = Batch::new(target.view([3, 2])?, &zero, &zero)?;
    ///
    /// let (mut tokens, mut counts, mut statuses) = (device.zeros(3)?, device.zeros(1)?, device.zeros(1)?);
    /// let out = Verified::new(&mut tokens, &mut counts, &mut statuses);
    /// Sampler::default().verify(&batch, drafts.view([1, 2])?, None, out)?;
    /// assert_eq!((tokens.to_vec()?, counts.to_vec()?), (vec![1, 0, -1], vec![2]));
    /// # warpkit::Result::<()>::Ok(())
    /// ```
    pub fn verify(
        &mut self,
        batch: &Batch,
        drafts: BufferView<i32, 2>,
        probabilities: Option<BufferView<f32, 2>>,
        out: Verified,
    ) -> Result<()> {
        let (stream, rows, requests) =
            (batch.logits.stream(), batch.logits.rows(), batch.requests());
        let drafts = Matrix::new(drafts)?;
        check::equal("rows of drafts", drafts.rows.count, requests)?;
        check::within("drafts in a chain", drafts.rows.width, 0, u16::MAX.into())?;
        let mut call = self.call(batch, drafts)?;
        if let Some(probabilities) = probabilities {
            let [count, width] = probabilities.shape();
            check::equal("rows of draft probabilities", count, rows - requests)?;
            check::equal("draft probabilities in a row", width, batch.logits.width())?;
            call.probabilities = Matrix::new(probabilities)?;
        }
        check::equal("tokens", out.tokens.len(), rows)?;
        check::equal("counts", out.counts.len(), requests)?;
        check::equal("statuses", out.statuses.len(), requests)?;
        if call.is_native() {
            return cpu::verify(call, out);
        }
        let outcomes = self.outcomes.reserve(stream, rows)?;
        let mut gpu = Gpu::new(call, &mut self.memory, self.overrides.policy)?;
        gpu.sample(nowhere(stream), nowhere(stream), outcomes.as_mut_slice())?;
        gpu.verify(outcomes.as_slice(), out)
    }

    fn sample_and_report(
        &mut self,
        batch: &Batch,
        tokens: SliceMut<i32>,
        statuses: SliceMut<Status>,
        logprobs: Option<Logprobs>,
    ) -> Result<()> {
        let (stream, rows) = (batch.logits.stream(), batch.logits.rows());
        let call = self.call(batch, Matrix::absent(stream))?;
        check::equal("tokens", tokens.len(), rows)?;
        check::equal("statuses", statuses.len(), rows)?;
        logprobs.iter().try_for_each(|it| it.check(rows))?;
        if call.is_native() {
            return cpu::sample(call, tokens, statuses, logprobs);
        }
        let mut gpu = Gpu::new(call, &mut self.memory, self.overrides.policy)?;
        let Some(logprobs) = logprobs else {
            return gpu.sample(tokens, statuses, nowhere(stream));
        };
        let outcomes = self.outcomes.reserve(stream, rows)?;
        gpu.sample(tokens, statuses, outcomes.as_mut_slice())?;
        gpu.report(outcomes.as_slice(), logprobs)
    }

    fn call<'a>(&self, batch: &'a Batch, drafts: Matrix<'a, i32>) -> Result<Call<'a>> {
        let (requests, per_request) = (batch.requests(), drafts.rows.width + 1);
        check::equal(
            "rows of logits",
            batch.logits.rows(),
            requests.saturating_mul(per_request),
        )?;
        if batch.has_penalties() {
            check::equal(
                "rows of the history that penalties need",
                batch.history.rows.count,
                requests,
            )?;
        }
        let common = Common {
            order: self.order,
            rows_per_request: per_request as u32,
            forced_draw: self.overrides.draw,
        };
        Ok(Call {
            batch,
            drafts,
            probabilities: Matrix::absent(batch.logits.stream()),
            common,
        })
    }
}

impl fmt::Debug for Sampler {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Sampler")
            .field("order", &self.order)
            .finish_non_exhaustive()
    }
}
