//! Keeps freed GPU memory for reuse, so that a warm call takes nothing from the driver.

use super::{
    driver::{Relaxed, checked},
    gpu::Gpu,
    timeline::{Timeline, Users},
};
use crate::{
    Error, Result,
    device::{Allocation, lock},
};
use cudarc::driver::sys::{self, CUresult};
use std::{
    collections::BTreeMap,
    sync::{Arc, Mutex},
};

#[derive(Default)]
pub struct Pool {
    /// Addresses by their size, each with the work that may still touch it.
    free: BTreeMap<usize, Vec<(usize, Users)>>,
    driver_allocations: usize,
}

/// Memory that goes back to the pool when dropped, busy or not.
#[derive(Debug)]
pub(in crate::device) struct PooledBlock {
    gpu: &'static Gpu,
    address: usize,
    size: usize,
    pub(super) users: Mutex<Users>,
}

impl Drop for PooledBlock {
    /// Makes no driver call, since it may run in the driver's own callback.
    fn drop(&mut self) {
        let users = std::mem::take(&mut *lock(&self.users));
        lock(&self.gpu.pool)
            .free
            .entry(self.size)
            .or_default()
            .push((self.address, users));
    }
}

/// Rounds up by at most 1/64, so that near sizes share blocks.
fn size_class(bytes: usize) -> usize {
    let step = (1 << bytes.max(1).ilog2() >> 6).max(Allocation::ALIGN);
    bytes
        .max(1)
        .checked_next_multiple_of(step)
        .unwrap_or(usize::MAX)
}

impl Gpu {
    /// A block of at least `bytes` for use on `timeline`, and its address. The context is current.
    pub(super) fn allocate(
        &'static self,
        bytes: usize,
        timeline: &Arc<Timeline>,
    ) -> Result<(PooledBlock, usize)> {
        let wanted = size_class(bytes);
        let reused = lock(&self.pool)
            .free
            .range_mut(wanted..=wanted.saturating_add(wanted / 4))
            .find_map(|(&size, blocks)| {
                let at = blocks
                    .iter()
                    .rposition(|(_, users)| users.would_not_delay(timeline))?;
                Some((size, blocks.swap_remove(at)))
            });
        let (size, (address, users)) = match reused {
            Some(block) => block,
            None => {
                let (size, address) = self.allocate_anew(wanted, bytes)?;
                (size, (address, Users::default()))
            }
        };
        Ok((
            PooledBlock {
                gpu: self,
                address,
                size,
                users: Mutex::new(users),
            },
            address,
        ))
    }

    /// Near the end of memory, it empties the pool and then asks for no more than is needed.
    #[cold]
    fn allocate_anew(&self, wanted: usize, needed: usize) -> Result<(usize, usize)> {
        let (mut address, mut free, mut total, _relaxed) = (0, 0, 0, Relaxed::new());
        // The driver takes a size near 2^64 for a bad argument, and not for too much.
        for size in [wanted, needed.max(1)]
            .into_iter()
            .filter(|&size| size < 1 << 48)
        {
            // SAFETY: the pointer is to a local.
            match unsafe { sys::cuMemAlloc_v2(&mut address, size) } {
                CUresult::CUDA_ERROR_OUT_OF_MEMORY => self.trim()?,
                result => {
                    checked("cuMemAlloc", result)?;
                    lock(&self.pool).driver_allocations += 1;
                    return Ok((size, address as usize));
                }
            }
        }
        // SAFETY: the pointers are to locals.
        unsafe { driver!(cuMemGetInfo_v2(&mut free, &mut total)) }?;
        Err(Error::OutOfMemory {
            requested: needed,
            free,
        })
    }

    /// Frees each pooled block once its work is done.
    pub fn trim(&self) -> Result<()> {
        let (_context, _relaxed) = (self.enter()?, Relaxed::new());
        let all = std::mem::take(&mut lock(&self.pool).free);
        for (size, blocks) in all {
            for (address, users) in blocks {
                // SAFETY: the driver gave this address, and nothing uses it after the wait.
                let freed = users
                    .wait()
                    .and_then(|()| unsafe { driver!(cuMemFree_v2(address as u64)) });
                // Such as one whose stream the caller is capturing.
                if freed.is_err() {
                    lock(&self.pool)
                        .free
                        .entry(size)
                        .or_default()
                        .push((address, users));
                }
            }
        }
        Ok(())
    }

    pub fn driver_allocations(&self) -> usize {
        lock(&self.pool).driver_allocations
    }
}
