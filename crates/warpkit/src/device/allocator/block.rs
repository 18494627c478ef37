//! What a resource hands out.

use super::{Work, books::Extent};
use crate::{
    Device, DeviceKind, Error, Result, Stream,
    device::cuda::{CudaStream, Users},
};
use std::{fmt, sync::Arc};

/// Where a block goes when it is dropped.
pub(super) trait Owner: Send + Sync {
    fn take_back(&self, extent: Extent, stream: u64, users: &mut Users);
}

/// Keeps a block's resource alive.
pub(super) enum Home {
    Shared(Arc<dyn Owner>),
    /// One that lasts as long as the process, and so needs no count of references.
    Lasting(&'static dyn Owner),
    Foreign,
}

/// Untyped device memory from a [`MemoryResource`](super::MemoryResource), and a record of the
/// streams that may be using it.
///
/// Dropping it, busy or not, returns it to the built-in resource that it came from, which it keeps alive.
///
/// ```
/// use warpkit::{allocator::*, prelude::*};
///
/// let device = Device::auto()?;
/// let mut block = device.memory().allocate(1000, device.default_stream())?;
/// assert!(block.bytes() >= 1000 && block.as_ptr().addr() % Block::ALIGN == 0);
/// block.order_before(&device.stream()?)?; // your own kernels may now use it there
/// # warpkit::Result::<()>::Ok(())
/// ```
pub struct Block {
    extent: Extent,
    pub(in crate::device) device: DeviceKind,
    pub(in crate::device) users: Users,
    /// The stream that asked for it.
    stream: u64,
    home: Home,
}

impl Block {
    /// A block starts on a multiple of this.
    pub const ALIGN: usize = super::ALIGN;

    /// `users` is empty, or the record from its last use, by `stream` alone. Records are changed in
    /// place here and in the books: copying one that was just written stalls the processor.
    #[inline(always)]
    pub(super) fn new(
        extent: Extent,
        device: DeviceKind,
        stream: Option<&CudaStream>,
        mut users: Users,
        home: Home,
    ) -> Self {
        if let Some(stream) = stream {
            stream.claim(&mut users);
        }
        Self {
            extent,
            device,
            users,
            stream: stream.map_or(0, CudaStream::id),
            home,
        }
    }

    /// Wraps memory from elsewhere, such as another library's allocator. Dropping it frees nothing:
    /// in [`deallocate`](super::MemoryResource::deallocate), call [`wait`](Self::wait) or
    /// [`order_before`](Self::order_before), and then free the memory.
    ///
    /// ```
    /// use warpkit::{allocator::*, prelude::*};
    ///
    /// let device = Device::auto()?;
    /// let whole = device.memory().allocate(1024, device.default_stream())?;
    /// // SAFETY: `whole` outlives its half, and is not used meanwhile.
    /// let half = unsafe { Block::from_raw(&device, whole.as_ptr().add(512), 512) }?;
    /// assert_eq!(half.bytes(), 512);
    /// # warpkit::Result::<()>::Ok(())
    /// ```
    ///
    /// # Safety
    /// `start` points to `bytes` of memory on `device`, which is host memory for the CPU device and
    /// the simulator. Earlier work on it is done, or comes before that of the stream that it is
    /// given to. It stays valid, and nothing else uses it, until the block is dropped and the work
    /// on it is done.
    pub unsafe fn from_raw(device: &Device, start: *mut u8, bytes: usize) -> Result<Self> {
        if start.is_null() || !start.addr().is_multiple_of(Self::ALIGN) {
            let cause = "a block must start on a multiple of 256 bytes, and not at null";
            return Err(Error::Invalid { cause });
        }
        Ok(Self {
            extent: Extent {
                address: start.expose_provenance(),
                bytes,
                tag: 0,
            },
            device: device.kind(),
            users: Users::default(),
            stream: 0,
            home: Home::Foreign,
        })
    }

    /// The device's address of its first byte.
    #[inline]
    pub fn as_ptr(&self) -> *mut u8 {
        std::ptr::with_exposed_provenance_mut(self.extent.address)
    }

    /// Its size, which may be more than was asked for.
    #[inline]
    pub fn bytes(&self) -> usize {
        self.extent.bytes
    }

    /// Makes the later work of `stream` wait for all work on the block, and counts that stream as
    /// its user. Only if `stream` is being captured does the host wait instead.
    pub fn order_before(&mut self, stream: &Stream) -> Result<()> {
        Error::same_device(stream.kind(), self.device)?;
        if let Some(stream) = stream.cuda() {
            stream.follow(&self.users)?;
            stream.claim(&mut self.users);
        }
        Ok(())
    }

    /// Blocks until all work on it is done. Call [`order_before`](Self::order_before) before
    /// giving it more work of your own.
    pub fn wait(&mut self) -> Result<()> {
        self.users.finish().map(|()| self.forget_users())
    }

    /// Its work is known to be done.
    pub(super) fn forget_users(&mut self) {
        self.users = Users::default();
    }
}

impl Drop for Block {
    #[inline]
    fn drop(&mut self) {
        let owner = match &self.home {
            Home::Shared(owner) => &**owner,
            Home::Lasting(owner) => *owner,
            Home::Foreign => return,
        };
        owner.take_back(self.extent, self.stream, &mut self.users);
    }
}

impl fmt::Debug for Block {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(
            f,
            "{} bytes on {} at {:p}",
            self.bytes(),
            self.device,
            self.as_ptr()
        )
    }
}
