//! Rows in device memory, and logits of any type as 16-bit halves, so that no kernel is generic.

use crate::check;
use half::slice::{HalfBitsSliceExt, HalfFloatSliceExt};
use warpkit::{Result, prelude::*, view::BufferView};

/// A type of logits: `f32`, `bf16` or `f16`. See [`Batch`](crate::Batch) for an example.
pub trait Logit: Number + sealed::Formatted {}

mod sealed {
    pub trait Formatted {
        const FORMAT: super::Format;
    }
}

macro_rules! logits {
    ($($ty:ty: $format:ident),*) => {$(
        impl Logit for $ty {}
        impl sealed::Formatted for $ty {
            const FORMAT: Format = Format::$format;
        }
    )*};
}
logits!(f32: F32, bf16: Bf16, f16: F16);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Value)]
pub enum Format {
    F32,
    Bf16,
    F16,
}

#[device]
impl Format {
    /// The halves in one logit.
    #[inline(always)]
    pub fn halves(self) -> usize {
        if self == Self::F32 { 2 } else { 1 }
    }

    /// Logit `at` of those that `word` holds.
    #[inline(always)]
    pub fn unpack(self, word: u32, at: usize) -> f32 {
        match self {
            Self::F32 => f32::from_bits(word),
            Self::Bf16 if at == 0 => f32::from_bits(word << 16),
            Self::Bf16 => f32::from_bits(word & 0xffff_0000),
            Self::F16 => f16::from_bits((word >> (16 * at)) as u16).to_f32(),
        }
    }

    #[inline(always)]
    pub fn read(self, halves: &[u16], at: usize) -> f32 {
        assert!(at < halves.len() / self.halves(), "index out of bounds");
        // SAFETY: checked above.
        unsafe { self.read_unchecked(halves, at) }
    }

    /// # Safety
    /// `halves` has more than `at` logits.
    #[inline(always)]
    pub unsafe fn read_unchecked(self, halves: &[u16], at: usize) -> f32 {
        let mut word = 0;
        #[unroll]
        for half in 0..self.halves() {
            // SAFETY: the caller's promise.
            word |=
                (unsafe { *halves.get_unchecked(at * self.halves() + half) } as u32) << (16 * half);
        }
        self.unpack(word, 0)
    }
}

impl Format {
    /// Replaces `out` by the logits in `halves`.
    #[inline(always)]
    pub fn decode(self, halves: &[u16], out: &mut Vec<f32>) {
        out.clear();
        match self {
            Self::F32 => {
                out.extend((halves.as_chunks::<2>().0.iter()).map(|it| Self::F32.read(it, 0)))
            }
            Self::Bf16 => out.extend(halves.iter().map(|&it| Self::Bf16.unpack(it.into(), 0))),
            Self::F16 => {
                out.resize(halves.len(), 0.0);
                halves.reinterpret_cast::<f16>().convert_to_f32_slice(out);
            }
        }
    }
}

/// Where the rows of a matrix lie in its slice.
#[derive(Clone, Copy, Debug, Default, Value)]
pub struct Rows {
    pub count: usize,
    pub width: usize,
    pub stride: usize,
}

#[device]
impl Rows {
    #[inline]
    #[allow(clippy::needless_lifetimes, reason = "a twin needs the name")]
    pub fn of<'a, T: Item>(self, items: &'a [T], row: usize) -> &'a [T] {
        &items[row * self.stride..][..self.width]
    }
}

/// Rows of consecutive items, any distance apart.
#[derive(Clone, Copy)]
pub struct Matrix<'a, T> {
    pub items: Slice<'a, T>,
    pub rows: Rows,
}

impl<'a, T: Item> Matrix<'a, T> {
    pub fn new(view: BufferView<'a, T, 2>) -> Result<Self> {
        let ([count, width], [stride, step]) = (view.shape(), view.strides());
        if width > 1 {
            check::equal("the stride within a row", step, 1)?;
        }
        let stride = if width == 0 || count == 1 { 0 } else { stride };
        Ok(Self {
            items: view.span(),
            rows: Rows {
                count,
                width,
                stride,
            },
        })
    }

    /// Any number of empty rows.
    pub fn absent(stream: &'a Stream) -> Self {
        Self {
            items: nothing(stream),
            rows: Rows::default(),
        }
    }
}

/// Logits, with their rows measured in halves.
#[derive(Clone, Copy)]
pub struct Logits<'a> {
    pub halves: Matrix<'a, u16>,
    pub format: Format,
}

impl<'a> Logits<'a> {
    pub fn new<T: Logit>(view: BufferView<'a, T, 2>) -> Result<Self> {
        let (Matrix { items, mut rows }, format) = (Matrix::new(view)?, T::FORMAT);
        rows.width = rows.width.saturating_mul(format.halves());
        rows.stride = rows.stride.saturating_mul(format.halves());
        let items = items.cast().expect("a logit is made of halves");
        Ok(Self {
            halves: Matrix { items, rows },
            format,
        })
    }

    pub fn rows(&self) -> usize {
        self.halves.rows.count
    }

    pub fn width(&self) -> usize {
        self.halves.rows.width / self.format.halves()
    }

    pub fn stream(&self) -> &'a Stream {
        self.halves.items.stream()
    }
}

/// What stands for an input that was not given.
pub fn nothing<T: Item>(stream: &Stream) -> Slice<'_, T> {
    // SAFETY: it has no items.
    unsafe { Slice::from_raw_parts(stream, std::ptr::null(), 0) }
}

/// What stands for an output that was not asked for.
pub fn nowhere<T: Item>(stream: &Stream) -> SliceMut<'_, T> {
    // SAFETY: it has no items.
    unsafe { SliceMut::from_raw_parts(stream, std::ptr::null_mut(), 0) }
}
