//! `warpkit bench`, run as a user runs it.

use serde_json::Value;
use std::{
    io,
    process::{Command, Output},
};

fn bench(arguments: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_warpkit"));
    command.arg("bench").args(arguments.split_whitespace());
    command
}

fn stdout_of(arguments: &str) -> String {
    let Output {
        status,
        stdout,
        stderr,
    } = bench(arguments).output().unwrap();
    assert!(status.success(), "{}", String::from_utf8_lossy(&stderr));
    String::from_utf8(stdout).unwrap()
}

#[track_caller]
fn assert_refused(command: &mut Command, cause: &str) {
    let Output {
        status,
        stdout,
        stderr,
    } = command.output().unwrap();
    let message = String::from_utf8(stderr).unwrap();
    assert!(!status.success() && stdout.is_empty());
    assert!(
        message.starts_with("error: ") && message.contains(cause),
        "{message}"
    );
    assert_eq!(message.lines().count(), 1, "{message}");
}

#[test]
fn json_has_the_device_the_copy_and_the_chosen_cases() {
    let report: Value =
        serde_json::from_str(&stdout_of("--device cpu --json --only sum_u32_2^10")).unwrap();
    assert!(report["device"].as_str().unwrap().starts_with("CPU"));
    let cases = report["cases"].as_array().unwrap();
    let names: Vec<_> = cases.iter().map(|case| &case["case"]).collect();
    assert_eq!(names, ["copy_u32_2^28", "sum_u32_2^10"]);
    for case in cases {
        for field in ["us", "bytes", "gb_per_s", "share_of_copy"] {
            assert!(case[field].as_f64().unwrap() > 0.0, "{case}");
        }
    }
}

#[test]
fn the_table_has_a_row_for_each_case() {
    let table = stdout_of("--device simulator --only 2^10");
    let first_words: Vec<_> = table
        .lines()
        .filter_map(|line| line.split_whitespace().next())
        .collect();
    assert_eq!(
        first_words[..4],
        ["warpkit", "case", "sum_u32_2^10", "scan_u32_2^10"]
    );
}

#[test]
fn mistakes_are_refused_in_one_line() {
    assert_refused(
        &mut bench("--device cpu --only nothing"),
        "no case has \"nothing\"",
    );
    assert_refused(&mut bench("--device gpu"), "`cuda:N`, `cpu` or `simulator`");
    assert_refused(&mut bench("--device cuda:999"), "no CUDA device");
    assert_refused(&mut bench("--fast"), "--fast");
    assert_refused(bench("").env("WARPKIT_DEVICE", "gpu"), "WARPKIT_DEVICE");
}

#[test]
fn the_simulator_refuses_large_cases_before_it_runs_any() {
    for only in ["", "--only copy", "--only sum_u32"] {
        assert_refused(
            &mut bench(&format!("--device simulator {only}")),
            "too large for the simulator",
        );
    }
}

#[test]
fn a_closed_pipe_ends_it_quietly() {
    for format in ["", "--json"] {
        let (reader, writer) = io::pipe().unwrap();
        drop(reader);
        let mut command = bench(&format!("--device simulator --only 2^10 {format}"));
        let Output { status, stderr, .. } = command.stdout(writer).output().unwrap();
        assert!(status.success() && stderr.is_empty());
    }
}
