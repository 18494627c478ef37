//! Atomics, scopes and fences.

pub use super::atomic::{Atomic, AtomicInteger, AtomicNumber, Outcome, Scope, Scoped, fence};
