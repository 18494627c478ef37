//! What drops, copies or reorders items without changing them.

use super::{Bench, Case, Measurement, case};
use crate::bench::{check, inputs::random_bits};
use anyhow::Result;
use rayon::prelude::*;
use warpkit::prelude::*;

pub const CASES: &[Case] = &[
    case("dedup_u32_runs_16_2^28", 1 << 28, dedup),
    case("filter_in_place_u32_half_2^28", 1 << 28, filter_in_place),
    case("partition_u32_half_2^28", 1 << 28, partition),
    case("copy_ranges_u32_len_32_2^28", 1 << 28, copy_ranges::<32>),
    case(
        "copy_ranges_u32_len_4096_2^28",
        1 << 28,
        copy_ranges::<4096>,
    ),
    case("transpose_f32_16384x16384", 1 << 28, transpose),
];

const ITEM_BYTES: usize = 4;

/// Sorted keys in runs of about 16, from a random one on.
#[device]
fn key_in_runs(random: &[u32], at: usize) -> u32 {
    random[0] / 2 + (at as u32 + random[at / 16] % 2) / 16
}

fn dedup(bench: &mut Bench, len: usize) -> Result<Measurement> {
    let input = bench.inputs.random::<u32>(len)?;
    let (random, mut output) = (input.device.as_slice(), bench.device.zeros(len)?);
    let key = op!(|at: usize| key_in_runs(random, at));
    let keys = bench.device.range(0..len).map(key).collect()?;
    let (time, kept) = bench
        .timer
        .median(|| keys.iter().dedup().collect_into(&mut output))?;
    let host = &input.host;
    let mut expected: Vec<_> = (0..len)
        .into_par_iter()
        .map(|at| key_in_runs(host, at))
        .collect();
    expected.dedup();
    let kept = kept.get()?;
    check::items(output.slice(..kept), expected)?;
    Ok(Measurement {
        time,
        bytes: (len + kept) * ITEM_BYTES,
    })
}

/// In parallel, because a branch on a random bit is slow on the host.
fn odd_and_even(items: &[u32]) -> (Vec<u32>, Vec<u32>) {
    items.par_iter().partition(|&item| item % 2 == 1)
}

fn filter_in_place(bench: &mut Bench, len: usize) -> Result<Measurement> {
    let (input, mut items) = (bench.inputs.random::<u32>(len)?, bench.device.zeros(len)?);
    let (time, kept) = bench.timer.median_in_place(
        &mut items,
        |items| items.copy_from(&input.device),
        |items| {
            items
                .in_place()
                .filter(op!(|item: u32| item % 2 == 1))
                .store()
        },
    )?;
    let kept = kept.get()?;
    check::items(items.slice(..kept), odd_and_even(&input.host).0)?;
    Ok(Measurement {
        time,
        bytes: (len + kept) * ITEM_BYTES,
    })
}

fn partition(bench: &mut Bench, len: usize) -> Result<Measurement> {
    let (input, mut items) = (bench.inputs.random::<u32>(len)?, bench.device.zeros(len)?);
    let (time, passed) = bench.timer.median_in_place(
        &mut items,
        |items| items.copy_from(&input.device),
        |items| items.partition(op!(|item: u32| item % 2 == 1)),
    )?;
    let (odd, even) = odd_and_even(&input.host);
    check::value("the count", passed.get()?, odd.len())?;
    check::items(&items, odd.into_iter().chain(even))?;
    Ok(Measurement {
        time,
        bytes: 2 * len * ITEM_BYTES,
    })
}

/// The input is cut at random into ranges of about `MEAN` items, which are copied in a mixed order.
fn copy_ranges<const MEAN: usize>(bench: &mut Bench, len: usize) -> Result<Measurement> {
    /// A prime, so that its multiples visit every range.
    const MIXER: usize = 0x9e37_79b1;
    let (input, mut output) = (bench.inputs.random::<u32>(len)?, bench.device.zeros(len)?);
    let count = len.div_ceil(MEAN);
    let cut = |at: usize| match at {
        0 => 0,
        _ => len.min(at * MEAN + random_bits(2, at) as usize % MEAN) as u32,
    };
    let order = (0..count).map(|at| at * MIXER % count);
    let ends: Vec<_> = order.map(|at| (cut(at), cut(at + 1))).collect();
    let ranges = bench.device.upload(&ends)?;
    let places = ranges
        .iter()
        .expand(op!(|(start, end): (u32, u32)| start..end));
    let items = places
        .map(op!(|(_, at): ((u32, u32), u32)| at))
        .gather(&input.device);
    let (time, copied) = bench.timer.median(|| items.collect_into(&mut output))?;
    check::value("the count", copied.get()?, len)?;
    let range = |&(start, end): &(u32, u32)| &input.host[start as usize..end as usize];
    check::items(&output, ends.iter().flat_map(range).copied())?;
    Ok(Measurement {
        time,
        bytes: 2 * (len + count) * ITEM_BYTES,
    })
}

/// The largest square that `len` items fill.
fn transpose(bench: &mut Bench, len: usize) -> Result<Measurement> {
    let (input, side) = (bench.inputs.random::<f32>(len)?, len.isqrt());
    let (matrix, mut output) = (
        input.device.slice(..side * side),
        bench.device.zeros(side * side)?,
    );
    let (time, ()) = bench
        .timer
        .median(|| matrix.transpose_into(side, side, &mut output))?;
    let (host, places) = (&input.host, (0..side * side).into_par_iter());
    let expected: Vec<_> = places
        .map(|at| host[at % side * side + at / side])
        .collect();
    check::items(&output, expected)?;
    Ok(Measurement {
        time,
        bytes: 2 * side * side * ITEM_BYTES,
    })
}
