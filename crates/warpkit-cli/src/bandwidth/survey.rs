//! What `--sweep` and `--verify` have learnt of the regions, and their verdict.

use super::{pattern::WORD_BYTES, tally::Damage};
use crate::numbers::format_size;
use anyhow::{Result, bail};
use serde::{Serialize, Serializer};
use std::{
    collections::BTreeSet,
    fmt::LowerHex,
    io::{self, Write},
};
use warpkit::SliceMut;

/// A region is slow below this share of the usual rate, in reading or in writing.
pub const SLOW_SHARE: f64 = 0.75;
const MOST_LISTED_WORDS: usize = 100;
/// About how many rows the table has for sound regions.
const TABLE_ROWS: usize = 16;

#[derive(Default, Serialize)]
pub struct Survey {
    /// Before the run took any.
    pub free_bytes: Option<usize>,
    pub region_bytes: usize,
    pub claimed_bytes: usize,
    /// Of those claimed, the ones that the sweep has reached.
    pub regions: Vec<Region>,
    /// Each has been checked in every region.
    pub patterns_checked: usize,
    /// A word counts in each check that finds it wrong.
    pub wrong_words: u64,
    #[serde(serialize_with = "hex")]
    pub wrong_bits: u32,
    pub errors: Vec<Finding>,
    /// Those in which any check found a wrong word.
    pub damaged_regions: BTreeSet<usize>,
    #[serde(skip)]
    first_damage: Option<String>,
}

#[derive(Serialize)]
pub struct Region {
    #[serde(serialize_with = "hex")]
    pub address: usize,
    /// A region with wrong words has no rates.
    pub read_gb_per_s: Option<f64>,
    pub write_gb_per_s: Option<f64>,
    pub slow: bool,
}

#[derive(Serialize)]
pub struct Finding {
    #[serde(serialize_with = "hex")]
    pub address: usize,
    pub region: usize,
    pattern: &'static str,
    #[serde(serialize_with = "hex")]
    expected: u32,
    #[serde(serialize_with = "hex")]
    found: u32,
    #[serde(serialize_with = "hex")]
    pub bits: u32,
}

fn hex<S: Serializer>(number: &impl LowerHex, to: S) -> Result<S::Ok, S::Error> {
    to.collect_str(&format_args!("{number:#010x}"))
}

impl Region {
    pub fn rates(&self) -> Option<[f64; 2]> {
        Some([self.read_gb_per_s?, self.write_gb_per_s?])
    }

    pub fn verdict(&self) -> &'static str {
        match (self.rates(), self.slow) {
            (None, _) => "wrong words",
            (_, true) => "slow",
            _ => "",
        }
    }
}

impl Survey {
    pub fn new(free_bytes: Option<usize>, regions: &[SliceMut<u32>]) -> Self {
        let region_bytes = regions[0].len() * WORD_BYTES;
        Self {
            free_bytes,
            region_bytes,
            claimed_bytes: regions.len() * region_bytes,
            ..Self::default()
        }
    }

    /// Wrong words are noted, and give `None`: the other regions are still worth testing.
    pub fn note<T>(
        &mut self,
        region: usize,
        pattern: &'static str,
        outcome: Result<T>,
    ) -> Result<Option<T>> {
        let damage: Damage = match outcome {
            Ok(value) => return Ok(Some(value)),
            Err(error) => error
                .downcast()
                .map_err(|other| other.context(format!("region {region}")))?,
        };
        self.wrong_words += damage.wrong_words;
        self.damaged_regions.insert(region);
        self.wrong_bits |= damage.bits;
        self.first_damage
            .get_or_insert_with(|| format!("in region {region}, {damage}"));
        for word in damage.samples {
            let (address, bits) = (word.address, word.bits());
            let is_known = self
                .errors
                .iter()
                .any(|it| (it.address, it.bits) == (address, bits));
            if !is_known && self.errors.len() < MOST_LISTED_WORDS {
                let (expected, found) = (word.expected, word.found);
                self.errors.push(Finding {
                    address,
                    region,
                    pattern,
                    expected,
                    found,
                    bits,
                });
            }
        }
        Ok(None)
    }

    /// The upper quartile in reading and in writing, which stands even if most regions are slow.
    pub fn usual_rates(&self) -> Option<[f64; 2]> {
        let quartile = |which: usize| {
            let mut rates = Vec::from_iter(
                self.regions
                    .iter()
                    .filter_map(|it| Some(it.rates()?[which])),
            );
            rates.sort_by(f64::total_cmp);
            rates.get(3 * rates.len() / 4).copied()
        };
        Some([quartile(0)?, quartile(1)?])
    }

    pub fn flag_slow_regions(&mut self) {
        let Some(usual) = self.usual_rates() else {
            return;
        };
        for region in &mut self.regions {
            let is_slow = |rates: [f64; 2]| (0..2).any(|it| rates[it] < SLOW_SHARE * usual[it]);
            region.slow = region.rates().is_some_and(is_slow);
        }
    }

    /// Wrong words count however the run ended. A region is slow only if the run got to its end.
    pub fn verdict(&self, outcome: Result<()>) -> Result<()> {
        if let Some(damage) = &self.first_damage {
            bail!("{damage}");
        }
        outcome?;
        let slow = self.regions.iter().filter(|region| region.slow).count();
        let Some(first) = self.regions.iter().position(|region| region.slow) else {
            return Ok(());
        };
        let (of, offset) = (self.regions.len(), format_size(first * self.region_bytes));
        bail!(
            "slow regions: {slow} of {of}, first region {first}, which starts {offset} into the sweep"
        )
    }

    pub fn coverage(&self) -> String {
        let (count, region) = (
            self.claimed_bytes / self.region_bytes,
            format_size(self.region_bytes),
        );
        let share = self.free_bytes.map_or(String::new(), |free| {
            let share = 100.0 * self.claimed_bytes as f64 / free as f64;
            format!(", {share:.1}% of the free {}", format_size(free))
        });
        format!(
            "{count} x {region} = {}{share}",
            format_size(self.claimed_bytes)
        )
    }

    pub fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        if !self.regions.is_empty() {
            self.write_rates(out)?;
        }
        if !self.errors.is_empty() {
            writeln!(
                out,
                "{:18} {:>6}  {:10}  {:10}  {:10}  pattern",
                "address", "region", "expected", "found", "bits"
            )?;
        }
        for error in &self.errors {
            let words = [error.expected, error.found, error.bits].map(|it| format!("{it:#010x}"));
            let (address, region, words) = (error.address, error.region, words.join("  "));
            writeln!(
                out,
                "{address:<#18x} {region:6}  {words}  {}",
                error.pattern
            )?;
        }
        if !self.regions.is_empty() {
            let slow = self.regions.iter().filter(|region| region.slow).count();
            writeln!(
                out,
                "Regions measured: {}. Slow: {slow}.",
                self.regions.len()
            )?;
        }
        if self.patterns_checked > 0 {
            writeln!(out, "Patterns checked: {}.", self.patterns_checked)?;
        }
        writeln!(out, "Wrong words: {}.", self.wrong_words)
    }

    /// Neighbours with the same verdict share a row, which gives the range of their rates.
    fn write_rates(&self, out: &mut dyn Write) -> io::Result<()> {
        let mut line = |[regions, start, read, write, verdict]: [&str; 5]| {
            let line = format!("{regions:12} {start:>10} {read:>18} {write:>18}  {verdict}");
            writeln!(out, "{}", line.trim_end())
        };
        line(["regions", "from", "read (GB/s)", "write (GB/s)", ""])?;
        let (longest, mut first) = (self.regions.len().div_ceil(TABLE_ROWS), 0);
        let alike = self.regions.chunk_by(|a, b| a.verdict() == b.verdict());
        for row in alike.flat_map(|alike| alike.chunks(longest)) {
            let rates = |which: usize| {
                let rates = || row.iter().filter_map(|region| Some(region.rates()?[which]));
                match rates().reduce(f64::min).zip(rates().reduce(f64::max)) {
                    Some((least, most)) => span(format!("{least:.1}"), format!("{most:.1}")),
                    None => "-".into(),
                }
            };
            let regions = span(first.to_string(), (first + row.len() - 1).to_string());
            line([
                &regions,
                &format_size(first * self.region_bytes),
                &rates(0),
                &rates(1),
                row[0].verdict(),
            ])?;
            first += row.len();
        }
        writeln!(out)
    }
}

fn span(first: String, last: String) -> String {
    if first == last {
        first
    } else {
        format!("{first} to {last}")
    }
}
