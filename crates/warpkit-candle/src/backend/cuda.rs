//! Tensors on a GPU, on their device's stream.

use super::{Job, array, into_array, with_items};
use candle_core::{
    CudaDevice, CudaStorage, Layout, Result,
    backend::{BackendDevice, BackendStorage},
    cuda::{CudaStorageSlice, cudarc::cublas::CudaBlas},
};
use std::{
    cell::RefCell,
    sync::{Arc, Weak},
};
use warpkit::{Device, Stream};
use warpkit_dynamic::Output;

const OWN_BYTES: &str = "a slice has room for its own bytes";

thread_local! {
    /// A wrapper keeps scratch between calls. Each thread has its own, since candle's usual handle
    /// names another stream on each thread, and a shared wrapper would make those take turns.
    ///
    /// The cuBLAS handle stands for the device, since it lives as long as the device or a tensor of
    /// it does. The stream would not do: other threads' wrappers keep it alive.
    static WRAPPERS: RefCell<Vec<(Weak<CudaBlas>, Stream)>> = const { RefCell::new(Vec::new()) };
}

fn stream_of(device: &CudaDevice) -> warpkit::Result<Stream> {
    let owner = Arc::downgrade(&device.cublas_handle());
    WRAPPERS.with_borrow_mut(|wrappers| {
        wrappers.retain(|(known, _)| known.strong_count() > 0);
        if let Some((_, stream)) = wrappers.iter().find(|(known, _)| known.ptr_eq(&owner)) {
            return Ok(stream.clone());
        }
        let theirs = device.cuda_stream();
        let stream = Stream::from_cudarc(&Device::cuda(theirs.context().ordinal())?, &theirs)?;
        wrappers.push((owner, stream.clone()));
        Ok(stream)
    })
}

pub fn run<const N: usize>(
    job: &Job<N>,
    inputs: &[(&CudaStorage, &Layout)],
) -> Result<[CudaStorage; N]> {
    let device = &inputs[0].0.device;
    let stream = stream_of(device).map_err(|error| job.failed(error))?;

    let mut sources = Vec::new();
    for &(storage, layout) in inputs {
        let dtype = job.tag(storage.dtype())?;
        let bytes = with_items!(&storage.slice, CudaStorageSlice, |it| {
            // SAFETY: any number can be read as bytes.
            unsafe { it.transmute::<u8>(it.num_bytes()) }
        });
        sources.push((bytes.expect(OWN_BYTES), dtype, layout));
    }

    job.output_len()?;
    // SAFETY: the job writes all of each output, or they are dropped.
    let results = (job.outputs).map(|it| unsafe { device.alloc_uninit(job.shape, it) });
    let mut results = results.into_iter().collect::<Result<Vec<_>>>()?;
    let mut targets = Vec::new();
    for result in &mut results {
        let dtype = job.tag(result.dtype())?;
        let bytes = with_items!(&mut result.slice, CudaStorageSlice, |it| {
            // SAFETY: any bytes make a number.
            unsafe { it.transmute_mut::<u8>(it.num_bytes()) }
        });
        targets.push((bytes.expect(OWN_BYTES), dtype));
    }

    let outcome = stream.cudarc_scope(|scope| {
        let (mut arrays, mut outputs) = (Vec::new(), Vec::new());
        for (bytes, dtype, layout) in sources {
            let bytes = scope.slice(bytes)?;
            let items = (bytes.as_ptr(), bytes.len() / dtype.size());
            // SAFETY: the scope orders the work of this stream with cudarc's.
            arrays.push(unsafe { array(&stream, items, dtype, layout) }?);
        }
        for (bytes, dtype) in targets {
            outputs.push(Output::from_bytes(scope.slice_mut(bytes)?, dtype)?);
        }
        (job.work)(&arrays, into_array(outputs))
    });
    outcome.map_err(|error| job.failed(error))?;
    Ok(into_array(results))
}
