//! Methods of floats.

use crate::{
    device,
    lang::{Number, maths, raw::*, trace::Op},
};
use half::{bf16, f16};

/// How a float is encoded. Twins do not import it, so its names hide nothing.
pub trait Encoding: Number {
    type Bits: Number;
    const SIGN_BIT: Self::Bits;
    const INFINITY_BITS: Self::Bits;
}

macro_rules! encodings {
    ($($ty:ident: $bits:ty),*) => {$(
        impl Encoding for $ty {
            type Bits = $bits;
            const SIGN_BIT: $bits = 1 << (<$bits>::BITS - 1);
            const INFINITY_BITS: $bits = $ty::INFINITY.to_bits();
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
        self.to_bits() & !Self::SIGN_BIT == Self::INFINITY_BITS
    }
    fn is_finite(self) -> bool {
        self.to_bits() & !Self::SIGN_BIT < Self::INFINITY_BITS
    }
    fn is_sign_negative(self) -> bool {
        self.to_bits() >= Self::SIGN_BIT
    }
    fn is_sign_positive(self) -> bool {
        self.to_bits() < Self::SIGN_BIT
    }
    fn copysign(self, sign: Self) -> Self {
        Self::from_bits(self.to_bits() & !Self::SIGN_BIT | sign.to_bits() & Self::SIGN_BIT)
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

macro_rules! transcendentals {
    ($($name:ident)*) => {
        #[device(twins_only)]
        pub trait Transcendentals: maths::Float {
            $(fn $name(self) -> Self {
                maths::$name(self)
            })*
            fn sin_cos(self) -> (Self, Self) {
                maths::sin_cos(self)
            }
            fn atan2(self, other: Self) -> Self {
                maths::atan2(self, other)
            }
            fn hypot(self, other: Self) -> Self {
                maths::hypot(self, other)
            }
            fn powf(self, exponent: Self) -> Self {
                maths::powf(self, exponent)
            }
            fn powi(self, exponent: i32) -> Self {
                maths::powi(self, exponent)
            }
            fn from_f64(value: f64) -> Self {
                value as Self
            }
            fn to_f64(self) -> f64 {
                self as f64
            }
        }
    };
}
transcendentals!(cbrt exp exp2 exp_m1 ln log2 log10 ln_1p sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh);
impl<T: maths::Float> Transcendentals for T {}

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
