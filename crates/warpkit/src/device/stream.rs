//! Streams.

use super::{
    DeviceKind, Job, MemoryResource, Settings, cuda::CudaStream, gate::Gate, graph::Recording,
    host::HostStream, lock, log::Log, nvtx, profiling, workspace::Workspace,
};
use crate::{Device, Error, Result, tuning::Table};
use std::{
    ffi::c_void,
    fmt,
    sync::{
        Arc, Mutex, OnceLock,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
    time::{Duration, Instant},
};

/// A queue of work that runs in order. A clone is the same stream.
///
/// Work goes to the stream of its first buffer, or to the one named by `on`. Uses of one buffer on
/// several streams take effect in the order of the calls. On the CPU device and in the simulator,
/// work runs during the call, and failures still wait for [`wait`](Self::wait) or [`check`](Self::check).
///
/// ```
/// use warpkit::prelude::*;
///
/// let device = Device::auto()?;
/// let stream = device.stream()?;
/// let mut x = device.upload(&[3u32, 1, 2])?;
/// x.on_mut(&stream).sort()?;
/// let least = x.on(&stream).slice(..1).iter().sum()?;
/// stream.wait()?;
/// assert_eq!(least.get()?, 1);
/// # warpkit::Result::<()>::Ok(())
/// ```
#[derive(Clone)]
pub struct Stream(pub(super) Arc<Queue>);

pub(super) struct Queue {
    kind: DeviceKind,
    settings: Settings,
    pub table: Arc<Table>,
    pub backend: Backend,
    /// Absent for the device's default one.
    pub resource: Resource,
    /// Present during [`Stream::capture`].
    pub recording: Mutex<Option<Recording>>,
    pub gate: Arc<Gate>,
    pub workspace: Mutex<Workspace>,
    pub bytes_allocated: AtomicUsize,
    /// Present once a kernel that prints has been launched.
    pub log: OnceLock<Arc<Log>>,
    /// What owns the handle, if it is cudarc's. As the last field, it is dropped last.
    #[cfg(feature = "cudarc")]
    pub cudarc: OnceLock<Arc<cudarc::driver::CudaStream>>,
}

type Resource = Option<Arc<dyn MemoryResource>>;

pub(super) enum Backend {
    Host(HostStream),
    Cuda(CudaStream),
}

impl Stream {
    /// With no `table`, it has the built-in one.
    pub(super) fn new(
        kind: DeviceKind,
        settings: Settings,
        resource: Resource,
        table: Option<Arc<Table>>,
    ) -> Result<Self> {
        let backend = match kind {
            DeviceKind::Cuda(ordinal) => Backend::Cuda(CudaStream::new(ordinal)?),
            _ => Backend::Host(HostStream::default()),
        };
        Ok(Self::over(kind, settings, backend, resource, table))
    }

    pub(super) fn on_host(kind: DeviceKind, settings: Settings) -> Self {
        Self::over(
            kind,
            settings,
            Backend::Host(HostStream::default()),
            None,
            None,
        )
    }

    fn over(
        kind: DeviceKind,
        settings: Settings,
        backend: Backend,
        resource: Resource,
        table: Option<Arc<Table>>,
    ) -> Self {
        nvtx::attach();
        profiling::attach();
        let cuda = match &backend {
            Backend::Cuda(stream) => Some(stream),
            Backend::Host(_) => None,
        };
        let gate = cuda.map_or_else(Arc::default, CudaStream::gate);
        let table = table.unwrap_or_else(|| super::tables::built_in(kind, cuda, &settings));
        let (recording, workspace, bytes_allocated, log) = Default::default();
        Self(Arc::new(Queue {
            kind,
            settings,
            table,
            backend,
            resource,
            recording,
            gate,
            workspace,
            bytes_allocated,
            log,
            #[cfg(feature = "cudarc")]
            cudarc: OnceLock::new(),
        }))
    }

    /// Wraps the caller's own `CUstream`, which may be the default or the per-thread stream.
    /// Work is launched on the calling thread, and joins the caller's graph capture if one is on.
    ///
    /// ```
    /// use warpkit::prelude::*;
    ///
    /// let device = Device::auto()?;
    /// if let Some(handle) = device.default_stream().as_raw() {
    ///     // SAFETY: `device` keeps the stream alive.
    ///     let borrowed = unsafe { Stream::from_raw(&device, handle) }?;
    ///     assert_eq!(device.range(0u32..4).on(&borrowed).sum()?.get()?, 6);
    /// }
    /// # warpkit::Result::<()>::Ok(())
    /// ```
    ///
    /// # Safety
    /// `handle` is a stream that stays valid until this `Stream`, its clones, and the buffers,
    /// scalars and graphs made on it are dropped.
    pub unsafe fn from_raw(device: &Device, handle: *mut c_void) -> Result<Self> {
        let own = device.default_stream();
        let gpu = own
            .cuda()
            .ok_or(Error::Invalid {
                cause: "only a CUDA device has raw streams",
            })?
            .gpu;
        // SAFETY: the caller's promise.
        let stream = unsafe { CudaStream::foreign(gpu, handle) }?;
        Ok(Self::over(
            own.kind(),
            *own.settings(),
            Backend::Cuda(stream),
            own.0.resource.clone(),
            Some(own.0.table.clone()),
        ))
    }

    /// Its `CUstream`, if it is on a GPU.
    pub fn as_raw(&self) -> Option<*mut c_void> {
        self.cuda().map(CudaStream::as_raw)
    }

    /// Its device, with this as the default stream: so `stream.device().zeros(n)` is made here.
    pub fn device(&self) -> Device {
        Device {
            stream: self.clone(),
        }
    }

    /// Blocks until all its work is done, then does as [`check`](Self::check).
    pub fn wait(&self) -> Result<()> {
        Job::new(self, "wait")?.wait()?;
        self.check()
    }

    /// Returns and clears the first failure of the work that has finished. It never blocks.
    ///
    /// If all its work has finished, this also prints what device code has passed to `print!`.
    pub fn check(&self) -> Result<()> {
        self.0.print_log_if_idle();
        let fault = match &self.0.backend {
            Backend::Host(stream) => lock(&stream.fault).take(),
            Backend::Cuda(stream) => stream.take_fault(),
        };
        fault.map_or(Ok(()), Err)
    }

    /// Whether [`check`](Self::check) would return a failure.
    pub(crate) fn has_fault(&self) -> bool {
        match &self.0.backend {
            Backend::Host(stream) => lock(&stream.fault).is_some(),
            Backend::Cuda(stream) => stream.has_fault(),
        }
    }

    /// How long the device takes for what `enqueue` puts on this stream, by CUDA events on a GPU.
    /// It waits for that work.
    ///
    /// ```
    /// use warpkit::prelude::*;
    ///
    /// let device = Device::auto()?;
    /// let mut x = device.zeros::<u32>(1000)?;
    /// let time = device.default_stream().time(|| x.fill(7))?;
    /// assert!(!time.is_zero());
    /// # warpkit::Result::<()>::Ok(())
    /// ```
    pub fn time(&self, enqueue: impl FnOnce() -> Result<()>) -> Result<Duration> {
        Job::new(self, "time")?.refuse_capture()?;
        let time = match self.cuda() {
            Some(stream) => stream.time(enqueue)?,
            None => {
                let start = Instant::now();
                enqueue()?;
                start.elapsed()
            }
        };
        self.check().map(|()| time)
    }

    /// The bytes asked for on this stream so far, and the allocations that its GPU's driver has made.
    #[doc(hidden)]
    pub fn allocation_counts(&self) -> (usize, usize) {
        let by_driver = self
            .cuda()
            .map_or(0, |stream| stream.gpu.driver_allocations());
        (self.0.bytes_allocated.load(Relaxed), by_driver)
    }

    #[inline]
    pub(crate) fn kind(&self) -> DeviceKind {
        self.0.kind
    }

    #[inline]
    pub(crate) fn settings(&self) -> &Settings {
        &self.0.settings
    }

    #[inline]
    pub(super) fn cuda(&self) -> Option<&CudaStream> {
        match &self.0.backend {
            Backend::Cuda(stream) => Some(stream),
            Backend::Host(_) => None,
        }
    }
}

impl fmt::Debug for Stream {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Stream")
            .field("device", &self.kind())
            .finish_non_exhaustive()
    }
}
