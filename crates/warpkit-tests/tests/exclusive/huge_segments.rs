//! More segments than 32 bits count, and segments that start or end past that.

use crate::{alone, huge::*};
use warpkit::{Result, prelude::*};

#[test]
#[ignore = "needs a GPU"]
fn rows_and_runs_outnumber_32_bits() -> Result<()> {
    let (_turn, device) = alone();
    let (x, mut out) = (residues(&device)?, device.zeros::<u8>(LEN)?);
    let is_residue = op!(|(at, v): (usize, u8)| v as usize == at % PERIOD);
    let rows = x.iter().by(&Segments::rows(LEN, 1, 1));
    assert_eq!(rows.sum().collect_into(&mut out)?.get()?, LEN);
    assert_each(&out, is_residue);

    out.fill(255)?;
    let runs = Segments::runs(x.iter());
    assert_eq!(x.iter().by(&runs).sum().collect_into(&mut out)?.get()?, LEN);
    assert_each(&out, is_residue);
    Ok(())
}

#[test]
#[ignore = "needs a GPU"]
fn each_row_has_its_best_and_its_histogram_past_32_bits() -> Result<()> {
    let (_turn, device) = alone();
    // The last row starts past 2^32. Row `i` starts with the residue `i`.
    let (width, count) = (PERIOD * 1024, 16_712);
    let x = device.range(0..count * (width + 1));
    let x = x.map(op!(|at: usize| (at % PERIOD) as u8)).collect()?;
    let rows = x.iter().by(&Segments::rows(count, width, width + 1));
    assert!((count - 1) * (width + 1) > 1 << 32);

    let best = rows.select_top::<u32>(2).collect()?.to_vec()?;
    let first = |at: usize| PERIOD - 1 - at / 2 % PERIOD + at % 2 * PERIOD;
    assert!((best.into_iter()).eq((0..2 * count).map(|at| (first(at) as u32, 250))));

    let counts = rows.histogram(Bins::indices(3)).collect()?;
    assert_eq!(counts.to_vec()?, vec![1024; 3 * count]);
    Ok(())
}

#[test]
#[ignore = "needs a GPU"]
fn one_segment_of_over_32_bits_is_sorted() -> Result<()> {
    let (_turn, device) = alone();
    let (mut x, offsets) = (residues(&device)?, device.upload(&[0, LEN])?);
    x.by(&Segments::from_offsets(offsets.iter())).sort()?;
    let is_placed = op!(|(at, key): (usize, u8)| {
        count_below(key as usize) <= at && at < count_below(key as usize + 1)
    });
    assert_each(&x, is_placed);
    Ok(())
}
