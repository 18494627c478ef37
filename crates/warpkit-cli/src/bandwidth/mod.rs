//! `warpkit bandwidth`: how fast a device's memory is, and whether all of it is sound.

mod chart;
mod ladder;
mod operations;
mod pattern;
mod plan;
mod rates;
mod rig;
mod streaming;
mod survey;
mod sweep;
mod tally;
#[cfg(test)]
mod tests;
mod verify;

use crate::{
    VERSION,
    common::Common,
    interrupt,
    json::{self, Identity},
    numbers::{self, format_size},
    output_file::OutputFile,
};
use anyhow::Result;
use plan::Room;
use rig::Rig;
use serde::Serialize;
use std::{
    io::{self, Write},
    path::PathBuf,
};
use survey::Survey;
use warpkit::allocator::{Budget, Direct};

#[derive(clap::Args)]
#[command(group(clap::ArgGroup::new("survey").multiple(true)))]
pub struct Options {
    /// Measure nearly all free memory region by region, and fail if a region is slow
    #[arg(long, group = "survey")]
    sweep: bool,

    /// Write and check patterns in nearly all free memory, and list any wrong words
    #[arg(long, group = "survey")]
    verify: bool,

    /// The size of each of three buffers [default: 1GiB on a GPU, 256MiB on the CPU].
    /// With --sweep or --verify, all the memory to test [default: what is free on a GPU, 1GiB on the CPU]
    #[arg(long, value_parser = plan::size)]
    size: Option<usize>,

    /// The size of a region [default: about a 64th of the memory, from 16MiB to 256MiB]
    #[arg(long, value_name = "SIZE", value_parser = plan::size, requires = "survey")]
    region: Option<usize>,

    /// How often --verify goes through its patterns, with other noise each time [default: 1]
    #[arg(long, value_name = "N", value_parser = numbers::positive, requires = "verify")]
    passes: Option<usize>,

    /// Draw the sweep as a chart
    #[arg(long, value_name = "FILE", requires = "sweep")]
    svg: Option<PathBuf>,

    #[command(flatten)]
    common: Common,
}

#[derive(Serialize)]
struct Report {
    #[serde(flatten)]
    device: Identity,
    peak_gb_per_s: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    rates: Option<Vec<rates::Rate>>,
    #[serde(flatten)]
    survey: Option<Survey>,
}

pub fn run(options: &Options, out: &mut impl Write) -> Result<()> {
    interrupt::catch()?;
    let chart_file = options.svg.as_deref().map(OutputFile::new).transpose()?;
    let device = options.common.open()?;
    // The driver copies fastest on its own allocations, and hands them out 20 times as fast as pages.
    let mut rig = Rig::new(device.with_memory(Direct::new(&device, Budget::ALL)?)?)?;
    let mut report = Report::new(&rig);
    let text: &mut dyn Write = if options.common.json {
        &mut io::sink()
    } else {
        out
    };
    let outcome = report.fill(&mut rig, options, text);
    let swept = report.survey.as_ref().filter(|it| !it.regions.is_empty());
    let drawn = chart_file.zip(swept).map_or(Ok(()), |(file, survey)| {
        file.save(chart::draw(&report.device.name, report.peak_gb_per_s, survey).to_string())
    });
    if options.common.json {
        return json::write(out, &report, outcome.and(drawn));
    }
    let told = report.survey.map_or(Ok(()), |survey| survey.write(out));
    outcome.and(drawn).and(told.map_err(Into::into))
}

impl Report {
    fn new(rig: &Rig) -> Self {
        Self {
            device: Identity::of(&rig.device),
            peak_gb_per_s: rig.peak.map(|peak| peak as f64 / 1e9),
            rates: None,
            survey: None,
        }
    }

    /// Keeps what was found before any failure.
    fn fill(&mut self, rig: &mut Rig, options: &Options, text: &mut dyn Write) -> Result<()> {
        if !options.sweep && !options.verify {
            let bytes = Room::of(rig)?.buffer_bytes(options.size)?;
            self.write_heading(text, &format!("Buffers of {}", format_size(bytes)))?;
            return rates::measure(rig, bytes, self.rates.insert(Vec::new()), text);
        }
        verify::load_kernels(rig)?;
        let free = rig
            .hardware
            .free_bytes()?
            .map(|free| free + rig.device.memory().statistics().live);
        let mut buffers = Room::of(rig)?
            .regions(options.size, options.region)?
            .claim(rig)?;
        let mut regions = Vec::from_iter(buffers.iter_mut().map(|it| it.as_mut_slice()));
        let survey = Survey::new(free, &regions);
        self.write_heading(text, &format!("Regions: {}", survey.coverage()))?;
        let survey = self.survey.insert(survey);
        let mut test = || {
            if options.sweep {
                sweep::run(rig, &mut regions, survey)?;
            }
            if options.verify {
                verify::run(rig, &mut regions, options.passes.unwrap_or(1), survey)?;
            }
            Ok(())
        };
        let outcome = test();
        survey.verdict(outcome)
    }

    fn write_heading(&self, text: &mut dyn Write, subject: &str) -> io::Result<()> {
        let peak = self.peak_gb_per_s.map_or(String::new(), |peak| {
            format!(", whose memory has a peak of {peak:.1} GB/s")
        });
        writeln!(
            text,
            "warpkit {VERSION} on {}{peak}\n{subject}\n",
            self.device.name
        )
    }
}
