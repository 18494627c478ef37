//! Parts that the algorithms' kernels share.

mod board;
mod prefix;
mod staged;

pub(crate) use board::Board;
pub(crate) use prefix::TileTree;
pub(crate) use staged::{StagedTile, Staging, claim_tile};
