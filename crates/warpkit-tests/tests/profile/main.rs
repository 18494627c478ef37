//! The occupancy model, the profiler and NVTX ranges.

#[path = "../common/mod.rs"]
mod common;
#[allow(dead_code, reason = "only its streams are used here")]
#[path = "../exclusive/driver.rs"]
mod driver;

mod gpu;
mod nvtx;
mod occupancy;
mod profiler;

use std::sync::{Mutex, MutexGuard, PoisonError};
use warpkit::{
    prelude::*,
    profile::{KernelReport, Profiler, Report},
};

/// A profiler sees the whole process, so the tests that run kernels take turns.
fn turn() -> MutexGuard<'static, ()> {
    static TURN: Mutex<()> = Mutex::new(());
    TURN.lock().unwrap_or_else(PoisonError::into_inner)
}

fn profile(work: impl FnOnce() -> warpkit::Result<()>) -> Report {
    let profiler = Profiler::start();
    work().unwrap();
    profiler.finish()
}

#[track_caller]
fn only(report: Report) -> KernelReport {
    let [kernel] = report.kernels.try_into().unwrap();
    kernel
}

const SCALE_AND_ADD_LINE: u32 = line!() + 2;
#[kernel]
fn scale_and_add(by: u32, x: &[u32], y: &mut [u32], _unused: &[u32]) {
    let at = grid::thread_index();
    if at < y.len() {
        y[at] += by * x[at];
    }
}

/// Adds `x` to `y`, in blocks of 128 threads.
fn add(x: &Buffer<u32>, y: SliceMut<u32>) -> warpkit::Result<()> {
    let blocks = y.len().div_ceil(128);
    let launch = scale_and_add(1, x.slice(..y.len()), y, x);
    launch.blocks(blocks).threads(128).starting_early().launch()
}
