//! Random numbers that have the same bits on every device and under any launch shape.
//!
//! [`Device::random`](crate::Device::random) gives each item of an iterator an [`Rng`] of its own, and
//! [`Device::permutation`](crate::Device::permutation) shuffles. In a kernel, make one with
//! [`Rng::new`]. None of this is fit for cryptography.

mod distributions;
mod generator;
mod philox;
mod shuffle;

pub use generator::Rng;
pub use philox::philox4x32;
pub(crate) use shuffle::Shuffle;
