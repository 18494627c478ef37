//! The types of items that the cases use, and the distributions that they are drawn from.

use crate::bench::check::Exact;
use fastrand::Rng;
use warpkit::prelude::*;
use warpkit_llm::Status;

/// An item that can be made from a key of `BITS` bits.
pub trait Sample: Item + Exact + Send + Sync + 'static {
    const BITS: u32;
    /// The key at which a sign changes.
    const MIDDLE: u64 = 1 << (Self::BITS - 1);

    /// Items rise with their keys, in the library's order. Bits past `BITS` do not count.
    fn from_key(key: u64) -> Self;

    /// An item whose sums stay finite, since the bits of a computed NaN are not promised.
    fn tame(self) -> Self {
        self
    }
}

macro_rules! integers {
    ($($integer:ty),*) => {$(
        impl Sample for $integer {
            const BITS: u32 = <$integer>::BITS;

            fn from_key(key: u64) -> Self {
                key as Self ^ Self::MIN
            }
        }
    )*};
}
integers!(u8, i16, u32, i32, u64);

macro_rules! floats {
    ($($float:ident $word:ident),*) => {$(
        impl Sample for $float {
            const BITS: u32 = $word::BITS;
            const MIDDLE: u64 = $float::INFINITY.to_bits() as u64 + 1;

            /// The NaNs of both signs come last.
            fn from_key(key: u64) -> Self {
                let rank = (key as $word).wrapping_add(!Self::NEG_INFINITY.to_bits());
                let sign = 1 << ($word::BITS - 1);
                Self::from_bits(if rank < sign { !rank } else { rank ^ sign })
            }

            fn tame(self) -> Self {
                let (bits, unit) = (self.to_bits(), 1 << (Self::MANTISSA_DIGITS - 1));
                let exponents = Self::INFINITY.to_bits();
                // From 1/16 to 16, or zero or subnormal as it was.
                let exponent = match (bits & exponents) / unit {
                    0 => 0,
                    exponent => exponents / unit / 2 - 4 + exponent % 8,
                };
                Self::from_bits((bits & !exponents) | (exponent * unit))
            }
        }
    )*};
}
floats!(f16 u16, bf16 u16, f32 u32, f64 u64);

impl Sample for (u32, u32) {
    const BITS: u32 = 64;

    fn from_key(key: u64) -> Self {
        ((key >> 32) as u32, key as u32)
    }
}

/// A tuple with padding.
pub type Pair = (u32, i16);

impl Sample for Pair {
    const BITS: u32 = 48;

    fn from_key(key: u64) -> Self {
        ((key >> 16) as u32, i16::from_key(key))
    }
}

/// The map `x -> scale * x + shift`: 12 bytes of fields in 16, and an operator that does not commute.
#[derive(Clone, Copy, Debug, PartialEq, Value)]
pub struct Affine {
    pub scale: u32,
    pub shift: u64,
}

#[device]
pub fn compose(first: Affine, then: Affine) -> Affine {
    let shift = first.shift.wrapping_mul(u64::from(then.scale));
    Affine {
        scale: first.scale.wrapping_mul(then.scale),
        shift: shift.wrapping_add(then.shift),
    }
}

impl Sample for Affine {
    const BITS: u32 = 64;

    /// An odd scale forgets nothing, so each item shows in a reduction.
    fn from_key(key: u64) -> Self {
        Self {
            scale: (key >> 32) as u32 | 1,
            shift: key,
        }
    }
}

/// An item of two whole vectors.
pub type Wide = [u64; 4];

impl Sample for Wide {
    const BITS: u32 = 64;

    fn from_key(key: u64) -> Self {
        [key, !key, key.rotate_left(16), key.reverse_bits()]
    }
}

impl Sample for Status {
    const BITS: u32 = 1;

    fn from_key(key: u64) -> Self {
        [Self::Dead, Self::InvalidSetting][key as usize % 2]
    }
}

macro_rules! exact {
    ($($ty:ty: |$item:ident| $bits:expr;)*) => {$(
        impl Exact for $ty {
            fn is_exactly(self, other: Self) -> bool {
                let bits = |$item: Self| $bits;
                bits(self) == bits(other)
            }
        }
    )*};
}
exact! {
    bool: |it| it;
    i16: |it| it;
    i32: |it| it;
    f16: |it| it.to_bits();
    f64: |it| it.to_bits();
    Affine: |it| it;
    Wide: |it| it;
    Status: |it| it;
}

impl<A: Exact, B: Exact> Exact for (A, B) {
    fn is_exactly(self, other: Self) -> bool {
        self.0.is_exactly(other.0) && self.1.is_exactly(other.1)
    }
}

impl<T: Exact> Exact for Option<T> {
    fn is_exactly(self, other: Self) -> bool {
        match (self, other) {
            (Some(found), Some(expected)) => found.is_exactly(expected),
            (found, expected) => found.is_none() && expected.is_none(),
        }
    }
}

/// `len` keys for items of type `T`, of a distribution that is itself random.
pub fn keys<T: Sample>(rng: &mut Rng, len: usize) -> Vec<u64> {
    spread(rng, len, T::BITS, T::MIDDLE)
}

fn spread(rng: &mut Rng, len: usize, bits: u32, middle: u64) -> Vec<u64> {
    let most = u64::MAX >> (u64::BITS - bits);
    let (base, low) = (rng.u64(..), most >> rng.u32(..bits));
    let (step, period) = (most / len.max(1) as u64, 1 << rng.u32(..12));
    // For floats, these are the infinities, the zeros, subnormals and NaNs.
    let infinity = (middle - 1) * 2 + 1;
    let edges = [
        0,
        1,
        middle - 1,
        middle,
        middle + 1,
        infinity,
        most - 1,
        most,
    ];
    let mut run = base;
    let key: &mut dyn FnMut(u64, &mut Rng) -> u64 = match rng.u8(..14) {
        0 => &mut |_, _| base,
        1 => &mut |at, rng| at * step + rng.u64(..=step.saturating_sub(1)),
        2 => &mut |at, _| most - at * step,
        3 => &mut |_, rng| rng.u64(..) & low,
        4 => &mut |_, rng| rng.u64(..) & rng.u64(..) & rng.u64(..),
        5 => &mut |_, rng| (rng.u64(..) & most) >> rng.u32(..bits),
        6 => &mut |_, rng| base.wrapping_mul(rng.u64(..=period)),
        7 => &mut |_, rng| edges[rng.usize(..edges.len())],
        // A crowd, with a few strays.
        8 => &mut |_, rng| match rng.u8(..) {
            0 => rng.u64(..),
            _ => base ^ (rng.u64(..) & low),
        },
        9 | 10 => &mut |_, rng| {
            if rng.u64(..=period) == 0 {
                run = rng.u64(..);
            }
            run
        },
        _ => &mut |_, rng| rng.u64(..),
    };
    (0..len as u64).map(|at| key(at, rng) & most).collect()
}

pub fn items<T: Sample>(keys: Vec<u64>) -> Vec<T> {
    keys.into_iter().map(T::from_key).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn floats_rise_with_their_keys_and_can_be_tamed() {
        let all: Vec<f16> = items((0..1 << 16).collect());
        let (numbers, nans) = all.split_at(2 * f16::MIDDLE as usize);
        assert!(numbers.is_sorted() && nans.iter().all(|it| it.is_nan()));
        assert_eq!(all[f16::MIDDLE as usize].to_bits(), 0);
        assert!(all.iter().all(|it| it.tame().to_f32().abs() < 16.0));
    }
}
