//! Untyped device memory.

use super::{
    Block, DeviceKind, MemoryResource, Pinned, Stream, allocator::PinnedCache, cuda::Users,
    host::HostMemory,
};
use crate::{Error, Result};
use std::{
    mem::{self, ManuallyDrop},
    sync::{Arc, Mutex, PoisonError},
};

/// A block in use. Buffers, jobs and graphs share it through an `Arc`.
pub(crate) struct Allocation {
    pub(super) address: usize,
    pub(super) bytes: usize,
    pub(super) storage: Storage,
    pub(super) device: DeviceKind,
    block: ManuallyDrop<Block>,
    origin: Origin,
}

/// What keeps the uses of an allocation apart.
pub(super) enum Storage {
    Host(HostMemory),
    Gpu(Mutex<Users>),
}

/// Who gets a block back.
enum Origin {
    /// The device's own resource, for which dropping it is enough.
    Default,
    Chosen(Arc<dyn MemoryResource>),
    Pinned(Arc<PinnedCache>),
    /// Another library, which frees it whoever shares the allocation.
    #[cfg_attr(not(feature = "cudarc"), expect(dead_code))]
    Borrowed,
}

impl Drop for Allocation {
    fn drop(&mut self) {
        // SAFETY: nothing uses the field after this.
        let mut block = unsafe { ManuallyDrop::take(&mut self.block) };
        if let Storage::Gpu(users) = &mut self.storage {
            block.users = mem::take(users.get_mut().unwrap_or_else(PoisonError::into_inner));
        }
        match &mut self.origin {
            Origin::Default | Origin::Borrowed => drop(block),
            Origin::Chosen(resource) => resource.deallocate(block),
            Origin::Pinned(cache) => cache.retire(block),
        }
    }
}

impl Allocation {
    /// Every allocation starts on a multiple of this.
    pub const ALIGN: usize = Block::ALIGN;

    /// `bytes` from the resource of `stream`.
    #[inline]
    pub(super) fn new(bytes: usize, stream: &Stream) -> Result<Arc<Self>> {
        let block = stream.memory().allocate(bytes, stream)?;
        match &stream.0.resource {
            None => Ok(Self::over(block, bytes, Origin::Default)),
            Some(resource) => Self::chosen(block, bytes, stream, resource),
        }
    }

    fn chosen(
        block: Block,
        bytes: usize,
        stream: &Stream,
        resource: &Arc<dyn MemoryResource>,
    ) -> Result<Arc<Self>> {
        let suits = Error::same_device(stream.kind(), block.device).and_then(|()| {
            Error::within(
                "bytes in the block that the memory resource gave",
                bytes,
                block.bytes(),
            )
        });
        if let Err(error) = suits {
            resource.deallocate(block);
            return Err(error);
        }
        if stream.cuda().is_none() {
            // Native code must never see an item with invalid bits. The default's heap gives zeros.
            // SAFETY: the block is host memory of at least this size, and host work is never pending.
            unsafe { block.as_ptr().write_bytes(0, bytes) };
        }
        Ok(Self::over(block, bytes, Origin::Chosen(resource.clone())))
    }

    /// Zeroes an idle block of pinned memory.
    pub(super) fn pinned(block: Block, bytes: usize, from: &Pinned) -> Arc<Self> {
        // SAFETY: the block is host memory of at least this size, which nothing is using.
        unsafe { block.as_ptr().write_bytes(0, bytes) };
        let origin = Origin::Pinned(from.cache.clone());
        let allocation = Self::over(block, bytes, origin);
        allocation.region(from.stream()).mark_written();
        allocation
    }

    #[cfg(feature = "cudarc")]
    pub(super) fn borrowed(block: Block) -> Arc<Self> {
        let bytes = block.bytes();
        Self::over(block, bytes, Origin::Borrowed)
    }

    #[inline]
    fn over(mut block: Block, bytes: usize, origin: Origin) -> Arc<Self> {
        let storage = match block.device {
            DeviceKind::Cuda(_) => Storage::Gpu(Mutex::new(mem::take(&mut block.users))),
            device => Storage::Host(HostMemory::new(bytes, device == DeviceKind::Simulator)),
        };
        Arc::new(Self {
            address: block.as_ptr().expose_provenance(),
            bytes,
            storage,
            device: block.device,
            block: ManuallyDrop::new(block),
            origin,
        })
    }

    /// Waits until no work uses this pinned memory, so that the host may borrow it.
    pub fn lend_to_host(self: &mut Arc<Self>, stream: &Stream) -> Result<()> {
        if let Some(stream) = stream.cuda() {
            stream.gpu.ended_loans.clear();
        }
        let this = Arc::get_mut(self).ok_or(Error::Invalid {
            cause: "a graph holds this pinned buffer, so the host cannot borrow it: use `to_vec` and `write`",
        })?;
        if let Storage::Gpu(users) = &this.storage {
            let mut users = super::lock(users);
            users.wait_for_uses()?;
            *users = Users::default();
        }
        Ok(())
    }

    /// All of it, for use on `stream`.
    #[inline]
    pub fn region(self: &Arc<Self>, stream: &Stream) -> Region {
        Region {
            address: self.address,
            bytes: self.bytes,
            device: self.device,
            owner: Arc::as_ptr(self),
            stream,
        }
    }
}

/// A range of device memory, and the stream that uses it by default.
///
/// It borrows its allocation and its stream with no lifetime: the typed views carry one, and a job
/// holds its own scratch.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Region {
    pub address: usize,
    pub bytes: usize,
    pub(super) device: DeviceKind,
    /// Null for foreign memory.
    owner: *const Allocation,
    stream: *const Stream,
}

// SAFETY: it stands for shared references to an `Allocation` and a `Stream`, both `Sync`.
unsafe impl Send for Region {}
// SAFETY: as above.
unsafe impl Sync for Region {}

impl Region {
    /// Stands in a dummy, which is never launched.
    pub const NOWHERE: Self = Self {
        address: 0,
        bytes: 0,
        device: DeviceKind::Cpu,
        owner: std::ptr::null(),
        stream: std::ptr::null(),
    };

    /// Memory that the caller owns and orders.
    pub fn foreign(address: usize, bytes: usize, stream: &Stream) -> Self {
        Self {
            address,
            bytes,
            device: stream.kind(),
            stream,
            ..Self::NOWHERE
        }
    }

    #[inline]
    pub fn part(self, offset: usize, bytes: usize) -> Self {
        debug_assert!(offset + bytes <= self.bytes);
        Self {
            address: self.address + offset,
            bytes,
            ..self
        }
    }

    #[inline]
    pub fn on(self, stream: &Stream) -> Self {
        Self { stream, ..self }
    }

    /// # Safety
    /// The stream that it was made with is still borrowed.
    #[inline]
    pub unsafe fn stream<'a>(self) -> &'a Stream {
        // SAFETY: the caller's promise.
        unsafe { &*self.stream }
    }

    /// Work is enqueued only while its regions are borrowed, and replayed only by a graph that
    /// holds their allocations, so within this folder the owner is alive.
    #[inline]
    pub(super) fn owner(&self) -> Option<&Allocation> {
        // SAFETY: see above.
        unsafe { self.owner.as_ref() }
    }

    #[inline]
    pub(super) fn is_pinned(&self) -> bool {
        self.owner()
            .is_some_and(|it| matches!(it.origin, Origin::Pinned(_)))
    }

    pub(super) fn is_borrowed(&self) -> bool {
        self.owner()
            .is_some_and(|it| matches!(it.origin, Origin::Borrowed))
    }

    /// A share in its allocation.
    pub(super) fn keep(self) -> Option<Arc<Allocation>> {
        // SAFETY: the pointer came from `Arc::as_ptr`, and the owner is alive.
        self.owner().map(|_| unsafe {
            Arc::increment_strong_count(self.owner);
            Arc::from_raw(self.owner)
        })
    }
}
