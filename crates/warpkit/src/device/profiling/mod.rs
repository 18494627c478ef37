//! Recording each kernel that runs, for the profilers of this process and for `WARPKIT_PROFILE`.

mod journal;
mod launch;
mod steps;
mod tally;

pub(crate) use journal::read_folder;
pub(super) use launch::{KernelLaunch, Outline, native_bytes, run_native};
pub(super) use steps::GpuStep;
pub use tally::Timing;
pub(crate) use tally::{Hardware, Row, Table, Totals};

use super::lock;
use crate::Result;
use journal::Journal;
use std::sync::{
    Arc, Mutex, Once,
    atomic::{AtomicBool, Ordering::Relaxed},
};
use tally::Sample;

static IS_ON: AtomicBool = AtomicBool::new(false);
static LISTENERS: Mutex<Listeners> = Mutex::new(Listeners {
    tables: Vec::new(),
    journal: None,
});

struct Listeners {
    tables: Vec<Arc<Mutex<Table>>>,
    journal: Option<Journal>,
}

impl Listeners {
    fn announce(&self) {
        IS_ON.store(!self.tables.is_empty() || self.journal.is_some(), Relaxed);
    }
}

/// All that a launch pays while nothing is profiled.
#[inline(always)]
pub(crate) fn is_on() -> bool {
    IS_ON.load(Relaxed)
}

/// Obeys `WARPKIT_PROFILE`. Every stream that is made calls it.
pub(super) fn attach() {
    static ATTACHED: Once = Once::new();
    ATTACHED.call_once(|| {
        let mut listeners = lock(&LISTENERS);
        listeners.journal = Journal::from_environment();
        listeners.announce();
    });
}

/// A table that gets every launch of the process until it is dropped.
pub(crate) struct Listener(Arc<Mutex<Table>>);

impl Listener {
    pub fn new() -> Self {
        let (table, mut listeners) = (Arc::<Mutex<Table>>::default(), lock(&LISTENERS));
        listeners.tables.push(table.clone());
        listeners.announce();
        Self(table)
    }

    pub fn rows(&self) -> Vec<Row> {
        lock(&self.0).rows.clone()
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        let mut listeners = lock(&LISTENERS);
        listeners.tables.retain(|it| !Arc::ptr_eq(it, &self.0));
        listeners.announce();
    }
}

/// Asked for only at the first launch of a row. Native work has none.
type Describe<'a> = &'a dyn Fn() -> Result<Option<Hardware>>;

pub(super) fn record(sample: &Sample, hardware: Describe) -> Result<()> {
    let listeners = &mut *lock(&LISTENERS);
    for table in &listeners.tables {
        lock(table).add(sample, hardware)?;
    }
    if let Some(journal) = &mut listeners.journal
        && let Err(cause) = journal.add(sample, hardware)?
    {
        // The kernel has run, so failing its call would tell the program a lie.
        journal.give_up(&cause);
        listeners.journal = None;
        listeners.announce();
    }
    Ok(())
}
