//! Runs an operator on a device, and compares it with native code.

use std::{array, fmt::Debug};
use warpkit::{__testing::Settings, DeviceKind, Result, prelude::*};

const THREADS: usize = 128;
/// How many inputs are also compiled in, so that the tracer folds the operator.
const FOLDED: usize = 6;

/// The device under test, with each instruction set.
pub fn devices() -> [Device; 2] {
    let kind = match std::env::var_os("WARPKIT_DEVICE") {
        Some(name) if !name.is_empty() => Device::auto().unwrap().kind(),
        _ => DeviceKind::Simulator,
    };
    [false, true].map(|portable| {
        let settings = Settings {
            portable,
            ..Settings::default()
        };
        Device::with_settings(kind, settings).unwrap()
    })
}

#[kernel]
fn map<A: Item, R: Item>(inputs: &[A], out: &mut [R], op: impl Unary<A, Output = R>) {
    let at = grid::thread_index();
    if at < inputs.len() {
        out[at] = op(inputs[at]);
    }
}

/// Maps `inputs`, and then `constants`.
#[kernel]
fn map_and_fold<A: Item, R: Item>(
    inputs: &[A],
    #[constant] constants: [A; FOLDED],
    out: &mut [R],
    op: impl Unary<A, Output = R>,
) {
    let at = grid::thread_index();
    if at < inputs.len() {
        out[at] = op(inputs[at]);
    }
    if at == 0 {
        #[unroll]
        for i in 0..FOLDED {
            out[inputs.len() + i] = op(constants[i]);
        }
    }
}

/// The results of `op` on `device`.
pub fn run<A: Item, R: Item>(
    device: &Device,
    inputs: &[A],
    op: impl Unary<A, Output = R>,
) -> Result<Vec<R>> {
    let (inputs, mut out) = (device.upload(inputs)?, device.zeros(inputs.len())?);
    let blocks = inputs.len().div_ceil(THREADS);
    map(&inputs, &mut out, op)
        .blocks(blocks)
        .threads(THREADS)
        .launch()?;
    out.to_vec()
}

/// Checks that `op` on the device gives what `native` gives, with inputs loaded from memory and
/// with some as constants.
#[track_caller]
pub fn agree<A: Item + Debug, R: Item + Debug>(
    inputs: impl IntoIterator<Item = A>,
    op: impl Unary<A, Output = R>,
    native: impl Fn(A) -> R,
) {
    let mut inputs = Vec::from_iter(inputs);
    let len = inputs.len();
    // A large prime stride spreads them over both operands of a list of pairs.
    let constants = array::from_fn(|i| inputs[(i + 1) * 7919 % len]);
    inputs.extend(constants);
    // Floats print exactly and with the sign of zero, but every NaN prints alike, as is promised.
    let expected: Vec<_> = inputs
        .iter()
        .map(|&it| format!("{:?}", native(it)))
        .collect();
    for device in devices() {
        let loaded = device.upload(&inputs[..len]).unwrap();
        let mut out = device.zeros(inputs.len()).unwrap();
        let launch = map_and_fold(&loaded, constants, &mut out, op);
        launch
            .blocks(len.div_ceil(THREADS))
            .threads(THREADS)
            .launch()
            .unwrap();
        for (at, found) in out.to_vec().unwrap().iter().enumerate() {
            let form = if at < len { "loaded" } else { "constant" };
            assert_eq!(
                format!("{found:?}"),
                expected[at],
                "for {form} {:?}",
                inputs[at]
            );
        }
    }
}

/// Checks that `op` gives the same on the device as it does natively.
#[track_caller]
pub fn same<A: Item + Debug, R: Item + Debug>(
    inputs: impl IntoIterator<Item = A>,
    op: impl Unary<A, Output = R>,
) {
    agree(inputs, op, |input| op(input));
}

/// Each of `left` with each of `right`.
pub fn pairs<A: Copy, B: Copy>(left: &[A], right: &[B]) -> Vec<(A, B)> {
    let with = |&a| right.iter().map(move |&b| (a, b));
    left.iter().flat_map(with).collect()
}

/// An `Option` in a form that can lie in memory.
#[device]
pub fn flat<T: Number>(option: Option<T>) -> (bool, T) {
    (option.is_some(), option.unwrap_or_default())
}

/// A digest of a sequence, which depends on its order.
#[device]
pub fn mix(digest: &mut u64, item: u64) {
    *digest = digest
        .wrapping_mul(1_000_003)
        .wrapping_add(item)
        .wrapping_add(1);
}
