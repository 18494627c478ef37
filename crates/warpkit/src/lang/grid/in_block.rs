//! A thread's place along the axes of its block.

use super::Dim3;
use crate::{
    device,
    lang::{
        Traced,
        hardware::{kernel_only, thread_index},
        only_in_a_kernel,
        trace::Val,
    },
};

kernel_only! {
    /// The threads of a block along each axis, which are constants. See [`Dim3`] for an example.
    fn shape[]() -> Dim3 = |tracer| tracer.block_shape.__tree();
}

/// This thread's position in its block. See [`Dim3`] for an example.
#[device]
#[track_caller]
pub fn thread_position() -> Dim3 {
    let (at, shape) = (thread_index() as u32, shape());
    let (width, height) = (shape.x as u32, shape.y as u32);
    // The last axis needs no remainder, and those after it no arithmetic.
    let (x, row) = match shape.y * shape.z {
        1 => (at, 0),
        _ => (at % width, at / width),
    };
    let (y, z) = match shape.z {
        1 => (row, 0),
        _ => (row % height, row / height),
    };
    Dim3 {
        x: x as usize,
        y: y as usize,
        z: z as usize,
    }
}
