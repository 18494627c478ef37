//! What the kernels on rows share: a block's shape, a check and a timer.

use std::time::Duration;
use warpkit::{DeviceKind, Result, block::Layout, prelude::*, random::Rng};

pub const WIDTH: usize = 4096;
#[cfg(test)]
pub const TEST_WIDTHS: [usize; 5] = [1, 33, 1001, WIDTH, MOST_WIDTH];

/// A row must fit the registers of one block.
const MOST_WIDTH: usize = 16 * 1024;

pub struct RowShape {
    pub threads: usize,
    pub layout: Layout,
}

impl RowShape {
    /// Four vectors in each thread keep enough loads in flight to fill the memory bus.
    pub fn for_width(width: usize) -> Self {
        assert!(
            (1..=MOST_WIDTH).contains(&width),
            "a row has 1 to {MOST_WIDTH} items"
        );
        let layout = Layout::vectorized::<f32>(16);
        let threads = width
            .div_ceil(layout.per_thread())
            .next_multiple_of(warp::SIZE);
        Self { threads, layout }
    }
}

/// Takes the input, the output and the width of a row.
pub trait RowKernel: Fn(&Buffer<f32>, &mut Buffer<f32>, usize) -> Result<()> {}
impl<F: Fn(&Buffer<f32>, &mut Buffer<f32>, usize) -> Result<()>> RowKernel for F {}

/// Runs `kernel` on a random matrix, and gives its input and output if they match the reference.
pub fn check(
    device: &Device,
    (rows, width): (usize, usize),
    kernel: impl RowKernel,
    reference: fn(&[f32]) -> Vec<f64>,
) -> Result<(Buffer<f32>, Buffer<f32>)> {
    let normal = op!(|mut rng: Rng| 3.0 * rng.normal::<f32>());
    let input = device.random(1, rows * width).map(normal).collect()?;
    let mut output = device.zeros(input.len())?;
    kernel(&input, &mut output, width)?;
    let expected = input.to_vec()?;
    let expected = expected.chunks(width).flat_map(reference);
    for (at, (found, expected)) in output.to_vec()?.into_iter().zip(expected).enumerate() {
        let error = (f64::from(found) - expected).abs();
        assert!(
            error <= 1e-5 * expected.abs(),
            "item {at} is {found}, not {expected}"
        );
    }
    Ok((input, output))
}

/// Checks `kernel`, and prints how its speed compares with that of the driver's copy.
pub fn report(
    device: &Device,
    kernel: impl RowKernel,
    reference: fn(&[f32]) -> Vec<f64>,
) -> Result<()> {
    // With no GPU a kernel runs in the simulator, where only its result means anything.
    let on_gpu = matches!(device.kind(), DeviceKind::Cuda(_));
    let rows = if on_gpu { 16_384 } else { 8 };
    let (input, mut output) = check(device, (rows, WIDTH), &kernel, reference)?;
    println!("{rows} x {WIDTH} f32 on {}: correct", device.kind());
    if on_gpu {
        let time = median(device, || kernel(&input, &mut output, WIDTH))?;
        let copy = median(device, || output.copy_from(&input))?;
        let share = 100.0 * copy.div_duration_f64(time);
        println!("{time:.1?} against {copy:.1?} for a copy: {share:.0}% of its bandwidth");
    }
    Ok(())
}

/// Of the time of one call, over runs of several, so that the host's time to launch is hidden.
fn median(device: &Device, mut call: impl FnMut() -> Result<()>) -> Result<Duration> {
    const CALLS: u32 = 10;
    let run = |_| {
        device
            .default_stream()
            .time(|| (0..CALLS).try_for_each(|_| call()))
    };
    let mut times = (0..15).map(run).collect::<Result<Vec<_>>>()?;
    times.sort();
    Ok(times[times.len() / 2] / CALLS)
}
