//! Reductions, scans and the rest by segments of every kind, against each segment taken alone.

mod errors;
mod grouping;
mod huge;
mod places;
mod runs;

use crate::common::Setup;
use std::ops::Range;

/// The lengths of segments that hold about `len` items together, in every shape that could be a cliff.
fn shapes(len: usize) -> Vec<(&'static str, Vec<usize>)> {
    let mut rng = fastrand::Rng::with_seed(len as u64);
    let mut drawn = |len: usize, draw: &dyn Fn(&mut fastrand::Rng) -> usize| {
        let (mut lens, mut left) = (Vec::new(), len);
        while left > 0 {
            lens.push(draw(&mut rng).min(left));
            left -= lens[lens.len() - 1];
        }
        lens
    };
    let near_a_power =
        |rng: &mut fastrand::Rng| (1 << rng.u32(..len.ilog2() - 1)) + rng.usize(..3) - 1;
    vec![
        ("none", vec![]),
        ("one item", vec![1]),
        ("tiny", drawn(len / 4, &|rng| rng.usize(..4))),
        ("power law", drawn(len, &|rng| (1.0 / rng.f64()) as usize)),
        ("near powers of two", drawn(len, &near_a_power)),
        ("whole subtrees", vec![1 << (len.ilog2() - 1); 2]),
        (
            "one among empty ones",
            [vec![0; len / 8], vec![3, len, 1], vec![0; len / 16]].concat(),
        ),
    ]
}

/// Segments of these lengths, end to end from `origin` on.
fn ranges_from(origin: usize, lens: &[usize]) -> Vec<Range<usize>> {
    let advance = |end: &mut usize, len: &usize| {
        *end += len;
        Some(*end - len..*end)
    };
    lens.iter().scan(origin, advance).collect()
}

fn offsets_from(origin: usize, lens: &[usize]) -> Vec<u32> {
    let ends = ranges_from(origin, lens).into_iter().map(|range| range.end);
    [origin]
        .into_iter()
        .chain(ends)
        .map(|at| at as u32)
        .collect()
}

/// Keys whose runs have these lengths, where those are not zero.
fn keys_for(lens: &[usize]) -> Vec<u32> {
    let runs = lens.iter().filter(|&&len| len > 0).zip((0..3).cycle());
    runs.flat_map(|(&len, key)| vec![key; len]).collect()
}

fn cut<T: Copy>(items: &[T], ranges: &[Range<usize>]) -> Vec<Vec<T>> {
    ranges
        .iter()
        .map(|range| items[range.clone()].to_vec())
        .collect()
}

impl Setup {
    /// Enough items for a segment to cross several tiles, and chunks on the CPU.
    fn segmented_len(&self) -> usize {
        self.long() * 3 / 5
    }
}
