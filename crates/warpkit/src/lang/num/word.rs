//! The bounds for code that is generic over 32- and 64-bit integers.

use crate::lang::{Integer, methods::integer::Width};
use std::ops::{BitAnd, BitOr, BitXor, Not, Shl, Shr};

macro_rules! word {
    ([$($ty:ident)*] $methods:tt) => {
        word!(@declare $methods);
        $(word!(@implement $ty $methods);)*
    };
    (@declare {$(fn $name:ident($($input:ident: $of:ty),*) -> $output:ty;)*}) => {
        /// An integer of 32 or 64 bits. It gives generic device code the bit operators, `BITS`, `MIN`,
        /// `MAX` and the type `Unsigned`. Only warpkit implements it. See [`mul_high`](super::mul_high)
        /// for an example.
        pub trait Word:
            Integer
            + Width<Unsigned: Integer>
            + Not<Output = Self>
            + BitAnd<Output = Self>
            + BitOr<Output = Self>
            + BitXor<Output = Self>
            + Shl<u32, Output = Self>
            + Shr<u32, Output = Self>
        {
            $(
                #[doc = concat!("As [`u32::", stringify!($name), "`].")]
                fn $name(self, $($input: $of),*) -> $output;
            )*
            #[doc(hidden)]
            fn __mul_high(self, other: Self) -> Self;
        }
    };
    (@implement $ty:ident {$(fn $name:ident($($input:ident: $of:ty),*) -> $output:ty;)*}) => {
        impl Word for $ty {
            $(
                #[inline(always)]
                fn $name(self, $($input: $of),*) -> $output {
                    $ty::$name(self, $($input),*)
                }
            )*
            #[inline(always)]
            fn __mul_high(self, other: Self) -> Self {
                type Double = <$ty as Width>::Double;
                ((self as Double * other as Double) >> $ty::BITS) as Self
            }
        }
    };
}

word!([u32 u64 usize i32 i64 isize] {
    fn wrapping_add(other: Self) -> Self;
    fn wrapping_sub(other: Self) -> Self;
    fn wrapping_mul(other: Self) -> Self;
    fn wrapping_shl(by: u32) -> Self;
    fn wrapping_shr(by: u32) -> Self;
    fn count_ones() -> u32;
    fn leading_zeros() -> u32;
    fn trailing_zeros() -> u32;
});

/// `u32`, `u64` or `usize`. Only warpkit implements it. See [`Divisor`](super::Divisor) for an example.
pub trait Unsigned: Word<Unsigned = Self> {}
impl Unsigned for u32 {}
impl Unsigned for u64 {}
impl Unsigned for usize {}
