//! What a run changed, as JSON and as text.

use super::{rounds::Contest, search::Outcome, space::Setting};
use crate::json::Identity;
use anyhow::{Result, bail};
use serde::Serialize;
use std::fmt;

#[derive(Serialize)]
pub struct Report {
    #[serde(flatten)]
    device: Identity,
    file: String,
    candidates: usize,
    /// Of those, the promising ones that were passed over for spilling registers.
    spilled: usize,
    changes: Vec<Change>,
    failures: Vec<String>,
}

#[derive(Serialize)]
pub struct Change {
    algorithm: &'static str,
    item_bytes: usize,
    from: usize,
    below: Option<usize>,
    knobs: Setting,
    before_us: f64,
    after_us: f64,
}

impl Report {
    pub const HEADING: &str =
        "algorithm        bytes  up to (items)  before (us)   after (us)  knobs";

    pub fn new(device: Identity, file: String) -> Self {
        Self {
            device,
            file,
            candidates: 0,
            spilled: 0,
            changes: Vec::new(),
            failures: Vec::new(),
        }
    }

    pub fn add(&mut self, contest: &Contest, outcome: &Outcome) -> Option<&Change> {
        let (class, subject) = (&contest.class, contest.class.subject);
        self.candidates += contest
            .candidates
            .iter()
            .filter(|&it| *it != contest.holder)
            .count();
        self.spilled += outcome.spilled;
        let named = |failure| format!("{class}: {failure}");
        self.failures.extend(outcome.failures.iter().map(named));
        let winner = outcome.winner.as_ref()?;
        self.changes.push(Change {
            algorithm: subject.algorithm,
            item_bytes: subject.item_bytes,
            from: class.lengths.start,
            below: Some(class.lengths.end).filter(|&end| end < usize::MAX),
            knobs: winner.setting.clone(),
            before_us: winner.microseconds[0],
            after_us: winner.microseconds[1],
        });
        self.changes.last()
    }

    pub fn verdict(&self) -> Result<()> {
        match &self.failures[..] {
            [] => Ok(()),
            all @ [first, ..] => bail!(
                "{} candidates failed and were left out, first {first}",
                all.len()
            ),
        }
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (candidates, spilled, won) = (self.candidates, self.spilled, self.changes.len());
        writeln!(
            f,
            "Of {candidates} candidates, {won} won, and {spilled} were passed over for spilling registers."
        )?;
        write!(
            f,
            "To use the table, set WARPKIT_TUNING to {:?}.",
            self.file
        )
    }
}

impl fmt::Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let longest = (self.below).map_or("any".into(), |below| (below - 1).to_string());
        write!(
            f,
            "{:16} {:5} {longest:>14} {:12.1} {:12.1}  {}",
            self.algorithm, self.item_bytes, self.before_us, self.after_us, self.knobs
        )
    }
}
