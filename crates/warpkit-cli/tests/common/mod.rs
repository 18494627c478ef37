//! Running the command as a user does.

#![allow(dead_code, reason = "each test program uses some of these")]

use std::{
    fs,
    path::{Path, PathBuf},
    process::{Command, Output},
};

pub fn warpkit(arguments: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_warpkit"));
    command.args(arguments.split_whitespace());
    command
}

#[track_caller]
pub fn stdout_of(command: &mut Command) -> String {
    let Output {
        status,
        stdout,
        stderr,
    } = command.output().unwrap();
    assert!(status.success(), "{}", String::from_utf8_lossy(&stderr));
    String::from_utf8(stdout).unwrap()
}

/// Gives its exit status.
#[track_caller]
pub fn assert_refused(command: &mut Command, cause: &str) -> i32 {
    let Output {
        status,
        stdout,
        stderr,
    } = command.output().unwrap();
    let message = String::from_utf8(stderr).unwrap();
    assert!(!status.success() && stdout.is_empty(), "{command:?}");
    assert!(
        message.starts_with("error: ") && message.contains(cause),
        "{message}"
    );
    assert_eq!(message.lines().count(), 1, "{message}");
    status.code().unwrap()
}

/// An empty folder for one test.
pub fn folder(name: &str) -> PathBuf {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
    _ = fs::remove_dir_all(&folder);
    fs::create_dir_all(&folder).unwrap();
    folder
}
