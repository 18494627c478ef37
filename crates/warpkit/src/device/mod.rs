//! The three devices: streams, untyped memory, and how work is enqueued on each.

mod allocation;
mod allocator;
mod arguments;
#[cfg(feature = "cudarc")]
mod borrowed;
mod compiled;
pub(crate) mod cpu;
mod cuda;
mod gate;
mod graph;
mod host;
mod job;
mod limits;
pub(crate) mod log;
pub(crate) mod nvtx;
pub(crate) mod profiling;
mod properties;
mod stream;
mod tables;
mod workspace;

pub(crate) use allocation::{Allocation, Region};
pub use allocator::books;
pub(crate) use allocator::host_out_of_memory;
pub use allocator::{
    Block, Buddy, Budget, Caching, Direct, DriverPool, FixedSize, MemoryResource, Pinned, Pool,
};
pub use arguments::Arguments;
#[cfg(feature = "cudarc")]
pub(crate) use borrowed::Loan;
pub(crate) use compiled::{Compiled, Hidden};
pub use graph::Graph;
pub use job::Job;
pub use properties::Properties;
pub use stream::Stream;

use crate::{DeviceKind, Error, Result, tuning::Tuning};
use std::str::FromStr;

const DEVICE_NAMES: &str = "`cuda:N`, `cpu` or `simulator`";

impl FromStr for DeviceKind {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        match (name, name.strip_prefix("cuda:").map(str::parse)) {
            ("cpu", _) => Ok(Self::Cpu),
            ("simulator", _) => Ok(Self::Simulator),
            (_, Some(Ok(ordinal))) => Ok(Self::Cuda(ordinal)),
            _ => Err(Error::Invalid {
                cause: "a device is `cuda:N`, `cpu` or `simulator`",
            }),
        }
    }
}

/// How kernels are made and run. None of it changes a result.
#[doc(hidden)]
#[derive(Clone, Copy, Debug, Default)]
pub struct Settings {
    /// Use only the instructions of sm_75, even on a newer GPU.
    pub portable: bool,
    /// Use no instructions beyond those of sm_80.
    pub ampere: bool,
    /// Chooses the simulator's schedules.
    pub seed: u64,
    /// Tile sizes and the like.
    pub tuning: Tuning,
}

/// Where memory lives and work runs, with a default stream for that work.
///
/// A clone shares the default stream. Opening the same device again gives a new default stream,
/// over the same memory pool and compiled kernels.
///
/// ```
/// use warpkit::prelude::*;
///
/// let device = Device::auto()?;
/// eprintln!("running on {} ({})", device.name(), device.kind());
/// let x = device.upload(&[1u32, 2, 3])?;
/// assert_eq!(x.iter().sum()?.get()?, 6);
/// # warpkit::Result::<()>::Ok(())
/// ```
#[derive(Clone, Debug)]
pub struct Device {
    stream: Stream,
}

impl Device {
    /// The first GPU, or the CPU where there is no driver or no GPU. Any other failure is an error.
    ///
    /// `WARPKIT_DEVICE=cuda:N`, `cpu` or `simulator` overrides the choice.
    pub fn auto() -> Result<Self> {
        match environment("WARPKIT_DEVICE", DEVICE_NAMES, |name| name.parse().ok())? {
            Some(kind) => Self::new(kind),
            None => match Self::cuda(0) {
                Err(Error::NoGpu { .. }) => Ok(Self::cpu()),
                other => other,
            },
        }
    }

    /// The device of this kind.
    ///
    /// `WARPKIT_PORTABLE=1` makes a GPU or the simulator use only the instructions of sm_75.
    /// `WARPKIT_TUNING` names a file with a [table of policies](crate::tune) for them.
    pub fn new(kind: DeviceKind) -> Result<Self> {
        let portable = environment("WARPKIT_PORTABLE", "`0` or `1`", |value| match value {
            "0" | "1" => Some(value == "1"),
            _ => None,
        })?;
        let settings = Settings {
            portable: portable.unwrap_or(false),
            ..Settings::default()
        };
        let Some((path, table)) = tables::named_by_environment()? else {
            return Self::with_settings(kind, settings);
        };
        let device = Stream::new(kind, settings, None, Some(table.clone()))?.device();
        device
            .check_card(&table)
            .map_err(|cause| Error::tuning_file(&path, cause))?;
        Ok(device)
    }

    #[doc(hidden)]
    pub fn with_settings(kind: DeviceKind, settings: Settings) -> Result<Self> {
        Ok(Self {
            stream: Stream::new(kind, settings, None, None)?,
        })
    }

    /// The GPU that the driver numbers `ordinal`, in its primary context. It must be sm_75 or later.
    pub fn cuda(ordinal: usize) -> Result<Self> {
        Self::new(DeviceKind::Cuda(ordinal))
    }

    /// The host's cores. Algorithms run natively, and a [`kernel`](crate::kernel) in the simulator.
    /// It reads no environment variable.
    pub fn cpu() -> Self {
        Self {
            stream: Stream::on_host(DeviceKind::Cpu, Settings::default()),
        }
    }

    /// A simulated H100 that checks every kernel. It is slow: give it small inputs. It reads no
    /// environment variable, so it has the built-in policies.
    pub fn simulator() -> Self {
        Self {
            stream: Stream::on_host(DeviceKind::Simulator, Settings::default()),
        }
    }

    /// Which device this is.
    pub fn kind(&self) -> DeviceKind {
        self.stream.kind()
    }

    /// A name for people, such as `NVIDIA H100 80GB HBM3`.
    pub fn name(&self) -> String {
        match self.stream.cuda() {
            Some(stream) => stream.gpu.name.clone(),
            None if self.kind() == DeviceKind::Cpu => {
                format!("CPU ({} threads)", rayon::current_num_threads())
            }
            None => "warpkit simulator".into(),
        }
    }

    /// A new stream, whose work may overlap that of the others. See [`Stream`] for an example.
    pub fn stream(&self) -> Result<Stream> {
        Stream::new(
            self.kind(),
            *self.stream.settings(),
            self.stream.0.resource.clone(),
            Some(self.stream.0.table.clone()),
        )
    }

    /// The stream of the buffers and iterators that this handle makes.
    pub fn default_stream(&self) -> &Stream {
        &self.stream
    }

    /// Waits for the default stream: see [`Stream::wait`].
    pub fn wait(&self) -> Result<()> {
        self.stream.wait()
    }

    /// Gives back what its [`memory`](Self::memory) keeps for reuse. This may wait for the device.
    /// It also happens by itself before a call runs out of memory.
    pub fn trim(&self) -> Result<()> {
        self.memory().trim()
    }
}

/// The parsed value of an environment variable. An empty one counts as unset.
fn environment<T>(
    name: &'static str,
    expected: &'static str,
    parse: fn(&str) -> Option<T>,
) -> Result<Option<T>> {
    let Some(value) = std::env::var_os(name).filter(|value| !value.is_empty()) else {
        return Ok(None);
    };
    let value = value.to_string_lossy().into_owned();
    parse(&value).map(Some).ok_or(Error::Environment {
        name,
        value,
        expected,
    })
}

/// Locks a mutex whose data stays sound if a holder panics.
fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex
        .lock()
        .unwrap_or_else(std::sync::PoisonError::into_inner)
}
