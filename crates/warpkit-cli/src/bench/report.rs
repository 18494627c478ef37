//! The results, as JSON and as a table.

use super::{
    cases::{COPY, Case, Measurement},
    saved::{Time, Times},
};
use crate::{VERSION, json::Identity};
use anyhow::{Result, bail};
use serde::Serialize;
use std::io::{self, Write};

#[derive(Serialize)]
pub struct Report {
    #[serde(flatten)]
    device: Identity,
    cases: Vec<Row>,
    failures: Vec<Failure>,
}

#[derive(Serialize)]
pub struct Failure {
    case: &'static str,
    cause: String,
}

#[derive(Serialize)]
pub struct Row {
    case: &'static str,
    us: f64,
    bytes: usize,
    gb_per_s: f64,
    /// Its rate over that of the copy, if the copy was measured.
    share_of_copy: Option<f64>,
}

impl Report {
    pub fn new(device: Identity) -> Self {
        Self {
            device,
            cases: Vec::new(),
            failures: Vec::new(),
        }
    }

    pub fn add(&mut self, case: &Case, Measurement { time, bytes }: Measurement) -> &Row {
        let nanoseconds = time.as_nanos() as f64;
        let gb_per_s = bytes as f64 / nanoseconds;
        let copy_rate = if case.name == COPY.name {
            Some(gb_per_s)
        } else {
            self.cases
                .iter()
                .find(|row| row.case == COPY.name)
                .map(|copy| copy.gb_per_s)
        };
        self.cases.push(Row {
            case: case.name,
            us: nanoseconds / 1e3,
            bytes,
            gb_per_s,
            share_of_copy: copy_rate.map(|copy_rate| gb_per_s / copy_rate),
        });
        &self.cases[self.cases.len() - 1]
    }

    pub fn add_failure(&mut self, case: &Case, error: &anyhow::Error) -> &Failure {
        let (case, cause) = (case.name, format!("{error:#}"));
        self.failures.push_mut(Failure { case, cause })
    }

    pub fn verdict(&self) -> Result<()> {
        match &self.failures[..] {
            [] => Ok(()),
            all @ [Failure { case, cause }, ..] => {
                bail!("{} of the cases failed, first {case}: {cause}", all.len())
            }
        }
    }

    pub fn times(&self) -> Times {
        let time = |row: &Row| Time {
            case: row.case.into(),
            us: row.us,
            bytes: row.bytes,
        };
        Times {
            device: self.device.name.clone(),
            version: VERSION.into(),
            cases: self.cases.iter().map(time).collect(),
        }
    }
}

/// Is written a row at a time, so that a slow device shows progress.
pub struct Table {
    name_width: usize,
}

impl Table {
    pub fn start(out: &mut dyn Write, report: &Report, cases: &[&Case]) -> io::Result<Self> {
        let name_width = cases.iter().map(|case| case.name.len()).max().unwrap_or(0);
        let table = Self { name_width };
        writeln!(out, "warpkit {VERSION} on {}\n", report.device.name)?;
        table.write_line(out, ["case", "time (us)", "GB/s", "of copy"])?;
        Ok(table)
    }

    pub fn write_row(&self, out: &mut dyn Write, row: &Row) -> io::Result<()> {
        let time = format!("{:.*}", if row.us < 2.0 { 2 } else { 1 }, row.us);
        let rate = format!("{:.1}", row.gb_per_s);
        let share = row
            .share_of_copy
            .map_or("-".into(), |share| format!("{:.1}%", 100.0 * share));
        self.write_line(out, [row.case, &time, &rate, &share])
    }

    pub fn write_failure(&self, out: &mut dyn Write, failure: &Failure) -> io::Result<()> {
        let (Failure { case, cause }, width) = (failure, self.name_width);
        writeln!(out, "{case:width$} FAILED: {cause}")
    }

    fn write_line(
        &self,
        out: &mut dyn Write,
        [name, time, rate, share]: [&str; 4],
    ) -> io::Result<()> {
        let width = self.name_width;
        writeln!(out, "{name:width$} {time:>12} {rate:>9} {share:>9}")
    }
}

#[cfg(test)]
mod tests {
    use super::{super::cases::CASES, *};
    use std::time::Duration;

    #[test]
    fn rates_are_compared_with_the_copy() {
        let measurement = |micros, bytes| Measurement {
            time: Duration::from_micros(micros),
            bytes,
        };
        let mut report = Report::new(Identity::of(&warpkit::Device::cpu()));
        assert_eq!(
            report.add(&COPY, measurement(10, 80_000)).share_of_copy,
            Some(1.0)
        );
        let row = report.add(&CASES[0], measurement(2, 4_000));
        assert_eq!(
            (row.us, row.gb_per_s, row.share_of_copy),
            (2.0, 2.0, Some(0.25))
        );
    }
}
