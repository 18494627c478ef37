//! Memory resources: the trait, and the allocators behind it.

mod block;
pub mod books;
mod budget;
mod direct;
mod managed;
mod pinned;
mod place;
mod resources;
mod system;

pub use block::Block;
pub(super) use books::{ALIGN, Pages, Source, Work};
pub use budget::Budget;
pub use direct::{Direct, DriverPool};
pub use pinned::Pinned;
pub(super) use pinned::PinnedCache;
pub use resources::{Buddy, Caching, FixedSize, Pool};
pub(crate) use system::host_out_of_memory;

use super::{Device, DeviceKind, Stream, cuda::Gpu};
use crate::{Result, error::Statistics};
use place::Place;
use std::sync::{Arc, OnceLock};

/// Where the buffers and the scratch of a device come from. See [`Device::with_memory`].
///
/// It is stream-ordered: a [`Block`] comes back as soon as its last use is enqueued, and remembers
/// the streams that may still be using it. So a resource that wraps another, or keeps blocks for
/// later, needs no `unsafe` and no waits.
///
/// ```
/// use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
/// use warpkit::{Error, Result, allocator::*, prelude::*};
///
/// /// Runs out of memory after some allocations.
/// struct Failing(Pool, AtomicUsize);
///
/// impl MemoryResource for Failing {
///     fn allocate(&self, bytes: usize, stream: &Stream) -> Result<Block> {
///         match self.1.fetch_update(Relaxed, Relaxed, |left| left.checked_sub(1)) {
///             Ok(_) => self.0.allocate(bytes, stream),
///             Err(_) => Err(Error::out_of_memory(bytes, self.statistics())),
///         }
///     }
///     fn statistics(&self) -> Statistics {
///         self.0.statistics()
///     }
///     fn trim(&self) -> Result<()> {
///         self.0.trim()
///     }
/// }
///
/// let device = Device::auto()?;
/// let device = device.with_memory(Failing(Pool::new(&device, Budget::ALL)?, 1.into()))?;
/// assert!(device.zeros::<u8>(10).is_ok());
/// assert!(matches!(device.zeros::<u8>(10), Err(Error::OutOfMemory { .. })));
/// # Result::<()>::Ok(())
/// ```
pub trait MemoryResource: Send + Sync + 'static {
    /// A block of at least `bytes`, of unspecified contents, for work that `stream` is given from
    /// now on. `stream` may be in a graph capture, so nothing may be enqueued on it.
    fn allocate(&self, bytes: usize, stream: &Stream) -> Result<Block>;

    /// Takes back a block that [`allocate`](Self::allocate) gave, on any thread. Work on it may
    /// still be running, but no graph holds it. The default drops it.
    fn deallocate(&self, block: Block) {
        drop(block);
    }

    /// How much it holds now.
    fn statistics(&self) -> Statistics;

    /// Gives back what it keeps for reuse. This may wait for the device.
    fn trim(&self) -> Result<()>;
}

impl<R: MemoryResource + ?Sized> MemoryResource for Arc<R> {
    fn allocate(&self, bytes: usize, stream: &Stream) -> Result<Block> {
        (**self).allocate(bytes, stream)
    }

    fn deallocate(&self, block: Block) {
        (**self).deallocate(block);
    }

    fn statistics(&self) -> Statistics {
        (**self).statistics()
    }

    fn trim(&self) -> Result<()> {
        (**self).trim()
    }
}

impl Device {
    /// The same device with a new default stream, whose buffers and scratch come from `resource`.
    /// So do those of the streams made from it. See [`Pool`] for an example.
    pub fn with_memory(&self, resource: impl MemoryResource) -> Result<Self> {
        let (kind, settings) = (self.kind(), *self.stream.settings());
        let table = Some(self.stream.0.table.clone());
        let stream = Stream::new(kind, settings, Some(Arc::new(resource)), table)?;
        Ok(Self { stream })
    }

    /// Where its memory comes from. By default that is one [`Pool`] for each GPU, and [`Direct`]
    /// on the CPU device and in the simulator.
    ///
    /// ```
    /// use warpkit::prelude::*;
    ///
    /// let device = Device::auto()?;
    /// let _x = device.zeros::<u32>(1000)?;
    /// assert!(device.memory().statistics().live >= 4000);
    /// # warpkit::Result::<()>::Ok(())
    /// ```
    pub fn memory(&self) -> &dyn MemoryResource {
        self.stream.memory()
    }
}

impl Stream {
    #[inline]
    pub(super) fn memory(&self) -> &dyn MemoryResource {
        static CPU: OnceLock<Direct> = OnceLock::new();
        static SIMULATOR: OnceLock<Direct> = OnceLock::new();
        let place = Place::of(self);
        place.end_loans();
        let on_host = || Direct::at(place, place.capacity());
        match (&self.0.resource, place.gpu, place.kind) {
            (Some(chosen), _, _) => &**chosen,
            (None, Some(gpu), _) => &**gpu.memory.get_or_init(|| default_for(gpu, place)),
            (None, None, DeviceKind::Cpu) => CPU.get_or_init(on_host),
            (None, None, _) => SIMULATOR.get_or_init(on_host),
        }
    }
}

#[cold]
fn default_for(gpu: &Gpu, place: Place) -> Box<dyn MemoryResource> {
    match gpu.page_bytes {
        Some(page) => Box::new(Pool::lasting(place, page)),
        None => Box::new(Caching::at(place, gpu.total_bytes)),
    }
}
