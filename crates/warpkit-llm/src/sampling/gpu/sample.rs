//! The kernel that samples: a cluster for each row.
//!
//! After the survey, one more pass lists the best tokens, and the leader finishes on that shortlist.
//! If it does not hold all that the filters keep, the same searches run on the row itself.

use super::{
    draw::{Weights, draw_from_row},
    list::{List, Shortlist},
    pool::{Amount, Crew, Greatest, is_leader},
    ranking::Place,
    row::{Form, Places, Row, Visitor},
    search::{ListSearch, RowSearch, Search},
    survey::{Survey, Tokens},
};
use crate::{
    Status,
    sampling::rules::{Draw, Outcome, Plan, Settings},
    token::{Scale, Token, mass_to_reach},
};
use warpkit::prelude::*;

/// An empty output is not written.
#[kernel]
#[allow(clippy::too_many_arguments)]
pub fn sample_rows(
    logits: &[u16],
    mask: &[u32],
    marks: &[u32],
    patches: &[u32],
    places: Places,
    settings: impl Unary<usize, Output = Settings>,
    tokens: &mut [i32],
    statuses: &mut [Status],
    outcomes: &mut [Outcome],
    #[constant] form: Form,
) {
    let at = grid::block_index() / cluster::block_count();
    let row = Row::new(logits, [mask, marks, patches], places, form, at);
    let (list, plan) = (List::new(form.policy.room), block::shared::<Plan>(1));
    let draw = block::shared::<u64>(1);
    list.clear();
    let surveying = Survey::start(row);
    // Two idle warps make the plan, which then holds no registers during the passes.
    let from_end = block::thread_count() - 1 - block::thread_index();
    if from_end == 0 {
        plan[0] = settings(at).plan(row.len(), row.has_valid_edits());
    }
    if from_end == warp::SIZE % block::thread_count() {
        draw[0] = settings(at).draw(Draw::Token);
    }
    let outcome = sample_row(Survey::finish(surveying), &plan[0], &draw[0], list);
    if cluster::thread_index() == 0 {
        if at < tokens.len() {
            (tokens[at], statuses[at]) = (outcome.id as i32, outcome.status);
        }
        if at < outcomes.len() {
            outcomes[at] = outcome;
        }
    }
}

/// Only the cluster's first thread gets the outcome.
#[device]
fn sample_row(survey: Survey, plan: &Plan, draw: &u64, list: List) -> Outcome {
    let (row, best) = (survey.row, survey.best);
    let status = plan.status(best);
    if status != Status::Sampled {
        return Outcome::flagged(status);
    }
    if plan.is_greedy {
        let mut first = FirstBest {
            score: best,
            id: u32::MAX,
        };
        survey.sweep_by(row.form.policy.loads, best, &mut first);
        let key = Token {
            score: best,
            id: first.id,
        }
        .key();
        return Outcome::greedy(Crew::cluster().pool(Greatest(key)).0);
    }

    if !plan.has_filter {
        let all = Outcome::drawn(plan.scale(best), Token::floor(f32::MIN), 0, 0);
        let (id, mass) = draw_from_row(row, all.scale, *draw).unwrap_or((0, 0));
        return Outcome { id, mass, ..all };
    }

    let least = least_listed(survey, plan);
    let shortlist = Shortlist::gather(
        survey,
        list,
        least,
        plan.weighs_all.then_some(plan.filter_scale(best)),
    );
    let has_top_k = (plan.top_k > 0) & (shortlist.listed.count >= plan.top_k);
    let has_nucleus =
        plan.weighs_all & (shortlist.listed.mass >= mass_to_reach(plan.share(), shortlist.total));
    let is_enough =
        shortlist.fits() & (has_top_k | has_nucleus | (least == plan.first_least(best)));
    if !is_enough {
        let least = plan.first_least(best);
        return filter_and_draw(
            RowSearch::new(survey, least, shortlist),
            least,
            plan,
            draw,
            best,
            shortlist.total,
        );
    }
    if !is_leader() {
        return Outcome::flagged(status);
    }
    filter_and_draw(
        ListSearch::new(survey, shortlist),
        least,
        plan,
        draw,
        best,
        shortlist.total,
    )
}

/// `search` has the tokens from the score `least` on. `total` is the row's weight, if the plan needs that.
#[device]
fn filter_and_draw<S: Search>(
    search: S,
    least: f32,
    plan: &Plan,
    draw: &u64,
    best: f32,
    total: u64,
) -> Outcome {
    // What the searches do not need waits in shared memory, since registers are scarce. Each warp
    // has a copy, so that it needs no barrier of the block.
    let progress = &mut block::shared::<Progress>(block::warp_count())[warp::index()];
    let count = if plan.top_k > 0 { plan.top_k } else { u32::MAX };
    note(
        progress,
        Progress {
            floor: Token::floor(least),
            kept: Amount { count, mass: 0 },
            total,
            is_filtered: false,
        },
    );
    // Loops, so that the kernel holds the search only once. If temperature comes last, a second round
    // weighs what the first has kept.
    loop {
        let scale = if progress.is_filtered {
            plan.scale(best)
        } else {
            plan.filter_scale(best)
        };
        let index = search.index(scale);
        let all = search.total(index);
        let kept = if progress.kept.count < all.count {
            Amount {
                count: progress.kept.count,
                mass: 0,
            }
        } else {
            all
        };
        note(progress, Progress { kept, ..*progress });
        for turn in if kept.mass == 0 { TOP_K } else { TOP_P }..3 {
            let Progress {
                kept,
                total,
                is_filtered,
                ..
            } = *progress;
            let whole = if plan.weighs_all & (turn == TOP_P) {
                total
            } else {
                kept.mass
            };
            let mass = mass_to_reach(if turn == TOP_P { plan.share() } else { *draw }, whole);
            let is_needed = match turn {
                TOP_K => true,
                TOP_P => plan.has_top_p() & !is_filtered & (mass <= kept.mass),
                _ => is_filtered | !plan.is_temperature_last,
            };
            if is_needed {
                let goal = if turn == TOP_K {
                    Amount::counting(kept.count)
                } else {
                    Amount::weighing(mass)
                };
                let Place { key, through } = search.find(index, scale, goal, turn);
                if turn > TOP_P {
                    return Outcome::drawn(
                        scale,
                        progress.floor,
                        Token::from_key(key).id,
                        progress.kept.mass,
                    );
                }
                note(
                    progress,
                    Progress {
                        floor: key,
                        kept: through,
                        ..*progress
                    },
                );
            }
        }
        let (tokens, mut above) = (
            search.tokens(),
            Above {
                least: plan.last_least(best),
                count: 0,
            },
        );
        tokens.sweep(above.least, &mut above);
        let count = tokens
            .crew()
            .pool(Amount {
                count: above.count,
                mass: 0,
            })
            .count
            .min(progress.kept.count);
        note(
            progress,
            Progress {
                kept: Amount { count, mass: 0 },
                is_filtered: true,
                ..*progress
            },
        );
    }
}

#[derive(Clone, Copy, Value)]
struct Progress {
    /// The least key that is kept so far.
    floor: u64,
    /// Its weight is zero until it is known.
    kept: Amount,
    total: u64,
    is_filtered: bool,
}

#[device]
fn note(of_warp: &mut Progress, progress: Progress) {
    warp::sync();
    if warp::lane() == 0 {
        *of_warp = progress;
    }
    warp::sync();
}

/// The first two turns of a round. The third is the draw.
const TOP_K: u32 = 0;
const TOP_P: u32 = 1;

/// The pass that counts the tokens from a least score on.
#[derive(Clone, Copy, Value)]
struct Above {
    least: f32,
    count: u32,
}

#[device]
impl Visitor for Above {
    fn visit(&mut self, tokens: &[Token]) {
        #[unroll]
        for at in 0..tokens.len() {
            self.count += (tokens[at].score >= self.least) as u32;
        }
    }
}

/// A score that the tokens which the filters keep are likely to reach, and not many others.
#[device]
fn least_listed(survey: Survey, plan: &Plan) -> f32 {
    let mut least = plan.first_least(survey.best);
    if plan.top_k > 0 {
        least = least.max(survey.bound(plan.top_k));
    } else if plan.weighs_all {
        least = least.max(survey.guess);
    }
    if plan.weighs_all {
        least = least.max(plan.negligible(survey.best, survey.row.len() as f32));
    }
    least
}

/// The pass that finds the lowest id with the best score.
#[derive(Clone, Copy, Value)]
struct FirstBest {
    score: f32,
    id: u32,
}

#[device]
impl Visitor for FirstBest {
    fn visit(&mut self, tokens: &[Token]) {
        let mut first = u32::MAX;
        #[unroll]
        for at in (0..tokens.len()).rev() {
            first = if tokens[at].score == self.score {
                tokens[at].id
            } else {
                first
            };
        }
        self.id = self.id.min(first);
    }
}

#[device]
impl Weights for Scale {
    fn of(self, token: Token) -> u64 {
        self.weight(token.score)
    }
}
