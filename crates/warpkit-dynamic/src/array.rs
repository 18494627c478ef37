//! Inputs.

use crate::DType;
use smallvec::SmallVec;
use std::sync::Arc;
use warpkit::{Error, Result, prelude::*};

/// The length of an axis, and the items from one of its positions to the next.
#[derive(Clone, Copy)]
pub(crate) struct Axis {
    pub len: usize,
    pub stride: isize,
}

pub(crate) type Axes = SmallVec<[Axis; 4]>;

/// The axes of items that lie in row-major order.
pub(crate) fn row_major(shape: impl IntoIterator<Item = usize>) -> Axes {
    let mut axes = Axes::new();
    for len in shape {
        axes.push(Axis { len, stride: 0 });
    }
    let mut stride = 1isize;
    for axis in axes.iter_mut().rev() {
        axis.stride = stride;
        stride = stride.wrapping_mul(axis.len as isize);
    }
    axes
}

/// The fewest axes that reach the same items in the same order.
pub(crate) fn merged<'a>(axes: impl IntoIterator<Item = &'a Axis>) -> Axes {
    let mut fewest = Axes::new();
    for &axis in axes.into_iter().filter(|axis| axis.len != 1) {
        match fewest.last_mut() {
            Some(outer) if outer.stride == axis.stride.wrapping_mul(axis.len as isize) => {
                (outer.len, outer.stride) = (outer.len * axis.len, axis.stride);
            }
            _ => fewest.push(axis),
        }
    }
    fewest
}

pub(crate) fn volume(axes: &[Axis]) -> usize {
    axes.iter().map(|axis| axis.len).product()
}

#[derive(Clone)]
pub(crate) enum Memory<'a> {
    Borrowed(Slice<'a, u8>),
    Scratch(Arc<Buffer<u8>>),
}

/// Items to read, with any strides and any alignment.
#[derive(Clone)]
pub struct Array<'a> {
    pub(crate) memory: Memory<'a>,
    pub(crate) dtype: DType,
    pub(crate) axes: Axes,
    /// The items that lie in memory before the one whose indices are all zero.
    pub(crate) first: usize,
}

impl<'a> Array<'a> {
    /// Views another library's memory. Strides count items, and without them the order is row-major.
    ///
    /// # Safety
    /// All the memory from the lowest item to the highest can be read on the stream's device, and stays
    /// alive and unchanged until the work on it is done.
    pub unsafe fn from_raw(
        stream: &'a Stream,
        start: *const u8,
        dtype: DType,
        shape: &[usize],
        strides: Option<&[isize]>,
    ) -> Result<Self> {
        let mut axes = row_major(shape.iter().copied());
        if let Some(strides) = strides {
            require!(strides.len() == shape.len(), "each axis needs one stride");
            (axes.iter_mut().zip(strides)).for_each(|(axis, &stride)| axis.stride = stride);
        }
        let (first, bytes) = reach(&axes, dtype)?;
        require!(bytes == 0 || !start.is_null(), "an input is a null pointer");
        let lowest = start.wrapping_sub(first * dtype.size());
        Ok(Self {
            // SAFETY: the caller's promise.
            memory: Memory::Borrowed(unsafe { Slice::from_raw_parts(stream, lowest, bytes) }),
            dtype,
            axes,
            first,
        })
    }

    /// Views items in row-major order.
    pub fn from_bytes(bytes: Slice<'a, u8>, dtype: DType, shape: &[usize]) -> Result<Self> {
        let axes = row_major(shape.iter().copied());
        let (needed, len) = (reach(&axes, dtype)?.1, bytes.len());
        require!(
            needed == len,
            "{shape:?} {dtype} items take {needed} bytes, not {len}"
        );
        Ok(Self {
            memory: Memory::Borrowed(bytes),
            dtype,
            axes,
            first: 0,
        })
    }

    /// The type of its items.
    pub fn dtype(&self) -> DType {
        self.dtype
    }

    /// The length of each axis.
    pub fn shape(&self) -> SmallVec<[usize; 4]> {
        self.axes.iter().map(|axis| axis.len).collect()
    }

    /// The number of its items.
    pub fn len(&self) -> usize {
        volume(&self.axes)
    }

    /// Whether it has no items.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub(crate) fn bytes(&self) -> Slice<'_, u8> {
        match &self.memory {
            Memory::Borrowed(bytes) => *bytes,
            Memory::Scratch(buffer) => buffer.as_slice(),
        }
    }

    /// Its memory from its first item on.
    pub(crate) fn bytes_from_first(&self) -> Slice<'_, u8> {
        self.bytes().slice(self.first * self.dtype.size()..)
    }

    pub(crate) fn stream(&self) -> &Stream {
        self.bytes().stream()
    }

    /// Other items of the same memory, from the same first one.
    pub(crate) fn with_axes(&self, axes: Axes) -> Self {
        Self {
            memory: self.memory.clone(),
            axes,
            ..*self
        }
    }

    pub(crate) fn is_aligned(&self) -> bool {
        self.bytes()
            .as_ptr()
            .addr()
            .is_multiple_of(self.dtype.size())
    }

    /// Whether its items lie side by side, in order.
    pub(crate) fn is_packed(&self) -> bool {
        let is_dense = matches!(merged(&self.axes)[..], [] | [Axis { stride: 1, .. }]);
        self.is_empty() || (is_dense && self.is_aligned())
    }

    /// The memory of an aligned array from its first item on.
    pub(crate) fn slice<T: Number>(&self) -> Slice<'_, T> {
        let items = self.bytes().cast().expect("the items are aligned");
        items.slice(self.first..)
    }

    pub(crate) fn require_axis(&self, axis: usize) -> Result<()> {
        let rank = self.axes.len();
        require!(
            axis < rank,
            "axis {axis} is out of bounds for an array of {rank} axes"
        );
        Ok(())
    }

    pub(crate) fn require_vector(&self, name: &str) -> Result<()> {
        let rank = self.axes.len();
        require!(rank == 1, "{name} must have one axis, not {rank}");
        Ok(())
    }
}

/// The items before the first, and the bytes from the lowest item to the end of the highest.
fn reach(axes: &[Axis], dtype: DType) -> Result<(usize, usize)> {
    let (mut before, mut all, mut len) = (0usize, 1usize, dtype.size());
    for axis in axes {
        let span = (axis.len.saturating_sub(1)).saturating_mul(axis.stride.unsigned_abs());
        before = before.saturating_add(if axis.stride < 0 { span } else { 0 });
        all = all.saturating_add(span);
        len = len.saturating_mul(axis.len.max(1));
    }
    let bytes = all.saturating_mul(dtype.size());
    if bytes.max(len) > isize::MAX as usize {
        return Err(Error::argument("an array has more bytes than any memory"));
    }
    let is_empty = axes.iter().any(|axis| axis.len == 0);
    Ok(if is_empty { (0, 0) } else { (before, bytes) })
}
