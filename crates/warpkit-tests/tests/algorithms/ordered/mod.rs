//! The algorithms that rest on a comparator, against std and plain references, on every device under test.

mod huge;
mod merge;
mod ordering;
mod search;
mod sort;

use crate::common::*;
use warpkit::{Compare, Error, prelude::*};

/// A key and where it came from, which shows the order of ties.
type Tagged = (u32, u32);

/// `len` keys below `kinds`, which depend only on the arguments.
fn keys(len: usize, kinds: u32, seed: u64) -> Vec<u32> {
    let mut rng = fastrand::Rng::with_seed(seed << 32 | len as u64);
    (0..len).map(|_| rng.u32(..kinds)).collect()
}

fn sorted<T: Sample>(mut items: Vec<T>) -> Vec<T> {
    items.sort_by(|a, b| a.compare(*b));
    items
}

fn tagged(keys: &[u32], first_tag: u32) -> Vec<Tagged> {
    keys.iter().copied().zip(first_tag..).collect()
}

/// Floats with many ties that their bits tell apart.
fn odd_floats(len: usize, seed: u64) -> Vec<f32> {
    let nan = |bits: u32| f32::from_bits(0x7fc0_0000 | bits);
    let kinds = [
        0.0,
        -0.0,
        1.5,
        -1.5,
        f32::INFINITY,
        f32::NEG_INFINITY,
        nan(1),
        -nan(2),
    ];
    keys(len, 8, seed)
        .iter()
        .map(|&at| kinds[at as usize])
        .collect()
}

fn bits(floats: &[f32]) -> Vec<u32> {
    floats.iter().map(|it| it.to_bits()).collect()
}

/// Wrong about one pair in `one_in`.
fn liar(one_in: u32) -> impl Compare<u32, Output = bool> {
    op!(|a: u32, b: u32| (a < b) != (mix(a, b) >> 8).is_multiple_of(one_in))
}

/// Fails on the item `bad`.
fn refusing(bad: u32) -> impl Compare<u32> {
    op!(|a: u32, b: u32| {
        assert!(a != bad && b != bad, "a bad item");
        a < b
    })
}

#[track_caller]
fn assert_fault<T>(outcome: warpkit::Result<T>, expected: &str) {
    match outcome.map(drop) {
        Err(Error::Fault { cause, .. }) if cause.contains(expected) => {}
        other => panic!("expected the fault {expected:?}, but got {other:?}"),
    }
}
