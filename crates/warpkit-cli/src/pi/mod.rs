//! `warpkit pi`: an estimate by random darts, and exact hexadecimal digits from any position.

pub mod darts;
mod digits;
mod expansion;
mod montgomery;
mod pace;
mod series;
#[cfg(test)]
mod tests;

use crate::interrupt;
use anyhow::Result;
use std::io::Write;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Estimate pi, with its standard error, from random darts at a quarter circle
    Darts(darts::Options),
    /// Print hexadecimal digits of pi from any position, without those before it
    Digits(digits::Options),
}

pub fn run(command: &Command, out: &mut impl Write) -> Result<()> {
    interrupt::catch()?;
    match command {
        Command::Darts(options) => darts::run(options, out),
        Command::Digits(options) => digits::run(options, out),
    }
}
