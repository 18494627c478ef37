//! Compiling a program against the library that this test was built with.

use std::{env, fs, path::PathBuf, process::Command};

pub fn rustc() -> Command {
    let this = env::current_exe().unwrap();
    let dependencies = this.parent().unwrap();
    let is_library = |path: &PathBuf| {
        let name = path.file_name().unwrap().to_string_lossy();
        name.starts_with("libwarpkit-") && name.ends_with(".rlib")
    };
    // Cargo has just brought one up to date, so the newest is.
    let built = fs::read_dir(dependencies)
        .unwrap()
        .map(|it| it.unwrap().path());
    let library = built
        .filter(is_library)
        .max_by_key(|it| it.metadata().unwrap().modified().unwrap());
    let mut command = Command::new(env::var_os("RUSTC").unwrap_or("rustc".into()));
    command
        .arg("--edition=2024")
        .arg(format!("-Ldependency={}", dependencies.display()))
        .arg(format!("--extern=warpkit={}", library.unwrap().display()));
    command
}
