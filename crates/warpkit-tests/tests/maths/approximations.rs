//! `fast`, against the bounds that it documents.

use crate::{common::*, support::*};
use std::f64::consts::PI;
use warpkit::{fast, prelude::*};

/// Checks `op`, which gives an approximation, the true value and the error allowed, for every
/// `stride`th `f32`. Its second argument is another float of the same bits, scrambled.
#[track_caller]
fn check(name: &str, stride: u64, op: impl Unary<(f32, f32), Output = (f32, f64, f64)>) {
    let share_of_bound = op!(|step: u64| {
        let bits = (step * stride) as u32;
        let (x, y) = (
            f32::from_bits(bits),
            f32::from_bits(bits.wrapping_mul(0x9e37_79b1)),
        );
        let (found, truth, allowed) = (op)((x, y));
        let is_right = found == truth as f32 || (found.is_nan() && truth.is_nan());
        // Either side of a limit of the range is fair for a result that is that near to it.
        let is_at_limit = (found == 0.0 && truth.abs() - allowed < f32::MIN_POSITIVE as f64)
            || (found.is_infinite() && truth.abs() + allowed > f32::MAX as f64);
        let is_subnormal = x != 0.0 && x.abs() < f32::MIN_POSITIVE;
        match is_right || is_at_limit || is_subnormal || allowed == f64::INFINITY {
            true => (0.0, x),
            false => (((found as f64 - truth).abs() / allowed) as f32, x),
        }
    });
    for device in devices() {
        let shares = device.range(0..(1 << 32) / stride).map(share_of_bound);
        let (share, x) = shares.max().unwrap().get().unwrap().unwrap();
        println!("fast::{name:5} uses {share:.2} of its bound at {x:?}");
        assert!(share <= 1.0, "{name} uses {share} of its bound at {x:?}");
    }
}

#[device]
fn within_ulp(found: f32, truth: f64, count: f64) -> (f32, f64, f64) {
    (found, truth, count * ulp::<f32>(truth))
}

#[device]
fn within_bits(found: f32, truth: f64, bits: f64) -> (f32, f64, f64) {
    (found, truth, truth.abs() * (-bits).exp2())
}

#[device]
fn logarithm(x: f32, found: f32, truth: f64, bits: f64) -> (f32, f64, f64) {
    let scale = if 0.5 < x && x < 2.0 { 1.0 } else { truth.abs() };
    (found, truth, scale * (-bits).exp2())
}

#[device]
fn wave(x: f32, found: f32, truth: f64) -> (f32, f64, f64) {
    let half_turns = x.abs() as f64 / PI;
    let bits: f64 = if half_turns <= 2.0 { 20.4 } else { 14.7 };
    (
        found,
        truth,
        if half_turns > 100.0 {
            f64::INFINITY
        } else {
            (-bits).exp2()
        },
    )
}

#[device]
fn quotient((a, b): (f32, f32)) -> (f32, f64, f64) {
    let in_range = b.abs() >= f32::MIN_POSITIVE && b.abs() <= f32::MIN_POSITIVE.recip();
    let count = if in_range { 2.5 } else { f64::INFINITY };
    within_ulp(fast::div(a, b), a as f64 / b as f64, count)
}

#[device]
fn power((x, scrambled): (f32, f32)) -> (f32, f64, f64) {
    let (x, y) = (x.abs(), scrambled.to_bits() as i32 as f32 / 1e8);
    let exponent = y as f64 * (x as f64).log2();
    let (found, truth, unit) = within_bits(fast::powf(x, y), exponent.exp2(), 22.0);
    (found, truth, unit * (1.5 + y.abs() as f64 + exponent.abs()))
}

fn check_all(stride: u64) {
    macro_rules! check {
        ($($name:ident: |$x:ident, $wide:ident| $bounded:expr;)*) => {$(
            check(stringify!($name), stride, op!(|($x, _): (f32, f32)| {
                let $wide = $x as f64;
                $bounded
            }));
        )*};
    }
    check! {
        exp2: |x, wide| within_ulp(fast::exp2(x), wide.exp2() as f32 as f64, 2.0);
        exp: |x, wide| within_ulp(fast::exp(x), wide.exp(), 3.0 + 1.25 * wide.abs());
        log2: |x, wide| logarithm(x, fast::log2(x), wide.log2(), 22.0);
        ln: |x, wide| logarithm(x, fast::ln(x), wide.ln(), 21.5);
        sin: |x, wide| wave(x, fast::sin(x), wide.sin());
        cos: |x, wide| wave(x, fast::cos(x), wide.cos());
        tanh: |x, wide| within_bits(fast::tanh(x), wide.tanh(), 11.0);
        recip: |x, wide| within_ulp(fast::recip(x), wide.recip() as f32 as f64, 1.0);
        rsqrt: |x, wide| within_bits(fast::rsqrt(x), wide.sqrt().recip(), 22.9);
        sqrt: |x, wide| within_bits(fast::sqrt(x), wide.sqrt(), 23.0);
    }
    check("div", stride, op!(quotient));
    check("powf", stride, op!(power));
}

#[test]
fn samples_are_within_the_bounds() {
    check_all(1_000_003);
}

#[test]
#[ignore = "needs a GPU"]
fn every_f32_is_within_the_bounds() {
    gpu();
    check_all(1);
}

#[test]
fn subnormal_numbers_count_as_zero() {
    assert_agree(
        &[1e-40f32, -1e-40],
        op!(|x: f32| [
            fast::recip(x),
            fast::sqrt(x),
            fast::log2(x),
            fast::exp2(x - 130.0),
            fast::tanh(x)
        ]),
        |x| {
            [
                f32::INFINITY.copysign(x),
                0f32.copysign(x),
                f32::NEG_INFINITY,
                0.0,
                x,
            ]
        },
    );
}
