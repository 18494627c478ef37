//! The counter-based generator of Salmon, Moraes, Dror and Shaw.

use crate::{device, lang::num::widening_mul};

const ROUNDS: u32 = 10;
pub(super) const MULTIPLIERS: [u32; 2] = [0xd251_1f53, 0xcd9e_8d57];
/// What each round adds to the key.
pub(super) const KEY_STEPS: [u32; 2] = [0x9e37_79b9, 0xbb67_ae85];

/// Philox4x32-10: 128 random bits for each counter and key.
///
/// ```
/// use warpkit::{prelude::*, random::philox4x32};
///
/// #[kernel]
/// fn blocks(key: [u32; 2], out: &mut [[u32; 4]]) {
///     let at = grid::thread_index();
///     out[at] = philox4x32([at as u32, 0, 0, 0], key);
/// }
///
/// let mut out = Device::auto()?.zeros(32)?;
/// blocks([0, 0], &mut out).threads(32).launch()?;
/// assert_eq!(out.to_vec()?[0], [0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8]);
/// # warpkit::Result::<()>::Ok(())
/// ```
#[device]
#[inline]
pub fn philox4x32(counter: [u32; 4], key: [u32; 2]) -> [u32; 4] {
    let ([mut a, mut b, mut c, mut d], [mut first, mut second]) = (counter, key);
    #[unroll]
    for _ in 0..ROUNDS {
        let (a_low, a_high) = widening_mul(a, MULTIPLIERS[0]);
        let (c_low, c_high) = widening_mul(c, MULTIPLIERS[1]);
        (a, b, c, d) = (c_high ^ b ^ first, c_low, a_high ^ d ^ second, a_low);
        first = first.wrapping_add(KEY_STEPS[0]);
        second = second.wrapping_add(KEY_STEPS[1]);
    }
    [a, b, c, d]
}
