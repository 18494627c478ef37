//! The kernel that gives log-probabilities, once the tokens are drawn: a cluster for each row.

use super::{
    list::{List, Shortlist},
    pool::{Amount, Crew, Pooled, is_leader},
    row::{Form, Places, Row, Visitor},
    search::{ListSearch, RowSearch, Search},
    survey::{Survey, Tokens},
};
use crate::{
    Status,
    sampling::rules::Outcome,
    token::{Scale, Token},
};
use warpkit::prelude::*;

/// For raw log-probabilities, `form` has no mask and no patches.
#[kernel]
#[allow(clippy::too_many_arguments)]
pub fn report_rows(
    logits: &[u16],
    mask: &[u32],
    marks: &[u32],
    patches: &[u32],
    places: Places,
    outcomes: &[Outcome],
    is_raw: bool,
    top: usize,
    logprobs: &mut [f32],
    ranks: &mut [u32],
    top_tokens: &mut [i32],
    top_logprobs: &mut [f32],
    #[constant] form: Form,
) {
    let (at, me) = (
        grid::block_index() / cluster::block_count(),
        cluster::thread_index(),
    );
    let row = Row::new(logits, [mask, marks, patches], places, form, at);
    let (list, best) = (List::new(form.policy.room), List::new(warp::SIZE));
    list.clear();
    best.clear();
    let (survey, mut outcome) = (Survey::finish(Survey::start(row)), outcomes[at]);

    let is_known = (outcome.status == Status::Sampled) & survey.best.is_finite();
    let (mut logprob, mut rank) = (f32::NAN, 0);
    if is_known {
        if is_raw {
            (outcome.scale, outcome.floor) = (Scale::new(survey.best, 1.0), Token::floor(f32::MIN));
        }
        let token = row.token(outcome.id);
        let mut standing = Standing {
            key: token.key(),
            scale: outcome.scale,
            found: Amount::NOTHING,
        };
        survey.sweep(if is_raw { f32::MIN } else { token.score }, &mut standing);
        let found = Crew::cluster().pool(standing.found);
        outcome.mass = if is_raw { found.mass } else { outcome.mass };
        (logprob, rank) = (
            outcome.scale.logprob(token.score, outcome.mass),
            found.count + 1,
        );
    }
    if me == 0 {
        (logprobs[at], ranks[at]) = (logprob, rank);
    }
    // Here it holds no registers during the searches.
    let parked = block::shared::<Outcome>(1);
    if block::thread_index() == 0 {
        parked[0] = outcome;
    }
    block::sync();

    let mine = if is_known & (top > 0) {
        best_tokens(survey, &parked[0], top as u32, list, best)
    } else {
        Token::ABSENT
    };
    if me < top {
        let (is_present, Outcome { scale, mass, .. }) = (mine.score > f32::NEG_INFINITY, parked[0]);
        top_tokens[at * top + me] = if is_present { mine.id as i32 } else { -1 };
        top_logprobs[at * top + me] = if is_present {
            scale.logprob(mine.score, mass)
        } else {
            mine.score
        };
    }
}

/// Gives the cluster's first threads the best `count` of the kept tokens, in order.
#[device]
fn best_tokens(survey: Survey, outcome: &Outcome, count: u32, list: List, best: List) -> Token {
    let least = survey
        .bound(count)
        .max(Token::from_key(outcome.floor).score);
    let shortlist = Shortlist::gather(survey, list, least, None);
    if !shortlist.fits() {
        list_best(
            RowSearch::new(survey, least, shortlist),
            outcome,
            count,
            best,
        );
    } else if is_leader() {
        list_best(ListSearch::new(survey, shortlist), outcome, count, best);
    } else {
        return Token::ABSENT;
    }
    Token::from_key(!warp::sort(!best.all().get(warp::lane() as u32).key()))
}

/// Fills the leader's `best`.
#[device]
fn list_best<S: Search>(search: S, outcome: &Outcome, count: u32, best: List) {
    let (index, tokens) = (search.index(outcome.scale), search.tokens());
    let last = search.find(
        index,
        outcome.scale,
        Amount::counting(count.min(search.total(index).count)),
        0,
    );
    let floor = outcome.floor.max(last.key);
    tokens.sweep(
        Token::from_key(floor).score,
        &mut Kept { floor, list: best },
    );
    block::sync();
    best.hand_over(tokens.crew());
    tokens.crew().sync();
}

/// The pass that counts the tokens above one key, and weighs all that it sees.
#[derive(Clone, Copy, Value)]
struct Standing {
    key: u64,
    scale: Scale,
    found: Amount,
}

#[device]
impl Visitor for Standing {
    fn visit(&mut self, tokens: &[Token]) {
        #[unroll]
        for at in 0..tokens.len() {
            self.found.count += (tokens[at].key() > self.key) as u32;
            self.found.mass += self.scale.weight(tokens[at].score);
        }
    }
}

/// The pass that lists the tokens from a key on.
#[derive(Clone, Copy, Value)]
struct Kept<'a> {
    floor: u64,
    list: List<'a>,
}

#[device]
impl<'a> Visitor for Kept<'a> {
    fn visit(&mut self, tokens: &[Token]) {
        let kept = registers(Token::ABSENT, tokens.len());
        #[unroll]
        for at in 0..tokens.len() {
            kept[at] = if tokens[at].key() >= self.floor {
                tokens[at]
            } else {
                Token::ABSENT
            };
        }
        self.list.extend(kept, f32::MIN);
    }
}
