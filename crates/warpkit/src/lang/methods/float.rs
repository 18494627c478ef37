//! Methods of floats.

use crate::{
    device,
    lang::{Number, raw::*, trace::Op},
};
use half::{bf16, f16};

/// How a float is encoded. Twins do not import it, so its names hide nothing.
pub trait Encoding: Number {
    type Bits: Number;
    const SIGN: Self::Bits;
    const INFINITY: Self::Bits;
}

macro_rules! encodings {
    ($($ty:ident: $bits:ty),*) => {$(
        impl Encoding for $ty {
            type Bits = $bits;
            const SIGN: $bits = 1 << (<$bits>::BITS - 1);
            const INFINITY: $bits = $ty::INFINITY.to_bits();
        }
        impl Floats for $ty {}
    )*};
}
encodings!(f16: u16, bf16: u16, f32: u32, f64: u64);

#[device(twins_only)]
pub trait Floats: Encoding {
    fn to_bits(self) -> Self::Bits {
        unary(Op::Bitcast, self)
    }
    fn from_bits(bits: Self::Bits) -> Self {
        unary(Op::Bitcast, bits)
    }
    fn is_nan(self) -> bool {
        self != self
    }
    fn is_infinite(self) -> bool {
        self.to_bits() & !Self::SIGN == Self::INFINITY
    }
    fn is_finite(self) -> bool {
        self.to_bits() & !Self::SIGN < Self::INFINITY
    }
    fn is_sign_negative(self) -> bool {
        self.to_bits() >= Self::SIGN
    }
    fn is_sign_positive(self) -> bool {
        self.to_bits() < Self::SIGN
    }
    fn copysign(self, sign: Self) -> Self {
        Self::from_bits(self.to_bits() & !Self::SIGN | sign.to_bits() & Self::SIGN)
    }
    fn signum(self) -> Self {
        select(self.is_nan(), self, Self::ONE.copysign(self))
    }
}

#[device(twins_only)]
pub trait FullFloats: Floats {
    fn abs(self) -> Self {
        unary(Op::Abs, self)
    }
    fn sqrt(self) -> Self {
        unary(Op::Sqrt, self)
    }
    fn recip(self) -> Self {
        Self::ONE / self
    }
    fn mul_add(self, factor: Self, addend: Self) -> Self {
        ternary(Op::MulAdd, self, factor, addend)
    }
    fn floor(self) -> Self {
        unary(Op::Floor, self)
    }
    fn ceil(self) -> Self {
        unary(Op::Ceil, self)
    }
    fn trunc(self) -> Self {
        unary(Op::Trunc, self)
    }
    fn fract(self) -> Self {
        self - self.trunc()
    }
    fn round_ties_even(self) -> Self {
        unary(Op::RoundTiesEven, self)
    }
    fn round(self) -> Self {
        // Adding a full half would carry the float just below it up to one.
        let half = Self::ONE / (Self::ONE + Self::ONE);
        let nearly_half = Self::from_bits(half.to_bits() - <Self::Bits as Number>::ONE);
        (self + nearly_half.copysign(self)).trunc()
    }
}
impl FullFloats for f32 {}
impl FullFloats for f64 {}

#[device(twins_only)]
pub trait HalfFloats: Floats {
    fn from_f32(value: f32) -> Self {
        value as Self
    }
    fn to_f32(self) -> f32 {
        self as f32
    }
    fn to_f64(self) -> f64 {
        self as f64
    }
}
impl HalfFloats for f16 {}
impl HalfFloats for bf16 {}
