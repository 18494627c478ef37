//! Which release this is.

use std::ffi::c_char;

/// The release of the library that is loaded, such as "0.1.0". The text lasts for ever.
#[unsafe(no_mangle)]
pub extern "C" fn warpkit_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}
