//! The CPU device beside the rayon that one would write by hand.

use crate::{Result, median, scrambled, seconds};
use rayon::prelude::*;
use warpkit::prelude::*;

const LEN: usize = 1 << 24;
const RUNS: usize = 15;

/// Alternates the two, so that a busy machine slows both. Each returns its time and its result.
fn compare<T>(
    name: &str,
    mut ours: impl FnMut() -> warpkit::Result<(f64, T)>,
    mut theirs: impl FnMut() -> warpkit::Result<(f64, T)>,
    agree: fn(&T, &T) -> bool,
) -> Result<()> {
    let (mut our_times, mut their_times) = (Vec::new(), Vec::new());
    for _ in 0..RUNS {
        let ((our_time, our_result), (their_time, their_result)) = (ours()?, theirs()?);
        if !agree(&our_result, &their_result) {
            return Err(format!("{name}: the results differ").into());
        }
        our_times.push(our_time);
        their_times.push(their_time);
    }
    let (ours, theirs) = (median(our_times) * 1e3, median(their_times) * 1e3);
    println!(
        "{name:<12} warpkit {ours:7.2} ms   rayon {theirs:7.2} ms   rayon / warpkit {:.2}",
        theirs / ours
    );
    Ok(())
}

pub fn beside_rayon(device: &Device) -> Result<()> {
    let keys: Vec<u32> = (0..LEN).map(scrambled).collect();
    let floats: Vec<f32> = keys
        .iter()
        .map(|&key| (key >> 8) as f32 / (1 << 24) as f32)
        .collect();
    let (x, y) = (device.upload(&keys)?, device.upload(&floats)?);

    compare(
        "sum u32",
        || seconds(|| x.iter().sum()?.get()),
        || seconds(|| Ok(keys.par_iter().copied().reduce(|| 0, u32::wrapping_add))),
        u32::eq,
    )?;
    compare(
        "sum f32",
        || seconds(|| y.iter().sum()?.get()),
        || seconds(|| Ok(floats.par_iter().sum())),
        // rayon's sum is sequential within each task, and so less exact.
        |ours: &f32, theirs| (ours / theirs - 1.0).abs() < 0.01,
    )?;
    compare(
        "map f32",
        || {
            let (time, out) = seconds(|| y.iter().map(op!(|v: f32| 2.0 * v + 1.0)).collect())?;
            Ok((time, out.to_vec()?))
        },
        || seconds(|| Ok(floats.par_iter().map(|v| 2.0 * v + 1.0).collect())),
        Vec::eq,
    )?;
    compare(
        "sort u32",
        || {
            let mut copy = device.upload(&keys)?;
            Ok((seconds(|| copy.sort())?.0, copy.to_vec()?))
        },
        || {
            let mut copy = keys.clone();
            seconds(|| {
                copy.par_sort_unstable();
                Ok(copy)
            })
        },
        Vec::eq,
    )?;
    compare(
        "sort f32",
        || {
            let mut copy = device.upload(&floats)?;
            Ok((seconds(|| copy.sort())?.0, copy.to_vec()?))
        },
        || {
            let mut copy = floats.clone();
            seconds(|| {
                copy.par_sort_by(f32::total_cmp);
                Ok(copy)
            })
        },
        Vec::eq,
    )?;
    compare(
        "sort_by u32",
        || {
            let mut copy = device.upload(&keys)?;
            let falling = op!(|a: u32, b: u32| b.cmp(&a));
            Ok((seconds(|| copy.sort_by(falling))?.0, copy.to_vec()?))
        },
        || {
            let mut copy = keys.clone();
            seconds(|| {
                copy.par_sort_by(|a, b| b.cmp(a));
                Ok(copy)
            })
        },
        Vec::eq,
    )
}
