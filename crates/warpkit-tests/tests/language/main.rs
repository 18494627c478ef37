//! Device code against the same code run natively.
//!
//! The device is the simulator unless `WARPKIT_DEVICE` names another. Only a GPU checks the PTX printer.

#![forbid(unsafe_code)]
// The tests spell out the very forms that these lints advise against.
#![allow(
    clippy::style,
    clippy::complexity,
    clippy::eq_op,
    clippy::erasing_op,
    clippy::mut_range_bound
)]

mod support;

mod captures;
mod casts;
mod control;
mod derive;
mod edges;
mod enums;
mod evaluation_order;
mod failures;
mod floats;
mod generics;
mod integers;
mod loops;
mod patterns;
mod sequences;
mod tables;
