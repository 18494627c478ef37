//! Each item of a tile beside the one before or after it.

use super::Tile;
use crate::{
    Combine, Value, device,
    lang::{
        order::{Relation, same_key},
        raw::*,
    },
    op,
    warp::example::example,
};

#[device]
impl<T: Value> Tile<T> {
    /// Pairs each item with the one before it. The first gets `before`, such as another tile's last.
    #[doc = example!(2 threads, "[1, 2, 4]" => "u32" "[1, 12, 24]": "let tile = block::Layout::blocked(3).load(input);", "tile.adjacent(None).map(op!(|(a, b): (Option<u32>, u32)| 10 * a.unwrap_or(0) + b)).store(out);")]
    pub fn adjacent(self, before: Option<T>) -> Tile<(Option<T>, T)> {
        self.neighbours(before, false).zip(self)
    }

    /// Pairs each item with the one after it. The last gets `after`, such as another tile's first.
    #[doc = example!(2 threads, "[1, 2, 4]" => "u32" "[12, 24, 49]": "let tile = block::Layout::blocked(3).load(input);", "tile.adjacent_next(Some(9)).map(op!(|(a, b): (u32, Option<u32>)| 10 * a + b.unwrap())).store(out);")]
    pub fn adjacent_next(self, after: Option<T>) -> Tile<(T, Option<T>)> {
        self.zip(self.neighbours(after, true))
    }

    /// `op(item, the item before it)`. With nothing `before` it, the first item stays as it is.
    #[doc = example!(2 threads, "[1, 4, 9, 16]" => "u32" "[1, 3, 5, 7]": "let tile = block::Layout::blocked(3).load(input);", "tile.adjacent_difference(None, op!(|item: u32, before: u32| item - before)).store(out);")]
    pub fn adjacent_difference(self, before: Option<T>, op: impl Combine<T>) -> Self {
        self.adjacent(before)
            .map(op!(|(before, item): (Option<T>, T)| match before {
                Some(before) => (op)(item, before),
                None => item,
            }))
    }

    /// Whether each item starts a run of equal keys. With nothing `before` it, the first does.
    #[doc = example!(2 threads, "[5, 5, 6, 6]" => "bool" "[true, false, true, false]": "let tile = block::Layout::blocked(3).load(input);", "tile.head_flags(None).store(out);")]
    pub fn head_flags(self, before: Option<T>) -> Tile<bool> {
        self.head_flags_by(before, op!(|a: T, b: T| same_key(a, b)))
    }

    /// As [`head_flags`](Self::head_flags), for runs in which `same(earlier, later)` holds of all neighbours.
    #[doc = example!(2 threads, "[5, 6, 8, 9]" => "bool" "[false, false, true, false]": "let tile = block::Layout::blocked(3).load(input);", "tile.head_flags_by(Some(4), op!(|a: u32, b: u32| a + 1 == b)).store(out);")]
    pub fn head_flags_by(self, before: Option<T>, same: impl Relation<T>) -> Tile<bool> {
        self.adjacent(before)
            .map(op!(|(before, item): (Option<T>, T)| {
                !(before.is_some() && (same)(payload(before), item))
            }))
    }

    /// Whether each item ends a run of equal keys. With nothing `after` it, the last does.
    #[doc = example!(2 threads, "[5, 5, 6, 6]" => "bool" "[false, true, false, true]": "let tile = block::Layout::blocked(3).load(input);", "tile.tail_flags(None).store(out);")]
    pub fn tail_flags(self, after: Option<T>) -> Tile<bool> {
        self.tail_flags_by(after, op!(|a: T, b: T| same_key(a, b)))
    }

    /// As [`tail_flags`](Self::tail_flags), for runs in which `same(earlier, later)` holds of all neighbours.
    #[doc = example!(2 threads, "[5, 6, 8, 9]" => "bool" "[false, true, false, false]": "let tile = block::Layout::blocked(3).load(input);", "tile.tail_flags_by(Some(10), op!(|a: u32, b: u32| a + 1 == b)).store(out);")]
    pub fn tail_flags_by(self, after: Option<T>, same: impl Relation<T>) -> Tile<bool> {
        self.adjacent_next(after)
            .map(op!(|(item, after): (T, Option<T>)| {
                !(after.is_some() && (same)(item, payload(after)))
            }))
    }

    /// The item after each if the constant `next` holds, or else the one before. `outside` stands
    /// in at the end that has none.
    fn neighbours(self, outside: Option<T>, next: bool) -> Tile<Option<T>> {
        let (layout, blocked) = (self.layout(), self.rearrange(self.layout().to_blocked()));
        let (items, last) = (blocked.items(), self.per_thread() - 1);
        let moved = registers(
            self.team().neighbour(items[select(next, 0, last)], next),
            last + 1,
        );
        #[unroll]
        for at in 0..last {
            moved[at + !next as usize] = items[at + next as usize];
        }
        let moved = blocked.with(moved).rearrange(layout);

        let neighbours = registers(None, last + 1);
        #[unroll]
        for at in 0..neighbours.len() {
            let is_edge = if next {
                layout.position(at) as u32 + 1 == self.len
            } else {
                (at == 0) & (self.team().rank() == 0)
            };
            neighbours[at] = select(is_edge, outside, Some(moved.items()[at]));
        }
        self.with(neighbours)
    }
}
