//! Running a program, and outliving it however it is stopped.

use crate::exit::Exit;
use anyhow::Result;
use std::{
    io::ErrorKind,
    process::{Child, Command},
};

/// Gives its status as a shell would, and fails with a shell's status if it cannot start.
pub fn run(mut command: Command) -> Result<u8> {
    let child = command.spawn().map_err(|error| Exit {
        status: if error.kind() == ErrorKind::NotFound {
            127
        } else {
            126
        },
        cause: format!("cannot run {:?}: {error}", command.get_program()),
    })?;
    let code = wait(child)?.and_then(|code| code.try_into().ok());
    Ok(code.unwrap_or(u8::MAX))
}

/// A terminal sends Ctrl-C to the program too. Other requests to end may come to this process alone.
///
/// Signals are caught only once the program has started, so that it inherits those that are ignored.
#[cfg(unix)]
fn wait(mut child: Child) -> Result<Option<i32>> {
    use signal_hook::{consts::*, iterator::Signals};
    use std::os::unix::process::ExitStatusExt;

    let mut signals = Signals::new([SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM])?;
    loop {
        if let Some(status) = child.try_wait()? {
            return Ok(status.code().or(status.signal().map(|signal| 128 + signal)));
        }
        for signal in signals.wait().filter(|it| [SIGHUP, SIGTERM].contains(it)) {
            // SAFETY: it touches no memory. The number is still the child's, which has not been reaped.
            unsafe { libc::kill(child.id() as libc::pid_t, signal) };
        }
    }
}

#[cfg(not(unix))]
fn wait(mut child: Child) -> Result<Option<i32>> {
    ctrlc::set_handler(|| ())?;
    Ok(child.wait()?.code())
}
