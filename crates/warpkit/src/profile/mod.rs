//! What each kernel costs and how it fills the GPU, with no privileges and no toolkit.
//!
//! ```
//! use warpkit::{prelude::*, profile::Profiler};
//!
//! let x = Device::auto()?.upload(&[1u32; 1000])?;
//! let profiler = Profiler::start();
//! x.iter().sum()?;
//! let report = profiler.finish();
//!
//! println!("{report}");
//! let kernel = &report.kernels[0];
//! assert_eq!((kernel.call.as_deref(), kernel.launches), (Some("sum"), 1));
//! assert!(kernel.speed_of_light.modelled_bytes >= 4000);
//! # warpkit::Result::<()>::Ok(())
//! ```

mod advice;
mod report;
mod text;

pub use crate::device::profiling::Timing;
pub use report::{KernelReport, LaunchStatistics, Report, SpeedOfLight};

use crate::device::{nvtx, profiling::Listener};
use std::{fmt, marker::PhantomData};

/// Records every kernel that warpkit runs in this process, on any thread, stream or device, until it
/// is dropped. See [the module](self) for an example.
///
/// No result changes, but calls take longer: meanwhile a GPU runs one kernel at a time, and each
/// launch waits for its kernel. A [`Graph`](crate::Graph) is replayed step by step. A capture is
/// never waited for.
#[must_use = "it records only until it is dropped"]
pub struct Profiler(Listener);

impl Profiler {
    /// Starts recording. Several profilers may run at once.
    pub fn start() -> Self {
        Self(Listener::new())
    }

    /// What has run so far.
    pub fn report(&self) -> Report {
        Report::new(self.0.rows()).expect("these kernels were launched, so their shapes are valid")
    }

    /// Stops recording, and gives the [`report`](Self::report).
    pub fn finish(self) -> Report {
        self.report()
    }
}

impl fmt::Debug for Profiler {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Profiler").finish_non_exhaustive()
    }
}

/// An NVTX range of your own, which ends when it is dropped. Tools such as Nsight Systems show it in
/// the domain `warpkit`, around the ranges of the library's calls. With no tool, it does nothing.
///
/// ```
/// use warpkit::{prelude::*, profile::NvtxRange};
///
/// let mut x = Device::auto()?.upload(&[3u32, 1, 2])?;
/// let _range = NvtxRange::new("rank the candidates");
/// x.sort()?;
/// # warpkit::Result::<()>::Ok(())
/// ```
#[derive(Debug)]
#[must_use = "the range ends when this is dropped"]
pub struct NvtxRange {
    /// Each thread has its own stack of ranges.
    on_this_thread: PhantomData<*const ()>,
}

impl NvtxRange {
    /// Starts a range on this thread. Ranges nest, so drop the later ones first.
    #[inline]
    pub fn new(name: &str) -> Self {
        nvtx::attach();
        if nvtx::is_on() {
            nvtx::push(name);
        }
        Self {
            on_this_thread: PhantomData,
        }
    }
}

impl Drop for NvtxRange {
    #[inline]
    fn drop(&mut self) {
        if nvtx::is_on() {
            nvtx::pop();
        }
    }
}
