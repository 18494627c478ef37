//! The GPU's own approximations of `f32` functions, most of them one instruction.
//!
//! They work in kernels and operators alike. **Their bits differ between devices**: the CPU and the
//! simulator give a value within the same bound, and one GPU may differ from another. The
//! instructions take subnormal arguments and results for zeros, except that of [`tanh`].
//!
//! The bounds for single instructions are those of the PTX manual.
//!
//! ```
//! use warpkit::{fast, prelude::*};
//!
//! #[kernel]
//! fn round_trips(x: f32, out: &mut [f32]) {
//!     out[0] = fast::exp(fast::ln(x));
//!     out[1] = fast::exp2(fast::log2(x));
//!     out[2] = fast::powf(fast::sqrt(x), 2.0);
//!     out[3] = fast::recip(fast::rsqrt(x * x));
//!     out[4] = fast::div(fast::sin(x), fast::cos(x)).atan();
//!     out[5] = fast::tanh(x).atanh();
//! }
//!
//! let mut out = Device::auto()?.zeros(6)?;
//! round_trips(0.5, &mut out).threads(1).launch()?;
//! assert!(out.to_vec()?.iter().all(|x| (x - 0.5).abs() < 1e-3));
//! # warpkit::Result::<()>::Ok(())
//! ```

use super::trace::{Op, Val};
use crate::device;
use std::f32::consts::{LN_2, LOG2_E};
use warpkit_ir::{Instruction, Ty, evaluate};

macro_rules! instructions {
    ($($(#[$doc:meta])* fn $name:ident = $op:ident;)*) => {$(
        $(#[$doc])*
        ///
        /// See [`fast`](self) for an example.
        #[inline]
        pub fn $name(x: f32) -> f32 {
            let inputs = [x.to_bits().into(), 0, 0];
            f32::from_bits(evaluate(Op::$op, Ty::F32, Ty::F32, inputs) as u32)
        }

        twins! {
            pub fn $name[](x: f32) -> f32 {
                record(Op::$op, x)
            }
        }
    )*};
}

instructions! {
    /// `2^x`, within 2 ulp of the correctly rounded result.
    fn exp2 = FastExp2;
    /// The logarithm to base 2. The error is at most 2^-22: absolute between 0.5 and 2, and relative elsewhere.
    fn log2 = FastLog2;
    /// The sine. The absolute error is at most 2^-20.4 for `|x| <= 2 pi` and 2^-14.7 for `|x| <= 100 pi`, and has no bound beyond.
    fn sin = FastSin;
    /// The cosine, with the error of [`sin`].
    fn cos = FastCos;
    /// The hyperbolic tangent, with a relative error of at most 2^-11.
    fn tanh = FastTanh;
    /// `1 / x`, within 1 ulp.
    fn recip = FastRecip;
    /// `1 / sqrt(x)`, with a relative error of at most 2^-22.9.
    fn rsqrt = FastRsqrt;
    /// The square root, with a relative error of at most 2^-23.
    fn sqrt = FastSqrt;
}

/// Even for a constant: folded here, it would get the host's bits and not the device's.
#[track_caller]
fn record(op: Op, x: Val<f32>) -> Val<f32> {
    Val::record(|tracer| {
        let inputs = [tracer.operand(x)][..].into();
        let instruction = |out| Instruction::Compute { out, op, inputs };
        tracer.produce(Ty::F32, instruction).into()
    })
}

/// `e^x` as `exp2(x * LOG2_E)`, within `3 + 1.25 |x|` ulp.
///
/// See [`fast`](self) for an example.
#[device]
#[inline]
pub fn exp(x: f32) -> f32 {
    exp2(x * LOG2_E)
}

/// The natural logarithm as `log2(x) * LN_2`. The error is at most 2^-21.5: absolute between 0.5
/// and 2, and relative elsewhere.
///
/// See [`fast`](self) for an example.
#[device]
#[inline]
pub fn ln(x: f32) -> f32 {
    log2(x) * LN_2
}

/// `a / b` as `a * recip(b)`, within 2.5 ulp for `|b|` from 2^-126 to 2^126.
///
/// See [`fast`](self) for an example.
#[device]
#[inline]
pub fn div(a: f32, b: f32) -> f32 {
    a * recip(b)
}

/// `x^y` as `exp2(y * log2(x))`, for a positive `x`. The relative error is at most
/// `2^-22 (1.5 + |y| + |y log2(x)|)`.
///
/// See [`fast`](self) for an example.
#[device]
#[inline]
pub fn powf(x: f32, y: f32) -> f32 {
    exp2(y * log2(x))
}
