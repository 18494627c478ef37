//! Finding the driver, and its smallest resources.

use crate::{Error, Result};
use cudarc::driver::sys::{
    self, CUevent, CUgraph, CUresult, CUstream, CUstreamCaptureMode, CUstreamCaptureStatus,
};
use std::{
    ffi::{CStr, c_void},
    ptr,
    sync::OnceLock,
    time::Duration,
};

const LIBRARY: &str = if cfg!(windows) {
    "nvcuda.dll"
} else {
    "libcuda.so.1"
};
/// CUDA 11.4 has every entry point that warpkit calls.
const OLDEST_DRIVER: i32 = 11_040;

type CaptureInfo = unsafe extern "C" fn(
    CUstream,
    *mut CUstreamCaptureStatus,
    *mut u64,
    *mut CUgraph,
    *mut *const c_void,
    *mut usize,
) -> CUresult;
type ElapsedTime = unsafe extern "C" fn(*mut f32, CUevent, CUevent) -> CUresult;

/// The initialised driver.
pub struct Driver {
    pub version: i32,
    // cudarc binds these two under names that depend on the toolkit that it finds at build time.
    pub capture_info: CaptureInfo,
    elapsed_time: ElapsedTime,
    pub(super) launch_ex: Option<super::launch::LaunchEx>,
    pub library: libloading::Library,
}

impl Driver {
    /// Comes before any other call, since cudarc panics where the library is missing.
    pub fn get() -> Result<&'static Self> {
        static DRIVER: OnceLock<Result<Driver>> = OnceLock::new();
        DRIVER
            .get_or_init(Self::load)
            .as_ref()
            .map_err(Error::clone)
    }

    fn load() -> Result<Self> {
        let no_gpu = |cause| Error::NoGpu { cause };
        // SAFETY: loading the driver has no requirements, and the symbols have the types that its header gives.
        unsafe {
            let library = libloading::Library::new(LIBRARY)
                .map_err(|_| no_gpu(format!("the NVIDIA driver's {LIBRARY} cannot be loaded")))?;
            match sys::cuInit(0) {
                CUresult::CUDA_ERROR_NO_DEVICE => {
                    return Err(no_gpu("the driver finds no GPU".into()));
                }
                CUresult::CUDA_ERROR_STUB_LIBRARY => {
                    return Err(no_gpu("the driver is only a stub".into()));
                }
                other => checked("cuInit", other)?,
            }
            let mut version = 0;
            driver!(cuDriverGetVersion(&mut version))?;
            let capture_info = library
                .get("cuStreamGetCaptureInfo_v2")
                .map(|symbol| *symbol);
            let elapsed_time = library.get("cuEventElapsedTime").map(|symbol| *symbol);
            match (version >= OLDEST_DRIVER, capture_info, elapsed_time) {
                (true, Ok(capture_info), Ok(elapsed_time)) => Ok(Self {
                    version,
                    capture_info,
                    elapsed_time,
                    launch_ex: library.get("cuLaunchKernelEx").map(|symbol| *symbol).ok(),
                    library,
                }),
                _ => Err(Error::TooOld {
                    found: format!(
                        "the driver for CUDA {}.{}",
                        version / 1000,
                        version % 1000 / 10
                    ),
                    needed: "CUDA 11.4",
                }),
            }
        }
    }
}

#[inline]
pub fn checked(call: &'static str, result: CUresult) -> Result<()> {
    match result {
        CUresult::CUDA_SUCCESS => Ok(()),
        _ => Err(failure(call, result)),
    }
}

#[cold]
fn failure(call: &'static str, result: CUresult) -> Error {
    let mut text = ptr::null();
    // SAFETY: the driver leaves `text` null, or points it at a static string.
    let cause = unsafe {
        sys::cuGetErrorString(result, &mut text);
        if text.is_null() {
            c"unknown error"
        } else {
            CStr::from_ptr(text)
        }
    };
    Error::Driver {
        call,
        code: result as u32,
        cause: cause.to_string_lossy().into_owned(),
    }
}

/// While it lives, this thread may allocate, compile and wait without spoiling a capture that
/// the caller began in a stricter mode.
pub struct Relaxed(CUstreamCaptureMode);

impl Relaxed {
    pub fn new() -> Self {
        let mut mode = CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_RELAXED;
        // SAFETY: it only swaps a thread's setting.
        unsafe { sys::cuThreadExchangeStreamCaptureMode(&mut mode) };
        Self(mode)
    }
}

impl Drop for Relaxed {
    fn drop(&mut self) {
        // SAFETY: as above.
        unsafe { sys::cuThreadExchangeStreamCaptureMode(&mut self.0) };
    }
}

/// Aligned host memory, with its pages locked. With unified addressing, which every supported GPU has,
/// kernels see it at the same address.
pub fn pinned(bytes: usize) -> Result<*mut u8> {
    let (mut start, _relaxed) = (ptr::null_mut(), Relaxed::new());
    let flags = sys::CU_MEMHOSTALLOC_PORTABLE | sys::CU_MEMHOSTALLOC_DEVICEMAP;
    // SAFETY: the pointer is to a local.
    unsafe { driver!(cuMemHostAlloc(&mut start, bytes, flags)) }?;
    Ok(start.cast())
}

/// A point in a stream. Making one needs the GPU's context to be current.
#[derive(Debug)]
pub struct Event(CUevent);

// SAFETY: the driver's handles may be used from any thread.
unsafe impl Send for Event {}
// SAFETY: as above.
unsafe impl Sync for Event {}

impl Event {
    pub fn new(timed: bool) -> Result<Self> {
        use sys::CUevent_flags::*;
        let (mut event, flags) = (
            ptr::null_mut(),
            if timed {
                CU_EVENT_DEFAULT
            } else {
                CU_EVENT_DISABLE_TIMING
            },
        );
        // SAFETY: the pointer is to a local.
        unsafe { driver!(cuEventCreate(&mut event, flags as u32)) }?;
        Ok(Self(event))
    }

    /// # Safety
    /// `stream` is valid.
    pub unsafe fn record(&self, stream: CUstream) -> Result<()> {
        // SAFETY: both handles are valid.
        unsafe { driver!(cuEventRecord(self.0, stream)) }
    }

    /// Makes the later work of `stream` wait for it.
    ///
    /// # Safety
    /// `stream` is valid.
    pub unsafe fn precede(&self, stream: CUstream) -> Result<()> {
        // SAFETY: both handles are valid.
        unsafe { driver!(cuStreamWaitEvent(stream, self.0, 0)) }
    }

    pub fn wait(&self) -> Result<()> {
        let _relaxed = Relaxed::new();
        // SAFETY: the handle is valid.
        unsafe { driver!(cuEventSynchronize(self.0)) }
    }

    pub fn has_passed(&self) -> bool {
        let _relaxed = Relaxed::new();
        // SAFETY: the handle is valid.
        unsafe { sys::cuEventQuery(self.0) == CUresult::CUDA_SUCCESS }
    }

    /// Both events are timed, and have passed.
    pub fn since(&self, start: &Self) -> Result<Duration> {
        let (mut milliseconds, elapsed_time) = (0.0, Driver::get()?.elapsed_time);
        let _relaxed = Relaxed::new();
        // SAFETY: the handles are valid, and the pointer is to a local.
        checked("cuEventElapsedTime", unsafe {
            elapsed_time(&mut milliseconds, start.0, self.0)
        })?;
        Ok(Duration::from_secs_f64(
            f64::from(milliseconds.max(0.0)) / 1e3,
        ))
    }
}

impl Drop for Event {
    fn drop(&mut self) {
        // SAFETY: the handle is valid, and the driver lets pending waits on it finish.
        unsafe { sys::cuEventDestroy_v2(self.0) };
    }
}
