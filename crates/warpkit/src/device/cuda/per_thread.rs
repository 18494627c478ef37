//! The handle that names another stream on each thread.
//!
//! The driver destroys a thread's stream as the thread ends. That never returns if the stream has work
//! left that waited for another thread's `cuMemAllocAsync` (seen with driver 580.178.04).

use super::{driver::Relaxed, gpu::Gpu};
use cudarc::driver::sys;
use std::{cell::RefCell, ptr};

/// `CU_STREAM_PER_THREAD`.
pub(super) const PER_THREAD: usize = 2;

struct Used(Vec<&'static Gpu>);

impl Drop for Used {
    fn drop(&mut self) {
        for gpu in &self.0 {
            let (_context, _relaxed) = (gpu.enter(), Relaxed::new());
            // SAFETY: the handle is always valid. A failure stays with the context, for others to see.
            unsafe { sys::cuStreamSynchronize(ptr::without_provenance_mut(PER_THREAD)) };
        }
    }
}

/// Has the calling thread wait for its stream before the driver destroys that.
pub(super) fn drain_at_exit(gpu: &'static Gpu) {
    thread_local!(static USED: RefCell<Used> = const { RefCell::new(Used(Vec::new())) });
    // It fails only in a destructor that runs after that wait.
    _ = USED.try_with(|used| {
        let gpus = &mut used.borrow_mut().0;
        if !gpus.iter().any(|known| ptr::eq(*known, gpu)) {
            gpus.push(gpu);
        }
    });
}
