//! The values at which arithmetic goes wrong.

use warpkit::{bf16, f16};

/// Shift counts and exponents, up to and past every width.
pub const COUNTS: [u32; 22] = [
    0,
    1,
    2,
    3,
    5,
    7,
    8,
    9,
    15,
    16,
    17,
    31,
    32,
    33,
    63,
    64,
    65,
    127,
    128,
    129,
    256,
    u32::MAX,
];

pub trait Edges: Sized {
    /// Few enough to try every pair.
    fn edges() -> Vec<Self>;
    /// Also every limit and rounding tie that a cast can meet.
    fn fine_edges() -> Vec<Self>;
}

/// Each power of two with its neighbours, and their negations, as bits.
fn around_powers(exponents: impl IntoIterator<Item = u32>) -> Vec<u128> {
    let powers = exponents.into_iter().map(|exponent| 1u128 << exponent);
    let near = powers.flat_map(|power| [power - 1, power, power + 1]);
    near.flat_map(|it| [it, it.wrapping_neg()]).collect()
}

/// Integers at and beside the midpoints between floats of 24 and of 53 bits.
fn integer_ties() -> Vec<u128> {
    let mut ties = Vec::new();
    for (precision, top) in [24, 53]
        .into_iter()
        .flat_map(|p| (p..128).map(move |top| (p, top)))
    {
        let half = 1u128 << (top - precision);
        for tie in [
            (1 << top) + half,
            (1 << top) + 3 * half,
            (u128::MAX >> (127 - top)) - half + 1,
        ] {
            ties.extend([tie - 1, tie, tie + 1, tie.wrapping_neg()]);
        }
    }
    ties
}

macro_rules! integers {
    ($($ty:ident)*) => {$(
        impl Edges for $ty {
            fn edges() -> Vec<Self> {
                let mut bits = around_powers([0, 1, $ty::BITS / 2 - 1, $ty::BITS / 2, $ty::BITS - 2, $ty::BITS - 1]);
                bits.extend([7, 10, 100, 10u128.wrapping_neg(), 0x0123_4567_89ab_cdef_fedc_ba98_7654_3217, u128::MAX / 3]);
                distinct(bits.into_iter().map(|it| it as $ty).collect())
            }

            fn fine_edges() -> Vec<Self> {
                let bits = [around_powers(0..$ty::BITS), integer_ties()].concat();
                distinct(bits.into_iter().map(|it| it as $ty).chain(Self::edges()).collect())
            }
        }
    )*};
}
integers!(u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize);

fn distinct<T: Ord>(mut all: Vec<T>) -> Vec<T> {
    all.sort();
    all.dedup();
    all
}

macro_rules! floats {
    ($($ty:ident)*) => {$(
        impl Edges for $ty {
            fn edges() -> Vec<Self> {
                let (least, normal) = ($ty::from_bits(1), $ty::MIN_POSITIVE);
                let integral = 1.0 / $ty::EPSILON;
                let sizes = [
                    0.0, least, 3.0 * least, normal.next_down(), normal, $ty::EPSILON / 2.0, 0.1,
                    $ty::next_down(0.5), 0.5, 1.0, 1.0 + $ty::EPSILON, 1.5, 2.5, 3.0, 7.25, 1e10,
                    integral - 0.5, integral + 1.0, $ty::MAX, $ty::INFINITY, $ty::NAN,
                ];
                sizes.into_iter().flat_map(|it| [it, -it]).collect()
            }

            fn fine_edges() -> Vec<Self> {
                // Times a power of two, these are ties of bf16, f16 and f32.
                let ties = [8, 11, 24].map(|bits| 1.0 / (1 << bits) as $ty);
                let ties = ties.into_iter().flat_map(|half| [1.0 + half, 1.0 + 3.0 * half, 2.0 - half]);
                let exponents = [-150, -149, -134, -133, -127, -126, -25, -24, -15, -14, -1, 0];
                let exponents = exponents.into_iter().chain([7, 8, 15, 16, 31, 32, 63, 64, 65, 100, 126, 127, 128]);
                let mut all = Self::edges();
                for power in exponents.map(|exponent| 2f64.powi(exponent) as $ty) {
                    for size in ties.clone().map(|tie| tie * power).chain([power, power - 1.0, power - 0.5, power + 1.0]) {
                        all.extend([size.next_down(), size, size.next_up()].into_iter().flat_map(|it| [it, -it]));
                    }
                }
                all
            }
        }
    )*};
}
floats!(f32 f64);

macro_rules! halves {
    ($($ty:ident)*) => {$(
        impl Edges for $ty {
            fn edges() -> Vec<Self> {
                let own = [$ty::MIN_POSITIVE_SUBNORMAL, $ty::MAX_SUBNORMAL, $ty::MIN_POSITIVE, $ty::EPSILON, $ty::MAX];
                let common = [0.0, 0.1, 0.5, 1.0, 1.5, 3.0, 257.0, 2048.0, f32::INFINITY, f32::NAN];
                let sizes = own.into_iter().chain(common.map($ty::from_f32));
                sizes.flat_map(|it| [it, -it]).collect()
            }

            fn fine_edges() -> Vec<Self> {
                (0..=u16::MAX).step_by(61).map($ty::from_bits).chain(Self::edges()).collect()
            }
        }
    )*};
}
halves!(f16 bf16);
