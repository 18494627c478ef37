//! Sorting a tile by keys, with whichever method suits them.

use super::Tile;
use crate::{
    Unary, Value, device,
    lang::{
        order::{greatest_key, precedes},
        raw::*,
    },
    op,
    warp::{example::example, network},
};

/// A radix sort makes a pass for each byte, so a wider key is merged.
const MOST_RADIX_BYTES: usize = 8;
/// Past this many bytes of keys in a thread, a block's network is slower than its radix sort.
const MOST_NETWORK_BYTES: usize = 64;
/// The same, when each key takes its position along to keep the sort stable.
const MOST_STABLE_NETWORK_ITEMS: usize = 2;
/// A wider item moves once, at the end.
const MOST_CARRIED_BYTES: usize = 8;

#[device]
impl<T: Value> Tile<T> {
    /// Sorts the items as keys. It is stable. Descend with [`Reverse`](std::cmp::Reverse).
    #[doc = example!(2 threads, "[7, 2, 9, 4]" => "u32" "[2, 4, 7, 9]": "let mut tile = block::Layout::blocked(3).load(input);", "tile.sort();", "tile.store(out);")]
    pub fn sort(&mut self) {
        let small = self.per_thread() * const { T::__FACTS.key_bytes } <= MOST_NETWORK_BYTES;
        // Without floats, equal keys have equal bits, so that any sort is stable.
        if const { !T::__FACTS.has_float } & (small | !self.team().is_block) {
            self.items = self.network_sorted().items;
        } else if self.sorts_by_radix::<T>() {
            self.radix_sort_by_key(
                const { 8 * T::__FACTS.key_bytes as u32 },
                op!(|item: T| item),
            );
        } else {
            self.sort_by_key(op!(|item: T| item));
        }
    }

    /// Sorts the items by a key, which is computed once for each. It is stable.
    #[doc = example!(2 threads, "[17, 32, 27, 4]" => "u32" "[32, 4, 17, 27]": "let mut tile = block::Layout::blocked(3).load(input);", "tile.sort_by_key(op!(|v: u32| v % 10));", "tile.store(out);")]
    pub fn sort_by_key<F: Unary<T>>(&mut self, key: F) {
        let keys = self.map(key);
        self.items = keys.sorted_with(*self).1.items;
    }

    /// Sorts the items as keys, and moves `values` with them. It is stable. It is a fault if their
    /// lengths differ.
    #[doc = example!(2 threads, "[7, 2, 7, 4]" => "(u32, usize)" "[(2, 1), (4, 3), (7, 0), (7, 2)]": "let tile = block::Layout::blocked(3).load(input);", "let (mut positions, mut keys) = tile.enumerate().unzip();", "keys.sort_pairs(&mut positions);", "keys.zip(positions).store(out);")]
    #[track_caller]
    pub fn sort_pairs<V: Value>(&mut self, values: &mut Tile<V>) {
        assert!(self.len == values.len, "keys and values differ in length");
        let (keys, moved) = self.sorted_with(values.rearrange(self.layout()));
        (self.items, values.items) = (keys.items, moved.rearrange(values.layout()).items);
    }

    fn sorts_by_radix<K: Value>(self) -> bool {
        self.team().is_block
            & (self.per_thread() > MOST_STABLE_NETWORK_ITEMS)
            & const { K::__FACTS.key_bytes <= MOST_RADIX_BYTES }
    }

    /// These keys and some values in the same layout, in the keys' order.
    fn sorted_with<V: Value>(self, values: Tile<V>) -> (Self, Tile<V>) {
        let by_network = !self.team().is_block | (self.per_thread() <= MOST_STABLE_NETWORK_ITEMS);
        if !by_network & const { size_of::<V>() <= MOST_CARRIED_BYTES } {
            return self.zip(values).sorted_by_first().unzip();
        }
        let entries = self.zip(self.layout().positions().map(op!(|at: usize| at as u32)));
        let entries = if by_network {
            entries.network_sorted()
        } else {
            entries.sorted_by_first()
        };
        let (keys, origins) = entries.unzip();
        (
            keys,
            values.gather(origins.map_all(op!(|at: u32| at as usize))),
        )
    }

    /// Not stable.
    fn network_sorted(self) -> Self {
        let (layout, mut keys) = (self.layout(), self.pad(greatest_key()));
        // The order of the input does not matter, but the network skips phases by where the padding lies.
        let len = select(layout.is_blocked(), self.len(), layout.capacity());
        network::sort(self.team(), keys.items_mut(), len);
        Self::of(layout.to_blocked(), self.len, keys.items()).rearrange(layout)
    }
}

#[device]
impl<K: Value, V: Value> Tile<(K, V)> {
    fn sorted_by_first(mut self) -> Self {
        if self.sorts_by_radix::<K>() {
            self.radix_sort_by_key(
                const { 8 * K::__FACTS.key_bytes as u32 },
                op!(|pair: (K, V)| pair.0),
            );
        } else {
            self.sort_by(op!(|a: (K, V), b: (K, V)| precedes(a.0, b.0)));
        }
        self
    }
}
