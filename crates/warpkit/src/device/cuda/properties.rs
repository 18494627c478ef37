//! Asking the driver about a GPU.

use super::{
    driver::{Driver, Relaxed},
    gpu::Gpu,
};
use crate::{Error, Result, device::Properties, occupancy::Architecture};
use cudarc::driver::sys::{CUdevice, CUdevice_attribute, CUdevice_attribute::*};
use std::ffi::CStr;
use warpkit_ir::WARP;

pub(super) fn attribute(device: CUdevice, which: CUdevice_attribute) -> Result<usize> {
    let mut value = 0;
    // SAFETY: the pointer is to a local.
    unsafe { driver!(cuDeviceGetAttribute(&mut value, which, device)) }?;
    Ok(value as usize)
}

pub(super) fn name(device: CUdevice) -> Result<String> {
    let mut name = [0u8; 256];
    let (start, room) = (name.as_mut_ptr().cast(), name.len() as i32 - 1);
    // SAFETY: the pointer is to a local of the size given.
    unsafe { driver!(cuDeviceGetName(start, room, device)) }?;
    let name = CStr::from_bytes_until_nul(&name).unwrap_or_default();
    Ok(name.to_string_lossy().into_owned())
}

pub(in crate::device) fn all_properties() -> Result<Vec<Properties>> {
    let (driver, mut count) = (Driver::get()?, 0);
    // SAFETY: the pointer is to a local.
    unsafe { driver!(cuDeviceGetCount(&mut count)) }?;
    if count == 0 {
        let cause = "the driver finds no GPU".into();
        return Err(Error::NoGpu { cause });
    }
    let of_ordinal = |ordinal| {
        let mut device = 0;
        // SAFETY: the pointer is to a local.
        unsafe { driver!(cuDeviceGet(&mut device, ordinal)) }?;
        properties(driver, device)
    };
    (0..count).map(of_ordinal).collect()
}

fn properties(driver: &Driver, device: CUdevice) -> Result<Properties> {
    let (get, version) = (|which| attribute(device, which), driver.version as u32);
    let (architecture, mut memory_bytes) = (architecture(device)?, 0);
    // SAFETY: the pointer is to a local.
    unsafe { driver!(cuDeviceTotalMem_v2(&mut memory_bytes, device)) }?;
    Ok(Properties {
        name: name(device)?,
        pci_address: format!(
            "{:04X}:{:02X}:{:02X}.0",
            get(CU_DEVICE_ATTRIBUTE_PCI_DOMAIN_ID)?,
            get(CU_DEVICE_ATTRIBUTE_PCI_BUS_ID)?,
            get(CU_DEVICE_ATTRIBUTE_PCI_DEVICE_ID)?
        ),
        compute_capability: architecture.compute_capability,
        cuda_version: (version / 1000, version % 1000 / 10),
        memory_bytes,
        memory_hertz: 1000 * get(CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE)? as u64,
        memory_bus_bits: get(CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH)? as u32,
        cache_bytes: get(CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE)?,
        has_watchdog: get(CU_DEVICE_ATTRIBUTE_KERNEL_EXEC_TIMEOUT)? != 0,
        has_ecc: get(CU_DEVICE_ATTRIBUTE_ECC_ENABLED)? != 0,
        copy_engines: get(CU_DEVICE_ATTRIBUTE_ASYNC_ENGINE_COUNT)?,
        multiprocessors: get(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)?,
        multiprocessor_hertz: 1000 * get(CU_DEVICE_ATTRIBUTE_CLOCK_RATE)? as u64,
        architecture,
    })
}

/// The driver's own figures, so that a GPU newer than the occupancy model's table has them too.
fn architecture(device: CUdevice) -> Result<Architecture> {
    let get = |which| attribute(device, which);
    Ok(Architecture {
        compute_capability: (
            get(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)? as u32,
            get(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)? as u32,
        ),
        warps: get(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR)? / WARP,
        blocks: get(CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR)?,
        registers: get(CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR)?,
        block_registers: get(CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK)?,
        shared_bytes: get(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR)?,
        block_shared_bytes: get(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN)?
            .max(get(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK)?),
        reserved_shared_bytes: get(CU_DEVICE_ATTRIBUTE_RESERVED_SHARED_MEMORY_PER_BLOCK)?,
    })
}

impl Gpu {
    pub fn properties(&self) -> Result<Properties> {
        properties(self.driver, self.device)
    }

    pub fn free_bytes(&self) -> Result<usize> {
        let (mut free, mut total, _context, _relaxed) = (0, 0, self.enter()?, Relaxed::new());
        // SAFETY: the pointers are to locals.
        unsafe { driver!(cuMemGetInfo_v2(&mut free, &mut total)) }?;
        Ok(free)
    }
}
