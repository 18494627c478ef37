//! What a row's settings mean. The kernels and the CPU path share all of it.

use super::{Order, Status};
use crate::token::{Scale, Token};
use warpkit::{fast, num, prelude::*, random::Rng};

/// The arrays of a batch that have an item for each request. An empty one stands for a default.
#[derive(Clone, Copy, Value)]
pub struct Columns<'a> {
    pub temperature: &'a [f32],
    pub top_k: &'a [u32],
    pub top_p: &'a [f32],
    pub min_p: &'a [f32],
    pub seeds: &'a [u64],
    pub positions: &'a [u64],
}

/// What is the same for all rows of a call.
#[derive(Clone, Copy, Debug, Value)]
pub struct Common {
    pub order: Order,
    pub rows_per_request: u32,
    /// For tests: what the generator gives, whatever the seed.
    pub forced_draw: Option<u64>,
}

#[device]
impl Common {
    /// The request of a row, and the number of drafts that come before it.
    #[inline]
    pub fn locate(self, row: usize) -> (usize, usize) {
        let request = if self.rows_per_request > 1 {
            row as u32 / self.rows_per_request.max(1)
        } else {
            row as u32
        };
        (
            request as usize,
            (row as u32 - request * self.rows_per_request) as usize,
        )
    }
}

#[device]
impl<'a> Columns<'a> {
    pub fn settings(self, common: Common, row: usize) -> Settings {
        let (at, ahead) = common.locate(row);
        Settings {
            temperature: item_or(self.temperature, at, 1.0),
            top_k: item_or(self.top_k, at, 0),
            top_p: item_or(self.top_p, at, 1.0),
            min_p: item_or(self.min_p, at, 0.0),
            seed: item_or(self.seeds, at, 0),
            position: item_or(self.positions, at, 0),
            ahead: ahead as u32,
            common,
        }
    }
}

/// A load that nothing waits for until its result is used.
#[device]
#[inline]
pub fn item_or<T: Item>(items: &[T], at: usize, mut default: T) -> T {
    if let Some(&item) = items.get(at) {
        default = item;
    }
    default
}

#[derive(Clone, Copy, Debug, Value)]
pub struct Settings {
    pub temperature: f32,
    pub top_k: u32,
    pub top_p: f32,
    pub min_p: f32,
    pub seed: u64,
    pub position: u64,
    /// The drafts between that position and this row.
    pub ahead: u32,
    pub common: Common,
}

/// The independent random numbers of one seed and position.
#[derive(Clone, Copy, Value)]
pub enum Draw {
    Token,
    Verdict,
    Correction,
}

#[device]
impl Settings {
    pub fn is_greedy(self) -> bool {
        (self.temperature == 0.0) | (self.top_k == 1)
    }

    pub fn draw(self, which: Draw) -> u64 {
        let mut rng = Rng::new(self.seed, self.position.wrapping_add(self.ahead as u64));
        rng.set_position(4 * which as u64);
        self.common.forced_draw.unwrap_or(rng.next_u64())
    }

    /// Whether a draft stands, which the target gives `weight` out of `mass`.
    pub fn accepts(self, draft_probability: f32, weight: u64, mass: u64) -> bool {
        let uniform = (self.draw(Draw::Verdict) >> 11) as f64 / (1u64 << 53) as f64;
        (draft_probability > 0.0)
            & (uniform * draft_probability as f64 * (mass as f64) < weight as f64)
    }

    pub fn plan(self, vocabulary: u32, has_valid_edits: bool) -> Plan {
        let order = self.common.order;
        let top_k = if self.top_k < vocabulary {
            self.top_k
        } else {
            0
        };
        let (has_k, has_p, has_min) = (top_k > 0, self.top_p < 1.0, self.min_p > 0.0);
        let is_last = order == Order::TemperatureLast;
        let halvings = Scale::halvings_at(self.temperature);
        let filter_halvings = if is_last {
            Scale::halvings_at(1.0)
        } else {
            halvings
        };
        let reach = if has_min {
            -num::log2(self.min_p) / filter_halvings
        } else {
            f32::INFINITY
        };
        Plan {
            is_valid: has_valid_edits
                & (0.0..=f32::MAX).contains(&self.temperature)
                & (0.0..=1.0).contains(&self.top_p)
                & (0.0..=1.0).contains(&self.min_p),
            is_greedy: self.is_greedy(),
            has_filter: has_k | has_p | has_min,
            weighs_all: has_p & ((order == Order::Joint) | (!has_k & (is_last | !has_min))),
            is_temperature_last: is_last,
            halvings,
            filter_halvings,
            // Min-p commutes with the others, unless top-p weighs what it drops.
            first_reach: if is_last & has_k & has_p {
                f32::INFINITY
            } else {
                reach
            },
            last_reach: reach,
            top_k,
            top_p: self.top_p,
        }
    }
}

/// The steps that a row's settings come to. Each filter keeps the best tokens, so together they
/// give one least key.
#[derive(Clone, Copy, Debug, Value)]
pub struct Plan {
    is_valid: bool,
    pub is_greedy: bool,
    pub has_filter: bool,
    /// Whether top-p is a share of the whole row, and not of what is left of it.
    pub weighs_all: bool,
    pub is_temperature_last: bool,
    halvings: f32,
    filter_halvings: f32,
    first_reach: f32,
    last_reach: f32,
    /// Zero if it is off.
    pub top_k: u32,
    top_p: f32,
}

/// `best` is the row's greatest score.
#[device]
impl Plan {
    /// `best` is +inf if any score is NaN.
    pub fn status(&self, best: f32) -> Status {
        if !self.is_valid {
            Status::InvalidSetting
        } else if best == f32::INFINITY {
            Status::Poisoned
        } else if best == f32::NEG_INFINITY {
            Status::Dead
        } else {
            Status::Sampled
        }
    }

    /// What the draw weighs by.
    pub fn scale(&self, best: f32) -> Scale {
        Scale {
            best,
            halvings: self.halvings,
        }
    }

    /// What top-p weighs by.
    pub fn filter_scale(&self, best: f32) -> Scale {
        Scale {
            best,
            halvings: self.filter_halvings,
        }
    }

    /// The least score that top-k and top-p see.
    pub fn first_least(&self, best: f32) -> f32 {
        (best - self.first_reach).max(f32::MIN)
    }

    /// The least score that is kept after them.
    pub fn last_least(&self, best: f32) -> f32 {
        (best - self.last_reach).max(f32::MIN)
    }

    pub fn has_top_p(&self) -> bool {
        self.top_p < 1.0
    }

    /// Top-p in units of 2^-64, less one, so that a sum which equals it exactly is enough.
    pub fn share(&self) -> u64 {
        ((self.top_p * const { (1u128 << 64) as f32 }) as u64).saturating_sub(1)
    }

    /// About the score below which this many tokens cannot together weigh what top-p leaves out.
    pub fn negligible(&self, best: f32, tokens: f32) -> f32 {
        best + fast::div(
            fast::log2(1.0 - self.top_p) - fast::log2(tokens),
            self.filter_halvings,
        )
    }
}

/// A row's token, and the distribution that it was drawn from.
#[derive(Clone, Copy, Debug, Value)]
pub struct Outcome {
    pub status: Status,
    pub id: u32,
    pub scale: Scale,
    /// The least key that was kept.
    pub floor: u64,
    /// What all that was kept weighs.
    pub mass: u64,
}

#[device]
impl Outcome {
    pub fn flagged(status: Status) -> Self {
        Self {
            status,
            id: u32::MAX,
            scale: Scale::new(0.0, 1.0),
            floor: u64::MAX,
            mass: 0,
        }
    }

    pub fn drawn(scale: Scale, floor: u64, id: u32, mass: u64) -> Self {
        Self {
            status: Status::Sampled,
            id,
            scale,
            floor,
            mass,
        }
    }

    pub fn greedy(key: u64) -> Self {
        let Token { score, id } = Token::from_key(key);
        let scale = Scale::new(score, 1.0);
        Self::drawn(scale, key, id, scale.weight(score))
    }

    #[inline(always)]
    pub fn weight(self, token: Token) -> u64 {
        if token.key() >= self.floor {
            self.scale.weight(token.score)
        } else {
            0
        }
    }

    /// How far a token's weight exceeds the share that the draft model gave it.
    #[inline(always)]
    pub fn surplus(self, token: Token, draft_probability: f32) -> u64 {
        self.weight(token)
            .saturating_sub((draft_probability * self.mass as f32) as u64)
    }

    /// Whether `draft` stands. With no probability, it is the only token that the draft model could give.
    pub fn keeps(self, settings: Settings, draft: Token, probability: Option<f32>) -> bool {
        match probability {
            Some(it) if !settings.is_greedy() => {
                settings.accepts(it, self.weight(draft), self.mass)
            }
            _ => draft.id == self.id,
        }
    }
}
