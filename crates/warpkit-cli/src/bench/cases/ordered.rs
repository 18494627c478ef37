//! A sort by a comparator, and what works on sorted input.

use super::{Bench, Case, Measurement, case};
use crate::bench::{check, inputs::Input};
use anyhow::Result;
use rayon::prelude::*;
use warpkit::prelude::*;

pub const CASES: &[Case] = &[
    case("sort_by_u32_2^28", 1 << 28, sort_by),
    case("merge_u32_2x2^26", 1 << 26, merge),
    case("intersection_u32_2x2^26", 1 << 26, intersection),
    case("lower_bound_u32_2^26_in_2^26", 1 << 26, lower_bound),
];

const KEY_BYTES: usize = size_of::<u32>();

/// Uniform keys below twice their number, so that many have an equal.
fn dense_keys(bench: &mut Bench, len: usize, seed: u32) -> Result<Input<u32>> {
    let (bits, end) = (bench.inputs.seeded::<u32>(len, seed)?, 2 * len as u64);
    let key = op!(|bits: u32| ((bits as u64 * end) >> 32) as u32);
    Ok(Input {
        device: bits.device.iter().map(key).collect()?,
        host: bits.host.par_iter().map(|&bits| key(bits)).collect(),
    })
}

fn sorted_keys(bench: &mut Bench, len: usize, seed: u32) -> Result<Input<u32>> {
    let mut keys = dense_keys(bench, len, seed)?;
    keys.device.sort()?;
    keys.host.par_sort_unstable();
    Ok(keys)
}

fn sort_by(bench: &mut Bench, len: usize) -> Result<Measurement> {
    let (input, mut keys) = (
        bench.inputs.random::<u32>(len)?,
        bench.device.zeros::<u32>(len)?,
    );
    let (time, ()) = bench.timer.median_in_place(
        &mut keys,
        |keys| keys.copy_from(&input.device),
        |keys| keys.sort_by(op!(|a: u32, b: u32| a < b)),
    )?;
    let mut expected = input.host.clone();
    expected.par_sort_unstable();
    check::items(&keys, expected)?;
    Ok(Measurement {
        time,
        bytes: 2 * len * KEY_BYTES,
    })
}

/// Each side has `len` keys.
fn merge(bench: &mut Bench, len: usize) -> Result<Measurement> {
    let (left, right) = (sorted_keys(bench, len, 1)?, sorted_keys(bench, len, 2)?);
    let (merged, mut output) = (
        left.device.iter().merge(right.device.iter()),
        bench.device.zeros(2 * len)?,
    );
    let (time, _) = bench.timer.median(|| merged.collect_into(&mut output))?;
    let mut expected = [left.host, right.host].concat();
    expected.par_sort();
    check::items(&output, expected)?;
    Ok(Measurement {
        time,
        bytes: 4 * len * KEY_BYTES,
    })
}

/// Each side has `len` keys.
fn intersection(bench: &mut Bench, len: usize) -> Result<Measurement> {
    let (left, right) = (sorted_keys(bench, len, 1)?, sorted_keys(bench, len, 2)?);
    let (both, mut output) = (
        left.device.iter().intersection(right.device.iter()),
        bench.device.zeros(len)?,
    );
    let (time, kept) = bench.timer.median(|| both.collect_into(&mut output))?;
    let (kept, mut partners) = (kept.get()?, right.host.into_iter().peekable());
    let expected = left.host.into_iter().filter(|key| {
        while partners.next_if(|partner| partner < key).is_some() {}
        partners.next_if_eq(key).is_some()
    });
    check::items(output.slice(..kept), expected)?;
    Ok(Measurement {
        time,
        bytes: (2 * len + kept) * KEY_BYTES,
    })
}

/// There are `len` needles, in no order, and as many sorted keys.
fn lower_bound(bench: &mut Bench, len: usize) -> Result<Measurement> {
    let (needles, sorted) = (dense_keys(bench, len, 1)?, sorted_keys(bench, len, 2)?);
    let places = needles.device.iter().lower_bound(&sorted.device);
    let (places, mut output) = (
        places.map(op!(|at: usize| at as u32)),
        bench.device.zeros(len)?,
    );
    let (time, _) = bench.timer.median(|| places.collect_into(&mut output))?;
    let place = |needle: &u32| sorted.host.partition_point(|key| key < needle) as u32;
    check::items(
        &output,
        needles.host.par_iter().map(place).collect::<Vec<_>>(),
    )?;
    Ok(Measurement {
        time,
        bytes: 3 * len * KEY_BYTES,
    })
}
