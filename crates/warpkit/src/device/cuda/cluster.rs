//! Whether a GPU can run a kernel's clusters.
//!
//! cudarc binds none of this when it is built beside a toolkit older than CUDA 11.8.

use super::{
    driver::{Driver, checked},
    gpu::Function,
    launch::LaunchConfig,
};
use crate::{Error, Result};
use cudarc::driver::sys::{CUfunction, CUresult};
use std::ptr;

/// Every GPU that has clusters runs those of this many blocks.
const PORTABLE_BLOCKS: usize = 8;
/// `CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED`.
const ALLOW_LARGER: u32 = 14;
/// `CUDA_ERROR_INVALID_CLUSTER_SIZE`.
const INVALID_SIZE: u32 = 912;

type SetAttribute = unsafe extern "C" fn(CUfunction, u32, i32) -> CUresult;
/// Its result is a number, since an older `CUresult` lacks [`INVALID_SIZE`].
type ActiveClusters = unsafe extern "C" fn(*mut i32, CUfunction, *const LaunchConfig) -> u32;

impl Driver {
    /// Lets `function` run in clusters of `blocks`, for which it was compiled, or names the limit.
    pub(super) fn allow_clusters(&self, function: &Function, blocks: usize) -> Result<()> {
        if blocks <= PORTABLE_BLOCKS {
            return Ok(());
        }
        // SAFETY: the symbol has the type that the driver's header gives, and the handle is valid.
        if let Ok(set_attribute) = unsafe { self.library.get::<SetAttribute>("cuFuncSetAttribute") }
        {
            // SAFETY: as above.
            let result = unsafe { set_attribute(function.handle, ALLOW_LARGER, 1) };
            checked("cuFuncSetAttribute", result)?;
        }
        let Some(fitting) = self.resident_clusters(function, blocks)? else {
            return Error::within(
                "blocks in a cluster, with this driver",
                blocks,
                PORTABLE_BLOCKS,
            );
        };
        match fitting {
            0 => Error::within(
                "blocks in a cluster of this kernel on this GPU",
                blocks,
                PORTABLE_BLOCKS,
            ),
            _ => Ok(()),
        }
    }

    /// How many of the clusters of `function`, which have `blocks`, the GPU runs at once, if this
    /// driver can tell.
    pub(super) fn resident_clusters(
        &self,
        function: &Function,
        blocks: usize,
    ) -> Result<Option<usize>> {
        const CALL: &str = "cuOccupancyMaxActiveClusters";
        // SAFETY: the symbol has the type that the driver's header gives.
        let Ok(active_clusters) = (unsafe { self.library.get::<ActiveClusters>(CALL) }) else {
            return Ok(None);
        };
        let config = LaunchConfig::new(function, blocks as u32, ptr::null_mut());
        let mut fitting = 0;
        // SAFETY: the handle is valid, and the pointers are to locals.
        match unsafe { active_clusters(&mut fitting, function.handle, &config) } {
            0 | INVALID_SIZE => Ok(Some(fitting as usize)),
            code => Err(Error::Driver {
                call: CALL,
                code,
                cause: format!("error {code}"),
            }),
        }
    }
}
