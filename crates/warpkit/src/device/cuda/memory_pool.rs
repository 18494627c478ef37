//! The driver's stream-ordered pool.

use super::{
    driver::Relaxed,
    gpu::Gpu,
    memory::{Location, RESIDENT, unless_full},
    stream::CudaStream,
    users::Users,
};
use crate::{
    Error, Result,
    device::{allocator::Work, lock},
};
use cudarc::driver::sys::{self, CUmemPool_attribute::*, CUmemoryPool, CUstream};
use std::{ptr, sync::Mutex};

/// The first driver that reads [`PoolProperties::most_bytes`]. Older ones want zeros there.
const LIMITING_DRIVER: i32 = 12_020;

/// `CUmemPoolProps`.
#[repr(C)]
struct PoolProperties {
    kind: u32,
    handle_kinds: u32,
    location: Location,
    security: usize,
    most_bytes: usize,
    unused: [u64; 7],
}

const _: () = assert!(size_of::<PoolProperties>() == size_of::<sys::CUmemPoolProps>());

pub(in crate::device) struct MemoryPool {
    handle: CUmemoryPool,
    /// For blocks that several streams have used, and for streams in a capture, where the driver
    /// would make a node of the graph instead.
    aside: CudaStream,
    /// The streams that have freed blocks, which the driver keeps until they get there.
    freeing: Mutex<Users>,
}

// SAFETY: the driver's handles may be used from any thread.
unsafe impl Send for MemoryPool {}
// SAFETY: as above.
unsafe impl Sync for MemoryPool {}

impl MemoryPool {
    pub fn new(gpu: &'static Gpu, budget: usize) -> Result<Self> {
        if !gpu.has_memory_pools {
            let cause = "this GPU's driver has no memory pools: use `Pool` or `Caching`";
            return Err(Error::Invalid { cause });
        }
        let is_limited = gpu.driver.version >= LIMITING_DRIVER && budget < gpu.total_bytes;
        let properties = PoolProperties {
            kind: RESIDENT,
            handle_kinds: 0,
            location: Location::of(gpu.device),
            security: 0,
            most_bytes: if is_limited { budget } else { 0 },
            unused: [0; 7],
        };
        let (aside, _context, _relaxed) = (CudaStream::on(gpu)?, gpu.enter()?, Relaxed::new());
        let mut handle = ptr::null_mut();
        // SAFETY: the pointers are to locals of the driver's layout.
        unsafe { driver!(cuMemPoolCreate(&mut handle, (&raw const properties).cast())) }?;
        let pool = Self {
            handle,
            aside,
            freeing: Mutex::default(),
        };
        // Or else it gives its memory back at every wait.
        let (which, mut all) = (CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, u64::MAX);
        // SAFETY: the pointer is to a local of this attribute's type.
        unsafe { driver!(cuMemPoolSetAttribute(handle, which, (&raw mut all).cast())) }?;
        Ok(pool)
    }

    /// An address for the later work of `stream`, or `None` if there is no room.
    pub fn allocate(&self, bytes: usize, stream: &CudaStream) -> Result<Option<usize>> {
        let (_context, _relaxed) = (self.aside.gpu.enter()?, Relaxed::new());
        let is_captured = stream.callers_graph()?.is_some();
        let on = if is_captured { &self.aside } else { stream };
        let mut address = self.allocate_on(bytes, on.handle)?;
        if address.is_none() {
            self.trim()?;
            address = self.allocate_on(bytes, on.handle)?;
        }
        match is_captured {
            true => on.wait()?,
            false => on.order(&[]).and_then(|()| on.end_step())?,
        }
        Ok(address)
    }

    fn allocate_on(&self, bytes: usize, stream: CUstream) -> Result<Option<usize>> {
        let mut address = 0;
        // SAFETY: the handles are valid, and the pointer is to a local.
        let result = unsafe {
            driver!(cuMemAllocFromPoolAsync(
                &mut address,
                bytes,
                self.handle,
                stream
            ))
        };
        unless_full(result.map(|()| address as usize))
    }

    /// Frees a block after the work of `users`. This fails while one of them is being captured.
    ///
    /// # Safety
    /// This pool gave `address`, and nothing but `users` uses it.
    pub unsafe fn free(&self, address: usize, users: &Users) -> Result<()> {
        let (_context, _relaxed) = (self.aside.gpu.enter()?, Relaxed::new());
        // SAFETY: the caller's promise, and `stream` is valid and comes after all the users.
        let free = |stream| unsafe { driver!(cuMemFreeAsync(address as u64, stream)) };
        if let Some(result) = users.in_only_stream(free) {
            let mut freeing = lock(&self.freeing);
            if freeing.absorb(users) {
                freeing.forget_finished(false);
            }
            return result;
        }
        self.aside.follow(users)?;
        free(self.aside.handle)
    }

    pub fn reserved(&self) -> usize {
        let (mut bytes, _context, _relaxed) = (0u64, self.aside.gpu.enter(), Relaxed::new());
        let which = CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT;
        // SAFETY: the pointer is to a local of this attribute's type.
        unsafe { sys::cuMemPoolGetAttribute(self.handle, which, (&raw mut bytes).cast()) };
        bytes as usize
    }

    pub fn trim(&self) -> Result<()> {
        let (_context, _relaxed) = (self.aside.gpu.enter()?, Relaxed::new());
        let freeing = std::mem::take(&mut *lock(&self.freeing));
        if freeing.finish().is_err() {
            lock(&self.freeing).absorb(&freeing);
        }
        self.aside.wait()?;
        // SAFETY: the handle is valid.
        unsafe { driver!(cuMemPoolTrimTo(self.handle, 0)) }
    }
}

impl Drop for MemoryPool {
    fn drop(&mut self) {
        // Otherwise the driver keeps the memory until it next sees the streams done.
        let (_trimmed, _context, _relaxed) = (self.trim(), self.aside.gpu.enter(), Relaxed::new());
        // SAFETY: the handle is valid, and the driver lets pending frees finish.
        unsafe { sys::cuMemPoolDestroy(self.handle) };
    }
}
