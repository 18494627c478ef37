//! Filters.

use super::{Bench, Measurement};
use crate::bench::check;
use anyhow::Result;
use rayon::prelude::*;
use warpkit::prelude::*;

pub fn keep_odd(bench: &mut Bench, len: usize) -> Result<Measurement> {
    let input = bench.inputs.random::<u32>(len)?;
    let mut output = bench.device.zeros(len)?;
    let odd = input.device.iter().filter(op!(|item: u32| item % 2 == 1));
    let (time, kept) = bench.timer.median(|| odd.collect_into(&mut output))?;
    // In parallel, because a branch on a random bit is slow on the host.
    let expected = input
        .host
        .par_iter()
        .copied()
        .filter(|item| item % 2 == 1)
        .collect_vec_list();
    let kept = kept.get()?;
    check::value("the count", kept, expected.iter().map(Vec::len).sum())?;
    check::items(output.slice(..kept), expected.into_iter().flatten())?;
    Ok(Measurement {
        time,
        bytes: (len + kept) * size_of::<u32>(),
    })
}
