//! Sorts. Their inputs are too large to sort again on the host, so reductions check them.

use super::{Bench, Case, Measurement, sorting};
use crate::bench::{
    check,
    inputs::random_bits,
    spreads::{
        Key,
        Spread::{self, *},
    },
};
use anyhow::Result;
use warpkit::prelude::*;

#[rustfmt::skip]
pub const CASES: &[Case] = &[
    sorting("sort_u32_2^10", 1 << 10, keys::<u32, false>, Uniform),
    sorting("sort_u32_2^16", 1 << 16, keys::<u32, false>, Uniform),
    sorting("sort_u32_2^20", 1 << 20, keys::<u32, false>, Uniform),
    sorting("sort_u32_2^24", 1 << 24, keys::<u32, false>, Uniform),
    sorting("sort_u32_2^28", 1 << 28, keys::<u32, false>, Uniform),
    sorting("sort_pairs_u32_u32_2^24", 1 << 24, keys::<u32, true>, Uniform),
    sorting("sort_pairs_u32_u32_2^28", 1 << 28, keys::<u32, true>, Uniform),
    sorting("sort_u32_zipf_2^28", 1 << 28, keys::<u32, false>, Zipf),
    sorting("sort_u32_sorted_2^28", 1 << 28, keys::<u32, false>, Sorted),
    sorting("sort_u64_2^28", 1 << 28, keys::<u64, false>, Uniform),
    sorting("sort_u64_below_2e20_2^28", 1 << 28, keys::<u64, false>, Below2e20),
    sorting("sort_f32_normal_2^28", 1 << 28, keys::<f32, false>, Normal),
];

/// With `PAIRS`, each key has its first position as a value.
pub fn keys<K: Key, const PAIRS: bool>(
    bench: &mut Bench,
    len: usize,
    spread: Spread,
) -> Result<Measurement> {
    let device = &bench.device;
    let input = device
        .range(0..len)
        .map(op!(|at: usize| K::make(spread, at, len)))
        .collect()?;
    let positions = device.range(0..if PAIRS { u32::try_from(len)? } else { 0 });
    let mut pairs = (device.zeros::<K>(len)?, positions.collect()?);
    let (time, ()) = bench.timer.median_in_place(
        &mut pairs,
        |(keys, values)| {
            keys.copy_from(&input)?;
            positions.collect_into(values).map(drop)
        },
        |(keys, values)| {
            if PAIRS {
                keys.sort_pairs(values)
            } else {
                keys.sort()
            }
        },
    )?;
    check_sorted(device, &input, &pairs.0, &pairs.1)?;
    Ok(Measurement {
        time,
        bytes: 2 * (len * size_of::<K>() + pairs.1.len() * size_of::<u32>()),
    })
}

/// Any `origins` must lead back to the input, and rise among equal keys.
#[allow(clippy::eq_op)]
fn check_sorted<K: Key>(
    device: &Device,
    input: &Buffer<K>,
    keys: &Buffer<K>,
    origins: &Buffer<u32>,
) -> Result<()> {
    let is_misplaced = op!(|at: usize| {
        let (before, key) = (keys[at.saturating_sub(1)], keys[at]);
        // Only a NaN differs from itself.
        let falls = key < before || (before != before && key == key);
        falls
            || origins.len() > at && {
                let is_unstable = at > 0 && before == key && origins[at - 1] >= origins[at];
                is_unstable || input[origins[at] as usize].bits() != key.bits()
            }
    });
    let misplaced = device
        .range(0..keys.len())
        .filter(is_misplaced)
        .count()?
        .get()?;
    check::value("the number of misplaced keys", misplaced, 0)?;
    let checksum = |keys: &Buffer<K>| {
        keys.iter()
            .map(op!(|key: K| random_bits(1, key.bits() as usize)))
            .sum()?
            .get()
    };
    check::value(
        "the sum of the keys' hashes",
        checksum(keys)?,
        checksum(input)?,
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_check_catches_each_way_to_be_wrong() {
        let device = Device::cpu();
        let is_right = |keys: [f32; 4], origins: &[u32]| {
            let input = device.upload(&[2.0, f32::NAN, 1.0, 2.0]).unwrap();
            let (keys, origins) = (
                device.upload(&keys).unwrap(),
                device.upload(origins).unwrap(),
            );
            check_sorted(&device, &input, &keys, &origins).is_ok()
        };
        assert!(is_right([1.0, 2.0, 2.0, f32::NAN], &[2, 0, 3, 1]));
        assert!(!is_right([1.0, 2.0, 2.0, f32::NAN], &[2, 3, 0, 1]));
        assert!(!is_right([1.0, 2.0, 2.0, f32::NAN], &[1, 0, 3, 2]));
        assert!(!is_right([2.0, 1.0, 2.0, f32::NAN], &[]));
        assert!(!is_right([f32::NAN, 1.0, 2.0, 2.0], &[]));
        assert!(!is_right([1.0, 1.0, 2.0, f32::NAN], &[]));
    }
}
