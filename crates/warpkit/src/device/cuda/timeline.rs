//! Ordering the uses of memory across streams, with no cost while there is only one.

use super::{
    driver::{Event, Relaxed},
    gpu::Gpu,
};
use crate::{Error, Result, device::lock};
use cudarc::driver::sys::{self, CUstream, CUstreamCaptureStatus};
use smallvec::SmallVec;
use std::{
    ptr,
    sync::{
        Arc, Mutex,
        atomic::{AtomicBool, AtomicU64, Ordering},
    },
};

/// The work of one stream, as others can wait for it. It may outlive the stream.
#[derive(Debug)]
pub struct Timeline {
    gpu: &'static Gpu,
    pub now: Mutex<Now>,
    /// Whether the stream is gone.
    pub closed: AtomicBool,
    /// Pinned host memory, where kernels leave the code of the first fault.
    pub fault: &'static AtomicU64,
}

/// How to name all the work that a stream has been given so far.
#[derive(Debug)]
pub enum Now {
    /// By recording an event in it.
    InStream(CUstream),
    /// By this event, for a stream that is being captured, is gone, or differs between threads.
    At(Event),
    /// Only by waiting for the whole device.
    Unknown,
}

// SAFETY: the driver's handles may be used from any thread.
unsafe impl Send for Now {}

impl Now {
    fn has_passed(&self) -> bool {
        matches!(self, Now::At(end) if end.has_passed())
    }
}

impl Timeline {
    pub fn new(gpu: &'static Gpu, now: Now) -> Result<Arc<Self>> {
        let fault = lock(&gpu.fault_words).take()?;
        Ok(Arc::new(Self {
            gpu,
            now: Mutex::new(now),
            closed: AtomicBool::new(false),
            fault,
        }))
    }

    /// Calls `wait` with an event that follows all of its work so far.
    fn reach(&self, wait: &dyn Fn(&Event) -> Result<()>) -> Result<()> {
        match *lock(&self.now) {
            // SAFETY: it takes no arguments.
            Now::Unknown => unsafe { driver!(cuCtxSynchronize()) },
            Now::At(ref event) => wait(event),
            Now::InStream(stream) => {
                let (event, mut status) = (
                    Event::new(false)?,
                    CUstreamCaptureStatus::CU_STREAM_CAPTURE_STATUS_NONE,
                );
                // SAFETY: a stream leaves `InStream`, under this lock, before it is destroyed.
                unsafe {
                    driver!(cuStreamIsCapturing(stream, &mut status))?;
                    if status != CUstreamCaptureStatus::CU_STREAM_CAPTURE_STATUS_NONE {
                        return Err(Error::Invalid {
                            cause: "a buffer was last used on another stream, which is being captured",
                        });
                    }
                    event.record(stream)?;
                }
                wait(&event)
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
        let last = std::mem::replace(&mut *lock(&self.now), Now::Unknown);
        lock(&self.gpu.fault_words).retired.push((self.fault, last));
    }
}

/// Pinned words for streams to take. The pages are never freed.
#[derive(Default)]
pub struct FaultWords {
    fresh: &'static [AtomicU64],
    /// Each with the last work that could write it.
    retired: Vec<(&'static AtomicU64, Now)>,
}

impl FaultWords {
    fn take(&mut self) -> Result<&'static AtomicU64> {
        const PAGE: usize = 4096;
        let word = match self.retired.iter().position(|(_, last)| last.has_passed()) {
            Some(at) => self.retired.swap_remove(at).0,
            None => {
                if self.fresh.is_empty() {
                    let (mut page, _relaxed) = (ptr::null_mut(), Relaxed::new());
                    // SAFETY: the page is aligned, zeroed here, and never freed. With unified
                    // addressing, which every supported GPU has, kernels see it at the same address.
                    self.fresh = unsafe {
                        driver!(cuMemHostAlloc(
                            &mut page,
                            PAGE,
                            sys::CU_MEMHOSTALLOC_PORTABLE | sys::CU_MEMHOSTALLOC_DEVICEMAP
                        ))?;
                        page.cast::<u8>().write_bytes(0, PAGE);
                        std::slice::from_raw_parts(page.cast(), PAGE / 8)
                    };
                }
                self.fresh.split_off_first().expect("filled above")
            }
        };
        word.store(0, Ordering::Relaxed);
        Ok(word)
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
    /// Has `user` `wait` for the uses that its own would conflict with, and notes that use.
    #[inline]
    pub fn admit(
        &mut self,
        user: &Arc<Timeline>,
        writes: bool,
        wait: &dyn Fn(&Event) -> Result<()>,
    ) -> Result<()> {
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
            other.reach(wait)?;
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

    /// Blocks until no stream uses the memory.
    pub fn wait(&self) -> Result<()> {
        self.writer
            .iter()
            .chain(&self.readers)
            .try_for_each(|user| user.reach(&Event::wait))
    }
}
