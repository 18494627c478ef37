//! The kernel that verifies drafts, once every row has its outcome: a cluster for each request.

use super::{
    draw::{Weights, draw_from_row},
    pool::is_leader,
    row::{Form, Places, Row},
};
use crate::{
    Status,
    matrix::Rows,
    sampling::rules::{Draw, Outcome, Settings},
    token::Token,
};
use warpkit::prelude::*;

/// What the target gives each token beyond what the draft model did.
#[derive(Clone, Copy, Value)]
struct Surplus<'a> {
    outcome: Outcome,
    probabilities: &'a [f32],
}

#[device]
impl<'a> Weights for Surplus<'a> {
    fn of(self, token: Token) -> u64 {
        let probability = self
            .probabilities
            .get(token.id as usize)
            .copied()
            .unwrap_or(0.0);
        self.outcome.surplus(token, probability)
    }
}

/// `probabilities` is empty if the drafts were certain.
#[kernel]
#[allow(clippy::too_many_arguments)]
pub fn verify_chains(
    logits: &[u16],
    mask: &[u32],
    marks: &[u32],
    patches: &[u32],
    places: Places,
    settings: impl Unary<usize, Output = Settings>,
    outcomes: &[Outcome],
    drafts: &[i32],
    probabilities: &[f32],
    (draft_rows, probability_rows): (Rows, Rows),
    tokens: &mut [i32],
    counts: &mut [u32],
    statuses: &mut [Status],
    #[constant] form: Form,
) {
    let (request, me) = (
        grid::block_index() / cluster::block_count(),
        block::thread_index(),
    );
    let drafts = draft_rows.of(drafts, request);
    let (first_row, first_draft) = (request * (drafts.len() + 1), request * drafts.len());
    let started = cluster::arrive();

    let mut accepted = drafts.len();
    for at in (me..drafts.len()).step_by(block::thread_count()) {
        let row = Row::new(logits, [mask, marks, patches], places, form, first_row + at);
        let (id, outcome) = (drafts[at] as u32, outcomes[first_row + at]);
        let probability = probability_rows
            .of(probabilities, first_draft + at)
            .get(id as usize)
            .copied();
        let is_open = (id < row.len()) & (outcome.status == Status::Sampled);
        if !(is_open && outcome.keeps(settings(first_row + at), row.token(id), probability)) {
            accepted = accepted.min(at);
        }
    }
    let accepted = block::reduce(accepted as u32, ops::Min) as usize;
    cluster::wait(started);

    let (mut outcome, settings) = (
        outcomes[first_row + accepted],
        settings(first_row + accepted),
    );
    let (is_sampled, is_rejected) = (
        outcome.status == Status::Sampled,
        drafts.get(accepted).copied().unwrap_or(-1) >= 0,
    );
    if is_sampled & is_rejected & !probabilities.is_empty() & !settings.is_greedy() {
        let row = Row::new(
            logits,
            [mask, marks, patches],
            places,
            form,
            first_row + accepted,
        );
        let probabilities = probability_rows.of(probabilities, first_draft + accepted);
        if let Some((id, _)) = draw_from_row(
            row,
            Surplus {
                outcome,
                probabilities,
            },
            settings.draw(Draw::Correction),
        ) {
            outcome.id = id;
        }
    }
    if !is_leader() {
        return;
    }
    let count = if is_sampled { accepted + 1 } else { 0 };
    for at in (me..drafts.len() + 1).step_by(block::thread_count()) {
        tokens[first_row + at] = match at + 1 {
            len if len < count => drafts[at],
            len if len == count => outcome.id as i32,
            _ => -1,
        };
    }
    if me == 0 {
        (counts[request], statuses[request]) = (count as u32, outcome.status);
    }
}
