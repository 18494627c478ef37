//! Products of twice the width.

use super::Word;
use crate::{
    device,
    lang::{Integer, from_usize, to_usize, trace::Op},
};

/// The upper half of the full product.
///
/// ```
/// use warpkit::{num::*, prelude::*};
///
/// #[kernel]
/// fn products<T: Word>(a: T, b: T, high: &mut [T], halves: &mut [(T::Unsigned, T)]) {
///     high[0] = mul_high(a, b);
///     halves[0] = widening_mul(a, b);
///     halves[1] = carrying_mul(a, b, T::ONE);
/// }
///
/// let device = Device::auto()?;
/// let (mut high, mut halves) = (device.zeros(1)?, device.zeros(2)?);
/// products(i32::MIN, 6, &mut high, &mut halves).threads(1).launch()?;
/// assert_eq!(high.to_vec()?, [-3]);
/// assert_eq!(halves.to_vec()?, [(0, -3), (1, -3)]);
/// # warpkit::Result::<()>::Ok(())
/// ```
#[inline(always)]
pub fn mul_high<T: Word>(a: T, b: T) -> T {
    a.__mul_high(b)
}

twins! {
    pub fn mul_high[T: Word](a: T, b: T) -> T {
        a.binary(Op::MulHigh, b)
    }
}

/// `value as B`.
#[device]
#[inline(always)]
pub(super) fn cast<A: Integer, B: Integer>(value: A) -> B {
    from_usize::<B>(to_usize(value))
}

/// The lower and upper halves of the full product. See [`mul_high`] for an example.
#[device]
#[inline(always)]
pub fn widening_mul<T: Word>(a: T, b: T) -> (T::Unsigned, T) {
    (cast::<T, T::Unsigned>(a.wrapping_mul(b)), mul_high(a, b))
}

/// The lower and upper halves of `a * b + carry`, which cannot overflow. It is [`u32::carrying_mul`]
/// for signed integers too. See [`mul_high`] for an example.
#[device]
#[inline(always)]
pub fn carrying_mul<T: Word>(a: T, b: T, carry: T) -> (T::Unsigned, T) {
    if T::BITS == 32 {
        let sum = to_usize(a)
            .wrapping_mul(to_usize(b))
            .wrapping_add(to_usize(carry));
        return (from_usize::<T::Unsigned>(sum), from_usize::<T>(sum >> 32));
    }
    let (low, wraps) = to_usize(a.wrapping_mul(b)).overflowing_add(to_usize(carry));
    let carried = (wraps as usize).wrapping_sub((carry < T::ZERO) as usize);
    let high = mul_high(a, b).wrapping_add(from_usize::<T>(carried));
    (from_usize::<T::Unsigned>(low), high)
}
