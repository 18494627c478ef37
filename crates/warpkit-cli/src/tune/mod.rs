//! `warpkit tune`: searches the algorithms' policies on a GPU, and writes those that win to a file.

mod calls;
mod check;
mod compile;
mod output;
mod report;
mod rounds;
mod samples;
mod search;
mod space;
mod subjects;
mod trial;
mod tuner;
mod verdict;

use crate::{
    bench::timer::Timer,
    common::{Common, write_json},
    interrupt,
    numbers::{self, format_size},
    progress,
};
use anyhow::{Result, bail, ensure};
use clap::builder::PossibleValuesParser;
use compile::Compilers;
use output::Output;
use report::Report;
use rounds::Contest;
use space::{Class, LEAST_BYTES};
use std::{
    collections::BTreeSet,
    io::{self, Write},
    num::NonZero,
    path::PathBuf,
    thread,
};
use subjects::{SUBJECTS, Subject};
use tuner::Tuner;
use warpkit::{Device, DeviceKind, tune::Algorithm};

/// The trials of a class, their scratch and the children that compile take up to this many times its
/// longest input.
const COPIES: usize = 24;
const MOST_BYTES: usize = 1 << 30;
/// The most that the simulator gets through in minutes.
const SIMULATOR_BYTES: usize = 4 << 20;

#[derive(clap::Args)]
pub struct Options {
    /// The table to write. If it exists, the search starts from it and keeps its other rules
    #[arg(
        long,
        short,
        value_name = "FILE",
        default_value = "warpkit-tuning.toml"
    )]
    output: PathBuf,

    /// Search only these algorithms, in this order
    #[arg(long, value_name = "NAME,...", value_delimiter = ',',
        value_parser = PossibleValuesParser::new(Algorithm::all().iter().map(Algorithm::name)))]
    only: Vec<String>,

    /// Search only items of these sizes
    #[arg(long, value_name = "BYTES,...", value_delimiter = ',', value_parser = numbers::count)]
    item_bytes: Vec<usize>,

    /// Search only inputs of up to this size [default: 1GiB, or what fits; 16KiB in the simulator]
    #[arg(long, value_name = "SIZE", value_parser = numbers::size)]
    up_to: Option<usize>,

    /// The most processes that compile at once [default: one for each core]
    #[arg(long, value_name = "N")]
    jobs: Option<NonZero<usize>>,

    /// Only fill the driver's cache of kernels, which does not need an idle GPU
    #[arg(long)]
    compile_only: bool,

    /// Only check every value of every knob against the CPU device, on inputs of --up-to [default: 512KiB]
    #[arg(long, conflicts_with_all = ["output", "jobs", "compile_only"])]
    check: bool,

    /// Compile for the process that started this one
    #[arg(long, hide = true)]
    serve: bool,

    #[command(flatten)]
    common: Common,
}

pub fn run(options: &Options, out: &mut impl Write) -> Result<()> {
    let opened = options.common.open()?;
    let mut no_rules = opened.tuning()?;
    no_rules.clear();
    let device = opened.with_tuning(&no_rules)?;
    if options.serve {
        return compile::serve(&device, out);
    }
    interrupt::catch()?;
    let (subjects, json) = (options.subjects()?, options.common.json);
    if options.check {
        let bytes = options.most_bytes(&device, check::USUAL_BYTES)?;
        return check::run(&device, &subjects, (bytes, json), out);
    }

    let most_bytes = match device.kind() {
        DeviceKind::Simulator => options.most_bytes(&device, LEAST_BYTES),
        _ => options.most_bytes(&device, usize::MAX),
    }?;
    let (output, table) = Output::open(&options.output, &opened)?;
    let classes = subjects
        .into_iter()
        .flat_map(|it| Class::all(it, most_bytes));
    let contests = Vec::from_iter(classes.map(|class| Contest::first(class, &table)));
    let jobs = options
        .jobs
        .map_or_else(thread::available_parallelism, Ok)?;
    let mut tuner = Tuner {
        report: Report::new(device.name(), options.output.display().to_string()),
        timer: Timer::new(&device)?,
        compilers: Compilers::new(&device, jobs.get())?,
        device,
        output,
        table,
    };
    if options.compile_only {
        let tasks = rounds::tasks(&contests);
        (tuner.compilers).compile(&tuner.device, &tasks, &progress::bar(tasks.len()))?;
    } else if json {
        tuner.run(contests, &mut io::sink())?;
    } else {
        tuner.run(contests, out)?;
    }
    if json {
        write_json(out, &tuner.report)?;
    }
    match tuner.report.failures.as_slice() {
        [] => Ok(()),
        all @ [first, ..] => bail!(
            "{} candidates failed and were left out, first {first}",
            all.len()
        ),
    }
}

impl Options {
    fn subjects(&self) -> Result<Vec<&'static Subject>> {
        let is_named = |name: &str| self.only.is_empty() || self.only.iter().any(|it| it == name);
        let named = || SUBJECTS.iter().filter(|it| is_named(it.algorithm));
        let sizes = BTreeSet::from_iter(named().map(|it| it.item_bytes));
        if let Some(other) = self.item_bytes.iter().find(|it| !sizes.contains(it)) {
            bail!("items of {other} bytes are not searched, only those of {sizes:?}");
        }
        let is_sized = |bytes| self.item_bytes.is_empty() || self.item_bytes.contains(&bytes);
        let mut chosen = Vec::from_iter(named().filter(|it| is_sized(it.item_bytes)));
        let place = |name| self.only.iter().position(|it| it == name);
        let family = |name| SUBJECTS.iter().position(|it| it.algorithm == name);
        chosen.sort_by_key(|it| (place(it.algorithm), family(it.algorithm), it.item_bytes));
        Ok(chosen)
    }

    /// Of one input.
    fn most_bytes(&self, device: &Device, usual: usize) -> Result<usize> {
        let (wanted, least) = (self.up_to.unwrap_or(usual), format_size(LEAST_BYTES));
        ensure!(wanted >= LEAST_BYTES, "--up-to must be at least {least}");
        let Some(free_bytes) = device.free_bytes()? else {
            let most = format_size(SIMULATOR_BYTES);
            ensure!(
                wanted <= SIMULATOR_BYTES,
                "the simulator takes --up-to of at most {most}"
            );
            return Ok(wanted);
        };
        let fitting = free_bytes / COPIES;
        ensure!(fitting >= LEAST_BYTES, "the GPU has too little free memory");
        Ok(wanted.min(fitting).min(MOST_BYTES))
    }
}
