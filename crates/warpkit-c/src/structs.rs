//! Reading what the caller points at on the host.

use std::{mem::MaybeUninit, slice};
use warpkit::{Error, Result};

/// No struct will grow past this, so a larger `struct_size` is one that was never set.
const MOST_BYTES: usize = 1024;

/// An error if `pointer` is null, or not a multiple of `align`.
pub(crate) fn check_pointer<T>(name: &str, pointer: *const T, align: usize) -> Result<()> {
    if pointer.is_null() {
        return Err(Error::argument(format!("`{name}` is NULL")));
    }
    if !pointer.addr().is_multiple_of(align) {
        let cause = format!("`{name}` is {pointer:p}, which is not aligned to {align} bytes");
        return Err(Error::argument(cause));
    }
    Ok(())
}

/// A struct that starts with its size in the caller's header, which may be of another release.
///
/// # Safety
/// It starts with a `usize`, has no padding, and is valid with any bits.
pub(crate) unsafe trait Growing: Sized {
    /// Its size in the first release.
    const FIRST_SIZE: usize;

    /// Fields that the caller lacks are zero, and those that only the caller has must be.
    ///
    /// # Safety
    /// `pointer` is null, or can be read for as many bytes as it says.
    unsafe fn read(name: &str, pointer: *const Self) -> Result<Self> {
        check_pointer(name, pointer, align_of::<Self>())?;
        // SAFETY: the caller's promise.
        let size = unsafe { pointer.cast::<usize>().read() };
        if !(Self::FIRST_SIZE..=MOST_BYTES).contains(&size) {
            let cause =
                format!("`{name}->struct_size` is {size}, but must be the struct's `sizeof`");
            return Err(Error::argument(cause));
        }
        // SAFETY: as above.
        let bytes = unsafe { slice::from_raw_parts(pointer.cast::<u8>(), size) };
        let (known, newer) = bytes.split_at(size.min(size_of::<Self>()));
        if newer.iter().any(|&byte| byte != 0) {
            let cause = format!("`{name}` sets a field that this release of warpkit lacks");
            return Err(Error::argument(cause));
        }
        let mut value = MaybeUninit::<Self>::zeroed();
        // SAFETY: the bytes fit, and any make a valid value.
        unsafe {
            (value.as_mut_ptr().cast::<u8>()).copy_from(known.as_ptr(), known.len());
            Ok(value.assume_init())
        }
    }
}
