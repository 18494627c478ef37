//! Calls from many threads at once, each on a stream and a problem of its own.

use super::Problem;
use anyhow::{Context, Result};
use std::{
    panic::resume_unwind,
    sync::atomic::{AtomicUsize, Ordering::Relaxed},
    thread,
};
use warpkit::{Device, DeviceKind};

const THREADS: usize = 8;
/// Calls with no wait between them, which gives other threads' kernels time to come alongside.
const BURST: usize = 8;

/// One of the threads that have yet to make all their calls, until it is dropped.
struct Unfinished<'a>(&'a AtomicUsize);

impl Drop for Unfinished<'_> {
    fn drop(&mut self) {
        self.0.fetch_sub(1, Relaxed);
    }
}

pub fn check(problem: Problem, device: &Device, calls: usize) -> Result<()> {
    let unfinished = &AtomicUsize::new(THREADS);
    thread::scope(|scope| {
        let spawn = |index: usize| {
            let mut own = problem;
            own.shape.seed = (own.shape.seed.wrapping_mul(THREADS as u64)) + index as u64;
            let work = move || keep_calling(own, device, calls, Unfinished(unfinished));
            scope.spawn(move || work().with_context(|| format!("thread {index}")))
        };
        let threads: Vec<_> = (0..THREADS).map(spawn).collect();
        (threads.into_iter()).try_for_each(|it| it.join().unwrap_or_else(|it| resume_unwind(it)))
    })
}

/// On a GPU, a thread that is done goes on for as long as any other has calls to make.
fn keep_calling(problem: Problem, device: &Device, calls: usize, own: Unfinished) -> Result<()> {
    let record = problem.reference(0)?;
    let mut call = problem.prepare(&device.stream()?.device(), &record)?;
    let mut burst = |len: usize| {
        for _ in 1..len {
            call.enqueue()?;
            call.reset()?;
        }
        let returned = call.enqueue()?;
        call.verify(&*returned, &record)?;
        anyhow::Ok(call.reset()?)
    };
    for done in (0..calls).step_by(BURST) {
        burst(BURST.min(calls - done))?;
    }
    let unfinished = own.0;
    drop(own);
    while matches!(device.kind(), DeviceKind::Cuda(_)) && unfinished.load(Relaxed) > 0 {
        burst(BURST)?;
    }
    Ok(())
}
