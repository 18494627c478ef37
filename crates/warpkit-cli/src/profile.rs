//! `warpkit profile`: runs a program, and reports its kernels.

use crate::{
    common::{Common, write_json},
    interrupt,
};
use anyhow::{Context, Result};
use serde::Serialize;
use std::{
    env,
    ffi::OsString,
    fs::{self, File},
    io::{self, Write},
    path::PathBuf,
    process::{self, Command, ExitCode, ExitStatus},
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
    #[arg(long, value_name = "TEXT")]
    only: Option<String>,

    /// Give one line for each kernel, and no sections
    #[arg(long, conflicts_with = "json")]
    summary: bool,

    /// The program and its arguments
    #[arg(required = true, trailing_var_arg = true, value_name = "PROGRAM")]
    program: Vec<OsString>,
}

#[derive(Serialize)]
struct Json<'a> {
    version: &'static str,
    exit_status: u8,
    kernels: &'a [KernelReport],
}

/// Gives the program's exit status.
pub fn run(options: &Options, out: &mut impl Write) -> Result<ExitCode> {
    if let Some(path) = &options.output {
        // Tried first, so that no long run is lost to a bad path. It is emptied only for a report.
        let opened = File::options().create(true).append(true).open(path);
        opened.with_context(|| format!("cannot write {path:?}"))?;
    }
    let folder = Folder::new()?;
    let status = run_program(options, &folder)?;
    let mut report = Report::read(&folder.0)?;
    if let Some(note) = choose_kernels(options, &mut report) {
        eprintln!("warpkit: {note}");
    }
    let mut text = Vec::new();
    match (options.common.json, options.summary) {
        (true, _) => {
            let json = Json {
                version: env!("CARGO_PKG_VERSION"),
                exit_status: status,
                kernels: &report.kernels,
            };
            write_json(&mut text, &json)?;
        }
        _ if report.kernels.is_empty() => {}
        (_, true) => write!(text, "{}", report.summary())?,
        (_, false) => write!(text, "{report}")?,
    }
    let written = match &options.output {
        Some(path) => fs::write(path, text),
        _ if options.common.json => out.write_all(&text),
        _ => io::stderr().write_all(&text),
    };
    match written {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(error).context("cannot write the report")
        }
        _ => Ok(status.into()),
    }
}

fn run_program(options: &Options, folder: &Folder) -> Result<u8> {
    let (name, arguments) = options.program.split_first().expect("clap requires one");
    let mut command = Command::new(name);
    command.args(arguments).env("WARPKIT_PROFILE", &folder.0);
    if let Some(device) = options.common.device {
        command.env("WARPKIT_DEVICE", device.to_string());
    }
    if options.common.json && options.output.is_none() {
        command.stdout(io::stderr());
    }
    // Ctrl-C reaches the program too, and the report is of what it had done by then.
    interrupt::catch()?;
    let status = command.status();
    Ok(as_in_a_shell(
        status.with_context(|| format!("cannot run {name:?}"))?,
    ))
}

fn as_in_a_shell(status: ExitStatus) -> u8 {
    #[cfg(unix)]
    if let Some(signal) = std::os::unix::process::ExitStatusExt::signal(&status) {
        return 128 + signal as u8;
    }
    let code = status.code().and_then(|code| code.try_into().ok());
    code.unwrap_or(u8::MAX)
}

/// Applies `--only`, and says why if no kernel is left.
fn choose_kernels(options: &Options, report: &mut Report) -> Option<String> {
    if report.kernels.is_empty() {
        return Some(format!(
            "{:?} ran no kernel. Only those of warpkit are seen, in processes that keep the variable \
             WARPKIT_PROFILE.",
            options.program[0]
        ));
    }
    let text = options.only.as_ref()?;
    let mut names: Vec<_> = report.kernels.iter().map(|it| it.name.clone()).collect();
    names.sort();
    names.dedup();
    let is_chosen =
        |it: &KernelReport| it.call.iter().chain([&it.name]).any(|it| it.contains(text));
    report.kernels.retain(is_chosen);
    let note = || {
        format!(
            "no kernel matches {text:?}. These ran: {}",
            names.join(", ")
        )
    };
    report.kernels.is_empty().then(note)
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
