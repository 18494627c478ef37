//! `warpkit tune`: searches the algorithms' policies on a GPU, and writes those that win to a file.

mod calls;
mod check;
mod compile;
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
    common::{Common, is_portable},
    exit::require,
    interrupt,
    json::{self, Identity},
    numbers::{self, format_size},
    output_file::OutputFile,
    progress,
};
use anyhow::{Context, Result, ensure};
use clap::builder::PossibleValuesParser;
use compile::Compilers;
use report::Report;
use rounds::Contest;
use space::{Class, LEAST_BYTES};
use std::{
    collections::BTreeSet,
    io::{self, Write},
    num::NonZero,
    path::{Path, PathBuf},
    thread,
};
use subjects::{SUBJECTS, Subject};
use tuner::Tuner;
use warpkit::{
    Device, DeviceKind,
    tune::{Algorithm, Table},
};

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

    /// Search only inputs of up to this size, at most 1GiB [default: what fits; 16KiB in the simulator]
    #[arg(long, value_name = "SIZE", value_parser = numbers::size)]
    up_to: Option<usize>,

    /// The most processes that compile at once [default: one for each core]
    #[arg(long, value_name = "N", value_parser = numbers::jobs)]
    jobs: Option<usize>,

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
        _ => options.most_bytes(&device, MOST_BYTES),
    }?;
    require!(
        !is_portable(),
        "the table would be the card's, but the times those of older instructions: unset WARPKIT_PORTABLE"
    );
    let output = OutputFile::new(&options.output)?;
    let table = match output.exists() {
        true => own_table(&options.output, &device, &no_rules)?,
        false => opened.tuning()?,
    };
    let classes = subjects
        .into_iter()
        .flat_map(|it| Class::all(it, most_bytes));
    let contests = Vec::from_iter(classes.map(|class| Contest::first(class, &table)));
    let cores = thread::available_parallelism().map_or(1, NonZero::get);
    let mut tuner = Tuner {
        report: Report::new(Identity::of(&device), options.output.display().to_string()),
        timer: Timer::new(&device)?,
        compilers: Compilers::new(&device, options.jobs.unwrap_or(cores))?,
        device,
        output,
        table,
    };
    let ended = if options.compile_only {
        let tasks = rounds::tasks(&contests);
        (tuner.compilers).compile(&tuner.device, &tasks, &progress::bar(tasks.len()))
    } else if json {
        tuner.run(contests, &mut io::sink())
    } else {
        tuner.run(contests, out)
    };
    let outcome = tuner.report.verdict().and(ended);
    match json {
        true => json::write(out, &tuner.report, outcome),
        false => outcome,
    }
}

/// The table in a file, if times from `device` belong in it. `no_rules` is the device's own, emptied.
fn own_table(path: &Path, device: &Device, no_rules: &Table) -> Result<Table> {
    let table = Table::load(path)?;
    (device.with_tuning(&table)).with_context(|| format!("cannot add to {path:?}"))?;
    // The simulator follows any card's table, but its times say nothing about a card.
    let mut emptied = table.clone();
    emptied.clear();
    ensure!(
        device.kind() != DeviceKind::Simulator || emptied == *no_rules,
        "cannot add to {path:?}: it is for a GPU, and these times would be the simulator's"
    );
    Ok(table)
}

impl Options {
    fn subjects(&self) -> Result<Vec<&'static Subject>> {
        let is_named = |name: &str| self.only.is_empty() || self.only.iter().any(|it| it == name);
        let named = || SUBJECTS.iter().filter(|it| is_named(it.algorithm));
        let sizes = BTreeSet::from_iter(named().map(|it| it.item_bytes));
        for bytes in &self.item_bytes {
            require!(
                sizes.contains(bytes),
                "items of {bytes} bytes are not searched, only those of {sizes:?}"
            );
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
        let (wanted, free_bytes) = (self.up_to.unwrap_or(usual), device.free_bytes()?);
        let most = free_bytes.map_or(SIMULATOR_BYTES, |_| MOST_BYTES);
        require!(
            (LEAST_BYTES..=most).contains(&wanted),
            "--up-to must be at least {} and at most {}",
            format_size(LEAST_BYTES),
            format_size(most)
        );
        let fitting = free_bytes.map_or(most, |free| free / COPIES);
        ensure!(
            fitting >= self.up_to.unwrap_or(LEAST_BYTES),
            "the GPU's free memory is enough only for inputs of {}",
            format_size(fitting)
        );
        Ok(wanted.min(fitting))
    }
}
