//! Random numbers: points of the unit square, counted if they lie inside the quarter circle.

use super::{Bench, Measurement};
use crate::{
    bench::check,
    pi::darts::{DARTS_EACH, hits},
};
use anyhow::{Result, ensure};
use rayon::prelude::*;
use std::f64::consts::FRAC_PI_4;
use warpkit::{
    prelude::*,
    random::{Rng, philox4x32},
};

/// A generator's hits, straight from Philox's blocks.
fn expected_hits(seed: u64, stream: u32) -> u32 {
    let key = [seed as u32, (seed >> 32) as u32];
    let blocks = (0..DARTS_EACH as u32 / 2).map(|block| philox4x32([block, 0, stream, 0], key));
    let fractions = blocks.map(|words| words.map(|word| (word >> 8) as f32 / (1 << 24) as f32));
    let hit = |x: f32, y: f32| u32::from(x.mul_add(x, y * y) < 1.0);
    fractions.map(|[a, b, c, d]| hit(a, b) + hit(c, d)).sum()
}

/// Its only input is the seed, so its bytes are those of the random bits that it makes.
pub fn quarter_circle(bench: &mut Bench, len: usize) -> Result<Measurement> {
    let (seed, streams) = (bench.inputs.random::<u64>(1)?, len.div_ceil(DARTS_EACH));
    let generators = bench.device.random(seed.device.to_vec()?[0], streams);
    let throw = op!(|rng: Rng| hits(rng, DARTS_EACH as u32));
    let (time, total) = bench.timer.median(|| generators.map(throw).sum())?;

    let (total, seed) = (total.get()?, seed.host[0]);
    let expected = (0..streams as u32)
        .into_par_iter()
        .map(|it| expected_hits(seed, it));
    check::value("the number of hits", total, expected.sum())?;
    let darts = streams * DARTS_EACH;
    let mean = darts as f64 * FRAC_PI_4;
    ensure!(
        (f64::from(total) - mean).abs() < 5.0 * (mean * (1.0 - FRAC_PI_4)).sqrt(),
        "wrong output: {total} hits of {darts} darts are too far from pi / 4"
    );
    Ok(Measurement {
        time,
        bytes: darts * size_of::<[u32; 2]>(),
    })
}
