//! `top_k` and `select_top`, against a stable sort.

mod flat;
mod segments;

use crate::common::*;
use std::cmp::Ordering;

/// The greatest `k` with their indices: best first, and in the order of the input.
fn reference_by<T: Copy>(
    items: &[T],
    k: usize,
    compare: impl Fn(T, T) -> Ordering,
) -> [Vec<(u32, T)>; 2] {
    let mut best: Vec<_> = (0..).zip(items.iter().copied()).collect();
    best.sort_by(|a, b| compare(b.1, a.1));
    best.truncate(k);
    let mut in_order = best.clone();
    in_order.sort_by_key(|it| it.0);
    [best, in_order]
}

fn reference<T: Sample>(items: &[T], k: usize) -> [Vec<(u32, T)>; 2] {
    reference_by(items, k, T::compare)
}

/// Scores that are hard in different ways, one for each `kind` in turn.
fn scores(kind: usize, len: usize) -> Vec<f32> {
    let mut rng = fastrand::Rng::with_seed((kind + len) as u64);
    let odd = [f32::NAN, -f32::NAN, 0.0, -0.0, f32::NEG_INFINITY, -1e-40];
    let score = |at: usize| match kind % KINDS {
        0 => f32::sample(&mut rng),
        1 => f32::NEG_INFINITY,
        2 => at as f32 - 99.0,
        3 => -(at as f32),
        4 => f32::from_bits(1f32.to_bits() + rng.u32(..300)),
        5 => odd[rng.usize(2..odd.len())],
        _ if rng.usize(..len) < 9 => odd[rng.usize(..2)],
        _ => rng.i8(-9..9) as f32,
    };
    (0..len).map(score).collect()
}

const KINDS: usize = 7;
