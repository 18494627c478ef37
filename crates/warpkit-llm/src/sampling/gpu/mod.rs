//! Sampling on a GPU or in the simulator.

mod bins;
mod draw;
mod list;
mod logprobs;
mod policy;
mod pool;
mod ranking;
mod row;
mod sample;
mod search;
mod survey;
mod verify;

pub use policy::Policy;

use super::{
    Batch, Call, Logprobs, Status, Verified,
    edits::{Penalty, mark_words, patch_rows},
    rules::{Columns, Outcome, Settings},
};
use crate::{
    matrix::{nothing, nowhere},
    scratch::Scratch,
};
use row::{Form, Places};
use warpkit::{Error, Kernel, Launch, Result, prelude::*};

/// What lasts from call to call.
#[derive(Default)]
pub struct Memory {
    marks: Scratch<u32>,
    patches: Scratch<u32>,
    /// Whether a GPU has refused a cluster of more than the 8 blocks that all allow.
    has_small_clusters: bool,
}

/// A call whose patches are made.
pub struct Gpu<'a> {
    call: Call<'a>,
    marks: Slice<'a, u32>,
    patches: Slice<'a, u32>,
    policy: Option<Policy>,
    has_small_clusters: &'a mut bool,
}

impl<'a> Gpu<'a> {
    pub fn new(call: Call<'a>, memory: &'a mut Memory, policy: Option<Policy>) -> Result<Self> {
        let (batch, stream) = (call.batch, call.batch.logits.stream());
        let has_small_clusters = &mut memory.has_small_clusters;
        let it = Self {
            call,
            marks: nothing(stream),
            patches: nothing(stream),
            policy,
            has_small_clusters,
        };
        if !batch.has_edits() {
            return Ok(it);
        }
        let (logits, rows, vocabulary) = (
            batch.logits.halves,
            batch.logits.rows(),
            batch.logits.width(),
        );
        let marks = memory
            .marks
            .reserve(stream, rows * mark_words(vocabulary))?;
        let patches = memory.patches.reserve(stream, rows * vocabulary)?;
        let Batch {
            penalties: [repetition, frequency, presence],
            prompt_lens,
            lens,
            ..
        } = *batch;
        patch_rows(
            logits.items,
            logits.rows,
            batch.biased.items,
            batch.biases.items,
            batch.history.items,
            call.drafts.items,
            call.edit_rows(),
            op!(|at: usize| Penalty::read(
                [repetition, frequency, presence],
                prompt_lens,
                lens,
                at
            )),
            call.common,
            marks.as_atomic(),
            patches.as_atomic(),
            batch.logits.format,
        )
        .blocks(rows)
        .threads(policy.map_or(1024, |it| it.threads))
        .launch()?;
        Ok(Self {
            marks: marks.as_slice(),
            patches: patches.as_slice(),
            ..it
        })
    }

    pub fn sample(
        &mut self,
        mut tokens: SliceMut<i32>,
        mut statuses: SliceMut<Status>,
        mut outcomes: SliceMut<Outcome>,
    ) -> Result<()> {
        let ((logits, mask, marks, patches, places), settings) = (self.scores(), self.settings());
        let rows = places.logits.count;
        self.in_clusters(rows, &mut |form| {
            let kernel = sample::sample_rows(
                logits,
                mask,
                marks,
                patches,
                places,
                settings,
                &mut tokens,
                &mut statuses,
                &mut outcomes,
                form,
            );
            launch(kernel, rows, form.policy)
        })
    }

    pub fn report(&mut self, outcomes: Slice<Outcome>, mut out: Logprobs<'a>) -> Result<()> {
        let (logits, mask, marks, patches, places) = self.scores();
        let (rows, stream) = (places.logits.count, logits.stream());
        let (top, mut top_tokens, mut top_logprobs) = out
            .top
            .unwrap_or_else(|| (0, nowhere(stream), nowhere(stream)));
        self.in_clusters(rows, &mut |mut form| {
            if out.is_raw {
                (form.has_mask, form.has_patches) = (false, false);
            }
            let kernel = logprobs::report_rows(
                logits,
                mask,
                marks,
                patches,
                places,
                outcomes,
                out.is_raw,
                top,
                &mut out.logprobs,
                &mut out.ranks,
                &mut top_tokens,
                &mut top_logprobs,
                form,
            );
            launch(kernel, rows, form.policy)
        })
    }

    pub fn verify(&mut self, outcomes: Slice<Outcome>, mut out: Verified) -> Result<()> {
        let ((logits, mask, marks, patches, places), settings) = (self.scores(), self.settings());
        let Call {
            batch,
            drafts,
            probabilities,
            ..
        } = self.call;
        self.in_clusters(batch.requests(), &mut |form| {
            let kernel = verify::verify_chains(
                logits,
                mask,
                marks,
                patches,
                places,
                settings,
                outcomes,
                drafts.items,
                probabilities.items,
                (drafts.rows, probabilities.rows),
                &mut out.tokens,
                &mut out.counts,
                &mut out.statuses,
                form,
            );
            launch(kernel, batch.requests(), form.policy)
        })
    }

    /// Calls `launch` with the best form for this many clusters that the GPU allows.
    fn in_clusters(
        &mut self,
        clusters: usize,
        launch: &mut dyn FnMut(Form) -> Result<()>,
    ) -> Result<()> {
        let Batch { logits, mask, .. } = self.call.batch;
        let (device, rows) = (logits.stream().device(), logits.halves.rows);
        let most_blocks = if *self.has_small_clusters { 8 } else { 16 };
        let (spare, per_vector) = (
            device.multiprocessors() / clusters.max(1),
            8 / logits.format.halves(),
        );
        let is_edited = mask.rows.width > 0 || self.call.batch.has_edits();
        let chosen = || {
            Policy::choose(
                &device,
                spare,
                logits.width(),
                per_vector,
                is_edited,
                most_blocks,
            )
        };
        let bytes = logits.halves.items.as_ptr().addr() | (2 * rows.stride) | (2 * rows.width);
        let form = Form {
            policy: self.policy.unwrap_or_else(chosen),
            format: logits.format,
            is_aligned: bytes.is_multiple_of(size_of::<row::Vector>()),
            has_mask: mask.rows.width > 0,
            has_patches: self.call.batch.has_edits(),
        };
        match launch(form) {
            Err(Error::Limit { .. }) if form.policy.cluster > 8 && !*self.has_small_clusters => {
                *self.has_small_clusters = true;
                self.in_clusters(clusters, launch)
            }
            launched => launched,
        }
    }

    /// What makes the scores: the logits, the mask, the marks and the patches.
    #[allow(clippy::type_complexity)]
    fn scores(
        &self,
    ) -> (
        Slice<'a, u16>,
        Slice<'a, u32>,
        Slice<'a, u32>,
        Slice<'a, u32>,
        Places,
    ) {
        let (logits, mask) = (self.call.batch.logits.halves, self.call.batch.mask);
        (
            logits.items,
            mask.items,
            self.marks,
            self.patches,
            Places {
                logits: logits.rows,
                mask: mask.rows,
            },
        )
    }

    fn settings(&self) -> impl Unary<usize, Output = Settings> + use<'a> {
        let Batch {
            temperature,
            top_k,
            top_p,
            min_p,
            seeds,
            positions,
            ..
        } = *self.call.batch;
        let common = self.call.common;
        op!(|row: usize| Columns {
            temperature,
            top_k,
            top_p,
            min_p,
            seeds,
            positions
        }
        .settings(common, row))
    }
}

fn launch(kernel: Launch<impl Kernel>, clusters: usize, policy: Policy) -> Result<()> {
    let grid = kernel
        .blocks(clusters * policy.cluster)
        .cluster(policy.cluster);
    grid.threads(policy.threads)
        .resident_blocks(policy.resident)
        .starting_early()
        .launch()
}
