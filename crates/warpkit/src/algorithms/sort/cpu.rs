//! Sorting on the CPU, by rayon.

use super::columns::{Columns, Pairs, Rows};
use crate::{Item, device::cpu};
use rayon::prelude::*;

pub(super) fn sort<K: Item, C: Columns>(items: Pairs<K, C>) {
    let keys = items.0;
    if const { C::BYTES == 0 } {
        // SAFETY: the job holds this host memory exclusively.
        return sort_keys(unsafe { std::slice::from_raw_parts_mut(keys.start.native(), keys.len) });
    }
    // SAFETY: as above, and the keys and the values have this length.
    let get = |at| unsafe { items.get(at) };
    let mut pairs: Vec<_> = (0..keys.len).into_par_iter().map(get).collect();
    pairs.par_sort_by(|a, b| a.0.__order(&b.0));
    cpu::for_each_chunk(keys.len, &|chunk| {
        // SAFETY: as above.
        chunk.for_each(|at| unsafe { items.set(at, pairs[at]) })
    });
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
