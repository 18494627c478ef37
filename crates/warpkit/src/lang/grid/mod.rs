//! A thread's place among all the threads of a launch.
//!
//! ```
//! use warpkit::prelude::*;
//!
//! #[kernel]
//! fn owners(out: &mut [(usize, usize)]) {
//!     let mut at = grid::thread_index();
//!     while at < out.len() {
//!         out[at] = (grid::block_index(), grid::block_count());
//!         at += grid::thread_count();
//!     }
//! }
//!
//! let mut out = Device::auto()?.zeros(5)?;
//! owners(&mut out).blocks(2).threads(2).launch()?;
//! assert_eq!(out.to_vec()?, [(0, 2), (0, 2), (1, 2), (1, 2), (0, 2)]);
//! # warpkit::Result::<()>::Ok(())
//! ```
//!
//! A launch may also have two or three axes: see [`Dim3`]. The indices and counts here then run
//! over all of them, with x fastest, and block by block.

mod axes;
pub(crate) mod in_block;

use super::hardware;
pub use super::hardware::{block_count, block_index};
use crate::device;
pub(crate) use axes::Extents;
pub use axes::{Dim3, block_position, shape, thread_position, thread_shape};

/// This thread's index in the grid.
#[device]
#[track_caller]
pub fn thread_index() -> usize {
    block_index() * hardware::thread_count() + hardware::thread_index()
}

/// The number of threads in the grid.
#[device]
#[track_caller]
pub fn thread_count() -> usize {
    block_count() * hardware::thread_count()
}
