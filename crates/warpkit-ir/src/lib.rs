//! The instructions that warpkit's tracer records, its simulator runs and its printer turns into PTX.
//!
//! This crate is internal to warpkit and changes with it.

mod builder;
mod ceilings;
mod evaluate;
mod flatten;
mod instruction;
mod op;
mod operand;
mod program;
mod prune;
pub mod ptx;
mod reach;

pub use builder::{Builder, SCRATCH_ALIGN, TABLE_BYTES};
pub use evaluate::evaluate;
pub use instruction::*;
pub use op::Op;
pub use operand::*;
pub use program::*;
pub use reach::Reach;
