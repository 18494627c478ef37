//! Running operators, and measuring errors.

use crate::common::*;
use std::fmt::Debug;
use warpkit::{num::Float, prelude::*};

#[kernel]
fn map<A: Item, R: Item>(inputs: &[A], out: &mut [R], op: impl Unary<A, Output = R>) {
    let at = grid::thread_index();
    if at < inputs.len() {
        out[at] = op(inputs[at]);
    }
}

/// The results of `op` in a kernel, which on the CPU device runs in the simulator.
pub fn in_kernel<A: Item, R: Item>(inputs: &[A], op: impl Unary<A, Output = R>) -> Vec<R> {
    let device = devices().pop().unwrap();
    let mut out = device.zeros(inputs.len()).unwrap();
    map(&device.upload(inputs).unwrap(), &mut out, op)
        .blocks(inputs.len().div_ceil(128))
        .threads(128)
        .launch()
        .unwrap();
    out.to_vec().unwrap()
}

/// Checks that `op` gives what `reference` does, both natively and in a kernel.
#[track_caller]
pub fn assert_agree<A: Item + Debug, R: Item + Debug>(
    inputs: &[A],
    op: impl Unary<A, Output = R>,
    reference: impl Fn(A) -> R,
) {
    // Floats print exactly and with the sign of zero, but every NaN prints alike.
    let text = |result: R| format!("{result:?}");
    for (&input, found) in inputs.iter().zip(in_kernel(inputs, op)) {
        let expected = text(reference(input));
        assert_eq!(text(op(input)), expected, "natively, for {input:?}");
        assert_eq!(text(found), expected, "in a kernel, for {input:?}");
    }
}

/// Each of `left` with each of `right`.
pub fn pairs<A: Copy, B: Copy>(left: &[A], right: &[B]) -> Vec<(A, B)> {
    let with = |&a| right.iter().map(move |&b| (a, b));
    left.iter().flat_map(with).collect()
}

/// The distance between neighbouring `T`s around `truth`.
#[device]
pub fn ulp<T: Float>(truth: f64) -> f64 {
    let power_below = f64::from_bits(truth.to_bits() & f64::INFINITY.to_bits());
    power_below.max(T::MIN_POSITIVE.to_f64()) * T::EPSILON.to_f64()
}

/// The error of `found` in ulp, where the true value is `rest` ulp above `truth`. It is infinite for a wrong
/// sign, and for a zero, an infinity or a NaN that should or should not be there.
#[device]
pub fn error_in_ulp<T: Float>(found: T, truth: f64, rest: f64) -> f64 {
    let (found, rounded) = (found.to_f64(), T::from_f64(truth).to_f64());
    if found.is_nan() && truth.is_nan() {
        0.0
    } else if found.is_nan() || found.is_sign_negative() != truth.is_sign_negative() {
        f64::INFINITY
    } else if truth == 0.0 || !rounded.is_finite() {
        if found == rounded { 0.0 } else { f64::INFINITY }
    } else {
        ((found - truth) / ulp::<T>(truth) - rest).abs()
    }
}
