//! What warpkit costs the host: on a GPU, the time of first and of warm calls; on the CPU device,
//! its algorithms beside hand-written rayon.

mod cpu;
mod gpu;

use std::time::Instant;
use warpkit::{DeviceKind, prelude::*};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// Well-mixed bits for each index.
#[device]
fn scrambled(index: usize) -> u32 {
    let spread = (index as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    ((spread ^ (spread >> 29)).wrapping_mul(0xbf58_476d_1ce4_e5b9) >> 32) as u32
}

fn seconds<T>(work: impl FnOnce() -> warpkit::Result<T>) -> warpkit::Result<(f64, T)> {
    let start = Instant::now();
    let result = work()?;
    Ok((start.elapsed().as_secs_f64(), result))
}

fn median(mut times: Vec<f64>) -> f64 {
    times.sort_by(f64::total_cmp);
    times[times.len() / 2]
}

fn main() -> Result<()> {
    let device = Device::auto()?;
    println!("{}", device.name());
    match device.kind() {
        DeviceKind::Cuda(_) => gpu::first_calls(&device).and_then(|()| gpu::warm_calls(&device)),
        DeviceKind::Cpu => cpu::beside_rayon(&device),
        other => Err(format!("there is nothing to measure on the {other}").into()),
    }
}
