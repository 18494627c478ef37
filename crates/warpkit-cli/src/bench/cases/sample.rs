//! A step of decoding: a token from each row of logits, by top-k and then top-p.

use super::{Bench, Case, Measurement, case, top_k::VOCABULARY};
use anyhow::{Result, ensure};
use rayon::prelude::*;
use warpkit::{prelude::*, random::Rng};
use warpkit_llm::{Batch, Logit, Sampler};

const SIGMA: f32 = 3.0;
const TEMPERATURE: f32 = 0.8;
const TOP_P: f32 = 0.9;
/// The documented rounding of a sum of probabilities.
const ROUNDING: f64 = 2e-5;

macro_rules! cases {
    ($($rows:literal)*) => {&[$(
        case(concat!("sample_k50_p0.9_f32_", $rows, "x128256"), $rows * VOCABULARY, single::<50>),
        case(concat!("sample_k50_p0.9_bf16_", $rows, "x128256"), $rows * VOCABULARY, half::<50>),
        case(concat!("sample_p0.9_f32_", $rows, "x128256"), $rows * VOCABULARY, single::<0>),
        case(concat!("sample_p0.9_bf16_", $rows, "x128256"), $rows * VOCABULARY, half::<0>),
    )*]};
}
pub const CASES: &[Case] = cases!(1 64 256);

fn single<const TOP_K: u32>(bench: &mut Bench, len: usize) -> Result<Measurement> {
    measure(bench, len, TOP_K, op!(|normal: f32| SIGMA * normal))
}

fn half<const TOP_K: u32>(bench: &mut Bench, len: usize) -> Result<Measurement> {
    measure(
        bench,
        len,
        TOP_K,
        op!(|normal: f32| bf16::from_f32(SIGMA * normal)),
    )
}

fn measure<T: Logit + Into<f64>>(
    bench: &mut Bench,
    len: usize,
    top_k: u32,
    logit: impl Unary<f32, Output = T>,
) -> Result<Measurement> {
    let (input, width) = (bench.inputs.random::<f32>(len)?, VOCABULARY.min(len));
    let (device, rows) = (&bench.device, len / width);
    let logits = input.device.iter().map(logit).collect()?;
    let (seeds, positions) = (
        device.upload(&Vec::from_iter(0..rows as u64))?,
        device.zeros(rows)?,
    );
    let (temperatures, top_ks, top_ps) = (
        device.upload(&vec![TEMPERATURE; rows])?,
        device.upload(&vec![top_k; rows])?,
        device.upload(&vec![TOP_P; rows])?,
    );
    let batch = Batch::new(logits.view([rows, width])?, &seeds, &positions)?;
    let batch = batch
        .temperature(&temperatures)?
        .top_k(&top_ks)?
        .top_p(&top_ps)?;
    let (mut sampler, mut tokens, mut statuses) =
        (Sampler::default(), device.zeros(rows)?, device.zeros(rows)?);
    let time = bench
        .timer
        .median_in_graph(|| sampler.sample(&batch, &mut tokens, &mut statuses))?;

    let each_row = input
        .host
        .par_chunks(width)
        .zip(tokens.to_vec()?)
        .enumerate();
    each_row.try_for_each(|(row, (normals, token))| {
        let logits = normals.iter().map(|&it| logit(it).into());
        let draw = Rng::new(row as u64, 0).next_u64() as f64 / 2f64.powi(64);
        ensure!(
            can_draw(logits.collect(), top_k as usize, draw, token),
            "wrong output: row {row} cannot give the token {token}"
        );
        Ok(())
    })?;
    Ok(Measurement {
        time,
        bytes: rows * (width * size_of::<T>() + size_of::<i32>()),
    })
}

/// Whether `draw`, from 0 to 1, falls on this token when the row is sorted.
fn can_draw(logits: Vec<f64>, top_k: usize, draw: f64, token: i32) -> bool {
    let mut order: Vec<_> = (0..logits.len()).collect();
    order.sort_by(|&a, &b| logits[b].total_cmp(&logits[a]));
    order.truncate(if top_k > 0 { top_k } else { usize::MAX });
    let mut sums = vec![0.0];
    for &at in &order {
        sums.push(
            sums[sums.len() - 1] + ((logits[at] - logits[order[0]]) / f64::from(TEMPERATURE)).exp(),
        );
    }
    let kept = |slack: f64| {
        sums.partition_point(|&sum| sum < (f64::from(TOP_P) + slack) * sums[order.len()])
    };
    order
        .iter()
        .position(|&it| it as i32 == token)
        .is_some_and(|rank| {
            let mut sizes = kept(-ROUNDING).max(rank + 1)..=kept(ROUNDING);
            sizes.any(|size| {
                (sums[rank] / sums[size] - ROUNDING..sums[rank + 1] / sums[size] + ROUNDING)
                    .contains(&draw)
            })
        })
}
