//! Division by multiplication.

use super::{Unsigned, carrying_mul};
use crate::{
    Value, device,
    lang::{from_usize, raw::select, to_usize},
};

/// A divisor that is prepared once, so that each division is a multiplication and a shift. A GPU has
/// no instruction for integer division. Results are exact for every dividend and divisor.
///
/// It can be made in device code too, but that takes a long division of twice the width.
///
/// ```
/// use warpkit::{num::{Divisor, Unsigned}, prelude::*};
///
/// #[kernel]
/// fn rows_and_columns<T: Unsigned>(indices: &[T], width: Divisor<T>, out: &mut [(T, T)]) {
///     let at = grid::thread_index();
///     if at < indices.len() {
///         out[at] = width.div_rem(indices[at]);
///     }
/// }
///
/// let device = Device::auto()?;
/// let (indices, mut out) = (device.upload(&[6u32, 7, 100])?, device.zeros(3)?);
/// let width = Divisor::new(7).expect("it is not zero");
/// rows_and_columns(&indices, width, &mut out).launch()?;
/// assert_eq!(out.to_vec()?, [(0, 6), (1, 0), (14, 2)]);
/// assert_eq!((width.div(30), width.rem(30), width.get()), (4, 2, 7));
/// # warpkit::Result::<()>::Ok(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Value)]
pub struct Divisor<T> {
    divisor: T,
    /// `2^(BITS + shift) / divisor`, rounded whichever way is near enough.
    multiplier: T,
    /// The multiplier again if it was rounded down, which adds one to the dividend with no overflow.
    addend: T,
    shift: u32,
}

#[device]
#[allow(clippy::should_implement_trait, reason = "the divisor comes first")]
impl<T: Unsigned> Divisor<T> {
    /// Prepares `divisor`, or gives `None` if it is zero.
    #[inline]
    pub fn new(divisor: T) -> Option<Self> {
        if divisor == T::ZERO {
            return None;
        }
        let shift = T::BITS - 1 - divisor.leading_zeros();
        // One less than the power, so that the quotient fits for a power of two as well.
        let below = from_usize::<T>(if T::BITS == 32 {
            ((1 << (32 + shift)) - 1) / to_usize(divisor)
        } else {
            (((1u128 << (64 + shift)) - 1) / to_usize(divisor) as u128) as usize
        });
        let above = below.wrapping_add(T::ONE);
        let rounds_up = (above != T::ZERO) & (above.wrapping_mul(divisor) <= T::ONE << shift);
        Some(Self {
            divisor,
            multiplier: select(rounds_up, above, below),
            addend: select(rounds_up, T::ZERO, below),
            shift,
        })
    }

    /// The number that it divides by.
    #[inline]
    pub fn get(self) -> T {
        self.divisor
    }

    /// `dividend / self.get()`.
    #[inline]
    pub fn div(self, dividend: T) -> T {
        let (_, high) = carrying_mul(dividend, self.multiplier, self.addend);
        high.wrapping_shr(self.shift)
    }

    /// `dividend % self.get()`.
    #[inline]
    pub fn rem(self, dividend: T) -> T {
        self.div_rem(dividend).1
    }

    /// The quotient and the remainder.
    #[inline]
    pub fn div_rem(self, dividend: T) -> (T, T) {
        let quotient = self.div(dividend);
        let rest = dividend.wrapping_sub(quotient.wrapping_mul(self.divisor));
        (quotient, rest)
    }
}
