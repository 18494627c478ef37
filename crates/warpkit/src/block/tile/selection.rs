//! The greatest items of a tile.

use super::{Layout, Tile, radix::key_digit};
use crate::{
    Value, device,
    lang::{order::precedes, raw::*},
    op, ops,
    thread::merge,
    warp::example::example,
};
use std::cmp::Reverse;

/// Up to this `k`, a group finds the greatest items one by one.
const MOST_ROUNDS: usize = 16;

#[device]
impl<T: Value> Tile<T> {
    /// The `k` greatest keys with their positions, best first. Ties go to the lowest position.
    ///
    /// The result is blocked. If `k` is a constant, it has only as many items in each thread as it needs.
    #[doc = example!(2 threads, "[7, 9, 2, 7]" => "(usize, u32)" "[(1, 9), (0, 7)]": "let tile = block::Layout::blocked(3).load(input);", "tile.top_k(2).store(out);")]
    pub fn top_k(self, k: usize) -> Tile<(usize, T)> {
        let team = self.team();
        let best = if !team.is_block & surely(k <= MOST_ROUNDS.min(team.size())) {
            self.top_by_rounds(k)
        } else {
            let (mut positions, keys) = self.select(k).unzip();
            let mut keys = keys.map_all(op!(|key: T| Reverse(key)));
            keys.sort_pairs(&mut positions);
            positions.zip(keys.map_all(op!(|key: Reverse<T>| key.0)))
        };
        best.map_all(op!(|(at, key): (u32, T)| (at as usize, key)))
    }

    /// The same items as [`top_k`](Self::top_k) gives, in their order in the tile, which takes no sort.
    #[doc = example!(2 threads, "[7, 9, 2, 7]" => "(usize, u32)" "[(0, 7), (1, 9)]": "let tile = block::Layout::blocked(3).load(input);", "tile.select_top(2).store(out);")]
    pub fn select_top(self, k: usize) -> Tile<(usize, T)> {
        self.select(k)
            .map_all(op!(|(at, key): (u32, T)| (at as usize, key)))
    }

    fn select(self, k: usize) -> Tile<(u32, T)> {
        let (team, len) = (self.team(), k.min(self.len()) as u32);
        let (standings, places_left) = self.standings(len);
        // One scan counts the winners in the high half, and the ties in the low one.
        let earlier = standings
            .map_all(op!(|it: Standing| (it.wins as u64) << 32 | it.ties as u64))
            .exclusive_sum();
        let ranks = standings
            .zip(earlier)
            .map_all(op!(|(it, earlier): (Standing, u64)| {
                let (winners, ties) = ((earlier >> 32) as u32, earlier as u32);
                let chosen = it.wins | (it.ties & (ties < places_left));
                select(chosen, winners + ties.min(places_left), u32::MAX) as usize
            }));

        let mut per_thread = self.per_thread();
        if surely(k < self.layout().capacity()) {
            per_thread = k.div_ceil(team.size()).max(1);
        }
        let entries = self
            .enumerate()
            .map_all(op!(|(at, key): (usize, T)| (at as u32, key)));
        entries
            .zip(ranks)
            .scatter_into(Layout::blocked(per_thread).for_team(team), len)
    }

    /// Finds the `k`th greatest key digit by digit. Gives how each item compares with it, and how many
    /// of its ties have a place.
    fn standings(self, k: u32) -> (Tile<Standing>, u32) {
        let bits = self.digit_bits();
        let (last_bin, layout, len) = ((1u32 << bits) - 1, self.layout(), self.len);
        let start = Standing {
            wins: false,
            ties: true,
        };
        let (mut standings, mut places_left) = (to_array(registers(start, self.per_thread())), k);
        let mut shift = const { 8 * T::__FACTS.key_bytes as u32 };
        while shift > 0 {
            shift -= bits;
            let (at, wanted) = (shift, places_left);
            // Greater keys come in lower bins.
            let bins = self.map_all(op!(|key: T| last_bin - key_digit(key, at, bits)));
            let entries = Tile::of(layout, len, array_items(&standings)).zip(bins);
            let counts = entries.histogram(
                1 << bits,
                op!(|(it, bin): (Standing, u32)| select(it.ties, bin, u32::MAX) as usize),
            );

            // The key lies in the last bin that has fewer items before it than are wanted.
            let offers =
                counts
                    .exclusive_sum()
                    .enumerate()
                    .map(op!(|(bin, before): (usize, u32)| {
                        select(before < wanted, before << 8 | bin as u32, 0)
                    }));
            let cut = payload(offers.pad(0).reduce(ops::Max));
            places_left -= cut >> 8;
            standings = entries
                .map_all(op!(|(it, bin): (Standing, u32)| Standing {
                    wins: it.wins | (it.ties & (bin < cut & 0xff)),
                    ties: it.ties & (bin == cut & 0xff),
                }))
                .items;
        }
        (self.with(array_items(&standings)), places_left)
    }

    /// For a group with at least `k` lanes.
    fn top_by_rounds(self, k: usize) -> Tile<(u32, T)> {
        let (layout, lanes, len) = (self.layout(), self.team().lanes, k.min(self.len()) as u32);
        let better = op!(|a: (u32, T), b: (u32, T)| {
            select(precedes((a.1, Reverse(a.0)), (b.1, Reverse(b.0))), b, a)
        });
        let left = registers(false, self.per_thread());
        #[unroll]
        for at in 0..left.len() {
            left[at] = self.has(at);
        }
        let mut mine = zeroed();
        for round in 0..len {
            let mut best = None;
            #[unroll]
            for at in 0..left.len() {
                best = merge(
                    best,
                    present(left[at], (layout.position(at) as u32, self.items()[at])),
                    better,
                );
            }
            let best = payload(lanes.reduce_present(best, better));
            mine = select(lanes.lane() as u32 == round, best, mine);
            #[unroll]
            for at in 0..left.len() {
                left[at] &= layout.position(at) as u32 != best.0;
            }
        }
        Tile::of(Layout::blocked(1).within(lanes), len, registers(mine, 1))
    }
}

/// How an item compares with the digits of the `k`th greatest key that are known so far.
#[derive(Clone, Copy, Value)]
struct Standing {
    wins: bool,
    ties: bool,
}
