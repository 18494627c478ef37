//! Sorts, top-k, cumulative sums and token sampling for [candle](candle_core)'s tensors.
//!
//! Each function reads its input where it lies, with any offset and strides, and gives contiguous
//! tensors on the same device. With the feature `cuda`, work on a GPU goes to the device's own
//! stream, waits for nothing, and joins a graph capture if one is on.
//!
//! ```
//! use candle_core::{D, Device, Tensor};
//!
//! let scores = Tensor::new(&[[0.1f32, 0.7, 0.2], [0.5, 0.1, 0.4]], &Device::cuda_if_available(0)?)?;
//! let (best, experts) = warpkit_candle::top_k(&scores, D::Minus1, 2)?;
//! assert_eq!(best.to_vec2::<f32>()?, [[0.7, 0.2], [0.5, 0.4]]);
//! assert_eq!(experts.to_vec2::<u32>()?, [[1, 2], [0, 2]]);
//! # candle_core::Result::Ok(())
//! ```

mod backend;
mod cumsum;
mod order;
mod sampling;

pub use cumsum::cumsum;
pub use order::{Direction, argsort, sort, top_k};
pub use sampling::{History, Sampling, Setting, sample};
pub use warpkit_llm::{Order, Status};

/// The manual's snippets, as doc tests.
#[cfg(doctest)]
#[doc = include_str!(concat!("../", env!("CARGO_PKG_README")))]
struct Manual;
