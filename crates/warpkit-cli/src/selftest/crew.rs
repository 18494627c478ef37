//! Shares out the trials of a check among worker processes, and watches over them.

use super::{
    cases::Case,
    checks::Trial,
    worker::{Description, Request, Worker},
};
use crate::{interrupt, progress};
use anyhow::{Context, Result};
use std::{
    sync::{
        atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed},
        mpsc::{Sender, channel},
    },
    thread,
    time::{Duration, Instant},
};

/// One check of many cases.
pub struct Phase {
    /// Other trials differ from it in their case and seed.
    pub first: Trial,
    pub cases: Vec<&'static Case>,
    pub rounds: usize,
    /// Passes over the cases go on for this long. The first is always finished.
    pub soak: Duration,
    pub jobs: usize,
    pub has_hog: bool,
}

pub struct Outcome {
    pub trial: Trial,
    pub time: Duration,
    pub failure: Option<String>,
}

pub struct Crew {
    /// They last from phase to phase, with the kernels that they have loaded.
    workers: Vec<Option<Worker>>,
    timeout: Duration,
}

impl Crew {
    /// This process never opens the device, so one job works on a GPU that admits only one process.
    pub fn start(timeout: Duration) -> Result<(Self, Description)> {
        let mut first = Worker::start()?;
        let device = first.ask(&Request::Describe, timeout)?;
        let workers = vec![Some(first)];
        Ok((Self { workers, timeout }, device.expect("it was asked")))
    }

    pub fn run(
        &mut self,
        phase: &Phase,
        report: &mut dyn FnMut(Outcome) -> Result<()>,
    ) -> Result<()> {
        let mut hog = phase.has_hog.then(Worker::start).transpose()?;
        let timeout = self.timeout;
        let mut ask_hog = |request| match &mut hog {
            Some(hog) => {
                (hog.ask(&request, timeout)).context("the process that hogs the GPU has failed")
            }
            None => Ok(None),
        };
        ask_hog(Request::Hog)?;
        self.workers.resize_with(phase.jobs, || None);
        let queue = Queue {
            phase,
            timeout,
            start: Instant::now(),
            next: AtomicUsize::new(0),
            has_failed: phase.cases.iter().map(|_| false.into()).collect(),
        };
        let first_pass = phase.cases.len().saturating_mul(phase.rounds);
        let (bar, mut done) = (progress::bar(100), 0);
        thread::scope(|scope| {
            let (sender, outcomes) = channel();
            for worker in &mut self.workers {
                let (queue, sender) = (&queue, sender.clone());
                scope.spawn(move || queue.work(worker, &sender));
            }
            drop(sender);
            outcomes.into_iter().try_for_each(|outcome| {
                done += 1;
                let share = (done as f64 / first_pass as f64)
                    .min(queue.start.elapsed().div_duration_f64(phase.soak));
                bar.set_position((100.0 * share) as u64);
                bar.set_message(format!("{} {}", outcome.trial.check, outcome.trial.case));
                bar.suspend(|| report(outcome))
            })
        })?;
        if interrupt::check().is_ok() {
            ask_hog(Request::Describe)?;
        }
        Ok(())
    }
}

impl Drop for Crew {
    /// A context takes a while to end, so all end at once.
    fn drop(&mut self) {
        thread::scope(|scope| {
            for worker in self.workers.drain(..) {
                scope.spawn(|| drop(worker));
            }
        });
    }
}

/// A turn is all rounds of one case, since they need the same kernels.
struct Queue<'a> {
    phase: &'a Phase,
    timeout: Duration,
    start: Instant,
    next: AtomicUsize,
    has_failed: Vec<AtomicBool>,
}

impl Queue<'_> {
    fn work(&self, worker: &mut Option<Worker>, outcomes: &Sender<Outcome>) {
        let phase = self.phase;
        while !self.has_failed.iter().all(|it| it.load(Relaxed)) {
            let turn = self.next.fetch_add(1, Relaxed);
            let (pass, index) = (turn / phase.cases.len(), turn % phase.cases.len());
            for round in 0..phase.rounds {
                if pass > 0 && self.start.elapsed() >= phase.soak {
                    return;
                }
                if self.has_failed[index].load(Relaxed) {
                    break;
                }
                let trial = Trial {
                    case: phase.cases[index].name.into(),
                    seed: (phase.first.seed).wrapping_add((pass * phase.rounds + round) as u64),
                    ..phase.first
                };
                let start = Instant::now();
                let result = self.attempt(worker, trial.clone());
                if interrupt::check().is_err() {
                    return;
                }
                self.has_failed[index].fetch_or(result.is_err(), Relaxed);
                let outcome = Outcome {
                    trial,
                    time: start.elapsed(),
                    failure: result.err().map(|error| format!("{error:#}")),
                };
                if outcomes.send(outcome).is_err() {
                    return;
                }
            }
        }
    }

    /// A worker that has failed is not trusted with another trial.
    fn attempt(&self, slot: &mut Option<Worker>, trial: Trial) -> Result<()> {
        let mut worker = slot.take().map_or_else(Worker::start, Ok)?;
        worker.ask(&Request::Run(trial), self.timeout)?;
        *slot = Some(worker);
        Ok(())
    }
}
