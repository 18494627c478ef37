//! Selection on the CPU: one pass, in which most items lose one comparison with the cut so far.

use super::{
    outlet::{Outlet, Winner},
    rule::Order,
};
use crate::{
    Value,
    algorithms::segments::places::{Place, Places},
    device::cpu::{self, CHUNK},
    iter::{Feed, Sink},
    lang::raw::payload,
};
use std::{cmp::Ordering, ops::Range};

/// The fewest items that are gathered between two updates of the cut.
const LEAST_BATCH: usize = 32;
/// A task takes at least this many items for each that it may keep.
const LEAST_TASK_RATIO: usize = 16;

type Contest<F, P, O> = (F, P, O);

/// A row has about `typical` items.
pub(super) fn select<F: Feed, P: Places, O: Order<F::Element>, K: Sink<Option<Winner>>>(
    ((keys, places, order), (k, typical), outlet): (Contest<F, P, O>, (usize, usize), Outlet<K>),
) {
    let (rows, per_task) = (places.count(), (CHUNK / typical.max(1)).max(1));
    if rows == 0 {
        return outlet.room.report(0);
    }
    cpu::for_each_chunk(rows.div_ceil(per_task) * CHUNK, &|chunk| {
        let (first, mut best) = (chunk.start / CHUNK * per_task, Vec::new());
        for row in first..rows.min(first + per_task) {
            // SAFETY: the row is one of them.
            let (place, podium) = unsafe { (places.place(row), outlet.podium(row, false)) };
            best.clear();
            if k > 0 {
                Search {
                    keys,
                    place,
                    order,
                    k,
                }
                .run(&mut best);
            }
            if outlet.ranked {
                rank(&mut best, order);
            } else {
                best.sort_unstable_by_key(|it| it.1);
            }
            for (at, &(_, index)) in best.iter().enumerate() {
                let position = place.position(index);
                // SAFETY: the row lies in the input.
                unsafe { podium.put(at, Some(Winner { position, index })) };
            }
            podium.close(best.len(), rows, (0, 1));
        }
    });
}

/// For a `k` above zero.
struct Search<F, O> {
    keys: F,
    place: Place,
    order: O,
    k: usize,
}

impl<F: Feed, O: Order<F::Element>> Search<F, O> {
    /// Gives the best keys and their indices, in no order.
    fn run(&self, best: &mut Vec<(F::Element, usize)>) {
        let (len, share) = (self.place.len, self.k.saturating_mul(LEAST_TASK_RATIO));
        let share = share.max(4 * CHUNK);
        if len <= share {
            return self.scan(0..len, best);
        }
        let parts = cpu::map_chunks(len.div_ceil(share) * CHUNK, |chunk| {
            let (start, mut part) = (chunk.start / CHUNK * share, Vec::new());
            self.scan(start..len.min(start + share), &mut part);
            part
        });
        best.extend(parts.into_iter().flatten());
        self.cut(best);
    }

    fn scan(&self, range: Range<usize>, best: &mut Vec<(F::Element, usize)>) {
        let Self {
            keys,
            place,
            order,
            k,
        } = *self;
        // SAFETY: the row lies in the input.
        let key = |index| payload(unsafe { keys.element(place.position(index)) });
        let most = k.saturating_add(k.max(LEAST_BATCH));
        let unseen = range.start + most.min(range.len())..range.end;
        best.extend((range.start..unseen.start).map(|index| (key(index), index)));
        let Some(mut cut) = self.cut(best) else {
            return;
        };
        for index in unseen {
            // A later item loses a tie.
            let key = key(index);
            if order.is_below(cut, key) {
                best.push((key, index));
                if best.len() == most {
                    cut = payload(self.cut(best));
                }
            }
        }
        self.cut(best);
    }

    /// Keeps the best `k`. If there were more, gives the worst key of those.
    fn cut(&self, best: &mut Vec<(F::Element, usize)>) -> Option<F::Element> {
        if best.len() <= self.k {
            return None;
        }
        let (_, &mut (worst, _), _) = best.select_nth_unstable_by(self.k - 1, |&a, &b| {
            match a.1 != b.1 && self.order.beats(a, b) {
                true => Ordering::Less,
                false if a.1 == b.1 => Ordering::Equal,
                false => Ordering::Greater,
            }
        });
        best.truncate(self.k);
        Some(worst)
    }
}

/// Sorts a few keys, best first. Unlike std's sorts, it never panics on a comparator that lies.
fn rank<K: Value>(best: &mut [(K, usize)], order: impl Order<K>) {
    for next in 1..best.len() {
        let place = best[..next].partition_point(|&it| order.beats(it, best[next]));
        best[place..=next].rotate_right(1);
    }
}
