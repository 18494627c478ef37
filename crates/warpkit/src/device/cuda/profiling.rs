//! Profiling a launch on a GPU.

use super::{driver::Relaxed, gpu::Function, stopwatch::Stopwatch, stream::CudaStream};
use crate::{
    DeviceKind, Result,
    device::{
        Properties,
        compiled::Code,
        lock,
        profiling::{self, Hardware, KernelLaunch, Timing},
    },
    occupancy::Shape,
};
use cudarc::driver::sys::CUfunction_attribute::{self, *};
use std::time::Duration;

/// No L2 cache is this many times as fast as the memory behind it.
const CACHE_SPEEDUP: f64 = 6.0;
/// A thread is launched with at least this many, as Nsight Compute shows, however few it uses.
const LEAST_REGISTERS: usize = 16;

impl CudaStream {
    /// Runs `launch` with no other profiled kernel on this GPU, waits for it, and records it.
    pub fn launch_profiled(&self, device: DeviceKind, launch: &KernelLaunch) -> Result<()> {
        let alone = Function {
            starts_early: false,
            ..*function_of(launch)
        };
        let mut kept = lock(&self.gpu.stopwatch);
        let stopwatch = match &mut *kept {
            Some(stopwatch) => stopwatch,
            none => none.insert(Stopwatch::new(self)?),
        };
        let grid = (launch.blocks, launch.slots);
        // SAFETY: the kernel was traced for these slots.
        let enqueue = || unsafe { self.gpu.driver.launch(&alone, grid, self.handle, false) };
        let (time, bytes) = (stopwatch.time(self, &enqueue)?, launch.bytes());
        let timing = match time < least_time(&stopwatch.properties, bytes) {
            true => Timing::Partial,
            false => Timing::Whole,
        };
        let sample = launch.sample(device, timing, time, bytes);
        profiling::record(&sample, &|| self.hardware(launch).map(Some))
    }

    /// Records a launch that runs in a graph which warpkit cannot take apart.
    pub fn record_untimed(&self, device: DeviceKind, launch: &KernelLaunch) -> Result<()> {
        let sample = launch.sample(device, Timing::Untimed, Duration::ZERO, launch.bytes());
        profiling::record(&sample, &|| self.hardware(launch).map(Some))
    }

    fn hardware(&self, launch: &KernelLaunch) -> Result<Hardware> {
        let (function, _relaxed) = (function_of(launch), Relaxed::new());
        let (properties, shape) = (self.gpu.properties()?, launch.kernel.outline.shape);
        let resident_clusters = match shape.cluster_blocks {
            1 => None,
            blocks => self.gpu.driver.resident_clusters(function, blocks)?,
        };
        Ok(Hardware {
            shape: Shape {
                registers: attribute(function, CU_FUNC_ATTRIBUTE_NUM_REGS)?.max(LEAST_REGISTERS),
                resident_clusters,
                ..shape
            },
            local_bytes: attribute(function, CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES)?,
            architecture: properties.architecture,
            multiprocessors: properties.multiprocessors,
            peak_bytes_per_second: properties.peak_bytes_per_second(),
            cache_bytes: properties.cache_bytes,
        })
    }
}

fn function_of(launch: &KernelLaunch) -> &'static Function {
    match &launch.kernel.code {
        Code::Gpu(function) => function,
        Code::Simulated(_) => unreachable!("kernels are cached by device"),
    }
}

fn attribute(function: &Function, which: CUfunction_attribute) -> Result<usize> {
    let mut value = 0;
    // SAFETY: the handle is valid, and the pointer is to a local.
    unsafe { driver!(cuFuncGetAttribute(&mut value, which, function.handle)) }?;
    Ok(value as usize)
}

/// No kernel moves `bytes` in less, even if the cache holds all that it can of them.
fn least_time(gpu: &Properties, bytes: u64) -> Duration {
    let from_memory = bytes.saturating_sub(gpu.cache_bytes as u64) as f64;
    let at_peak = from_memory.max(bytes as f64 / CACHE_SPEEDUP);
    Duration::try_from_secs_f64(at_peak / gpu.peak_bytes_per_second() as f64).unwrap_or_default()
}
