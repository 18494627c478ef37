//! `warpkit selftest`, run as a user runs it.

mod common;

use serde_json::Value;
use std::process::Output;

fn warpkit(arguments: &str) -> Output {
    let mut command = common::warpkit(arguments);
    command.env_remove("WARPKIT_PORTABLE").output().unwrap()
}

fn text(bytes: &[u8]) -> &str {
    str::from_utf8(bytes).unwrap()
}

/// The report, and the exit status.
fn report(arguments: &str) -> (Value, i32) {
    let output = warpkit(&format!("selftest --json {arguments}"));
    let report = serde_json::from_slice(&output.stdout);
    let report = report.unwrap_or_else(|_| panic!("{}", text(&output.stderr)));
    (report, output.status.code().unwrap())
}

/// Gives the number of cases in each check.
fn assert_passes(arguments: &str) -> Vec<usize> {
    let (report, status) = report(arguments);
    assert_eq!((&report["failures"], status), (&Value::Array(vec![]), 0));
    let checks = report["checks"].as_array().unwrap().iter();
    (checks.map(|check| check["cases"].as_object().unwrap().len())).collect()
}

fn case_count() -> usize {
    text(&warpkit("selftest --list").stdout).lines().count()
}

#[test]
fn every_case_passes_in_the_simulator() {
    let options = "--check results,graphs,memory --max-items 1500 --repeats 2 --rounds 1";
    let counts = assert_passes(&format!("--device simulator --seed 1 --jobs 1 {options}"));
    // One case waits for its length.
    assert_eq!(counts, [case_count(), case_count() - 1, case_count()]);
}

#[test]
fn sorts_of_many_tiles_can_run_out_of_memory_in_the_simulator() {
    let only = "sort_u64,sort_by_tuple,offsets_sort_u32,ranges_sort_pairs_by_i16,partition_u64";
    let options = "--check memory --max-items 20_000 --seed 1 --jobs 1";
    let arguments = format!("selftest --device simulator --only {only} {options}");
    // With clusters, one launch would sort so few keys.
    common::stdout_of(common::warpkit(&arguments).env("WARPKIT_PORTABLE", "1"));
}

#[test]
fn the_cpu_passes_the_checks_that_mean_something_there() {
    let options = "--check memory,threads,graphs --max-items 1500 --rounds 1";
    let counts = assert_passes(&format!("--device cpu --seed 1 {options}"));
    assert_eq!(counts[..2], [case_count(); 2]);
}

#[test]
#[ignore = "needs a GPU"]
fn every_case_passes_on_a_gpu() {
    assert_passes("--device cuda:0 --rounds 1 --max-items 2^16 --repeats 20");
}

#[test]
fn a_wrong_item_fails_and_its_command_repeats_it() {
    let arguments = "selftest --device simulator --check results --only planted_wrong_item";
    let first = warpkit(&format!("{arguments} --seed 6"));
    assert_eq!(first.status.code(), Some(1));
    assert_eq!(text(&first.stderr), "error: 1 of the trials failed\n");
    let lines: Vec<_> = text(&first.stdout).lines().collect();
    assert!(lines[1].starts_with("FAILED results of planted_wrong_item, seed "));
    // Short inputs pass, so it takes the right seed.
    assert!(!lines[1].contains("seed 6:") && lines[1].contains("wrong output: item "));

    let again = warpkit(lines[2].strip_prefix("  to repeat it: warpkit").unwrap());
    assert_eq!(text(&again.stdout).lines().nth(1), Some(lines[1]));
}

#[test]
fn the_command_that_repeats_a_failure_has_the_table() {
    let table = common::folder("selftest-table").join("a $table");
    let text = "version = 1\ncard = \"any\"\narchitecture = \"sm_90\"\nrules = []";
    std::fs::write(&table, text).unwrap();
    let arguments = "selftest --json --device simulator --check results --only planted_overrun";
    let output = common::warpkit(arguments)
        .env("WARPKIT_TUNING", &table)
        .output();
    let report: Value = serde_json::from_slice(&output.unwrap().stdout).unwrap();
    let repeat = report["failures"][0]["repeat"].as_str().unwrap();
    let quoted = format!("WARPKIT_TUNING='{}' warpkit ", table.display());
    assert!(repeat.contains(&quoted), "{repeat}");
    assert_eq!(report["error"], "1 of the trials failed");
}

#[test]
fn each_check_finds_its_planted_fault() {
    for (check, case, words) in [
        ("results", "overrun", "the guard at"),
        ("results", "race", "race: thread"),
        ("results", "crash", "ended with exit status: 3"),
        ("results --timeout 2", "hang", "no answer in 2 s"),
        ("graphs", "stale_graph", "replay 2"),
        ("memory", "lost_input", "the input is lost"),
        ("memory", "leak", "have leaked"),
        ("threads", "wrong_item", "thread "),
    ] {
        let only = format!("--only planted_{case},fill_struct");
        let (report, status) = report(&format!(
            "--device simulator --seed 1 --check {check} {only}"
        ));
        let failures = report["failures"].as_array().unwrap();
        assert_eq!((failures.len(), status), (1, 1), "{report}");
        assert!(
            failures[0]["cause"].as_str().unwrap().contains(words),
            "{report}"
        );
        assert_ne!(report["checks"][0]["cases"]["fill_struct"]["passed"], 0);
    }
}

#[test]
fn a_soak_goes_on_with_new_seeds() {
    let (report, _) = report("--device cpu --check graphs --only fill --seconds 1");
    assert!(report["checks"][0]["seconds"].as_f64() >= Some(1.0));
    assert_eq!(report["checks"][0]["cases"]["fill_struct"]["failed"], 0);
}

#[test]
fn what_would_test_nothing_is_refused() {
    for (arguments, words) in [
        ("--device cpu", "the CPU device is the reference"),
        ("--device cpu --check graphs --only unzip", "nothing was"),
        ("--device cuda:999", ""),
        ("--only sum,planted", "no case has \"planted\""),
        ("--rounds 0", "1 or more"),
        ("--max-items 2^29", "from 1 to 268435456"),
        ("--device simulator --max-items 2^21", "at most 2^20"),
        ("--jobs 2^63", "from 1 to 1024"),
        ("--repeats 2^63", "from 1 to 1000000000"),
    ] {
        let output = warpkit(&format!("selftest {arguments}"));
        let message = text(&output.stderr);
        assert!(
            !output.status.success() && message.contains(words),
            "{message}"
        );
        assert_eq!(message.lines().count(), 1, "{message}");
    }
}
