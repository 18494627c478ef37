//! What the driver says of a GPU.

use super::Device;
use crate::Result;

/// A GPU's fixed figures. See [`Device::properties`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Properties {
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
}

impl Properties {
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
