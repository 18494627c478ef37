//! How a call ends: a code, and a message for the thread.

use std::{
    any::Any,
    cell::RefCell,
    ffi::{CString, c_char},
    panic::{AssertUnwindSafe, catch_unwind},
};
use warpkit::{Error, Result};

/// How a call ended. Later releases may add failures, so compare it with `WARPKIT_OK`.
pub type warpkit_status = u32;
/// A `warpkit_status`: it succeeded.
pub const WARPKIT_OK: warpkit_status = 0;
/// A `warpkit_status`: an argument was refused.
pub const WARPKIT_INVALID_ARGUMENT: warpkit_status = 1;
/// A `warpkit_status`: there is no such GPU, no driver, or one of them is too old.
pub const WARPKIT_NO_DEVICE: warpkit_status = 2;
/// A `warpkit_status`: the device has no room for the scratch.
pub const WARPKIT_OUT_OF_MEMORY: warpkit_status = 3;
/// A `warpkit_status`: the CUDA driver refused a call.
pub const WARPKIT_DRIVER_ERROR: warpkit_status = 4;
/// A `warpkit_status`: earlier work on the stream failed, and its outputs are unspecified.
pub const WARPKIT_FAULT: warpkit_status = 5;
/// A `warpkit_status`: a bug in warpkit.
pub const WARPKIT_INTERNAL_ERROR: warpkit_status = 6;

thread_local!(static MESSAGE: RefCell<CString> = RefCell::default());

/// Why this thread's last failed call failed, in UTF-8. It is never NULL, and lasts until the
/// thread's next failure.
#[unsafe(no_mangle)]
pub extern "C" fn warpkit_last_error() -> *const c_char {
    let message = MESSAGE.try_with(|message| message.borrow().as_ptr());
    message.unwrap_or(c"".as_ptr())
}

/// Runs the body of an entry point.
pub(crate) fn guarded(body: impl FnOnce() -> Result<()>) -> warpkit_status {
    let (status, message) = match catch_unwind(AssertUnwindSafe(body)) {
        Ok(Ok(())) => return WARPKIT_OK,
        Ok(Err(error)) => (status_of(&error), error.to_string()),
        Err(panic) => (
            WARPKIT_INTERNAL_ERROR,
            format!("a bug in warpkit: {}", text_of(&*panic)),
        ),
    };
    let message = CString::new(message.replace('\0', "\\0")).unwrap_or_default();
    // An exit handler may call after the thread's variables are gone.
    _ = MESSAGE.try_with(|last| last.replace(message));
    status
}

fn status_of(error: &Error) -> warpkit_status {
    match error {
        Error::NoGpu { .. } | Error::TooOld { .. } => WARPKIT_NO_DEVICE,
        Error::OutOfMemory { .. } => WARPKIT_OUT_OF_MEMORY,
        Error::Driver { .. } => WARPKIT_DRIVER_ERROR,
        Error::Fault { .. } => WARPKIT_FAULT,
        Error::Unsupported { .. } | Error::MissingFeature { .. } => WARPKIT_INTERNAL_ERROR,
        _ => WARPKIT_INVALID_ARGUMENT,
    }
}

fn text_of(panic: &(dyn Any + Send)) -> &str {
    let formatted = panic.downcast_ref::<String>().map(String::as_str);
    let literal = || panic.downcast_ref::<&str>().copied();
    formatted.or_else(literal).unwrap_or("a panic")
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::{ffi::CStr, thread};

    fn last_error() -> String {
        // SAFETY: it is a C string until this thread's next failure.
        let message = unsafe { CStr::from_ptr(warpkit_last_error()) };
        message.to_str().unwrap().into()
    }

    #[test]
    fn a_panic_becomes_a_status_and_a_message_of_that_thread() {
        assert_eq!(guarded(|| panic!("a\0{}", 1)), WARPKIT_INTERNAL_ERROR);
        assert_eq!(guarded(|| Ok(())), WARPKIT_OK);
        assert_eq!(last_error(), "a bug in warpkit: a\\01");
        assert_eq!(thread::spawn(last_error).join().unwrap(), "");
    }
}
