//! Maths functions, `fast`, `num` and random numbers.

#[path = "../common/mod.rs"]
mod common;

mod approximations;
mod complex;
mod exact;
mod functions;
mod integers;
mod random;
mod shuffles;
mod statistics;
mod support;
