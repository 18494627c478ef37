//! A sparse matrix times a vector, checked against a plain loop. Its cost follows the number of
//! entries, however unevenly the rows share them.

#[cfg(test)]
#[path = "../common/mod.rs"]
mod common;
mod rows;

use rows::SparseRows;
use warpkit::{Result, prelude::*, random::Rng};

fn multiply(pattern: &SparseRows, entries: &Buffer<f32>, x: &Buffer<f32>) -> Result<Buffer<f32>> {
    let factors = entries.iter().zip(pattern.columns.iter().gather(x));
    let rows = Segments::from_offsets(pattern.offsets.iter());
    factors
        .map(op!(|(a, b): (f32, f32)| a * b))
        .by(&rows)
        .sum()
        .collect()
}

/// Gives the number of entries.
fn check(device: &Device, size: u32) -> Result<usize> {
    let random = |seed, len| {
        device
            .random(seed, len)
            .map(op!(|mut rng: Rng| rng.uniform::<f32>()))
            .collect()
    };
    let pattern = SparseRows::random(device, size)?;
    let (entries, x) = (random(3, pattern.columns.len())?, random(4, size as usize)?);
    let product = multiply(&pattern, &entries, &x)?.to_vec()?;

    let (offsets, columns) = (pattern.offsets.to_vec()?, pattern.columns.to_vec()?);
    let (entries, x) = (entries.to_vec()?, x.to_vec()?);
    assert_eq!(product.len(), x.len());
    for (row, &found) in offsets.windows(2).zip(&product) {
        let term = |at: usize| f64::from(entries[at] * x[columns[at] as usize]);
        let expected: f64 = (row[0] as usize..row[1] as usize).map(term).sum();
        assert!(
            (f64::from(found) - expected).abs() <= 1e-6 * expected,
            "{found} is not {expected}"
        );
    }
    Ok(entries.len())
}

fn main() -> Result<()> {
    let entries = check(&Device::auto()?, 1 << 20)?;
    println!("the product of 2^20 rows with {entries} entries is right");
    Ok(())
}

#[test]
fn the_product_equals_the_plain_one() -> Result<()> {
    for device in common::devices() {
        assert!(check(&device, 3000)? > 3000);
    }
    Ok(())
}
