//! Where device memory comes from: budgets, statistics, the built-in allocators and your own.
//!
//! ```
//! use warpkit::{allocator::*, prelude::*};
//!
//! let device = Device::auto()?;
//! let device = device.with_memory(Pool::new(&device, Budget::fraction(0.9))?)?;
//! let _weights = device.zeros::<f32>(1 << 20)?;
//! assert_eq!(device.memory().statistics().live, 4 << 20);
//! # warpkit::Result::<()>::Ok(())
//! ```
//!
//! | Resource | Choose it for |
//! |---|---|
//! | [`Pool`] | nearly everything: it keeps the most of its budget usable |
//! | [`Caching`] | sizes that repeat, where each block must be an allocation of the driver's |
//! | [`Buddy`] | power-of-two sizes, with no call to the driver after the start |
//! | [`FixedSize`] | blocks of one size |
//! | [`DriverPool`] | the behaviour of `cudaMallocAsync` |
//! | [`Direct`] | memory checkers, and tests of running out |
//!
//! All are thread-safe and stream-ordered, and work on the CPU device and in the simulator too.
//! [`Pinned`] gives host memory for copies that overlap compute.

pub use crate::{
    device::{
        Block, Buddy, Budget, Caching, Direct, DriverPool, FixedSize, MemoryResource, Pinned, Pool,
    },
    error::Statistics,
};
