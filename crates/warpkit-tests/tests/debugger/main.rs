//! The embedded pretty-printers, in a real gdb. Without one, this fails.
#![cfg(target_os = "linux")]

#[path = "../common/mod.rs"]
mod common;
#[path = "../common/rustc.rs"]
mod rustc;

use std::{
    path::{Path, PathBuf},
    process::Command,
};
use warpkit::DeviceKind;

/// gdb's commands. Each `print` comes with the type and the items that it must show.
#[rustfmt::skip]
const SESSION: &[(&str, &str, &str)] = &[
    ("break debuggee::pause", "", ""),
    ("run", "", ""),
    ("up", "", ""),
    ("print long", "[u32; 1000]", "{[0] = 0, [1] = 1, [2] = 2, [3] = 3, [996] = 996, [997] = 997, [998] = 998, [999] = 999}"),
    ("print empty", "[f32; 0]", ""),
    ("print nested", "[debuggee::Point; 1]", "{[0] = debuggee::Point {x: -1, y: [2, 3]}}"),
    ("print held.1", "[[f64; 2]; 1]", "{[0] = [1.5, 1.5]}"),
    ("print total", "f32", "2.5"),
    ("print best", "debuggee::Best", "debuggee::Best {seen: 3, at: Some((-18446744073709551616, [0.5, 2])), side: debuggee::Side::Right, other: None}"),
    ("print first", "[u32; 5]", "{[0] = 10, [1] = 11, [2] = 12, [3] = 13, [4] = 14}"),
    ("print second", "[u32; 2]", "{[0] = 12, [1] = 13}"),
    ("continue", "", ""),
    ("up", "", ""),
    ("print total", "f32", "-1"),
    ("print tail", "[u32; 2]", "{[0] = 5, [1] = 6}"),
    ("print long", "[u32; 1000]", "{[0] = 0, [1] = 1, [2] = 2, [3] = 3, [996] = 996, [997] = 997, [998] = 5, [999] = 6}"),
];

fn run(command: &mut Command) -> String {
    let name = command.get_program().to_owned();
    let output =
        (command.output()).unwrap_or_else(|error| panic!("this test needs {name:?}: {error}"));
    let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert!(output.status.success(), "{text}");
    text
}

/// Builds the debuggee with full debug information, which the library itself does not need.
fn debuggee() -> PathBuf {
    let program = Path::new(env!("CARGO_TARGET_TMPDIR")).join("debuggee");
    run(rustc::rustc()
        .args(["-g", "tests/debugger/debuggee.rs", "-o"])
        .arg(&program));
    program
}

/// What each `print` among `commands` shows.
fn printed<'a>(
    program: &Path,
    kind: DeviceKind,
    commands: impl IntoIterator<Item = &'a str>,
) -> Vec<String> {
    let text = run(Command::new("gdb")
        .args(["--batch", "--nx", "-iex"])
        .arg(format!("add-auto-load-safe-path {}", program.display()))
        .args(commands.into_iter().flat_map(|it| ["-ex", it]))
        .arg(program)
        .env("WARPKIT_DEVICE", kind.to_string()));
    assert!(!text.contains("Python Exception"), "{text}");
    let values = text
        .lines()
        .filter_map(|line| line.strip_prefix('$')?.split_once(" = "));
    values.map(|(_, shown)| shown.into()).collect()
}

#[track_caller]
fn assert_only_an_address(shown: &str, start: &str) {
    let address = shown
        .strip_prefix(start)
        .and_then(|it| it.strip_prefix(" at 0x"));
    assert!(
        address.is_some_and(|it| u64::from_str_radix(it, 16).is_ok()),
        "{shown}"
    );
}

#[test]
fn gdb_shows_device_memory() {
    let program = debuggee();
    for kind in common::kinds() {
        let shown = printed(&program, kind, SESSION.iter().map(|it| it.0));
        let expected = Vec::from_iter(SESSION.iter().filter(|it| it.0.starts_with("print")));
        assert_eq!(shown.len(), expected.len(), "{shown:#?}");
        for (shown, (_, ty, items)) in shown.iter().zip(expected) {
            match (kind, *items) {
                (DeviceKind::Cuda(_), _) => {
                    assert_only_an_address(shown, &format!("{ty} on {kind}"))
                }
                (_, "") => assert_eq!(*shown, format!("{ty} on {kind}")),
                _ => assert_eq!(*shown, format!("{ty} on {kind} = {items}")),
            }
        }
    }

    // A slice that claims to be on a GPU, at an address that the host cannot read.
    let disguise = [
        "set var first.span.region.device = elsewhere",
        "set var first.span.region.address = 16",
    ];
    let commands = SESSION[..3]
        .iter()
        .map(|it| it.0)
        .chain(disguise)
        .chain(["print first"]);
    assert_eq!(
        printed(&program, DeviceKind::Cpu, commands),
        ["[u32; 5] on cuda:3 at 0x10"]
    );
}
