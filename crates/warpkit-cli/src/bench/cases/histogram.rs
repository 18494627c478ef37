//! Histograms of even bins.

use super::{Bench, Case, Measurement, case};
use crate::bench::{check, inputs::Random};
use anyhow::Result;
use warpkit::{algorithms::Binning, prelude::*};

pub const CASES: &[Case] = &[
    case("histogram_u8_256_2^28", 1 << 28, bytes),
    case("histogram_f32_2048_2^28", 1 << 28, floats),
];

fn bytes(bench: &mut Bench, len: usize) -> Result<Measurement> {
    let bin = |byte: u8| Some(byte.into());
    count(bench, len, (Bins::even(0..=255, 256), 256), bin)
}

fn floats(bench: &mut Bench, len: usize) -> Result<Measurement> {
    let bin = |float: f32| {
        let bin = (f64::from(float) + 6.0) * 2048.0 / 12.0;
        (-6.0..6.0).contains(&float).then_some(bin as usize)
    };
    count(bench, len, (Bins::even(-6.0..6.0, 2048), 2048), bin)
}

fn count<T: Random>(
    bench: &mut Bench,
    len: usize,
    (bins, count): (impl Binning<T>, usize),
    bin: impl Fn(T) -> Option<usize>,
) -> Result<Measurement> {
    let (input, mut output) = (bench.inputs.random::<T>(len)?, bench.device.zeros(count)?);
    let counts = input.device.iter().histogram(bins);
    let (time, _) = bench.timer.median(|| counts.collect_into(&mut output))?;
    let mut expected = vec![0u64; count];
    for bin in input.host.iter().copied().filter_map(bin) {
        expected[bin] += 1;
    }
    check::items(&output, expected)?;
    Ok(Measurement {
        time,
        bytes: len * size_of::<T>() + count * size_of::<u64>(),
    })
}
