//! The bound for code that is generic over `f32` and `f64`.

use crate::lang::{Number, methods::float::FullFloats};
use std::ops::Neg;

macro_rules! float {
    (
        constants: $($constant:ident)*;
        $(fn $name:ident($($input:ident: $of:ty),*) -> $output:ty;)*
    ) => {
        /// `f32` or `f64`: the bound that gives generic device code std's methods of floats. Only
        /// warpkit implements it.
        ///
        /// ```
        /// use warpkit::{num::Float, prelude::*};
        ///
        /// #[kernel]
        /// fn sigmoid<T: Float>(items: &mut [T]) {
        ///     if let Some(item) = items.get_mut(grid::thread_index()) {
        ///         *item = (T::ONE + (-*item).exp()).recip();
        ///     }
        /// }
        ///
        /// let mut x = Device::auto()?.upload(&[f64::NEG_INFINITY, 0.0, 50.0])?;
        /// sigmoid(&mut x).launch()?;
        /// assert_eq!(x.to_vec()?, [0.0, 0.5, 1.0]);
        /// # warpkit::Result::<()>::Ok(())
        /// ```
        pub trait Float: Number + Neg<Output = Self> + FullFloats {
            $(
                #[doc = concat!("As [`f64::", stringify!($constant), "`].")]
                const $constant: Self;
            )*
            $(
                #[doc = concat!("As [`f64::", stringify!($name), "`].")]
                fn $name(self, $($input: $of),*) -> $output;
            )*
            /// The nearest float to `value`.
            fn from_f64(value: f64) -> Self;
            /// The same number as an `f64`.
            fn to_f64(self) -> f64;
        }
        float!(@ f32, $($constant)*; $($name($($input: $of),*) -> $output;)*);
        float!(@ f64, $($constant)*; $($name($($input: $of),*) -> $output;)*);
    };
    (@ $ty:ident, $($constant:ident)*; $($name:ident($($input:ident: $of:ty),*) -> $output:ty;)*) => {
        impl Float for $ty {
            $(const $constant: Self = $ty::$constant;)*
            $(
                #[inline(always)]
                fn $name(self, $($input: $of),*) -> $output {
                    $ty::$name(self, $($input),*)
                }
            )*
            #[inline(always)]
            fn from_f64(value: f64) -> Self {
                value as Self
            }
            #[inline(always)]
            fn to_f64(self) -> f64 {
                self.into()
            }
        }
    };
}

float! {
    constants: INFINITY NEG_INFINITY NAN MIN MAX MIN_POSITIVE EPSILON;

    fn is_nan() -> bool;
    fn is_finite() -> bool;
    fn is_infinite() -> bool;
    fn is_sign_negative() -> bool;
    fn is_sign_positive() -> bool;
    fn abs() -> Self;
    fn signum() -> Self;
    fn copysign(sign: Self) -> Self;
    fn min(other: Self) -> Self;
    fn max(other: Self) -> Self;
    fn clamp(min: Self, max: Self) -> Self;
    fn floor() -> Self;
    fn ceil() -> Self;
    fn trunc() -> Self;
    fn fract() -> Self;
    fn round() -> Self;
    fn round_ties_even() -> Self;
    fn mul_add(factor: Self, addend: Self) -> Self;
    fn recip() -> Self;
    fn sqrt() -> Self;
    fn cbrt() -> Self;
    fn hypot(other: Self) -> Self;
    fn powf(exponent: Self) -> Self;
    fn powi(exponent: i32) -> Self;
    fn exp() -> Self;
    fn exp2() -> Self;
    fn exp_m1() -> Self;
    fn ln() -> Self;
    fn log2() -> Self;
    fn log10() -> Self;
    fn ln_1p() -> Self;
    fn sin() -> Self;
    fn cos() -> Self;
    fn sin_cos() -> (Self, Self);
    fn tan() -> Self;
    fn asin() -> Self;
    fn acos() -> Self;
    fn atan() -> Self;
    fn atan2(other: Self) -> Self;
    fn sinh() -> Self;
    fn cosh() -> Self;
    fn tanh() -> Self;
    fn asinh() -> Self;
    fn acosh() -> Self;
    fn atanh() -> Self;
}
