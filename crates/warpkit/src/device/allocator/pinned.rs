//! Host memory that a GPU copies to and from by itself.

use super::{ALIGN, Block, Budget, Statistics, books::Bins, managed::Managed, place::Place};
use crate::{
    Device, Result, Stream,
    device::{
        Allocation,
        cuda::{PinnedMemory, Users},
        lock,
    },
};
use std::{
    fmt,
    sync::{Arc, Mutex},
};

/// A cache of page-locked host memory, from which [`PinnedBuffer`](crate::PinnedBuffer)s come: see
/// there for an example. Locking pages is slow, so keep it. A clone is the same cache.
#[derive(Clone)]
pub struct Pinned {
    pub(in crate::device) cache: Arc<PinnedCache>,
    stream: Stream,
}

pub(in crate::device) struct PinnedCache {
    bins: Arc<Managed<Bins>>,
    /// Dropped buffers whose copies are still running. The host writes a new buffer at once, so
    /// it must not get one of these.
    copying: Mutex<Vec<Block>>,
}

/// Pinned memory counts against the host's, whichever device reads it.
fn on_host(place: Place) -> Place {
    Place { gpu: None, ..place }
}

impl Pinned {
    /// An empty cache for copies to and from `device`. A fraction is one of the host's memory.
    pub fn new(device: &Device, budget: Budget) -> Result<Self> {
        let place = Place::of(device.default_stream());
        let budget = budget.resolve(on_host(place), ALIGN)?;
        let source = match place.gpu {
            Some(gpu) => Box::new(PinnedMemory(gpu)),
            None => place.source(),
        };
        let cache = PinnedCache {
            bins: Managed::new(place, Bins::new(source), budget),
            copying: Mutex::default(),
        };
        Ok(Self {
            cache: Arc::new(cache),
            stream: device.default_stream().clone(),
        })
    }

    /// How much it holds now. A dropped buffer is live until its copies are done.
    pub fn statistics(&self) -> Statistics {
        self.cache.sweep(have_ended);
        self.cache.bins.statistics()
    }

    /// Unlocks and frees what it keeps for reuse. This may wait for the device.
    pub fn trim(&self) -> Result<()> {
        self.cache.sweep(wait_for);
        self.cache.bins.trim()
    }

    pub(crate) fn stream(&self) -> &Stream {
        &self.stream
    }

    /// Zeroed memory that nothing is using.
    pub(crate) fn allocate(&self, bytes: usize) -> Result<Arc<Allocation>> {
        let bins = &self.cache.bins;
        self.cache.sweep(have_ended);
        let mut block = bins.allocate_for_host(bytes)?;
        if block.is_none() {
            self.cache.sweep(wait_for);
            block = bins.allocate_for_host(bytes)?;
        }
        let block =
            block.ok_or_else(|| on_host(bins.place).out_of_memory(bytes, bins.statistics()))?;
        Ok(Allocation::pinned(block, bytes, self))
    }
}

fn have_ended(users: &Users) -> bool {
    users.have_ended() == Some(true)
}

fn wait_for(users: &Users) -> bool {
    users.wait_for_uses().is_ok()
}

impl PinnedCache {
    /// Takes back a block. If no mark says when its uses end, it waits in the bins for its streams.
    pub fn retire(&self, mut block: Block) {
        match block.users.have_ended() {
            Some(true) => block.forget_users(),
            Some(false) => lock(&self.copying).push(block),
            None => {}
        }
    }

    fn sweep(&self, is_over: fn(&Users) -> bool) {
        self.bins.place.end_loans();
        let mut copying = lock(&self.copying);
        for mut block in copying.extract_if(.., |block| is_over(&block.users)) {
            block.forget_users();
        }
    }
}

impl fmt::Debug for Pinned {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(
            f,
            "Pinned for {}: {}",
            self.stream.kind(),
            self.statistics()
        )
    }
}
