//! A CUDA stream, warpkit's own or the caller's. Its methods expect a job to have made the context current.

use super::{
    driver::{Event, Relaxed, pinned},
    gpu::Gpu,
    per_thread::{PER_THREAD, drain_at_exit},
    timeline::{Now, Timeline, Waiter},
    users::Users,
};
use crate::{
    Error, Result,
    device::{
        Compiled, Region, allocation::Storage, arguments::Use, compiled::Code, gate::Gate, lock,
    },
};
use cudarc::driver::sys::{self, CUstream};
use std::{
    collections::hash_map::Entry,
    ffi::c_void,
    ptr,
    sync::{Arc, atomic::Ordering},
    thread,
    time::Duration,
};

pub(in crate::device) struct CudaStream {
    pub gpu: &'static Gpu,
    pub(super) handle: CUstream,
    pub(super) timeline: Arc<Timeline>,
    owned: bool,
}

// SAFETY: the driver's handles may be used from any thread.
unsafe impl Send for CudaStream {}
// SAFETY: as above.
unsafe impl Sync for CudaStream {}

impl CudaStream {
    pub fn new(ordinal: usize) -> Result<Self> {
        Self::on(Gpu::get(ordinal)?)
    }

    pub(super) fn on(gpu: &'static Gpu) -> Result<Self> {
        let (_context, mut handle) = (gpu.enter()?, ptr::null_mut());
        let (timeline, _relaxed) = (Timeline::new(gpu, Now::Idle)?, Relaxed::new());
        // SAFETY: the pointer is to a local.
        unsafe {
            driver!(cuStreamCreate(
                &mut handle,
                sys::CUstream_flags::CU_STREAM_NON_BLOCKING as u32
            ))
        }?;
        *lock(&timeline.now) = Now::InStream(handle);
        Ok(Self {
            gpu,
            handle,
            timeline,
            owned: true,
        })
    }

    /// # Safety
    /// `handle` stays a valid stream for as long as this lives.
    pub unsafe fn foreign(gpu: &'static Gpu, handle: *mut c_void) -> Result<Self> {
        let (_context, handle, mut context): (_, CUstream, _) =
            (gpu.enter()?, handle.cast(), ptr::null_mut());
        // SAFETY: the handle is valid, and the pointer is to a local.
        unsafe { driver!(cuStreamGetCtx(handle, &mut context)) }?;
        if context != gpu.context {
            return Err(Error::Invalid {
                cause: "the stream is not in the primary context of this device",
            });
        }
        let now = if handle.addr() == PER_THREAD {
            Now::Chained(Event::new(false)?, None)
        } else {
            Now::InStream(handle)
        };
        let timeline = Timeline::new(gpu, now)?;
        timeline.exposed.store(true, Ordering::Relaxed);
        Ok(Self {
            gpu,
            handle,
            timeline,
            owned: false,
        })
    }

    pub fn as_raw(&self) -> *mut c_void {
        let _no_query = lock(&self.timeline.now);
        self.timeline.exposed.store(true, Ordering::Relaxed);
        self.handle.cast()
    }

    pub fn gate(&self) -> Arc<Gate> {
        self.timeline.marks.gate.clone()
    }

    /// A number that no other stream has.
    #[inline]
    pub fn id(&self) -> u64 {
        self.timeline.id
    }

    #[inline]
    pub fn is_per_thread(&self) -> bool {
        self.handle.addr() == PER_THREAD
    }

    /// Threads that share the per-thread handle are chained through one event, to act as one stream.
    fn follow_other_threads(&self, and_lead: bool) -> Result<()> {
        if let Now::Chained(last, leader) = &mut *lock(&self.timeline.now) {
            let me = thread::current().id();
            drain_at_exit(self.gpu);
            if leader.is_some_and(|leader| leader != me) {
                // SAFETY: the handle is valid.
                unsafe { last.precede(self.handle) }?;
            }
            if and_lead {
                // SAFETY: as above.
                unsafe { last.record(self.handle) }?;
                *leader = Some(me);
            }
        }
        Ok(())
    }

    /// Follows each step that is not captured, before any of its memory can go back to the pool.
    #[inline]
    pub fn end_step(&self) -> Result<()> {
        if self.is_per_thread() {
            self.follow_other_threads(true)?;
        }
        Ok(())
    }

    /// Makes `users` the record of memory that only this stream uses.
    #[inline]
    pub fn claim(&self, users: &mut Users) {
        users.reset_to(&self.timeline);
    }

    /// Makes its later work wait for all that `users` have been given. It makes the context current.
    pub fn follow(&self, users: &Users) -> Result<()> {
        let _context = self.gpu.enter()?;
        if self.callers_graph()?.is_some() {
            return users.precede(Waiter::Capture(self.handle, &self.timeline), self.id());
        }
        self.order(&[])?;
        users.precede(Waiter::Stream(self.handle), self.id())?;
        self.end_step()
    }

    /// Makes its later work wait for conflicting uses on other streams.
    #[inline]
    pub fn order(&self, uses: &[Use]) -> Result<()> {
        self.timeline.has_work.store(true, Ordering::Relaxed);
        // Only now, since another thread may have freed this step's scratch a moment ago.
        if self.is_per_thread() {
            self.follow_other_threads(false)?;
        }
        self.admit(uses, Waiter::Stream(self.handle))
    }

    #[inline]
    pub(super) fn admit(&self, uses: &[Use], waiter: Waiter) -> Result<()> {
        for Use { region, writes } in uses {
            if let Some(Storage::Gpu(users)) = region.owner().map(|owner| &owner.storage) {
                lock(users).admit(&self.timeline, *writes, waiter)?;
            }
        }
        Ok(())
    }

    #[inline]
    pub fn fault_address(&self) -> u64 {
        self.timeline.fault.as_ptr().addr() as u64
    }

    /// The address of `bytes` of zeroed, pinned memory, which is handed on with its fault word.
    pub fn zeroed_log(&self, bytes: usize) -> Result<usize> {
        let mut logs = lock(&self.gpu.logs);
        let address = match logs.entry(self.fault_address()) {
            Entry::Occupied(earlier) => *earlier.get(),
            Entry::Vacant(room) => *room.insert(pinned(bytes)?.expose_provenance()),
        };
        // SAFETY: it has this size, and the work of the word's last holder is over.
        unsafe { ptr::with_exposed_provenance_mut::<u8>(address).write_bytes(0, bytes) };
        Ok(address)
    }

    /// Whether all its work is done, and the caller is not capturing it. It makes the context current.
    pub fn is_idle(&self) -> Result<bool> {
        let (_context, _relaxed) = (self.gpu.enter()?, Relaxed::new());
        if self.callers_graph()?.is_some() {
            return Ok(false);
        }
        self.follow_other_threads(false)?;
        // SAFETY: the handle is valid.
        Ok(unsafe { sys::cuStreamQuery(self.handle) } == sys::CUresult::CUDA_SUCCESS)
    }

    pub fn has_fault(&self) -> bool {
        self.timeline.fault.load(Ordering::Acquire) != 0
    }

    pub fn take_fault(&self) -> Option<Error> {
        let word = self.timeline.fault;
        let code = (word.load(Ordering::Acquire) != 0).then(|| word.swap(0, Ordering::AcqRel))?;
        lock(&self.gpu.faults).get(&code).cloned()
    }

    #[inline]
    pub fn launch(
        &self,
        kernel: &Compiled,
        blocks: u32,
        slots: &[u64],
        is_captured: bool,
    ) -> Result<()> {
        let Code::Gpu(function) = &kernel.code else {
            unreachable!("kernels are cached by device");
        };
        // SAFETY: the kernel was traced for these slots.
        unsafe {
            self.gpu
                .driver
                .launch(function, (blocks, slots), self.handle, is_captured)
        }
    }

    pub fn zero(&self, region: Region) -> Result<()> {
        if region.bytes == 0 {
            return Ok(());
        }
        // SAFETY: a region is valid memory of this device.
        unsafe {
            driver!(cuMemsetD8Async(
                region.address as u64,
                0,
                region.bytes,
                self.handle
            ))
        }
    }

    pub fn copy(&self, to: Region, from: Region) -> Result<()> {
        if to.bytes == 0 {
            return Ok(());
        }
        let is_transfer = to.is_pinned() || from.is_pinned();
        let (to, from, bytes) = (to.address as u64, from.address as u64, to.bytes);
        // SAFETY: a region is valid memory of this device, or pinned memory that it sees.
        unsafe {
            if !is_transfer {
                return driver!(cuMemcpyDtoDAsync_v2(to, from, bytes, self.handle));
            }
            driver!(cuMemcpyAsync(to, from, bytes, self.handle))
        }
    }

    /// Lets later waits end here. The caller's job has enqueued all its steps so far.
    pub fn add_mark(&self) -> Result<()> {
        self.timeline.mark(1)
    }

    pub fn wait(&self) -> Result<()> {
        let _relaxed = Relaxed::new();
        // SAFETY: the handle is valid.
        unsafe { driver!(cuStreamSynchronize(self.handle)) }
    }

    pub fn time(&self, enqueue: impl FnOnce() -> Result<()>) -> Result<Duration> {
        let _context = self.gpu.enter()?;
        let (start, end) = (Event::new(true)?, Event::new(true)?);
        // SAFETY: the handle is valid.
        unsafe { start.record(self.handle) }?;
        enqueue()?;
        // SAFETY: as above.
        unsafe { end.record(self.handle) }?;
        end.wait()?;
        end.since(&start)
    }

    /// An event after all its work so far.
    pub(super) fn mark(&self) -> Result<Event> {
        let event = Event::new(false)?;
        // SAFETY: the handle is valid.
        unsafe { event.record(self.handle) }?;
        Ok(event)
    }
}

impl Drop for CudaStream {
    fn drop(&mut self) {
        let (_context, _relaxed) = (self.gpu.enter(), Relaxed::new());
        let (mut now, lost) = (lock(&self.timeline.now), Now::Lost(self.handle));
        if !self.is_per_thread() {
            *now = match self.callers_graph() {
                Ok(None) => self.mark().map_or(lost, Now::At),
                _ if self.timeline.has_work.load(Ordering::Relaxed) => lost,
                _ => Now::Idle,
            };
        }
        // A lost timeline stays open, so that the pool does not hand its memory out.
        self.timeline
            .closed
            .store(!matches!(*now, Now::Lost(_)), Ordering::Release);
        if self.owned {
            // SAFETY: nothing names the handle any more, and the driver lets its work finish.
            unsafe { sys::cuStreamDestroy_v2(self.handle) };
        }
    }
}
