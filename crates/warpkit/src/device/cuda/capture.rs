//! CUDA graphs: warpkit's own captures, and work that lands in the caller's.

use super::{
    driver::{Relaxed, checked},
    gpu::Gpu,
    stream::CudaStream,
    timeline::{Now, Timeline, Waiter},
};
use crate::{
    Error, Result,
    device::{Allocation, arguments::Use, lock},
};
use cudarc::driver::sys::{self, CUgraph, CUgraphExec, CUstreamCaptureMode, CUstreamCaptureStatus};
use std::{
    ffi::c_void,
    ptr,
    sync::{
        Arc, Mutex,
        atomic::{AtomicBool, Ordering},
    },
};

/// `CU_STREAM_LEGACY`, which names the same stream as a null handle.
const LEGACY: usize = 1;

/// The graph into which the caller is capturing a stream.
pub(in crate::device) struct CallerGraph(CUgraph);

/// An instantiated graph.
pub(in crate::device) struct GraphExec {
    gpu: &'static Gpu,
    handle: CUgraphExec,
    /// The launches, copies and other steps in it.
    pub nodes: usize,
}

// SAFETY: the driver's handles may be used from any thread, and its `Graph` keeps two from using it at once.
unsafe impl Send for GraphExec {}
// SAFETY: as above.
unsafe impl Sync for GraphExec {}

impl Drop for GraphExec {
    fn drop(&mut self) {
        let (_context, _relaxed) = (self.gpu.enter(), Relaxed::new());
        // SAFETY: the handle is valid, and the driver lets a running replay finish.
        unsafe { sys::cuGraphExecDestroy(self.handle) };
    }
}

/// What the caller's graph keeps alive: memory, and the stream's fault word.
type Loan = (Vec<Arc<Allocation>>, Arc<Timeline>);

unsafe extern "C" fn end_loan(loan: *mut c_void) {
    // SAFETY: the driver calls this once, with the box that `lend_to` gave it.
    let loan = unsafe { Box::from_raw(loan.cast::<Loan>()) };
    let ended = &loan.1.gpu.ended_loans;
    lock(&ended.loans).push(*loan);
    ended.any.store(true, Ordering::Release);
}

/// What the caller's graphs have let go. The driver's callback may not call the driver or block,
/// and a memory resource may do both, so the next call that deals with memory drops these.
#[derive(Default)]
pub(in crate::device) struct EndedLoans {
    any: AtomicBool,
    loans: Mutex<Vec<Loan>>,
}

impl EndedLoans {
    #[inline]
    pub fn clear(&self) {
        if self.any.load(Ordering::Relaxed) && self.any.swap(false, Ordering::Acquire) {
            let loans = std::mem::take(&mut *lock(&self.loans));
            drop(loans);
        }
    }
}

impl CudaStream {
    /// Gives the caller's graph, if they are capturing this stream.
    #[inline]
    pub fn callers_graph(&self) -> Result<Option<CallerGraph>> {
        const NONE: CUstreamCaptureStatus = CUstreamCaptureStatus::CU_STREAM_CAPTURE_STATUS_NONE;
        let (mut status, mut graph, null) = (NONE, ptr::null_mut(), ptr::null_mut::<u8>());
        // SAFETY: the handle is valid, and each pointer is to a local or is an optional one left null.
        let result = unsafe {
            (self.gpu.driver.capture_info)(
                self.handle,
                &mut status,
                null.cast(),
                &mut graph,
                null.cast(),
                null.cast(),
            )
        };
        checked("cuStreamGetCaptureInfo", result)?;
        Ok((status != NONE).then_some(CallerGraph(graph)))
    }

    /// Keeps the memory alive for as long as the caller's graph and its instances. Work of other
    /// streams on that memory is waited for now, since a replay cannot wait for it.
    pub fn lend_to(&self, graph: &CallerGraph, uses: &[Use]) -> Result<()> {
        self.admit(uses, Waiter::Capture(self.handle, &self.timeline))?;
        let memory = uses.iter().filter_map(|it| it.region.keep()).collect();
        let (loan, mut object): (Box<Loan>, _) =
            (Box::new((memory, self.timeline.clone())), ptr::null_mut());
        let no_sync = sys::CUuserObject_flags::CU_USER_OBJECT_NO_DESTRUCTOR_SYNC as u32;
        let moved = sys::CUuserObjectRetain_flags::CU_GRAPH_USER_OBJECT_MOVE as u32;
        // SAFETY: the graph is valid during the capture, and takes over the object's one reference.
        unsafe {
            driver!(cuUserObjectCreate(
                &mut object,
                Box::into_raw(loan).cast(),
                Some(end_loan),
                1,
                no_sync
            ))?;
            driver!(cuGraphRetainUserObject(graph.0, object, 1, moved)).inspect_err(|_| {
                sys::cuUserObjectRelease(object, 1);
            })
        }
    }

    pub fn begin_capture(&self) -> Result<()> {
        if self.handle.addr() <= LEGACY {
            let cause = "CUDA cannot capture its default stream: use `Device::stream`";
            return Err(Error::Invalid { cause });
        }
        let (_context, mut now) = (self.gpu.enter()?, lock(&self.timeline.now));
        let before = self.mark()?;
        // SAFETY: the handle is valid.
        unsafe {
            driver!(cuStreamBeginCapture_v2(
                self.handle,
                CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_RELAXED
            ))
        }?;
        if !self.is_per_thread() {
            *now = Now::At(before);
        }
        Ok(())
    }

    pub fn end_capture(&self) -> Result<GraphExec> {
        let (_context, mut now) = (self.gpu.enter()?, lock(&self.timeline.now));
        let (mut graph, mut exec, _relaxed) = (ptr::null_mut(), ptr::null_mut(), Relaxed::new());
        if !self.is_per_thread() {
            *now = Now::InStream(self.handle);
        }
        // SAFETY: the handles are valid, and the pointers are to locals.
        unsafe {
            driver!(cuStreamEndCapture(self.handle, &mut graph))?;
            let mut nodes = 0;
            let instantiated = driver!(cuGraphGetNodes(graph, ptr::null_mut(), &mut nodes))
                .and_then(|()| driver!(cuGraphInstantiateWithFlags(&mut exec, graph, 0)));
            sys::cuGraphDestroy(graph);
            instantiated.map(|()| GraphExec {
                gpu: self.gpu,
                handle: exec,
                nodes,
            })
        }
    }

    pub fn replay(&self, graph: &GraphExec) -> Result<()> {
        // SAFETY: the handles are valid, and the graph's owner keeps its memory alive.
        unsafe { driver!(cuGraphLaunch(graph.handle, self.handle)) }
    }
}
