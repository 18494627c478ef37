//! Sampling in `f64` with a sort of the whole row, and Pearson's test.

use crate::support::{Answer, Request, TOP};
use warpkit_llm::{Order, Status};

/// The documented rounding of a sum of probabilities.
const ROUNDING: f64 = 2e-5;

/// The logits after mask, bias and penalties, which are defined in `f32`.
fn scores(row: &Request) -> Vec<f64> {
    let (mut scores, [repetition, frequency, presence]) = (row.logits.clone(), row.penalties);
    for &(id, bias) in row.bias.iter().filter(|it| it.0 >= 0) {
        scores[id as usize] += bias;
    }
    for id in std::collections::BTreeSet::from_iter(row.history.iter().filter(|&&it| it >= 0)) {
        let uses = row.history[row.prompt_len as usize..]
            .iter()
            .filter(|&it| it == id)
            .count();
        let score = &mut scores[*id as usize];
        *score = if *score > 0.0 {
            *score / repetition
        } else {
            *score * repetition
        };
        *score = *score - frequency * uses as f32 - presence * uses.min(1) as f32;
    }
    let is_allowed = |id: usize| row.allowed.as_ref().is_none_or(|it| it[id]);
    (0..)
        .zip(scores)
        .map(|(id, it)| {
            if is_allowed(id) {
                it.into()
            } else {
                f64::NEG_INFINITY
            }
        })
        .collect()
}

/// The tokens that can be drawn, best first, with their log-probabilities.
#[derive(Clone, Debug)]
pub struct Distribution(pub Vec<(usize, f64)>);

impl Distribution {
    fn sorted(scores: Vec<f64>) -> Self {
        let mut tokens: Vec<_> = scores
            .into_iter()
            .enumerate()
            .filter(|it| it.1.is_finite())
            .collect();
        tokens.sort_by(|a, b| b.1.partial_cmp(&a.1).unwrap());
        Self(tokens)
    }

    /// The softmax of the first `len` at this temperature.
    fn softmax(&self, len: usize, temperature: f32) -> Self {
        let depth = |score: f64| (score - self.0[0].1) / f64::from(temperature);
        let total: f64 = self.0.iter().take(len).map(|it| depth(it.1).exp()).sum();
        Self(
            self.0
                .iter()
                .take(len)
                .map(|it| (it.0, depth(it.1) - total.ln()))
                .collect(),
        )
    }

    pub fn raw(row: &Request) -> Self {
        Self::sorted(row.logits.iter().map(|&it| it.into()).collect()).softmax(usize::MAX, 1.0)
    }

    /// One for each size of the kept set that rounding allows, which is nearly always one.
    pub fn all_of(row: &Request, order: Order) -> Vec<Self> {
        let sorted = Self::sorted(scores(row));
        if row.temperature == 0.0 {
            return vec![sorted.softmax(1, 1.0)];
        }
        let temperature = if order == Order::TemperatureLast {
            1.0
        } else {
            row.temperature
        };
        let (whole, top_k) = (
            sorted.softmax(usize::MAX, temperature),
            if row.top_k == 0 {
                usize::MAX
            } else {
                row.top_k as usize
            },
        );
        let kept = |slack: f64| {
            let least = whole.0[0].1 + f64::from(row.min_p).ln() - slack;
            let min_p = whole.0.partition_point(|it| it.1 >= least);
            let weighed = match order {
                Order::TopKFirst => top_k.min(min_p),
                Order::Joint => usize::MAX,
                _ => top_k,
            };
            let (mut before, goal) = (0.0, f64::from(row.top_p) + slack);
            let is_needed = |it: &&(usize, f64)| (before < goal, before += it.1.exp()).0;
            let top_p = if row.top_p == 1.0 {
                usize::MAX
            } else {
                sorted
                    .softmax(weighed, temperature)
                    .0
                    .iter()
                    .take_while(is_needed)
                    .count()
            };
            top_k.min(min_p).min(top_p).max(1)
        };
        (kept(-ROUNDING)..=kept(ROUNDING))
            .map(|len| sorted.softmax(len, row.temperature))
            .collect()
    }

    pub fn of(row: &Request, order: Order) -> Self {
        Self::all_of(row, order).remove(0)
    }

    /// The probability of each token of a vocabulary.
    pub fn probabilities(&self, len: usize) -> Vec<f64> {
        let mut all = vec![0.0; len];
        self.0.iter().for_each(|&(id, it)| all[id] = it.exp());
        all
    }

    /// Whether the row's random number falls on this token: by rank if a filter is on, and otherwise by id.
    fn draws(&self, row: &Request, token: usize) -> bool {
        let draw =
            warpkit::random::Rng::new(row.seed, row.position).next_u64() as f64 / 2f64.powi(64);
        let Some(at) = self.0.iter().position(|it| it.0 == token) else {
            return false;
        };
        let len = row.logits.len() as u32;
        let is_filtered = (1..len).contains(&row.top_k) || row.top_p < 1.0 || row.min_p > 0.0;
        let earlier = (0..).zip(&self.0).filter(|(rank, it)| {
            if is_filtered {
                *rank < at
            } else {
                it.0 < token
            }
        });
        let before: f64 = earlier.map(|(_, it)| it.1.exp()).sum();
        (before - ROUNDING..before + self.0[at].1.exp() + ROUNDING).contains(&draw)
    }

    fn reports(&self, answer: &Answer) -> bool {
        let is_at = |at: usize, (id, bits): (i32, u32)| match self.0.get(at) {
            Some(it) => {
                it.0 as i32 == id
                    && (it.1 - f64::from(f32::from_bits(bits))).abs() <= 2e-6 * (1.0 - it.1)
            }
            None => (id, f32::from_bits(bits)) == (-1, f32::NEG_INFINITY),
        };
        is_at(answer.rank as usize - 1, (answer.token, answer.logprob))
            && (0..TOP).all(|at| is_at(at, answer.top[at]))
    }
}

/// Whether the reference could give this answer. A processed log-probability shows the weight of the
/// whole kept set, and so its size.
pub fn allows(row: &Request, order: Order, is_raw: bool, answer: &Answer) -> bool {
    let fits =
        |it: &Distribution| it.draws(row, answer.token as usize) && (is_raw || it.reports(answer));
    answer.status == Status::Sampled
        && Distribution::all_of(row, order).iter().any(fits)
        && (!is_raw || Distribution::raw(row).reports(answer))
}

/// Whether `draws` could come from these probabilities, by four standard deviations either way.
pub fn passes_chi_squared(draws: impl IntoIterator<Item = usize>, probabilities: &[f64]) -> bool {
    let mut tallies = vec![0.0; probabilities.len()];
    draws.into_iter().for_each(|it| tallies[it] += 1.0);
    let (total, mut statistic, mut freedom) = (tallies.iter().sum::<f64>(), 0.0, -1.0);
    for (tally, probability) in tallies.into_iter().zip(probabilities) {
        let expected = total * probability;
        if expected == 0.0 && tally > 0.0 {
            return false;
        } else if expected > 0.0 {
            assert!(expected >= 5.0, "there are too few draws for this test");
            (statistic, freedom) = (
                statistic + (tally - expected).powi(2) / expected,
                freedom + 1.0,
            );
        }
    }
    // The statistic's cube root is close to normal.
    let variance: f64 = 2.0 / (9.0 * freedom);
    ((statistic / freedom).cbrt() - 1.0 + variance).abs() < 4.0 * variance.sqrt()
}
