//! Streams and memory that cudarc owns.
//!
//! cudarc frees a slice on the stream that made it. Its events are meant to hold that back for work
//! on other streams, but it has one event for all readers, and ignores its events in a context that
//! counts no stream of its own: one that has only the default and per-thread handles, or whose last
//! stream has been dropped. So a loan also orders the two streams itself.

use super::{
    Allocation, Block, DeviceKind, Job, Region, Stream,
    allocation::Storage,
    cuda::{Users, checked},
    lock,
};
use crate::{Device, Error, Result};
use cudarc::driver::{CudaStream, DriverError, SyncOnDrop, sys::CUdeviceptr};
use std::{mem, ptr, sync::Arc};

fn from_cudarc(call: &'static str, outcome: Result<(), DriverError>) -> Result<()> {
    outcome.or_else(|DriverError(code)| checked(call, code))
}

/// An error unless `other` is in the primary context of the GPU of `stream`.
fn same_context(stream: &Stream, other: &CudaStream) -> Result<()> {
    let context = other.context();
    Error::same_device(stream.kind(), DeviceKind::Cuda(context.ordinal()))?;
    // The default and per-thread handles do not say whose they are.
    if stream.cuda().map(|it| it.gpu.context) != Some(context.cu_ctx()) {
        let cause = "cudarc's context is not the primary one: make it with `CudaContext::new`";
        return Err(Error::Invalid { cause });
    }
    Ok(())
}

impl Stream {
    /// Wraps a stream of cudarc's, which may be the default or the per-thread one, and keeps it
    /// alive. Work joins cudarc's graph capture if one is on. See [`interop`](crate::interop) for
    /// an example.
    pub fn from_cudarc(device: &Device, stream: &Arc<CudaStream>) -> Result<Self> {
        same_context(device.default_stream(), stream)?;
        // SAFETY: the wrapper holds the handle's owner, and buffers and graphs hold the wrapper.
        let wrapper = unsafe { Self::from_raw(device, stream.cu_stream().cast()) }?;
        wrapper.0.cudarc.get_or_init(|| stream.clone());
        Ok(wrapper)
    }

    pub(crate) fn as_cudarc(&self) -> Result<&CudaStream> {
        let cause = "only a stream from `Stream::from_cudarc` can borrow cudarc's memory";
        let stream = self.0.cudarc.get().ok_or(Error::Invalid { cause })?;
        Ok(stream)
    }
}

/// Memory of cudarc's, while warpkit may enqueue work on it. It must be ended, not forgotten.
pub(crate) struct Loan<'a> {
    stream: &'a Stream,
    /// The stream that will free the memory, if it is another one and has to be ordered.
    owner: Option<Arc<CudaStream>>,
    /// Records the uses on warpkit's other streams.
    memory: Arc<Allocation>,
    guard: SyncOnDrop<'a>,
}

impl<'a> Loan<'a> {
    /// Borrows `bytes`, at least one, that were allocated on `owner`.
    ///
    /// # Safety
    /// `acquire` gives their address, and they are borrowed for `'a`.
    pub unsafe fn new(
        stream: &'a Stream,
        owner: Arc<CudaStream>,
        bytes: usize,
        acquire: impl FnOnce(&'a CudaStream) -> (CUdeviceptr, SyncOnDrop<'a>),
    ) -> Result<(Self, Region)> {
        same_context(stream, &owner)?;
        let (theirs, job) = (stream.as_cudarc()?, Job::new(stream, "borrow")?);
        job.refuse_borrowed()?;
        // Whoever turns tracking off promises cudarc to order their streams themselves.
        let crosses = *owner != *theirs && owner.context().is_event_tracking();
        let has_events = [owner.context(), theirs.context()]
            .iter()
            .any(|context| context.is_managing_stream_synchronization());
        if job.is_captured() && (crosses || has_events) {
            let cause = "a graph capture cannot wait for cudarc's events or other streams: \
                call `CudaContext::disable_event_tracking` first";
            return Err(Error::Invalid { cause });
        }

        let owner = crosses.then_some(owner);
        if let Some(owner) = &owner {
            from_cudarc("cuStreamWaitEvent", theirs.join(owner))?;
        }
        let (address, guard) = acquire(theirs);
        from_cudarc("cuStreamWaitEvent", theirs.context().check_err())?;

        // A view starts anywhere, and a block does not.
        let offset = address as usize % Block::ALIGN;
        let start = ptr::with_exposed_provenance_mut(address as usize - offset);
        // SAFETY: only the part that the caller has borrowed is handed out.
        let mut block = unsafe { Block::from_raw(&stream.device(), start, offset + bytes) }?;
        block.order_before(stream)?;
        let memory = Allocation::borrowed(block);
        let region = memory.region(stream).part(offset, bytes);
        let loan = Self {
            stream,
            owner,
            memory,
            guard,
        };
        Ok((loan, region))
    }

    /// Puts all work on the memory ahead of whatever cudarc does with it next.
    pub fn end(self) -> Result<()> {
        let theirs = self.stream.as_cudarc()?;
        let gathered = (self.stream.cuda()).map_or(Ok(()), |it| it.follow(&self.take_users()));
        drop(self.guard);
        let ordered = gathered
            .and(from_cudarc("cuEventRecord", theirs.context().check_err()))
            .and_then(|()| match &self.owner {
                Some(owner) => from_cudarc("cuStreamWaitEvent", owner.join(theirs)),
                None => Ok(()),
            });
        // Nothing else would keep cudarc from freeing memory that is in use.
        ordered.inspect_err(|_| _ = theirs.context().synchronize())
    }

    fn take_users(&self) -> Users {
        match &self.memory.storage {
            Storage::Gpu(users) => mem::take(&mut *lock(users)),
            Storage::Host(_) => unreachable!("cudarc's memory is on a GPU"),
        }
    }
}
