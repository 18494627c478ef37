//! The file in which a process keeps its totals for `WARPKIT_PROFILE`.
//!
//! After a heading, it has one line for each row: the totals at a fixed width, and then the rest as
//! a TOML table. Each launch overwrites its row's totals, so the file is whole however the process ends.

use super::{
    Describe,
    tally::{Row, Sample, Site, Spread, Table, Totals},
};
use crate::{Error, Result};
use rustc_hash::FxHashMap;
use std::{
    fs::{self, File},
    io::{self, Seek, SeekFrom, Write},
    path::{Path, PathBuf},
    process,
    time::SystemTime,
};

const VARIABLE: &str = "WARPKIT_PROFILE";
const EXTENSION: &str = "warpkit-profile";
const HEADING: &str = "warpkit profile, format 1";

pub(super) struct Journal {
    folder: PathBuf,
    process: u32,
    table: Table,
    /// Made at the first launch.
    file: Option<File>,
    /// Where each row's line starts.
    starts: Vec<u64>,
}

impl Journal {
    pub fn from_environment() -> Option<Self> {
        // Absolute, since the program may change its folder before it runs a kernel.
        let folder = std::path::absolute(std::env::var_os(VARIABLE)?).ok()?;
        Some(Self::new(folder))
    }

    fn new(folder: PathBuf) -> Self {
        Self {
            folder,
            process: process::id(),
            table: Table::default(),
            file: None,
            starts: Vec::new(),
        }
    }

    /// The inner failure is that of the file.
    pub fn add(&mut self, sample: &Sample, hardware: Describe) -> Result<io::Result<()>> {
        // A forked child starts with its parent's file and totals.
        if self.process != process::id() {
            *self = Self::new(self.folder.clone());
        }
        let position = self.table.add(sample, hardware)?;
        Ok(self.write(position))
    }

    fn write(&mut self, position: usize) -> io::Result<()> {
        let file = match &mut self.file {
            Some(file) => file,
            none => none.insert(create(&self.folder)?),
        };
        let Row { site, totals } = &self.table.rows[position];
        let mut line = print_totals(totals);
        match self.starts.get(position) {
            Some(&start) => _ = file.seek(SeekFrom::Start(start))?,
            None => {
                self.starts.push(file.seek(SeekFrom::End(0))?);
                let site = toml::Value::try_from(site).map_err(io::Error::other)?;
                line += &format!("{site}\n");
            }
        }
        file.write_all(line.as_bytes())
    }

    pub fn give_up(&self, cause: &io::Error) {
        // The program must not panic for this, even if its standard error is closed.
        _ = writeln!(
            io::stderr(),
            "warpkit: profiling has stopped: {VARIABLE} is {:?}, but must be a folder that can be \
             written ({cause})",
            self.folder
        );
    }
}

fn create(folder: &Path) -> io::Result<File> {
    // Process numbers are used again, and one process may hold two copies of the library.
    let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
    let name = format!("{}-{}.{EXTENSION}", process::id(), now.as_nanos());
    let mut file = File::create_new(folder.join(name))?;
    writeln!(file, "{HEADING}")?;
    Ok(file)
}

fn print_totals(totals: &Totals) -> String {
    let spread = |it: Spread| format!("{:20} {:20} {:20}", it.sum, it.least, it.most);
    let (time, blocks) = (spread(totals.nanoseconds), spread(totals.blocks));
    format!(
        "{:20} {:20} {time} {blocks} ",
        totals.launches, totals.bytes
    )
}

fn parse_row(line: &str) -> Option<Row> {
    let (numbers, site) = line.split_at(line.find('{')?);
    let mut numbers = numbers.split_whitespace();
    let mut next = || numbers.next()?.parse().ok();
    let (launches, bytes) = (next().filter(|&launches| launches > 0)?, next()?);
    let mut spread = || {
        Some(Spread {
            sum: next()?,
            least: next()?,
            most: next()?,
        })
    };
    let totals = Totals {
        launches,
        bytes,
        nanoseconds: spread()?,
        blocks: spread()?,
    };
    let site = site.parse::<toml::Value>().ok()?.try_into().ok()?;
    Some(Row { site, totals })
}

/// The rows of every process that wrote in `folder`, with those that are alike joined.
pub(crate) fn read_folder(folder: &Path) -> Result<Vec<Row>> {
    let refusal = |path: &Path, cause: &dyn std::fmt::Display| {
        Error::argument(format!("cannot read the profile in {path:?}: {cause}"))
    };
    let mut joined = FxHashMap::<Site, Totals>::default();
    for entry in fs::read_dir(folder).map_err(|cause| refusal(folder, &cause))? {
        let path = entry.map_err(|cause| refusal(folder, &cause))?.path();
        if path.extension().is_none_or(|it| it != EXTENSION) {
            continue;
        }
        let text = fs::read_to_string(&path).map_err(|cause| refusal(&path, &cause))?;
        // A process that is still running, or was killed, may be half way through its last line.
        let whole = &text[..text.rfind('\n').map_or(0, |at| at + 1)];
        let mut lines = whole.trim_start_matches('\u{feff}').lines();
        if lines.next().is_some_and(|heading| heading != HEADING) {
            let cause = "it is damaged, or another release of warpkit wrote it";
            return Err(refusal(&path, &cause));
        }
        for (number, line) in (2..).zip(lines) {
            let damaged = || refusal(&path, &format!("line {number} is damaged"));
            let Row { site, totals } = parse_row(line).ok_or_else(damaged)?;
            let earlier = joined.entry(site).and_modify(|it| it.join(&totals));
            earlier.or_insert(totals);
        }
    }
    let rows = joined
        .into_iter()
        .map(|(site, totals)| Row { site, totals });
    Ok(rows.collect())
}
