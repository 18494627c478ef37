//! Tuning.
/// T
#[derive(Clone, Copy, Debug, Default)]
pub struct Tuning;
