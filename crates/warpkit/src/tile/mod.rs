//! Parts that the algorithms' kernels share.

mod balance;
mod board;
mod merge_path;
mod prefix;
mod staged;

pub(crate) use balance::Balance;
pub(crate) use board::Board;
pub(crate) use merge_path::{MergeShape, MergeTile};
pub(crate) use prefix::TileTree;
pub(crate) use staged::{StagedTile, Staging, claim_tile};
