//! Builds the C programs against the shared library, and runs them.

use std::{env, fs, path::Path, process::Command};

const STRICT: &[&str] = &["-std=c99", "-pedantic", "-Wall", "-Wextra", "-Werror"];

fn output_of(command: &mut Command) -> String {
    let output = command
        .output()
        .unwrap_or_else(|error| panic!("{command:?}: {error}"));
    let errors = String::from_utf8_lossy(&output.stderr);
    assert!(
        output.status.success(),
        "{command:?}: {}\n{errors}",
        output.status
    );
    String::from_utf8(output.stdout).unwrap()
}

fn run(compiler: &str, flags: &[&str], source: &str) -> String {
    // cargo puts the library beside this test.
    let test = env::current_exe().unwrap();
    let folder = test.parent().unwrap();
    let name = Path::new(source).file_stem().unwrap().display();
    let program = test.with_extension(format!("{name}-{compiler}"));
    let mut build = Command::new(compiler);
    build.args(flags).args([source, "-Iinclude", "-lwarpkit_c"]);
    output_of(build.arg("-L").arg(folder).arg("-o").arg(&program));
    output_of(Command::new(program).env("LD_LIBRARY_PATH", folder))
}

#[test]
fn the_header_is_current_and_also_cpp() {
    output_of(Command::new("../../scripts/c_header.sh").arg("--check"));
    let as_cpp = ["-xc++", "-fsyntax-only", "include/warpkit.h"];
    output_of(Command::new("c++").args(&STRICT[1..]).args(as_cpp));
}

#[test]
fn the_example_runs() {
    let printed = run("cc", STRICT, "examples/cpu.c");
    assert_eq!(printed, "best: 1 2, 0 2\nrange: 0.1 to 0.7\n");
}

#[test]
fn the_library_names_its_release() {
    let file = Path::new(env!("CARGO_TARGET_TMPDIR")).join("version.c");
    let main = "int main(void) { return puts(warpkit_version()) < 0; }";
    fs::write(
        &file,
        format!("#include <stdio.h>\n#include <warpkit.h>\n{main}\n"),
    )
    .unwrap();
    let printed = run("cc", STRICT, file.to_str().unwrap());
    assert_eq!(printed.trim(), env!("CARGO_PKG_VERSION"));
}

#[test]
#[cfg(target_os = "linux")]
fn a_program_that_is_linked_by_path_records_only_the_name() {
    let library = env::current_exe()
        .unwrap()
        .with_file_name("libwarpkit_c.so");
    let dynamic = output_of(Command::new("readelf").arg("--dynamic").arg(library));
    let name = dynamic.lines().find(|line| line.contains("(SONAME)"));
    assert!(name.unwrap().ends_with("[libwarpkit_c.so]"), "{dynamic}");
}

#[test]
fn the_manuals_snippet_compiles() {
    let page = include_str!("../../../docs/c.md");
    let snippet = page.split("```").find_map(|it| it.strip_prefix("c\n"));
    let file = Path::new(env!("CARGO_TARGET_TMPDIR")).join("manual.c");
    fs::write(&file, snippet.unwrap()).unwrap();
    let flags = ["-fsyntax-only", "-Iinclude"];
    output_of(Command::new("cc").args(STRICT).args(flags).arg(&file));
    let as_cpp = ["-xc++", "-std=c++20"];
    output_of(Command::new("c++").args(as_cpp).args(flags).arg(file));
}

#[test]
fn results_match_a_reference() {
    run("cc", STRICT, "tests/results.c");
}

#[test]
fn bad_arguments_are_refused() {
    run("cc", STRICT, "tests/refusals.c");
}

#[test]
#[ignore = "needs a GPU"]
fn results_match_on_the_callers_streams_and_in_their_graphs() {
    run("nvcc", &["-DON_GPU"], "tests/results.c");
}

#[test]
#[ignore = "needs a GPU"]
fn the_graph_example_runs() {
    assert_eq!(
        run("nvcc", &[], "examples/graph.c"),
        "tokens: 1000 2000 3000\n"
    );
}
