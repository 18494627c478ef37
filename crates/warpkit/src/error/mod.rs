//! The one error type, and the plain facts that it carries.

mod device_kind;
mod statistics;

pub use device_kind::DeviceKind;
pub use statistics::Statistics;

use std::{
    panic::Location,
    path::{Path, PathBuf},
};
use warpkit_ir::Target;

/// The result of a warpkit call.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a call failed. After any of these but [`Error::Driver`], the device is still usable.
///
/// ```
/// use warpkit::{Error, prelude::*};
///
/// let x = Device::auto()?.upload(&[4u32, 0])?;
/// let failure = x.iter().map(op!(|v: u32| 8 / v)).sum()?.get().unwrap_err();
/// assert!(matches!(failure, Error::Fault { .. }));
/// # warpkit::Result::<()>::Ok(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// There is no NVIDIA driver, or it has no such GPU.
    #[error("no CUDA device: {cause}")]
    #[non_exhaustive]
    NoGpu {
        /// What is missing.
        cause: String,
    },

    /// The GPU or its driver is older than warpkit supports.
    #[error("{found} is too old: warpkit needs {needed} or later")]
    #[non_exhaustive]
    TooOld {
        /// What is installed.
        found: String,
        /// The oldest that works.
        needed: &'static str,
    },

    /// An environment variable has a value that means nothing.
    #[error("{name} is {value:?}, but must be {expected}")]
    #[non_exhaustive]
    Environment {
        /// The variable.
        name: &'static str,
        /// Its value.
        value: String,
        /// What it may be.
        expected: &'static str,
    },

    /// A [table of policies](crate::tune::Table) is damaged, invalid, or for another card.
    #[error(
        "the tuning {} cannot be used: {cause}",
        .file.as_ref().map_or("table".into(), |it| format!("file {it:?}"))
    )]
    #[non_exhaustive]
    Tuning {
        /// Where it was read from, if it was.
        file: Option<PathBuf>,
        /// What is wrong.
        cause: String,
    },

    /// The CUDA driver refused a call.
    #[error("{call} failed: {cause}")]
    #[non_exhaustive]
    Driver {
        /// The driver's function.
        call: &'static str,
        /// Its `CUresult`.
        code: u32,
        /// The driver's words for it.
        cause: String,
    },

    /// The device, or the budget of its memory resource, has too little memory.
    #[error(
        "out of memory: asked for {requested} bytes, with {free} bytes free{}",
        .statistics.map(|it| format!(" ({it})")).unwrap_or_default()
    )]
    #[non_exhaustive]
    OutOfMemory {
        /// Bytes asked for; `usize::MAX` if the size does not fit a `usize`.
        requested: usize,
        /// Bytes free on the device, or left of the budget if that is less.
        free: usize,
        /// What the resource held. It is absent when the host had no room for a `Vec`.
        statistics: Option<Statistics>,
    },

    /// One call was given memory or streams of two devices.
    #[error("a call on {expected} was given memory of {found}")]
    #[non_exhaustive]
    MixedDevices {
        /// Where the call runs.
        expected: DeviceKind,
        /// Where the memory lies.
        found: DeviceKind,
    },

    /// Two sequences that must be equally long are not.
    #[error("lengths differ: {left} items against {right}")]
    #[non_exhaustive]
    LengthMismatch {
        /// The first one's length.
        left: usize,
        /// The second one's length.
        right: usize,
    },

    /// An output cannot hold all the items.
    #[error("the output is too short: {needed} items do not fit in {available}")]
    #[non_exhaustive]
    OutputTooShort {
        /// The number of items.
        needed: usize,
        /// The output's length.
        available: usize,
    },

    /// A launch asks for more than the device can give.
    #[error("{what}: {requested} is over the limit of {limit}")]
    #[non_exhaustive]
    Limit {
        /// What is limited.
        what: &'static str,
        /// How much was asked for.
        requested: usize,
        /// The most there can be.
        limit: usize,
    },

    /// A kernel uses something that the GPU lacks, or that `WARPKIT_PORTABLE` rules out.
    #[error("kernel `{kernel}` needs {needed} for {feature}, but the device runs code for {found}")]
    #[non_exhaustive]
    MissingFeature {
        /// The kernel's name.
        kernel: &'static str,
        /// What it uses.
        feature: String,
        /// The first architecture that has it, such as `sm_90`.
        needed: &'static str,
        /// The architecture for which the device's kernels are compiled.
        found: &'static str,
    },

    /// The call makes no sense with these arguments or at this time, such as a wait in a capture.
    #[error("{cause}")]
    #[non_exhaustive]
    Invalid {
        /// What is wrong.
        cause: &'static str,
    },

    /// Code that is built on warpkit refused its arguments. See [`Error::argument`].
    #[error("{cause}")]
    #[non_exhaustive]
    Argument {
        /// What is wrong.
        cause: String,
    },

    /// Device code compiles as Rust, but cannot be turned into a kernel.
    #[error("kernel `{kernel}` cannot be compiled: {cause}, at {file}:{line}")]
    #[non_exhaustive]
    Unsupported {
        /// The kernel's name.
        kernel: &'static str,
        /// What it does that a kernel cannot.
        cause: String,
        /// The source file.
        file: String,
        /// The line in that file.
        line: u32,
    },

    /// Device code failed, or the simulator found a bug in it. This arrives at the stream's next
    /// wait or check, and the outputs of the failed call are unspecified.
    #[error("kernel `{kernel}` failed: {cause}, at {file}:{line}")]
    #[non_exhaustive]
    Fault {
        /// The name of the kernel, or of the algorithm that called the operator.
        kernel: &'static str,
        /// What went wrong.
        cause: String,
        /// The source file.
        file: String,
        /// The line in that file.
        line: u32,
    },
}

impl Error {
    /// What a [`MemoryResource`](crate::allocator::MemoryResource) returns when it has no room for
    /// `requested` bytes. See there for an example.
    pub fn out_of_memory(requested: usize, statistics: Statistics) -> Self {
        Self::OutOfMemory {
            requested,
            free: statistics.unreserved(),
            statistics: Some(statistics),
        }
    }

    /// An [`Error::Argument`], for a function of your own that returns warpkit's [`Result`], as the
    /// work of [`Stream::capture`](crate::Stream::capture) must.
    ///
    /// ```
    /// let refusal = warpkit::Error::argument(format!("{} heads do not divide {}", 5, 64));
    /// assert_eq!(refusal.to_string(), "5 heads do not divide 64");
    /// ```
    pub fn argument(cause: impl Into<String>) -> Self {
        Self::Argument {
            cause: cause.into(),
        }
    }

    pub(crate) fn tuning(cause: String) -> Self {
        Self::Tuning { file: None, cause }
    }

    pub(crate) fn tuning_file(file: &Path, cause: String) -> Self {
        let file = Some(file.into());
        Self::Tuning { file, cause }
    }

    pub(crate) fn fault(kernel: &'static str, cause: impl Into<String>, at: &Location) -> Self {
        let (cause, file, line) = (cause.into(), at.file().into(), at.line());
        Self::Fault {
            kernel,
            cause,
            file,
            line,
        }
    }

    /// An error unless `found` has the instructions of `needed`.
    pub(crate) fn supported(
        kernel: &'static str,
        feature: &str,
        needed: Target,
        found: Target,
    ) -> Result<()> {
        let name = |target| match target {
            Target::Portable => "sm_75",
            Target::Ampere => "sm_80",
            Target::Hopper => "sm_90",
        };
        if found < needed {
            return Err(Self::MissingFeature {
                kernel,
                feature: feature.into(),
                needed: name(needed),
                found: name(found),
            });
        }
        Ok(())
    }

    /// An error if `requested` is over `limit`.
    pub(crate) fn within(what: &'static str, requested: usize, limit: usize) -> Result<()> {
        if requested > limit {
            return Err(Self::Limit {
                what,
                requested,
                limit,
            });
        }
        Ok(())
    }

    /// An error unless memory of `found` is used by a call on the same device.
    #[inline]
    pub(crate) fn same_device(expected: DeviceKind, found: DeviceKind) -> Result<()> {
        if expected != found {
            return Err(Self::MixedDevices { expected, found });
        }
        Ok(())
    }

    /// An error unless the two lengths are equal.
    pub(crate) fn same_length(left: usize, right: usize) -> Result<()> {
        if left != right {
            return Err(Self::LengthMismatch { left, right });
        }
        Ok(())
    }
}
