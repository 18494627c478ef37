//! Every operator and method of every integer type, and of `bool`.

use crate::{edges::*, support::*};
use warpkit::prelude::*;

macro_rules! integer {
    ($T:ident, |$a:ident, $b:ident, $by:ident| $by_sign:expr) => {
        mod $T {
            use super::*;

            /// Operands of which the second may divide the first.
            fn divisible() -> impl Iterator<Item = ($T, $T)> {
                let all = pairs(&$T::edges(), &$T::edges()).into_iter();
                all.filter(|&(a, b)| a.checked_div(b).is_some())
            }

            /// In chains, the upper bits of a narrow type's register are not clean.
            #[test]
            fn operators() {
                agree(
                    divisible(),
                    op!(|(a, b): ($T, $T)| {
                        let (sum, difference, product) = (a + b, a - b, a * b);
                        let (mut c, small) = (a, (b & 7) + 2);
                        c += b;
                        c *= a;
                        c -= b;
                        c /= small;
                        c ^= a;
                        c <<= 3;
                        c |= small;
                        c >>= 1;
                        c &= !b;
                        c %= 101;
                        (
                            [
                                sum,
                                difference,
                                product,
                                a / b,
                                a % b,
                                a & b,
                                a | b,
                                a ^ b,
                                !a,
                                c,
                            ],
                            [
                                a == b,
                                a != b,
                                a < b,
                                a <= b,
                                a > b,
                                a >= b,
                                !a < b,
                                sum == product,
                                difference >= sum,
                            ],
                            [
                                sum / small,
                                product % small,
                                product >> 1,
                                (a << 3) >> 2,
                                sum.min(product),
                                (!a).max(difference),
                            ],
                            (
                                difference as f32,
                                product as f64,
                                sum as u64,
                                product as i64,
                                !a as u32,
                                sum as i16,
                                product as i128,
                            ),
                            [
                                product.count_ones(),
                                sum.leading_zeros(),
                                difference.trailing_zeros(),
                            ],
                            [
                                a + 0,
                                0 + a,
                                a - 0,
                                0 - a,
                                a * 1,
                                a * 0,
                                a / 1,
                                a / 8,
                                a % 8,
                                a / 7,
                                a % 7,
                                a & !0,
                                a | !0,
                                a ^ 0,
                                a << 0,
                            ],
                        )
                    }),
                    |(a, b)| {
                        let (sum, difference, product) =
                            (a.wrapping_add(b), a.wrapping_sub(b), a.wrapping_mul(b));
                        let small = (b & 7) + 2;
                        let c = (sum.wrapping_mul(a).wrapping_sub(b) / small) ^ a;
                        let c = (((c << 3) | small) >> 1 & !b) % 101;
                        (
                            [
                                sum,
                                difference,
                                product,
                                a / b,
                                a % b,
                                a & b,
                                a | b,
                                a ^ b,
                                !a,
                                c,
                            ],
                            [
                                a == b,
                                a != b,
                                a < b,
                                a <= b,
                                a > b,
                                a >= b,
                                !a < b,
                                sum == product,
                                difference >= sum,
                            ],
                            [
                                sum / small,
                                product % small,
                                product >> 1,
                                (a << 3) >> 2,
                                sum.min(product),
                                (!a).max(difference),
                            ],
                            (
                                difference as f32,
                                product as f64,
                                sum as u64,
                                product as i64,
                                !a as u32,
                                sum as i16,
                                product as i128,
                            ),
                            [
                                product.count_ones(),
                                sum.leading_zeros(),
                                difference.trailing_zeros(),
                            ],
                            [
                                a,
                                a,
                                a,
                                a.wrapping_neg(),
                                a,
                                0,
                                a,
                                a / 8,
                                a % 8,
                                a / 7,
                                a % 7,
                                a,
                                !0,
                                a,
                                a,
                            ],
                        )
                    },
                );
            }

            #[test]
            fn shifts_and_powers() {
                agree(
                    pairs(&$T::edges(), &COUNTS),
                    op!(|(a, n): ($T, u32)| (
                        [
                            a << n,
                            a >> n,
                            a << n as u8,
                            a >> n as i8,
                            a << n as i64,
                            a >> n as u128,
                            a.pow(n),
                            a.pow(3)
                        ],
                        by_count(a, n)
                    )),
                    |(a, n)| {
                        let (left, right) = (a.wrapping_shl(n), a.wrapping_shr(n));
                        (
                            [
                                left,
                                right,
                                left,
                                right,
                                left,
                                right,
                                a.wrapping_pow(n),
                                a.wrapping_pow(3),
                            ],
                            by_count(a, n),
                        )
                    },
                );
            }

            #[device]
            fn by_count(a: $T, n: u32) -> ([$T; 6], [(bool, $T); 3], ($T, bool)) {
                (
                    [
                        a.wrapping_shl(n),
                        a.wrapping_shr(n),
                        a.rotate_left(n),
                        a.rotate_right(n),
                        a.wrapping_pow(n),
                        a.saturating_pow(n),
                    ],
                    [
                        flat(a.checked_shl(n)),
                        flat(a.checked_shr(n)),
                        flat(a.checked_pow(n)),
                    ],
                    a.overflowing_pow(n),
                )
            }

            #[test]
            fn methods() {
                same(
                    pairs(&$T::edges(), &$T::edges()),
                    op!(|(a, b): ($T, $T)| {
                        let by = if b == 0 { 3 } else { b };
                        let safe = if a.checked_div(b).is_some() { b } else { 3 };
                        (
                            [
                                a.wrapping_add(b),
                                a.wrapping_sub(b),
                                a.wrapping_mul(b),
                                a.wrapping_div(by),
                                a.wrapping_rem(by),
                                a.wrapping_neg(),
                            ],
                            [
                                a.overflowing_add(b),
                                a.overflowing_sub(b),
                                a.overflowing_mul(b),
                            ],
                            [
                                flat(a.checked_add(b)),
                                flat(a.checked_sub(b)),
                                flat(a.checked_mul(b)),
                            ],
                            [
                                flat(a.checked_div(b)),
                                flat(a.checked_rem(b)),
                                flat(a.checked_neg()),
                            ],
                            [
                                a.saturating_add(b),
                                a.saturating_sub(b),
                                a.saturating_mul(b),
                                a.saturating_div(by),
                            ],
                            [
                                a.min(b),
                                $T::max(a, b),
                                a.clamp(b.min(9), b.max(9)),
                                a.midpoint(b),
                                a.div_euclid(safe),
                                a.rem_euclid(safe),
                            ],
                            [
                                a.count_ones(),
                                a.count_zeros(),
                                a.leading_zeros(),
                                a.leading_ones(),
                                a.trailing_zeros(),
                                a.trailing_ones(),
                            ],
                            [
                                a.swap_bytes(),
                                a.reverse_bits(),
                                $T::default(),
                                Default::default(),
                            ],
                            (a.abs_diff(b), a.max(1).ilog2(), flat(a.checked_ilog2())),
                            {
                                let ($a, $b, $by) = (a, b, by);
                                $by_sign
                            },
                        )
                    }),
                );
            }
        }
    };
}

macro_rules! unsigned {
    ($($T:ident)*) => {$(
        integer!($T, |a, b, by| (
            [a.div_ceil(by), (a / 2).next_multiple_of(by), (a / 2).next_power_of_two(), a.wrapping_add_signed(b.cast_signed())],
            (a.is_multiple_of(b), a.is_power_of_two(), flat(a.checked_next_power_of_two()), a.cast_signed()),
        ));
    )*};
}
unsigned!(u8 u16 u32 u64 u128 usize);

macro_rules! signed {
    ($($T:ident)*) => {$(
        integer!($T, |a, b, by| (
            [-(a | 1), (a | 1).abs(), a.wrapping_abs(), a.saturating_abs(), a.saturating_neg(), a.signum(), a.wrapping_mul(b).wrapping_abs()],
            (a.unsigned_abs(), a.cast_unsigned(), flat(a.checked_abs()), a.is_negative(), b.is_positive(), by.is_negative()),
        ));
    )*};
}
signed!(i8 i16 i32 i64 i128 isize);

#[test]
fn overflow_wraps_as_in_a_release_build() {
    agree(
        [(i8::MIN, u8::MAX, i128::MIN)],
        op!(|(a, b, c): (i8, u8, i128)| (
            -a,
            a.abs() as i32,
            b.next_power_of_two(),
            b.next_multiple_of(2),
            -c,
            c.abs()
        )),
        |_| (i8::MIN, -128, 0, 0, i128::MIN, i128::MIN),
    );
}

#[test]
fn bools() {
    same(
        pairs(&[false, true], &[false, true]),
        op!(|(a, b): (bool, bool)| {
            let mut c = a;
            c ^= b;
            c |= a & b;
            c &= !a | b;
            (
                [
                    !a,
                    a & b,
                    a | b,
                    a ^ b,
                    a && b,
                    a || b,
                    c,
                    a.min(b),
                    a.max(b),
                    bool::default(),
                ],
                [
                    a == b,
                    a != b,
                    a < b,
                    a <= b,
                    a > b,
                    a >= b,
                    a == true,
                    false < a,
                    a ^ true,
                ],
                flat(a.then_some(b as u8)),
            )
        }),
    );
}

#[test]
fn ascii() {
    same(
        pairs(&Vec::from_iter(0..=u8::MAX), b"aZ@`"),
        op!(|(a, b): (u8, u8)| (
            [
                a.is_ascii(),
                a.is_ascii_digit(),
                a.is_ascii_hexdigit(),
                a.is_ascii_uppercase(),
                a.is_ascii_lowercase()
            ],
            [
                a.is_ascii_alphabetic(),
                a.is_ascii_alphanumeric(),
                a.is_ascii_graphic(),
                a.is_ascii_punctuation()
            ],
            [
                a.is_ascii_whitespace(),
                a.is_ascii_control(),
                a.eq_ignore_ascii_case(&b)
            ],
            [a.to_ascii_lowercase(), a.to_ascii_uppercase()],
        )),
    );
}

#[device]
fn combine<T: Value>(a: T, b: T, op: impl Combine<T>) -> T {
    op(a, b)
}

#[test]
fn wide_integers_are_keys() {
    same(
        pairs(&i128::edges(), &i128::edges()),
        op!(|(a, b): (i128, i128)| {
            (
                combine(a, b, ops::Min),
                combine(a as u128, b as u128, ops::Max),
            )
        }),
    );
}
