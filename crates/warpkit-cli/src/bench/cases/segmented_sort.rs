//! Sorts of segments.

use super::{Bench, Case, Measurement, case};
use crate::bench::{
    check,
    lengths::{PARETO, offsets},
};
use anyhow::Result;
use rayon::prelude::*;
use warpkit::prelude::*;

#[rustfmt::skip]
pub const CASES: &[Case] = &[
    case("segmented_sort_u32_len_4", 1 << 26, |bench, len| keys(bench, len, 4)),
    case("segmented_sort_u32_len_32", 1 << 26, |bench, len| keys(bench, len, 32)),
    case("segmented_sort_u32_len_1024", 1 << 26, |bench, len| keys(bench, len, 1024)),
    case("segmented_sort_u32_len_2^20", 1 << 26, |bench, len| keys(bench, len, 1 << 20)),
    case("segmented_sort_u32_len_pareto", 1 << 26, |bench, len| keys(bench, len, PARETO)),
];

fn keys(bench: &mut Bench, len: usize, each: usize) -> Result<Measurement> {
    let (input, edges) = (bench.inputs.random::<u32>(len)?, offsets(len, each));
    let (offsets, mut keys) = (bench.device.upload(&edges)?, bench.device.zeros(len)?);
    let (time, ()) = bench.timer.median_in_place(
        &mut keys,
        |keys| keys.copy_from(&input.device),
        |keys| keys.by(&Segments::from_offsets(offsets.iter())).sort(),
    )?;
    let mut expected = input.host.clone();
    let mut rest = expected.as_mut_slice();
    let segment = |ends: &[u32]| rest.split_off_mut(..(ends[1] - ends[0]) as usize);
    let segments: Vec<_> = edges.windows(2).filter_map(segment).collect();
    segments.into_par_iter().for_each(|it| it.sort_unstable());
    check::items(&keys, expected)?;
    Ok(Measurement {
        time,
        bytes: (2 * len + edges.len()) * size_of::<u32>(),
    })
}
