//! How a run ends: its status, and its line on standard error.

use crate::interrupt::{self, Interrupted};
use std::{
    fmt,
    io::{self, Write},
    process::ExitCode,
};

pub const MISTAKE: u8 = 2;
/// What a shell gives a program that SIGPIPE has ended.
const CLOSED_PIPE: u8 = 128 + 13;

/// An error with a status other than 1.
#[derive(Debug)]
pub struct Exit {
    pub status: u8,
    pub cause: String,
}

impl fmt::Display for Exit {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.cause)
    }
}

impl std::error::Error for Exit {}

/// As `ensure!`, for a mistake in the arguments that clap cannot see.
macro_rules! require {
    ($holds:expr, $($cause:tt)*) => {
        let holds: bool = $holds;
        if !holds {
            let (status, cause) = ($crate::exit::MISTAKE, format!($($cause)*));
            return Err($crate::exit::Exit { status, cause }.into());
        }
    };
}
pub(crate) use require;

/// Writes a line to standard error. `eprintln!` would panic if that is closed.
pub fn tell(line: impl fmt::Display) {
    _ = writeln!(io::stderr(), "{line}");
}

pub fn fail(error: &anyhow::Error) -> ExitCode {
    // A reader such as `head` may leave early. That needs no words, but the work is not done.
    if error.downcast_ref().map(io::Error::kind) == Some(io::ErrorKind::BrokenPipe) {
        return CLOSED_PIPE.into();
    }
    tell(format_args!("error: {error:#}"));
    match error.downcast_ref::<Exit>() {
        Some(exit) => exit.status.into(),
        None if error.is::<Interrupted>() => interrupt::EXIT_STATUS.into(),
        None => ExitCode::FAILURE,
    }
}
