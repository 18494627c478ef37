//! Device memory that is kept from call to call.

use warpkit::{Result, prelude::*};

/// A buffer that only grows. A graph keeps alive the one that it captured.
pub struct Scratch<T: Item>(Option<Buffer<T>>);

impl<T: Item> Default for Scratch<T> {
    fn default() -> Self {
        Self(None)
    }
}

impl<T: Item> Scratch<T> {
    /// At least `len` items of unspecified value, on the device of `stream`.
    pub fn reserve(&mut self, stream: &Stream, len: usize) -> Result<&mut Buffer<T>> {
        let device = stream.device();
        let fits = |it: &Buffer<T>| it.len() >= len && it.stream().device().kind() == device.kind();
        let buffer = match self.0.take().filter(fits) {
            Some(buffer) => buffer,
            None => device.zeros(len)?,
        };
        Ok(self.0.insert(buffer))
    }
}
