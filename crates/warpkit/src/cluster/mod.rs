//! Blocks that work together.
