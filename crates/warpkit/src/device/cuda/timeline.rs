//! Ordering the uses of memory across streams, with no cost while there is only one.

use super::{
    driver::{Event, Relaxed, pinned},
    gpu::Gpu,
    marks::{Marks, Stamp},
};
use crate::{Error, Result, device::lock};
use cudarc::driver::sys::{self, CUresult, CUstream, CUstreamCaptureStatus};
use std::{
    sync::{
        Arc, Mutex,
        atomic::{AtomicBool, AtomicU64, Ordering},
    },
    thread::ThreadId,
};

/// The work of one stream, as others can wait for it. It may outlive the stream.
#[derive(Debug)]
pub struct Timeline {
    pub gpu: &'static Gpu,
    /// From 1, and never used again.
    pub id: u64,
    pub now: Mutex<Now>,
    pub marks: Marks,
    /// Whether the stream is gone.
    pub closed: AtomicBool,
    /// Whether the caller has its handle, and so may begin to capture it at any moment. It is set
    /// under the lock of `now`.
    pub exposed: AtomicBool,
    /// Whether it stands for any work that runs, and is not just captured.
    pub has_work: AtomicBool,
    /// Pinned host memory, where kernels leave the code of the first fault.
    pub fault: &'static AtomicU64,
}

/// How to name all the work that a stream has been given so far.
#[derive(Debug)]
pub enum Now {
    /// By recording an event in it.
    InStream(CUstream),
    /// By this event, for a stream that warpkit is capturing or that is gone.
    At(Event),
    /// By this event, which chains the threads that share the per-thread handle. It is given with
    /// the thread that last recorded it.
    Chained(Event, Option<ThreadId>),
    /// There is none.
    Idle,
    /// Only by waiting for the whole device: the stream was dropped inside the caller's capture,
    /// where no event can follow the work from before it.
    Lost(CUstream),
}

/// Who has to wait for other work. Its stream is valid.
#[derive(Clone, Copy)]
pub enum Waiter<'a> {
    Host,
    Stream(CUstream),
    /// A stream that the caller is capturing. A replay cannot wait, so the host does.
    Capture(CUstream, &'a Timeline),
}

impl Waiter<'_> {
    fn wait(self, event: &Event) -> Result<()> {
        match self {
            // SAFETY: a waiter's stream is valid.
            Self::Stream(stream) => unsafe { event.precede(stream) },
            _ => event.wait(),
        }
    }
}

// SAFETY: the driver's handles may be used from any thread.
unsafe impl Send for Now {}

impl Now {
    fn has_passed(&self) -> bool {
        match self {
            Now::At(end) | Now::Chained(end, _) => end.has_passed(),
            Now::Idle => true,
            Now::InStream(_) | Now::Lost(_) => false,
        }
    }
}

impl Timeline {
    pub fn new(gpu: &'static Gpu, now: Now) -> Result<Arc<Self>> {
        static NEXT_ID: AtomicU64 = AtomicU64::new(1);
        let fault = gpu.fault_words.take()?;
        Ok(Arc::new(Self {
            gpu,
            id: NEXT_ID.fetch_add(1, Ordering::Relaxed),
            exposed: AtomicBool::new(false),
            now: Mutex::new(now),
            marks: Marks::default(),
            closed: AtomicBool::new(false),
            has_work: AtomicBool::new(false),
            fault,
        }))
    }

    /// Has `waiter` wait for all of its work so far.
    pub fn reach(&self, waiter: Waiter) -> Result<()> {
        const CAPTURED: Error = Error::Invalid {
            cause: "a buffer was last used on another stream, which is being captured",
        };
        let mut now = lock(&self.now);
        match (&*now, waiter) {
            (Now::Idle, _) => Ok(()),
            (Now::At(event) | Now::Chained(event, _), _) => waiter.wait(event),
            // A caller may wrap one handle many times, even once for each call.
            (&Now::InStream(stream), Waiter::Stream(same)) if stream == same => Ok(()),
            (&(Now::InStream(stream) | Now::Lost(stream)), Waiter::Capture(same, heir))
                if stream == same =>
            {
                heir.has_work
                    .fetch_or(self.has_work.load(Ordering::Relaxed), Ordering::Relaxed);
                Ok(())
            }
            // Waiting for the device would ruin the capture.
            (Now::Lost(_), Waiter::Capture(..)) => Err(CAPTURED),
            (Now::Lost(_), _) => {
                let _relaxed = Relaxed::new();
                // SAFETY: it takes no arguments.
                unsafe { driver!(cuCtxSynchronize()) }?;
                *now = Now::Idle;
                self.closed.store(true, Ordering::Release);
                Ok(())
            }
            (&Now::InStream(stream), _) => {
                // SAFETY: a stream leaves `InStream`, under this lock, before it is destroyed.
                let event = unsafe {
                    if is_capturing(stream)? {
                        return Err(CAPTURED);
                    }
                    self.marks.record(stream, 0)?
                };
                drop(now);
                waiter.wait(&event)
            }
        }
    }

    /// Has `waiter` wait for one use, and for as little more as its marks allow.
    pub fn reach_use(&self, used: Stamp, waiter: Waiter) -> Result<()> {
        // The caller's own work on the memory may have come after warpkit's.
        let is_exposed = self.exposed.load(Ordering::Relaxed);
        let Some(mark) = self.marks.after(used).filter(|_| !is_exposed) else {
            return self.reach(waiter);
        };
        // The next wait is likely to be for the work since.
        self.mark(0)?;
        waiter.wait(&mark)
    }

    /// Adds to its marks, if it takes work now. See [`Marks::record`].
    pub fn mark(&self, own_calls: usize) -> Result<()> {
        // SAFETY: the handle is its own, and valid.
        let marked = self.in_stream(|stream| unsafe { self.marks.record(stream, own_calls) });
        marked.transpose().map(drop)
    }

    /// Whether the stream is gone, and its work done.
    pub fn is_over(&self) -> bool {
        self.closed.load(Ordering::Acquire) && lock(&self.now).has_passed()
    }

    /// Whether the stream is known to have no work left. Asking would spoil a capture of the
    /// caller's, so one whose handle they have is never asked.
    pub fn is_idle(&self) -> bool {
        match *lock(&self.now) {
            Now::InStream(stream) if !self.exposed.load(Ordering::Relaxed) => {
                let (_context, _relaxed) = (self.gpu.enter(), Relaxed::new());
                // SAFETY: a stream leaves `InStream`, under this lock, before it is destroyed.
                unsafe { sys::cuStreamQuery(stream) == CUresult::CUDA_SUCCESS }
            }
            _ => false,
        }
    }

    /// Calls `enqueue` with its handle, unless it has none or is being captured.
    pub fn in_stream<T>(&self, enqueue: impl FnOnce(CUstream) -> T) -> Option<T> {
        match *lock(&self.now) {
            // SAFETY: a stream leaves `InStream`, under this lock, before it is destroyed.
            Now::InStream(stream) if unsafe { is_capturing(stream) } == Ok(false) => {
                Some(enqueue(stream))
            }
            _ => None,
        }
    }
}

/// # Safety
/// `stream` is valid.
unsafe fn is_capturing(stream: CUstream) -> Result<bool> {
    const NONE: CUstreamCaptureStatus = CUstreamCaptureStatus::CU_STREAM_CAPTURE_STATUS_NONE;
    let mut status = NONE;
    // SAFETY: the caller's promise, and the pointer is to a local.
    unsafe { driver!(cuStreamIsCapturing(stream, &mut status)) }?;
    Ok(status != NONE)
}

impl Drop for Timeline {
    fn drop(&mut self) {
        let last = std::mem::replace(&mut *lock(&self.now), Now::Idle);
        lock(&self.gpu.fault_words.retired).push((self.fault, last));
    }
}

/// Pinned words for streams to take. The pages are never freed.
#[derive(Default)]
pub struct FaultWords {
    fresh: Mutex<&'static [AtomicU64]>,
    /// Each with the last work that could write it.
    retired: Mutex<Vec<(&'static AtomicU64, Now)>>,
}

impl FaultWords {
    fn take(&self) -> Result<&'static AtomicU64> {
        const PAGE: usize = 4096;
        let mut retired = std::mem::take(&mut *lock(&self.retired));
        let idle = retired.iter().position(|(_, last)| last.has_passed());
        let reused = idle.map(|at| retired.swap_remove(at).0);
        lock(&self.retired).append(&mut retired);
        if let Some(word) = reused {
            word.store(0, Ordering::Relaxed);
            return Ok(word);
        }
        let mut fresh = lock(&self.fresh);
        if fresh.is_empty() {
            let page = pinned(PAGE)?;
            // SAFETY: the page is aligned, zeroed here, and never freed.
            *fresh = unsafe {
                page.write_bytes(0, PAGE);
                std::slice::from_raw_parts(page.cast(), PAGE / 8)
            };
        }
        Ok(fresh.split_off_first().expect("filled above"))
    }
}
