//! Operations on bits that std lacks. Bit 0 is the lowest.

use super::Unsigned;
use crate::{
    device,
    lang::{
        from_usize,
        raw::select,
        to_usize,
        trace::{Op, apply},
    },
};
use warpkit_ir::{Ty, evaluate};

/// `value << by`, where a count past the width gives zero.
#[device]
#[inline]
fn unbounded_shl<T: Unsigned>(value: T, by: u32) -> T {
    select(by < T::BITS, value.wrapping_shl(by), T::ZERO)
}

/// Ones in the `width` bits from bit `start` up, as far as the type has them.
///
/// ```
/// use warpkit::{num::*, prelude::*};
///
/// #[kernel]
/// fn fields(word: u32, out: &mut [u32]) {
///     out[0] = bitmask(8, 12);
///     out[1] = bitfield_extract(word, 8, 12);
///     out[2] = bitfield_insert(word, 0xabc, 8, 12);
/// }
///
/// let mut out = Device::auto()?.zeros(3)?;
/// fields(0x1234_5678, &mut out).threads(1).launch()?;
/// assert_eq!(out.to_vec()?, [0x000f_ff00, 0x456, 0x123a_bc78]);
/// # warpkit::Result::<()>::Ok(())
/// ```
#[device]
#[inline]
pub fn bitmask<T: Unsigned>(start: u32, width: u32) -> T {
    unbounded_shl(!unbounded_shl(T::MAX, width), start)
}

/// The `width` bits of `value` from bit `start` up. Those past its end are zeros. See [`bitmask`]
/// for an example.
#[device]
#[inline]
pub fn bitfield_extract<T: Unsigned>(value: T, start: u32, width: u32) -> T {
    select(start < T::BITS, value.wrapping_shr(start), T::ZERO) & bitmask::<T>(0, width)
}

/// `value` with the bits of [`bitmask`]`(start, width)` replaced by the lowest bits of `field`. See
/// there for an example.
#[device]
#[inline]
pub fn bitfield_insert<T: Unsigned>(value: T, field: T, start: u32, width: u32) -> T {
    let mask = bitmask::<T>(start, width);
    value & !mask | field.wrapping_shl(start) & mask
}

/// Shifts `high` left, and fills it from the top of `low`. The count is masked, as by `<<`.
///
/// ```
/// use warpkit::{num::*, prelude::*};
///
/// #[kernel]
/// fn across(high: u32, low: u32, out: &mut [u32]) {
///     out[0] = funnel_shl(high, low, 8);
///     out[1] = funnel_shr(high, low, 8);
///     out[2] = byte_permute(low, high, 0x0527);
/// }
///
/// let mut out = Device::auto()?.zeros(3)?;
/// across(0x7766_5544, 0x3322_1100, &mut out).threads(1).launch()?;
/// assert_eq!(out.to_vec()?, [0x6655_4433, 0x4433_2211, 0x0055_2277]);
/// # warpkit::Result::<()>::Ok(())
/// ```
#[device]
#[inline]
pub fn funnel_shl<T: Unsigned>(high: T, low: T, by: u32) -> T {
    if T::BITS == 32 {
        // This form is one instruction.
        return from_usize::<T>((to_usize(high) << 32 | to_usize(low)) << (by & 31) >> 32);
    }
    high.wrapping_shl(by) | (low >> 1).wrapping_shr(!by)
}

/// Shifts `low` right, and fills it from the bottom of `high`. The count is masked, as by `>>`. See
/// [`funnel_shl`] for an example.
#[device]
#[inline]
pub fn funnel_shr<T: Unsigned>(high: T, low: T, by: u32) -> T {
    if T::BITS == 32 {
        return from_usize::<T>((to_usize(high) << 32 | to_usize(low)) >> (by & 31));
    }
    low.wrapping_shr(by) | (high << 1).wrapping_shl(!by)
}

/// Picks four of eight bytes, of which `low` has 0 to 3 and `high` has 4 to 7. The low three bits of
/// each hexadecimal digit of `selector` name one. See [`funnel_shl`] for an example.
#[inline]
pub fn byte_permute(low: u32, high: u32, selector: u16) -> u32 {
    let inputs = [low.into(), high.into(), selector.into()];
    evaluate(Op::BytePermute, Ty::U32, Ty::U32, inputs) as u32
}

twins! {
    pub fn byte_permute[](low: u32, high: u32, selector: u16) -> u32 {
        let inputs = [low.erase(), high.erase(), selector.cast::<u32>().erase()];
        apply(Op::BytePermute, Ty::U32, &inputs).retype()
    }
}

/// The position of the set bit that has `n` set bits below it, if there is one.
///
/// ```
/// use warpkit::{num::nth_set_bit, prelude::*};
///
/// #[kernel]
/// fn voters(votes: u32, lanes: &mut [u32]) {
///     if let Some(lane) = nth_set_bit(votes, warp::lane() as u32) {
///         lanes[warp::lane()] = lane;
///     }
/// }
///
/// let mut lanes = Device::auto()?.zeros(3)?;
/// voters(0b1001_0010, &mut lanes).threads(32).launch()?;
/// assert_eq!(lanes.to_vec()?, [1, 4, 7]);
/// # warpkit::Result::<()>::Ok(())
/// ```
#[device]
#[inline]
pub fn nth_set_bit<T: Unsigned>(value: T, n: u32) -> Option<u32> {
    // The highest position with at most `n` set bits below it, found bit by bit.
    let (mut position, mut step) = (0, T::BITS / 2);
    #[unroll]
    while step > 0 {
        let below = (value & !(T::MAX << (position + step))).count_ones();
        position += select(below <= n, step, 0);
        step /= 2;
    }
    (n < value.count_ones()).then_some(position)
}
