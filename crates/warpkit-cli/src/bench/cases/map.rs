//! Maps.

use super::{Bench, Measurement};
use crate::bench::check;
use anyhow::Result;
use warpkit::prelude::*;

pub fn add(bench: &mut Bench, len: usize) -> Result<Measurement> {
    let (left, right) = (
        bench.inputs.seeded::<f32>(len, 1)?,
        bench.inputs.seeded::<f32>(len, 2)?,
    );
    let mut output = bench.device.zeros(len)?;
    let sums = left
        .device
        .iter()
        .zip(right.device.iter())
        .map(op!(|(a, b): (f32, f32)| a + b));
    let (time, _) = bench.timer.median(|| sums.collect_into(&mut output))?;
    check::items(
        &output,
        left.host.iter().zip(&right.host).map(|(a, b)| a + b),
    )?;
    Ok(Measurement {
        time,
        bytes: 3 * len * size_of::<f32>(),
    })
}
