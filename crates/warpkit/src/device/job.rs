//! One call of the library, on its way to a stream.

use super::{
    Allocation, Arguments, Block, Compiled, DeviceKind, Hidden, Region, Stream,
    arguments::Use,
    cpu,
    cuda::{CallerGraph, CudaStream, Entered},
    graph,
    host::HostStream,
    lock, nvtx,
    profiling::{self, GpuStep, KernelLaunch},
    stream::Backend,
};
use crate::{Error, Result, tuning::Tuning};
use smallvec::SmallVec;
use std::sync::{Arc, atomic::Ordering::Relaxed};
use warpkit_ir::Target;

/// The hardware's limit on a grid's first dimension.
const MOST_BLOCKS: usize = i32::MAX as usize;

/// Enqueues the steps of one call, and holds its scratch until they are all enqueued.
#[doc(hidden)]
pub struct Job {
    stream: Stream,
    /// The algorithm, for profiles, NVTX ranges and messages of the CPU device.
    name: &'static str,
    capture: Capture,
    pub(super) scratch: SmallVec<[Arc<Allocation>; 4]>,
    /// What is left of the memory that scratch comes from first.
    reused: Option<Region>,
    _context: Option<Entered>,
}

enum Capture {
    No,
    Own,
    Callers(CallerGraph),
}

impl Job {
    /// The name of a job that is one launch of a user's kernel.
    pub(crate) const LAUNCH: &str = "launch";

    /// Inside [`Stream::capture`], all of the thread's work for that device goes to the captured stream.
    pub(crate) fn new(stream: &Stream, name: &'static str) -> Result<Self> {
        let (stream, capture) = match graph::capturing_stream(stream.kind()) {
            Some(captured) => (captured, Capture::Own),
            None => (stream.0.gate.enter().map(|()| stream.clone())?, Capture::No),
        };
        if nvtx::is_on() {
            nvtx::push(name);
        }
        let mut job = Self {
            stream,
            name,
            capture,
            scratch: SmallVec::new(),
            reused: None,
            _context: None,
        };
        if let Some(cuda) = job.stream.cuda() {
            job._context = Some(cuda.gpu.enter()?);
            if !job.is_captured()
                && let Some(graph) = cuda.callers_graph()?
            {
                job.capture = Capture::Callers(graph);
            }
        }
        Ok(job)
    }

    #[inline]
    pub(crate) fn stream(&self) -> &Stream {
        &self.stream
    }

    /// Whether algorithms run natively, and not as kernels.
    #[inline]
    pub(crate) fn is_native(&self) -> bool {
        self.stream.kind() == DeviceKind::Cpu
    }

    #[inline]
    pub(crate) fn is_captured(&self) -> bool {
        !matches!(self.capture, Capture::No)
    }

    #[inline]
    pub(crate) fn tuning(&self) -> &Tuning {
        &self.stream.settings().tuning
    }

    #[inline]
    pub(crate) fn target(&self) -> Target {
        self.stream.target()
    }

    /// The most shared memory that a block can have, in bytes.
    #[inline]
    pub(crate) fn shared_limit(&self) -> usize {
        self.stream.shared_limit()
    }

    /// Memory of unspecified contents.
    pub(crate) fn allocate(&self, bytes: usize) -> Result<Arc<Allocation>> {
        let allocation = Allocation::new(bytes, &self.stream)?;
        self.stream.0.bytes_allocated.fetch_add(bytes, Relaxed);
        Ok(allocation)
    }

    /// Memory of unspecified contents, for this job alone.
    pub(crate) fn scratch(&mut self, bytes: usize) -> Result<Region> {
        if let Some(left) = self.reused.take_if(|left| bytes <= left.bytes) {
            let taken = bytes.next_multiple_of(Block::ALIGN).min(left.bytes);
            self.reused = Some(left.part(taken, left.bytes - taken));
            return Ok(left.part(0, bytes));
        }
        Ok(self.hold(self.allocate(bytes)?))
    }

    /// Runs `steps`, which take their scratch from `scratch` as far as it reaches.
    pub(crate) fn reusing<R>(&mut self, scratch: Region, steps: impl FnOnce(&mut Self) -> R) -> R {
        let outer = self.reused.replace(scratch);
        let outcome = steps(self);
        self.reused = outer;
        outcome
    }

    pub(super) fn hold(&mut self, allocation: Arc<Allocation>) -> Region {
        let region = allocation.region(&self.stream);
        self.scratch.push(allocation);
        region
    }

    pub(crate) fn launch(
        &self,
        kernel: &'static Compiled,
        blocks: usize,
        arguments: &mut Arguments,
    ) -> Result<()> {
        Error::within("blocks in a grid", blocks, MOST_BLOCKS)?;
        let prints = kernel.hidden.contains(&Hidden::Log);
        let log = prints.then(|| self.log()).transpose()?;
        let (uses, slots, blocks) = (&arguments.uses, &mut arguments.slots, blocks as u32);
        self.admit(uses)?;
        match self.stream.cuda() {
            Some(stream) if blocks == 0 => self.end_step(stream),
            None if blocks == 0 => Ok(()),
            Some(stream) => {
                let _turn = log.map(|log| log.turn());
                slots.push(stream.fault_address());
                if self.is_captured() || profiling::is_on() {
                    let call = self.name;
                    self.launch_observed(
                        stream,
                        &KernelLaunch {
                            kernel,
                            call,
                            blocks,
                            slots,
                            uses,
                        },
                    )?;
                } else {
                    stream.launch(kernel, blocks, slots, false)?;
                }
                self.end_step(stream)
            }
            None => {
                let (mut owned, slots, seed) =
                    (uses.clone(), slots.clone(), self.stream.settings().seed);
                owned.extend(log.map(|log| Use {
                    region: log.region(&self.stream),
                    writes: true,
                }));
                let (log, call, device) = (log.cloned(), self.name, self.stream.kind());
                self.on_host(uses, move |host| {
                    let _turn = log.as_ref().map(|log| log.turn());
                    let (slots, uses) = (&slots[..], &owned[..]);
                    let simulate = || host.simulate(kernel, blocks, slots, uses, seed);
                    if !profiling::is_on() {
                        return simulate();
                    }
                    let launch = KernelLaunch {
                        kernel,
                        call,
                        blocks,
                        slots,
                        uses,
                    };
                    launch.run_simulated(device, &simulate)
                });
                Ok(())
            }
        }
    }

    /// Runs `work` on the CPU device.
    ///
    /// # Safety
    /// `work` borrows nothing but the memory that `arguments` names: a graph may run it later.
    pub(crate) unsafe fn run_native(
        &self,
        arguments: &Arguments,
        work: impl Fn() + Send + Sync,
    ) -> Result<()> {
        arguments.check()?;
        self.admit(&arguments.uses)?;
        let work: Box<dyn Fn() + Send + Sync + '_> = Box::new(work);
        // SAFETY: only a lifetime changes, and a graph keeps the memory that `work` borrows alive.
        let work: Box<dyn Fn() + Send + Sync> = unsafe { std::mem::transmute(work) };
        self.run_boxed(&arguments.uses, work);
        Ok(())
    }

    fn run_boxed(&self, uses: &[Use], work: Box<dyn Fn() + Send + Sync>) {
        let (name, may_be_profiled) = (self.name, self.is_captured() || profiling::is_on());
        let bytes = may_be_profiled.then(|| profiling::native_bytes(uses));
        self.on_host(uses, move |_| match bytes {
            Some(bytes) if profiling::is_on() => {
                profiling::run_native(name, bytes, &|| cpu::run(name, &work))
            }
            _ => cpu::run(name, &work),
        });
    }

    pub(crate) fn zero(&self, region: Region) -> Result<()> {
        self.step(
            &[Use {
                region,
                writes: true,
            }],
            |gpu| {
                gpu.zero(region)?;
                if self.is_captured() && region.bytes > 0 {
                    self.keep_step(GpuStep::Zero(region));
                }
                Ok(())
            },
            move || {
                // SAFETY: the region is host memory that this step may write.
                unsafe { region.native().write_bytes(0, region.bytes) };
                region.mark_written();
            },
        )
    }

    /// Copies between regions of one size that do not overlap.
    pub(crate) fn copy(&self, to: Region, from: Region) -> Result<()> {
        let uses = [
            Use {
                region: to,
                writes: true,
            },
            Use {
                region: from,
                writes: false,
            },
        ];
        self.step(
            &uses,
            |gpu| {
                gpu.copy(to, from)?;
                if self.is_captured() && to.bytes > 0 {
                    self.keep_step(GpuStep::Copy { to, from });
                }
                Ok(())
            },
            move || {
                // SAFETY: both regions are host memory of this size, and this step may write `to`.
                unsafe { to.native().copy_from(from.native(), to.bytes) };
                to.mark_written();
            },
        )?;
        match self.stream.cuda() {
            Some(stream) if !self.is_captured() && (to.is_pinned() || from.is_pinned()) => {
                stream.add_mark()
            }
            _ => Ok(()),
        }
    }

    /// # Safety
    /// `from` can be read for `to.bytes` bytes.
    pub(crate) unsafe fn upload(&self, to: Region, from: *const u8) -> Result<()> {
        self.refuse_capture()?;
        let from = from.expose_provenance();
        let from = move || std::ptr::with_exposed_provenance::<u8>(from);
        self.step(
            &[Use {
                region: to,
                writes: true,
            }],
            // SAFETY: the caller's promise, since outside a capture the step ends in this call.
            |gpu| unsafe { gpu.upload(to, from()) },
            move || {
                // SAFETY: as above.
                unsafe { to.native().copy_from(from(), to.bytes) };
                to.mark_written();
            },
        )
    }

    /// Also returns the stream's first failure.
    ///
    /// # Safety
    /// `to` can be written for `from.bytes` bytes.
    pub(crate) unsafe fn download(&self, to: *mut u8, from: Region) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { self.peek(to, from) }?;
        self.print_log()?;
        self.stream.check()
    }

    /// As [`download`](Self::download), but it leaves the stream's failure and its log as they are.
    ///
    /// # Safety
    /// `to` can be written for `from.bytes` bytes.
    pub(crate) unsafe fn peek(&self, to: *mut u8, from: Region) -> Result<()> {
        self.refuse_capture()?;
        let to = to.expose_provenance();
        let to = move || std::ptr::with_exposed_provenance_mut::<u8>(to);
        self.step(
            &[Use {
                region: from,
                writes: false,
            }],
            // SAFETY: the caller's promise, since outside a capture the step ends in this call.
            |gpu| unsafe { gpu.download(to(), from) },
            move || {
                // SAFETY: as above.
                unsafe { to().copy_from(from.native(), from.bytes) };
            },
        )
    }

    pub(super) fn wait(&self) -> Result<()> {
        self.refuse_capture()?;
        self.admit(&[])?;
        self.stream.cuda().map_or(Ok(()), CudaStream::wait)?;
        self.print_log()
    }

    pub(crate) fn refuse_capture(&self) -> Result<()> {
        if self.is_captured() {
            let cause = "a wait or a host transfer cannot be captured in a graph, nor can a `collect` \
                of unknown length: use `collect_into`, and read results after the replay";
            return Err(Error::Invalid { cause });
        }
        Ok(())
    }

    /// An error inside [`Stream::capture`].
    pub(super) fn refuse_borrowed(&self) -> Result<()> {
        if matches!(self.capture, Capture::Own) {
            let cause = "a graph of warpkit's could outlive cudarc's memory: capture with cudarc";
            return Err(Error::Invalid { cause });
        }
        Ok(())
    }

    fn step(
        &self,
        uses: &[Use],
        on_gpu: impl FnOnce(&CudaStream) -> Result<()>,
        on_host: impl Fn() + Send + Sync + 'static,
    ) -> Result<()> {
        self.admit(uses)?;
        if let Some(stream) = self.stream.cuda() {
            on_gpu(stream)?;
            return self.end_step(stream);
        }
        self.on_host(uses, move |_| {
            on_host();
            Ok(())
        });
        Ok(())
    }

    #[inline]
    pub(super) fn end_step(&self, stream: &CudaStream) -> Result<()> {
        match self.capture {
            Capture::No => stream.end_step(),
            _ => Ok(()),
        }
    }

    fn on_host(
        &self,
        uses: &[Use],
        work: impl Fn(&HostStream) -> Result<()> + Send + Sync + 'static,
    ) {
        if self.is_captured()
            && let Some(recording) = &mut *lock(&self.stream.0.recording)
        {
            return recording.add_step(uses, Box::new(work));
        }
        self.execute(uses, &work);
    }

    pub(super) fn execute(&self, uses: &[Use], work: &dyn Fn(&HostStream) -> Result<()>) {
        let Backend::Host(host) = &self.stream.0.backend else {
            unreachable!("only a host stream has host steps");
        };
        host.execute(uses, &|host| {
            let outcome = work(host);
            // A kernel that was cut short may have left its counters half way.
            if outcome.is_err() && host.cut_short.swap(false, Relaxed) {
                self.stream.discard_workspace();
            }
            outcome
        });
    }

    #[inline]
    pub(crate) fn check_device(&self, region: Region) -> Result<()> {
        Error::same_device(self.stream.kind(), region.device)
    }

    /// Checks that the memory is this device's, and orders the next step after its other uses.
    pub(super) fn admit(&self, uses: &[Use]) -> Result<()> {
        uses.iter()
            .try_for_each(|it| self.check_device(it.region))?;
        match (&self.capture, self.stream.cuda()) {
            (Capture::Own, _) => {
                if uses.iter().any(|it| it.region.is_borrowed()) {
                    self.refuse_borrowed()?;
                }
                lock(&self.stream.0.recording)
                    .iter_mut()
                    .for_each(|it| it.keep(uses));
                Ok(())
            }
            (Capture::Callers(graph), Some(stream)) => stream.lend_to(graph, uses),
            (_, Some(stream)) => stream.order(uses),
            (_, None) => Ok(()),
        }
    }
}

impl Drop for Job {
    fn drop(&mut self) {
        if !matches!(self.capture, Capture::Own) {
            self.stream.0.gate.leave();
        }
        // A tool joins before the first stream is made, so this has not changed since `new`.
        if nvtx::is_on() {
            nvtx::pop();
        }
    }
}
