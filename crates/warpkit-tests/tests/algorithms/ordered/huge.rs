//! Lengths past 2^32, with results checked on the device.

use crate::common::*;
use warpkit::{Result, prelude::*};

const LEN: usize = (1 << 32) + 5;

/// Byte `at` of a sorted sequence that has each value `each` times.
#[device]
fn staircase(at: usize, each: usize) -> u8 {
    (at / each) as u8
}

#[test]
#[ignore = "needs a GPU"]
fn a_sort_and_a_search() -> Result<()> {
    let device = gpu();
    let mut x = device
        .range(0..LEN)
        .map(op!(|at: usize| (at % 251) as u8))
        .collect()?;
    assert!(!x.iter().is_sorted()?.get()?);
    x.sort_by(op!(|a: u8, b: u8| a < b))?;
    assert!(x.iter().is_sorted()?.get()?);

    // With few needles, and with enough for an index.
    let starts: Vec<_> = (0..256)
        .map(|v| (v * (LEN / 251) + v.min(LEN % 251)).min(LEN))
        .collect();
    for needles in [256usize, 1 << 26] {
        let found = device
            .range(0..needles)
            .map(op!(|at: usize| at as u8))
            .lower_bound(&x)
            .collect()?;
        assert_eq!(found.slice(needles - 256..).to_vec()?, starts);
    }
    Ok(())
}

#[test]
#[ignore = "needs a GPU"]
fn a_merge_and_set_operations() -> Result<()> {
    let (device, each, few) = (gpu(), LEN.div_ceil(256), 1000usize);
    let x = device
        .range(0..LEN)
        .map(op!(|at: usize| staircase(at, each)))
        .collect()?;
    let y = device
        .range(0..256 * few)
        .map(op!(|at: usize| staircase(at, few)));
    let mut out = device.zeros::<u8>(LEN + 256 * few)?;
    let misplaced = |items: Slice<u8>, each: usize| {
        let is_wrong = op!(|(at, v): (usize, u8)| v != staircase(at, each));
        items.iter().enumerate().filter(is_wrong).count()?.get()
    };

    assert_eq!(x.iter().merge(y).collect_into(&mut out)?.get()?, out.len());
    assert_eq!(misplaced(out.as_slice(), each + few)?, 0);
    assert_eq!(y.union(x.iter()).collect_into(&mut out)?.get()?, LEN);
    assert_eq!(misplaced(out.slice(..LEN), each)?, 0);
    assert_eq!(
        x.iter().intersection(y).collect_into(&mut out)?.get()?,
        256 * few
    );
    assert_eq!(misplaced(out.slice(..256 * few), few)?, 0);
    Ok(())
}
