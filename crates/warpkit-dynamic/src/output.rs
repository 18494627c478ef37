//! Outputs, and scratch.

use crate::{
    Array, DType,
    array::{Memory, row_major},
    bits::Bits,
    copy,
};
use std::sync::Arc;
use warpkit::{Result, prelude::*};

/// Room for a result, in row-major order. It must be exactly as long as that.
pub struct Output<'a> {
    bytes: SliceMut<'a, u8>,
    pub(crate) dtype: DType,
}

impl<'a> Output<'a> {
    /// Views `len` items of another library's memory.
    ///
    /// # Safety
    /// They can be written on the stream's device, overlap no other argument, and stay alive until the
    /// work on them is done.
    pub unsafe fn from_raw(
        stream: &'a Stream,
        start: *mut u8,
        dtype: DType,
        len: usize,
    ) -> Result<Self> {
        let bytes = len.saturating_mul(dtype.size());
        require!(
            bytes <= isize::MAX as usize,
            "an output has more bytes than any memory"
        );
        require!(len == 0 || !start.is_null(), "an output is a null pointer");
        // SAFETY: the caller's promise.
        let bytes = unsafe { SliceMut::from_raw_parts(stream, start, bytes) };
        Self::from_bytes(bytes, dtype)
    }

    /// Views bytes that make a whole number of aligned items.
    pub fn from_bytes(bytes: SliceMut<'a, u8>, dtype: DType) -> Result<Self> {
        let fits = (bytes.as_ptr().addr() | bytes.len()).is_multiple_of(dtype.size());
        require!(fits, "an output is not aligned for {dtype}");
        Ok(Self { bytes, dtype })
    }

    pub(crate) fn len(&self) -> usize {
        self.bytes.len() / self.dtype.size()
    }

    pub(crate) fn stream(&self) -> &Stream {
        self.bytes.stream()
    }

    pub(crate) fn slice<T: Number>(self) -> SliceMut<'a, T> {
        self.bytes.cast().expect("the items are aligned")
    }

    pub(crate) fn reborrow(&mut self) -> Output<'_> {
        Output {
            bytes: self.bytes.as_mut_slice(),
            dtype: self.dtype,
        }
    }

    pub(crate) fn split_at(self, at: usize) -> (Self, Self) {
        let (dtype, (left, right)) = (self.dtype, self.bytes.split_at(at * self.dtype.size()));
        (
            Self { bytes: left, dtype },
            Self {
                bytes: right,
                dtype,
            },
        )
    }

    /// The same bytes, as items of a type that is no larger.
    pub(crate) fn retyped(self, dtype: DType) -> Self {
        Self { dtype, ..self }
    }

    /// What it holds now.
    pub(crate) fn as_array(&self) -> Array<'_> {
        Array {
            memory: Memory::Borrowed(self.bytes.as_slice()),
            dtype: self.dtype,
            axes: row_major([self.len()]),
            first: 0,
        }
    }

    pub(crate) fn fill(self, bits: u64) -> Result<()> {
        by_size!(self.dtype.size(), W => self.slice::<W>().fill(W::narrow(bits)))
    }

    pub(crate) fn require_len(&self, needed: usize) -> Result<()> {
        let len = self.len();
        require!(
            len == needed,
            "the result has {needed} items, but its output has {len}"
        );
        Ok(())
    }

    pub(crate) fn require_type(&self, needed: DType) -> Result<()> {
        let dtype = self.dtype;
        require!(
            dtype == needed,
            "the result is {needed}, but its output is {dtype}"
        );
        Ok(())
    }

    /// An error unless it holds integers, and those reach `greatest`.
    pub(crate) fn require_integers(&self, greatest: usize) -> Result<()> {
        let dtype = self.dtype;
        require!(
            dtype.is_integer(),
            "the result is of integers, but its output is {dtype}"
        );
        require!(
            greatest as u64 <= dtype.limits().1,
            "{dtype} cannot count to {greatest}"
        );
        Ok(())
    }

    /// Has `write` give its items as `dtype`: in scratch, if they must then be converted.
    pub(crate) fn via(self, dtype: DType, write: impl FnOnce(Output) -> Result<()>) -> Result<()> {
        if dtype.has_bits_of(self.dtype) {
            return write(self.retyped(dtype));
        }
        copy(
            &Array::scratch(self.stream(), dtype, &[self.len()], write)?,
            self,
        )
    }
}

impl Array<'static> {
    /// A new array, of which `write` must write every item.
    pub(crate) fn scratch(
        stream: &Stream,
        dtype: DType,
        shape: &[usize],
        write: impl FnOnce(Output) -> Result<()>,
    ) -> Result<Self> {
        let mut buffer = room(stream, dtype, shape.iter().product())?;
        write(Output::from_bytes(buffer.as_mut_slice(), dtype)?)?;
        Ok(Self {
            memory: Memory::Scratch(Arc::new(buffer)),
            dtype,
            axes: row_major(shape.iter().copied()),
            first: 0,
        })
    }
}

fn room(stream: &Stream, dtype: DType, len: usize) -> Result<Buffer<u8>> {
    // SAFETY: it becomes an output, which is written before it is read.
    unsafe { stream.device().uninit(len.saturating_mul(dtype.size())) }
}
