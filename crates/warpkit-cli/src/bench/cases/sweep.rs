//! Sorts of every distribution at many sizes, which would show a cliff.

use super::{Case, MeasureSort, sort, sorting};
use crate::bench::spreads::Spread::{self, *};
use std::sync::LazyLock;

/// There are so many that they run only when asked for by this.
pub const SWEEP_PREFIX: &str = "sweep";

const LENGTHS: [usize; 8] = [
    1 << 10,
    10_000,
    100_000,
    1 << 20,
    3_000_000,
    20_000_000,
    200_000_000,
    1 << 30,
];
const INTEGERS: [(&str, Spread); 8] = [
    ("uniform", Uniform),
    ("zipf", Zipf),
    ("equal", Equal),
    ("two_values", TwoValues),
    ("sorted", Sorted),
    ("reversed", Reversed),
    ("few_bits", FewBits),
    ("one_bucket", OneBucket),
];
const FLOATS: [(&str, Spread); 2] = [("normal", Normal), ("zeros_and_nans", ZerosAndNans)];

pub static SWEEP: LazyLock<Vec<Case>> = LazyLock::new(|| {
    let kinds: [(_, MeasureSort, &[_]); 4] = [
        ("u32", sort::keys::<u32, false>, &INTEGERS),
        ("u64", sort::keys::<u64, false>, &INTEGERS),
        ("pairs", sort::keys::<u32, true>, &INTEGERS),
        ("f32", sort::keys::<f32, false>, &FLOATS),
    ];
    let mut cases = Vec::new();
    for (kind, measure, spreads) in kinds {
        for &(name, spread) in spreads {
            for len in LENGTHS {
                let name = format!("{SWEEP_PREFIX}_{kind}_{name}_{len}");
                cases.push(sorting(name.leak(), len, measure, spread));
            }
        }
    }
    cases
});
