//! Tokens in shared memory, in no order, which blocks gather and hand to their leader.

use super::{
    bins::Bins,
    pool::{Amount, Crew, Pooled, is_leader},
    row::Visitor,
    survey::{Survey, Tokens},
};
use crate::token::{Scale, Token};
use std::sync::atomic::Ordering::Relaxed;
use warpkit::prelude::*;

/// Scores and ids lie apart: a store of both at once would need registers side by side.
#[derive(Clone, Copy, Value)]
struct Slots<'a> {
    scores: &'a [Atomic<f32>],
    ids: &'a [Atomic<u32>],
}

#[device]
impl<'a> Slots<'a> {
    /// # Safety
    /// There is such a slot.
    unsafe fn get(self, at: u32) -> Token {
        // SAFETY: the caller's promise.
        let (score, id) = unsafe {
            (
                self.scores.get_unchecked(at as usize),
                self.ids.get_unchecked(at as usize),
            )
        };
        Token {
            score: score.load(Relaxed),
            id: id.load(Relaxed),
        }
    }

    /// # Safety
    /// There is such a slot.
    unsafe fn set(self, at: u32, token: Token) {
        // SAFETY: the caller's promise.
        unsafe {
            self.scores
                .get_unchecked(at as usize)
                .store(token.score, Relaxed);
            self.ids.get_unchecked(at as usize).store(token.id, Relaxed);
        }
    }
}

#[derive(Clone, Copy, Value)]
pub struct List<'a> {
    slots: Slots<'a>,
    /// It goes on counting past the room.
    taken: &'a [Atomic<u32>],
}

#[device]
impl<'a> List<'a> {
    /// A list that must be cleared before its first use.
    pub fn new(room: usize) -> Self {
        Self {
            slots: Slots {
                scores: block::shared(room),
                ids: block::shared(room),
            },
            taken: block::shared(1),
        }
    }

    pub fn room(self) -> u32 {
        self.slots.ids.len() as u32
    }

    /// A barrier of all who will add to it must follow.
    pub fn clear(self) {
        if block::thread_index() == 0 {
            self.taken[0].store(0, Relaxed);
        }
    }

    /// Adds the tokens that score at least `least`, unless they do not fit, and counts them.
    pub fn extend(self, tokens: &[Token], least: f32) -> u32 {
        let mut count = tokens.len() as u32;
        // Not the test below, whose results the driver would then keep in scarce registers.
        #[unroll]
        for at in 0..tokens.len() {
            if tokens[at].score < least {
                count -= 1;
            }
        }
        if count == 0 {
            return 0;
        }
        let first = self.taken[0].fetch_add(count, Relaxed);
        if first + count <= self.room() {
            let mut next = first;
            #[unroll]
            for at in 0..tokens.len() {
                if tokens[at].score >= least {
                    // SAFETY: there is room for all that were counted.
                    unsafe { self.slots.set(next, tokens[at]) };
                    next += 1;
                }
            }
        }
        count
    }

    /// Adds a token, unless it does not fit.
    fn push(self, token: Token) {
        let at = self.taken[0].fetch_add(1, Relaxed);
        if at < self.room() {
            // SAFETY: checked above.
            unsafe { self.slots.set(at, token) };
        }
    }

    /// Adds this block's tokens to the leader's list. It stands between a block barrier and one of the crew.
    pub fn hand_over(self, crew: Crew) {
        if (crew.blocks == 1) | is_leader() {
            return;
        }
        let len = self.taken[0].load(Relaxed);
        let len = if len <= self.room() { len } else { 0 };
        // SAFETY: the leader has started, and it comes to the next barrier.
        let (slots, taken) = unsafe {
            (
                Slots {
                    scores: cluster::map_shared(self.slots.scores, 0),
                    ids: cluster::map_shared(self.slots.ids, 0),
                },
                cluster::map_shared(self.taken, 0),
            )
        };
        let (lane, mut start) = (warp::lane() as u32, (warp::index() * warp::SIZE) as u32);
        while start < len {
            let count = (len - start).min(warp::SIZE as u32);
            let first = warp::shuffle(
                if lane == 0 {
                    taken[0].fetch_add(count, Relaxed)
                } else {
                    0
                },
                0,
            );
            if (lane < count) & (first + lane < self.room()) {
                // SAFETY: both lie within the room.
                unsafe { slots.set(first + lane, self.slots.get(start + lane)) };
            }
            start += block::thread_count() as u32;
        }
    }

    /// All of its tokens, once nobody adds any and if they fit.
    pub fn all(self) -> Listed<'a> {
        self.first(self.taken[0].load(Relaxed))
    }

    pub fn first(self, len: u32) -> Listed<'a> {
        Listed {
            slots: self.slots,
            len: len.min(self.room()),
        }
    }
}

/// The tokens of a list that is complete.
#[derive(Clone, Copy, Value)]
pub struct Listed<'a> {
    slots: Slots<'a>,
    pub len: u32,
}

#[device]
impl<'a> Listed<'a> {
    /// An absent token past the end.
    pub fn get(self, at: u32) -> Token {
        let mut token = Token::ABSENT;
        if at < self.len {
            // SAFETY: a complete list is no longer than its room.
            token = unsafe { self.slots.get(at) };
        }
        token
    }
}

#[device]
impl<'a> Tokens for Listed<'a> {
    fn crew(self) -> Crew {
        Crew::BLOCK
    }

    fn sweep<V: Visitor>(self, _least: f32, visitor: &mut V) {
        let (mut at, threads) = (block::thread_index() as u32, block::thread_count() as u32);
        while at < self.len {
            let tokens = registers(Token::ABSENT, (1024 / block::thread_count()).min(4));
            #[unroll]
            for token in 0..tokens.len() {
                tokens[token] = self.get(at);
                at += threads;
            }
            visitor.visit(tokens);
        }
    }

    /// Few are in the bin, so it only marks them at first.
    fn select<B: Bins>(self, bins: B, bin: u32, list: List) {
        let (me, threads) = (block::thread_index() as u32, block::thread_count() as u32);
        let (per_thread, mut marks) = (self.slots.ids.len() as u32 / threads, 0u32);
        #[unroll]
        for first in (0..per_thread).step_by(4) {
            if first * threads < self.len {
                #[unroll]
                for step in first..per_thread.min(first + 4) {
                    let at = step * threads + me;
                    // SAFETY: a complete list is no longer than its room, and this one is not empty.
                    let token = unsafe { self.slots.get(at.min(self.len - 1)) };
                    if (bins.of(token) == bin) & (at < self.len) {
                        marks |= 1 << step;
                    }
                }
            }
        }
        while marks != 0 {
            list.push(self.get(marks.trailing_zeros() * threads + me));
            marks &= marks - 1;
        }
    }
}

/// The pass that lists the tokens from a least score on, and can weigh the whole row meanwhile.
#[derive(Clone, Copy, Value)]
pub struct Shortlist<'a> {
    pub list: List<'a>,
    pub least: f32,
    scale: Option<Scale>,
    /// The count of what reaches the least score, whether it fits or not, and the weight of what passes it.
    pub listed: Amount,
    /// The weight of the row.
    pub total: u64,
    /// Three for each thread, which the histograms of later searches take turns with.
    pub words: &'a [Atomic<u32>],
}

#[device]
impl<'a> Visitor for Shortlist<'a> {
    fn visit(&mut self, tokens: &[Token]) {
        self.listed.count += self.list.extend(tokens, self.least);
        if let Some(scale) = self.scale {
            #[unroll]
            for at in 0..tokens.len() {
                let weight = scale.weight(tokens[at].score);
                self.total += weight;
                if tokens[at].score > self.least {
                    self.listed.mass += weight;
                }
            }
        }
    }
}

#[device]
impl<'a> Shortlist<'a> {
    /// Fills the leader's `list`, which was cleared before the survey. With no `scale`, nothing is weighed.
    pub fn gather(survey: Survey<'a>, list: List<'a>, least: f32, scale: Option<Scale>) -> Self {
        let (crew, loads) = (Crew::cluster(), survey.row.form.policy.loads);
        let words = &block::shared(3 * block::thread_count())[..];
        let mut it = Self {
            list,
            least,
            scale,
            listed: Amount::NOTHING,
            total: 0,
            words,
        };
        survey.sweep_by(
            loads.min(4),
            if scale.is_some() { f32::MIN } else { least },
            &mut it,
        );
        let posted = crew.post((
            it.listed,
            Amount {
                count: 0,
                mass: it.total,
            },
        ));
        list.hand_over(crew);
        let (listed, all) = crew.collect(posted);
        Self {
            list,
            least,
            scale,
            listed,
            total: all.mass,
            words,
        }
    }

    pub fn fits(self) -> bool {
        self.listed.count <= self.list.room()
    }
}
