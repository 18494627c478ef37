//! Ctrl-C as a request to stop, so that long work can end with what it has so far.

use std::{
    fmt, process,
    sync::OnceLock,
    time::{Duration, Instant},
};

/// What a shell gives a program that SIGINT has ended.
pub const EXIT_STATUS: u8 = 130;

/// Signals this close are one request: `timeout` signals its child, and then its whole group.
const ECHO: Duration = Duration::from_millis(250);

static REQUESTED: OnceLock<Instant> = OnceLock::new();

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
        if REQUESTED.get_or_init(Instant::now).elapsed() > ECHO {
            process::exit(EXIT_STATUS.into());
        }
    })
}

/// Call this between short steps.
pub fn check() -> Result<(), Interrupted> {
    if REQUESTED.get().is_some() {
        return Err(Interrupted);
    }
    Ok(())
}
