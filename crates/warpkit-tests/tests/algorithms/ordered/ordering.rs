//! `Ordering` and its methods in device code, against native Rust.

use crate::common::*;
use std::{
    cmp::{Ordering, Reverse},
    fmt::Debug,
};
use warpkit::{Result, prelude::*};

fn check_pairs<T: Item + Debug, F: Unary<(T, T), Output: Item + PartialEq + Debug>>(
    items: &[T],
    op: F,
) -> Result<()> {
    let pairs: Vec<_> = items
        .iter()
        .flat_map(|&a| items.iter().map(move |&b| (a, b)))
        .collect();
    for device in devices() {
        let results = device.upload(&pairs)?.iter().map(op).collect()?.to_vec()?;
        for (&pair, result) in pairs.iter().zip(results) {
            assert_eq!(result, op(pair), "{pair:?} on {}", device.kind());
        }
    }
    Ok(())
}

#[test]
fn cmp_is_that_of_std() -> Result<()> {
    check_pairs(
        &[i8::MIN, -1, 0, 1, i8::MAX],
        op!(|(a, b): (i8, i8)| {
            let some = (a > 0).then_some(a).cmp(&(b > 0).then_some(b));
            let tuples = (a < 0, Reverse(a as u64)).cmp(&(b < 0, Reverse(b as u64)));
            let arrays = [a / 2, b].cmp(&[b / 2, a]);
            [
                a.cmp(&b),
                (a as u32).cmp(&(b as u32)),
                (a as i128).cmp(&(b as i128)),
                some,
                tuples,
                arrays,
            ]
        }),
    )
}

#[test]
fn floats_compare_totally_and_partially() -> Result<()> {
    let positive = [
        0.0,
        f32::from_bits(1),
        1.0,
        f32::INFINITY,
        f32::NAN,
        f32::from_bits(0x7fff_ffff),
    ];
    check_pairs(
        &[positive, positive.map(|it| -it)].concat(),
        op!(|(a, b): (f32, f32)| {
            let (a_bits, b_bits, partial) = (a.to_bits(), b.to_bits(), a.partial_cmp(&b));
            let wide = f64::from_bits((a_bits as u64) << 32)
                .total_cmp(&f64::from_bits((b_bits as u64) << 32));
            let half = f16::from_bits((a_bits >> 16) as u16)
                .total_cmp(&f16::from_bits((b_bits >> 16) as u16));
            (
                a.total_cmp(&b),
                wide,
                half,
                partial.is_some(),
                partial.unwrap_or(Ordering::Equal),
            )
        }),
    )
}

#[test]
fn orderings_combine_and_match() -> Result<()> {
    check_pairs(
        &[Ordering::Less, Ordering::Equal, Ordering::Greater],
        op!(|(a, b): (Ordering, Ordering)| {
            let tests = [
                a.is_eq(),
                a.is_ne(),
                a.is_lt(),
                a.is_gt(),
                a.is_le(),
                a.is_ge(),
                a < b,
                a == b,
            ];
            let matched = match a {
                Ordering::Less => 1u8,
                Ordering::Equal => 2,
                Ordering::Greater => 3,
            };
            (a.then(b), a.reverse(), a.cmp(&b), tests, matched, a as i32)
        }),
    )
}
