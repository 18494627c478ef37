//! The first pass over a row, which finds out how little of it the others need to read.
//!
//! A row is dealt to its *chunks* a vector at a time, so that each is a sample of the whole row. A
//! thread owns a few chunks and notes their best scores. Later passes skip those that are too low.

use super::{
    bins::{Bins, Selection},
    list::List,
    pool::{Crew, Pooled},
    row::{Row, Vector, Visitor},
};
use crate::token::{Token, ordered, unordered};
use std::sync::atomic::Ordering::Relaxed;
use warpkit::{DeviceType, prelude::*, warp::Group};

/// Tokens that a crew can pass over.
#[device]
pub trait Tokens: DeviceType + Copy {
    fn crew(self) -> Crew;

    /// Shows `visitor` all of this thread's tokens that score at least `least`, and some others.
    fn sweep<V: Visitor>(self, least: f32, visitor: &mut V);

    /// Adds this thread's tokens of one bin to its block's list.
    fn select<B: Bins>(self, bins: B, bin: u32, list: List) {
        self.sweep(bins.least(bin), &mut Selection { bins, bin, list });
    }
}

/// Peaks are averaged in steps of 1/128. Any beyond this are taken for masks.
const LARGEST_AVERAGED: f32 = 1024.0;
const STEPS: f32 = 128.0;

#[derive(Clone, Copy, Value)]
struct Outline {
    best: u32,
    sum_of_peaks: i32,
    peaks: u32,
}

#[device]
impl Pooled for Outline {
    const NOTHING: Self = Self {
        best: 0,
        sum_of_peaks: 0,
        peaks: 0,
    };

    fn over_warp(self) -> Self {
        Self {
            best: warp::reduce(self.best, ops::Max),
            sum_of_peaks: warp::sum(self.sum_of_peaks),
            peaks: warp::sum(self.peaks),
        }
    }
}

/// The greatest score so far, or +inf after a NaN.
#[derive(Clone, Copy, Value)]
struct Peak(f32);

#[device]
impl Visitor for Peak {
    fn visit(&mut self, tokens: &[Token]) {
        let mut has_nan = false;
        #[unroll]
        for at in 0..tokens.len() {
            self.0 = self.0.max(tokens[at].score);
            has_nan |= tokens[at].score.is_nan();
        }
        self.0 = if has_nan { f32::INFINITY } else { self.0 };
    }
}

#[derive(Clone, Copy, Value)]
pub struct Survey<'a> {
    pub row: Row<'a>,
    /// The greatest score, or +inf if any is NaN.
    pub best: f32,
    /// A score that about half a shortlist of tokens reach.
    pub guess: f32,
    /// The best score of each of this block's chunks.
    peaks: &'a [f32],
    /// The tokens outside the vectors, at [`loose_slot`].
    loose: &'a [Token],
    /// The best score of each group of threads in the cluster, as ordered bits.
    groups: &'a [Vector],
}

/// A survey whose blocks have not yet heard from each other.
#[derive(Clone, Copy, Value)]
pub struct Surveying<'a> {
    row: Row<'a>,
    peaks: &'a [f32],
    loose: &'a [Token],
    groups: &'a [Vector],
    posted: &'a [Outline],
}

/// The threads that have a loose token are within a warp of a block's ends.
#[device]
fn loose_slot(row: Row) -> Option<usize> {
    let me = block::thread_index();
    let is_near = (me < warp::SIZE) | (me >= block::thread_count() - warp::SIZE);
    (!row.form.is_aligned & is_near).then_some(if me < warp::SIZE {
        me
    } else {
        warp::SIZE + warp::lane()
    })
}

#[device]
impl<'a> Row<'a> {
    fn chunks_per_thread(self) -> usize {
        self.form.policy.chunks / cluster::thread_count()
    }

    fn visit_chunk<V: Visitor>(self, slot: u32, loads: usize, visitor: &mut V) {
        // Warps of different blocks take turns, since models tend to favour low ids.
        let warp = warp::index() * cluster::block_count() + cluster::block_index();
        let mut first =
            slot * cluster::thread_count() as u32 + (warp * warp::SIZE + warp::lane()) as u32;
        let chunks = self.form.policy.chunks as u32;
        while first < self.vectors() {
            self.visit(first, chunks, u32::MAX, loads, visitor);
            first += loads as u32 * chunks;
        }
    }
}

#[device]
impl<'a> Survey<'a> {
    /// Reads the row, and tells the cluster what this block has found. It holds block barriers.
    pub fn start(row: Row<'a>) -> Surveying<'a> {
        let (policy, me, blocks) = (
            row.form.policy,
            block::thread_index(),
            cluster::block_count(),
        );
        let peaks = block::shared::<f32>(row.chunks_per_thread() * block::thread_count());
        let own_groups = block::shared::<Atomic<u32>>(policy.groups / blocks);
        let groups = block::shared::<Vector>(policy.groups / 4);
        if let Some(group) = own_groups.get(me) {
            group.store(0, Relaxed);
        }
        let started = cluster::arrive_relaxed();
        block::sync();

        let (mut outline, mut best) = (Outline::NOTHING, Peak(f32::NEG_INFINITY));
        let (loose, mine) = (block::shared::<Token>(2 * warp::SIZE), row.loose());
        for slot in 0..row.chunks_per_thread() as u32 {
            let mut peak = Peak(f32::NEG_INFINITY);
            row.visit_chunk(slot, policy.loads, &mut peak);
            peaks[slot as usize % row.chunks_per_thread() * block::thread_count() + me] = peak.0;
            best.0 = best.0.max(peak.0);
            if peak.0.abs() < LARGEST_AVERAGED {
                outline.sum_of_peaks += (peak.0 * STEPS) as i32;
                outline.peaks += 1;
            }
        }
        best.visit(&[mine]);
        if let Some(slot) = loose_slot(row) {
            loose[slot % loose.len()] = mine;
        }
        outline.best = ordered(best.0);

        cluster::wait(started);
        own_groups[me % own_groups.len()].fetch_max(outline.best, Relaxed);
        let posted = Crew::cluster().post(outline);
        if me < policy.groups {
            let at = cluster::block_index() * own_groups.len() + me % own_groups.len();
            // SAFETY: all blocks have started, and they meet again in `collect`.
            let theirs = unsafe { cluster::map_shared(groups, me / own_groups.len() % blocks) };
            theirs[at / 4].0[at % 4] = own_groups[me % own_groups.len()].load(Relaxed);
        }
        Surveying {
            row,
            peaks,
            loose,
            groups,
            posted,
        }
    }

    /// It holds a barrier of the cluster.
    pub fn finish(
        Surveying {
            row,
            peaks,
            loose,
            groups,
            posted,
        }: Surveying<'a>,
    ) -> Self {
        let outline = Crew::cluster().collect(posted);
        // In any tail that falls off exponentially, 0.56 tokens for each chunk reach the mean peak.
        let is_sparse = outline.peaks as usize * row.per_vector() <= row.form.policy.room;
        let mean = warpkit::fast::div(outline.sum_of_peaks as f32, outline.peaks as f32 * STEPS);
        let guess = if is_sparse {
            f32::MIN
        } else {
            mean - 1.0 / STEPS
        };
        Self {
            row,
            best: unordered(outline.best),
            guess,
            peaks,
            loose,
            groups,
        }
    }

    /// A score that at least `count` tokens reach, and few more: the `count`-th best of the groups.
    /// For more than there are groups, it is only a guess.
    pub fn bound(self, count: u32) -> f32 {
        let groups = self.row.form.policy.groups;
        if count as usize > groups {
            return self.guess;
        }
        let lanes = Group::new(block::thread_count() / groups);
        let (mine, mut reached) = (self.groups[lanes.index() / 4].0[lanes.index() % 4], 0);
        #[unroll]
        for step in 0..self.groups.len() / lanes.size() {
            let others = self.groups[step * lanes.size() + lanes.lane()];
            #[unroll]
            for other in others.0 {
                reached += (other >= mine) as u32;
            }
        }
        let bound = block::reduce(if lanes.sum(reached) >= count { mine } else { 0 }, ops::Max);
        unordered(bound).max(f32::MIN)
    }

    /// As [`Tokens::sweep`], with this many vectors in a step.
    pub fn sweep_by<V: Visitor>(self, loads: usize, least: f32, visitor: &mut V) {
        let mut wanted = 0u32;
        #[unroll]
        for slot in 0..self.row.chunks_per_thread() {
            wanted |= ((self.peaks[slot * block::thread_count() + block::thread_index()] >= least)
                as u32)
                << slot;
        }
        while wanted != 0 {
            // What the survey read last is the most likely to be in a cache.
            let slot = 31 - wanted.leading_zeros();
            wanted ^= 1 << slot;
            self.row.visit_chunk(slot, loads, visitor);
        }
        if let Some(slot) = loose_slot(self.row) {
            visitor.visit(&[self.loose[slot % self.loose.len()]]);
        }
    }
}

#[device]
impl<'a> Tokens for Survey<'a> {
    fn crew(self) -> Crew {
        Crew::cluster()
    }

    fn sweep<V: Visitor>(self, least: f32, visitor: &mut V) {
        self.sweep_by(self.row.few_loads(), least, visitor);
    }
}
