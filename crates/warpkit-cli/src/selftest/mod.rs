//! `warpkit selftest`: puts every algorithm through every check, on seeded random problems.

mod call;
mod cases;
mod checks;
mod crew;
mod draw;
mod report;
mod samples;
mod worker;

use crate::{
    common::{Common, part_of_a_name},
    exit::require,
    host, interrupt, json,
    numbers::{self, from_one_to, positive},
};
use anyhow::Result;
use checks::{Check, Trial};
use crew::{Crew, Phase};
use report::Report;
use std::{io::Write, num::NonZero, thread, time::Duration};
use warpkit::DeviceKind;

/// Offsets and indices are `u32`, and some cases yield several items for one.
const MOST_ITEMS: usize = 1 << 28;
/// With more, a trial in the simulator would pass for hung.
const MOST_SIMULATED_ITEMS: usize = 1 << 20;
const MOST_REPEATS: usize = 1_000_000_000;

#[derive(clap::Args)]
pub struct Options {
    /// The checks to make, separated by commas
    #[arg(
        long,
        value_delimiter = ',',
        default_value = "results,graphs,memory,threads"
    )]
    check: Vec<Check>,

    /// Run only the case of this name, or else those whose names contain it. Commas separate several
    #[arg(long, value_name = "TEXT,...", value_delimiter = ',', value_parser = part_of_a_name)]
    only: Vec<String>,

    /// Print the names of the cases, and run none
    #[arg(long)]
    list: bool,

    /// The seed of the first round; each further round takes the next [default: random]
    #[arg(long, value_name = "N", value_parser = numbers::count)]
    seed: Option<usize>,

    /// Seeds for each case. Eight cover each class of lengths, aligned and not
    /// [default: 8 for results, 4 for memory, else 1]
    #[arg(long, value_name = "N", value_parser = positive)]
    rounds: Option<usize>,

    /// Soak: after those rounds, go on with new seeds until this time, shared among the checks, is up
    #[arg(long, value_name = "N", value_parser = positive)]
    seconds: Option<usize>,

    /// The length of the longest input, up to 2^28, or 2^20 in the simulator [default: on a GPU 2^24 for results, else 2^20; 2^12 elsewhere]
    #[arg(long, value_name = "N", value_parser = from_one_to::<MOST_ITEMS>)]
    max_items: Option<usize>,

    /// Replays of a graph, or calls from a thread [default: on a GPU 1000 and 32; 3 elsewhere]
    #[arg(long, value_name = "N", value_parser = from_one_to::<MOST_REPEATS>)]
    repeats: Option<usize>,

    /// Worker processes [default: one for each core, up to 16, as far as memory allows]
    #[arg(long, value_name = "N", value_parser = numbers::jobs)]
    jobs: Option<usize>,

    /// The seconds after which a trial counts as hung
    #[arg(long, value_name = "N", value_parser = positive, default_value = "300")]
    timeout: usize,

    /// For a run under compute-sanitizer: give each array and all scratch an allocation of its exact size, with no guards
    #[arg(long)]
    exact_memory: bool,

    #[arg(long, hide = true)]
    worker: bool,

    #[command(flatten)]
    common: Common,
}

pub fn run(options: &Options, out: &mut impl Write) -> Result<()> {
    if options.worker {
        return worker::serve(options.common.open(), options.exact_memory, out);
    }
    let cases = cases::select(&options.only)?;
    if options.list {
        let names: Vec<_> = cases.iter().map(|case| case.name).collect();
        return match options.common.json {
            true => json::write(out, &serde_json::json!({ "cases": names }), Ok(())),
            false => Ok(writeln!(out, "{}", names.join("\n"))?),
        };
    }

    interrupt::catch()?;
    let (mut crew, device) = Crew::start(Duration::from_secs(options.timeout as u64))?;
    let kind: DeviceKind = device.identity.kind.parse()?;
    require!(
        kind != DeviceKind::Simulator || options.max_items <= Some(MOST_SIMULATED_ITEMS),
        "the simulator takes --max-items of at most 2^{}",
        MOST_SIMULATED_ITEMS.ilog2()
    );
    require!(
        kind != DeviceKind::Cpu || !options.check.contains(&Check::Results),
        "the CPU device is the reference, so there is nothing to compare its results with: \
         name a GPU or the simulator with --device, or choose other checks with --check"
    );
    let seed = options.seed.unwrap_or_else(|| fastrand::usize(..1 << 32)) as u64;
    let mut report = Report::start(&device.identity, seed, options.common.json, out)?;
    let outcome = options.check.iter().try_for_each(|&check| {
        let takes_part = |case: &&cases::Case| check != Check::Graphs || !case.waits;
        let first = options.first_trial(check, seed, kind);
        let phase = Phase {
            cases: cases.iter().copied().filter(takes_part).collect(),
            rounds: options.rounds.unwrap_or(match check {
                Check::Results => 8,
                Check::Memory => 4,
                _ => 1,
            }),
            soak: Duration::from_secs(options.seconds.unwrap_or(0) as u64)
                / options.check.len() as u32,
            jobs: (options.jobs).unwrap_or_else(|| default_jobs(&first, device.free_bytes)),
            has_hog: check == Check::Threads && matches!(kind, DeviceKind::Cuda(_)),
            first,
        };
        report.begin(check);
        crew.run(&phase, &mut |outcome| report.add(outcome))?;
        report.end()?;
        Ok(interrupt::check()?)
    });
    report.finish(outcome)
}

impl Options {
    fn first_trial(&self, check: Check, seed: u64, device: DeviceKind) -> Trial {
        let (max_items, repeats) = match (device, check) {
            (DeviceKind::Cuda(_), Check::Results) => (1 << 24, 1),
            (DeviceKind::Cuda(_), Check::Graphs) => (1 << 20, 1000),
            (DeviceKind::Cuda(_), _) => (1 << 20, 32),
            _ => (1 << 12, 3),
        };
        Trial {
            check,
            case: String::new(),
            seed,
            max_items: self.max_items.unwrap_or(max_items),
            repeats: self.repeats.unwrap_or(repeats),
            has_guards: !self.exact_memory,
        }
    }
}

fn default_jobs(trial: &Trial, free_bytes: Option<usize>) -> usize {
    /// A context with its kernels.
    const PROCESS_BYTES: usize = 1 << 30;
    /// The arrays of the widest case, their initial copies and scratch.
    const ITEM_BYTES: usize = 128;
    let cores = thread::available_parallelism().map_or(1, NonZero::get);
    let threads = if trial.check == Check::Threads { 4 } else { 1 };
    let needed = PROCESS_BYTES + trial.max_items * ITEM_BYTES * threads;
    // The host holds the reference.
    let room = free_bytes.unwrap_or(usize::MAX).min(host::free_bytes()) / needed;
    (cores / threads).min(room).clamp(1, 16)
}
