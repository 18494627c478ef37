//! Atomics, fences and barriers.
