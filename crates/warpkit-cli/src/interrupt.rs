//! Ctrl-C as a request to stop, so that long work can end with what it has so far.

use std::{
    fmt, process,
    sync::atomic::{AtomicBool, Ordering},
};

/// What a shell gives a program that SIGINT has ended.
pub const EXIT_STATUS: u8 = 130;

static REQUESTED: AtomicBool = AtomicBool::new(false);

/// Work that Ctrl-C cut short. As the command's error, it gives [`EXIT_STATUS`].
#[derive(Debug)]
pub struct Interrupted;

impl fmt::Display for Interrupted {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("interrupted")
    }
}

impl std::error::Error for Interrupted {}

/// From now on the first Ctrl-C makes [`check`] fail, and a second ends the process. Call it once.
pub fn catch() -> Result<(), ctrlc::Error> {
    ctrlc::set_handler(|| {
        if REQUESTED.swap(true, Ordering::Relaxed) {
            process::exit(EXIT_STATUS.into());
        }
    })
}

/// Call this between short steps.
pub fn check() -> Result<(), Interrupted> {
    if REQUESTED.load(Ordering::Relaxed) {
        return Err(Interrupted);
    }
    Ok(())
}
