//! The driver's two calls that launch a kernel.
//!
//! cudarc does not bind the newer one when it is built beside a toolkit older than CUDA 11.8.

use super::{
    driver::{Driver, checked},
    gpu::Function,
};
use crate::Result;
use cudarc::driver::sys::{CUfunction, CUresult, CUstream};
use std::{ffi::c_void, ptr};

/// `CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION`.
const START_EARLY: u32 = 6;
/// The first driver that can record that in a graph: CUDA 12.3.
const EARLY_IN_GRAPHS: i32 = 12_030;

/// `CUlaunchConfig`.
#[repr(C)]
pub(super) struct LaunchConfig {
    grid: [u32; 3],
    block: [u32; 3],
    shared_bytes: u32,
    stream: CUstream,
    attributes: *const LaunchAttribute,
    attribute_count: u32,
}

/// `CUlaunchAttribute`.
#[repr(C)]
struct LaunchAttribute {
    id: u32,
    value: [u64; 8],
}

/// `cuLaunchKernelEx`.
pub(super) type LaunchEx = unsafe extern "C" fn(
    *const LaunchConfig,
    CUfunction,
    *mut *mut c_void,
    *mut *mut c_void,
) -> CUresult;

impl LaunchConfig {
    pub(super) fn new(function: &Function, blocks: u32, stream: CUstream) -> Self {
        Self {
            grid: [blocks, 1, 1],
            block: [function.threads, 1, 1],
            shared_bytes: function.shared_bytes,
            stream,
            attributes: ptr::null(),
            attribute_count: 0,
        }
    }
}

impl Driver {
    /// # Safety
    /// The kernel was traced for these slots.
    #[inline]
    pub(super) unsafe fn launch(
        &self,
        function: &Function,
        (blocks, slots): (u32, &[u64]),
        stream: CUstream,
        is_captured: bool,
    ) -> Result<()> {
        let mut parameters = [slots.as_ptr().cast_mut().cast::<c_void>()];
        let (parameters, extra) = (parameters.as_mut_ptr(), ptr::null_mut());
        let &Function {
            handle,
            threads,
            shared_bytes,
            starts_early,
        } = function;
        let starts_early = starts_early && (!is_captured || self.version >= EARLY_IN_GRAPHS);
        // SAFETY: the caller's promise; and the driver copies all that it is given before it returns.
        unsafe {
            let Some(launch_ex) = self.launch_ex.filter(|_| starts_early) else {
                return driver!(cuLaunchKernel(
                    handle,
                    blocks,
                    1,
                    1,
                    threads,
                    1,
                    1,
                    shared_bytes,
                    stream,
                    parameters,
                    extra
                ));
            };
            let early = LaunchAttribute {
                id: START_EARLY,
                value: [1, 0, 0, 0, 0, 0, 0, 0],
            };
            let config = LaunchConfig {
                attributes: &early,
                attribute_count: 1,
                ..LaunchConfig::new(function, blocks, stream)
            };
            checked(
                "cuLaunchKernelEx",
                launch_ex(&config, handle, parameters, extra),
            )
        }
    }
}
