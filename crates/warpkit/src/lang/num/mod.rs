//! Numbers and arithmetic that std lacks, for kernels, operators and the host alike.
//!
//! | For | See |
//! |---|---|
//! | complex numbers | [`Complex`] |
//! | division by a number that is used many times | [`Divisor`] |
//! | wide products | [`mul_high`], [`widening_mul`], [`carrying_mul`] |
//! | bits | [`bitmask`], [`bitfield_extract`], [`bitfield_insert`], [`funnel_shl`], [`funnel_shr`], [`byte_permute`], [`nth_set_bit`] |
//! | generic code | [`Float`], [`Word`], [`Unsigned`] |
//!
//! # The same bits on every device
//!
//! `x.exp()` is std's function in native code, and so in an operator on the CPU device. In a kernel
//! it is this module's [`exp`]. The two can differ in their last bits. Call `num::exp(x)` to get the
//! same bits everywhere, and likewise for the other functions.
//!
//! [`exp`] and [`ln`] are within 2 ulp of the true value for every argument, and the others within 4.
//! Zeros, infinities and NaNs give what C99 says.
//!
//! ```
//! use warpkit::{num::*, prelude::*};
//!
//! #[device]
//! fn round_trips(x: f64) -> [f64; 14] {
//!     let (sine, cosine) = sin_cos(x);
//!     [
//!         ln(exp(x)), log2(exp2(x)), ln_1p(exp_m1(x)), log10(powf(10.0, x)),
//!         cbrt(powi(x, 3)), hypot(0.6 * x, 0.8 * x), 0.5 * erf(x) / 0.520_499_877_813_046_5,
//!         asin(sin(x)), acos(cos(x)), atan(tan(x)), atan2(sine, cosine),
//!         asinh(sinh(x)), acosh(cosh(x)), atanh(tanh(x)),
//!     ]
//! }
//!
//! #[kernel]
//! fn on_device(x: f64, out: &mut [[f64; 14]]) {
//!     out[0] = round_trips(x);
//! }
//!
//! let mut out = Device::auto()?.zeros(1)?;
//! on_device(0.5, &mut out).threads(1).launch()?;
//! assert_eq!(out.to_vec()?, [round_trips(0.5)]);
//! assert!(round_trips(0.5).iter().all(|x| (x - 0.5).abs() < 1e-15));
//! # warpkit::Result::<()>::Ok(())
//! ```

mod bits;
mod complex;
mod divisor;
mod product;
mod word;

pub use super::maths::*;
pub use bits::{
    bitfield_extract, bitfield_insert, bitmask, byte_permute, funnel_shl, funnel_shr, nth_set_bit,
};
pub use complex::Complex;
pub use divisor::Divisor;
pub use product::{carrying_mul, mul_high, widening_mul};
pub use word::{Unsigned, Word};
