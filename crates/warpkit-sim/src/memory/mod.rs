//! Global and shared memory, and the checks on every access to them.
//!
//! An instruction describes its access as a [`Request`]. A memory checks that and gives back an
//! [`Admitted`], which is the only way to move bytes.

mod admitted;
mod cells;
mod copies;
mod global;
mod races;
mod request;
mod shared;
mod written;

pub use admitted::Admitted;
pub use global::GlobalMemory;
pub use races::MAX_STEPS;
pub use request::{Kind, Request, Threads};
pub use shared::{SHARED_BASE, SharedMemory};
pub use written::Written;
