//! Exponentials, as `2^n exp(r)` for an integer `n` and a small `r`. None has a branch.

use super::{Float, double_word::DoubleWord, format::Format, tables::*};
use crate::{Value, device, lang::raw::select};

/// The `n` of `2^n`, with a bias that makes its bits the sum of two biased exponents.
#[derive(Clone, Copy, Value)]
struct Octave<T> {
    biased: T,
}

#[device]
impl<T: Float> Octave<T> {
    const BIAS: f64 = T::ROUNDER + (2 * T::BIAS) as f64;
    /// Half of the least subnormal number has a greater exponent.
    const UNDERFLOW: f64 = -(T::BIAS + T::FRACTION + 1) as f64;

    /// The integer nearest to `x * factor`, but at most `most`. Past that, the rest of the argument
    /// grows instead, and the result overflows as it should.
    #[inline]
    fn nearest(x: T, factor: T, most: i32) -> Self {
        let biased = x.mul_add(factor, T::of(Self::BIAS));
        Self {
            biased: biased.min(T::of(Self::BIAS + most as f64)),
        }
    }

    /// That of `exp(x)`, and `x` less so many times the first part of `ln(2)`, which is exact.
    #[inline]
    fn of_exp(x: T, most: i32) -> (Self, T) {
        let x = x.at_least(T::of(Self::UNDERFLOW * LN_2.1[0]));
        let octave = Self::nearest(x, T::entry(LOG2_E, 0), most);
        (octave, octave.n().mul_add(-T::entry(LN_2, 0), x))
    }

    /// `rest` less `n` times the second part of `ln(2)`.
    #[inline]
    fn refine(self, rest: T) -> T {
        self.n().mul_add(-T::entry(LN_2, 1), rest)
    }

    #[inline]
    fn n(self) -> T {
        self.biased - T::of(Self::BIAS)
    }

    /// `x * 2^(n + more)`. Two factors reach subnormal results and infinity with one rounding.
    #[inline]
    fn scale(self, x: T, more: i32) -> T {
        let both = self.biased.bottom().wrapping_add(more);
        let first = both << (T::TOP_FRACTION - 1) & T::INFINITY.top();
        let second = (both << T::TOP_FRACTION).wrapping_sub(first);
        x * T::ZERO.with_top(first) * T::ZERO.with_top(second)
    }
}

/// `exp(x) / 2^halvings`, which overflows only if that does.
#[device]
#[inline]
pub fn halved_exp<T: Float>(x: T, halvings: i32) -> T {
    let (octave, rest) = Octave::of_exp(x, T::BIAS + 1 + halvings);
    let r = octave.refine(rest);
    octave.scale(r.polynomial(EXP).mul_add(r, T::ONE), -halvings)
}

/// `e^x`. See [`num`](crate::num) for an example.
#[device]
#[inline]
pub fn exp<T: Float>(x: T) -> T {
    halved_exp(x, 0)
}

/// `2^x`, which is exact for an integer. See [`num`](crate::num) for an example.
#[device]
#[inline]
pub fn exp2<T: Float>(x: T) -> T {
    let x = x.at_least(T::of(Octave::<T>::UNDERFLOW));
    let octave = Octave::nearest(x, T::ONE, T::BIAS + 1);
    let r = x - octave.n();
    octave.scale(r.polynomial(EXP2).mul_add(r, T::ONE), 0)
}

/// `e^x - 1`, which stays accurate near zero. See [`num`](crate::num) for an example.
#[device]
#[inline]
pub fn exp_m1<T: Float>(x: T) -> T {
    // Below this, the result rounds to -1.
    let (octave, rest) = Octave::of_exp(x.at_least(T::of(-40.0)), T::BIAS + 1);
    let r = octave.refine(rest);
    let near_zero = (r.polynomial(EXP_M1) * r).mul_add(r, r);
    // `2^n` itself can overflow where the result does not.
    let half_power = octave.scale(T::ONE, -1);
    let half = half_power.mul_add(near_zero, half_power - T::of(0.5));
    select(octave.n() == T::ZERO, near_zero, half + half).copysign(x)
}

/// `e^x` with little more than the last rounding's error, so that an exact power comes out exact.
#[device]
pub fn precise_exp<T: Float>(x: DoubleWord<T>) -> T {
    let (octave, rest) = Octave::of_exp(x.high, T::BIAS + 1);
    let r = DoubleWord::sum(rest, octave.refine(x.low));
    let linear = DoubleWord::ordered_sum(T::ONE, r.high);
    let small = r.low.mul_add(linear.high, linear.low);
    let tail = (r.high.polynomial(EXP_M1) * r.high).mul_add(r.high, small);
    let result = octave.scale(linear.high + tail, 0);
    // Far out of range, the low words are meaningless.
    let is_far = x.high.abs() > T::of(-Octave::<T>::UNDERFLOW);
    select(
        is_far,
        select(x.high > T::ZERO, T::INFINITY, T::ZERO),
        result,
    )
}
