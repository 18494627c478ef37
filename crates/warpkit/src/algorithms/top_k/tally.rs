//! Giving the items that make a cut their places, in the order of the input.

use super::row::{cluster_warp, low_bits, warp_start};
use crate::{
    Unary, Value, block, cluster, device,
    iter::TileShape,
    lang::{Ptr, hardware::shared_ptr, raw::*},
    ops,
    sync::cluster::in_block,
    warp::{self, Group, WARP},
};

/// Writes the `value` that a group of lanes has to this place in every block of the cluster.
///
/// # Safety
/// It is shared memory, which no thread uses before the cluster's next barrier. All blocks have started.
#[device]
pub(super) unsafe fn publish<T: Value>(to: Ptr<T>, value: T, lanes: Group) {
    #[unroll]
    for first in (0..cluster::block_count()).step_by(lanes.size()) {
        let block = (first + lanes.lane()) as u32;
        if block < cluster::block_count() as u32 {
            // SAFETY: the caller's promise.
            unsafe { in_block(to, block).write(0, value) };
        }
    }
}

/// Counts, tile after tile, the items that are above a cut and those that tie with it.
#[derive(Clone, Copy, Value)]
pub(super) struct Tally {
    wins: u32,
    ties: u32,
    /// How many of the first ties get a place.
    tie_places: u32,
}

#[device]
impl Tally {
    pub fn new((wins, ties): (u32, u32), tie_places: u32) -> Self {
        Self {
            wins,
            ties,
            tie_places,
        }
    }

    /// The places that have been given.
    pub fn places(self) -> u32 {
        self.wins + self.ties.min(self.tie_places)
    }

    /// Takes a bit for each of this thread's items in the next tile, and calls `op` with the place and
    /// the slot of those that get a place below `end`. If the constant `are_many` holds, a warp shares
    /// those calls evenly among its lanes, with consecutive places in consecutive ones.
    ///
    /// # Safety
    /// All threads of the cluster call it, and it holds a barrier. There is another before the first tile.
    pub unsafe fn add(
        &mut self,
        (tile, shape): (u32, TileShape),
        (wins, ties): (u32, u32),
        (end, are_many): (u32, bool),
        op: impl Unary<(u32, u32), Output = ()>,
    ) {
        // SAFETY: the caller's promise.
        let (mut chosen, mut place) = unsafe { self.choose(tile, shape, wins, ties) };
        let (start, lane) = (warp_start(tile, shape), warp::lane() as u32);
        let own = lane * (shape.rows * shape.width) as u32;
        if !are_many {
            while (chosen != 0) & (place < end) {
                op((place, start + own + chosen.trailing_zeros()));
                (chosen, place) = (chosen & (chosen - 1), place + 1);
            }
            return;
        }
        let staged = shared_ptr::<u16>(shape.items()).add(warp::index() * shape.warp_items());
        let first = warp::shuffle(place, 0);
        // SAFETY: there is room for each of the warp's slots.
        unsafe {
            while chosen != 0 {
                staged.write(
                    (place - first) as usize,
                    (own + chosen.trailing_zeros()) as u16,
                );
                (chosen, place) = (chosen & (chosen - 1), place + 1);
            }
            warp::sync();
            let last = warp::shuffle(place, warp::SIZE - 1).min(end);
            place = first + lane;
            while place < last {
                op((place, start + staged.read((place - first) as usize) as u32));
                place += warp::SIZE as u32;
            }
            warp::sync();
        }
    }

    /// Gives a bit for each of this thread's consecutive slots that gets a place, and the first place.
    unsafe fn choose(&mut self, tile: u32, shape: TileShape, wins: u32, ties: u32) -> (u32, u32) {
        let (mut wins, mut ties, mut own, mut through) = (wins, ties, 0, 0);
        if block::warp_count() == 1 || warp::any(wins | ties != 0) {
            (wins, ties) = if shape.rows * shape.width <= 16 {
                halves(blocked(wins | ties << 16, shape, 0x1_0001))
            } else {
                (blocked(wins, shape, 1), blocked(ties, shape, 1))
            };
            // One scan counts the wins in the low half, and the ties in the high one.
            own = wins.count_ones() | ties.count_ones() << 16;
            through = warp::inclusive_scan(own, ops::Add);
        }
        // SAFETY: the caller's promise.
        let (earlier, all) = unsafe { across_warps(warp::shuffle(through, warp::SIZE - 1), tile) };
        let in_warp = halves(through - own);
        let (wins_before, ties_before) = (
            self.wins + earlier.0 + in_warp.0,
            self.ties + earlier.1 + in_warp.1,
        );
        (self.wins, self.ties) = (self.wins + all.0, self.ties + all.1);

        let left = self.tie_places.saturating_sub(ties_before);
        ties = select(left == 0, 0, ties);
        while ties.count_ones() > left {
            ties ^= 1 << (u32::BITS - 1 - ties.leading_zeros());
        }
        (wins | ties, wins_before + ties_before.min(self.tie_places))
    }
}

#[device]
fn halves(word: u32) -> (u32, u32) {
    (word & 0xffff, word >> 16)
}

/// Trades bits for items in rows of runs for those of consecutive items. A mask starts at each bit of `masks`.
#[device]
fn blocked(bits: u32, shape: TileShape, masks: u32) -> u32 {
    if shape.rows == 1 {
        return bits;
    }
    let (first, mut traded) = (warp::lane() * shape.rows, 0);
    let shift = (first / warp::SIZE * shape.width) as u32;
    #[unroll]
    for run in 0..shape.rows {
        let theirs = warp::shuffle(bits, first + run) >> shift;
        traded |= (theirs & (masks * low_bits(shape.width))) << (run * shape.width);
    }
    traded
}

/// Given the two counts in the halves of this warp's `total`, gives the sums of those of earlier
/// warps, and of all in the cluster.
///
/// # Safety
/// As for [`Tally::add`].
#[device]
unsafe fn across_warps(total: u32, tile: u32) -> ((u32, u32), (u32, u32)) {
    let warps = cluster::block_count() * block::warp_count();
    if warps == 1 {
        return ((0, 0), halves(total));
    }
    // A block can be one tile ahead of another.
    let totals = shared_ptr::<u32>(2 * warps).add(tile as usize % 2 * warps);
    let (own, theirs) = (cluster_warp(), registers(0, warps.div_ceil(warp::SIZE)));
    let first = (warp::lane() * theirs.len()) as u32;
    // SAFETY: there is a slot for each warp, and the caller's promise.
    unsafe {
        publish(totals.add(own as usize), total, WARP);
        cluster::sync();
        if (warps >= warp::SIZE) | (first < warps as u32) {
            totals.read_run(first as usize, theirs, theirs.len() > 1);
        }
    }
    let (mut earlier, mut all) = (0, 0);
    #[unroll]
    for at in 0..theirs.len() {
        earlier += select(first + (at as u32) < own, theirs[at], 0);
        all += theirs[at];
    }
    (sum_halves(earlier), sum_halves(all))
}

#[device]
fn sum_halves(word: u32) -> (u32, u32) {
    (warp::sum(halves(word).0), warp::sum(halves(word).1))
}
