//! Running out of memory at each allocation of a call in turn.

use super::Problem;
use crate::selftest::call::{Call, Record};
use anyhow::{Context, Result, ensure};
use std::sync::{
    Arc,
    atomic::{AtomicIsize, Ordering::Relaxed},
};
use warpkit::{
    Device, Error, Stream,
    allocator::{Block, MemoryResource, Statistics},
};

/// A device's own resource, which refuses once: when the countdown is at zero.
struct Refusing {
    base: Device,
    countdown: AtomicIsize,
    live_blocks: AtomicIsize,
}

impl MemoryResource for Refusing {
    fn allocate(&self, bytes: usize, stream: &Stream) -> warpkit::Result<Block> {
        if self.countdown.fetch_sub(1, Relaxed) == 0 {
            return Err(Error::out_of_memory(bytes, self.statistics()));
        }
        let block = self.base.memory().allocate(bytes, stream)?;
        self.live_blocks.fetch_add(1, Relaxed);
        Ok(block)
    }

    fn deallocate(&self, block: Block) {
        self.live_blocks.fetch_sub(1, Relaxed);
        self.base.memory().deallocate(block);
    }

    fn statistics(&self) -> Statistics {
        self.base.memory().statistics()
    }

    fn trim(&self) -> warpkit::Result<()> {
        self.base.memory().trim()
    }
}

pub fn check(problem: Problem, base: &Device) -> Result<()> {
    let record = problem.reference(0)?;
    // A captured call takes other scratch than a plain one.
    for is_captured in [false, true] {
        if is_captured && problem.case.waits {
            continue;
        }
        for allocation in 0.. {
            let place = if is_captured { " in a capture" } else { "" };
            let was_refused = refuse(problem, base, &record, allocation, is_captured)
                .with_context(|| format!("with allocation {allocation} refused{place}"))?;
            if !was_refused {
                break;
            }
        }
    }
    Ok(())
}

/// Gives whether the call got as far as that allocation.
fn refuse(
    problem: Problem,
    base: &Device,
    record: &Record,
    allocation: isize,
    is_captured: bool,
) -> Result<bool> {
    let resource = Arc::new(Refusing {
        base: base.clone(),
        countdown: AtomicIsize::new(-1),
        live_blocks: AtomicIsize::new(0),
    });
    // A new stream, which keeps no scratch from an earlier call.
    let device = base.with_memory(resource.clone())?;
    let mut call = problem.prepare(&device, record)?;

    resource.countdown.store(allocation, Relaxed);
    let outcome = run(&mut *call, &device, record, is_captured);
    let was_refused = resource.countdown.swap(-1, Relaxed) < 0;
    match outcome {
        Err(error) if matches!(error.downcast_ref(), Some(Error::OutOfMemory { .. })) => {
            ensure!(was_refused, error);
            device.wait()?;
            call.verify_inputs(record).context("the input is lost")?;
            call.reset()?;
            run(&mut *call, &device, record, false).context("the next call")?;
        }
        outcome => outcome?,
    }

    drop((call, device));
    let leaked = resource.live_blocks.load(Relaxed);
    ensure!(leaked == 0, "{leaked} blocks have leaked");
    Ok(was_refused)
}

fn run(
    call: &mut (dyn Call + 'static),
    device: &Device,
    record: &Record,
    is_captured: bool,
) -> Result<()> {
    if !is_captured {
        let returned = call.enqueue()?;
        return call.verify(&*returned, record);
    }
    let graph = device.default_stream().capture(|| call.enqueue())?;
    graph.launch()?;
    call.verify(&**graph.output(), record)
}
