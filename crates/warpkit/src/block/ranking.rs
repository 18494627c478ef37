//! Stable ranks by a digit, for items that lie warp-striped.
//!
//! Each warp counts its digits in a row of its own. A scan turns the counts into where each warp's
//! items of each digit start, and lanes that hold the same digit then find each other by votes.

use super::{Layout, team::Team};
use crate::{
    Atomic, Value, device,
    lang::{Ptr, raw::*},
    ops, warp,
};
use std::sync::atomic::Ordering::Relaxed;

/// All threads of the team call its methods in order, and each item goes to both `count` and `take`.
#[derive(Clone, Copy, Value)]
pub(crate) struct Ranking {
    team: Team,
    /// In a digit. A constant.
    bits: u32,
    counts: Ptr<u32>,
}

#[device]
impl Ranking {
    /// The counters that a ranking needs.
    pub fn room(team: Team, bits: u32) -> usize {
        team.warp_count() << bits
    }

    /// # Safety
    /// `counts` is shared memory with that much room, aligned for vectors, and every digit fits `bits`.
    pub unsafe fn new(team: Team, bits: u32, counts: Ptr<u32>) -> Self {
        let (this, lanes) = (Self { team, bits, counts }, team.lanes);
        let width = this.bins().min(4);
        let (zeros, first) = (registers(0, width), lanes.lane() * width);
        // SAFETY: the caller's promise.
        unsafe {
            if lanes.is_whole() {
                #[unroll]
                for at in (0..this.bins()).step_by(lanes.size() * width) {
                    if (this.bins() >= lanes.size() * width) | (first < this.bins()) {
                        this.own_row().add(first).write_run(at, zeros, width == 4);
                    }
                }
            } else {
                for at in (first..this.bins()).step_by(lanes.lane_count() * width) {
                    this.own_row().write_run(at, zeros, width == 4);
                }
            }
        }
        lanes.sync();
        this
    }

    fn bins(self) -> usize {
        1 << self.bits
    }

    fn own_row(self) -> Ptr<u32> {
        self.counts.add(self.team.warp_index() << self.bits)
    }

    /// Which thread answers for which digits.
    pub fn bin_layout(self) -> Layout {
        Layout::blocked(self.bins().div_ceil(self.team.size())).for_team(self.team)
    }

    pub fn count(self, digit: u32) {
        // SAFETY: the promise of `new`.
        unsafe { self.own_row().cast::<Atomic<u32>>().get(digit as usize) }.fetch_add(1, Relaxed);
    }

    /// How many items have each of this thread's digits.
    pub fn totals<'a>(self) -> &'a mut [u32] {
        self.team.sync();
        let layout = self.bin_layout();
        let totals = registers(0, layout.per_thread());
        #[unroll]
        for at in 0..totals.len() {
            if layout.has(at, self.bins() as u32) {
                #[unroll]
                for warp in 0..self.team.warp_count() {
                    // SAFETY: there is a row for each warp.
                    totals[at] +=
                        unsafe { self.counts.add(layout.position(at)).read(warp << self.bits) };
                }
            }
        }
        totals
    }

    /// Readies the ranks, and gives the first of each of this thread's digits.
    pub fn open<'a>(self, totals: &[u32]) -> &'a [u32] {
        let layout = self.bin_layout();
        let (starts, firsts) = (
            layout.tile(totals).exclusive_scan(0, ops::Add),
            registers(0, totals.len()),
        );
        #[unroll]
        for at in 0..totals.len() {
            firsts[at] = starts.items()[at];
            if layout.has(at, self.bins() as u32) {
                let (column, mut start) = (self.counts.add(layout.position(at)), firsts[at]);
                #[unroll]
                for warp in 0..self.team.warp_count() {
                    // SAFETY: there is a row for each warp.
                    unsafe {
                        let count = column.read(warp << self.bits);
                        column.write(warp << self.bits, start);
                        start += count;
                    }
                }
            }
        }
        self.team.sync();
        &firsts[..]
    }

    /// The next rank of each lane's `digit`, in lane order.
    pub fn take(self, digit: u32) -> u32 {
        let lanes = self.team.lanes;
        let peers = self.peers(digit);
        let (leader, through) = (
            31 - peers.leading_zeros(),
            (peers << (31 - lanes.lane())).count_ones(),
        );
        let mut earlier = 0;
        if lanes.lane() as u32 == leader {
            // SAFETY: the promise of `new`.
            earlier = unsafe { self.own_row().cast::<Atomic<u32>>().get(digit as usize) }
                .fetch_add(through, Relaxed);
        }
        lanes.shuffle(earlier, leader as usize) + through - 1
    }

    /// The lanes that have the same `digit`.
    fn peers(self, digit: u32) -> u32 {
        let lanes = self.team.lanes;
        // Matching is quick among few lanes, and there ptxas runs out of predicates for the votes.
        if lanes.size() < warp::SIZE {
            return lanes.match_any(digit);
        }
        let mut peers = u32::MAX >> (warp::SIZE - lanes.lane_count());
        #[unroll]
        for bit in 0..self.bits {
            let set = digit & (1 << bit) != 0;
            let votes = lanes.ballot(set);
            peers &= select(set, votes, !votes);
        }
        peers
    }
}
