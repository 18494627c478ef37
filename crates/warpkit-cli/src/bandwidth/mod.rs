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
    common::{Common, write_json},
    interrupt,
    numbers::{self, format_size},
    svg::ChartFile,
};
use anyhow::Result;
use plan::Room;
use rig::Rig;
use serde::Serialize;
use std::{
    io::{self, Write},
    num::NonZero,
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
    #[arg(long, value_name = "N", value_parser = passes, requires = "verify")]
    passes: Option<NonZero<usize>>,

    /// Draw the sweep as a chart
    #[arg(long, value_name = "FILE", requires = "sweep")]
    svg: Option<PathBuf>,

    #[command(flatten)]
    common: Common,
}

fn passes(text: &str) -> Result<NonZero<usize>, String> {
    NonZero::new(numbers::count(text)?).ok_or_else(|| "the least is 1".into())
}

#[derive(Serialize)]
struct Report {
    device: String,
    version: &'static str,
    peak_gb_per_s: Option<f64>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    rates: Vec<rates::Rate>,
    #[serde(flatten)]
    survey: Option<Survey>,
    /// Why the command fails, if it does.
    error: Option<String>,
}

pub fn run(options: &Options, out: &mut impl Write) -> Result<()> {
    interrupt::catch()?;
    let chart_file = options.svg.as_deref().map(ChartFile::new).transpose()?;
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
    report.error = outcome.as_ref().err().map(|error| format!("{error:#}"));

    // A failure to tell of a fault must not hide the fault.
    let told = match &report.survey {
        _ if options.common.json => write_json(out, &report),
        Some(survey) => survey.write(out).map_err(Into::into),
        None => Ok(()),
    };
    let swept = report.survey.as_ref().filter(|it| !it.regions.is_empty());
    let drawn = chart_file.zip(swept).map_or(Ok(()), |(file, survey)| {
        file.save(&chart::draw(&report.device, report.peak_gb_per_s, survey))
    });
    outcome.and(drawn).and(told)
}

impl Report {
    fn new(rig: &Rig) -> Self {
        Self {
            device: rig.device.name(),
            version: env!("CARGO_PKG_VERSION"),
            peak_gb_per_s: rig.peak.map(|peak| peak as f64 / 1e9),
            rates: Vec::new(),
            survey: None,
            error: None,
        }
    }

    /// Keeps what was found before any failure.
    fn fill(&mut self, rig: &mut Rig, options: &Options, text: &mut dyn Write) -> Result<()> {
        if !options.sweep && !options.verify {
            let bytes = Room::of(rig)?.buffer_bytes(options.size)?;
            self.write_heading(text, &format!("Buffers of {}", format_size(bytes)))?;
            return rates::measure(rig, bytes, &mut self.rates, text);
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
        if options.sweep {
            sweep::run(rig, &mut regions, survey)?;
        }
        if options.verify {
            verify::run(
                rig,
                &mut regions,
                options.passes.map_or(1, NonZero::get),
                survey,
            )?;
        }
        survey.verdict()
    }

    fn write_heading(&self, text: &mut dyn Write, subject: &str) -> io::Result<()> {
        let peak = self.peak_gb_per_s.map_or(String::new(), |peak| {
            format!(", whose memory has a peak of {peak:.1} GB/s")
        });
        writeln!(
            text,
            "warpkit {} on {}{peak}\n{subject}\n",
            self.version, self.device
        )
    }
}
