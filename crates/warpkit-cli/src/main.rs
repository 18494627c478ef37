//! The `warpkit` command.

mod bandwidth;
mod bench;
mod cache;
mod common;
mod exit;
mod host;
mod info;
mod interrupt;
mod json;
mod numbers;
mod output_file;
mod pi;
mod profile;
mod progress;
mod selftest;
mod svg;
mod tune;

use clap::{Parser, Subcommand, error::ErrorKind};
use std::{io, process::ExitCode};

const VERSION: &str = env!("CARGO_PKG_VERSION");

/// Tools built on warpkit, the parallel primitives for NVIDIA GPUs.
#[derive(Parser)]
#[command(name = "warpkit", version)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Describe a GPU: its limits, its bandwidth, its driver, and the memory that others hold
    Info(info::Options),
    /// Measure a device's memory and its bus, and look for slow regions and bad bits
    Bandwidth(bandwidth::Options),
    /// Time the algorithms on a device, and check their outputs
    Bench(bench::Options),
    /// Run a program that is built on warpkit, and explain each of its kernels
    Profile(profile::Options),
    /// Test every algorithm on a device against the CPU, on seeded random problems
    Selftest(selftest::Options),
    /// Size a prefix cache
    #[command(subcommand)]
    Cache(cache::Command),
    /// Compute pi
    #[command(subcommand)]
    Pi(pi::Command),
    /// Search for the fastest policies on this GPU, and write them to a file
    Tune(tune::Options),
}

fn main() -> ExitCode {
    let arguments = match Arguments::try_parse() {
        Ok(arguments) => arguments,
        Err(error) => return refuse(&error),
    };
    let out = &mut io::stdout().lock();
    let outcome = match arguments.command {
        Command::Bandwidth(options) => bandwidth::run(&options, out),
        Command::Bench(options) => bench::run(&options, out),
        Command::Info(options) => info::run(&options, out),
        Command::Profile(options) => match profile::run(&options, out) {
            Ok(status_of_program) => return status_of_program,
            Err(error) => Err(error),
        },
        Command::Selftest(options) => selftest::run(&options, out),
        Command::Cache(command) => cache::run(&command, out),
        Command::Pi(command) => pi::run(&command, out),
        Command::Tune(options) => tune::run(&options, out),
    };
    outcome.map_or_else(|error| exit::fail(&error), |()| ExitCode::SUCCESS)
}

/// Shows help in full, and a mistake in the arguments as one line, like any other error.
fn refuse(error: &clap::Error) -> ExitCode {
    if !error.use_stderr() || error.kind() == ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand {
        error.exit();
    }
    let message = error.to_string();
    let cause: Vec<_> = message
        .lines()
        .take_while(|line| !line.is_empty())
        .map(str::trim)
        .collect();
    exit::tell(format_args!("{} (see --help)", cause.join(" ")));
    exit::MISTAKE.into()
}
