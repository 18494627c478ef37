//! A softmax over each row of a matrix, which reads and writes each item once.
//!
//! `cargo run --release --example softmax` checks it, and compares its speed with a copy's.

mod harness;

use harness::RowShape;
use warpkit::{Result, block::Layout, prelude::*};

/// A block keeps its row in registers between the three passes over it.
#[kernel]
fn softmax_rows(input: &[f32], output: &mut [f32], width: usize, #[constant] layout: Layout) {
    let start = grid::block_index() * width;
    let items = layout
        .load(&input[start..start + width])
        .pad(f32::NEG_INFINITY);
    let greatest = items.reduce(op!(|a: f32, b: f32| a.max(b))).unwrap();
    let weights = items.map(op!(|v: f32| (v - greatest).exp()));
    let scale = weights.sum().recip();
    let shares = weights.map(op!(|v: f32| v * scale));
    shares.take(width).store(&mut output[start..]);
}

fn softmax(input: &Buffer<f32>, output: &mut Buffer<f32>, width: usize) -> Result<()> {
    let RowShape { threads, layout } = RowShape::for_width(width);
    let rows = input.len() / width;
    softmax_rows(input, output, width, layout)
        .blocks(rows)
        .threads(threads)
        .launch()
}

fn reference(row: &[f32]) -> Vec<f64> {
    let greatest = f64::from(row.iter().copied().fold(f32::NEG_INFINITY, f32::max));
    let weights = row.iter().map(|&v| (f64::from(v) - greatest).exp());
    let total: f64 = weights.clone().sum();
    weights.map(|weight| weight / total).collect()
}

fn main() -> Result<()> {
    harness::report(&Device::auto()?, softmax, reference)
}

#[test]
fn rows_of_any_width_match_the_reference() -> Result<()> {
    let device = Device::auto()?;
    for width in harness::TEST_WIDTHS {
        harness::check(&device, (3, width), softmax, reference)?;
    }
    Ok(())
}
