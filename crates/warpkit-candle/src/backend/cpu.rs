//! Tensors in host memory, on warpkit's CPU device.

use super::{Job, array, into_array, with_items};
use candle_core::{
    CpuStorage, Layout, Result,
    backend::{BackendDevice, BackendStorage},
    cpu_backend::CpuDevice,
};
use warpkit::Device;
use warpkit_dynamic::Output;

pub fn run<const N: usize>(
    job: &Job<N>,
    inputs: &[(&CpuStorage, &Layout)],
) -> Result<[CpuStorage; N]> {
    let (device, len) = (Device::cpu(), job.output_len()?);
    let (stream, failed) = (device.default_stream(), |error| job.failed(error));

    let mut arrays = Vec::new();
    for &(storage, layout) in inputs {
        let dtype = job.tag(storage.dtype())?;
        let items = with_items!(storage, CpuStorage, |it| (it.as_ptr().cast(), it.len()));
        // SAFETY: the storage is borrowed, and the CPU device runs work during the call.
        arrays.push(unsafe { array(stream, items, dtype, layout) }.map_err(failed)?);
    }

    let results = job.outputs.map(|it| CpuDevice.zeros_impl(job.shape, it));
    let mut results = results.into_iter().collect::<Result<Vec<_>>>()?;
    let mut outputs = Vec::new();
    for result in &mut results {
        let dtype = job.tag(result.dtype())?;
        let start = with_items!(result, CpuStorage, |it| it.as_mut_ptr().cast());
        // SAFETY: it has that many items, which nothing else uses until the work is done.
        outputs.push(unsafe { Output::from_raw(stream, start, dtype, len) }.map_err(failed)?);
    }

    let outcome = (job.work)(&arrays, into_array(outputs));
    outcome.and_then(|()| stream.check()).map_err(failed)?;
    Ok(into_array(results))
}
