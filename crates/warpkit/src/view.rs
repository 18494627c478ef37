//! Strided views of a slice, with any number of axes, as `mdspan` gives in C++.
//!
//! A [`View`] or [`ViewMut`] is for device code, over global or shared memory or an array. Axes go
//! from the slowest to the fastest, so an index is `[y, x]` or `[z, y, x]`. Each is checked
//! against its own axis. A kernel's parameter of such a type takes a [`BufferView`] or
//! [`BufferViewMut`], which the host makes of a buffer or a slice.
//!
//! ```
//! use warpkit::{prelude::*, view::{View, ViewMut}};
//!
//! #[kernel]
//! fn transpose(input: View<f32, 2>, mut output: ViewMut<f32, 2>) {
//!     // A row of 17 keeps a column's items in different banks.
//!     let mut tile = ViewMut::with_strides(block::shared(16 * 17), [16, 16], [17, 1]);
//!     let (at, corner) = (grid::thread_position(), grid::block_position());
//!     let (y, x) = (at.y % 16, at.x % 16);
//!     tile[[y, x]] = input.get([at.y, at.x]).copied().unwrap_or(0.0);
//!     block::sync();
//!     if let Some(item) = output.get_mut([corner.x * 16 + y, corner.y * 16 + x]) {
//!         *item = tile[[x, y]];
//!     }
//! }
//!
//! let device = Device::auto()?;
//! let (input, mut output) = (device.upload(&[1.0, 2.0, 3.0, 4.0, 5.0, 6.0])?, device.zeros(6)?);
//! transpose(input.view([2, 3])?, output.view_mut([3, 2])?).threads((16, 16)).launch()?;
//! assert_eq!(output.to_vec()?, [1.0, 4.0, 2.0, 5.0, 3.0, 6.0]);
//! # warpkit::Result::<()>::Ok(())
//! ```

pub use crate::{
    lang::view::{Iter, View, ViewMut},
    memory::{BufferView, BufferViewMut},
};
