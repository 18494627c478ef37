//! Reductions.

use super::{Bench, Measurement};
use crate::bench::{check, reference::tree_sum};
use anyhow::{Context, Result};
use warpkit::prelude::*;

pub fn sum_u32(bench: &mut Bench, len: usize) -> Result<Measurement> {
    let input = bench.inputs.random::<u32>(len)?;
    let (time, sum) = bench.timer.median(|| input.device.iter().sum())?;
    check::value(
        "the sum",
        sum.get()?,
        input.host.iter().copied().fold(0, u32::wrapping_add),
    )?;
    Ok(Measurement {
        time,
        bytes: len * size_of::<u32>(),
    })
}

pub fn sum_f32(bench: &mut Bench, len: usize) -> Result<Measurement> {
    let input = bench.inputs.random::<f32>(len)?;
    let (time, sum) = bench.timer.median(|| input.device.iter().sum())?;
    check::value(
        "the sum",
        sum.get()?,
        tree_sum(&input.host, Some).unwrap_or(-0.0),
    )?;
    Ok(Measurement {
        time,
        bytes: len * size_of::<f32>(),
    })
}

pub fn filter_map_sum(bench: &mut Bench, len: usize) -> Result<Measurement> {
    let input = bench.inputs.random::<f32>(len)?;
    let positive = input.device.iter().filter(op!(|item: f32| item > 0.0));
    let doubled = positive.map(op!(|item: f32| 2.0 * item));
    let (time, sum) = bench.timer.median(|| doubled.sum())?;
    let expected = tree_sum(&input.host, |item| (item > 0.0).then_some(2.0 * item));
    check::value("the sum", sum.get()?, expected.unwrap_or(-0.0))?;
    Ok(Measurement {
        time,
        bytes: len * size_of::<f32>(),
    })
}

pub fn argmax(bench: &mut Bench, len: usize) -> Result<Measurement> {
    let input = bench.inputs.random::<f32>(len)?;
    let (time, found) = bench.timer.median(|| input.device.iter().argmax())?;
    let (index, maximum) = found.get()?.context("wrong output: there is no maximum")?;
    let mut expected = (0, f32::NEG_INFINITY);
    for (index, &item) in input.host.iter().enumerate() {
        if item > expected.1 {
            expected = (index, item);
        }
    }
    check::value("the index", index, expected.0)?;
    check::value("the maximum", maximum, expected.1)?;
    Ok(Measurement {
        time,
        bytes: len * size_of::<f32>(),
    })
}
