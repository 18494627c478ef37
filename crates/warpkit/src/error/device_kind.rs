//! The name of a device.

use std::fmt;

/// Which device something is on. It prints and parses as `cuda:N`, `cpu` or `simulator`.
///
/// ```
/// use warpkit::{Device, DeviceKind};
///
/// assert_eq!(Device::cpu().kind(), DeviceKind::Cpu);
/// assert_eq!("cuda:1".parse(), Ok(DeviceKind::Cuda(1)));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum DeviceKind {
    /// An NVIDIA GPU, by the driver's number for it.
    Cuda(usize),
    /// The host's cores, running operators natively through rayon.
    Cpu,
    /// The host, running the GPU's kernels with checks for races and stray accesses.
    Simulator,
}

impl fmt::Display for DeviceKind {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Cuda(ordinal) => write!(f, "cuda:{ordinal}"),
            Self::Cpu => f.write_str("cpu"),
            Self::Simulator => f.write_str("simulator"),
        }
    }
}
