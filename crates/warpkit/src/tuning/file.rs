//! A table as TOML. Every later release must read what this one writes.
//!
//! Every key is required and the rules stand between brackets, so a file that is cut short is no table.

use super::{
    Algorithm, Card, Family, Table,
    table::{Rule, tidied},
};
use crate::{Error, Result};
use serde::Deserialize;
use std::{collections::BTreeMap, fmt, fs::File, io::Read, path::Path, str::FromStr};
use toml::{Spanned, Value};

const VERSION: i64 = 1;
/// Room for several thousand rules.
const MOST_BYTES: usize = 1 << 20;

#[derive(Deserialize)]
struct Versioned {
    version: i64,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Stored {
    version: i64,
    card: String,
    architecture: String,
    rules: Spanned<Vec<Spanned<StoredRule>>>,
}

type StoredRule = BTreeMap<String, Value>;

impl Table {
    /// Reads a file. Anything wrong with it is an [`Error::Tuning`] that names it and the cause.
    ///
    /// ```
    /// let failure = warpkit::tune::Table::load("missing.toml").unwrap_err();
    /// assert!(failure.to_string().contains("missing.toml"));
    /// ```
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let (path, mut text) = (path.as_ref(), String::new());
        File::open(path)
            .and_then(|file| file.take(MOST_BYTES as u64 + 1).read_to_string(&mut text))
            .map_err(|failure| failure.to_string())
            .and_then(|_| parse(&text))
            .map_err(|cause| Error::tuning_file(path, cause))
    }
}

impl FromStr for Table {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        parse(text).map_err(Error::tuning)
    }
}

/// The error is its cause.
fn parse(text: &str) -> Result<Table, String> {
    if text.len() > MOST_BYTES {
        return Err(format!("it is over the limit of {MOST_BYTES} bytes"));
    }
    let on_line = |offset: usize, cause: &str| {
        let breaks = text.bytes().take(offset).filter(|&it| it == b'\n');
        format!("line {}: {cause}", breaks.count() + 1)
    };
    let stored = toml::from_str::<Stored>(text);
    // Another version may have any other keys.
    let version = match &stored {
        Ok(stored) => stored.version,
        Err(_) => toml::from_str::<Versioned>(text).map_or(VERSION, |it| it.version),
    };
    if version != VERSION {
        return Err(format!(
            "it has version {version} of the format, and this release of warpkit reads version {VERSION}"
        ));
    }
    let stored = stored.map_err(|failure| {
        let offset = failure.span().map_or(0, |it| it.start);
        let cause = on_line(offset, &failure.message().replace(char::is_control, " "));
        format!("it is damaged or cut short: {cause}")
    })?;
    let list = stored.rules.span();
    if text.get(list.start..).is_none_or(|it| it.starts_with("[[")) {
        let cause =
            "write the rules as `rules = [ ... ]`, whose last bracket shows that none is lost";
        return Err(on_line(list.start, cause));
    }

    let mut table = Table::empty(Card {
        name: stored.card,
        architecture: architecture(&stored.architecture)?,
    });
    let mut rules = Vec::new();
    for stored in stored.rules.get_ref() {
        let offset = stored.span().start;
        let (family, rule) = rule(stored.get_ref()).map_err(|cause| on_line(offset, &cause))?;
        rules.push((family as usize, rule, offset));
    }
    rules.sort_by_key(|(family, rule, _)| (*family, rule.order()));
    for (family, rule, offset) in rules {
        let earlier = &mut table.rules[family];
        if let Some(last) = earlier.last()
            && rule.order() < (last.item_bytes, last.lengths.end)
        {
            return Err(on_line(offset, "another rule covers some of its lengths"));
        }
        earlier.push(rule);
    }
    table.rules = table.rules.map(tidied);
    Ok(table)
}

fn architecture(name: &str) -> Result<usize, String> {
    let number = name.strip_prefix("sm_").and_then(|it| it.parse().ok());
    number.ok_or_else(|| format!("the architecture is {name:?}, but must be like \"sm_90\""))
}

fn rule(stored: &StoredRule) -> Result<(Family, Rule), String> {
    let (mut item_bytes, mut lengths, mut knobs) = (None, 0..usize::MAX, Vec::new());
    for (key, value) in stored.iter().filter(|(key, _)| *key != "algorithm") {
        let number = (value.as_integer().and_then(|it| it.try_into().ok()))
            .ok_or_else(|| format!("{key:?} must be a whole number, from 0 on"))?;
        match key.as_str() {
            "item_bytes" => item_bytes = Some(number),
            "from" => lengths.start = number,
            "below" => lengths.end = number,
            knob => knobs.push((knob, number)),
        }
    }
    let algorithm = stored.get("algorithm").and_then(Value::as_str);
    Rule::new(
        algorithm.ok_or("a rule needs an algorithm, in quotes")?,
        item_bytes.ok_or("a rule needs item_bytes")?,
        lengths,
        &knobs,
    )
}

impl fmt::Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        writeln!(
            f,
            "# Policies for warpkit. Name this file in WARPKIT_TUNING to use them."
        )?;
        writeln!(f, "version = {VERSION}")?;
        writeln!(f, "card = {}", Value::from(self.card.name.as_str()))?;
        writeln!(f, "architecture = \"sm_{}\"", self.card.architecture)?;
        writeln!(f, "rules = [")?;
        for (algorithm, rules) in Algorithm::all().iter().zip(&self.rules) {
            for rule in rules {
                let (name, bytes) = (algorithm.name(), rule.item_bytes);
                write!(f, "  {{ algorithm = \"{name}\", item_bytes = {bytes}")?;
                let from = Some(("from", rule.lengths.start)).filter(|it| it.1 > 0);
                let below = Some(("below", rule.lengths.end)).filter(|it| it.1 < usize::MAX);
                let knobs = algorithm.named_values(&rule.choices);
                for (key, value) in from.into_iter().chain(below).chain(knobs) {
                    write!(f, ", {key} = {value}")?;
                }
                writeln!(f, " }},")?;
            }
        }
        writeln!(f, "]")
    }
}
