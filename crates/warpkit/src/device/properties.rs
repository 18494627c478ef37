//! What the driver says of a GPU.

use super::{Device, cuda};
use crate::{Result, occupancy::Architecture};

/// A GPU's fixed figures. See [`Device::properties`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Properties {
    /// A name for people, such as `NVIDIA H100 80GB HBM3`.
    pub name: String,
    /// Its domain, bus, device and function on the PCI bus, such as `0000:3B:00.0`.
    pub pci_address: String,
    /// The major and minor version of its architecture: `(9, 0)` is sm_90.
    pub compute_capability: (u32, u32),
    /// The major and minor version of the newest CUDA that the driver supports.
    pub cuda_version: (u32, u32),
    /// The size of its memory.
    pub memory_bytes: usize,
    /// The highest clock rate of that memory.
    pub memory_hertz: u64,
    /// The width of the bus to that memory.
    pub memory_bus_bits: u32,
    /// The size of its L2 cache.
    pub cache_bytes: usize,
    /// Whether a display's watchdog ends kernels that run for seconds.
    pub has_watchdog: bool,
    /// Whether its memory corrects errors.
    pub has_ecc: bool,
    /// The engines that copy to and from the host while kernels run.
    pub copy_engines: usize,
    /// The number of multiprocessors.
    pub multiprocessors: usize,
    /// Their highest clock rate.
    pub multiprocessor_hertz: u64,
    /// The limits of each.
    pub architecture: Architecture,
}

impl Properties {
    /// Those of every GPU, in the order of their numbers, and of those too old for warpkit too. It
    /// opens none, so it takes none of their memory. With no driver or no GPU, it is an
    /// [`Error::NoGpu`](crate::Error::NoGpu) that says which.
    ///
    /// ```
    /// match warpkit::Properties::of_all_gpus() {
    ///     Ok(gpus) => gpus.iter().for_each(|gpu| println!("{}", gpu.name)),
    ///     Err(why) => println!("{why}"),
    /// }
    /// ```
    pub fn of_all_gpus() -> Result<Vec<Self>> {
        cuda::all_properties()
    }

    /// The theoretical bandwidth of its memory, which moves data twice in each cycle.
    pub fn peak_bytes_per_second(&self) -> u64 {
        2 * self.memory_hertz * u64::from(self.memory_bus_bits) / 8
    }
}

impl Device {
    /// The GPU's properties, or `None` for the CPU device and the simulator.
    ///
    /// ```
    /// let device = warpkit::Device::auto()?;
    /// if let (Some(gpu), Some(free)) = (device.properties()?, device.free_bytes()?) {
    ///     println!("{free} of {} bytes are free", gpu.memory_bytes);
    /// }
    /// # warpkit::Result::<()>::Ok(())
    /// ```
    pub fn properties(&self) -> Result<Option<Properties>> {
        self.stream.cuda().map(|it| it.gpu.properties()).transpose()
    }

    /// The GPU's memory that no process holds, or `None` for the CPU device and the simulator. What
    /// a pool keeps for reuse is held, until [`trim`](Self::trim). See
    /// [`properties`](Self::properties) for an example.
    pub fn free_bytes(&self) -> Result<Option<usize>> {
        self.stream.cuda().map(|it| it.gpu.free_bytes()).transpose()
    }
}
