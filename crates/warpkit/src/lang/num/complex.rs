//! Complex numbers.

use super::{Float, atan2, exp, hypot, ln, sin_cos};
use crate::{
    Value, device,
    lang::{
        maths::format::Format,
        raw::select,
        trace::{Arithmetic, Op, Val},
    },
};
use std::ops::*;

/// A complex number of `f32` or `f64`, laid out as C's. Device code has `+`, `-`, `*` and `/` for it,
/// and every device gives the same bits.
///
/// Infinite parts get no special treatment, so they can give NaN where C's would not.
///
/// ```
/// use warpkit::{num::Complex, prelude::*};
///
/// /// One term of the discrete Fourier transform for each thread.
/// #[kernel]
/// fn fourier(signal: &[Complex<f32>], spectrum: &mut [Complex<f32>]) {
///     let frequency = grid::thread_index();
///     let step = -std::f32::consts::TAU * frequency as f32 / signal.len() as f32;
///     let mut sum = Complex::ZERO;
///     for time in 0..signal.len() {
///         sum += signal[time] * Complex::from_polar(1.0, step * time as f32);
///     }
///     spectrum[frequency] = sum;
/// }
///
/// let device = Device::auto()?;
/// let signal = device.upload(&[Complex::ONE, Complex::I, -Complex::ONE, -Complex::I])?;
/// let mut spectrum = device.zeros(4)?;
/// fourier(&signal, &mut spectrum).threads(4).launch()?;
/// let strengths = spectrum.iter().map(op!(|z: Complex<f32>| z.norm().round()));
/// assert_eq!(strengths.collect()?.to_vec()?, [0.0, 4.0, 0.0, 0.0]);
/// # warpkit::Result::<()>::Ok(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Value)]
#[repr(C)]
pub struct Complex<T> {
    /// The real part.
    pub re: T,
    /// The imaginary part.
    pub im: T,
}

#[device]
impl<T: Float> Complex<T> {
    /// Zero.
    pub const ZERO: Self = Self::new(T::ZERO, T::ZERO);
    /// One.
    pub const ONE: Self = Self::new(T::ONE, T::ZERO);
    /// The imaginary unit.
    pub const I: Self = Self::new(T::ZERO, T::ONE);

    /// `re + im i`.
    #[inline]
    pub const fn new(re: T, im: T) -> Self {
        Self { re, im }
    }

    /// The number with this [`norm`](Self::norm) and [`arg`](Self::arg).
    #[inline]
    pub fn from_polar(norm: T, arg: T) -> Self {
        let (sine, cosine) = sin_cos(arg);
        // A real number stays real, even if it is infinite.
        Self::new(norm * cosine, select(arg == T::ZERO, arg, norm * sine))
    }

    /// The conjugate.
    #[inline]
    pub fn conj(self) -> Self {
        Self::new(self.re, -self.im)
    }

    /// The product with a real number.
    #[inline]
    pub fn scale(self, factor: T) -> Self {
        Self::new(self.re * factor, self.im * factor)
    }

    /// The distance from zero, with no overflow or underflow on the way.
    #[inline]
    pub fn norm(self) -> T {
        hypot(self.re, self.im)
    }

    /// The square of the [`norm`](Self::norm), which is quicker.
    #[inline]
    pub fn norm_sqr(self) -> T {
        self.re.mul_add(self.re, self.im * self.im)
    }

    /// The angle from the positive real axis, from `-pi` to `pi`.
    #[inline]
    pub fn arg(self) -> T {
        atan2(self.im, self.re)
    }

    /// `1 / self`.
    #[inline]
    pub fn recip(self) -> Self {
        Self::ONE / self
    }

    /// `e^self`.
    #[inline]
    pub fn exp(self) -> Self {
        Self::from_polar(exp(self.re), self.im)
    }

    /// The principal logarithm, whose imaginary part is the [`arg`](Self::arg).
    #[inline]
    pub fn ln(self) -> Self {
        Self::new(ln(self.norm()), self.arg())
    }

    /// The square root whose real part is not negative.
    pub fn sqrt(self) -> Self {
        // Scaled so that the sum below neither overflows nor is subnormal.
        let is_large = self.re.abs().max(self.im.abs()) > T::ONE;
        let shift = select(is_large, -1, T::FRACTION);
        let scaled = self.scale(T::two_to(2 * shift));
        let larger = ((scaled.norm() + scaled.re.abs()) * T::of(0.5)).sqrt() * T::two_to(-shift);
        let smaller = select(
            larger == T::ZERO,
            T::ZERO,
            self.im.abs() / (larger + larger),
        );
        let (re, im) = select(self.re < T::ZERO, (smaller, larger), (larger, smaller));
        Self::new(re, im.copysign(self.im))
    }
}

#[device]
#[inline]
fn negation<T: Float>(z: Complex<T>) -> Complex<T> {
    Complex::new(-z.re, -z.im)
}

#[device]
#[inline]
fn sum<T: Float>(a: Complex<T>, b: Complex<T>) -> Complex<T> {
    Complex::new(a.re + b.re, a.im + b.im)
}

#[device]
#[inline]
fn difference<T: Float>(a: Complex<T>, b: Complex<T>) -> Complex<T> {
    Complex::new(a.re - b.re, a.im - b.im)
}

/// Nothing is fused, so that it commutes, and a number times its conjugate is real.
#[device]
#[inline]
fn product<T: Float>(a: Complex<T>, b: Complex<T>) -> Complex<T> {
    Complex::new(a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re)
}

/// Smith's method, which squares nothing, and so serves very large and very small divisors.
#[device]
#[inline]
fn quotient<T: Float>(a: Complex<T>, b: Complex<T>) -> Complex<T> {
    // Turning both by a right angle makes the divisor's real part the larger.
    let turned = (Complex::new(a.im, -a.re), Complex::new(b.im, -b.re));
    let (a, b) = select(b.re.abs() < b.im.abs(), turned, (a, b));
    let slope = b.im / b.re;
    let divisor = b.im.mul_add(slope, b.re);
    let (re, im) = (a.im.mul_add(slope, a.re), (-a.re).mul_add(slope, a.im));
    Complex::new(re / divisor, im / divisor)
}

impl<T: Float> Neg for Complex<T> {
    type Output = Self;

    #[inline]
    fn neg(self) -> Self {
        negation(self)
    }
}

macro_rules! operators {
    ($($op:ident::$method:ident, $assign:ident::$assign_method:ident = $function:ident;)*) => {
        $(
            impl<T: Float> $op for Complex<T> {
                type Output = Self;

                #[inline]
                fn $method(self, other: Self) -> Self {
                    $function(self, other)
                }
            }

            impl<T: Float> $assign for Complex<T> {
                #[inline]
                fn $assign_method(&mut self, other: Self) {
                    *self = $function(*self, other);
                }
            }
        )*

        impl<T: Float> Arithmetic for Complex<T> {
            fn __operate(op: Op, inputs: &[Val<()>]) -> Val<Self> {
                let input = |at: usize| inputs[at].retype::<Self>();
                match op {
                    $(Op::$op => $function::device_twin(input(0), input(1)),)*
                    // The native copy compiles with no other operator.
                    _ => negation::device_twin(input(0)),
                }
            }
        }
    };
}
operators! {
    Add::add, AddAssign::add_assign = sum;
    Sub::sub, SubAssign::sub_assign = difference;
    Mul::mul, MulAssign::mul_assign = product;
    Div::div, DivAssign::div_assign = quotient;
}
