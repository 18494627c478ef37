//! Reports as `--json` and the programs in `bench/peers` print them.

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use std::{
    collections::HashSet,
    fs::File,
    io::Read,
    path::{Path, PathBuf},
};

/// A report of every case has under 100 kB.
const LONGEST_FILE: u64 = 4 << 20;
/// From a picosecond to eleven days, which keeps every ratio finite.
const PLAUSIBLE_US: std::ops::RangeInclusive<f64> = 1e-6..=1e12;

#[derive(Deserialize)]
pub struct Times {
    pub device: String,
    #[serde(default)]
    pub version: String,
    pub cases: Vec<Time>,
}

#[derive(Deserialize)]
pub struct Time {
    pub case: String,
    pub us: f64,
    /// A peer does not give them.
    #[serde(default)]
    pub bytes: usize,
}

impl Times {
    pub fn load(path: &Path) -> Result<Self> {
        Self::read(path).with_context(|| format!("cannot read the report {path:?}"))
    }

    fn read(path: &Path) -> Result<Self> {
        let mut bytes = Vec::new();
        File::open(path)?
            .take(LONGEST_FILE + 1)
            .read_to_end(&mut bytes)?;
        ensure!(
            bytes.len() as u64 <= LONGEST_FILE,
            "it is over the limit of 4 MiB"
        );
        let text = str::from_utf8(&bytes).context("it is not UTF-8")?;
        let times: Self = serde_json::from_str(text.trim_start_matches('\u{feff}'))?;
        let mut seen = HashSet::new();
        for Time { case, us, .. } in &times.cases {
            ensure!(
                PLAUSIBLE_US.contains(us),
                "{case:?} has a time of {us:?} us"
            );
            ensure!(seen.insert(case), "{case:?} is in it twice");
        }
        Ok(times)
    }
}

/// The value of `--peer`.
#[derive(Clone)]
pub struct PeerFile {
    name: String,
    pub path: PathBuf,
}

pub struct Peer {
    pub name: String,
    pub times: Times,
}

impl PeerFile {
    pub fn parse(text: &str) -> Result<Self, &'static str> {
        let parts = text
            .split_once('=')
            .filter(|(name, path)| !name.is_empty() && !path.is_empty());
        let (name, path) = parts.ok_or("expected NAME=FILE, such as CUB=cub.json")?;
        Ok(Self {
            name: name.into(),
            path: path.into(),
        })
    }

    /// A ratio to a time from another device means nothing.
    pub fn load(&self, device: &str) -> Result<Peer> {
        let (name, times) = (self.name.clone(), Times::load(&self.path)?);
        ensure!(
            times.device == device,
            "{name} ran on {:?}, but warpkit on {device:?}",
            times.device
        );
        Ok(Peer { name, times })
    }
}
