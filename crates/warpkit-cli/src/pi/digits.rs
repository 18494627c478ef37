//! `warpkit pi digits`.

use super::expansion::{Expansion, LAST_POSITION, MOST_DIGITS};
use crate::{
    common::Common,
    exit::{require, tell},
    json::{self, Identity},
    numbers::{from_one_to, listed},
};
use anyhow::{Result, ensure};
use serde::Serialize;
use std::{io::Write, time::Instant};
use warpkit::{Device, DeviceKind};

const DEFAULT_THREADS: usize = 256;

#[derive(clap::Args)]
pub struct Options {
    /// The first digit's position, up to 1e13. Position 1 is the first after the point
    #[arg(long, value_name = "P", value_parser = from_one_to::<{ LAST_POSITION as usize }>)]
    at: usize,

    /// How many digits, up to 1e6
    #[arg(long, value_name = "N", default_value_t = 16, value_parser = from_one_to::<MOST_DIGITS>)]
    count: usize,

    /// Run once for each of these block sizes, and give the times on standard error
    #[arg(
        long,
        value_name = "T",
        num_args = 0..=1,
        value_delimiter = ',',
        default_missing_value = "32,64,128,256,512,1024",
        value_parser = listed::<1024>,
    )]
    threads_per_block: Vec<usize>,

    #[command(flatten)]
    common: Common,
}

#[derive(Serialize)]
struct Report {
    #[serde(flatten)]
    device: Identity,
    position: usize,
    digits: String,
    runs: Vec<Run>,
}

#[derive(Serialize)]
struct Run {
    threads_per_block: Option<usize>,
    seconds: f64,
}

pub fn run(options: &Options, out: &mut impl Write) -> Result<()> {
    let device = options.common.open()?;
    let has_blocks = device.kind() != DeviceKind::Cpu;
    let sweeps = !options.threads_per_block.is_empty();
    require!(
        has_blocks || !sweeps,
        "--threads-per-block needs a GPU or the simulator: the CPU device has no blocks"
    );
    let sizes = if sweeps {
        &options.threads_per_block[..]
    } else {
        &[DEFAULT_THREADS]
    };
    let mut report = Report {
        device: Identity::of(&device),
        position: options.at,
        digits: String::new(),
        runs: Vec::new(),
    };
    for &threads in sizes {
        let (digits, seconds) = timed_digits(&device, threads, options)?;
        ensure!(
            report.runs.is_empty() || digits == report.digits,
            "blocks of {threads} and of {} threads gave different digits",
            sizes[0]
        );
        if sweeps && !options.common.json {
            tell(format_args!(
                "{threads:>4} threads per block {:>12.3} ms",
                seconds * 1e3
            ));
        }
        report.digits = digits;
        report.runs.push(Run {
            threads_per_block: has_blocks.then_some(threads),
            seconds,
        });
    }
    if options.common.json {
        return json::write(out, &report, Ok(()));
    }
    Ok(writeln!(out, "{}", report.digits)?)
}

fn timed_digits(device: &Device, threads: usize, options: &Options) -> Result<(String, f64)> {
    // The first digit compiles the kernel, which stays out of the time.
    Expansion::new(device, threads, 1).digits(1)?;
    let start = Instant::now();
    let digits = Expansion::new(device, threads, options.at as u64).digits(options.count)?;
    Ok((digits, start.elapsed().as_secs_f64()))
}
