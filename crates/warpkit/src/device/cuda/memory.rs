//! Memory from the driver: separate pieces, pages behind reserved addresses, and pinned host memory.

use super::{
    driver::{Relaxed, checked, pinned},
    gpu::Gpu,
};
use crate::{
    Error, Result,
    device::allocator::{Pages, Source},
};
use cudarc::driver::sys::{self, CUdevice, CUresult};
use std::{ptr, sync::atomic::Ordering::Relaxed as Unordered};

/// Asking how much is free takes a while, but less than mapping this much in vain.
const WORTH_CHECKING: usize = 64 << 20;

/// `CUmemLocation`. cudarc's form of it, and so of all that holds one, changes with the toolkit.
#[derive(Clone, Copy)]
#[repr(C)]
pub(super) struct Location {
    kind: u32,
    device: CUdevice,
}

impl Location {
    pub fn of(device: CUdevice) -> Self {
        let kind = sys::CUmemLocationType::CU_MEM_LOCATION_TYPE_DEVICE as u32;
        Self { kind, device }
    }
}

pub(super) const RESIDENT: u32 = sys::CUmemAllocationType::CU_MEM_ALLOCATION_TYPE_PINNED as u32;

/// `CUmemAllocationProp`.
#[repr(C)]
struct PageProperties {
    kind: u32,
    handle_kinds: u32,
    location: Location,
    unused: [u64; 2],
}

/// `CUmemAccessDesc`.
#[repr(C)]
struct Access {
    location: Location,
    flags: u32,
}

const _: () = assert!(size_of::<PageProperties>() == size_of::<sys::CUmemAllocationProp>());
const _: () = assert!(size_of::<Access>() == size_of::<sys::CUmemAccessDesc>());

impl PageProperties {
    fn on(device: CUdevice) -> Self {
        Self {
            kind: RESIDENT,
            handle_kinds: 0,
            location: Location::of(device),
            unused: [0; 2],
        }
    }
}

/// The size of the pages that `device` maps.
pub(super) fn page_bytes(device: CUdevice) -> Result<usize> {
    let (mut page, properties) = (0, PageProperties::on(device));
    let which = sys::CUmemAllocationGranularity_flags::CU_MEM_ALLOC_GRANULARITY_RECOMMENDED;
    // SAFETY: the pointers are to locals of the driver's layout.
    unsafe {
        driver!(cuMemGetAllocationGranularity(
            &mut page,
            (&raw const properties).cast(),
            which
        ))
    }?;
    Ok(page)
}

/// `None` for a lack of memory, which is no failure of the driver.
pub(super) fn unless_full<T>(result: Result<T>) -> Result<Option<T>> {
    const FULL: u32 = CUresult::CUDA_ERROR_OUT_OF_MEMORY as u32;
    match result {
        Err(Error::Driver { code: FULL, .. }) => Ok(None),
        other => other.map(Some),
    }
}

impl Gpu {
    pub fn driver_allocations(&self) -> usize {
        self.driver_allocations.load(Unordered)
    }
}

/// `cuMemAlloc`.
pub(in crate::device) struct DeviceMemory(pub &'static Gpu);

impl Source for DeviceMemory {
    fn allocate(&self, bytes: usize) -> Result<Option<usize>> {
        let (mut address, _context, _relaxed) = (0, self.0.enter()?, Relaxed::new());
        self.0.driver_allocations.fetch_add(1, Unordered);
        // SAFETY: the pointer is to a local.
        let result = checked("cuMemAlloc", unsafe {
            sys::cuMemAlloc_v2(&mut address, bytes)
        });
        unless_full(result.map(|()| address as usize))
    }

    unsafe fn free(&self, address: usize, _: usize) {
        let (_context, _relaxed) = (self.0.enter(), Relaxed::new());
        // SAFETY: the caller's promise.
        unsafe { sys::cuMemFree_v2(address as u64) };
    }
}

/// `cuMemHostAlloc`.
pub(in crate::device) struct PinnedMemory(pub &'static Gpu);

impl Source for PinnedMemory {
    fn allocate(&self, bytes: usize) -> Result<Option<usize>> {
        let _context = self.0.enter()?;
        self.0.driver_allocations.fetch_add(1, Unordered);
        unless_full(pinned(bytes).map(|start| start.expose_provenance()))
    }

    unsafe fn free(&self, address: usize, _: usize) {
        let (_context, _relaxed) = (self.0.enter(), Relaxed::new());
        // SAFETY: the caller's promise.
        unsafe { sys::cuMemFreeHost(ptr::with_exposed_provenance_mut(address)) };
    }
}

/// The driver unmaps only what was mapped as one, so each page is an allocation of its own.
pub(in crate::device) struct DevicePages {
    gpu: &'static Gpu,
    reservations: Vec<(u64, usize)>,
    mapped: usize,
}

impl DevicePages {
    pub fn new(gpu: &'static Gpu) -> Self {
        Self {
            gpu,
            reservations: Vec::new(),
            mapped: 0,
        }
    }

    fn map_page(&mut self, address: usize, page: usize) -> Result<()> {
        let (mut memory, properties) = (0, PageProperties::on(self.gpu.device));
        // SAFETY: the pointers are to locals of the driver's layout, and the addresses are reserved
        // and unmapped. Released memory lasts until it is unmapped.
        unsafe {
            driver!(cuMemCreate(
                &mut memory,
                page,
                (&raw const properties).cast(),
                0
            ))?;
            let mapped = driver!(cuMemMap(address as u64, page, 0, memory, 0));
            sys::cuMemRelease(memory);
            mapped.inspect(|()| self.mapped += page)
        }
    }

    fn allow_access(&self, address: usize, bytes: usize) -> Result<()> {
        let access = Access {
            location: Location::of(self.gpu.device),
            flags: sys::CUmemAccess_flags::CU_MEM_ACCESS_FLAGS_PROT_READWRITE as u32,
        };
        // SAFETY: the range is mapped, and the pointer is to a local of the driver's layout.
        unsafe {
            driver!(cuMemSetAccess(
                address as u64,
                bytes,
                (&raw const access).cast(),
                1
            ))
        }
    }
}

impl Pages for DevicePages {
    fn reserve(&mut self, bytes: usize, page: usize) -> Result<Option<usize>> {
        let (mut start, _context, _relaxed) = (0, self.gpu.enter()?, Relaxed::new());
        // SAFETY: the pointer is to a local.
        let reserved =
            unless_full(unsafe { driver!(cuMemAddressReserve(&mut start, bytes, page, 0, 0)) })?;
        self.reservations.extend(reserved.map(|()| (start, bytes)));
        Ok(reserved.map(|()| start as usize))
    }

    fn map(&mut self, address: usize, bytes: usize, page: usize) -> Result<bool> {
        let (_context, _relaxed, before) = (self.gpu.enter()?, Relaxed::new(), self.mapped);
        if bytes >= WORTH_CHECKING && bytes > self.gpu.free_bytes()? {
            return Ok(false);
        }
        self.gpu.driver_allocations.fetch_add(1, Unordered);
        let result = (address..address + bytes)
            .step_by(page)
            .try_for_each(|address| self.map_page(address, page))
            .and_then(|()| self.allow_access(address, bytes));
        if result.is_err() {
            // SAFETY: these pages were mapped just now.
            unsafe { self.unmap(address, self.mapped - before, page) };
        }
        Ok(unless_full(result)?.is_some())
    }

    unsafe fn unmap(&mut self, address: usize, bytes: usize, page: usize) {
        let (_context, _relaxed) = (self.gpu.enter(), Relaxed::new());
        for address in (address..address + bytes).step_by(page) {
            // SAFETY: the caller's promise.
            unsafe { sys::cuMemUnmap(address as u64, page) };
        }
        self.mapped -= bytes;
    }
}

impl Drop for DevicePages {
    fn drop(&mut self) {
        let (_context, _relaxed) = (self.gpu.enter(), Relaxed::new());
        // Pages are left if their stream was being captured, and so could not be waited for.
        for &(start, bytes) in self.reservations.iter().filter(|_| self.mapped == 0) {
            // SAFETY: the driver reserved this range, and nothing is mapped in it.
            unsafe { sys::cuMemAddressFree(start, bytes) };
        }
    }
}
