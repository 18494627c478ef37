//! The parts of an LLM server around the model, on [warpkit]'s public API alone.
//!
//! | To | See |
//! |---|---|
//! | draw a token from each row of logits, or verify drafts | [`Sampler`], [`Batch`] |
//! | send tokens to the experts of a mixture | [`Router`], [`dispatch`] |
//! | share keys and values among prompts | [`cache`] |

pub mod cache;
mod check;
mod matrix;
mod routing;
mod sampling;
mod scratch;
mod token;

pub use matrix::Logit;
pub use routing::{Gate, Router, dispatch};
pub use sampling::{Batch, Logprobs, Order, Sampler, Status, Verified};

/// Switches for this crate's own tests. Not API.
#[doc(hidden)]
pub mod __testing {
    pub use crate::sampling::{Overrides, Policy};
}

/// Runs `work` with the vector instructions that the CPU has, if it is inlined. Without them,
/// x86-64 would call a function for each `mul_add`.
#[inline(always)]
fn vectorized<R>(work: impl FnOnce() -> R) -> R {
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma") {
        #[target_feature(enable = "avx2,fma")]
        fn run<R>(work: impl FnOnce() -> R) -> R {
            work()
        }
        // SAFETY: the CPU has both.
        return unsafe { run(work) };
    }
    work()
}

/// The manual's snippets, as doc tests.
#[cfg(doctest)]
mod manual {
    #[doc = include_str!("../docs/serving.md")]
    struct Serving;
    #[doc = include_str!("../docs/prefix-cache.md")]
    struct PrefixCache;
}
