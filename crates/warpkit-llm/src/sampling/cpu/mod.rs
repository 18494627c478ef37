//! Sampling on the CPU device: a rayon task for each request, with the kernels' integer weights.

mod row;

use super::{
    Call, Logprobs, Status, Verified,
    edits::{EditRows, Edits, Penalty},
    rules::{Columns, Common, Draw, Outcome, Settings},
};
use crate::{
    matrix::{Format, Rows, nowhere},
    token::{Scale, Token},
    vectorized,
};
use rayon::prelude::*;
use row::Row;
use std::cell::RefCell;
use warpkit::{Result, prelude::*};

/// The inputs of a call, as the borrowed type `$slice` has them.
macro_rules! inputs {
    ($slice:ident) => {(
        ($slice<'a, u16>, $slice<'a, u32>, $slice<'a, u32>, $slice<'a, u64>, $slice<'a, u64>),
        ($slice<'a, f32>, $slice<'a, f32>, $slice<'a, f32>),
        ($slice<'a, i32>, $slice<'a, i32>, $slice<'a, i32>, $slice<'a, f32>),
        ($slice<'a, f32>, $slice<'a, f32>, $slice<'a, f32>, $slice<'a, u32>, $slice<'a, u32>),
    )};
}
type Native<'a, T> = &'a [T];
type Lent<'a> = inputs!(Slice);
type Inputs<'a> = inputs!(Native);

/// What the host knows of a call.
#[derive(Clone, Copy)]
struct Shape {
    format: Format,
    logits: Rows,
    mask: Rows,
    edits: Option<EditRows>,
    common: Common,
}

fn lend<'a>(call: Call<'a>) -> (Lent<'a>, Shape) {
    let (it, [repetition, frequency, presence]) = (call.batch, call.batch.penalties);
    let slices = (
        (
            it.logits.halves.items,
            it.mask.items,
            it.top_k,
            it.seeds,
            it.positions,
        ),
        (it.temperature, it.top_p, it.min_p),
        (
            it.biased.items,
            it.history.items,
            call.drafts.items,
            it.biases.items,
        ),
        (repetition, frequency, presence, it.prompt_lens, it.lens),
    );
    let edits = it.has_edits().then(|| call.edit_rows());
    (
        slices,
        Shape {
            format: it.logits.format,
            logits: it.logits.halves.rows,
            mask: it.mask.rows,
            edits,
            common: call.common,
        },
    )
}

impl Shape {
    /// Leaves the scores of row `at` in `row`, and samples it.
    #[inline(always)]
    fn sample(self, inputs: Inputs, at: usize, row: &mut Row) -> (Settings, Outcome) {
        let (
            (logits, mask, top_k, seeds, positions),
            (temperature, top_p, min_p),
            lists,
            penalties,
        ) = inputs;
        let settings = Columns {
            temperature,
            top_k,
            top_p,
            min_p,
            seeds,
            positions,
        }
        .settings(self.common, at);
        self.format
            .decode(self.logits.of(logits, at), &mut row.scores);
        let has_valid_edits = self.edits.is_none_or(|rows| {
            let ((biased, history, drafts, biases), place) = (lists, self.common.locate(at));
            let (repetition, frequency, presence, prompt_lens, lens) = penalties;
            let penalty = Penalty::read(
                [repetition, frequency, presence],
                prompt_lens,
                lens,
                place.0,
            );
            row.edit(Edits::new(
                rows,
                [biased, history, drafts],
                biases,
                penalty,
                place,
            ))
        });
        row.mask(self.mask.of(mask, at));
        (
            settings,
            row.sample(
                settings.plan(row.scores.len() as u32, has_valid_edits),
                settings.draw(Draw::Token),
            ),
        )
    }
}

/// Runs `work` with this thread's memory for a row, which lasts from call to call.
#[inline(always)]
fn with_row<R>(work: impl FnOnce(&mut Row) -> R) -> R {
    thread_local!(static ROW: RefCell<Row> = RefCell::default());
    ROW.with_borrow_mut(|row| {
        vectorized(
            #[inline(always)]
            || work(row),
        )
    })
}

/// A part of `items` for each of `count` rows. They are empty if it is.
fn parts<T: Send>(items: &mut [T], count: usize) -> impl IndexedParallelIterator<Item = &mut [T]> {
    let (width, missing) = if items.is_empty() {
        (1, count)
    } else {
        (items.len() / count, 0)
    };
    items
        .par_chunks_mut(width)
        .chain((0..missing).into_par_iter().map(|_| &mut [][..]))
}

pub fn sample<'a>(
    call: Call<'a>,
    tokens: SliceMut<i32>,
    statuses: SliceMut<Status>,
    logprobs: Option<Logprobs<'a>>,
) -> Result<()> {
    let ((inputs, shape), stream) = (lend(call), call.batch.logits.stream());
    let Logprobs {
        is_raw,
        logprobs,
        ranks,
        top,
    } = logprobs.unwrap_or_else(|| Logprobs::raw(nowhere(stream), nowhere(stream)));
    let (_, top_tokens, top_logprobs) =
        top.unwrap_or_else(|| (0, nowhere(stream), nowhere(stream)));
    let slices = (
        inputs,
        tokens,
        statuses,
        (logprobs, ranks, top_tokens, top_logprobs),
    );
    stream.run_on_cpu("sample", slices, move |(inputs, tokens, statuses, out)| {
        let rows = tokens.len();
        let outputs = (
            tokens,
            statuses,
            parts(out.0, rows),
            parts(out.1, rows),
            parts(out.2, rows),
            parts(out.3, rows),
        );
        outputs.into_par_iter().enumerate().for_each(
            |(at, (token, status, logprob, rank, top_tokens, top_logprobs))| {
                with_row(
                    #[inline(always)]
                    |row| {
                        let (_, mut outcome) = shape.sample(inputs, at, row);
                        (*token, *status) = (outcome.id as i32, outcome.status);
                        let ([logprob], [rank]) = (logprob, rank) else {
                            return;
                        };
                        (*logprob, *rank) = (f32::NAN, 0);
                        top_tokens.fill(-1);
                        top_logprobs.fill(f32::NEG_INFINITY);
                        if outcome.status != Status::Sampled {
                            return;
                        }
                        if is_raw {
                            shape
                                .format
                                .decode(shape.logits.of(inputs.0.0, at), &mut row.scores);
                            let best = row.survey();
                            if !best.is_finite() {
                                return;
                            }
                            (outcome.scale, outcome.floor) =
                                (Scale::new(best, 1.0), Token::floor(f32::MIN));
                            outcome.mass = row.total(outcome.scale);
                        }
                        let token = row.token(outcome.id);
                        (*logprob, *rank) = (
                            outcome.scale.logprob(token.score, outcome.mass),
                            row.rank(token),
                        );
                        for (at, token) in row.best(top_tokens.len(), outcome.floor).enumerate() {
                            (top_tokens[at], top_logprobs[at]) = (
                                token.id as i32,
                                outcome.scale.logprob(token.score, outcome.mass),
                            );
                        }
                    },
                )
            },
        )
    })
}

pub fn verify(call: Call, out: Verified) -> Result<()> {
    let ((inputs, shape), stream) = (lend(call), call.batch.logits.stream());
    let (draft_rows, probability_rows) = (call.drafts.rows, call.probabilities.rows);
    let slices = (
        inputs,
        call.drafts.items,
        call.probabilities.items,
        (out.tokens, out.counts, out.statuses),
    );
    stream.run_on_cpu(
        "verify",
        slices,
        move |(inputs, drafts, probabilities, out)| {
            let outputs = (out.0.par_chunks_mut(draft_rows.width + 1), out.1, out.2);
            outputs
                .into_par_iter()
                .enumerate()
                .for_each(|(request, (tokens, count, status))| {
                    let drafts = draft_rows.of(drafts, request);
                    tokens.fill(-1);
                    for at in 0..tokens.len() {
                        let (outcome, is_accepted) = with_row(
                            #[inline(always)]
                            |row| {
                                let (settings, outcome) =
                                    shape.sample(inputs, request * tokens.len() + at, row);
                                match drafts.get(at) {
                                    Some(&draft)
                                        if draft >= 0 && outcome.status == Status::Sampled =>
                                    {
                                        let probabilities = probability_rows
                                            .of(probabilities, request * drafts.len() + at);
                                        judge(row, settings, outcome, draft as u32, probabilities)
                                    }
                                    _ => (outcome, false),
                                }
                            },
                        );
                        (tokens[at], *count, *status) =
                            (outcome.id as i32, at as u32 + 1, outcome.status);
                        if !is_accepted {
                            break;
                        }
                    }
                    if *status != Status::Sampled {
                        tokens.fill(-1);
                        *count = 0;
                    }
                })
        },
    )
}

/// The outcome with the draft or its correction as the token, and whether it is the draft.
#[inline(always)]
fn judge(
    row: &Row,
    settings: Settings,
    mut outcome: Outcome,
    draft: u32,
    probabilities: &[f32],
) -> (Outcome, bool) {
    let probability = probabilities.get(draft as usize).copied();
    if (draft as usize) < row.scores.len() && outcome.keeps(settings, row.token(draft), probability)
    {
        return (
            Outcome {
                id: draft,
                ..outcome
            },
            true,
        );
    }
    if !probabilities.is_empty() && !settings.is_greedy() {
        let surplus = |token: Token| outcome.surplus(token, probabilities[token.id as usize]);
        outcome.id = row
            .draw(surplus, settings.draw(Draw::Correction))
            .map_or(outcome.id, |it| it.0);
    }
    (outcome, false)
}
