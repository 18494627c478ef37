//! Drawing from a whole row, in one pass.

use super::{
    pool::{Amount, Crew, is_leader, warp_total},
    ranking::Stretch,
    row::{Row, Visitor},
};
use crate::token::{Token, mass_to_reach};
use warpkit::{DeviceType, prelude::*};

#[device]
pub trait Weights: DeviceType + Copy {
    /// Zero for an absent token, whose id may be any.
    fn of(self, token: Token) -> u64;
}

#[derive(Clone, Copy, Value)]
struct Weighing<W> {
    weights: W,
    mass: u64,
}

#[device]
impl<W: Weights> Visitor for Weighing<W> {
    fn visit(&mut self, tokens: &[Token]) {
        #[unroll]
        for at in 0..tokens.len() {
            self.mass += self.weights.of(tokens[at]);
        }
    }
}

/// The first id at which the running weight passes `share / 2^64` of the total, and that total. Only
/// the leader gets them, and only if the total is not zero. All blocks must be known to have started.
#[device]
pub fn draw_from_row<W: Weights>(row: Row, weights: W, share: u64) -> Option<(u32, u64)> {
    // Each warp weighs one stretch of the row.
    let (lanes, warps) = (warp::SIZE as u32, cluster::thread_count() / warp::SIZE);
    let (warp, loads) = (
        cluster::thread_index() / warp::SIZE,
        row.form.policy.loads.min(4),
    );
    let stretch = row.vectors().div_ceil(warps as u32).next_multiple_of(lanes);
    let (mut first, end) = (
        warp as u32 * stretch + warp::lane() as u32,
        row.vectors().min((warp as u32 + 1) * stretch),
    );
    let mut weighing = Weighing {
        weights,
        mass: weights.of(row.loose()),
    };
    while first < end {
        row.visit(first, lanes, end, loads, &mut weighing);
        first += loads as u32 * lanes;
    }
    let (masses, mass) = (block::shared::<u64>(warps), warp_total(weighing.mass));
    if warp::lane() == 0 {
        // SAFETY: the leader has started, and it comes to the next barrier.
        unsafe { cluster::map_shared(masses, 0)[warp] = mass };
    }
    Crew::cluster().sync();
    if !is_leader() {
        return None;
    }

    let me = block::thread_index();
    let (mine, total) = Stretch::of_threads(Amount {
        count: 0,
        mass: masses.get(me).copied().unwrap_or(0),
    });
    if total.mass == 0 {
        return None;
    }
    let mut goal = Amount::weighing(mass_to_reach(share, total.mass));
    let warp = advance(mine, &mut goal);
    let mut start = if warp == 0 {
        0
    } else {
        row.start_of(row.vectors().min(warp * stretch))
    };
    let mut end = row.len().min(row.start_of((warp + 1) * stretch + 1));
    // The leader's threads divide that stretch among them, until one token is left.
    while end - start > 1 {
        let part = (end - start).div_ceil(block::thread_count() as u32);
        let (first, mut mass) = (start + me as u32 * part, 0);
        for id in first..end.min(first + part) {
            mass += weights.of(row.token(id));
        }
        start += part * advance(Stretch::of_threads(Amount { count: 0, mass }).0, &mut goal);
        end = end.min(start + part);
    }
    Some((start, total.mass))
}

/// Finds the thread whose stretch holds the goal, and takes off the goal what comes before that.
#[device]
fn advance(mine: Stretch, goal: &mut Amount) -> u32 {
    let (thread, stretch) = mine.crossing(*goal);
    *goal = goal.minus(stretch.before);
    thread
}
