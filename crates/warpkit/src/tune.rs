//! Tile sizes and the like, fitted to a GPU. None of them changes a result.
//!
//! The library has a [`Table`] for each architecture. `warpkit tune` measures one for your own card,
//! which [`Device::new`](crate::Device::new) loads when `WARPKIT_TUNING` names its file.

pub use crate::tuning::{Algorithm, Knob, Table};
