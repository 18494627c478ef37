//! Ordering the uses of memory across streams, with no cost while there is only one.

use super::{
    driver::{Event, Relaxed, pinned},
    gpu::Gpu,
};
use crate::{Error, Result, device::lock};
use cudarc::driver::sys::{CUstream, CUstreamCaptureStatus};
use smallvec::SmallVec;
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
    gpu: &'static Gpu,
    pub now: Mutex<Now>,
    /// Whether the stream is gone.
    pub closed: AtomicBool,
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
        let fault = gpu.fault_words.take()?;
        Ok(Arc::new(Self {
            gpu,
            now: Mutex::new(now),
            closed: AtomicBool::new(false),
            has_work: AtomicBool::new(false),
            fault,
        }))
    }

    /// Has `waiter` wait for all of its work so far.
    fn reach(&self, waiter: Waiter) -> Result<()> {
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
                const NONE: CUstreamCaptureStatus =
                    CUstreamCaptureStatus::CU_STREAM_CAPTURE_STATUS_NONE;
                let (event, mut status) = (Event::new(false)?, NONE);
                // SAFETY: a stream leaves `InStream`, under this lock, before it is destroyed.
                unsafe {
                    driver!(cuStreamIsCapturing(stream, &mut status))?;
                    if status != NONE {
                        return Err(CAPTURED);
                    }
                    event.record(stream)?;
                }
                drop(now);
                waiter.wait(&event)
            }
        }
    }

    fn is_over(&self) -> bool {
        self.closed.load(Ordering::Acquire) && lock(&self.now).has_passed()
    }
}

impl Drop for Timeline {
    /// Makes no driver call, since it may run in the driver's own callback.
    fn drop(&mut self) {
        let last = std::mem::replace(&mut *lock(&self.now), Now::Idle);
        lock(&self.gpu.fault_words.retired).push((self.fault, last));
    }
}

/// Pinned words for streams to take. The pages are never freed.
#[derive(Default)]
pub struct FaultWords {
    fresh: Mutex<&'static [AtomicU64]>,
    /// Each with the last work that could write it. The driver's callback takes this lock, so it is
    /// never held across a driver call.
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

/// The streams that may still be using some memory.
#[derive(Debug, Default)]
pub struct Users {
    writer: Option<Arc<Timeline>>,
    /// Those that have read it since, and so have already waited for the writer.
    readers: SmallVec<[Arc<Timeline>; 2]>,
}

impl Users {
    /// Has `user` wait for the uses that its own would conflict with, and notes that use.
    #[inline]
    pub fn admit(&mut self, user: &Arc<Timeline>, writes: bool, waiter: Waiter) -> Result<()> {
        let is_user = |other: &Arc<Timeline>| Arc::ptr_eq(other, user);
        let (wrote, read) = (
            self.writer.iter().any(is_user),
            self.readers.iter().any(is_user),
        );
        if (wrote && self.readers.is_empty()) || (!writes && (wrote || read)) {
            return Ok(());
        }
        let readers = if writes { &self.readers[..] } else { &[] };
        for other in self
            .writer
            .iter()
            .chain(readers)
            .filter(|other| !is_user(other))
        {
            other.reach(waiter)?;
        }
        if writes {
            *self = Self {
                writer: Some(user.clone()),
                readers: SmallVec::new(),
            };
        } else {
            self.readers.retain(|reader| !reader.is_over());
            self.readers.push(user.clone());
        }
        Ok(())
    }

    /// Whether `user` can take the memory over without tying itself to a stream that goes on.
    #[inline]
    pub fn would_not_delay(&self, user: &Arc<Timeline>) -> bool {
        let harmless = |other: &Arc<Timeline>| {
            Arc::ptr_eq(other, user) || other.closed.load(Ordering::Acquire)
        };
        self.writer.iter().chain(&self.readers).all(harmless)
    }

    /// Whether only a wait for the whole device can follow some of them.
    pub fn any_lost(&self) -> bool {
        let mut all = self.writer.iter().chain(&self.readers);
        all.any(|user| matches!(*lock(&user.now), Now::Lost(_)))
    }

    /// Has `waiter` wait until no stream uses the memory.
    pub fn wait(&self, waiter: Waiter) -> Result<()> {
        let mut all = self.writer.iter().chain(&self.readers);
        all.try_for_each(|user| user.reach(waiter))
    }
}
