//! Sorting on the CPU, by rayon.

use crate::{Item, memory::SpanMut};
use rayon::prelude::*;

pub(super) fn sort<K: Item, V: Item>((keys, values): (SpanMut<K>, SpanMut<V>)) {
    // SAFETY: the job holds this host memory exclusively.
    let keys = unsafe { std::slice::from_raw_parts_mut(keys.start.native(), keys.len) };
    if const { size_of::<V>() == 0 } {
        // Only floats have equal keys that can be told apart.
        return if const { K::__FACTS.has_float } {
            keys.par_sort_by(K::__order)
        } else {
            keys.par_sort_unstable_by(K::__order)
        };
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
