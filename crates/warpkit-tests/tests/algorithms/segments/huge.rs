//! Lengths past 2^32.

use crate::common::*;
use warpkit::{Result, prelude::*};

const LEN: usize = (1 << 32) + 1005;

#[test]
#[ignore = "needs a GPU"]
fn a_segment_and_a_run_of_over_2_to_the_32_items() -> Result<()> {
    let (device, last) = (gpu(), LEN - 2);
    let offsets = device.upload(&[0, 3, last, LEN])?;
    let (ones, segments) = (
        device.repeat_n(1usize, LEN),
        Segments::from_offsets(offsets.iter()),
    );
    assert_eq!(
        ones.by(&segments).sum().collect()?.to_vec()?,
        [3, LEN - 5, 2]
    );

    let high = op!(|count: usize| (count >> 32) as u8 * 16 + count as u8 % 16);
    let running = ones.by(&segments).inclusive_sum().map(high).collect()?;
    assert_eq!(running.slice(last - 1..).to_vec()?, [high(LEN - 5), 1, 2]);

    let keys = device
        .range(0..LEN)
        .map(op!(|at: usize| (at < 3) | (at >= last)));
    assert_eq!(
        Segments::runs(keys).lens().collect()?.to_vec()?,
        [3, LEN - 5, 2]
    );
    Ok(())
}
