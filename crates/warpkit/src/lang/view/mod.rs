//! Strided views, as device code sees them.

mod exclusive;
mod index;
mod layout;
mod shared;
mod storage;

pub use exclusive::ViewMut;
pub(crate) use layout::{Layout, row_major};
pub use shared::{Iter, View};
