//! A bitonic sorting network over threads that each hold some consecutive keys.
//!
//! Every comparison puts the lesser key at the lower position. So a thread that does not exist acts
//! as if it held the greatest keys, and any number of threads can sort any number of keys each.

use super::Group;
use crate::{
    Value, device,
    lang::{Traced, order::precedes, raw::*},
};

/// Threads that can trade registers.
#[device]
pub(crate) trait Peers: Traced + Copy {
    /// A constant that is at least their number.
    fn most_peers(self) -> usize;

    /// This thread's index among them.
    fn peer_index(self) -> usize;

    /// The `items` of thread `peer_index() ^ mask`, if it exists. `mask` is a constant.
    fn trade<'a, T: Value>(self, items: &[T], mask: usize) -> (bool, &'a [T]);
}

#[device]
impl Peers for Group {
    fn most_peers(self) -> usize {
        self.size()
    }

    fn peer_index(self) -> usize {
        self.lane()
    }

    fn trade<'a, T: Value>(self, items: &[T], mask: usize) -> (bool, &'a [T]) {
        let theirs = registers(zeroed(), items.len());
        #[unroll]
        for at in 0..items.len() {
            theirs[at] = self.shuffle_xor(items[at], mask);
        }
        let exists = self.is_whole() | (self.lane() ^ mask < self.lane_count());
        (exists, &theirs[..])
    }
}

/// Not stable. From position `len` on, which is the same for all, keys are in place already.
#[device]
pub(crate) fn sort<K: Value>(peers: impl Peers, keys: &mut [K], len: usize) {
    sort_own(keys);
    #[unroll]
    for phase in 0..peers.most_peers().next_power_of_two().trailing_zeros() {
        if keys.len() << phase < len {
            // Comparing mirror images turns two sorted runs into two bitonic ones.
            exchange(peers, keys, phase, true);
            #[unroll]
            for level in (0..phase).rev() {
                exchange(peers, keys, level, false);
            }
            merge_own(keys);
        }
    }
}

/// Compares each key with one in the neighbouring block of `2^level` threads.
#[device]
fn exchange<K: Value>(peers: impl Peers, keys: &mut [K], level: u32, mirrored: bool) {
    let (exists, theirs) = peers.trade(&keys[..], select(mirrored, (2 << level) - 1, 1 << level));
    let is_upper = peers.peer_index() as u32 & (1 << level) != 0;
    #[unroll]
    for at in 0..keys.len() {
        let other = theirs[select(mirrored, keys.len() - 1 - at, at)];
        keys[at] = select(
            exists & (precedes(other, keys[at]) != is_upper),
            other,
            keys[at],
        );
    }
}

/// Batcher's odd-even merge sort, within a thread.
#[device]
fn sort_own<K: Value>(keys: &mut [K]) {
    #[unroll]
    for phase in 0..keys.len().next_power_of_two().trailing_zeros() {
        #[unroll]
        for level in (0..phase + 1).rev() {
            #[unroll]
            for high in 1 << level..keys.len() {
                let low = high - (1 << level);
                let in_one_merge = low >> (phase + 1) == high >> (phase + 1);
                if in_one_merge & ((low >> level & 1 == 0) == (level == phase)) {
                    order(keys, low, high);
                }
            }
        }
    }
}

/// Sorts a thread's keys, which are bitonic.
#[device]
fn merge_own<K: Value>(keys: &mut [K]) {
    let mut part = keys.len();
    #[unroll]
    while part.is_multiple_of(2) {
        part /= 2;
        #[unroll]
        for low in 0..keys.len() {
            if (low / part).is_multiple_of(2) {
                order(keys, low, low + part);
            }
        }
    }
    #[unroll]
    for at in 0..keys.len() / part {
        sort_own(&mut keys[at * part..(at + 1) * part]);
    }
}

/// Puts the lesser of two keys at `low`.
#[device]
pub(crate) fn order<K: Value>(keys: &mut [K], low: usize, high: usize) {
    let (a, b) = (keys[low], keys[high]);
    (keys[low], keys[high]) = select(precedes(b, a), (b, a), (a, b));
}
