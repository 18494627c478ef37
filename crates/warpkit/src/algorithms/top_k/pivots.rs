//! Selection by comparisons alone, for comparators and wide keys.
//!
//! Each round counts the items that beat a pivot, and draws the next pivot from those on each side that
//! are still in doubt. Slots break ties, so the rounds are about `2 ln n` whatever the keys are.

use super::{
    contest::{Method, Shape},
    finalists::Finalists,
    outlet::{Podium, Winner},
    row::{Row, slot_of},
    rule::Order,
    tally::{Tally, publish},
};
use crate::{
    Value, block, cluster, device,
    iter::{Feed, Sink},
    lang::{hardware::shared_ptr, raw::*},
    op,
    warp::{self, WARP},
};

/// What a round learns about the items that it has seen.
#[derive(Clone, Copy, Value)]
struct Poll {
    /// Those that are the pivot or beat it.
    leading: u32,
    /// Those that were in doubt.
    doubtful: u32,
    /// The least ticket among those of them that beat the pivot, and among those that it beats.
    above: u64,
    below: u64,
}

const NO_TICKET: u64 = u64::MAX;

#[derive(Clone, Copy, Value)]
pub(super) struct ByPivots<O>(pub O);

#[device]
impl<T: Value, O: Order<T>> Method<T> for ByPivots<O> {
    unsafe fn settle<F: Feed<Element = T>, K: Sink<Option<Winner>>>(
        self,
        arrival: cluster::Arrival,
        (row, podium): (Row<F>, Podium<K>),
        shape: Shape,
    ) {
        let (order, finalists) = (self.0, Finalists::new(shape.finalists.max(1)));
        cluster::wait(arrival);
        // SAFETY: all threads of the cluster take the same path. The finalists have room for the winners.
        unsafe {
            let last = last_winner(row, order, shape);
            let slot = last.unwrap_or(row.from);
            let pivot = (row.key(slot), slot);
            let place = op!(|(place, slot): (u32, u32)| if shape.finalists == 0 {
                row.award(podium, place, slot)
            } else {
                finalists.enter(place, slot)
            });
            // With no last winner, all items tie.
            let mut tally = Tally::new((0, 0), row.winners);
            for tile in 0..row.tiles() {
                let ((keys, held), mut wins) = (row.load(tile), 0);
                #[unroll]
                for at in 0..keys.len() {
                    if held & 1 << at != 0 {
                        let entry = (keys[at], slot_of(tile, at as u32, shape.form.tile));
                        wins |= select(leads(entry, pivot, order), 1 << at, 0);
                    }
                }
                let standings = select(last.is_some(), (wins, 0), (0, held));
                tally.add(
                    (tile, shape.form.tile),
                    standings,
                    (row.winners, false),
                    place,
                );
            }
            if shape.finalists > 0 {
                cluster::sync();
                let (count, score) = (tally.places().min(row.winners), op!(|key: T| key));
                finalists.award(count, (row, podium), (score, order), shape.is_ranked);
            }
        }
    }
}

#[device]
fn leads<K: Value>(entry: (K, u32), pivot: (K, u32), order: impl Order<K>) -> bool {
    (entry.1 == pivot.1) | order.beats(entry, pivot)
}

/// A number that puts slots in a random order, with the slot in its low half.
#[device]
fn ticket(slot: u32) -> u64 {
    let mixed = (slot + 1).wrapping_mul(0x9e37_79b1);
    ((mixed ^ mixed >> 15).wrapping_mul(0x85eb_ca6b) as u64) << 32 | slot as u64
}

/// The slot of the worst winner. There is none if all items win, and maybe if the comparator lies.
///
/// # Safety
/// All threads of the cluster call it, between two barriers.
#[device]
unsafe fn last_winner<F: Feed>(
    row: Row<F>,
    order: impl Order<F::Element>,
    shape: Shape,
) -> Option<u32> {
    let mut slot = row.from + (row.to - row.from) / 2;
    // The items in doubt are worse than `high` and better than `low`.
    let (mut high, mut low) = (None::<(F::Element, u32)>, None::<(F::Element, u32)>);
    let (mut doubtful, mut round) = (u32::MAX, 0);
    if row.winners >= row.to - row.from {
        return None;
    }
    loop {
        // SAFETY: a ticket is drawn only for an item.
        let pivot = (unsafe { row.key(slot) }, slot);
        let mut poll = Poll {
            leading: 0,
            doubtful: 0,
            above: NO_TICKET,
            below: NO_TICKET,
        };
        for tile in 0..row.tiles() {
            let (keys, held) = row.load(tile);
            #[unroll]
            for at in 0..keys.len() {
                if held & 1 << at == 0 {
                    continue;
                }
                let entry = (keys[at], slot_of(tile, at as u32, shape.form.tile));
                let is_leading = leads(entry, pivot, order);
                let mut in_doubt = entry.1 != slot;
                if let Some(edge) = select(is_leading, high, low) {
                    in_doubt &= (entry.1 != edge.1) & (order.beats(entry, edge) != is_leading);
                }
                let drawn = select(in_doubt, ticket(entry.1), NO_TICKET);
                poll = poll.and(Poll {
                    leading: is_leading as u32,
                    doubtful: in_doubt as u32,
                    above: select(is_leading, drawn, NO_TICKET),
                    below: select(is_leading, NO_TICKET, drawn),
                });
            }
        }
        // SAFETY: the caller's promise.
        poll = unsafe { poll.across_cluster(round) };
        if poll.leading == row.winners {
            return Some(slot);
        }
        let too_many = poll.leading > row.winners;
        let next = select(too_many, poll.above, poll.below);
        if (next == NO_TICKET) | (poll.doubtful >= doubtful) {
            return None;
        }
        (high, low) = select(too_many, (high, Some(pivot)), (Some(pivot), low));
        (slot, doubtful, round) = (next as u32, poll.doubtful, round + 1);
    }
}

#[device]
impl Poll {
    fn and(self, other: Self) -> Self {
        Self {
            leading: self.leading + other.leading,
            doubtful: self.doubtful + other.doubtful,
            above: self.above.min(other.above),
            below: self.below.min(other.below),
        }
    }

    /// # Safety
    /// All threads of the cluster call it, and there is another barrier before round zero.
    unsafe fn across_cluster(self, round: u32) -> Self {
        let mut total = block::reduce(self, op!(|a: Poll, b: Poll| a.and(b)));
        let blocks = cluster::block_count();
        if blocks > 1 {
            // A block can be one round ahead of another.
            let polls = shared_ptr::<Poll>(2 * blocks).add(round as usize % 2 * blocks);
            // SAFETY: there is a slot for each block, and the caller's promise.
            unsafe {
                if warp::index() == 0 {
                    publish(polls.add(cluster::block_index()), total, WARP);
                }
                cluster::sync();
                total = polls.read(0);
                for block in 1..blocks {
                    total = total.and(polls.read(block));
                }
            }
        }
        total
    }
}
