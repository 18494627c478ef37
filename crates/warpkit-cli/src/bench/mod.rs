//! `warpkit bench`: chooses cases, runs them and reports their times.

mod cases;
mod chart;
pub mod check;
pub mod inputs;
mod lengths;
mod reference;
mod report;
pub mod samples;
mod saved;
pub mod spreads;
pub mod timer;

use crate::{
    common::{Common, part_of_a_name},
    exit::require,
    interrupt,
    json::{self, Identity},
    output_file::OutputFile,
    progress,
};
use anyhow::Result;
use cases::{Bench, CASES, COPY, Case, SIZES, SIZES_PREFIX, SWEEP, SWEEP_PREFIX};
use report::{Report, Table};
use saved::{Peer, PeerFile, Times};
use std::{
    io::{self, Write},
    path::{Path, PathBuf},
};
use warpkit::DeviceKind;

/// The most items that the simulator gets through in seconds.
const SIMULATOR_LIMIT: usize = 1 << 20;

#[derive(clap::Args)]
pub struct Options {
    /// Run only the cases whose name contains TEXT, and the copy that they are compared with.
    /// If it starts with `sweep`, they are sorts of many distributions and lengths; if with `sizes`,
    /// the commonest algorithms on many lengths and item sizes
    #[arg(long, value_name = "TEXT,...", value_delimiter = ',', value_parser = part_of_a_name)]
    only: Vec<String>,

    /// Draw a chart of the rates, or with --peer of the ratios
    #[arg(long, value_name = "FILE")]
    svg: Option<PathBuf>,

    /// A peer's JSON report from the same run, as in CUB=cub.json. Of several, each case takes the
    /// first that has it
    #[arg(long, value_name = "NAME=FILE", value_parser = PeerFile::parse, requires = "svg")]
    peer: Vec<PeerFile>,

    /// Measure nothing, and draw this saved output of --json. It needs no device
    #[arg(long, value_name = "FILE", requires = "svg", conflicts_with_all = ["device", "json"])]
    from: Option<PathBuf>,

    #[command(flatten)]
    common: Common,
}

pub fn run(options: &Options, out: &mut impl Write) -> Result<()> {
    let chart_file = options
        .svg
        .as_deref()
        .map(|path| options.chart_file(path))
        .transpose()?;
    let draw = |times: &Times, peers: &[Peer]| match &chart_file {
        Some(file) => file.save(chart::draw(times, peers)?.to_string()),
        None => Ok(()),
    };
    if let Some(path) = &options.from {
        let mut times = Times::load(path)?;
        let is_chosen = |name: &str| options.only.iter().any(|text| name.contains(text));
        (times.cases).retain(|time| options.only.is_empty() || is_chosen(&time.case));
        return draw(&times, &options.load_peers(&times.device)?);
    }

    let device = options.common.open()?;
    let peers = options.load_peers(&device.name())?;
    let cases = select(&options.only, device.kind())?;
    let (mut report, mut bench) = (Report::new(Identity::of(&device)), Bench::new(device)?);
    let text: &mut dyn Write = if options.common.json {
        &mut io::sink()
    } else {
        out
    };
    interrupt::catch()?;
    let ended = measure(&mut bench, &cases, &mut report, text);
    let times = report.times();
    let drawn = if times.cases.is_empty() {
        Ok(())
    } else {
        draw(&times, &peers)
    };
    let outcome = report.verdict().and(drawn).and(ended);
    match options.common.json {
        true => json::write(out, &report, outcome),
        false => outcome,
    }
}

impl Options {
    fn chart_file(&self, path: &Path) -> Result<OutputFile> {
        let mut reports = (self.from.iter()).chain(self.peer.iter().map(|peer| &peer.path));
        let is_a_report = path.canonicalize().is_ok_and(|chart| {
            reports.any(|report| report.canonicalize().is_ok_and(|report| report == chart))
        });
        require!(
            !is_a_report,
            "the chart would overwrite the report {path:?}"
        );
        OutputFile::new(path)
    }

    fn load_peers(&self, device: &str) -> Result<Vec<Peer>> {
        self.peer.iter().map(|peer| peer.load(device)).collect()
    }
}

/// A case that fails, as a large one does on a small card, does not stop the others.
fn measure(
    bench: &mut Bench,
    cases: &[&Case],
    report: &mut Report,
    text: &mut dyn Write,
) -> Result<()> {
    let table = Table::start(text, report, cases)?;
    let bar = progress::bar(cases.len());
    for case in bar.wrap_iter(cases.iter()) {
        interrupt::check()?;
        bar.set_message(case.name);
        let outcome = case.run(bench);
        bar.suspend(|| match outcome {
            Ok(measurement) => table.write_row(text, report.add(case, measurement)),
            Err(error) => table.write_failure(text, report.add_failure(case, &error)),
        })?;
    }
    Ok(())
}

/// The cases to run. The copy comes first, except in the simulator, where rates mean nothing.
fn select(only: &[String], device: DeviceKind) -> Result<Vec<&'static Case>> {
    let everything = [String::new()];
    let texts = if only.is_empty() { &everything } else { only };
    let names = |text: &str, case: &Case| {
        let agree = |prefix| text.starts_with(prefix) == case.name.starts_with(prefix);
        case.name.contains(text) && agree(SWEEP_PREFIX) && agree(SIZES_PREFIX)
    };
    let all = || {
        [&COPY]
            .into_iter()
            .chain(&*CASES)
            .chain(&*SWEEP)
            .chain(&*SIZES)
    };
    for text in texts {
        require!(
            all().any(|case| names(text, case)),
            "no case has {text:?} in its name; names look like {:?}",
            CASES[0].name
        );
    }
    let is_yardstick = |case: &Case| case.name == COPY.name && device != DeviceKind::Simulator;
    let is_chosen = |case: &&Case| is_yardstick(case) || texts.iter().any(|it| names(it, case));
    let cases: Vec<_> = all().filter(is_chosen).collect();
    for case in &cases {
        require!(
            device != DeviceKind::Simulator || case.len <= SIMULATOR_LIMIT,
            "{} is too large for the simulator: choose cases of up to 2^{} items, as with --only '2^10'",
            case.name,
            SIMULATOR_LIMIT.ilog2()
        );
    }
    Ok(cases)
}

#[cfg(test)]
mod tests {
    use super::*;
    use warpkit::{
        Device,
        allocator::{Budget, Direct},
    };

    fn names(only: &str, device: DeviceKind) -> Vec<&'static str> {
        let only = Vec::from_iter(only.split_terminator(',').map(String::from));
        select(&only, device)
            .unwrap()
            .iter()
            .map(|case| case.name)
            .collect()
    }

    #[test]
    fn the_copy_comes_first_and_once() {
        assert_eq!(
            names("argmax", DeviceKind::Cuda(0)),
            ["copy_u32_2^28", "argmax_f32_2^28"]
        );
        assert_eq!(names("copy_u32", DeviceKind::Cpu), ["copy_u32_2^28"]);
        assert_eq!(names("", DeviceKind::Cpu).len(), CASES.len() + 1);
        assert_eq!(
            names("sweep,argmax", DeviceKind::Cpu).len(),
            SWEEP.len() + 2
        );
        assert_eq!(names("sizes", DeviceKind::Cpu).len(), SIZES.len() + 1);
    }

    #[test]
    fn a_case_that_runs_out_of_memory_does_not_stop_the_others() -> Result<()> {
        let cpu = Device::cpu();
        let small = cpu.with_memory(Direct::new(&cpu, Budget::bytes(1 << 20))?)?;
        let only = ["sum_u32_2^20", "scan_u32_2^20", "sort_u32_2^10"].map(String::from);
        let cases = select(&only, DeviceKind::Simulator)?;
        let (mut report, mut text) = (Report::new(Identity::of(&small)), Vec::new());
        measure(&mut Bench::new(small)?, &cases, &mut report, &mut text)?;
        let last = report.times().cases.pop().unwrap();
        assert_eq!(last.case, "sort_u32_2^10");
        let verdict = report.verdict().unwrap_err().to_string();
        assert!(
            verdict.contains("first sum_u32_2^20: out of memory"),
            "{verdict}"
        );
        assert!(String::from_utf8(text)?.contains("scan_u32_2^20 FAILED: out of memory"));
        Ok(())
    }
}
