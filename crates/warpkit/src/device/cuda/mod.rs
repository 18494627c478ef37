//! The CUDA device, on the driver API alone.

/// Calls the driver, and turns a failure into an error that names the call.
macro_rules! driver {
    ($call:ident($($argument:expr),* $(,)?)) => {
        $crate::device::cuda::driver::checked(stringify!($call), cudarc::driver::sys::$call($($argument),*))
    };
}

mod capture;
mod cluster;
mod driver;
mod gpu;
mod launch;
mod pool;
mod stream;
mod timeline;

pub(super) use capture::{CallerGraph, GraphExec};
pub(super) use gpu::{Entered, Function};
pub(super) use pool::PooledBlock;
pub(super) use stream::CudaStream;
