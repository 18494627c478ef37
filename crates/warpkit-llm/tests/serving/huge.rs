//! Batches of more logits than 32 bits count.

use warpkit::{DeviceKind, Result, prelude::*};
use warpkit_llm::{Batch, Gate, Router, Sampler};

#[test]
#[ignore = "needs a GPU"]
fn the_last_rows_lie_past_32_bits() -> Result<()> {
    const WIDTH: usize = 1000;
    let (device, rows) = (Device::auto()?, (1 << 32) / WIDTH + 9);
    assert!(matches!(device.kind(), DeviceKind::Cuda(_)));
    // Row `i` has all its probability on token `i % WIDTH`.
    let logit = op!(|at: usize| {
        let is_best = at % WIDTH == at / WIDTH % WIDTH;
        bf16::from_f32(if is_best { 99.0 } else { 0.0 })
    });
    let logits = device.range(0..rows * WIDTH).map(logit).collect()?;
    let (matrix, seeds) = (logits.view([rows, WIDTH])?, device.zeros(rows)?);
    let best = || (0..WIDTH as u32).cycle().take(rows);

    let (mut tokens, mut statuses) = (device.zeros(rows)?, device.zeros(rows)?);
    let batch = Batch::new(matrix, &seeds, &seeds)?;
    Sampler::default().sample(&batch, &mut tokens, &mut statuses)?;
    assert!(best().map(u32::cast_signed).eq(tokens.to_vec()?));

    let (mut experts, mut weights) = (device.zeros(rows)?, device.zeros(rows)?);
    Router::new(Gate::Softmax, 1).route(matrix, None, &mut experts, &mut weights)?;
    assert!(best().eq(experts.to_vec()?));
    Ok(())
}
