//! What has passed and what has failed, as text while it happens or as JSON at the end.

use super::{
    checks::{Check, Trial},
    crew::Outcome,
};
use crate::{
    VERSION,
    common::is_portable,
    interrupt,
    json::{self, Identity},
};
use anyhow::{Result, ensure};
use serde::Serialize;
use std::{collections::BTreeMap, env, io::Write, time::Instant};

#[derive(Serialize)]
pub struct Report<'a, W> {
    #[serde(flatten)]
    device: &'a Identity,
    /// Whether `WARPKIT_PORTABLE` holds it to the instructions of sm_75.
    portable: bool,
    /// The file that `WARPKIT_TUNING` names.
    tuning: Option<String>,
    seed: u64,
    checks: Vec<Summary>,
    failures: Vec<Failure>,
    interrupted: bool,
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
    pub fn start(device: &'a Identity, seed: u64, is_json: bool, out: &'a mut W) -> Result<Self> {
        let mut report = Self {
            device,
            portable: is_portable(),
            tuning: env::var("WARPKIT_TUNING").ok().filter(|it| !it.is_empty()),
            seed,
            checks: Vec::new(),
            failures: Vec::new(),
            interrupted: false,
            is_json,
            out,
            start: Instant::now(),
        };
        let path = if report.portable { ", portable" } else { "" };
        report.print(&format!(
            "warpkit {VERSION} on {}{path}, seed {seed}",
            device.name
        ))?;
        Ok(report)
    }

    fn print(&mut self, line: &str) -> Result<()> {
        if !self.is_json {
            writeln!(self.out, "{line}")?;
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
        let line =
            format!("FAILED {check} of {case}, seed {seed}: {cause}\n  to repeat it: {repeat}");
        self.failures.push(Failure {
            check,
            case,
            seed,
            cause,
            repeat,
        });
        self.print(&line)
    }

    fn command_for(&self, trial: &Trial) -> String {
        let only_if = |is_needed, text| if is_needed { text } else { "" };
        let repeats = format!(" --repeats {}", trial.repeats);
        let table = self
            .tuning
            .as_deref()
            .and_then(|it| shlex::try_quote(it).ok());
        format!(
            "{}{}warpkit selftest --device {} --check {} --only {} --seed {} --rounds 1 --max-items {}{}{}",
            only_if(self.portable, "WARPKIT_PORTABLE=1 "),
            table.map_or(String::new(), |it| format!("WARPKIT_TUNING={it} ")),
            self.device.kind,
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
    pub fn finish(mut self, outcome: Result<()>) -> Result<()> {
        self.interrupted = interrupt::check().is_err();
        let verdict = self.verdict(outcome);
        if !self.is_json {
            return verdict;
        }
        let fields = serde_json::to_value(&self)?;
        json::write(self.out, &fields, verdict)
    }

    fn verdict(&self, outcome: Result<()>) -> Result<()> {
        let failed = self.failures.len();
        ensure!(failed == 0, "{failed} of the trials failed");
        outcome?;
        ensure!(
            self.checks.iter().any(|it| !it.cases.is_empty()),
            "nothing was tested: a call that waits for a length has no graph"
        );
        Ok(())
    }
}
