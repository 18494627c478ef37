//! Which table of policies a device has.

use super::{Device, DeviceKind, Job, Settings, Stream, cuda::CudaStream, lock};
use crate::{
    Error, Result,
    tuning::{Card, Choices, Family, Table},
};
use std::{
    collections::BTreeMap,
    path::PathBuf,
    sync::{Arc, Mutex},
};

const SIMULATED_ARCHITECTURE: usize = 90;
/// A length that only the rules with no end cover.
const LONGEST: usize = usize::MAX - 1;

/// The library's table for the instructions that a stream may use.
pub(super) fn built_in(
    kind: DeviceKind,
    cuda: Option<&CudaStream>,
    settings: &Settings,
) -> Arc<Table> {
    let own = cuda.map_or(SIMULATED_ARCHITECTURE, |it| it.gpu.architecture);
    Table::built_in(match settings {
        _ if settings.portable || kind == DeviceKind::Cpu => 75,
        _ if settings.ampere => own.min(80),
        _ => own,
    })
}

/// The file that `WARPKIT_TUNING` names, and its table. A process reads a sound file once.
pub(super) fn named_by_environment() -> Result<Option<(PathBuf, Arc<Table>)>> {
    static LOADED: Mutex<BTreeMap<PathBuf, Arc<Table>>> = Mutex::new(BTreeMap::new());
    let Some(path) = std::env::var_os("WARPKIT_TUNING").filter(|path| !path.is_empty()) else {
        return Ok(None);
    };
    let (path, mut loaded) = (PathBuf::from(path), lock(&LOADED));
    let table = match loaded.get(&path) {
        Some(table) => table.clone(),
        None => Arc::new(Table::load(&path)?),
    };
    loaded.insert(path.clone(), table.clone());
    Ok(Some((path, table)))
}

impl Device {
    /// A copy of its table of policies, marked as being for this card. The CPU device has none,
    /// which is an error. See [`Table`] for an example.
    pub fn tuning(&self) -> Result<Table> {
        if self.kind() == DeviceKind::Cpu {
            return Err(Error::Invalid {
                cause: "the CPU device has no policies to tune",
            });
        }
        let mut table = Table::clone(&self.stream.0.table);
        table.card = Card {
            name: self.name(),
            architecture: self.architecture(),
        };
        Ok(table)
    }

    /// The same device and memory, with a new default stream whose work follows `table` in place of
    /// this one's. A table for another card is an error: the simulator takes any for sm_90, and the
    /// CPU device any at all. See [`Table`] for an example.
    pub fn with_tuning(&self, table: &Table) -> Result<Self> {
        self.check_card(table).map_err(Error::tuning)?;
        let own = &self.stream;
        let (resource, table) = (own.0.resource.clone(), Arc::new(table.clone()));
        let stream = Stream::new(self.kind(), *own.settings(), resource, Some(table))?;
        Ok(Self { stream })
    }

    /// The error is its cause.
    pub(super) fn check_card(&self, table: &Table) -> Result<(), String> {
        let name = self.stream.cuda().map(|it| it.gpu.name.as_str());
        match self.kind() {
            DeviceKind::Cpu => Ok(()),
            _ => table.check_card(name, self.architecture()),
        }
    }

    fn architecture(&self) -> usize {
        (self.stream.cuda()).map_or(SIMULATED_ARCHITECTURE, |it| it.gpu.architecture)
    }
}

impl Job {
    /// What the table sets for a call on `len` items of `item_bytes`. No rule is for 0 bytes.
    #[inline]
    pub(crate) fn choices(&self, family: Family, item_bytes: usize, len: usize) -> &Choices {
        let tuning = self.tuning();
        if !tuning.follows_rules {
            return &Choices::NONE;
        }
        let is_longest = len.saturating_mul(item_bytes) > tuning.longest_from;
        let len = if is_longest {
            LONGEST
        } else {
            len.min(LONGEST)
        };
        self.stream().0.table.choices(family, item_bytes, len)
    }
}
