//! Holding the contests, and keeping their winners.

use super::{
    compile::Compilers,
    report::Report,
    rounds::{self, Contest},
    search::Search,
};
use crate::{bench::timer::Timer, output_file::OutputFile, progress};
use anyhow::{Context, Result};
use indicatif::ProgressBar;
use std::{io::Write, iter};
use warpkit::{Device, tune::Table};

/// Enough that few cores stand idle while the last ones are compiled.
const BATCH_TASKS: usize = 96;

pub struct Tuner {
    /// It follows no rules.
    pub device: Device,
    pub timer: Timer,
    pub compilers: Compilers,
    pub output: OutputFile,
    pub table: Table,
    pub report: Report,
}

impl Tuner {
    /// It goes in batches, so that a run that is cut short has something to show.
    pub fn run(&mut self, contests: Vec<Contest>, out: &mut dyn Write) -> Result<()> {
        // A file that exists keeps its comments until there is a winner.
        if !self.output.exists() {
            self.output.save(self.table.to_string())?;
        }
        writeln!(out, "Tuning {}\n\n{}", self.device.name(), Report::HEADING)?;
        let bar = progress::bar(rounds::tasks(&contests).len() + contests.len());
        let (mut waiting, mut batch) = (contests.into_iter().peekable(), Vec::new());
        while waiting.peek().is_some() || !batch.is_empty() {
            while rounds::tasks(&batch).len() < BATCH_TASKS
                && let Some(subject) = waiting.peek().map(|it| it.class.subject.key())
            {
                let next = || waiting.next_if(|it| it.class.subject.key() == subject);
                batch.extend(iter::from_fn(next));
            }
            batch = self.hold(&batch, &bar, out)?;
            bar.inc_length((rounds::tasks(&batch).len() + batch.len()) as u64);
        }
        drop(bar);
        Ok(writeln!(out, "\n{}", self.report)?)
    }

    /// Saves each winner at once. Gives the contests that follow from these.
    fn hold(
        &mut self,
        contests: &[Contest],
        bar: &ProgressBar,
        out: &mut dyn Write,
    ) -> Result<Vec<Contest>> {
        (self.compilers).compile(&self.device, &rounds::tasks(contests), bar)?;
        let mut next = Vec::new();
        for contest in contests {
            let (class, subject) = (&contest.class, contest.class.subject);
            bar.set_message(class.to_string());
            let outcome = Search::new(&self.device, &self.timer, class)
                .and_then(|search| search.run(&contest.holder, &contest.candidates))
                .with_context(|| class.to_string())?;
            let holder = (outcome.winner.as_ref()).map_or(&contest.holder, |it| &it.setting);
            next.extend(contest.second(holder.clone(), &outcome.ranking));
            if let Some(change) = self.report.add(contest, &outcome) {
                let (lengths, knobs) = (class.lengths.clone(), holder.knobs());
                (self.table).set(subject.algorithm, subject.item_bytes, lengths, &knobs)?;
                self.output.save(self.table.to_string())?;
                bar.suspend(|| writeln!(out, "{change}"))?;
            }
            bar.inc(1);
        }
        Ok(next)
    }
}
