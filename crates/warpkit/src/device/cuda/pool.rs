//! Keeps freed GPU memory for reuse, so that a warm call takes nothing from the driver.

use super::{
    driver::{Relaxed, checked},
    gpu::Gpu,
    timeline::{Timeline, Users, Waiter},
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
    /// By size.
    free: BTreeMap<usize, Vec<FreeBlock>>,
    driver_allocations: usize,
}

struct FreeBlock {
    address: usize,
    size: usize,
    /// The address of the timeline that last asked for it.
    asked_by: usize,
    /// The work that may still touch it.
    users: Users,
}

impl Pool {
    #[inline]
    fn take(&mut self, wanted: usize, suits: impl Fn(&FreeBlock) -> bool) -> Option<FreeBlock> {
        let mut near = self
            .free
            .range_mut(wanted..=wanted.saturating_add(wanted / 4));
        near.find_map(|(_, blocks)| Some(blocks.swap_remove(blocks.iter().rposition(&suits)?)))
    }

    #[inline]
    fn put(&mut self, block: FreeBlock) {
        self.free.entry(block.size).or_default().push(block);
    }
}

/// Memory that goes back to the pool when dropped, busy or not.
#[derive(Debug)]
pub(in crate::device) struct PooledBlock {
    gpu: &'static Gpu,
    address: usize,
    size: usize,
    asked_by: usize,
    pub(super) users: Mutex<Users>,
}

impl Drop for PooledBlock {
    /// Makes no driver call, since it may run in the driver's own callback.
    fn drop(&mut self) {
        let users = std::mem::take(&mut *lock(&self.users));
        lock(&self.gpu.pool).put(FreeBlock {
            address: self.address,
            size: self.size,
            asked_by: self.asked_by,
            users,
        });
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
    /// `waiter` is that stream, unless it is being captured.
    pub(super) fn allocate(
        &'static self,
        bytes: usize,
        timeline: &Arc<Timeline>,
        waiter: Option<Waiter>,
    ) -> Result<(PooledBlock, usize)> {
        let (wanted, asked_by) = (size_class(bytes), Arc::as_ptr(timeline).addr());
        let ready = lock(&self.pool).take(wanted, |it| it.users.would_not_delay(timeline));
        let (size, address, users) = match ready.or_else(|| self.reclaim(wanted, asked_by, waiter?))
        {
            Some(block) => (block.size, block.address, block.users),
            None => {
                let (size, address) = self.allocate_anew(wanted, bytes)?;
                (size, address, Users::default())
            }
        };
        let users = Mutex::new(users);
        Ok((
            PooledBlock {
                gpu: self,
                address,
                size,
                asked_by,
                users,
            },
            address,
        ))
    }

    /// Takes back a block that this stream handed to another, and waits for that one. Otherwise a
    /// producer would take new memory for every buffer that it passes on.
    #[cold]
    fn reclaim(&self, wanted: usize, me: usize, waiter: Waiter) -> Option<FreeBlock> {
        let mut block = lock(&self.pool).take(wanted, |it| it.asked_by == me)?;
        if !block.users.any_lost() && block.users.wait(waiter).is_ok() {
            return Some(block);
        }
        // So that it does not hide the others next time.
        block.asked_by = 0;
        lock(&self.pool).put(block);
        None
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
        for block in all.into_values().flatten() {
            // SAFETY: the driver gave this address, and nothing uses it after the wait.
            let free = |()| unsafe { driver!(cuMemFree_v2(block.address as u64)) };
            // Such as one whose stream the caller is capturing.
            if block.users.wait(Waiter::Host).and_then(free).is_err() {
                lock(&self.pool).put(block);
            }
        }
        Ok(())
    }

    pub fn driver_allocations(&self) -> usize {
        lock(&self.pool).driver_allocations
    }
}
