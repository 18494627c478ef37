//! Scopes, fences, split barriers, copies and clusters, on each instruction set.

#[path = "../common/mod.rs"]
mod common;

mod barriers;
mod clusters;
mod copies;
mod endings;
mod scopes;
mod staging;
mod support;
