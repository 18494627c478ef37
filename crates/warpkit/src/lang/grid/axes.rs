//! Launches of two and three axes.
//!
//! The hardware's launch has one axis, so no other has a limit of its own, and positions are
//! computed only in the kernels that ask for them.

use super::{block_index, in_block};
use crate::{
    Value, device,
    device::Hidden,
    lang::{
        hardware::kernel_only,
        num::Divisor,
        only_in_a_kernel,
        trace::{Val, dummy_tree},
    },
};

/// A shape or a position along the three axes of a launch. Neighbouring threads differ in `x`.
///
/// [`Launch::blocks`](crate::Launch::blocks) and [`threads`](crate::Launch::threads) take `x`,
/// `(x, y)` or `(x, y, z)`. An axis that is left out has size one.
///
/// ```
/// use warpkit::prelude::*;
///
/// #[kernel]
/// fn label(image: &mut [(usize, usize)]) {
///     let (pixel, width) = (grid::thread_position(), grid::thread_shape().x);
///     let tile = grid::block_position();
///     image[pixel.y * width + pixel.x] = (tile.y * grid::shape().x + tile.x, pixel.y);
/// }
///
/// let mut image = Device::auto()?.zeros(16 * 8)?;
/// label(&mut image).blocks((2, 2)).threads((8, 4)).launch()?;
/// assert_eq!(image.to_vec()?[5 * 16 + 9], (3, 5));
/// # warpkit::Result::<()>::Ok(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Value)]
pub struct Dim3 {
    /// Along the fastest axis.
    pub x: usize,
    /// Along the middle axis.
    pub y: usize,
    /// Along the slowest axis.
    pub z: usize,
}

impl Dim3 {
    /// The product of its sizes, or `usize::MAX` if that is more.
    #[inline]
    pub(crate) fn volume(self) -> usize {
        self.x.saturating_mul(self.y).saturating_mul(self.z)
    }
}

impl From<usize> for Dim3 {
    #[inline]
    fn from(x: usize) -> Self {
        Self { x, y: 1, z: 1 }
    }
}

impl From<(usize, usize)> for Dim3 {
    #[inline]
    fn from((x, y): (usize, usize)) -> Self {
        Self { x, y, z: 1 }
    }
}

impl From<(usize, usize, usize)> for Dim3 {
    #[inline]
    fn from((x, y, z): (usize, usize, usize)) -> Self {
        Self { x, y, z }
    }
}

/// What a launch passes for [`Hidden::Extents`].
#[derive(Clone, Copy, Value)]
pub(crate) struct Extents {
    x: Divisor<u32>,
    y: Divisor<u32>,
    z: u32,
}

impl Extents {
    /// `None` only for a grid that never runs, being empty or too large.
    pub fn new(Dim3 { x, y, z }: Dim3) -> Option<Self> {
        let [x, y] = [x, y].map(|len| Divisor::new(len.try_into().ok()?));
        Some(Self {
            x: x?,
            y: y?,
            z: z.try_into().ok()?,
        })
    }
}

kernel_only! {
    fn extents[]() -> Extents =
        |tracer| tracer.hidden_parameter(Hidden::Extents, &dummy_tree::<Extents>());
}

/// The blocks of the grid along each axis. See [`Dim3`] for an example.
#[device]
#[track_caller]
pub fn shape() -> Dim3 {
    let Extents { x, y, z } = extents();
    Dim3 {
        x: x.get() as usize,
        y: y.get() as usize,
        z: z as usize,
    }
}

/// This block's position in the grid. See [`Dim3`] for an example.
#[device]
#[track_caller]
pub fn block_position() -> Dim3 {
    let (index, extents) = (block_index() as u32, extents());
    let (row, x) = extents.x.div_rem(index);
    let (z, y) = extents.y.div_rem(row);
    Dim3 {
        x: x as usize,
        y: y as usize,
        z: z as usize,
    }
}

/// The threads of the grid along each axis. See [`Dim3`] for an example.
#[device]
#[track_caller]
pub fn thread_shape() -> Dim3 {
    in_threads(shape())
}

/// This thread's position in the grid. See [`Dim3`] for an example.
#[device]
#[track_caller]
pub fn thread_position() -> Dim3 {
    let (corner, within) = (in_threads(block_position()), in_block::thread_position());
    Dim3 {
        x: corner.x + within.x,
        y: corner.y + within.y,
        z: corner.z + within.z,
    }
}

#[device]
fn in_threads(blocks: Dim3) -> Dim3 {
    let block = in_block::shape();
    Dim3 {
        x: blocks.x * block.x,
        y: blocks.y * block.y,
        z: blocks.z * block.z,
    }
}
