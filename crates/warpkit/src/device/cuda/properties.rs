//! Asking the driver about a GPU.

use super::{driver::Relaxed, gpu::Gpu};
use crate::{Result, device::Properties};
use cudarc::driver::sys::{CUdevice, CUdevice_attribute, CUdevice_attribute::*};

pub(super) fn attribute(device: CUdevice, which: CUdevice_attribute) -> Result<usize> {
    let mut value = 0;
    // SAFETY: the pointer is to a local.
    unsafe { driver!(cuDeviceGetAttribute(&mut value, which, device)) }?;
    Ok(value as usize)
}

impl Gpu {
    pub fn properties(&self) -> Result<Properties> {
        let (get, version) = (
            |which| attribute(self.device, which),
            self.driver.version as u32,
        );
        Ok(Properties {
            compute_capability: (
                get(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)? as u32,
                get(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)? as u32,
            ),
            cuda_version: (version / 1000, version % 1000 / 10),
            memory_bytes: self.total_bytes,
            memory_hertz: 1000 * get(CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE)? as u64,
            memory_bus_bits: get(CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH)? as u32,
            cache_bytes: get(CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE)?,
            has_watchdog: get(CU_DEVICE_ATTRIBUTE_KERNEL_EXEC_TIMEOUT)? != 0,
        })
    }

    pub fn free_bytes(&self) -> Result<usize> {
        let (mut free, mut total, _context, _relaxed) = (0, 0, self.enter()?, Relaxed::new());
        // SAFETY: the pointers are to locals.
        unsafe { driver!(cuMemGetInfo_v2(&mut free, &mut total)) }?;
        Ok(free)
    }
}
