//! `--sweep`: the rates of each region.

use super::{
    operations::{self, Timing},
    rig::{Rig, gb_per_s},
    survey::{Region, Survey},
};
use crate::progress;
use anyhow::Result;
use warpkit::{DeviceKind, SliceMut};

const ROUNDS: usize = 4;
/// A region may seem slow because the clocks were low, or another process had the device. So it is
/// measured again this often, after the others, and keeps its best rates.
const APPEALS: usize = 3;

/// If it ends early, `survey` has the regions so far.
pub fn run(rig: &mut Rig, regions: &mut [SliceMut<u32>], survey: &mut Survey) -> Result<()> {
    let bar = progress::bar(regions.len()).with_message("sweeping");
    let outcome = bar
        .wrap_iter(regions.iter_mut().enumerate())
        .try_for_each(|(index, words)| {
            survey.regions.push(Region {
                address: words.as_ptr().addr(),
                read_gb_per_s: None,
                write_gb_per_s: None,
                slow: false,
            });
            measure(rig, index, words, survey).inspect_err(|_| _ = survey.regions.pop())
        });
    // Rates in the simulator are those of its host.
    if rig.device.kind() == DeviceKind::Simulator {
        return outcome;
    }
    survey.flag_slow_regions();
    outcome?;
    // Better rates raise the bar, so a region may first seem slow after the appeals of others.
    let mut appeals = vec![0; regions.len()];
    let may_appeal = |survey: &Survey, appeals: &[usize], index: usize| {
        survey.regions[index].slow && appeals[index] < APPEALS
    };
    while (0..regions.len()).any(|index| may_appeal(survey, &appeals, index)) {
        for (index, words) in regions.iter_mut().enumerate() {
            if may_appeal(survey, &appeals, index) {
                bar.set_message(format!("measuring region {index} again"));
                measure(rig, index, words, survey)?;
                appeals[index] += 1;
            }
        }
        survey.flag_slow_regions();
    }
    Ok(())
}

fn measure(
    rig: &mut Rig,
    index: usize,
    words: &mut SliceMut<u32>,
    survey: &mut Survey,
) -> Result<()> {
    let timings = operations::read(rig, ROUNDS, words.as_mut_slice())
        .and_then(|read| Ok([read, operations::write(rig, ROUNDS, words.as_mut_slice())?]));
    let rates = survey
        .note(index, "noise", timings)?
        .map(|both| both.map(|Timing { time, bytes }| gb_per_s(bytes, time)));
    let region = &mut survey.regions[index];
    let before = region.rates().unwrap_or_default();
    [region.read_gb_per_s, region.write_gb_per_s] =
        [0, 1].map(|it| Some(rates?[it].max(before[it])));
    Ok(())
}
