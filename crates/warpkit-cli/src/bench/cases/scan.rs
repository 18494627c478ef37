//! Inclusive scans.

use super::{Bench, Measurement};
use crate::bench::{
    check::{self, Exact},
    inputs::Random,
    reference::tree_prefixes,
};
use anyhow::Result;
use std::{num::Wrapping, ops::Add};
use warpkit::prelude::*;

pub fn integers<T>(bench: &mut Bench, len: usize) -> Result<Measurement>
where
    T: Number + Random + Exact,
    Wrapping<T>: Add<Output = Wrapping<T>>,
{
    let input = bench.inputs.random::<T>(len)?;
    let expected = running(&input.host, |a, b| (Wrapping(a) + Wrapping(b)).0);
    measure(bench, len, input.device.iter().inclusive_sum(), expected)
}

pub fn floats(bench: &mut Bench, len: usize) -> Result<Measurement> {
    let input = bench.inputs.random::<f32>(len)?;
    measure(
        bench,
        len,
        input.device.iter().inclusive_sum(),
        tree_prefixes(&input.host),
    )
}

/// Through a closure, of which the library knows nothing, rather than `ops::Max`.
pub fn running_maximum(bench: &mut Bench, len: usize) -> Result<Measurement> {
    let input = bench.inputs.random::<u32>(len)?;
    let scan = input
        .device
        .iter()
        .inclusive_scan(op!(|a: u32, b: u32| a.max(b)));
    measure(bench, len, scan, running(&input.host, u32::max))
}

fn measure<T: Item + Exact>(
    bench: &Bench,
    len: usize,
    scan: impl DeviceIterator<Item = T>,
    expected: impl Iterator<Item = T>,
) -> Result<Measurement> {
    let mut output = bench.device.zeros::<T>(len)?;
    let (time, _) = bench.timer.median(|| scan.collect_into(&mut output))?;
    check::items(&output, expected)?;
    Ok(Measurement {
        time,
        bytes: 2 * len * size_of::<T>(),
    })
}

/// Zero must be an identity of `combine`.
fn running<T: Number>(items: &[T], combine: impl Fn(T, T) -> T) -> impl Iterator<Item = T> {
    items.iter().scan(T::ZERO, move |total, &item| {
        *total = combine(*total, item);
        Some(*total)
    })
}
