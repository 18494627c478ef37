//! Finding the best setting for one class.
//!
//! Each candidate is checked and timed briefly at the longest length. The most promising are timed
//! at both lengths, in turns with the holder, and the best of those must then win again.

use super::{
    space::{Class, Setting},
    trial::{Digest, Trial},
    verdict::Times,
};
use crate::{bench::timer::Timer, interrupt};
use anyhow::{Result, ensure};
use warpkit::Device;

const FINALISTS: usize = 3;
/// The runs whose median counts: to pick finalists, to compare them, and to confirm the winner.
const RUNS: [usize; 3] = [3, 5, 7];
/// A call of this many microseconds varies so little that it gets a third of those.
const STEADY: f64 = 1000.0;
/// A candidate that is this much slower in its first run gets no other.
const HOPELESS: f64 = 1.2;

pub struct Outcome {
    pub winner: Option<Winner>,
    /// The [promise](Times::promise) of each candidate that was timed.
    pub ranking: Vec<(Setting, f64)>,
    pub spilled: usize,
    /// What went wrong with any candidate. The library allows no such setting, unless it has a bug.
    pub failures: Vec<String>,
}

pub struct Winner {
    pub setting: Setting,
    /// Of the holder and of this.
    pub microseconds: [f64; 2],
}

struct Entrant {
    setting: Setting,
    device: Device,
}

pub struct Search<'a> {
    /// It follows no rules.
    device: &'a Device,
    timer: &'a Timer,
    class: &'a Class,
    /// Each with what the defaults give. The first half have the longest length.
    trials: Vec<(Trial, Digest)>,
    failures: Vec<String>,
}

impl<'a> Search<'a> {
    pub fn new(device: &'a Device, timer: &'a Timer, class: &'a Class) -> Result<Self> {
        let mut trials = Vec::new();
        for len in class.measured {
            for workload in class.subject.workloads {
                let mut trial = Trial::new(device, workload, len)?;
                let expected = trial.digest(device)?;
                trials.push((trial, expected));
            }
        }
        Ok(Self {
            device,
            timer,
            class,
            trials,
            failures: Vec::new(),
        })
    }

    pub fn run(mut self, holder: &Setting, candidates: &[Setting]) -> Result<Outcome> {
        let (all, holder) = (self.trials.len(), self.enter(holder)?);
        self.check(&holder, all)?;
        let brief = self.time(&[&holder], all / 2, RUNS[0])?.remove(0);
        let share = if brief.geometric_mean() > STEADY {
            3
        } else {
            1
        };
        let runs = RUNS.map(|it| it.div_ceil(share));

        let others = candidates.iter().filter(|&it| *it != holder.setting);
        let field = self.rank(others, &brief, runs[0])?;
        let (mut finalists, mut spilled) = (vec![&holder], 0);
        for (entrant, _) in field.iter().take_while(|it| it.1 < HOPELESS) {
            if finalists.len() > FINALISTS || !self.passes(entrant, all) {
                continue;
            }
            if self.spills(&entrant.device)? && !self.spills(self.device)? {
                spilled += 1;
            } else {
                finalists.push(entrant);
            }
        }
        Ok(Outcome {
            winner: self.decide(&finalists, [runs[1], runs[2]])?,
            ranking: field.into_iter().map(|it| (it.0.setting, it.1)).collect(),
            spilled,
            failures: self.failures,
        })
    }

    /// Those that give the right output at the longest length, by their promise against `holder`.
    fn rank<'s>(
        &mut self,
        candidates: impl Iterator<Item = &'s Setting>,
        holder: &Times,
        runs: usize,
    ) -> Result<Vec<(Entrant, f64)>> {
        let (mut field, longest) = (Vec::new(), holder.0.len());
        for setting in candidates {
            interrupt::check()?;
            let entrant = self.enter(setting)?;
            if self.passes(&entrant, longest) {
                let mut times = self.time(&[&entrant], longest, 1)?.remove(0);
                if runs > 1 && times.geometric_mean() < HOPELESS * holder.geometric_mean() {
                    times = self.time(&[&entrant], longest, runs)?.remove(0);
                }
                field.push((entrant, times.promise(holder)));
            }
        }
        field.sort_by(|a, b| a.1.total_cmp(&b.1));
        Ok(field)
    }

    /// The first of the `finalists` is the holder.
    fn decide(&self, finalists: &[&Entrant], runs: [usize; 2]) -> Result<Option<Winner>> {
        let times = self.time(finalists, self.trials.len(), runs[0])?;
        let best = (finalists.iter().zip(&times))
            .filter(|it| it.1.beat(&times[0]))
            .min_by(|a, b| a.1.geometric_mean().total_cmp(&b.1.geometric_mean()));
        let Some((best, _)) = best else {
            return Ok(None);
        };
        let again = self.time(&[finalists[0], best], self.trials.len(), runs[1])?;
        Ok(again[1].beat(&again[0]).then(|| Winner {
            setting: best.setting.clone(),
            microseconds: [0, 1].map(|at| again[at].geometric_mean()),
        }))
    }

    fn enter(&self, setting: &Setting) -> Result<Entrant> {
        Ok(Entrant {
            setting: setting.clone(),
            device: setting.open(self.device, self.class.subject)?,
        })
    }

    fn spills(&self, device: &Device) -> Result<bool> {
        let mut trials = self.trials.iter();
        trials.try_fold(false, |spills, it| Ok(spills || it.0.spills(device)?))
    }

    /// As [`check`](Self::check), but it only notes a failure.
    fn passes(&mut self, entrant: &Entrant, count: usize) -> bool {
        let checked = self.check(entrant, count);
        (checked.map_err(|it| self.failures.push(format!("{it:#}")))).is_ok()
    }

    /// On the first `count` trials.
    fn check(&mut self, Entrant { setting, device }: &Entrant, count: usize) -> Result<()> {
        for (trial, expected) in &mut self.trials[..count] {
            let found = (trial.digest(device))
                .map_err(|it| anyhow::Error::new(it).context(format!("with {setting}")))?;
            ensure!(found == *expected, "wrong output with {setting}");
        }
        Ok(())
    }

    /// The median times of each entrant on the first `count` trials. They take turns, so that a
    /// change of clocks meets them all.
    fn time(&self, entrants: &[&Entrant], count: usize, runs: usize) -> Result<Vec<Times>> {
        let mut medians = vec![Times(Vec::new()); entrants.len()];
        for (trial, _) in &self.trials[..count] {
            let mut times = vec![Vec::new(); entrants.len()];
            for _ in 0..runs {
                for (entrant, times) in entrants.iter().zip(&mut times) {
                    times.push(trial.time(self.timer, &entrant.device)?);
                }
            }
            for (times, medians) in times.iter_mut().zip(&mut medians) {
                times.sort();
                medians.0.push(times[runs / 2].as_secs_f64() * 1e6);
            }
        }
        Ok(medians)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tune::{
        samples::Fill,
        subjects::{Subject, on},
        trial::{Operands, Returned},
    };
    use warpkit::prelude::*;

    /// It stands for a library with a bug: with blocks of 512 threads, its last item is wrong.
    fn faulty(on: &Operands) -> Returned {
        let is_wrong = on.device.tuning()?.get("map", 8, on.len) == [("threads", 512)];
        on.output::<u64>(0)
            .slice_mut(on.len - 1..)
            .fill(1 + u64::from(is_wrong))?;
        Ok(Box::new(|| Ok(String::new())))
    }

    #[test]
    fn a_candidate_with_a_wrong_output_is_reported_and_left_out() -> Result<()> {
        const FAULTY: Subject = Subject {
            algorithm: "map",
            item_bytes: 8,
            workloads: &[on::<u64>(faulty, Fill::Uniform)],
            most_bytes: 800,
        };
        let (device, class) = (
            Device::simulator(),
            Class {
                subject: &FAULTY,
                lengths: 0..101,
                measured: [100, 10],
            },
        );
        let candidates = [128, 512].map(|threads| Setting::of([("threads", threads)]));
        let outcome = Search::new(&device, &Timer::new(&device)?, &class)?
            .run(&Setting::default(), &candidates)?;
        assert_eq!(outcome.failures, ["wrong output with threads 512"]);
        assert!(outcome.ranking.iter().map(|it| &it.0).eq(&candidates[..1]));
        Ok(())
    }
}
