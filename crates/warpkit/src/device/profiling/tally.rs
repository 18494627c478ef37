//! Totals of launches that are alike, so that memory grows with the kernels and not with the launches.

use super::{Describe, Outline};
use crate::{
    DeviceKind, Result,
    occupancy::{Architecture, Shape},
};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use std::time::Duration;

/// What a kernel's duration and bytes stand for. See [`Profiler`](crate::profile::Profiler) for an example.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Timing {
    /// Timed on a GPU.
    Whole,
    /// Timed on a GPU, and over too soon to have touched all the memory that it was given. So is a
    /// kernel that finds no work, or that looks up a few items of a large table.
    Partial,
    /// Not timed, since it is in a graph of the caller's own, or in one with the caller's own work.
    Untimed,
    /// Timed on the host, where it ran in the simulator. That says nothing of a GPU's time.
    Simulated,
    /// Timed on the host, where it ran natively on the CPU device.
    Native,
}

/// One launch.
pub(in crate::device) struct Sample {
    pub name: &'static str,
    pub call: &'static str,
    pub device: DeviceKind,
    pub outline: Option<&'static Outline>,
    pub timing: Timing,
    pub time: Duration,
    pub blocks: u64,
    pub bytes: u64,
}

/// What the launches of a row have in common, and which is known at no cost.
#[derive(PartialEq, Eq, Hash)]
struct Key {
    call: &'static str,
    device: DeviceKind,
    class: Class,
}

/// The same in every process of one program.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Class {
    /// Tells apart the kernels of one name.
    code: i64,
    /// Sizes are alike up to a factor of two.
    blocks_log2: u32,
    bytes_log2: u32,
    pub timing: Timing,
}

/// A kernel as one GPU runs it.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Hardware {
    /// With no blocks.
    pub shape: Shape,
    pub local_bytes: usize,
    pub architecture: Architecture,
    pub multiprocessors: usize,
    /// Zero in the simulator.
    pub peak_bytes_per_second: u64,
    pub cache_bytes: usize,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Site {
    pub name: String,
    pub call: String,
    pub source: Option<String>,
    pub device: String,
    pub class: Class,
    pub hardware: Option<Hardware>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Totals {
    pub launches: u64,
    pub bytes: u64,
    pub nanoseconds: Spread,
    pub blocks: Spread,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Spread {
    pub sum: u64,
    pub least: u64,
    pub most: u64,
}

impl Spread {
    fn of(value: u64) -> Self {
        Self {
            sum: value,
            least: value,
            most: value,
        }
    }

    fn join(&mut self, other: Self) {
        self.sum = self.sum.saturating_add(other.sum);
        self.least = self.least.min(other.least);
        self.most = self.most.max(other.most);
    }
}

impl Totals {
    pub fn join(&mut self, other: &Self) {
        self.launches = self.launches.saturating_add(other.launches);
        self.bytes = self.bytes.saturating_add(other.bytes);
        self.nanoseconds.join(other.nanoseconds);
        self.blocks.join(other.blocks);
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Row {
    pub site: Site,
    pub totals: Totals,
}

#[derive(Default)]
pub(crate) struct Table {
    positions: FxHashMap<Key, usize>,
    pub(super) rows: Vec<Row>,
}

impl Table {
    /// Gives the position of the row that it went to.
    pub(super) fn add(&mut self, sample: &Sample, hardware: Describe) -> Result<usize> {
        let class = Class {
            code: sample.outline.map_or(0, |it| it.identity.cast_signed()),
            blocks_log2: sample.blocks.max(1).ilog2(),
            bytes_log2: sample.bytes.max(1).ilog2(),
            timing: sample.timing,
        };
        let key = Key {
            call: sample.call,
            device: sample.device,
            class,
        };
        let totals = Totals {
            launches: 1,
            bytes: sample.bytes,
            nanoseconds: Spread::of(sample.time.as_nanos() as u64),
            blocks: Spread::of(sample.blocks),
        };
        if let Some(&position) = self.positions.get(&key) {
            self.rows[position].totals.join(&totals);
            return Ok(position);
        }
        let source = sample.outline.and_then(|it| it.source);
        let site = Site {
            name: sample.name.into(),
            call: sample.call.into(),
            source: source.map(|it| format!("{}:{}", it.file(), it.line())),
            device: sample.device.to_string(),
            class,
            hardware: hardware()?,
        };
        self.positions.insert(key, self.rows.len());
        self.rows.push(Row { site, totals });
        Ok(self.rows.len() - 1)
    }
}
