//! Twins of std's methods, written in the language. Only twins import these traits, so native
//! code still calls std.
#![allow(missing_docs)]

mod integer;
mod option;
mod slice;

pub use integer::{Comparisons as _, Integers as _};
pub use option::{Bools as _, Options as _};
pub use slice::Slices as _;
