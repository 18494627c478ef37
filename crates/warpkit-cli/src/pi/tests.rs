//! The arithmetic against plain division, and the digits against Machin's formula.

use super::{
    expansion::{Expansion, LAST_POSITION},
    montgomery::{MODULUS_LIMIT, NARROW_LIMIT, quotients},
    series,
};
use std::ops::Range;
use warpkit::{Device, random::Rng};

/// The first `count` digits after the point, from `16 atan(1/5) - 4 atan(1/239)` by long division.
fn machin(count: usize) -> String {
    fn divide(words: &mut [i64], by: i64) {
        let mut rest = 0;
        for word in words {
            let both = rest << 32 | *word;
            (*word, rest) = (both / by, both % by);
        }
    }
    // A word for the whole part, and three to take the error.
    let mut sum = vec![0; count.div_ceil(8) + 4];
    for (weight, mut sign, x) in [(16, 1, 5), (4, -1, 239)] {
        let mut power = vec![0; sum.len()];
        power[0] = weight * x;
        let mut odd = 1;
        while let Some(first) = power.iter().position(|&word| word != 0) {
            divide(&mut power[first..], x * x);
            let mut term = power[first..].to_vec();
            divide(&mut term, odd);
            for (sum, word) in sum[first..].iter_mut().zip(term) {
                *sum += sign * word;
            }
            (sign, odd) = (-sign, odd + 2);
        }
    }
    for at in (1..sum.len()).rev() {
        sum[at - 1] += sum[at] >> 32;
    }
    let words = sum[1..].iter().map(|&word| format!("{:08X}", word as u32));
    words.collect::<String>()[..count].to_owned()
}

/// The low 128 bits of `floor(2^exponent / modulus)`, of which it finds the last one at a time.
fn plain_quotient(exponent: u64, modulus: u64) -> u128 {
    let (modulus, skipped) = (u128::from(modulus), exponent.saturating_sub(128));
    let step = |power: u128, bit: u32| ((power * power) << (skipped >> bit & 1)) % modulus;
    let mut rest = (0..64).rev().fold(1, step);
    let mut quotient = u128::from(modulus == 1 && skipped == 0);
    for _ in skipped..exponent {
        (quotient, rest) = (quotient << 1 | (2 * rest / modulus), 2 * rest % modulus);
    }
    quotient
}

#[test]
fn quotients_are_exact_for_every_size_of_modulus_and_exponent() {
    let mut rng = Rng::new(1, 0);
    let mut below = |limit: u64| (rng.next_u64() % limit) >> (rng.next_u32() % limit.ilog2());
    let edges = [0, NARROW_LIMIT - 10, NARROW_LIMIT - 8, (1 << 32) - 4];
    let edges = edges.into_iter().chain([3 << 31, MODULUS_LIMIT - 10]);
    let mut cases = Vec::from_iter(edges.flat_map(|it| (0..200).map(move |power| (power, it))));
    for at in 0..3000 {
        let near_an_edge = cases[at % 1200].1.saturating_sub(below(1 << 20));
        cases.push((below(MODULUS_LIMIT), near_an_edge));
        cases.push((below(MODULUS_LIMIT), below(MODULUS_LIMIT - 10)));
    }
    for (exponent, least) in cases {
        let moduli = [least | 1, (least | 1) + 8];
        let expected = moduli.map(|modulus| plain_quotient(exponent, modulus));
        assert_eq!(quotients(exponent, moduli), expected, "{exponent} {least}");
    }
}

/// The device under test, and the simulator if that is the CPU.
fn devices() -> Vec<Device> {
    let device = Device::auto().unwrap();
    let is_native = device.kind() == warpkit::DeviceKind::Cpu;
    Vec::from_iter(
        [device]
            .into_iter()
            .chain(is_native.then(Device::simulator)),
    )
}

#[test]
fn a_launch_sums_what_plain_division_gives() {
    let plain_sum = |terms: Range<u64>, end: u64| {
        let mut sum = 0u128;
        for n in terms.filter(|n| 10 * n + 6 <= end) {
            let fours = [(-32, 1), (-1, 3)].map(|(top, plus)| (top, 4 * n + plus));
            let tens = [(256, 1), (-64, 3), (-4, 5), (-4, 7), (1, 9)];
            let tens = tens.map(|(top, plus)| (top, 10 * n + plus));
            for (top, bottom) in fours.into_iter().chain(tens) {
                let top: i128 = if n % 2 == 0 { top } else { -top };
                let fraction = plain_quotient(end - 6 - 10 * n, bottom);
                sum = sum.wrapping_add(fraction.wrapping_mul(top as u128));
            }
        }
        sum
    };
    let end = 4 * LAST_POSITION + 128;
    // Where each group of moduli outgrows a word, and where the terms end.
    for middle in [150, NARROW_LIMIT / 10, NARROW_LIMIT / 4, end / 10] {
        let terms = middle - 150..middle + 150;
        let expected = plain_sum(terms.clone(), end);
        for device in devices() {
            let mut columns = [0; 5];
            series::add_terms(&device, 33, terms.clone(), end, &mut columns).unwrap();
            let join = |sum: u128, column| (sum << 32).wrapping_add_signed(column);
            assert_eq!(columns.into_iter().fold(0, join), expected, "{middle}");
        }
    }
}

#[test]
fn pi_lies_between_the_bounds() {
    let (device, pi) = (Device::auto().unwrap(), machin(400));
    for at in 0..300 {
        let mut expansion = Expansion::new(&device, 256, at as u64 + 1);
        for len in [32, 64] {
            expansion.extend(1).unwrap();
            let ([least, greatest], exact) = (expansion.bounds(), &pi[at..at + len]);
            assert!(*least < *exact && *exact < *greatest, "at {at}");
            assert_eq!(least[..len - 12], greatest[..len - 12], "at {at}");
        }
    }
}

#[test]
fn a_run_after_the_last_digit_takes_another_window() {
    let (device, pi) = (Device::auto().unwrap(), machin(700));
    // The error of one window reaches into the two digits that follow these 27.
    for run in ["00", "FF"] {
        let end = 27 + pi[27..].find(run).unwrap();
        let mut expansion = Expansion::new(&device, 256, end as u64 - 26);
        assert_eq!(expansion.digits(27).unwrap(), pi[end - 27..end]);
        assert_eq!(expansion.end, 4 * (end as u64 - 27) + 256, "before {run}");
    }
}

fn check_first_digits(device: &Device, count: usize) {
    let digits = Expansion::new(device, 256, 1).digits(count).unwrap();
    assert_eq!(digits, machin(count));
}

#[test]
fn the_first_digits_are_machins() {
    for device in devices() {
        check_first_digits(&device, 1000);
    }
}

#[test]
#[ignore = "needs a GPU"]
fn the_first_20_000_digits_are_machins() {
    check_first_digits(&Device::cuda(0).unwrap(), 20_000);
}
