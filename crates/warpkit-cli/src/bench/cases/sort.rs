//! Sorts.

use super::{Bench, Measurement};
use crate::bench::check;
use anyhow::Result;
use rayon::prelude::*;
use warpkit::prelude::*;

/// Each value is its key's first position, so the check also shows that equal keys kept their order.
pub fn pairs(bench: &mut Bench, len: usize) -> Result<Measurement> {
    let (input, device) = (bench.inputs.random::<u32>(len)?, &bench.device);
    let positions = device.range(0..u32::try_from(len)?);
    let mut pairs = (device.zeros::<u32>(len)?, device.zeros::<u32>(len)?);
    let (time, ()) = bench.timer.median_in_place(
        &mut pairs,
        |(keys, values)| {
            keys.copy_from(&input.device)?;
            positions.collect_into(values).map(drop)
        },
        |(keys, values)| keys.sort_pairs(values),
    )?;
    let mut expected: Vec<(u32, u32)> = input.host.iter().copied().zip(0..).collect();
    expected.par_sort_unstable();
    check::items(&pairs.0, expected.iter().map(|&(key, _)| key))?;
    check::items(&pairs.1, expected.iter().map(|&(_, value)| value))?;
    Ok(Measurement {
        time,
        bytes: 2 * len * size_of::<(u32, u32)>(),
    })
}
