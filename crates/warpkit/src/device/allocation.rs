//! Untyped device memory.

use super::{DeviceKind, Stream, cuda::PooledBlock, host::HostMemory};
use std::sync::Arc;

/// Memory that warpkit owns. Buffers, jobs and graphs share it through an `Arc`.
#[derive(Debug)]
pub(crate) struct Allocation {
    pub(super) address: usize,
    pub(super) bytes: usize,
    pub(super) storage: Storage,
    pub(super) device: DeviceKind,
}

#[derive(Debug)]
pub(super) enum Storage {
    Host(HostMemory),
    Gpu(PooledBlock),
}

impl Allocation {
    /// Every allocation starts on a multiple of this.
    pub const ALIGN: usize = 256;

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

    /// A share in its allocation.
    pub(super) fn keep(self) -> Option<Arc<Allocation>> {
        // SAFETY: the pointer came from `Arc::as_ptr`, and the owner is alive.
        self.owner().map(|_| unsafe {
            Arc::increment_strong_count(self.owner);
            Arc::from_raw(self.owner)
        })
    }
}
