//! Recording work once, to replay it many times.

use super::{
    Allocation, DeviceKind, Job, Stream,
    arguments::Use,
    cuda::GraphExec,
    host::HostStream,
    lock,
    profiling::{self, GpuStep},
};
use crate::{Error, Result};
use std::{
    cell::RefCell,
    collections::BTreeMap,
    fmt,
    sync::{Arc, Mutex},
};

type HostWork = Box<dyn Fn(&HostStream) -> Result<()> + Send + Sync>;

thread_local!(static CAPTURING: RefCell<Option<Stream>> = const { RefCell::new(None) });

/// The stream that this thread is capturing, if it is on `device`.
#[inline]
pub(super) fn capturing_stream(device: DeviceKind) -> Option<Stream> {
    // Work may be enqueued from the destructor of another thread-local.
    let on_device =
        |stream: &RefCell<Option<Stream>>| stream.borrow().clone().filter(|it| it.kind() == device);
    CAPTURING.try_with(on_device).ok().flatten()
}

/// What captured work needs at each replay.
#[derive(Default)]
pub(super) struct Recording {
    /// Each allocation that it touches, by address.
    memory: BTreeMap<usize, (Arc<Allocation>, Use)>,
    /// Only on the CPU device and in the simulator.
    steps: Vec<(Vec<Use>, HostWork)>,
    /// Only on a GPU.
    pub gpu_steps: Vec<GpuStep>,
}

impl Recording {
    pub fn keep(&mut self, uses: &[Use]) {
        for &one in uses {
            if let Some(owner) = one.region.keep() {
                self.memory
                    .entry(owner.address)
                    .or_insert((owner, one))
                    .1
                    .writes |= one.writes;
            }
        }
    }

    pub fn add_step(&mut self, uses: &[Use], work: HostWork) {
        uses.iter().for_each(|it| it.region.mark_in_graph());
        self.steps.push((uses.to_vec(), work));
    }
}

/// Work recorded by [`Stream::capture`], which a GPU replays with one launch.
///
/// It keeps its scratch and every buffer that it touches alive. A replay reads slices and
/// [`Scalar`](crate::Scalar)s afresh; captured plain values stay as they were.
///
/// ```
/// use warpkit::prelude::*;
///
/// let device = Device::auto()?;
/// let mut x = device.upload(&[1u32, 2, 3])?;
/// let graph = device.default_stream().capture(|| x.iter().sum())?;
/// graph.launch()?;
/// assert_eq!(graph.output().get()?, 6);
///
/// x.write(&[10, 20, 30])?;
/// graph.launch()?;
/// assert_eq!(graph.output().get()?, 60);
/// # warpkit::Result::<()>::Ok(())
/// ```
pub struct Graph<T = ()> {
    exec: Option<GraphExec>,
    recording: Recording,
    uses: Vec<Use>,
    /// Replays share their scratch, so two threads take turns.
    replaying: Mutex<()>,
    stream: Stream,
    output: T,
}

/// Ends a capture on every path, a panic too.
struct Capturing<'a>(&'a Stream);

impl Capturing<'_> {
    fn end(&self) -> Option<(Recording, Result<Option<GraphExec>>)> {
        CAPTURING.take()?;
        let recording = lock(&self.0.0.recording).take();
        let exec = self.0.cuda().map(|stream| stream.end_capture()).transpose();
        self.0.0.gate.open();
        Some((recording?, exec))
    }
}

impl Drop for Capturing<'_> {
    fn drop(&mut self) {
        self.end();
    }
}

impl Stream {
    /// Records, without running it, all that `enqueue` puts on any stream of this device from this
    /// thread. What `enqueue` returns becomes the graph's [`output`](Graph::output).
    ///
    /// Waits and host transfers cannot be recorded, and are errors inside. So are other threads'
    /// calls on this stream meanwhile. See [`Graph`] for an example.
    pub fn capture<T>(&self, enqueue: impl FnOnce() -> Result<T>) -> Result<Graph<T>> {
        let capturing = self.begin_capture()?;
        let output = enqueue()?;
        let (recording, exec) = capturing.end().expect("the capture began above");
        let uses = recording.memory.values().map(|(_, one)| *one).collect();
        Ok(Graph {
            exec: exec?,
            recording,
            uses,
            replaying: Mutex::default(),
            stream: self.clone(),
            output,
        })
    }

    fn begin_capture(&self) -> Result<Capturing<'_>> {
        let captured = Job::new(self, "capture")?.is_captured();
        if captured || CAPTURING.with_borrow(Option::is_some) {
            return Err(Error::Invalid {
                cause: "a capture cannot begin inside another",
            });
        }
        self.0.gate.close()?;
        if let Some(stream) = self.cuda() {
            stream.begin_capture().inspect_err(|_| self.0.gate.open())?;
        }
        *lock(&self.0.recording) = Some(Recording::default());
        CAPTURING.set(Some(self.clone()));
        Ok(Capturing(self))
    }
}

impl<T> Graph<T> {
    /// Enqueues one replay on the stream that it was captured on.
    pub fn launch(&self) -> Result<()> {
        let job = Job::new(&self.stream, "graph")?;
        if job.is_captured() {
            return Err(Error::Invalid {
                cause: "a graph cannot be launched inside a capture",
            });
        }
        let _turn = lock(&self.replaying);
        job.admit(&self.uses)?;
        if let (Some(stream), Some(exec)) = (self.stream.cuda(), &self.exec) {
            let _printing = self.stream.0.log.get().map(|log| log.turn());
            match profiling::is_on() {
                true => job.replay_profiled(stream, exec, &self.recording.gpu_steps)?,
                false => stream.replay(exec)?,
            }
            return job.end_step(stream);
        }
        for (uses, work) in &self.recording.steps {
            job.execute(uses, work);
        }
        Ok(())
    }

    /// What the captured closure returned. Buffers and scalars in it hold the last replay's
    /// results, and unspecified values before the first.
    pub fn output(&self) -> &T {
        &self.output
    }

    /// As [`output`](Self::output), to write into.
    pub fn output_mut(&mut self) -> &mut T {
        &mut self.output
    }
}

impl<T> fmt::Debug for Graph<T> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Graph")
            .field("stream", &self.stream)
            .finish_non_exhaustive()
    }
}
