//! Dividing tokens, in their order, into a bin for each thread of a block.

use super::{
    list::List,
    pool::{Amount, Greatest, Pooled},
    ranking::Stretch,
    row::Visitor,
    survey::Tokens,
};
use crate::token::{Scale, Token};
use std::sync::atomic::Ordering::Relaxed;
use warpkit::{fast, prelude::*};

/// The bin of a token that takes no part.
const NO_BIN: u32 = u32::MAX;

#[device]
pub trait Bins: Value {
    fn of(self, token: Token) -> u32;

    /// No token of this bin, or of an earlier one, scores less.
    fn least(self, bin: u32) -> f32;
}

/// Equal ranges of scores from `top` down. The first and the last bin also take what lies beyond.
#[derive(Clone, Copy, Value)]
pub struct ByScore {
    top: f32,
    /// Bins for each unit of score.
    density: f32,
    least: f32,
}

#[device]
impl ByScore {
    /// For the tokens that score at least `least`, of which those that matter are within `span` of `top`.
    pub fn new(top: f32, span: f32, least: f32) -> Self {
        Self {
            top,
            density: fast::div(block::thread_count() as f32, span).max(0.0),
            least,
        }
    }

    /// Bins that divide about what one of these has.
    pub fn within(self, bin: u32) -> Self {
        let width = fast::recip(self.density);
        Self::new(self.top - bin as f32 * width, width, self.least)
    }
}

#[device]
impl Bins for ByScore {
    fn of(self, token: Token) -> u32 {
        let bin = (((self.top - token.score) * self.density) as u32)
            .min(block::thread_count() as u32 - 1);
        if token.score >= self.least {
            bin
        } else {
            NO_BIN
        }
    }

    fn least(self, bin: u32) -> f32 {
        // Rounding makes the edge of a bin unsure, so a guess beyond it is checked.
        let score = self.top - fast::div((bin + 2) as f32, self.density);
        let is_beyond = (bin + 1..NO_BIN).contains(&self.of(Token { score, id: 0 }));
        if is_beyond { score } else { self.least }
    }
}

/// Equal ranges of the keys from `high` down to `low`. Keys are distinct, so these divide any tokens.
#[derive(Clone, Copy, Value)]
pub struct ByKey {
    low: u64,
    high: u64,
}

#[device]
impl Bins for ByKey {
    fn of(self, token: Token) -> u32 {
        let (depth, most) = (self.high.wrapping_sub(token.key()), self.high - self.low);
        let shift = (64 - most.leading_zeros()).saturating_sub(block::thread_count().ilog2());
        if depth <= most {
            (depth >> shift) as u32
        } else {
            NO_BIN
        }
    }

    fn least(self, _bin: u32) -> f32 {
        Token::from_key(self.low).score
    }
}

#[derive(Clone, Copy, Value)]
struct Histogram<'a, B> {
    bins: B,
    scale: Scale,
    /// Counts, then the low halves of weights and then the high ones: wider atomics are loops here.
    words: &'a [Atomic<u32>],
}

#[device]
impl<'a, B: Bins> Histogram<'a, B> {
    fn add(self, part: usize, bin: u32, term: u32) -> u32 {
        let bins = block::thread_count();
        // SAFETY: there are three words for each bin.
        unsafe { self.words.get_unchecked(part * bins + bin as usize % bins) }
            .fetch_add(term, Relaxed)
    }

    fn count(self, tokens: &[Token], merges: bool) {
        let (bins, amounts) = (
            registers(NO_BIN, tokens.len()),
            registers(Amount::NOTHING, tokens.len()),
        );
        #[unroll]
        for at in 0..tokens.len() {
            bins[at] = self.bins.of(tokens[at]);
            amounts[at] = Amount {
                count: 1,
                mass: self.scale.weight(tokens[at].score),
            };
        }
        // Neighbours of one bin go together, or else a row of equal scores would queue at one word.
        if merges {
            #[unroll]
            for at in 1..tokens.len() {
                if bins[at] == bins[at - 1] {
                    (amounts[at], bins[at - 1]) = (amounts[at].plus(amounts[at - 1]), NO_BIN);
                }
            }
        }
        let earlier = registers(0, tokens.len());
        #[unroll]
        for at in 0..tokens.len() {
            if bins[at] != NO_BIN {
                self.add(0, bins[at], amounts[at].count);
                earlier[at] = self.add(1, bins[at], amounts[at].mass as u32);
            }
        }
        #[unroll]
        for at in 0..tokens.len() {
            let high = ((earlier[at] as u64 + amounts[at].mass) >> 32) as u32;
            if (bins[at] != NO_BIN) & (high > 0) {
                self.add(2, bins[at], high);
            }
        }
    }
}

#[device]
impl<'a, B: Bins> Visitor for Histogram<'a, B> {
    fn visit(&mut self, tokens: &[Token]) {
        // More at once would take too many registers.
        #[unroll]
        for start in (0..tokens.len()).step_by(4) {
            self.count(
                &tokens[start..tokens.len().min(start + 4)],
                tokens.len() > 4,
            );
        }
    }
}

/// Where this thread's bin stands among the crew's tokens, and their total. A barrier of the crew
/// must come between this and the next use of `words`.
#[device]
pub fn measure<S: Tokens, B: Bins>(
    tokens: S,
    bins: B,
    scale: Scale,
    words: &[Atomic<u32>],
) -> (Stretch, Amount) {
    let (crew, me, threads) = (tokens.crew(), block::thread_index(), block::thread_count());
    #[unroll]
    for part in 0..3 {
        words[part * threads + me].store(0, Relaxed);
    }
    block::sync();
    tokens.sweep(
        bins.least(threads as u32 - 1),
        &mut Histogram { bins, scale, words },
    );
    crew.sync();
    let mut mine = Amount::NOTHING;
    #[unroll]
    for rank in 0..crew.blocks {
        let words = if crew.blocks > 1 {
            // SAFETY: it lies between two barriers of the crew.
            unsafe { &cluster::map_shared(words, rank)[..] }
        } else {
            words
        };
        let (low, high) = (
            words[threads + me].load(Relaxed),
            words[2 * threads + me].load(Relaxed),
        );
        mine = mine.plus(Amount {
            count: words[me].load(Relaxed),
            mass: (high as u64) << 32 | low as u64,
        });
    }
    Stretch::of_threads(mine)
}

/// The pass that lists the tokens of one bin.
#[derive(Clone, Copy, Value)]
pub struct Selection<'a, B> {
    pub bins: B,
    pub bin: u32,
    pub list: List<'a>,
}

#[device]
impl<'a, B: Bins> Visitor for Selection<'a, B> {
    fn visit(&mut self, tokens: &[Token]) {
        let chosen = registers(Token::ABSENT, tokens.len());
        #[unroll]
        for at in 0..tokens.len() {
            let Token { score, id } = tokens[at];
            chosen[at] = Token {
                score: if self.bins.of(tokens[at]) == self.bin {
                    score
                } else {
                    f32::NEG_INFINITY
                },
                id,
            };
        }
        self.list.extend(chosen, f32::MIN);
    }
}

#[derive(Clone, Copy, Value)]
struct Ends<B> {
    bins: B,
    bin: u32,
    found: ByKey,
}

#[device]
impl<B: Bins> Visitor for Ends<B> {
    fn visit(&mut self, tokens: &[Token]) {
        #[unroll]
        for at in 0..tokens.len() {
            if self.bins.of(tokens[at]) == self.bin {
                let key = tokens[at].key();
                self.found = ByKey {
                    low: self.found.low.min(key),
                    high: self.found.high.max(key),
                };
            }
        }
    }
}

/// Bins that divide the crew's tokens of one bin. It holds a barrier of the crew.
#[device]
pub fn divide<S: Tokens, B: Bins>(tokens: S, bins: B, bin: u32) -> ByKey {
    let mut ends = Ends {
        bins,
        bin,
        found: ByKey {
            low: u64::MAX,
            high: 0,
        },
    };
    tokens.sweep(bins.least(bin), &mut ends);
    let (low, high) = tokens
        .crew()
        .pool((Greatest(!ends.found.low), Greatest(ends.found.high)));
    ByKey {
        low: !low.0,
        high: high.0,
    }
}
