//! Every operator and method of every float type.

use crate::{edges::*, support::*};
use warpkit::{Number, device, op};

#[device]
fn operators<T: Number>((a, b): (T, T)) -> ([T; 11], [bool; 6]) {
    let mut c = a;
    c += b;
    c *= a;
    c -= b;
    c /= a;
    c %= b;
    (
        // A product and a sum must not be fused, and neither constant is an identity for every float.
        [
            a + b,
            a - b,
            a * b,
            a / b,
            a % b,
            c,
            a * b + a,
            a * a - b,
            a + T::ZERO,
            a * T::ZERO,
            a * T::ONE,
        ],
        [a == b, a != b, a < b, a <= b, a > b, a >= b],
    )
}

macro_rules! float {
    ($T:ident: $($more:item)*) => {
        mod $T {
            use super::*;

            #[test]
            fn arithmetic() {
                same(pairs(&Float::edges(), &Float::edges()), op!(operators::<Float>));
            }

            #[test]
            fn signs_and_classes() {
                same(
                    pairs(&Float::edges(), &Float::edges()),
                    op!(|(a, b): (Float, Float)| (
                        [-a, a.copysign(b), a.signum(), if b.is_nan() { b } else { a.clamp(-b.copysign(Float::MAX), b.copysign(Float::MAX)) }],
                        [a.is_nan(), a.is_finite(), a.is_infinite(), a.is_sign_negative(), a.is_sign_positive()],
                        (a.to_bits(), Float::from_bits(a.to_bits() ^ 1), Float::default()),
                        [Float::MIN, Float::EPSILON, Float::NEG_INFINITY, Float::NAN],
                    )),
                );
            }

            $($more)*
        }
    };
}

macro_rules! full {
    ($($T:ident)*) => {$(
        float! { $T:
            type Float = std::primitive::$T;

            #[test]
            fn methods() {
                same(
                    pairs(&Float::edges(), &Float::edges()),
                    // Adding zero hides the sign of a zero, which `min` and `max` leave open.
                    op!(|(a, b): (Float, Float)| [a.min(b) + 0.0, a.max(b) + 0.0, a.mul_add(b, a), a.mul_add(a, -(a * a))]),
                );
            }

            #[test]
            fn rounding() {
                same(
                    Float::fine_edges(),
                    op!(|x: Float| (
                        [x.floor(), x.ceil(), x.trunc(), x.round(), x.round_ties_even(), x.fract()],
                        [x.abs(), x.sqrt(), x.recip(), x % 0.3, 1e30 % x],
                    )),
                );
            }
        }
    )*};
}
full!(f32 f64);

macro_rules! half {
    ($($T:ident)*) => {$(
        float! { $T:
            type Float = warpkit::$T;

            #[test]
            fn methods() {
                same(
                    pairs(&Float::fine_edges(), &[Float::ZERO, Float::NEG_ZERO, Float::PI, Float::NAN]),
                    op!(|(a, b): (Float, Float)| ([a.min(b), a.max(b)], [a.to_f32(), f32::from(a)], [a.to_f64(), f64::from(a)])),
                );
            }
        }
    )*};
}
half!(f16 bf16);
