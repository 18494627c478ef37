//! Each algorithm against a plain sequential reference, on every device under test.
//!
//! They are one program, since each would otherwise compile its own copy of the kernels that they share.

#[path = "../common/mod.rs"]
mod common;

mod adaptors;
mod every_kernel;
mod filter;
mod histogram;
mod iterators;
mod ordered;
mod reduce;
mod scan;
mod segmented_sort;
mod segments;
mod sort;
mod sort_forms;
mod sort_spreads;
mod top_k;
