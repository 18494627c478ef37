//! Each algorithm against a plain sequential reference, on every device under test.

#[path = "../common/mod.rs"]
mod common;

mod filter;
mod iterators;
mod reduce;
mod scan;
mod sort;
mod sort_forms;
mod sort_spreads;
