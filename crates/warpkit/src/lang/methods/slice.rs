//! Methods of slices and arrays.

use crate::{
    device,
    lang::{Traced, raw},
};

#[device(twins_only)]
pub trait Slices: Traced {
    fn len(&self) -> usize {
        raw::len(self)
    }
    fn is_empty(&self) -> bool {
        self.len() == 0
    }
}
impl<T: Traced> Slices for &[T] {}
impl<T: Traced, const N: usize> Slices for [T; N] {}
