//! From a policy to the shape of a block, for the items at hand.

use super::columns::Columns;
use crate::{
    Item, Kernel, Launch, Result, Value,
    device::Job,
    tuning::{Choices, Family, TilePolicy},
};

/// Of a multiprocessor, on every supported GPU.
const REGISTERS: usize = 64 << 10;
/// What a thread needs beside its items.
const SPARE_REGISTERS: usize = 16;
/// What the driver keeps of shared memory for each block.
const RESERVED_SHARED: usize = 1 << 10;

/// The bytes that a sort moves for each position.
pub(super) const fn item_bytes<K, C: Columns>() -> usize {
    size_of::<K>() + C::BYTES
}

/// What the table sets for a sort of `len` such keys and values.
pub(super) fn choices<K, C: Columns>(job: &Job, len: usize) -> &Choices {
    let family = match C::BYTES {
        0 => Family::Sort,
        _ => Family::SortPairs,
    };
    job.choices(family, item_bytes::<K, C>(), len)
}

#[derive(Clone, Copy)]
pub(super) struct BlockFit {
    pub threads: usize,
    pub per_thread: usize,
    resident_blocks: usize,
}

impl BlockFit {
    /// `None` if the `shared_bytes` for some threads and items in each are more than a block has.
    pub fn new<K: Item, C: Columns>(
        job: &Job,
        policy: TilePolicy,
        shared_bytes: impl Fn(usize, usize) -> usize,
    ) -> Option<Self> {
        let (threads, bytes) = (policy.threads, item_bytes::<K, C>().max(4));
        let per_thread = match policy.thread_bytes / bytes {
            few @ ..8 => few.max(1),
            // Whole groups of rows.
            many => many / 4 * 4,
        };
        // Each number takes a register, however narrow it is.
        let held = per_thread
            * bytes
                .div_ceil(4)
                .max(K::__FACTS.slots + C::Row::__FACTS.slots);
        let by_registers = REGISTERS / (threads * (held + SPARE_REGISTERS));
        let by_shared = (job.shared_limit() + RESERVED_SHARED)
            / (shared_bytes(threads, per_thread) + RESERVED_SHARED);
        let resident_blocks = policy
            .resident_blocks
            .max(1)
            .min(by_registers)
            .min(by_shared);
        (resident_blocks > 0).then_some(Self {
            threads,
            per_thread,
            resident_blocks,
        })
    }

    pub fn items(self) -> usize {
        self.threads * self.per_thread
    }

    /// Enqueues a kernel whose blocks loop over at most `work` parts, with as many as the GPU holds.
    pub fn launch(self, kernel: Launch<impl Kernel>, work: usize, job: &Job) -> Result<()> {
        self.launch_exactly(
            kernel.starting_early(),
            work.min(self.resident_blocks * job.stream().multiprocessors()),
            job,
        )
    }

    pub fn launch_exactly(
        self,
        kernel: Launch<impl Kernel>,
        blocks: usize,
        job: &Job,
    ) -> Result<()> {
        kernel
            .blocks(blocks)
            .threads(self.threads)
            .resident_blocks(self.resident_blocks)
            .launch_in(job)
    }
}
