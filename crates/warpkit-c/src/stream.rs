//! Where work runs.

use crate::{
    status::{guarded, warpkit_status},
    structs::check_pointer,
};
use std::{ffi::c_int, ptr};
use warpkit::{Device, Error, Result, Stream};

/// A stream of yours, or the CPU, with the scratch that calls on it reuse. Threads may share it.
pub struct warpkit_stream(Stream);

/// What a `CUstream` or a `cudaStream_t` points to.
pub struct CUstream_st;

/// # Safety
/// `stream` is null, or was opened and has not been closed.
pub(crate) unsafe fn opened<'a>(stream: *const warpkit_stream) -> Result<&'a Stream> {
    check_pointer("stream", stream, align_of::<warpkit_stream>())?;
    // SAFETY: the caller's promise.
    Ok(unsafe { &(*stream).0 })
}

/// # Safety
/// `out` is null, or can be written.
unsafe fn open(
    out: *mut *mut warpkit_stream,
    make: impl FnOnce() -> Result<Stream>,
) -> warpkit_status {
    guarded(|| {
        check_pointer("stream", out, align_of::<*mut warpkit_stream>())?;
        // SAFETY: the caller's promise.
        unsafe {
            out.write(ptr::null_mut());
            out.write(Box::into_raw(Box::new(warpkit_stream(make()?))));
        }
        Ok(())
    })
}

/// Wraps `handle`, a stream in the primary context of GPU number `device`. It may be NULL for the
/// default stream, or `CU_STREAM_PER_THREAD`. Close the wrapper before you destroy the stream.
/// On a failure, `*stream` is NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn warpkit_stream_open_cuda(
    device: c_int,
    handle: *mut CUstream_st,
    stream: *mut *mut warpkit_stream,
) -> warpkit_status {
    let wrap = || {
        let negative = |_| Error::argument(format!("`device` is {device}, which is negative"));
        let device = Device::cuda(device.try_into().map_err(negative)?)?;
        // SAFETY: the caller keeps the handle until the wrapper is closed.
        unsafe { Stream::from_raw(&device, handle.cast()) }
    };
    // SAFETY: the header's terms.
    unsafe { open(stream, wrap) }
}

/// Opens a stream of the CPU, which takes host memory, gives the same bits as a GPU, and runs work
/// during the call. On a failure, `*stream` is NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn warpkit_stream_open_cpu(
    stream: *mut *mut warpkit_stream,
) -> warpkit_status {
    // SAFETY: the header's terms.
    unsafe { open(stream, || Ok(Device::cpu().default_stream().clone())) }
}

/// Frees the wrapper, or does nothing for NULL. Its work goes on, and graphs that hold its work stay
/// valid. Do not call it during a capture of the stream.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn warpkit_stream_close(stream: *mut warpkit_stream) -> warpkit_status {
    guarded(|| {
        if !stream.is_null() {
            check_pointer("stream", stream, align_of::<warpkit_stream>())?;
            // SAFETY: `open` made it, and the caller is done with it.
            drop(unsafe { Box::from_raw(stream) });
        }
        Ok(())
    })
}

/// Blocks until the stream's work is done, and returns its first failure. A capture refuses it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn warpkit_stream_wait(stream: *const warpkit_stream) -> warpkit_status {
    // SAFETY: the header's terms.
    guarded(|| unsafe { opened(stream) }?.wait())
}

/// Returns and clears the first failure of the stream's finished work. It never blocks.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn warpkit_stream_check(stream: *const warpkit_stream) -> warpkit_status {
    // SAFETY: the header's terms.
    guarded(|| unsafe { opened(stream) }?.check())
}

/// Gives the scratch that the stream's device keeps for reuse back to the driver. It may block.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn warpkit_stream_trim(stream: *const warpkit_stream) -> warpkit_status {
    // SAFETY: the header's terms.
    guarded(|| unsafe { opened(stream) }?.device().trim())
}
