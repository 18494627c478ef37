//! `--check`: every value of every knob against the CPU device, with no timing.

use super::{space::Setting, subjects::Subject, trial::Trial};
use crate::{
    interrupt,
    json::{self, Identity},
    progress,
};
use anyhow::{Context, Result, ensure};
use serde::Serialize;
use std::io::Write;
use warpkit::{Device, tune::Knob};

/// Several of the largest tiles, and more than a cluster sorts.
pub const USUAL_BYTES: usize = 512 << 10;
/// So that the last tile and its last vector are not full.
const MISSING_ITEMS: usize = 3;

#[derive(Serialize)]
struct Report {
    #[serde(flatten)]
    device: Identity,
    checked: usize,
}

pub fn run(
    device: &Device,
    subjects: &[&Subject],
    (bytes, json): (usize, bool),
    out: &mut impl Write,
) -> Result<()> {
    let (bar, mut calls) = (progress::bar(subjects.len()), 0);
    let outcome = bar.wrap_iter(subjects.iter()).try_for_each(|subject| {
        let len = bytes / subject.item_bytes - MISSING_ITEMS;
        bar.set_message(subject.named(len));
        calls += check(device, subject, len).with_context(|| subject.named(len))?;
        Ok(())
    });
    drop(bar);
    if json {
        let report = Report {
            device: Identity::of(device),
            checked: calls,
        };
        return json::write(out, &report, outcome);
    }
    outcome?;
    Ok(writeln!(
        out,
        "All {calls} calls gave the same output as on the CPU device."
    )?)
}

/// Gives the number of calls.
fn check(device: &Device, subject: &Subject, len: usize) -> Result<usize> {
    let (cpu, settings) = (Device::cpu(), covering(subject));
    for workload in subject.workloads {
        let mut reference = Trial::new(&cpu, workload, len)?;
        let (expected, mut trial) = (reference.digest(&cpu)?, reference.copy_to(device)?);
        for setting in &settings {
            interrupt::check()?;
            let found = trial.digest(&setting.open(device, subject)?);
            let found = found.with_context(|| format!("with {setting}"))?;
            ensure!(found == expected, "wrong output with {setting}");
        }
    }
    Ok(subject.workloads.len() * settings.len())
}

/// As few settings as have every value between them. They run from the least values to the
/// greatest, but for every other item size the first knob runs the other way.
fn covering(subject: &Subject) -> Vec<Setting> {
    let knobs = subject.algorithm().knobs();
    let count = knobs.iter().map(|it| it.values().len()).max().unwrap_or(0);
    let is_crossed = subject.item_bytes.ilog2() % 2 == 1;
    let setting = |step: usize| {
        let value = |(at, knob): (usize, &Knob)| {
            let step = if is_crossed && at == 0 {
                count - 1 - step
            } else {
                step
            };
            (
                knob.name(),
                knob.values()[step * knob.values().len() / count],
            )
        };
        Setting::of(knobs.iter().enumerate().map(value))
    };
    (0..count).map(setting).collect()
}
