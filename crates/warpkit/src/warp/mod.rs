//! Collectives of the lanes of a warp, for use in a [`kernel`](crate::kernel).
//!
//! All lanes of the warp must reach the same call. Each function here is also a method of
//! [`Group`], a logical warp of fewer lanes. They take one item from each lane; for several, see
//! [`Layout::within`](crate::block::Layout::within). None uses shared memory.
//!
//! Reductions and scans group their operands as the device-wide ones do, by position alone. A
//! `_partial` form takes the number of leading lanes that hold an item, and its operator never
//! sees the others.

pub(crate) mod butterfly;
pub(crate) mod example;
mod group;
pub(crate) mod network;
mod reduction;
pub(crate) mod rows;
mod scanning;
mod segmented;
mod sorting;

pub use group::*;
pub use reduction::*;
pub use scanning::*;
pub use segmented::*;
pub use sorting::*;

/// The lanes of a warp.
pub const SIZE: usize = warpkit_ir::WARP;
