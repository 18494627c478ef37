//! What is searched: classes of lengths, and settings of the knobs.

use super::subjects::Subject;
use serde::{Deserialize, Serialize};
use std::{collections::BTreeMap, fmt, ops::Range};
use warpkit::{Device, Result, tune::Knob};

/// The bytes at which the classes end. One more has no end.
const EDGES: [usize; 6] = [1 << 14, 1 << 18, 1 << 20, 1 << 22, 1 << 24, 1 << 26];
const MOST_ITEMS: usize = 1 << 28;
/// The input that the first class needs.
pub const LEAST_BYTES: usize = EDGES[0];

/// Knobs by name. With none, it is the defaults.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Setting(pub BTreeMap<String, usize>);

impl Setting {
    pub fn of(knobs: impl IntoIterator<Item = (&'static str, usize)>) -> Self {
        Self(knobs.into_iter().map(|it| (it.0.into(), it.1)).collect())
    }

    pub fn knobs(&self) -> Vec<(&str, usize)> {
        self.0.iter().map(|it| (it.0.as_str(), *it.1)).collect()
    }

    pub fn with(&self, change: &Self) -> Self {
        let mut changed = self.clone();
        changed.0.extend(change.0.clone());
        changed
    }

    /// A handle of `device` that has this one rule.
    pub fn open(&self, device: &Device, subject: &Subject) -> Result<Device> {
        let mut table = device.tuning()?;
        table.clear();
        table.set(subject.algorithm, subject.item_bytes, .., &self.knobs())?;
        device.with_tuning(&table)
    }
}

impl fmt::Display for Setting {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let knobs = self.0.iter().map(|(name, value)| format!("{name} {value}"));
        match Vec::from_iter(knobs).join(", ") {
            text if text.is_empty() => f.write_str("the defaults"),
            text => f.write_str(&text),
        }
    }
}

/// For each part of the algorithm, every combination of the values of its knobs.
pub fn grids(subject: &Subject) -> Vec<Vec<Setting>> {
    let extend = |grid: Vec<Setting>, knob: &Knob| {
        let values = || {
            knob.values()
                .iter()
                .map(|&it| Setting::of([(knob.name(), it)]))
        };
        let all = grid
            .iter()
            .flat_map(|it| values().map(|value| it.with(&value)));
        all.collect()
    };
    let parts = (subject.algorithm().knobs()).chunk_by(|a, b| a.part() == b.part());
    let grid = |knobs: &[Knob]| knobs.iter().fold(vec![Setting::default()], extend);
    parts.map(grid).collect()
}

/// What one rule is for.
#[derive(Clone)]
pub struct Class {
    pub subject: &'static Subject,
    pub lengths: Range<usize>,
    /// The two that are measured: the longest, and one near the shortest.
    pub measured: [usize; 2],
}

impl Class {
    /// Those that can be measured with no more than `most_bytes` of input.
    pub fn all(subject: &'static Subject, most_bytes: usize) -> Vec<Self> {
        let item_bytes = subject.item_bytes;
        let (mut classes, mut start) = (Vec::new(), 0);
        for edge in EDGES.into_iter().filter(|&edge| edge <= most_bytes) {
            let longest = edge / item_bytes;
            classes.push(Self {
                subject,
                lengths: start..longest + 1,
                measured: [longest, (start * 3 / 2).max(longest / 8).min(longest)],
            });
            start = longest + 1;
        }
        let longest = (most_bytes.min(subject.most_bytes) / item_bytes).min(MOST_ITEMS);
        if classes.len() == EDGES.len() && longest > start * 3 / 2 {
            classes.push(Self {
                subject,
                lengths: start..usize::MAX,
                measured: [longest, start * 3 / 2],
            });
        }
        classes
    }
}

impl fmt::Display for Class {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.subject.named(self.measured[0]))
    }
}
