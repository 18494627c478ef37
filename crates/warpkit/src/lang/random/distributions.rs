//! From random words to numbers of a distribution.

use super::Rng;
use crate::{
    Integer, device,
    lang::{
        from_usize,
        maths::{
            Float,
            format::{Format, convert},
            ln,
            trigonometric::Angle,
        },
        num::{Unsigned, widening_mul},
        to_usize,
    },
};
use std::{f64::consts::FRAC_PI_2, ops::Range};

/// The top 24 bits of `word`, as a fraction.
#[inline]
fn fraction(word: u32) -> f32 {
    (word >> 8) as f32 / (1 << 24) as f32
}

twins! {
    fn fraction[](word: u32) -> f32 {
        fraction_by_scaling::device_twin(word)
    }
}

/// The same with no conversion: as the bits of a float, a number below 2^24 counts steps of 2^-149.
/// Subnormal factors cost a GPU nothing, but are slow on some CPUs.
#[device]
#[allow(dead_code)]
fn fraction_by_scaling(word: u32) -> f32 {
    f32::from_bits(word >> 8) * f32::two_to(149 - 24)
}

#[device]
impl Rng {
    /// A uniform number from 0 up to but never 1: a multiple of 2^-24 for `f32`, which takes one
    /// word, or of 2^-53 for `f64`, which takes two. See [`Rng`] for an example.
    #[inline]
    pub fn uniform<T: Float>(&mut self) -> T {
        if T::SINGLE {
            convert::<f32, T>(fraction(self.next_u32()))
        } else {
            T::of((self.next_u64() >> 11) as f64 * f64::two_to(-53))
        }
    }

    /// An exponential number of mean 1, which is never zero, and at most 22.9 for `f32` and 45.1 for
    /// `f64`. It takes the words of one [`uniform`](Self::uniform). See [`Rng`] for an example.
    #[inline]
    pub fn exponential<T: Float>(&mut self) -> T {
        // All the bits count, since the small fractions make the tail.
        let (steps, step) = if T::SINGLE {
            (convert::<f32, T>(self.next_u32() as f32), T::two_to(-32))
        } else {
            (T::of(self.next_u64() as f64), T::two_to(-64))
        };
        let middle = steps.mul_add(step, step * T::of(0.5));
        -ln(middle.min(T::ONE - T::EPSILON * T::of(0.5)))
    }

    /// A standard normal number: the first of a [`normal_pair`](Self::normal_pair). See [`Rng`] for
    /// an example.
    #[inline]
    pub fn normal<T: Float>(&mut self) -> T {
        self.normal_pair::<T>().0
    }

    /// Two independent standard normal numbers, by the method of Box and Muller. They take the words
    /// of two [`uniform`](Self::uniform)s, and are within 6.8 of zero for `f32` and 9.5 for `f64`.
    ///
    /// ```
    /// use warpkit::{prelude::*, random::Rng};
    ///
    /// #[kernel]
    /// fn noise(points: &mut [(f64, f64)]) {
    ///     let at = grid::thread_index();
    ///     points[at] = Rng::new(7, at as u64).normal_pair();
    /// }
    ///
    /// let mut points = Device::auto()?.zeros(1024)?;
    /// noise(&mut points).blocks(4).threads(256).launch()?;
    /// let squares = points.iter().map(op!(|(x, y): (f64, f64)| x * x + y * y)).sum()?;
    /// assert!((squares.get()? / 1024.0 - 2.0).abs() < 0.25);
    /// # warpkit::Result::<()>::Ok(())
    /// ```
    #[inline]
    pub fn normal_pair<T: Float>(&mut self) -> (T, T) {
        let radius = (self.exponential::<T>() * T::of(2.0)).sqrt();
        // Two bits pick a quarter turn, so the angle needs no reduction.
        let (quarters, signed) = if T::SINGLE {
            let word = self.next_u32() as i32;
            (word, T::of_integer(word >> 2 | 1) * T::two_to(-30))
        } else {
            let words = self.next_u64() as i64;
            (
                words as i32,
                T::of((words >> 2 | 1) as f64) * T::two_to(-62),
            )
        };
        let rest = signed * T::of(FRAC_PI_2);
        let (sine, cosine) = Angle { quarters, rest }.sin_cos();
        (radius * cosine, radius * sine)
    }

    /// One of the integers of `range`, each exactly as likely. It takes one word for a type of up to
    /// 32 bits and two otherwise, and draws again if those would give a bias. An empty range is a
    /// fault, or natively a panic. See [`Rng`] for an example.
    #[inline]
    #[track_caller]
    pub fn range<T: Integer>(&mut self, range: Range<T>) -> T {
        assert!(range.start < range.end, "cannot draw from an empty range");
        let (start, end) = (to_usize(range.start), to_usize(range.end));
        let len = end.wrapping_sub(start);
        let offset = if const { size_of::<T>() <= 4 } {
            self.below(len as u32) as usize
        } else {
            self.below(len)
        };
        from_usize::<T>(start.wrapping_add(offset))
    }

    /// Lemire's method, which almost never divides.
    #[inline]
    fn below<T: Unsigned>(&mut self, len: T) -> T {
        loop {
            let bits = if T::BITS == 32 {
                self.next_u32() as usize
            } else {
                self.next_u64() as usize
            };
            let (low, high) = widening_mul(from_usize::<T>(bits), len);
            if low >= len || low >= T::ZERO.wrapping_sub(len) % len {
                return high;
            }
        }
    }
}
