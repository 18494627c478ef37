//! Blocks that run at the same time, wait for each other, and reach each other's shared memory.
//!
//! [`Launch::cluster`](crate::Launch::cluster) sets how many blocks a cluster has, and more than one
//! needs sm_90. Without it, a cluster is one block and everything here works on every GPU.
//!
//! All threads of the cluster must reach the same barrier or reduction.
//!
//! ```
//! use warpkit::{cluster, prelude::*};
//!
//! /// Scales a row, which one cluster holds, to a sum of one.
//! #[kernel]
//! fn normalize(row: &mut [f32]) {
//!     assert!(cluster::thread_count() == cluster::block_count() * block::thread_count());
//!     let at = cluster::thread_index();
//!     assert!(at / block::thread_count() == cluster::block_index());
//!     row[at] /= cluster::sum(row[at]);
//! }
//!
//! let device = Device::auto()?;
//! let blocks = if device.has_clusters() { 4 } else { 1 };
//! let mut row = device.upload(&[3.0; 256])?;
//! normalize(&mut row).blocks(blocks).cluster(blocks).threads(256 / blocks).launch()?;
//! assert_eq!(row.to_vec()?, [1.0 / 256.0; 256]);
//! # warpkit::Result::<()>::Ok(())
//! ```

mod barrier;
mod farewell;
mod memory;
mod reduction;

pub use barrier::{Arrival, arrive, arrive_relaxed, sync, wait};
pub use memory::map_shared;
pub use reduction::{reduce, reduce_partial, sum, sum_partial};

pub use crate::sync::cluster::{block_count, block_index};

use crate::{block, device};

/// This thread's index in its cluster. See [`cluster`](self) for an example.
#[device]
#[track_caller]
pub fn thread_index() -> usize {
    block_index() * block::thread_count() + block::thread_index()
}

/// The number of threads in a cluster, which is a constant. See [`cluster`](self) for an example.
#[device]
#[track_caller]
pub fn thread_count() -> usize {
    block_count() * block::thread_count()
}
