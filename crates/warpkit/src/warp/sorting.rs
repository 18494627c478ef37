//! Sorting one key from each lane.

use super::{Group, WARP, example::each_thread, network};
use crate::{
    Value, device,
    lang::{order::greatest_key, raw::*},
    registers,
};
use std::cmp::Reverse;

/// Sorts the lanes' keys, and gives lane `i` the one at position `i`. It is stable. Descend with
/// [`Reverse`](std::cmp::Reverse).
#[doc = each_thread!("[7, 2, 9, 4]" => "u32" "[2, 4, 7, 9]": = "warp::sort(mine)")]
#[device]
#[track_caller]
pub fn sort<K: Value>(key: K) -> K {
    WARP.sort(key)
}

/// As [`sort`], over the first `valid` lanes. The others keep their own keys.
#[doc = each_thread!("[7, 2, 9, 4]" => "u32" "[2, 7, 9, 4]": = "warp::sort_partial(mine, 3)")]
#[device]
#[track_caller]
pub fn sort_partial<K: Value>(key: K, valid: usize) -> K {
    WARP.sort_partial(key, valid)
}

/// As [`sort`], with a value that moves with each key.
#[doc = each_thread!("[7, 2, 7, 4]" => "(u32, usize)" "[(2, 1), (4, 3), (7, 0), (7, 2)]": = "warp::sort_pairs(mine, me)")]
#[device]
#[track_caller]
pub fn sort_pairs<K: Value, V: Value>(key: K, value: V) -> (K, V) {
    WARP.sort_pairs(key, value)
}

/// As [`sort_pairs`], over the first `valid` lanes. The others keep their own pairs.
#[doc = each_thread!("[7, 2, 7, 4]" => "(u32, usize)" "[(2, 1), (7, 0), (7, 2), (4, 3)]": = "warp::sort_pairs_partial(mine, me, 3)")]
#[device]
#[track_caller]
pub fn sort_pairs_partial<K: Value, V: Value>(key: K, value: V, valid: usize) -> (K, V) {
    WARP.sort_pairs_partial(key, value, valid)
}

/// Gives lane `i` the greatest key but `i`, and the lane that had it, if `i` is below `k`. Ties go to
/// the lowest lane.
#[doc = each_thread!("[7, 9, 2, 7]" => "(usize, u32)" "[(1, 9), (0, 7), (0, 0), (0, 0)]": = "warp::top_k(mine, 2).unwrap_or((0, 0))")]
#[device]
#[track_caller]
pub fn top_k<K: Value>(key: K, k: usize) -> Option<(usize, K)> {
    WARP.top_k(key, k)
}

/// As [`top_k`], among the first `valid` lanes.
#[doc = each_thread!("[7, 2, 9, 9]" => "(usize, u32)" "[(0, 7), (1, 2), (0, 0), (0, 0)]": = "warp::top_k_partial(mine, 2, 3).unwrap_or((0, 0))")]
#[device]
#[track_caller]
pub fn top_k_partial<K: Value>(key: K, valid: usize, k: usize) -> Option<(usize, K)> {
    WARP.top_k_partial(key, valid, k)
}

#[device]
impl Group {
    /// As [`warp::sort`](sort()), within the group.
    #[track_caller]
    pub fn sort<K: Value>(self, key: K) -> K {
        self.sort_partial(key, self.size())
    }

    /// As [`warp::sort_partial`](sort_partial()), within the group.
    #[track_caller]
    pub fn sort_partial<K: Value>(self, key: K, valid: usize) -> K {
        if const { K::__FACTS.has_float } {
            return self.shuffle(key, self.argsort_partial(key, valid));
        }
        select(self.lane() < valid, self.sort_with_padding(key, valid), key)
    }

    /// As [`warp::sort_pairs`](sort_pairs()), within the group.
    #[track_caller]
    pub fn sort_pairs<K: Value, V: Value>(self, key: K, value: V) -> (K, V) {
        self.sort_pairs_partial(key, value, self.size())
    }

    /// As [`warp::sort_pairs_partial`](sort_pairs_partial()), within the group.
    #[track_caller]
    pub fn sort_pairs_partial<K: Value, V: Value>(self, key: K, value: V, valid: usize) -> (K, V) {
        self.shuffle((key, value), self.argsort_partial(key, valid))
    }

    /// As [`warp::top_k`](top_k()), within the group.
    #[track_caller]
    pub fn top_k<K: Value>(self, key: K, k: usize) -> Option<(usize, K)> {
        self.top_k_partial(key, self.size(), k)
    }

    /// As [`warp::top_k_partial`](top_k_partial()), within the group.
    #[track_caller]
    pub fn top_k_partial<K: Value>(self, key: K, valid: usize, k: usize) -> Option<(usize, K)> {
        let from = self.argsort_partial(Reverse(key), valid);
        (self.lane() < k.min(valid)).then_some((from, self.shuffle(key, from)))
    }

    /// The lane whose key belongs in this one. The lane's index breaks ties, which makes it stable.
    fn argsort_partial<K: Value>(self, key: K, valid: usize) -> usize {
        let (_, from) = self.sort_with_padding((key, self.lane() as u32), valid);
        select(self.lane() < valid, from as usize, self.lane())
    }

    /// Not stable.
    fn sort_with_padding<K: Value>(self, key: K, valid: usize) -> K {
        let keys = registers(select(self.lane() < valid, key, greatest_key()), 1);
        network::sort(self, keys, valid);
        keys[0]
    }
}
