//! What all subcommands have in common: exit statuses, the head of their JSON, and `--only`.

mod common;

use common::{assert_refused, folder, stdout_of, warpkit};
use serde_json::Value;
use std::{io, process::Output};

/// A short run of each subcommand that uses a device.
const RUNS: [&str; 8] = [
    "info",
    "bandwidth --verify --size 8KiB",
    "bench --only sum_u32_2^10",
    "pi darts 10",
    "pi digits --at 1",
    "selftest --check results --only fill --rounds 1",
    "tune --only transpose --item-bytes 8 --compile-only",
    "tune --check --only transpose --item-bytes 8 --up-to 16KiB",
];

fn in_the_simulator(arguments: &str) -> std::process::Command {
    let mut command = warpkit(&format!("{arguments} --device simulator"));
    command.env_remove("WARPKIT_PORTABLE");
    command
}

#[test]
fn each_report_names_its_release_and_its_device() {
    let folder = folder("conventions-json");
    for run in RUNS {
        let text = stdout_of(in_the_simulator(run).arg("--json").current_dir(&folder));
        let report: Value = text.parse().unwrap();
        let head = ["version", "device", "device_kind"].map(|it| report[it].as_str());
        let expected = [env!("CARGO_PKG_VERSION"), "warpkit simulator", "simulator"];
        assert_eq!(head, expected.map(Some), "{run}");
        assert_eq!(report.get("error"), Some(&Value::Null), "{run}");
    }
}

#[test]
fn a_closed_pipe_ends_a_run_quietly_and_is_no_success() {
    let folder = folder("conventions-pipe");
    for run in RUNS {
        // Compiling alone prints no text.
        let formats = &["--json", ""][..if run.ends_with("compile-only") { 1 } else { 2 }];
        for format in formats {
            let (reader, writer) = io::pipe().unwrap();
            drop(reader);
            let mut command = in_the_simulator(&format!("{run} {format}"));
            command.current_dir(&folder).stdout(writer);
            let Output { status, stderr, .. } = command.output().unwrap();
            assert_eq!((status.code(), &*stderr), (Some(141), &[][..]), "{run}");
        }
    }
}

#[test]
fn a_closed_standard_error_changes_no_status() {
    for (run, status) in [
        ("pi digits --at 1 --threads-per-block 32", 0),
        ("pi darts 0", 2),
    ] {
        let (reader, writer) = io::pipe().unwrap();
        drop(reader);
        let output = in_the_simulator(run).stderr(writer).output().unwrap();
        assert_eq!(output.status.code(), Some(status), "{run}");
    }
}

#[test]
fn a_mistake_in_the_arguments_can_be_told_from_a_failure() {
    for (arguments, cause, status) in [
        ("bandwidth --device cpu --size 17GiB", "limit", 2),
        ("bench --device cpu --only sum,nothing", "\"nothing\"", 2),
        ("bench --only sum,", "a part of a name", 2),
        ("cache replay - --blocks 2^31", "from 1 to", 2),
        (
            "pi digits --device cpu --at 1 --threads-per-block",
            "no blocks",
            2,
        ),
        ("selftest --list --only sort,", "a part of a name", 2),
        ("selftest --only nothing", "\"nothing\"", 2),
        ("tune --device simulator --up-to 1KiB", "at least", 2),
        ("tune --device simulator --item-bytes 3", "3 bytes", 2),
        ("bandwidth --device cuda:999", "no CUDA device", 1),
        ("profile ./no-such-program", "cannot run", 127),
    ] {
        assert_eq!(
            assert_refused(&mut warpkit(arguments), cause),
            status,
            "{arguments}"
        );
    }
}
