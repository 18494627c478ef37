//! Rules that change the default policies, by algorithm, item size and length.

use super::{
    Choices, Family,
    knobs::{ALL, Algorithm},
};
use crate::{Error, Result};
use std::{
    ops::{Bound, Range, RangeBounds},
    sync::{Arc, LazyLock},
};

/// With wider items, some values of the knobs would overflow shared memory.
const MOST_ITEM_BYTES: usize = 64;
/// In place of a card's name.
const ANY_CARD: &str = "any";

/// Rules for the policies of one kind of GPU. No table changes a result.
///
/// It prints as its file, which [`load`](Self::load) and `parse` read.
///
/// ```
/// use warpkit::{prelude::*, tune::Table};
///
/// let device = Device::simulator();
/// let mut table = device.tuning()?;
/// table.set("scan", 4, 100.., &[("threads", 128)])?;
/// assert_eq!(table.get("scan", 4, 1000), [("threads", 128)]);
/// assert_eq!(table.to_string().parse::<Table>()?, table);
///
/// let tuned = device.with_tuning(&table)?;
/// let sums = tuned.range(0..1000u32).collect()?.iter().inclusive_sum().collect()?;
/// assert_eq!(sums.to_vec()?[999], 499_500);
///
/// table.clear();
/// assert!(table.get("scan", 4, 1000).is_empty());
/// # warpkit::Result::<()>::Ok(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Table {
    pub(crate) card: Card,
    /// For each algorithm, ordered by item size and length. None overlap, and none is empty.
    pub(super) rules: [Vec<Rule>; ALL.len()],
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Card {
    pub name: String,
    /// 90 for sm_90.
    pub architecture: usize,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Rule {
    pub item_bytes: usize,
    /// An end of `usize::MAX` is no end.
    pub lengths: Range<usize>,
    pub choices: Choices,
}

impl Rule {
    /// The error is its cause.
    pub fn new(
        algorithm: &str,
        item_bytes: usize,
        lengths: Range<usize>,
        knobs: &[(&str, usize)],
    ) -> Result<(Family, Self), String> {
        let found = Algorithm::named(algorithm).ok_or_else(|| {
            let known: Vec<_> = ALL.iter().map(Algorithm::name).collect();
            format!(
                "there is no algorithm {algorithm:?}, only {}",
                known.join(", ")
            )
        })?;
        if !(1..=MOST_ITEM_BYTES).contains(&item_bytes) {
            return Err(format!(
                "item_bytes is {item_bytes}, but must be from 1 to {MOST_ITEM_BYTES}"
            ));
        }
        if lengths.is_empty() {
            let Range { start, end } = lengths;
            return Err(format!("no length is from {start} and below {end}"));
        }
        let mut choices = Choices::NONE;
        for &(name, value) in knobs {
            let names = || found.knobs().iter().map(|it| it.name());
            let at = names().position(|it| it == name).ok_or_else(|| {
                let known = Vec::from_iter(names()).join(", ");
                format!("{algorithm} has no knob {name:?}, only {known}")
            })?;
            let values = found.knobs()[at].values();
            if !values.contains(&value) {
                return Err(format!(
                    "{name} of {algorithm} is {value}, but must be one of {values:?}"
                ));
            }
            choices.0[at] = Some(value as u32);
        }
        let rule = Self {
            item_bytes,
            lengths,
            choices,
        };
        Ok((found.family, rule))
    }

    pub fn order(&self) -> (usize, usize) {
        (self.item_bytes, self.lengths.start)
    }
}

impl Algorithm {
    pub(super) fn named_values(&self, choices: &Choices) -> Vec<(&'static str, usize)> {
        let pairs = self.knobs().iter().zip(choices.0);
        let chosen = pairs.filter_map(|(knob, value)| Some((knob.name(), value? as usize)));
        chosen.collect()
    }
}

impl Table {
    pub(super) fn empty(card: Card) -> Self {
        let rules = Default::default();
        Self { card, rules }
    }

    /// The library's table for the latest architecture that is no later than this one.
    pub(crate) fn built_in(architecture: usize) -> Arc<Self> {
        macro_rules! table {
            ($file:literal) => {{
                static TABLE: LazyLock<Arc<Table>> = LazyLock::new(|| {
                    Arc::new(include_str!($file).parse().expect("the tests load it"))
                });
                Arc::clone(&TABLE)
            }};
        }
        match architecture {
            ..80 => table!("tables/sm_75.toml"),
            80..90 => table!("tables/sm_80.toml"),
            90..100 => table!("tables/sm_90.toml"),
            100.. => table!("tables/sm_100.toml"),
        }
    }

    /// The knobs that are set for a call of `algorithm` on `len` items of `item_bytes`. The others
    /// have their defaults.
    pub fn get(
        &self,
        algorithm: &str,
        item_bytes: usize,
        len: usize,
    ) -> Vec<(&'static str, usize)> {
        Algorithm::named(algorithm).map_or_else(Vec::new, |it| {
            it.named_values(self.choices(it.family, item_bytes, len))
        })
    }

    /// Replaces what is set for these `lengths`, and keeps what is set for others. With no `knobs`,
    /// they go back to the defaults. What a file could not hold is an error.
    pub fn set(
        &mut self,
        algorithm: &str,
        item_bytes: usize,
        lengths: impl RangeBounds<usize>,
        knobs: &[(&str, usize)],
    ) -> Result<()> {
        let (family, new) =
            Rule::new(algorithm, item_bytes, storable(lengths), knobs).map_err(Error::tuning)?;
        let rules = &mut self.rules[family as usize];
        let mut kept = Vec::new();
        for old in rules.drain(..) {
            if old.item_bytes != item_bytes {
                kept.push(old);
                continue;
            }
            let before = old.lengths.start..old.lengths.end.min(new.lengths.start);
            let after = old.lengths.start.max(new.lengths.end)..old.lengths.end;
            kept.extend([before, after].map(|lengths| Rule { lengths, ..old }));
        }
        kept.push(new);
        *rules = tidied(kept);
        Ok(())
    }

    /// Removes every rule, which leaves the defaults.
    pub fn clear(&mut self) {
        self.rules = Default::default();
    }

    #[inline]
    pub(crate) fn choices(&self, family: Family, item_bytes: usize, len: usize) -> &Choices {
        let rules = &self.rules[family as usize];
        let started = rules.partition_point(|it| it.order() <= (item_bytes, len));
        match rules[..started].last() {
            Some(it) if it.item_bytes == item_bytes && len < it.lengths.end => &it.choices,
            _ => &Choices::NONE,
        }
    }

    /// The error is its cause. A card with no name stands for any of its architecture.
    pub(crate) fn check_card(&self, name: Option<&str>, architecture: usize) -> Result<(), String> {
        let Card {
            name: own,
            architecture: own_architecture,
        } = &self.card;
        let is_named = own == ANY_CARD || name.is_none_or(|name| name == own);
        if is_named && *own_architecture == architecture {
            return Ok(());
        }
        Err(format!(
            "it is for another card: {own:?} (sm_{own_architecture}), not {:?} (sm_{architecture})",
            name.unwrap_or("the simulator")
        ))
    }
}

/// Orders rules that do not overlap, drops those that do nothing, and joins equal neighbours.
pub(super) fn tidied(mut rules: Vec<Rule>) -> Vec<Rule> {
    rules.retain(|it| !it.lengths.is_empty() && it.choices != Choices::NONE);
    rules.sort_by_key(Rule::order);
    rules.dedup_by(|next, last| {
        let joins =
            next.order() == (last.item_bytes, last.lengths.end) && next.choices == last.choices;
        if joins {
            last.lengths.end = next.lengths.end;
        }
        joins
    });
    rules
}

/// TOML's integers end at `i64::MAX`, and so do the lengths of anything in memory.
fn storable(lengths: impl RangeBounds<usize>) -> Range<usize> {
    let edge = |at: usize| i64::try_from(at).map_or(usize::MAX, |_| at);
    let start = match lengths.start_bound() {
        Bound::Included(&at) => at,
        Bound::Excluded(at) => at.saturating_add(1),
        Bound::Unbounded => 0,
    };
    let end = match lengths.end_bound() {
        Bound::Included(at) => at.saturating_add(1),
        Bound::Excluded(&at) => at,
        Bound::Unbounded => usize::MAX,
    };
    edge(start)..edge(end)
}
