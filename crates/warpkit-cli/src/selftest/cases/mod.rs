//! The catalogue that every check draws on.
//!
//! A case makes its arrays from a [`Draw`], and binds one call to them. Each instance of an algorithm
//! costs compile time, so each has a few types, and those of `bench` where they fit.

mod collectives;
mod combining;
mod moving;
mod ordering;
mod planted;
mod ranking;
mod segments;
mod serving;

use super::{call::Built, draw::Draw};
use crate::exit::require;
use anyhow::Result;

pub struct Case {
    pub name: &'static str,
    pub build: fn(&mut Draw) -> Built,
    /// Whether the call waits for a length, so that no graph can hold it.
    pub waits: bool,
}

const fn case(name: &'static str, build: fn(&mut Draw) -> Built) -> Case {
    Case {
        name,
        build,
        waits: false,
    }
}

impl Case {
    const fn waiting(self) -> Self {
        Self {
            waits: true,
            ..self
        }
    }
}

/// Those with the longest kernels come first, so that workers finish together.
fn all() -> impl Iterator<Item = &'static Case> {
    let families = [
        serving::CASES,
        ordering::CASES,
        segments::CASES,
        collectives::CASES,
        ranking::CASES,
        moving::CASES,
        combining::CASES,
    ];
    families.into_iter().flatten()
}

pub fn find(name: &str) -> Option<&'static Case> {
    all().chain(planted::CASES).find(|case| case.name == name)
}

/// A planted fault is chosen only by its whole name.
pub fn select(only: &[String]) -> Result<Vec<&'static Case>> {
    let matches = |case: &Case, text: &str| match find(text) {
        Some(named) => named.name == case.name,
        None => case.name.contains(text) && !case.name.starts_with(planted::PREFIX),
    };
    if only.is_empty() {
        return Ok(all().collect());
    }
    let cases = all().chain(planted::CASES);
    let chosen: Vec<_> = (cases.filter(|it| only.iter().any(|text| matches(it, text)))).collect();
    for text in only {
        let is_known = chosen.iter().any(|case| matches(case, text));
        require!(is_known, "no case has {text:?} in its name; see --list");
    }
    Ok(chosen)
}
