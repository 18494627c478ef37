//! Global, shared and constant memory, and the checks on every access to them.
//!
//! An instruction describes its access as a [`Request`]. A memory checks that and gives back an
//! [`Admitted`], which is the only way to move bytes. Races are found in the memory's [`Shadow`].

mod admitted;
mod barriers;
mod cells;
mod constant;
mod global;
mod pages;
mod request;
mod shadow;
mod shared;
mod written;

pub use admitted::Admitted;
pub use barriers::{BARRIER_BYTES, SplitBarriers};
pub use cells::Footprint;
pub use constant::ConstantMemory;
pub use global::GlobalMemory;
pub use request::{Kind, Memory, Request, Threads};
pub use shadow::{Class, Conflict, Race, Shadow, Viewpoint};
pub use shared::{SHARED_BASE, SharedMemory};
pub use written::Written;
