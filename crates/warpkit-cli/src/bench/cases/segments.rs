//! Sums of segments and of runs of equal keys.

use super::{Bench, Case, Measurement, case};
use crate::bench::{
    check::{self, Exact},
    inputs::{Input, Random},
    lengths::{PARETO, offsets},
    reference::tree_sum,
};
use anyhow::Result;
use rayon::prelude::*;
use warpkit::prelude::*;

pub const CASES: &[Case] = &[
    case("segmented_sum_u32_len_4", 1 << 26, |bench, len| {
        sums(bench, len, 4, wrapping_sum)
    }),
    case("segmented_sum_u32_len_32", 1 << 26, |bench, len| {
        sums(bench, len, 32, wrapping_sum)
    }),
    case("segmented_sum_u32_len_1024", 1 << 26, |bench, len| {
        sums(bench, len, 1024, wrapping_sum)
    }),
    case("segmented_sum_u32_len_2^20", 1 << 26, |bench, len| {
        sums(bench, len, 1 << 20, wrapping_sum)
    }),
    case("segmented_sum_u32_len_pareto", 1 << 26, |bench, len| {
        sums(bench, len, PARETO, wrapping_sum)
    }),
    case("segmented_sum_f32_len_pareto", 1 << 26, |bench, len| {
        sums(bench, len, PARETO, float_sum)
    }),
    case("sum_by_key_u32_runs_16_2^28", 1 << 28, sum_by_key),
    case("run_lengths_u32_runs_16_2^28", 1 << 28, run_lengths),
];

const WORD: usize = size_of::<u32>();
const RUN: usize = 16;

fn wrapping_sum(items: &[u32]) -> u32 {
    items.iter().fold(0, |sum, &item| sum.wrapping_add(item))
}

fn float_sum(items: &[f32]) -> f32 {
    tree_sum(items, Some).unwrap_or(-0.0)
}

fn sums<T: Random + Number + Exact>(
    bench: &mut Bench,
    len: usize,
    each: usize,
    sum: fn(&[T]) -> T,
) -> Result<Measurement> {
    let (input, edges) = (bench.inputs.random::<T>(len)?, offsets(len, each));
    let (offsets, count) = (bench.device.upload(&edges)?, edges.len() - 1);
    let sums = input
        .device
        .iter()
        .by(&Segments::from_offsets(offsets.iter()))
        .sum();
    let mut output = bench.device.zeros(count)?;
    let (time, _) = bench.timer.median(|| sums.collect_into(&mut output))?;
    let segment = |ends: &[u32]| sum(&input.host[ends[0] as usize..ends[1] as usize]);
    check::items(&output, edges.windows(2).map(segment))?;
    let bytes = (len + 2 * count) * WORD;
    Ok(Measurement { time, bytes })
}

/// Sorted keys, in runs of 15 to 17.
fn keys(bench: &mut Bench, len: usize) -> Result<Input<u32>> {
    let bits = bench.inputs.random::<u32>(len)?;
    let (on_device, on_host) = (&bits.device, &bits.host);
    let keys = bench
        .device
        .range(0..len)
        .map(op!(|at: usize| key(at, on_device[at / RUN])));
    Ok(Input {
        device: keys.collect()?,
        host: (0..len)
            .into_par_iter()
            .map(|at| key(at, on_host[at / RUN]))
            .collect(),
    })
}

#[device]
fn key(at: usize, bits: u32) -> u32 {
    ((at + (bits >> 1 & 1) as usize) / RUN) as u32
}

/// Times the writing of each run's key and result, and checks them against `result` of the run's range.
fn measure_runs(
    bench: &mut Bench,
    keys: &Input<u32>,
    results: impl DeviceIterator<Item = (u32, u32)>,
    result: impl Fn(std::ops::Range<usize>) -> u32,
) -> Result<Measurement> {
    let (len, runs) = (keys.host.len(), || keys.host.chunk_by(u32::eq));
    let (mut unique, mut output) = (
        bench.device.zeros(len / RUN + 2)?,
        bench.device.zeros(len / RUN + 2)?,
    );
    let (time, count) = bench
        .timer
        .median(|| results.collect_into((&mut unique, &mut output)))?;
    let (count, mut end) = (count.get()?, 0);
    check::items(unique.slice(..count), runs().map(|run| run[0]))?;
    let expected = runs().map(|run| {
        end += run.len();
        result(end - run.len()..end)
    });
    check::items(output.slice(..count), expected)?;
    let bytes = (len + 2 * count) * WORD;
    Ok(Measurement { time, bytes })
}

fn sum_by_key(bench: &mut Bench, len: usize) -> Result<Measurement> {
    let (keys, values) = (keys(bench, len)?, bench.inputs.random::<u32>(len)?);
    let runs = Segments::runs(keys.device.iter());
    let sums = runs.keys().zip(values.device.iter().by(&runs).sum());
    let mut measurement = measure_runs(bench, &keys, sums, |run| wrapping_sum(&values.host[run]))?;
    measurement.bytes += len * WORD;
    Ok(measurement)
}

fn run_lengths(bench: &mut Bench, len: usize) -> Result<Measurement> {
    let keys = keys(bench, len)?;
    let runs = Segments::runs(keys.device.iter());
    let lens = runs
        .keys()
        .zip(runs.lens().map(op!(|len: usize| len as u32)));
    measure_runs(bench, &keys, lens, |run| run.len() as u32)
}
