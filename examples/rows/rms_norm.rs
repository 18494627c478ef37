//! An RMS norm of each row of a matrix, which reads and writes each item once.
//!
//! `cargo run --release --example rms_norm` checks it, and compares its speed with a copy's.

mod harness;

use harness::RowShape;
use warpkit::{Result, block::Layout, prelude::*};

const EPSILON: f32 = 1e-5;

/// A block keeps its row in registers while it learns the row's scale.
#[kernel]
fn normalize_rows(input: &[f32], gains: &[f32], output: &mut [f32], #[constant] layout: Layout) {
    let start = grid::block_index() * gains.len();
    let items = layout.load(&input[start..start + gains.len()]);
    let mean_square = items.map(op!(|v: f32| v * v)).sum() / gains.len() as f32;
    let scale = (mean_square + EPSILON).sqrt().recip();
    let scaled = items
        .zip(layout.load(gains))
        .map(op!(|(v, gain): (f32, f32)| v * scale * gain));
    scaled.store(&mut output[start..]);
}

fn rms_norm(input: &Buffer<f32>, gains: &Buffer<f32>, output: &mut Buffer<f32>) -> Result<()> {
    let RowShape { threads, layout } = RowShape::for_width(gains.len());
    let rows = input.len() / gains.len();
    normalize_rows(input, gains, output, layout)
        .blocks(rows)
        .threads(threads)
        .launch()
}

#[device]
fn gain(column: usize) -> f32 {
    1.0 + (column % 7) as f32 / 8.0
}

fn reference(row: &[f32]) -> Vec<f64> {
    let squares: f64 = row.iter().map(|&v| f64::from(v).powi(2)).sum();
    let root = (squares / row.len() as f64 + f64::from(EPSILON)).sqrt();
    let scaled = |(column, &v)| f64::from(v) / root * f64::from(gain(column));
    row.iter().enumerate().map(scaled).collect()
}

fn main() -> Result<()> {
    let device = Device::auto()?;
    let gains = device.range(0..harness::WIDTH).map(op!(gain)).collect()?;
    harness::report(
        &device,
        |input, output, _| rms_norm(input, &gains, output),
        reference,
    )
}

#[test]
fn rows_of_any_width_match_the_reference() -> Result<()> {
    let device = Device::auto()?;
    for width in harness::TEST_WIDTHS {
        let gains = device.range(0..width).map(op!(gain)).collect()?;
        harness::check(
            &device,
            (3, width),
            |input, output, _| rms_norm(input, &gains, output),
            reference,
        )?;
    }
    Ok(())
}
