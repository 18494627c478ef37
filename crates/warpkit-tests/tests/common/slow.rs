//! Keeping a stream busy, so that a missing wait for it shows.

use warpkit::{DeviceKind, prelude::*};

#[kernel]
fn spin(rounds: u32, out: &mut [u32]) {
    let mut state = out[0];
    for _ in 0..rounds {
        state = (state ^ (state >> 7)).wrapping_mul(0x9e37_79b1);
    }
    out[0] = state;
}

/// Delays the later work of `stream` by some tens of milliseconds on a GPU. Other devices run
/// work during the call, so there is nothing to delay.
///
/// Compiling or allocating may wait for the GPU, so a test needs a second round to be sure of the delay.
pub fn stall(stream: &Stream) -> warpkit::Result<()> {
    let on_gpu = matches!(stream.device().kind(), DeviceKind::Cuda(_));
    let rounds = if on_gpu { 3_000_000 } else { 1 };
    spin(rounds, &mut stream.device().zeros(1)?)
        .threads(1)
        .launch()
}
