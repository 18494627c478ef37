//! Which candidates each class gets.
//!
//! The first round changes one part of the algorithm at a time. The second joins the changes that
//! helped. All the candidates of a round are known at its start, so they can be compiled together.

use super::{
    compile::Task,
    space::{Class, Setting, grids},
};
use std::collections::BTreeMap;
use warpkit::tune::Table;

/// In the second round, one candidate has the changes that promised each of these, or better.
const HELPFUL: [f64; 2] = [0.995, 0.97];

pub struct Contest {
    pub class: Class,
    pub holder: Setting,
    pub candidates: Vec<Setting>,
    is_first: bool,
}

impl Contest {
    /// The holder is what `table` has for the class.
    pub fn first(class: Class, table: &Table) -> Self {
        let subject = class.subject;
        let knobs = table.get(subject.algorithm, subject.item_bytes, class.measured[0]);
        let holder = Setting::of(knobs);
        let changes = grids(subject).concat();
        let changed = changes.iter().map(|change| holder.with(change));
        let candidates = changed.chain([Setting::default()]).collect();
        Self {
            class,
            holder,
            candidates,
            is_first: true,
        }
    }

    /// The contest that follows a first one, which left `holder` and that `ranking`, best first.
    pub fn second(&self, holder: Setting, ranking: &[(Setting, f64)]) -> Option<Self> {
        let best_of = |grid: Vec<Setting>| {
            ranking.iter().find_map(|(setting, promise)| {
                let change = grid.iter().find(|it| self.holder.with(it) == *setting)?;
                Some((change.clone(), *promise))
            })
        };
        let best = Vec::from_iter(grids(self.class.subject).into_iter().filter_map(best_of));
        let joined = |most: f64| {
            let helpful = best.iter().filter(|it| it.1 <= most);
            helpful.fold(self.holder.clone(), |setting, it| setting.with(&it.0))
        };
        let mut candidates = HELPFUL.map(joined).to_vec();
        candidates.dedup();
        candidates.retain(|it| *it != self.holder && !self.candidates.contains(it));
        (self.is_first && !candidates.is_empty()).then(|| Self {
            class: self.class.clone(),
            holder,
            candidates,
            is_first: false,
        })
    }
}

/// One for each setting of each subject, since classes share most of their kernels.
pub fn tasks(contests: &[Contest]) -> Vec<Task> {
    let mut lengths = BTreeMap::<_, Vec<usize>>::new();
    for Contest {
        class,
        holder,
        candidates,
        ..
    } in contests
    {
        for setting in candidates {
            let key = (class.subject.key(), setting.clone());
            lengths.entry(key).or_default().push(class.measured[0]);
        }
        for setting in [holder.clone(), Setting::default()] {
            let key = (class.subject.key(), setting);
            lengths.entry(key).or_default().extend(class.measured);
        }
    }
    let task = |((subject, setting), lengths)| Task::new(subject, setting, lengths);
    lengths.into_iter().map(task).collect()
}
