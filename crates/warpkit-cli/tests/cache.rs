//! `warpkit cache replay`, run as a user runs it.

use serde_json::{Value, json};
use std::{
    io::Write,
    process::{Command, Stdio},
};

const TRACE: &str = r#"{"timestamp": 0, "input_length": 1500, "output_length": 9, "hash_ids": [0, 1, 2]}
{"hash_ids": [0, 4294967297]}
{"hash_ids": []}
{"hash_ids": [0, 1, 2, 4]}
"#;

/// Its output, or its one line of error.
fn replay(arguments: &str, trace: &str) -> Result<String, String> {
    let mut command = Command::new(env!("CARGO_BIN_EXE_warpkit"));
    command
        .args(["cache", "replay"])
        .args(arguments.split_whitespace());
    let piped = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    let mut child = piped.spawn().unwrap();
    // It may refuse its arguments before it reads.
    _ = child.stdin.take().unwrap().write_all(trace.as_bytes());
    let output = child.wait_with_output().unwrap();
    let [out, error] = [output.stdout, output.stderr].map(|it| String::from_utf8(it).unwrap());
    assert_eq!(
        error.lines().count(),
        usize::from(!output.status.success()),
        "{error}"
    );
    output.status.success().then_some(out).ok_or(error)
}

#[test]
fn each_capacity_gets_its_counts() {
    let out = replay("- --blocks 1,3,1e9 --policy lru --json", TRACE).unwrap();
    let report: Value = out.parse().unwrap();
    let expected = [(1, 2), (3, 3), (1_000_000_000, 4)].map(|(capacity, hits)| {
        json!({"capacity": capacity, "policy": "lru", "requests": 4, "blocks": 9, "hit_blocks": hits})
    });
    assert_eq!(report["replays"], json!(expected));

    let table = replay("- --blocks 3 --blocks 10", TRACE).unwrap();
    let last = table.lines().nth(2).unwrap().split_whitespace();
    assert!(last.eq(["10", "4", "9", "4", "44.4%"]), "{table}");
}

#[test]
fn a_file_as_windows_saves_it_gives_the_same() {
    let saved = format!("\u{feff}{}", TRACE.replace('\n', " \r\n\r\n").trim_end());
    assert_eq!(
        replay("- --blocks 9", &saved).unwrap(),
        replay("- --blocks 9", TRACE).unwrap()
    );
}

#[test]
fn a_malformed_line_is_named_by_its_number() {
    for (line, cause) in [
        (r#"{"hash_ids": [1, 2"#, "EOF"),
        (r#"{"ids": [1]}"#, "missing field `hash_ids`"),
        (r#"{"hash_ids": [1.5]}"#, "expected u64 at column 17"),
        ("[[1]]", "expected a JSON object"),
    ] {
        let error = replay("- --blocks 9", &format!("{TRACE}\n{line}\n")).unwrap_err();
        assert!(
            error.contains("line 6: ") && error.contains(cause),
            "{error}"
        );
    }
}

#[test]
fn an_empty_trace_is_refused() {
    assert!(
        replay("- --blocks 9", "\n")
            .unwrap_err()
            .contains("no requests")
    );
}

#[test]
fn bad_arguments_are_refused() {
    for (arguments, cause) in [
        ("- --blocks 0", "from 1 to"),
        ("- --blocks 10,000", "commas separate"),
        ("- --blocks many", "whole number"),
        ("- --blocks 5 --policy fifo", "fifo"),
        #[cfg(unix)]
        (
            "/dev/zero --blocks 5",
            "line 1: it is over the limit of 64 MiB",
        ),
        ("no_such_trace --blocks 5", "no_such_trace"),
    ] {
        let error = replay(arguments, TRACE).unwrap_err();
        assert!(error.contains(cause), "{error}");
    }
}
