//! `warpkit pi darts`: points of the unit square, counted if they lie inside the quarter circle.

use super::pace::in_short_launches;
use crate::{
    common::Common,
    json::{self, Identity},
    numbers::{self, from_one_to},
};
use anyhow::Result;
use serde::Serialize;
use std::{io::Write, time::Instant};
use warpkit::{DeviceKind, prelude::*, random::Rng};

/// The blocks of one generator share most of Philox's first two rounds.
pub const DARTS_EACH: usize = 16;
/// Coordinates have 24 bits, which moves the estimate by up to 4 / 2^24. With more darts, that would
/// be over half of the standard error.
const MOST_DARTS: usize = 10_000_000_000_000;

#[derive(clap::Args)]
pub struct Options {
    /// How many darts, up to 1e13
    #[arg(value_name = "N", value_parser = from_one_to::<MOST_DARTS>)]
    darts: usize,

    /// A seed gives the same hits on every device
    #[arg(long, default_value_t = 0, value_parser = numbers::count)]
    seed: usize,

    #[command(flatten)]
    common: Common,
}

#[derive(Serialize)]
struct Report {
    #[serde(flatten)]
    device: Identity,
    seed: usize,
    darts: usize,
    hits: u64,
    estimate: f64,
    standard_error: f64,
    seconds: f64,
}

/// The hits among a generator's first `darts` darts, of at most `DARTS_EACH`.
#[device]
#[inline]
pub fn hits(mut rng: Rng, darts: u32) -> u32 {
    let mut hits = 0;
    #[unroll]
    for dart in 0..DARTS_EACH as u32 {
        let (x, y) = (rng.uniform::<f32>(), rng.uniform::<f32>());
        hits += u32::from((dart < darts) & (x.mul_add(x, y * y) < 1.0));
    }
    hits
}

fn throw(device: &Device, seed: u64, darts: u64) -> Result<u64> {
    const EACH: u64 = DARTS_EACH as u64;
    let hits_of = op!(|stream: u64| {
        let left = (darts - stream * EACH).min(EACH);
        hits(Rng::new(seed, stream), left as u32) as u64
    });
    let mut total = 0;
    in_short_launches(device, darts.div_ceil(EACH), 1, |streams| {
        total += device.range(streams).map(hits_of).sum()?.get()?;
        Ok(())
    })?;
    Ok(total)
}

pub fn run(options: &Options, out: &mut impl Write) -> Result<()> {
    let (device, darts, seed) = (options.common.open()?, options.darts, options.seed);
    if let DeviceKind::Cuda(_) = device.kind() {
        // Short and long sums are different kernels, whose compilation stays out of the time.
        throw(&device, 0, 1)?;
        throw(&device, 0, darts.min(1 << 26) as u64)?;
    }
    let start = Instant::now();
    let hits = throw(&device, seed as u64, darts as u64)?;
    let seconds = start.elapsed().as_secs_f64();

    let share = hits as f64 / darts as f64;
    let estimate = 4.0 * share;
    // Darts that all hit, or all miss, tell nothing of the variance, so it is the most that it can be.
    let variance = Some(share * (1.0 - share)).filter(|&it| it > 0.0);
    let standard_error = 4.0 * (variance.unwrap_or(0.25) / darts as f64).sqrt();
    if options.common.json {
        let report = Report {
            device: Identity::of(&device),
            seed,
            darts,
            hits,
            estimate,
            standard_error,
            seconds,
        };
        return json::write(out, &report, Ok(()));
    }
    // The error, near `1.6 / sqrt(darts)`, gets two or three figures.
    let places = darts.ilog10() as usize / 2 + 2;
    writeln!(out, "{estimate:.places$} ± {standard_error:.places$}")?;
    let (name, time) = (device.name(), seconds * 1e3);
    writeln!(
        out,
        "{hits} of {darts} darts hit, in {time:.3} ms on {name}"
    )?;
    Ok(())
}
