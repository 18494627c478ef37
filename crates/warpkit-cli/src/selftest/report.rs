//! What has passed and what has failed, as text while it happens or as JSON at the end.

use super::{
    checks::{Check, Trial},
    crew::Outcome,
    worker::Description,
};
use crate::{common::write_json, interrupt};
use anyhow::{Result, anyhow, ensure};
use serde::Serialize;
use std::{collections::BTreeMap, env, io::Write, time::Instant};

#[derive(Serialize)]
pub struct Report<'a, W> {
    device: &'a str,
    /// Whether `WARPKIT_PORTABLE` holds it to the instructions of sm_75.
    portable: bool,
    seed: u64,
    checks: Vec<Summary>,
    failures: Vec<Failure>,
    interrupted: bool,
    #[serde(skip)]
    kind: &'a str,
    #[serde(skip)]
    is_json: bool,
    #[serde(skip)]
    out: &'a mut W,
    #[serde(skip)]
    start: Instant,
}

#[derive(Serialize)]
struct Summary {
    check: Check,
    seconds: f64,
    cases: BTreeMap<String, Tally>,
}

#[derive(Default, Serialize)]
struct Tally {
    passed: usize,
    failed: usize,
    seconds: f64,
}

#[derive(Serialize)]
struct Failure {
    check: Check,
    case: String,
    seed: u64,
    cause: String,
    repeat: String,
}

impl<'a, W: Write> Report<'a, W> {
    pub fn start(
        device: &'a Description,
        seed: u64,
        is_json: bool,
        out: &'a mut W,
    ) -> Result<Self> {
        let mut report = Self {
            device: &device.name,
            portable: env::var_os("WARPKIT_PORTABLE").is_some_and(|it| it == "1"),
            seed,
            checks: Vec::new(),
            failures: Vec::new(),
            interrupted: false,
            kind: &device.kind,
            is_json,
            out,
            start: Instant::now(),
        };
        let path = if report.portable { ", portable" } else { "" };
        report.print(&format!("{}{path}, seed {seed}", device.name))?;
        Ok(report)
    }

    /// A reader that leaves early must not make an unfinished test look like one that has passed.
    fn print(&mut self, line: &str) -> Result<()> {
        if !self.is_json {
            writeln!(self.out, "{line}").map_err(|it| anyhow!("cannot print the report: {it}"))?;
        }
        Ok(())
    }

    pub fn begin(&mut self, check: Check) {
        self.start = Instant::now();
        self.checks.push(Summary {
            check,
            seconds: 0.0,
            cases: BTreeMap::new(),
        });
    }

    pub fn add(&mut self, outcome: Outcome) -> Result<()> {
        let (trial, summary) = (outcome.trial, self.checks.last_mut().expect("it has begun"));
        let tally = summary.cases.entry(trial.case.clone()).or_default();
        tally.seconds += outcome.time.as_secs_f64();
        let Some(cause) = outcome.failure else {
            tally.passed += 1;
            return Ok(());
        };
        tally.failed += 1;
        let repeat = self.command_for(&trial);
        let Trial {
            check, case, seed, ..
        } = trial;
        self.print(&format!(
            "FAILED {check} of {case}, seed {seed}: {cause}\n  to repeat it: {repeat}"
        ))?;
        self.failures.push(Failure {
            check,
            case,
            seed,
            cause,
            repeat,
        });
        Ok(())
    }

    fn command_for(&self, trial: &Trial) -> String {
        let only_if = |is_needed, text| if is_needed { text } else { "" };
        let repeats = format!(" --repeats {}", trial.repeats);
        format!(
            "{}warpkit selftest --device {} --check {} --only {} --seed {} --rounds 1 --max-items {}{}{}",
            only_if(self.portable, "WARPKIT_PORTABLE=1 "),
            self.kind,
            trial.check,
            trial.case,
            trial.seed,
            trial.max_items,
            only_if(
                matches!(trial.check, Check::Graphs | Check::Threads),
                &repeats
            ),
            only_if(!trial.has_guards, " --exact-memory"),
        )
    }

    pub fn end(&mut self) -> Result<()> {
        let summary = self.checks.last_mut().expect("it has begun");
        summary.seconds = self.start.elapsed().as_secs_f64();
        let total = |count: fn(&Tally) -> usize| summary.cases.values().map(count).sum::<usize>();
        let line = format!(
            "{:<7} {:>4} cases {:>7} trials passed {:>4} failed {:>7.1} s",
            summary.check,
            summary.cases.len(),
            total(|it| it.passed),
            total(|it| it.failed),
            summary.seconds
        );
        self.print(&line)
    }

    /// Fails unless some trials have run, and all that were asked for have passed.
    pub fn finish(mut self) -> Result<()> {
        self.interrupted = interrupt::check().is_err();
        let mut json = Vec::new();
        write_json(&mut json, &self)?;
        let printed = match self.is_json {
            true => self.out.write_all(&json),
            false => Ok(()),
        };
        let failed = self.failures.len();
        ensure!(failed == 0, "{failed} of the trials failed");
        interrupt::check()?;
        ensure!(
            self.checks.iter().any(|it| !it.cases.is_empty()),
            "nothing was tested: a call that waits for a length has no graph"
        );
        Ok(printed?)
    }
}
