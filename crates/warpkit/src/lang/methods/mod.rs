//! Twins of std's methods, written in the language. Only twins import these traits, so native
//! code still calls std.
//!
//! Twins import this module whole, so whatever has a name here could hide one of the user's.
#![allow(missing_docs)]

mod ascii;
pub(super) mod float;
pub(super) mod integer;
mod iteration;
mod mem;
mod option;
mod ordering;
mod primitive;
mod range;
mod slice;

pub use ascii::Ascii as _;
pub use float::{Floats as _, FullFloats as _, HalfFloats as _, Transcendentals as _};
pub use integer::Integers as _;
pub use iteration::{Adaptors as _, Steps as _};
pub use option::{Bools as _, OptionalReferences as _, Options as _};
pub use ordering::{
    OrderedAsKeys as _, OrderedSlices as _, Orderings as _, PartiallyOrdered as _,
    TotallyOrdered as _,
};
pub use primitive::{Comparisons as _, Defaults as _, FromNumber as _, IntoNumber as _};
pub use range::Ranges as _;
pub use slice::{NumberSlices as _, Slices as _};

/// What the macros call by its path.
pub(super) mod __named {
    pub use super::{iteration::ForLoop, mem::Mem, primitive::Defaults};
}
