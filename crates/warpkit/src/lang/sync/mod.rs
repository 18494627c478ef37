//! Scopes, fences, split barriers and copies that overlap other work.
//!
//! | To | See |
//! |---|---|
//! | update a number from many threads | [`Atomic`], [`Scope`], [`fence`] |
//! | say "done" early and wait late | [`Barrier`] |
//! | stream global memory through shared memory | [`Pipeline`] |
//! | use Hopper's copy engine directly | [`bulk`] |

mod barrier;
pub mod bulk;
pub(crate) mod cluster;
pub(crate) mod copy;
pub(crate) mod ending;
mod pipeline;

pub use super::atomic::{Atomic, AtomicInteger, AtomicNumber, Outcome, Scope, Scoped, fence};
pub use barrier::{Arrival, Barrier};
pub use pipeline::Pipeline;
