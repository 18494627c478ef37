//! Rows that fit a group of lanes, and the queues of longer ones when only the device knows lengths.

use super::{
    outlet::{Outlet, Winner},
    rule::Order,
};
use crate::{
    Atomic, Relation, Value,
    algorithms::segments::places::Places,
    device, grid,
    iter::{Feed, Sink},
    kernel,
    lang::{order::precedes, raw::*},
    memory::SpanMut,
    op,
    warp::Group,
};
use std::sync::atomic::Ordering::Relaxed;

/// The rows for a warp, for a block and for a cluster.
pub(super) const QUEUES: usize = 3;

/// Each queue is its length, which starts at zero, and then room for every row that can join it.
#[derive(Clone, Copy, Value)]
pub(super) struct Queues {
    pub rows: [SpanMut<usize>; QUEUES],
    /// The longest row of each queue but the last.
    pub limits: [usize; QUEUES - 1],
}

#[device]
impl Queues {
    fn push(self, row: usize, len: usize) {
        #[unroll]
        for class in 0..QUEUES {
            let fits = class == QUEUES - 1 || len <= self.limits[class];
            if fits & (self.rows[class].len > 0) {
                let queue = self.rows[class].start;
                // SAFETY: see the type.
                unsafe {
                    let at = queue.cast::<Atomic<usize>>().get(0).fetch_add(1, Relaxed);
                    queue.write(1 + at, row);
                }
                return;
            }
        }
    }
}

/// A group of `lanes` closes each row, and finds its winners if it has a lane for each item.
#[kernel]
pub(super) fn select_in_lanes<F: Feed, P: Places, O: Order<F::Element>, K: Sink<Option<Winner>>>(
    (keys, places, order): (F, P, O),
    (outlet, k): (Outlet<K>, usize),
    queues: Queues,
    #[constant] lanes: usize,
) {
    let (group, rows) = (Group::new(lanes), places.count());
    let (row, lane) = (grid::thread_index() / lanes, group.lane());
    if (rows == 0) & (grid::thread_index() == 0) {
        outlet.room.report(0);
    }
    if row >= rows {
        return;
    }
    // SAFETY: the row is one of them.
    let (place, podium) = unsafe { (places.place(row), outlet.podium(row, false)) };
    let kept = place.len.min(k);
    podium.close(kept, rows, (lane, lanes));
    if kept == 0 {
        return;
    }
    if place.len > lanes {
        if lane == 0 {
            queues.push(row, place.len);
        }
        return;
    }
    let (len, index) = (place.len as u32, lane.min(place.len - 1));
    let position = place.position(index);
    // SAFETY: the row lies in the input.
    let key = payload(unsafe { keys.element(position) });
    let mut rank = count_better(
        group,
        (key, len),
        op!(|a: (F::Element, u32), b: (F::Element, u32)| order.beats(a, b)),
    );
    if !O::NATURAL {
        // A comparator that lies may have given two items one rank.
        rank = count_better(
            group,
            (rank, len),
            op!(|a: (u32, u32), b: (u32, u32)| precedes(a, b)),
        );
    }
    let wins = (lane == index) & (rank < kept as u32);
    let earlier = (group.ballot(wins) & !(u32::MAX << lane)).count_ones();
    if wins {
        let at = select(outlet.ranked, rank, earlier) as usize;
        // SAFETY: the row lies in the input.
        unsafe { podium.put(at, Some(Winner { position, index })) };
    }
}

/// How many of the first `len` lanes have a key that beats this lane's.
#[device]
fn count_better<K: Value>(
    group: Group,
    (key, len): (K, u32),
    beats: impl Relation<(K, u32)>,
) -> u32 {
    let (own, mut better) = (group.lane() as u32, 0);
    for other in 0..len {
        let theirs = group.shuffle(key, other as usize);
        better += select((other != own) & beats((theirs, other), (key, own)), 1, 0);
    }
    better
}
