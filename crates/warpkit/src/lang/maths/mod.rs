//! Transcendental functions, each written once for `f32` and `f64`.
//!
//! They use only correctly rounded operations, so every device gives the same bits. Most reduce
//! their argument to a short interval, and evaluate a polynomial of [`tables`] there.

mod arc;
mod double_word;
mod error_function;
mod exponential;
mod float;
pub(super) mod format;
mod hyperbolic;
mod logarithm;
mod power;
mod tables;
pub(super) mod trigonometric;

pub use arc::{acos, asin, atan, atan2};
pub use error_function::erf;
pub use exponential::{exp, exp_m1, exp2};
pub use float::Float;
pub use hyperbolic::{acosh, asinh, atanh, cosh, sinh, tanh};
pub use logarithm::{ln, ln_1p, log2, log10};
pub use power::{cbrt, hypot, powf, powi};
pub use trigonometric::{cos, sin, sin_cos, tan};
