//! Histograms against plain counting, on every device under test.

mod bins;
mod counting;
mod segments;

use crate::common::*;
use warpkit::{Error, Result, prelude::*};

fn counted(bins: impl IntoIterator<Item = Option<usize>>, count: usize) -> Vec<u64> {
    let mut counts = vec![0; count];
    for bin in bins.into_iter().flatten().filter(|&bin| bin < count) {
        counts[bin] += 1;
    }
    counts
}

fn indices_counted(indices: &[u32], count: usize) -> Vec<u64> {
    counted(indices.iter().map(|&at| Some(at as usize)), count)
}

/// Spread evenly, all in one bin, mostly in a few, and rising. Some are past the last bin.
fn spreads(len: usize, count: usize) -> [Vec<u32>; 4] {
    let (mut rng, count) = (fastrand::Rng::with_seed(len as u64), count as u32);
    let mut draw =
        |bin: &dyn Fn(&mut fastrand::Rng) -> u32| (0..len).map(|_| bin(&mut rng)).collect();
    [
        draw(&|rng| rng.u32(..count + 1 + count / 8)),
        draw(&|_| count - 1),
        draw(&|rng| rng.u32(..) >> rng.u32(..32)),
        (0..len)
            .map(|at| (at * count as usize / len) as u32)
            .collect(),
    ]
}
