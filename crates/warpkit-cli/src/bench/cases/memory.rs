//! Moving memory.

use super::{Bench, Measurement};
use crate::bench::check::PIECE_LEN;
use anyhow::{Result, ensure};

/// Every run includes this, so its input is one random piece repeated, which is quick to make and check.
pub fn copy(bench: &mut Bench, len: usize) -> Result<Measurement> {
    let piece = bench.inputs.random::<u32>(len.min(PIECE_LEN))?;
    let places = (0..len)
        .step_by(PIECE_LEN)
        .map(|start| start..len.min(start + PIECE_LEN));
    let (mut input, mut output) = (bench.device.zeros(len)?, bench.device.zeros(len)?);
    for place in places.clone() {
        let items = piece.device.slice(..place.len());
        input.slice_mut(place).copy_from(items)?;
    }
    let (time, ()) = bench.timer.median(|| output.copy_from(&input))?;
    for place in places {
        let is_copied = output.slice(place.clone()).to_vec()? == piece.host[..place.len()];
        ensure!(
            is_copied,
            "wrong output: items {place:?} differ from the input"
        );
    }
    Ok(Measurement {
        time,
        bytes: 2 * len * size_of::<u32>(),
    })
}
