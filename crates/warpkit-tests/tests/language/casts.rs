//! Every cast between numbers, the lossless conversions, and how literals get their types.

use crate::{edges::*, support::*};
use warpkit::prelude::*;

macro_rules! casts_from {
    ($($T:ident)*) => {$(
        #[test]
        fn $T() {
            same(
                $T::fine_edges(),
                op!(|x: $T| (
                    (x as u8, x as u16, x as u32, x as u64, x as u128, x as usize),
                    (x as i8, x as i16, x as i32, x as i64, x as i128, x as isize),
                    (x as f32, x as f64),
                    // What a narrowing cast leaves in a register must not show.
                    (x as u8 as i64, x as i8 as u64, x as u16 as f32, x as i16 as f64, x as i8 / 3),
                )),
            );
        }
    )*};
}
casts_from!(u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize f32 f64);

#[test]
fn bool() {
    same(
        [false, true],
        op!(|x: bool| (
            (x as u8, x as u16, x as u32, x as u64, x as u128, x as usize),
            (x as i8, x as i16, x as i32, x as i64, x as i128, x as isize),
            (f32::from(x), f64::from(x), u8::from(x), bool::from(x)),
        )),
    );
}

#[test]
fn to_half_floats() {
    same(
        f32::fine_edges(),
        op!(|x: f32| (f16::from_f32(x), bf16::from_f32(x), f64::from(x))),
    );
}

#[device]
fn widen<T: Number + Into<f64>>(x: T) -> f64 {
    x.into()
}

#[test]
fn lossless() {
    same(
        pairs(&u8::edges(), &i32::edges()),
        op!(|(a, b): (u8, i32)| {
            let wide: i128 = b.into();
            (
                (
                    u32::from(a),
                    usize::from(a),
                    i16::from(a),
                    u128::from(a),
                    i64::from(b),
                    wide,
                ),
                (
                    f32::from(a),
                    f64::from(b),
                    f16::from(a),
                    bf16::from(a as i8),
                    widen(a),
                    widen(b),
                ),
            )
        }),
    );
}

#[test]
fn literals_take_the_types_that_rust_gives_them() {
    same(
        [0u32, 5, 30],
        op!(|k: u32| {
            let mut total = 0;
            total += k as u64;
            let shifted: u64 = 1 << (k + 30);
            (
                [
                    total + 5_000_000_000,
                    shifted,
                    (1 << k) as u64,
                    3_000_000_000 as u64,
                    !0 as u8 as u64,
                ],
                (
                    k as i32 == -2147483648,
                    -128i8,
                    0.1 as f32,
                    b'a',
                    1 << 100 | k as u128,
                ),
                k as usize * const { size_of::<u64>() },
            )
        }),
    );
}
