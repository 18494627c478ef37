//! Bias and penalties: the few scores of a row that differ from its logits.
//!
//! They are worked out once, as *patches*, each with a bit among the row's *marks*.

use super::rules::{Common, item_or};
use crate::matrix::{Format, Rows};
use std::sync::atomic::Ordering::Relaxed;
use warpkit::prelude::*;

/// How the lists of a batch lie in their slices.
#[derive(Clone, Copy, Debug, Value)]
pub struct EditRows {
    pub biased: Rows,
    pub biases: Rows,
    pub history: Rows,
    pub drafts: Rows,
}

/// A request's penalties.
#[derive(Clone, Copy, Debug, Value)]
pub struct Penalty {
    repetition: f32,
    frequency: f32,
    presence: f32,
    prompt_len: u32,
    len: u32,
}

#[device]
impl Penalty {
    /// The penalties of request `at`. An empty array stands for a default.
    pub fn read(factors: [&[f32]; 3], prompt_lens: &[u32], lens: &[u32], at: usize) -> Self {
        Self {
            repetition: item_or(factors[0], at, 1.0),
            frequency: item_or(factors[1], at, 0.0),
            presence: item_or(factors[2], at, 0.0),
            prompt_len: item_or(prompt_lens, at, 0),
            len: item_or(lens, at, 0),
        }
    }

    fn is_active(self) -> bool {
        (self.repetition != 1.0) | (self.frequency != 0.0) | (self.presence != 0.0)
    }

    /// `uses` has a one for any use in the prompt, plus two for each use since.
    pub fn apply(self, score: f32, uses: u32) -> f32 {
        if uses == 0 {
            return score;
        }
        let score = if score > 0.0 {
            score / self.repetition
        } else {
            score * self.repetition
        };
        let presence = if uses > 1 { self.presence } else { 0.0 };
        score - self.frequency * (uses / 2) as f32 - presence
    }
}

/// The lists of one row. A negative id is padding.
#[derive(Clone, Copy, Value)]
pub struct Edits<'a> {
    pub biased: &'a [i32],
    pub biases: &'a [f32],
    history: &'a [i32],
    drafts: &'a [i32],
    pub penalty: Penalty,
}

#[device]
impl<'a> Edits<'a> {
    pub fn new(
        rows: EditRows,
        ids: [&'a [i32]; 3],
        biases: &'a [f32],
        penalty: Penalty,
        (request, ahead): (usize, usize),
    ) -> Self {
        let [biased, history, drafts] = ids;
        let len = if penalty.is_active() {
            rows.history.width.min(penalty.len as usize)
        } else {
            0
        };
        Self {
            biased: rows.biased.of(biased, request),
            biases: rows.biases.of(biases, request),
            history: &rows.history.of(history, request)[..len],
            drafts: &rows.drafts.of(drafts, request)[..ahead],
            penalty,
        }
    }

    pub fn has_valid_penalty(self) -> bool {
        let it = self.penalty;
        let has_valid_lens = (it.len as usize == self.history.len()) & (it.prompt_len <= it.len);
        let is_finite =
            it.repetition.is_finite() & it.frequency.is_finite() & it.presence.is_finite();
        is_finite & (it.repetition > 0.0) & (has_valid_lens | !it.is_active())
    }

    /// The number of tokens that come before this row.
    pub fn past_len(self) -> usize {
        self.history.len() + self.drafts.len()
    }

    /// One of those, and whether it is of the prompt.
    pub fn past(self, at: usize) -> (i32, bool) {
        match self.history.get(at) {
            Some(&id) => (id, at < self.penalty.prompt_len as usize),
            None => (self.drafts[at - self.history.len()], false),
        }
    }
}

/// The words of a row's marks: a bit for each token, and then a word that tells an invalid edit.
#[device]
#[inline]
pub fn mark_words(vocabulary: usize) -> usize {
    vocabulary.div_ceil(32) + 1
}

/// Whether this call is the first to mark the token.
#[device]
fn mark(marks: &[Atomic<u32>], id: usize) -> bool {
    marks[id / 32].fetch_or(1 << (id % 32), Relaxed) & 1 << (id % 32) == 0
}

/// A block makes the patches of each row. Each patch first counts its token's uses.
#[kernel]
#[allow(clippy::too_many_arguments)]
pub fn patch_rows(
    logits: &[u16],
    logit_rows: Rows,
    biased: &[i32],
    biases: &[f32],
    history: &[i32],
    drafts: &[i32],
    edit_rows: EditRows,
    penalties: impl Unary<usize, Output = Penalty>,
    common: Common,
    marks: &[Atomic<u32>],
    patches: &[Atomic<u32>],
    #[constant] format: Format,
) {
    let (row, me, threads) = (
        grid::block_index(),
        block::thread_index(),
        block::thread_count(),
    );
    let (logits, place) = (logit_rows.of(logits, row), common.locate(row));
    let edits = Edits::new(
        edit_rows,
        [biased, history, drafts],
        biases,
        penalties(place.0),
        place,
    );
    let vocabulary = logits.len() / format.halves();
    let marks = &marks[row * mark_words(vocabulary)..][..mark_words(vocabulary)];
    let patches = &patches[row * vocabulary..][..vocabulary];

    let mut is_valid = edits.has_valid_penalty();
    for word in (me..marks.len()).step_by(threads) {
        marks[word].store(0, Relaxed);
    }
    for at in (me..edits.biased.len() + edits.past_len()).step_by(threads) {
        let id = match edits.biased.get(at) {
            Some(&id) => id,
            None => edits.past(at - edits.biased.len()).0,
        };
        match patches.get(id as usize) {
            Some(patch) => patch.store(0, Relaxed),
            None => is_valid &= id < 0,
        }
    }
    block::sync();
    for at in (me..edits.past_len()).step_by(threads) {
        let (id, is_prompt) = edits.past(at);
        match patches.get(id as usize) {
            Some(uses) if is_prompt => _ = uses.fetch_or(1, Relaxed),
            Some(uses) => _ = uses.fetch_add(2, Relaxed),
            None => {}
        }
    }
    block::sync();
    for at in (me..edits.biased.len()).step_by(threads) {
        let id = edits.biased[at] as usize;
        if let Some(patch) = patches.get(id) {
            is_valid &= mark(marks, id);
            let score = format.read(logits, id) + edits.biases[at];
            patch.store(
                edits.penalty.apply(score, patch.load(Relaxed)).to_bits(),
                Relaxed,
            );
        }
    }
    block::sync();
    for at in (me..edits.past_len()).step_by(threads) {
        let id = edits.past(at).0 as usize;
        if let Some(patch) = patches.get(id)
            && mark(marks, id)
        {
            let score = edits
                .penalty
                .apply(format.read(logits, id), patch.load(Relaxed));
            patch.store(score.to_bits(), Relaxed);
        }
    }
    if !is_valid {
        marks[marks.len() - 1].store(1, Relaxed);
    }
}
