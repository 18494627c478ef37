//! What the test binaries share: the devices under test, inputs, and plain references.
#![allow(dead_code, reason = "each test binary uses a part")]

pub mod reference;

use std::fmt::Debug;
use warpkit::{
    __testing::{Settings, Tuning},
    DeviceKind,
    prelude::*,
};

/// The device that `WARPKIT_DEVICE` names, or else the CPU and the simulator.
pub fn kinds() -> Vec<DeviceKind> {
    match std::env::var_os("WARPKIT_DEVICE").filter(|name| !name.is_empty()) {
        Some(_) => vec![Device::auto().unwrap().kind()],
        None => vec![DeviceKind::Cpu, DeviceKind::Simulator],
    }
}

/// One device of each kind under test, as users get it.
pub fn devices() -> Vec<Device> {
    kinds()
        .into_iter()
        .map(|kind| Device::new(kind).unwrap())
        .collect()
}

/// The GPU, for a test that is marked `#[ignore]` because it needs one.
pub fn gpu() -> Device {
    let device = Device::auto().unwrap();
    assert!(
        matches!(device.kind(), DeviceKind::Cuda(_)),
        "this test needs a GPU"
    );
    device
}

/// A device, and which of the tunings it has.
pub struct Setup {
    pub device: Device,
    pub tiny: bool,
    name: String,
}

impl Debug for Setup {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(&self.name)
    }
}

/// Each device under test. One that runs kernels comes with the Hopper path and with the portable
/// one, each under the tiles of large inputs and under tiny ones.
pub fn setups() -> Vec<Setup> {
    let large = Tuning::large_from(2 << 10);
    let mut all = Vec::new();
    for kind in kinds() {
        let variants = [(false, false), (false, true), (true, false), (true, true)];
        let count = if kind == DeviceKind::Cpu {
            1
        } else {
            variants.len()
        };
        for (seed, &(portable, tiny)) in (0..).zip(&variants[..count]) {
            let tuning = if tiny { Tuning::tiny() } else { large };
            let device = Device::with_settings(
                kind,
                Settings {
                    portable,
                    seed,
                    tuning,
                    ..Settings::default()
                },
            )
            .unwrap();
            all.push(Setup {
                device,
                tiny,
                name: format!("{kind} (portable: {portable}, tiny tiles: {tiny})"),
            });
        }
    }
    all
}

impl Setup {
    /// A length of several tiles, and of several chunks on the CPU.
    pub fn long(&self) -> usize {
        match self.device.kind() {
            DeviceKind::Simulator if self.tiny => 5_003,
            DeviceKind::Simulator => 35_003,
            DeviceKind::Cpu => 70_003,
            _ => 600_003,
        }
    }

    /// 0, 1, both sides of each power of two (and so of each run, row, warp and tile), and a long one.
    pub fn edge_lengths(&self) -> Vec<usize> {
        let powers = (0..=self.long().ilog2()).map(|bits| 1usize << bits);
        let mut lengths: Vec<_> = powers
            .flat_map(|edge| [edge - 1, edge, edge + 1])
            .chain([self.long()])
            .collect();
        lengths.sort();
        lengths.dedup();
        lengths
    }

    /// Fewer lengths, for tests over many types.
    pub fn some_lengths(&self) -> [usize; 4] {
        [0, 1, 77, self.long()]
    }
}

/// Items that tests can make up and compare by their bits.
pub trait Sample: Item + Debug {
    fn sample(rng: &mut fastrand::Rng) -> Self;
    /// Equal exactly for equal bits, but for the payload of a NaN.
    fn same(self, other: Self) -> bool;
    /// The order of keys, stated plainly.
    fn compare(self, other: Self) -> std::cmp::Ordering;
}

macro_rules! exact_samples {
    ($($ty:ty: $sample:expr;)*) => {$(
        impl Sample for $ty {
            fn sample(rng: &mut fastrand::Rng) -> Self {
                let sample: fn(&mut fastrand::Rng) -> Self = $sample;
                sample(rng)
            }
            fn same(self, other: Self) -> bool {
                self == other
            }
            fn compare(self, other: Self) -> std::cmp::Ordering {
                self.cmp(&other)
            }
        }
    )*};
}
exact_samples! {
    bool: |rng| rng.bool();
    u8: |rng| rng.u8(..);
    u16: |rng| rng.u16(..);
    u32: |rng| rng.u32(..);
    u64: |rng| rng.u64(..);
    usize: |rng| rng.usize(..);
    i8: |rng| rng.i8(..);
    i16: |rng| rng.i16(..);
    i32: |rng| rng.i32(..);
    i64: |rng| rng.i64(..);
    isize: |rng| rng.isize(..);
    u128: |rng| rng.u128(..);
    i128: |rng| rng.i128(..) >> rng.u32(..100);
    Affine: |rng| Affine { flag: 1, scale: rng.u64(..) | 1, shift: rng.u32(..) };
    [u32; 3]: |rng| [rng.u32(..3), rng.u32(..), rng.u32(..)];
    [u8; 3]: |rng| [rng.u8(..2), rng.u8(..), rng.u8(..)];
    [u64; 8]: |rng| std::array::from_fn(|at| rng.u64(..) >> (63 - 9 * at));
    std::cmp::Reverse<i16>: |rng| std::cmp::Reverse(rng.i16(..));
}

macro_rules! float_samples {
    ($($ty:ty: $from:expr;)*) => {$(
        impl Sample for $ty {
            /// Of many magnitudes, so that any other grouping of a sum shows.
            fn sample(rng: &mut fastrand::Rng) -> Self {
                $from((rng.f64() - 0.5) * f64::from(1 << rng.u32(..8)) / 16.0)
            }
            fn same(self, other: Self) -> bool {
                self.to_bits() == other.to_bits() || (self.is_nan() && other.is_nan())
            }
            fn compare(self, other: Self) -> std::cmp::Ordering {
                self.partial_cmp(&other).unwrap_or(self.is_nan().cmp(&other.is_nan()))
            }
        }
    )*};
}
float_samples! {
    f16: f16::from_f64;
    bf16: bf16::from_f64;
    f32: |it| it as f32;
    f64: |it| it;
}

impl<A: Sample, B: Sample> Sample for (A, B) {
    fn sample(rng: &mut fastrand::Rng) -> Self {
        (A::sample(rng), B::sample(rng))
    }
    fn same(self, other: Self) -> bool {
        self.0.same(other.0) && self.1.same(other.1)
    }
    fn compare(self, other: Self) -> std::cmp::Ordering {
        self.0.compare(other.0).then(self.1.compare(other.1))
    }
}

/// `len` items that depend only on their type and number.
pub fn samples<T: Sample>(len: usize) -> Vec<T> {
    let mut rng = fastrand::Rng::with_seed(len as u64);
    (0..len).map(|_| T::sample(&mut rng)).collect()
}

#[track_caller]
pub fn assert_same<T: Sample>(got: &[T], expected: &[T], context: impl Debug) {
    let ty = std::any::type_name::<T>();
    assert_eq!(
        got.len(),
        expected.len(),
        "lengths differ for {ty}, {context:?}"
    );
    if let Some(at) = (0..got.len()).find(|&at| !got[at].same(expected[at])) {
        panic!(
            "item {at} of {} is {:?}, not {:?}, for {ty}, {context:?}",
            got.len(),
            got[at],
            expected[at]
        );
    }
}

/// The map `x -> scale * x + shift`. It has padding, and its composition does not commute.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Value)]
pub struct Affine {
    pub flag: u8,
    pub scale: u64,
    pub shift: u32,
}

#[device]
impl Affine {
    pub fn then(self, next: Self) -> Self {
        assert!(
            self.flag == 1 && next.flag == 1,
            "the operator was given padding"
        );
        let shift = self
            .shift
            .wrapping_mul(next.scale as u32)
            .wrapping_add(next.shift);
        Self {
            flag: 1,
            scale: self.scale.wrapping_mul(next.scale),
            shift,
        }
    }
}

/// Neither commutative nor associative: its result tells the exact grouping and order of its operands.
#[device]
pub fn mix(a: u32, b: u32) -> u32 {
    (a ^ (a >> 15))
        .wrapping_mul(0x9e37_79b1)
        .wrapping_add(b.wrapping_mul(0x85eb_ca6b))
        ^ 1
}

/// Calls a generic function for every number type.
#[macro_export]
macro_rules! for_each_number {
    ($check:ident) => {
        $crate::for_each_type!($check: u8, u16, u32, u64, usize, i8, i16, i32, i64, isize, u128, i128, f16, bf16, f32, f64)
    };
}

/// Calls a generic function for each of some types.
#[macro_export]
macro_rules! for_each_type {
    ($check:ident: $($ty:ty),*) => {{$( $check::<$ty>(); )*}};
}
