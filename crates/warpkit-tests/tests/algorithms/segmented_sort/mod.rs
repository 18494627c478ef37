//! Sorts of segments against std's sort of each, on every device under test.

mod forms;
mod lengths;

use crate::common::*;
use std::cmp::Ordering;
use warpkit::{Compare, DeviceKind, Error, Result, prelude::*};

/// Offsets from `first` on, at distances that `draw` gives, up to `last`.
fn cuts(first: u32, last: usize, mut draw: impl FnMut() -> usize) -> Vec<u32> {
    let mut cuts = vec![first];
    while let Some(&end) = cuts.last().filter(|&&end| (end as usize) < last) {
        cuts.push((end as usize + draw()).min(last) as u32);
    }
    cuts
}

/// Segments of all sizes, with many empty ones, which leave a few items out at each end.
fn mixed_cuts(len: usize, seed: u64) -> Vec<u32> {
    let mut rng = fastrand::Rng::with_seed(seed);
    let mut count = 0;
    cuts(3, len - 2, || {
        count += 1;
        if count == 20 {
            len / 2
        } else {
            rng.usize(..len / 16) >> rng.u32(..12)
        }
    })
}

/// The positions of each segment.
fn between(cuts: &[u32]) -> Vec<Vec<usize>> {
    cuts.windows(2)
        .map(|it| (it[0] as usize..it[1] as usize).collect())
        .collect()
}

/// The index of each segment's least item, and of the next, and so on.
fn argsorted<T: Copy>(
    items: &[T],
    segments: &[Vec<usize>],
    order: fn(T, T) -> Ordering,
) -> Vec<Vec<u32>> {
    let argsort = |positions: &Vec<usize>| {
        let mut indices: Vec<_> = (0..positions.len() as u32).collect();
        indices.sort_by(|&a, &b| order(items[positions[a as usize]], items[positions[b as usize]]));
        indices
    };
    segments.iter().map(argsort).collect()
}

/// Where each item comes from.
fn origins<T: Copy>(items: &[T], segments: &[Vec<usize>], order: fn(T, T) -> Ordering) -> Vec<u32> {
    let mut origins: Vec<_> = (0..items.len() as u32).collect();
    for (positions, indices) in segments.iter().zip(argsorted(items, segments, order)) {
        for (&to, from) in positions.iter().zip(indices) {
            origins[to] = positions[from as usize] as u32;
        }
    }
    origins
}

fn moved<T: Copy>(items: &[T], origins: &[u32]) -> Vec<T> {
    origins.iter().map(|&at| items[at as usize]).collect()
}

fn sorted<T: Sample>(items: &[T], segments: &[Vec<usize>]) -> Vec<T> {
    moved(items, &origins(items, segments, T::compare))
}

/// Floats with many ties that their bits tell apart.
fn odd_floats(len: usize) -> Vec<f32> {
    let odd = [0.0, -0.0, f32::NAN, -f32::NAN, f32::INFINITY, 1.0];
    let pick = |(bits, float): (u8, f32)| *odd.get(usize::from(bits % 16)).unwrap_or(&float);
    samples::<u8>(len)
        .into_iter()
        .zip(samples(len))
        .map(pick)
        .collect()
}

/// Orders by the top bits, so that ties show. It is wrong for some pairs of items that end in `lie`,
/// and fails on two items whose `guard` bits differ.
fn by_top_bits(lie: u32, guard: u32) -> impl Compare<u32> {
    op!(|a: u32, b: u32| {
        assert!((a ^ b) & guard == 0, "the items of two segments met");
        (a >> 22 < b >> 22) != (a & 0xff == lie && mix(a, b) & 0x300 == 0)
    })
}

const HONEST: u32 = u32::MAX;

fn top_bits_order(a: u32, b: u32) -> Ordering {
    (a >> 22).cmp(&(b >> 22))
}
