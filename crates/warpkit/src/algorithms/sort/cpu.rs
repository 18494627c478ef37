//! Sorting on the CPU, by rayon.

use crate::{Item, memory::SpanMut};
use rayon::prelude::*;

pub(super) fn sort<K: Item, V: Item>((keys, values): (SpanMut<K>, SpanMut<V>)) {
    // SAFETY: the job holds this host memory exclusively.
    let keys = unsafe { std::slice::from_raw_parts_mut(keys.start.native(), keys.len) };
    if const { size_of::<V>() == 0 } {
        return sort_keys(keys);
    }
    // SAFETY: as above.
    let values = unsafe { std::slice::from_raw_parts_mut(values.start.native(), values.len) };
    let mut pairs: Vec<(K, V)> = keys
        .par_iter()
        .copied()
        .zip(values.par_iter().copied())
        .collect();
    pairs.par_sort_by(|a, b| a.0.__order(&b.0));
    (keys, values, pairs)
        .into_par_iter()
        .for_each(|(key, value, pair)| (*key, *value) = pair);
}

/// An unstable sort is faster, and only floats have equal keys that can be told apart.
fn sort_keys<K: Item>(keys: &mut [K]) {
    if const { K::__FACTS.has_float && K::__FACTS.slots > 1 } {
        return keys.par_sort_by(K::__order);
    }
    // For one float, those are the zeros and the NaNs: keep them aside in their order.
    let tied_bits: &[u64] = if K::__FACTS.has_float {
        &[0, u64::MAX]
    } else {
        &[]
    };
    let equal_to = |bits: &u64| {
        let tie = K::__from_slots(&mut [*bits].iter());
        keys.par_iter()
            .copied()
            .filter(|key| key.__order(&tie).is_eq())
            .collect()
    };
    let ties: Vec<Vec<K>> = tied_bits.iter().map(equal_to).collect();
    keys.par_sort_unstable_by(K::__order);
    for tied in ties.iter().filter(|tied| !tied.is_empty()) {
        let start = keys.partition_point(|key| key.__order(&tied[0]).is_lt());
        keys[start..start + tied.len()].copy_from_slice(tied);
    }
}
