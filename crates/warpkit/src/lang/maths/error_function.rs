//! The error function.

use super::{Float, exp, format::Format, tables::*};
use crate::{device, lang::raw::select};

/// The error function, which std has only as an unstable method. See [`num`](crate::num) for an example.
#[device]
#[inline]
pub fn erf<T: Float>(x: T) -> T {
    if x.abs() > T::ONE {
        // From here on, the result rounds to 1.
        let end = T::of(select(T::SINGLE, 3.0, 5.0));
        let past_one = (x.abs() - T::ONE).min(end);
        (T::ONE - exp(past_one.polynomial(ERF_TAIL))).copysign(x)
    } else {
        (x * x).polynomial(ERF).mul_add(x, x)
    }
}
