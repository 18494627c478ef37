//! The device that a resource serves.

use super::{
    Pages, Source,
    system::{self, Heap, Mappings},
};
use crate::{
    DeviceKind, Error, Result, Stream,
    device::cuda::{DeviceMemory, DevicePages, Gpu},
    error::Statistics,
};

/// It holds no stream, since a stream's scratch would keep the resource alive in turn.
#[derive(Clone, Copy, Debug)]
pub(super) struct Place {
    pub kind: DeviceKind,
    pub gpu: Option<&'static Gpu>,
}

impl Place {
    #[inline]
    pub fn of(stream: &Stream) -> Self {
        Self {
            kind: stream.kind(),
            gpu: stream.cuda().map(|it| it.gpu),
        }
    }

    /// All the memory that the device has.
    pub fn capacity(self) -> usize {
        self.gpu
            .map_or_else(system::capacity, |gpu| gpu.total_bytes)
    }

    pub fn source(self) -> Box<dyn Source> {
        match self.gpu {
            Some(gpu) => Box::new(DeviceMemory(gpu)),
            None => Box::new(Heap),
        }
    }

    pub fn pages(self) -> Box<dyn Pages> {
        match self.gpu {
            Some(gpu) => Box::new(DevicePages::new(gpu)),
            None => Box::new(Mappings::default()),
        }
    }

    /// Frees what the caller's graphs have let go.
    #[inline]
    pub fn end_loans(self) {
        if let Some(gpu) = self.gpu {
            gpu.ended_loans.clear();
        }
    }

    /// An error unless `stream` is on this device.
    #[inline]
    pub fn check(self, stream: &Stream) -> Result<()> {
        Error::same_device(stream.kind(), self.kind)
    }

    #[cold]
    pub fn out_of_memory(self, requested: usize, statistics: Statistics) -> Error {
        let on_device = self
            .gpu
            .map_or_else(system::available, |gpu| gpu.free_bytes().unwrap_or(0));
        Error::OutOfMemory {
            requested,
            free: on_device.min(statistics.unreserved()),
            statistics: Some(statistics),
        }
    }
}
