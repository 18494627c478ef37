//! warpkit
