//! The streams that calls run on. Each is kept, since it holds scratch and any failure of its work.

use crate::raised;
use pyo3::{exceptions::PyRuntimeError, prelude::*};
use std::{
    cell::OnceCell,
    ptr,
    sync::{Mutex, MutexGuard, PoisonError},
};
use warpkit::{
    Device, DeviceKind, Result, Stream,
    allocator::{Budget, Direct},
};

/// PyTorch has 64 for each GPU, but CuPy may make and drop any number.
const MOST_KEPT: usize = 256;

struct Gpu {
    ordinal: usize,
    device: Device,
    /// The callers' streams by their handles, the last used last.
    borrowed: Vec<(usize, Borrowed)>,
}

/// A stream, and what keeps it alive if it is the caller's. They are dropped in that order.
pub struct Borrowed {
    pub stream: Stream,
    _owner: Option<Py<PyAny>>,
}

static GPUS: Mutex<Vec<Gpu>> = Mutex::new(Vec::new());

fn gpus() -> MutexGuard<'static, Vec<Gpu>> {
    GPUS.lock().unwrap_or_else(PoisonError::into_inner)
}

fn with_gpu<T>(ordinal: usize, work: impl FnOnce(&mut Gpu) -> Result<T>) -> Result<T> {
    let mut gpus = gpus();
    if gpus.iter().all(|gpu| gpu.ordinal != ordinal) {
        let (device, borrowed) = (Device::cuda(ordinal)?, Vec::new());
        gpus.push(Gpu {
            ordinal,
            device,
            borrowed,
        });
    }
    work((gpus.iter_mut().find(|gpu| gpu.ordinal == ordinal)).expect("it was just added"))
}

impl From<Stream> for Borrowed {
    fn from(stream: Stream) -> Self {
        Self {
            stream,
            _owner: None,
        }
    }
}

/// The calling thread's own, so that threads neither wait for each other nor get each other's failures.
pub fn on_host() -> PyResult<Stream> {
    thread_local!(static HOST: OnceCell<Device> = const { OnceCell::new() });
    HOST.with(|known| {
        let device = match known.get() {
            Some(device) => device,
            None => host_device().map(|device| known.get_or_init(|| device))?,
        };
        Ok(device.default_stream().clone())
    })
}

/// Host memory stays on the host, even if `WARPKIT_DEVICE` names a GPU.
fn host_device() -> PyResult<Device> {
    let name = std::env::var("WARPKIT_DEVICE").unwrap_or_default();
    match name.parse() {
        Ok(DeviceKind::Simulator) => Ok(Device::simulator()),
        Err(cause) if !name.is_empty() => Err(PyRuntimeError::new_err(format!(
            "WARPKIT_DEVICE is {name:?}, but {cause}"
        ))),
        _ => Ok(Device::cpu()),
    }
}

/// warpkit's own on a GPU, for a library that names none.
pub fn own(ordinal: usize) -> PyResult<Stream> {
    with_gpu(ordinal, |gpu| Ok(gpu.device.default_stream().clone())).map_err(raised)
}

/// # Safety
/// `handle` is a stream of this GPU, which lasts as long as `owner`, or with none as the process.
pub unsafe fn borrowed(
    ordinal: usize,
    handle: usize,
    owner: Option<&Bound<PyAny>>,
) -> PyResult<Borrowed> {
    let keep = |stream| Borrowed {
        stream,
        _owner: owner.map(|it| it.clone().unbind()),
    };
    // Dropping an owner can run Python, which must not happen under the lock.
    let (stream, _replaced) = with_gpu(ordinal, |gpu| {
        let known = gpu.borrowed.iter().rposition(|it| it.0 == handle);
        let (entry, replaced) = match known {
            Some(at) => (gpu.borrowed.remove(at).1, None),
            None => {
                // SAFETY: the caller's promise, since the owner is kept for as long.
                let stream = unsafe {
                    Stream::from_raw(&gpu.device, ptr::with_exposed_provenance_mut(handle))
                }?;
                let is_full = gpu.borrowed.len() == MOST_KEPT;
                (keep(stream), is_full.then(|| gpu.borrowed.remove(0)))
            }
        };
        let stream = entry.stream.clone();
        gpu.borrowed.push((handle, entry));
        Ok((stream, replaced))
    })
    .map_err(raised)?;
    Ok(keep(stream))
}

/// The stream's device, with memory that the driver frees only once no work can be using it.
pub fn with_lasting_memory(stream: &Stream) -> Result<Device> {
    let device = stream.device();
    device.with_memory(Direct::new(&device, Budget::ALL)?)
}

pub fn trim() -> Result<()> {
    let devices: Vec<_> = gpus().iter().map(|gpu| gpu.device.clone()).collect();
    devices.iter().try_for_each(Device::trim)
}
