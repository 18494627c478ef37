//! The arrays of one call, checked before any work is enqueued.

use crate::{
    status::{guarded, warpkit_status},
    stream::{opened, warpkit_stream},
    structs::{Growing, check_pointer},
    tags::{self, warpkit_dtype},
};
use std::{ffi::c_void, ops::Range, ptr};
use warpkit::{Error, Result, Stream};
use warpkit_dynamic::{Array, DType, Output};

/// An input. Each row is treated as a sequence of its own, so a plain array is one row.
#[repr(C)]
pub struct warpkit_rows {
    /// `sizeof(warpkit_rows)`
    pub struct_size: usize,
    /// The first item of the first row.
    pub data: *const c_void,
    /// The type of the items.
    pub dtype: warpkit_dtype,
    /// Zero.
    pub reserved: u32,
    /// The number of rows.
    pub count: usize,
    /// The items in each row.
    pub width: usize,
    /// The items from the start of a row to that of the next. Zero stands for `width`,
    /// so rows cannot be broadcast.
    pub stride: usize,
}

// SAFETY: it starts with its size, and its numbers and pointer leave no gap.
unsafe impl Growing for warpkit_rows {
    const FIRST_SIZE: usize = 48;
}

/// A checked `warpkit_rows`.
pub(crate) struct Rows<'a> {
    pub array: Array<'a>,
    pub dtype: DType,
    pub count: usize,
    pub width: usize,
}

/// One entry point's stream, and the memory that it has been given so far.
pub(crate) struct Call<'a> {
    stream: &'a Stream,
    claims: Vec<Claim>,
}

struct Claim {
    name: &'static str,
    bytes: Range<usize>,
    writes: bool,
}

/// Runs the body of an entry point that takes arrays.
///
/// # Safety
/// `stream`, and each pointer that `body` gives its `Call`, meet the terms in the header's opening.
pub(crate) unsafe fn call(
    stream: *const warpkit_stream,
    body: impl FnOnce(&mut Call) -> Result<()>,
) -> warpkit_status {
    guarded(|| {
        // SAFETY: the caller's promise.
        let (stream, claims) = (unsafe { opened(stream) }?, Vec::new());
        body(&mut Call { stream, claims })
    })
}

impl<'a> Call<'a> {
    pub fn rows(&mut self, name: &'static str, rows: *const warpkit_rows) -> Result<Rows<'a>> {
        // SAFETY: the promise to `call`.
        let rows = unsafe { warpkit_rows::read(name, rows) }?;
        if rows.reserved != 0 {
            return Err(Error::argument(format!("`{name}->reserved` is not zero")));
        }
        let dtype = tags::dtype(&format!("{name}->dtype"), rows.dtype)?;
        let (count, width) = (rows.count, rows.width);
        let stride = if rows.stride == 0 || count <= 1 {
            width
        } else {
            rows.stride
        };
        // Rows may overlap, and then have more items than they span.
        let spanned = match product(name, count, width)? {
            0 => 0,
            _ => product(name, count - 1, stride)?.saturating_add(width),
        };
        let start = self.claim(name, rows.data, dtype, spanned, false)?;
        let strides = [if spanned == 0 { 0 } else { stride as isize }, 1];
        // SAFETY: as above.
        let array =
            unsafe { Array::from_raw(self.stream, start, dtype, &[count, width], Some(&strides)) }?;
        Ok(Rows {
            array,
            dtype,
            count,
            width,
        })
    }

    /// An input of one value for each of `len` rows, unless it is null.
    pub fn column<T>(
        &mut self,
        name: &'static str,
        data: *const T,
        dtype: DType,
        len: usize,
    ) -> Result<Option<Array<'a>>> {
        if data.is_null() {
            return Ok(None);
        }
        let start = self.claim(name, data, dtype, len, false)?;
        // SAFETY: the promise to `call`.
        unsafe { Array::from_raw(self.stream, start, dtype, &[len], None) }.map(Some)
    }

    /// An output of `count` packed rows of `width`.
    pub fn output<T>(
        &mut self,
        name: &'static str,
        data: *mut T,
        dtype: DType,
        [count, width]: [usize; 2],
    ) -> Result<Output<'a>> {
        let len = product(name, count, width)?;
        let start = self.claim(name, data, dtype, len, true)?;
        // SAFETY: the promise to `call`, and no other array of this call overlaps it.
        unsafe { Output::from_raw(self.stream, start.cast_mut(), dtype, len) }
    }

    fn claim<T>(
        &mut self,
        name: &'static str,
        data: *const T,
        dtype: DType,
        len: usize,
        writes: bool,
    ) -> Result<*const u8> {
        if len == 0 {
            return Ok(ptr::dangling::<u64>().cast());
        }
        check_pointer(name, data, dtype.size())?;
        let end = data.addr().checked_add(product(name, len, dtype.size())?);
        let bytes = data.addr()..end.ok_or_else(|| too_large(name))?;
        let conflicts = |other: &&Claim| {
            (writes || other.writes)
                && bytes.start < other.bytes.end
                && other.bytes.start < bytes.end
        };
        if let Some(other) = self.claims.iter().find(conflicts) {
            return Err(Error::argument(format!(
                "`{name}` overlaps `{}`",
                other.name
            )));
        }
        self.claims.push(Claim {
            name,
            bytes,
            writes,
        });
        Ok(data.cast())
    }
}

fn product(name: &str, a: usize, b: usize) -> Result<usize> {
    let product = a.checked_mul(b).filter(|&it| isize::try_from(it).is_ok());
    product.ok_or_else(|| too_large(name))
}

fn too_large(name: &str) -> Error {
    Error::argument(format!("`{name}` is larger than the address space"))
}
