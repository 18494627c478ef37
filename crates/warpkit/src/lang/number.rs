//! Numbers and `bool` as device values.

use super::{trace::*, *};
use crate::device::Arguments;
use half::{bf16, f16};
use std::{cmp::Ordering, fmt::Debug, ops::*, slice};
use warpkit_ir::{Operand, Ty};

/// An integer or a float, `f16` and `bf16` included: the bound that gives generic device code
/// arithmetic and comparisons. Only warpkit implements it.
///
/// ```
/// use warpkit::prelude::*;
///
/// #[device]
/// fn square<T: Number>(x: T) -> T {
///     x * x
/// }
///
/// let x = Device::auto()?.upload(&[1.5f32, 2.0])?;
/// assert_eq!(x.iter().map(op!(square)).sum()?.get()?, 6.25);
/// # warpkit::Result::<()>::Ok(())
/// ```
#[diagnostic::on_unimplemented(message = "`{Self}` is not a number")]
pub trait Number:
    Item
    + Primitive
    + Debug
    + Default
    + PartialOrd
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Rem<Output = Self>
    + AddAssign
    + SubAssign
    + MulAssign
    + DivAssign
    + RemAssign
{
    /// Zero.
    const ZERO: Self;
    /// One.
    const ONE: Self;
    /// What changes no bit of a number that it is added to: -0 for floats.
    #[doc(hidden)]
    const __NOTHING: Self;
    /// Wraps in a debug build too.
    #[doc(hidden)]
    fn __add(self, other: Self) -> Self;
}

macro_rules! primitive {
    ($ty:ty, $ir:ident, to_bits: $to_bits:expr, from_bits: $from_bits:expr, order: $order:expr) => {
        // SAFETY: it is one number, and one slot.
        unsafe impl Traced for $ty {
            #[inline]
            fn __dummy() -> Self {
                Self::default()
            }
            fn __tree(&self) -> Tree {
                Operand::of(Ty::$ir, $to_bits(*self)).into()
            }
            #[inline]
            fn __pass(&self, out: &mut Arguments) {
                out.push($to_bits(*self) & Ty::$ir.mask());
            }
        }
        // SAFETY: it borrows nothing.
        unsafe impl Argument for $ty {}
        // SAFETY: it is read from the low bits of its slot.
        unsafe impl Value for $ty {
            const __FACTS: Facts = Facts {
                slots: 1,
                key_bytes: size_of::<$ty>(),
                has_layout: true,
                has_invalid_bits: matches!(Ty::$ir, Ty::Bool),
                has_float: Ty::$ir.is_float(),
            };
            #[inline]
            fn __from_slots(slots: &mut slice::Iter<'_, u64>) -> Self {
                $from_bits(*slots.next().expect("there is a slot for each number"))
            }
            #[inline]
            fn __order(&self, other: &Self) -> Ordering {
                $order(self, other)
            }
        }
        // SAFETY: every supported host and device is little-endian, with 64-bit pointers.
        unsafe impl Item for $ty {}
        impl Primitive for $ty {
            const __TY: Ty = Ty::$ir;
        }
    };
}

primitive!(bool, Bool, to_bits: u64::from, from_bits: |bits| bits as u8 != 0, order: Ord::cmp);

macro_rules! narrow_integers {
    ($($ty:ty: $ir:ident),*) => {$(
        primitive!($ty, $ir, to_bits: |it| it as u64, from_bits: |bits| bits as $ty, order: Ord::cmp);
    )*};
}
narrow_integers!(u8: U8, u16: U16, u32: U32, u64: U64, usize: U64, i8: I8, i16: I16, i32: I32, i64: I64, isize: I64);

/// Two numbers. The high half comes first and carries the sign, so they are a key like any pair.
macro_rules! wide_integers {
    ($($ty:ty: $high:ty),*) => {$(
        // SAFETY: the tree and the slots both go high half first.
        unsafe impl Traced for $ty {
            #[inline]
            fn __dummy() -> Self {
                0
            }
            fn __tree(&self) -> Tree {
                Tree::group([
                    Part::at(8, 8, Name::Field("high"), ((self >> 64) as $high).__tree()),
                    Part::at(0, 8, Name::Field("low"), (*self as u64).__tree()),
                ])
            }
            #[inline]
            fn __pass(&self, out: &mut Arguments) {
                ((self >> 64) as u64, *self as u64).__pass(out);
            }
        }
        // SAFETY: it borrows nothing.
        unsafe impl Argument for $ty {}
        // SAFETY: the slots are read in the order in which they are passed.
        unsafe impl Value for $ty {
            const __FACTS: Facts = <($high, u64)>::__FACTS;
            #[inline]
            fn __from_slots(slots: &mut slice::Iter<'_, u64>) -> Self {
                let (high, low) = <(u64, u64)>::__from_slots(slots);
                Self::from(high) << 64 | Self::from(low)
            }
            #[inline]
            fn __order(&self, other: &Self) -> Ordering {
                self.cmp(other)
            }
        }
        // SAFETY: the tree gives each half's offset on a little-endian machine.
        unsafe impl Item for $ty {}
        impl Primitive for $ty {
            const __TY: Ty = <$high>::__TY;
        }
    )*};
}
wide_integers!(u128: u64, i128: i64);

macro_rules! integers {
    ($($ty:ty)*) => {$(
        impl Number for $ty {
            const ZERO: Self = 0;
            const ONE: Self = 1;
            const __NOTHING: Self = 0;
            #[inline]
            fn __add(self, other: Self) -> Self {
                self.wrapping_add(other)
            }
        }
    )*};
}
integers!(u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize);

macro_rules! floats {
    ($($ty:ty: $ir:ident, $zero:expr, $one:expr, $nothing:expr;)*) => {$(
        primitive!(
            $ty, $ir,
            to_bits: |it: $ty| u64::from(it.to_bits()),
            from_bits: |bits| <$ty>::from_bits(bits as _),
            order: |a: &$ty, b: &$ty| a.partial_cmp(b).unwrap_or_else(|| a.is_nan().cmp(&b.is_nan()))
        );

        impl Number for $ty {
            const ZERO: Self = $zero;
            const ONE: Self = $one;
            const __NOTHING: Self = $nothing;
            #[inline]
            fn __add(self, other: Self) -> Self {
                self + other
            }
        }
    )*};
}
floats! {
    f16: F16, f16::ZERO, f16::ONE, f16::NEG_ZERO;
    bf16: BF16, bf16::ZERO, bf16::ONE, bf16::NEG_ZERO;
    f32: F32, 0.0, 1.0, -0.0;
    f64: F64, 0.0, 1.0, -0.0;
}
