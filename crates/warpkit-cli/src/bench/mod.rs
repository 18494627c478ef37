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
    common::{Common, write_json},
    progress,
    svg::ChartFile,
};
use anyhow::{Context, Result, bail, ensure};
use cases::{Bench, CASES, COPY, Case, SIZES, SIZES_PREFIX, SWEEP, SWEEP_PREFIX};
use report::{Report, Table};
use saved::{Peer, PeerFile, Times};
use std::{
    io::Write,
    path::{Path, PathBuf},
};
use warpkit::{Device, DeviceKind};

/// The most items that the simulator gets through in seconds.
const SIMULATOR_LIMIT: usize = 1 << 20;

#[derive(clap::Args)]
pub struct Options {
    /// Run only the cases whose name contains TEXT, and the copy that they are compared with.
    /// If it starts with `sweep`, they are sorts of many distributions and lengths; if with `sizes`,
    /// the commonest algorithms on many lengths and item sizes
    #[arg(long, value_name = "TEXT")]
    only: Option<String>,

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
    let (times, peers) = match &options.from {
        Some(path) => {
            let mut times = Times::load(path)?;
            times
                .cases
                .retain(|time| time.case.contains(options.only()));
            let peers = options.load_peers(&times.device)?;
            (times, peers)
        }
        None => {
            let device = options.common.open()?;
            let peers = options.load_peers(&device.name())?;
            (measure(device, options, out)?.into(), peers)
        }
    };
    chart_file.map_or(Ok(()), |file| file.save(&chart::draw(&times, &peers)?))
}

impl Options {
    fn only(&self) -> &str {
        self.only.as_deref().unwrap_or("")
    }

    fn chart_file(&self, path: &Path) -> Result<ChartFile> {
        let mut reports = self
            .from
            .iter()
            .chain(self.peer.iter().map(|peer| &peer.path));
        if let Ok(chart) = path.canonicalize()
            && reports.any(|report| report.canonicalize().is_ok_and(|report| report == chart))
        {
            bail!("the chart would overwrite the report {}", path.display());
        }
        ChartFile::new(path)
    }

    fn load_peers(&self, device: &str) -> Result<Vec<Peer>> {
        self.peer.iter().map(|peer| peer.load(device)).collect()
    }
}

fn measure(device: Device, options: &Options, out: &mut impl Write) -> Result<Report> {
    let cases = select(options.only(), device.kind())?;
    let mut report = Report::new(device.name());
    let table = (!options.common.json)
        .then(|| Table::start(out, &report, &cases))
        .transpose()?;
    let mut bench = Bench::new(device)?;
    let bar = progress::bar(cases.len());
    for case in bar.wrap_iter(cases.into_iter()) {
        bar.set_message(case.name);
        let row = report.add(case, case.run(&mut bench).context(case.name)?);
        if let Some(table) = &table {
            bar.suspend(|| table.write_row(out, row))?;
        }
    }
    if options.common.json {
        write_json(out, &report)?;
    }
    Ok(report)
}

/// The cases to run. The copy comes first, except in the simulator, where rates mean nothing.
fn select(only: &str, device: DeviceKind) -> Result<Vec<&'static Case>> {
    let all = if only.starts_with(SWEEP_PREFIX) {
        &SWEEP
    } else if only.starts_with(SIZES_PREFIX) {
        &SIZES
    } else {
        &CASES
    };
    let mut cases: Vec<_> = all.iter().filter(|case| case.name.contains(only)).collect();
    let names_copy = COPY.name.contains(only);
    ensure!(
        names_copy || !cases.is_empty(),
        "no case has {only:?} in its name; names look like {:?}",
        CASES[0].name
    );
    if device != DeviceKind::Simulator || names_copy {
        cases.insert(0, &COPY);
    }
    if device == DeviceKind::Simulator
        && let Some(large) = cases.iter().find(|case| case.len > SIMULATOR_LIMIT)
    {
        bail!(
            "{} is too large for the simulator: choose cases of up to 2^{} items, as with --only '2^10'",
            large.name,
            SIMULATOR_LIMIT.ilog2()
        );
    }
    Ok(cases)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn names(only: &str, device: DeviceKind) -> Vec<&'static str> {
        select(only, device)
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
    }
}
