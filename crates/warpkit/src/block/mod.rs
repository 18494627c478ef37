//! Collectives and shared memory of a block, for use in a [`kernel`](crate::kernel).
//!
//! All threads of the block must reach the same call, and blocks may have any size. The functions
//! here take one item from each thread. A [`Tile`] holds several in each, and has the rest: loads
//! and stores, exchanges, sorts, top-k, histograms, flags and run-length decoding.
//!
//! Collectives find their own shared memory, and take turns with it. None of them stands in for a
//! [`sync`]. Reductions and scans group their operands as the device-wide ones do, by position
//! alone. A `_partial` form takes the number of leading threads that hold an item, and its operator
//! never sees the others.
//!
//! ```
//! use warpkit::prelude::*;
//!
//! #[kernel]
//! fn reverse(items: &mut [u32]) {
//!     let me = block::thread_index();
//!     let staged = block::shared::<u32>(block::thread_count());
//!     staged[me] = items[me];
//!     block::sync();
//!     items[me] = staged[staged.len() - 1 - me];
//! }
//!
//! let mut items = Device::auto()?.upload(&[1, 2, 3])?;
//! reverse(&mut items).threads(3).launch()?;
//! assert_eq!(items.to_vec()?, [3, 2, 1]);
//! # warpkit::Result::<()>::Ok(())
//! ```

mod layout;
pub(crate) mod ranking;
mod reduction;
mod scanning;
mod staging;
pub(crate) mod table;
pub(crate) mod team;
mod tile;
pub(crate) mod warps;

pub use crate::lang::grid::in_block::{shape, thread_position};
pub use crate::lang::hardware::{shared, sync_block as sync, thread_count, thread_index};
pub use layout::Layout;
pub use reduction::*;
pub use scanning::*;
pub use staging::prefetch;
pub use tile::{Runs, Tile};
pub use warps::warp_count;
