//! What the CPU device and the simulator share: host memory, and work that runs as it is enqueued.

use super::{Compiled, Region, allocation::Storage, arguments::Use, compiled::Code, lock};
use crate::{Error, Result};
use smallvec::SmallVec;
use std::sync::{
    Mutex, PoisonError, RwLock,
    atomic::{AtomicBool, AtomicU64, Ordering::Relaxed},
};
use warpkit_sim::{Failure, Written};

/// The state of an allocation on the host.
pub(super) struct HostMemory {
    /// Borrows keep calls apart, but not a graph's replay from a call on another thread.
    access: RwLock<()>,
    /// Whether a capture has used it, so that a replay can reach it with no borrow.
    in_graph: AtomicBool,
    /// Only in the simulator.
    written: Option<Written>,
}

impl HostMemory {
    pub fn new(bytes: usize, simulated: bool) -> Self {
        Self {
            access: RwLock::default(),
            in_graph: AtomicBool::new(false),
            written: simulated.then(|| Written::new(bytes)),
        }
    }

    /// Whether a write must lock others out. Native calls that borrows keep apart must not: a rayon
    /// worker may start one while it waits inside another, as with the halves of a buffer.
    fn writes_alone(&self) -> bool {
        self.written.is_some() || self.in_graph.load(Relaxed)
    }
}

impl Region {
    fn host_memory(&self) -> Option<&HostMemory> {
        match &self.owner()?.storage {
            Storage::Host(memory) => Some(memory),
            Storage::Gpu(_) => None,
        }
    }

    /// The simulator's record of its allocation, and its offset there.
    fn written(&self) -> Option<(&Written, usize)> {
        Some((
            self.host_memory()?.written.as_ref()?,
            self.address - self.owner()?.address,
        ))
    }

    pub(super) fn native(self) -> *mut u8 {
        std::ptr::with_exposed_provenance_mut(self.address)
    }

    pub(super) fn mark_in_graph(self) {
        if let Some(memory) = self.host_memory() {
            memory.in_graph.store(true, Relaxed);
        }
    }

    pub(super) fn mark_written(self) {
        if let Some((written, offset)) = self.written() {
            written.mark(offset..offset + self.bytes);
        }
    }
}

/// A stream of the CPU device or the simulator.
#[derive(Debug, Default)]
pub(super) struct HostStream {
    /// The first failure since the last wait or check.
    pub fault: Mutex<Option<Error>>,
    /// Whether the simulator has stopped a kernel at a finding. After a fault, a kernel runs on.
    pub cut_short: AtomicBool,
    launches: AtomicU64,
}

impl HostStream {
    /// Runs `work` while it holds its memory, and keeps a failure for the next wait.
    pub fn execute(&self, uses: &[Use], work: &dyn Fn(&Self) -> Result<()>) {
        // One lock for each allocation, in one order for all threads.
        let held = uses
            .iter()
            .filter_map(|it| Some((it.region.host_memory()?, it.writes)))
            .map(|(memory, writes)| (memory, writes && memory.writes_alone()));
        let mut held: SmallVec<[_; 8]> = held.collect();
        held.sort_unstable_by_key(|(memory, writes)| (std::ptr::from_ref(*memory), !writes));
        held.dedup_by_key(|(memory, _)| std::ptr::from_ref(*memory));
        let _guards: SmallVec<[_; 8]> = (held.iter())
            .map(|(memory, writes)| match writes {
                true => (
                    Some(
                        memory
                            .access
                            .write()
                            .unwrap_or_else(PoisonError::into_inner),
                    ),
                    None,
                ),
                false => (
                    None,
                    Some(memory.access.read().unwrap_or_else(PoisonError::into_inner)),
                ),
            })
            .collect();
        if let Err(failure) = work(self) {
            lock(&self.fault).get_or_insert(failure);
        }
    }

    /// Runs a kernel in the simulator. Call it inside [`Self::execute`], with the same `uses`.
    pub fn simulate(
        &self,
        kernel: &Compiled,
        blocks: u32,
        slots: &[u64],
        uses: &[Use],
        seed: u64,
    ) -> Result<()> {
        let Code::Simulated(code) = &kernel.code else {
            unreachable!("kernels are cached by device");
        };
        let regions: Vec<_> = (uses.iter())
            .map(|Use { region, writes }| warpkit_sim::Region {
                start: region.address,
                len: region.bytes,
                writable: *writes,
                written: region.written(),
            })
            .collect();
        let seed = seed.rotate_left(32) ^ self.launches.fetch_add(1, Relaxed);
        // SAFETY: the regions are borrowed or kept alive, and `execute` holds their locks.
        let outcome = unsafe {
            code.run(&warpkit_sim::Launch {
                blocks,
                slots,
                regions: &regions,
                seed,
            })
        };
        outcome.map_err(|failure| match failure {
            Failure::Fault(fault) => Error::fault(kernel.name, fault.cause, fault.line),
            Failure::Finding(finding) => {
                self.cut_short.store(true, Relaxed);
                Error::fault(kernel.name, finding.cause, finding.line)
            }
        })
    }
}
