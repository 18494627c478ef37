//! Timing one kernel alone, with events.
//!
//! On an idle GPU the first event would pass while the host is still launching the kernel. So a
//! small kernel holds the stream until both events and the launch are enqueued.

use super::{
    driver::{Event, pinned},
    gpu::Function,
    stream::CudaStream,
};
use crate::{Result, device::Properties};
use std::{
    panic::Location,
    sync::atomic::{AtomicU32, Ordering::Release},
    time::Duration,
};
use warpkit_ir::{Access, Builder, Exit, Instruction, Op, Ordering, Program, Scope, Target, Ty};

/// The holder gives up after some milliseconds, since a launch may wait for the stream: all do
/// under a debugger.
const MOST_POLLS: u32 = 4096;
const CALIBRATIONS: usize = 15;

pub(super) struct Stopwatch {
    pub properties: Properties,
    holder: Function,
    /// Pinned, and never freed. It is not zero while the holder is to hold.
    holding: &'static AtomicU32,
    start: Event,
    end: Event,
    /// What the events measure with nothing between them.
    overhead: Duration,
}

impl Stopwatch {
    /// The stream's context is current, and it is not being captured.
    pub fn new(stream: &CudaStream) -> Result<Self> {
        let mut this = Self {
            properties: stream.gpu.properties()?,
            holder: stream.gpu.load(&holder())?,
            // SAFETY: it is aligned memory of this size, and any bits are a value.
            holding: unsafe { AtomicU32::from_ptr(pinned(size_of::<u32>())?.cast()) },
            start: Event::new(true)?,
            end: Event::new(true)?,
            overhead: Duration::ZERO,
        };
        let mut times = [Duration::ZERO; CALIBRATIONS];
        for time in &mut times {
            *time = this.time(stream, &|| Ok(()))?;
        }
        times.sort();
        this.overhead = times[CALIBRATIONS / 2];
        Ok(this)
    }

    /// Waits for what `enqueue` puts on `stream`, and gives the time that it took.
    pub fn time(
        &mut self,
        stream: &CudaStream,
        enqueue: &dyn Fn() -> Result<()>,
    ) -> Result<Duration> {
        let slots = [self.holding.as_ptr().addr() as u64, stream.fault_address()];
        self.holding.store(1, Release);
        // SAFETY: the holder was built for these slots, and the handle is valid.
        let enqueued = unsafe {
            (stream.gpu.driver)
                .launch(&self.holder, (1, &slots), stream.handle, false)
                .and_then(|()| self.start.record(stream.handle))
                .and_then(|()| enqueue())
                .and_then(|()| self.end.record(stream.handle))
        };
        self.holding.store(0, Release);
        enqueued?;
        self.end.wait()?;
        Ok(self.end.since(&self.start)?.saturating_sub(self.overhead))
    }
}

/// A kernel of one thread, which ends once the word that it is given is zero.
fn holder() -> Program {
    let mut builder = Builder::new("profiler_hold", Target::Portable, 1);
    let (line, polls) = (Location::caller(), builder.register(Ty::U32));
    let word = builder.parameter(Ty::U64, line);
    builder.assign(polls, MOST_POLLS.into(), line);
    let (poll, end) = (builder.block(), builder.block());
    builder.leave(Exit::Jump(poll));
    builder.enter(poll);
    let holding = builder.produce(Ty::U32, line, |out| Instruction::Load {
        outs: [out][..].into(),
        from: word.into(),
        access: Access::Atomic(Ordering::Relaxed, Scope::System),
    });
    let left = builder.compute(Op::Sub, Ty::U32, &[polls.into(), 1u32.into()], line);
    builder.assign(polls, left, line);
    let least = builder.compute(Op::Min, Ty::U32, &[holding, left], line);
    let is_over = builder.compute(Op::Eq, Ty::Bool, &[least, 0u32.into()], line);
    builder.leave(Exit::Branch(is_over, end, poll));
    builder.enter(end);
    builder.leave(Exit::Return);
    builder.finish()
}
