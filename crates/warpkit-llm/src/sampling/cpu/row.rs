//! One row on the CPU. Its passes are inlined, so that the caller's vector instructions reach them.

use crate::{
    Status,
    sampling::{
        edits::Edits,
        rules::{Outcome, Plan},
    },
    token::{Scale, Token, mass_to_reach, ordered, unordered},
};
use std::cmp::Reverse;

/// Tokens in a chunk, which a pass can skip.
const CHUNK: usize = 32;
/// Tokens whose weights a draw adds up at once.
const STRETCH: usize = 1024;

#[derive(Default)]
pub struct Row {
    pub scores: Vec<f32>,
    /// The best score of each chunk, as ordered bits.
    peaks: Vec<u32>,
    /// The keys of some of the best tokens.
    listed: Vec<u64>,
    /// As for `Penalty::apply`. All zero between calls.
    uses: Vec<u32>,
}

impl Row {
    #[inline(always)]
    pub fn token(&self, id: u32) -> Token {
        Token {
            score: self.scores[id as usize],
            id,
        }
    }

    /// Applies bias and penalties, and tells whether they are valid.
    pub fn edit(&mut self, edits: Edits) -> bool {
        let vocabulary = self.scores.len();
        let past = || {
            (0..edits.past_len())
                .map(|at| edits.past(at))
                .filter(|it| it.0 >= 0)
        };
        let biases = || {
            edits
                .biased
                .iter()
                .zip(edits.biases)
                .filter(|it| *it.0 >= 0)
        };
        let ids = past().map(|it| it.0).chain(biases().map(|it| *it.0));
        let mut is_valid = edits.has_valid_penalty();
        if ids.max().is_some_and(|id| id as usize >= vocabulary) {
            return false;
        }
        self.uses.resize(vocabulary, 0);
        for (&id, bias) in biases() {
            self.scores[id as usize] += bias;
            is_valid &= std::mem::replace(&mut self.uses[id as usize], 1) == 0;
        }
        biases().for_each(|(&id, _)| self.uses[id as usize] = 0);
        for (id, is_prompt) in past() {
            let uses = &mut self.uses[id as usize];
            *uses = if is_prompt { *uses | 1 } else { *uses + 2 };
        }
        for (id, _) in past() {
            let (score, uses) = (&mut self.scores[id as usize], &mut self.uses[id as usize]);
            *score = edits.penalty.apply(*score, std::mem::take(uses));
        }
        is_valid
    }

    #[inline(always)]
    pub fn mask(&mut self, words: &[u32]) {
        for (scores, word) in self.scores.chunks_mut(32).zip(words) {
            for (bit, score) in (0u32..).zip(scores) {
                *score = if word.wrapping_shr(bit) & 1 == 1 {
                    *score
                } else {
                    f32::NEG_INFINITY
                };
            }
        }
    }

    /// Notes the peaks, and gives the greatest score, or +inf if any is NaN.
    #[inline(always)]
    pub fn survey(&mut self) -> f32 {
        #[inline(always)]
        fn peak(scores: &[f32]) -> u32 {
            let bits = |&score: &f32| ordered(if score.is_nan() { f32::INFINITY } else { score });
            scores.iter().map(bits).fold(0, u32::max)
        }
        let (chunks, rest) = self.scores.as_chunks::<CHUNK>();
        self.peaks.clear();
        for chunk in chunks {
            self.peaks.push(peak(chunk));
        }
        self.peaks.extend((!rest.is_empty()).then(|| peak(rest)));
        unordered(self.peaks.iter().copied().fold(0, u32::max))
    }

    #[inline(always)]
    pub fn total(&self, scale: Scale) -> u64 {
        let mut total = 0;
        for &score in &self.scores {
            total += scale.weight(score);
        }
        total
    }

    #[inline(always)]
    pub fn rank(&self, token: Token) -> u32 {
        let (earlier, later) = self.scores.split_at(token.id as usize);
        let ahead = earlier.iter().filter(|&&it| it >= token.score).count();
        (ahead + later.iter().filter(|&&it| it > token.score).count()) as u32 + 1
    }

    #[inline(always)]
    pub fn sample(&mut self, plan: Plan, share: u64) -> Outcome {
        let best = self.survey();
        let status = plan.status(best);
        if status != Status::Sampled {
            return Outcome::flagged(status);
        }
        if plan.is_greedy {
            self.list(best);
            return Outcome::greedy(self.listed[0]);
        }
        let scale = plan.scale(best);
        let outcome = Outcome {
            status,
            id: 0,
            scale,
            floor: Token::floor(f32::MIN),
            mass: 0,
        };
        if !plan.has_filter {
            let drawn = self.draw(
                #[inline(always)]
                |token| scale.weight(token.score),
                share,
            );
            let (id, mass) = drawn.expect("the best token has a weight");
            return Outcome {
                id,
                mass,
                ..outcome
            };
        }
        let floor = self.filter(plan, best);
        self.listed.retain(|&key| key >= floor);
        let mass = weigh(scale, &self.listed);
        let key = find(scale, &mut self.listed, mass_to_reach(share, mass));
        Outcome::drawn(scale, floor, Token::from_key(key).id, mass)
    }

    /// The first id at which the running weight passes `share / 2^64` of the total, and that total,
    /// unless it is zero.
    #[inline(always)]
    pub fn draw(&self, weight: impl Fn(Token) -> u64, share: u64) -> Option<(u32, u64)> {
        let mut masses = [0; (1 << 20) / STRETCH];
        for (at, scores) in self.scores.chunks(STRETCH).enumerate() {
            for (offset, &score) in scores.iter().enumerate() {
                masses[at] += weight(Token {
                    score,
                    id: (at * STRETCH + offset) as u32,
                });
            }
        }
        let total = Some(masses.iter().sum()).filter(|&it| it > 0)?;
        let mut goal = mass_to_reach(share, total);
        let first = reach((0..).zip(masses), &mut goal) * STRETCH as u32;
        Some((
            reach((first..).map(|id| (id, weight(self.token(id)))), &mut goal),
            total,
        ))
    }

    /// The best `count` tokens from `floor` on, in order.
    #[inline(always)]
    pub fn best(&mut self, count: usize, floor: u64) -> impl Iterator<Item = Token> {
        self.listed.clear();
        if count > 0 {
            self.select(count, Token::from_key(floor).score);
            self.listed.sort_unstable_by_key(|&key| Reverse(key));
        }
        self.listed
            .iter()
            .filter(move |&&key| key >= floor)
            .map(|&key| Token::from_key(key))
    }

    /// Leaves at least the tokens that the filters keep in `listed`, and gives their least key.
    #[inline(always)]
    fn filter(&mut self, plan: Plan, best: f32) -> u64 {
        let (least, mut floor) = (plan.first_least(best), Token::floor(plan.last_least(best)));
        let scale = plan.filter_scale(best);
        let total = plan.weighs_all.then(
            #[inline(always)]
            || self.total(scale),
        );
        if plan.top_k > 0 {
            self.select(plan.top_k as usize, least);
            floor = floor.max(self.listed.iter().copied().min().unwrap_or(0));
        } else {
            // Far fewer tokens than the row has are usually just too light for the nucleus.
            for tokens in [256.0, 4096.0, self.scores.len() as f32, f32::INFINITY] {
                let bound = total.map_or(least, |_| least.max(plan.negligible(best, tokens)));
                self.list(bound);
                if bound == least
                    || total.is_some_and(|it| {
                        weigh(scale, &self.listed) >= mass_to_reach(plan.share(), it)
                    })
                {
                    break;
                }
            }
        }
        if !plan.has_top_p() {
            return floor;
        }

        let total = total.unwrap_or_else(
            #[inline(always)]
            || weigh(scale, &self.listed),
        );
        floor.max(find(
            scale,
            &mut self.listed,
            mass_to_reach(plan.share(), total),
        ))
    }

    /// Leaves the best `count` tokens that reach `least` in `listed`.
    #[inline(always)]
    fn select(&mut self, count: usize, mut least: f32) {
        if count <= self.peaks.len() {
            self.listed.clear();
            self.listed
                .extend(self.peaks.iter().map(|&it| u64::from(it)));
            let (_, &mut peak, _) = self
                .listed
                .select_nth_unstable_by_key(count - 1, |&it| Reverse(it));
            least = least.max(unordered(peak as u32));
        }
        self.list(least);
        if count < self.listed.len() {
            self.listed
                .select_nth_unstable_by_key(count, |&key| Reverse(key));
            self.listed.truncate(count);
        }
    }

    #[inline(always)]
    fn list(&mut self, least: f32) {
        self.listed.clear();
        for (at, (scores, &peak)) in self.scores.chunks(CHUNK).zip(&self.peaks).enumerate() {
            if peak < ordered(least) {
                continue;
            }
            let mut hits = (0..).zip(scores).fold(0u32, |hits, (bit, &it)| {
                hits | u32::from(it >= least).wrapping_shl(bit)
            });
            while hits != 0 {
                let offset = hits.trailing_zeros() as usize;
                self.listed.push(
                    Token {
                        score: scores[offset],
                        id: (at * CHUNK + offset) as u32,
                    }
                    .key(),
                );
                hits &= hits - 1;
            }
        }
    }
}

/// The key at which the running weight reaches `goal`, best first, or else the least.
#[inline(always)]
fn find(scale: Scale, mut keys: &mut [u64], mut goal: u64) -> u64 {
    while keys.len() > 1 {
        let half = keys.len() / 2;
        keys.select_nth_unstable_by_key(half, |&key| Reverse(key));
        let (better, worse) = keys.split_at_mut(half);
        let mass = weigh(scale, better);
        (keys, goal) = if mass >= goal {
            (better, goal)
        } else {
            (worse, goal - mass)
        };
    }
    keys[0]
}

#[inline(always)]
fn weigh(scale: Scale, keys: &[u64]) -> u64 {
    let mut mass = 0;
    for &key in keys {
        mass += scale.weight(Token::from_key(key).score);
    }
    mass
}

/// The first item at which the running weight reaches `goal`, less what comes before it.
#[inline(always)]
fn reach(items: impl Iterator<Item = (u32, u64)>, goal: &mut u64) -> u32 {
    for (item, weight) in items {
        if weight >= *goal {
            return item;
        }
        *goal -= weight;
    }
    unreachable!("a goal is at most the total")
}
