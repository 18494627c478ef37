//! Memory resources and pinned memory, on every device under test.

#[path = "../common/mod.rs"]
mod common;
#[path = "../common/slow.rs"]
mod slow;

mod books;
mod custom;
mod pinned;
mod resources;

const MIB: usize = 1 << 20;
