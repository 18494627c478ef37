//! `warpkit profile`: runs a program, and reports its kernels.

mod program;

use crate::{
    common::{Common, part_of_a_name},
    exit::tell,
    json,
    output_file::OutputFile,
};
use anyhow::{Context, Result};
use serde::Serialize;
use std::{
    env,
    ffi::OsString,
    fs,
    io::{self, Write},
    path::PathBuf,
    process::{self, Command, ExitCode},
    time::SystemTime,
};
use warpkit::profile::{KernelReport, Report};

#[derive(clap::Args)]
#[command(after_help = "\
The program keeps its input, its output and its exit status, and the report follows on standard
error. With --json and no --output, standard output is the report's alone, and what the program
prints there goes to standard error.

Example: warpkit profile --summary -- python3 train.py --steps 10")]
pub struct Options {
    #[command(flatten)]
    common: Common,

    /// Write the report to this file
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,

    /// Report only the kernels with this text in their name, or in that of their call
    #[arg(long, value_name = "TEXT,...", value_delimiter = ',', value_parser = part_of_a_name)]
    only: Vec<String>,

    /// Give one line for each kernel, and no sections
    #[arg(long, conflicts_with = "json")]
    summary: bool,

    /// The program and its arguments
    #[arg(required = true, trailing_var_arg = true, value_name = "PROGRAM")]
    program: Vec<OsString>,
}

#[derive(Serialize)]
struct Json<'a> {
    exit_status: u8,
    kernels: &'a [KernelReport],
}

/// Gives the program's exit status.
pub fn run(options: &Options, out: &mut impl Write) -> Result<ExitCode> {
    let file = options.output.as_deref().map(OutputFile::new).transpose()?;
    let folder = Folder::new()?;
    let status = program::run(command(options, &folder))?;
    let mut report = Report::read(&folder.0)?;
    if let Some(note) = choose_kernels(options, &mut report) {
        tell(format_args!("warpkit: {note}"));
    }
    let mut text = Vec::new();
    match (options.common.json, options.summary) {
        (true, _) => {
            let json = Json {
                exit_status: status,
                kernels: &report.kernels,
            };
            json::write(&mut text, &json, Ok(()))?;
        }
        _ if report.kernels.is_empty() => return Ok(status.into()),
        (_, true) => write!(text, "{}", report.summary())?,
        (_, false) => write!(text, "{report}")?,
    }
    let written = match file {
        Some(file) => return file.save(text).map(|()| status.into()),
        None if options.common.json => out.write_all(&text),
        None => io::stderr().write_all(&text),
    };
    match written {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(error).context("cannot write the report")
        }
        _ => Ok(status.into()),
    }
}

fn command(options: &Options, folder: &Folder) -> Command {
    let (name, arguments) = options.program.split_first().expect("clap requires one");
    let mut command = Command::new(name);
    command.args(arguments).env("WARPKIT_PROFILE", &folder.0);
    if let Some(device) = options.common.device {
        command.env("WARPKIT_DEVICE", device.to_string());
    }
    if options.common.json && options.output.is_none() {
        command.stdout(io::stderr());
    }
    command
}

/// Applies `--only`, unless that would lose the whole run. Gives what the user should know.
fn choose_kernels(options: &Options, report: &mut Report) -> Option<String> {
    if report.kernels.is_empty() {
        return Some(format!(
            "{:?} ran no kernel. Only those of warpkit are seen, in processes that keep the variable \
             WARPKIT_PROFILE.",
            options.program[0]
        ));
    }
    let is_named = |name: &String| options.only.iter().any(|text| name.contains(text));
    let is_chosen = |it: &KernelReport| it.call.iter().chain([&it.name]).any(is_named);
    if report.kernels.iter().any(is_chosen) {
        report.kernels.retain(is_chosen);
    } else if !options.only.is_empty() {
        let only = options.only.join(",");
        return Some(format!("no kernel matches {only:?}, so all are reported"));
    }
    None
}

/// Where the program's processes record their kernels. It is removed when dropped.
struct Folder(PathBuf);

impl Folder {
    fn new() -> Result<Self> {
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
        let name = format!("warpkit-profile-{}-{}", process::id(), now.as_nanos());
        let path = std::path::absolute(env::temp_dir().join(name))?;
        fs::create_dir(&path).with_context(|| format!("cannot make the folder {path:?}"))?;
        Ok(Self(path))
    }
}

impl Drop for Folder {
    fn drop(&mut self) {
        _ = fs::remove_dir_all(&self.0);
    }
}
