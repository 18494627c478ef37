//! `warpkit tune` and `WARPKIT_TUNING`, as a user meets them.

mod common;

use common::assert_refused;
use serde_json::Value;
use std::{
    fs,
    io::{BufRead, BufReader},
    path::Path,
    process::{Command, Stdio},
};
use warpkit::tune::{Algorithm, Table};

const ONE_CLASS: &str = "tune --device simulator --only transpose --item-bytes 8";
const HEAD: &str = "version = 1\ncard = \"warpkit simulator\"\narchitecture = \"sm_90\"\n";
const SCAN_RULE: &str = "rules = [{ algorithm = \"scan\", item_bytes = 4, threads = 512 }]\n";

fn warpkit(folder: &Path, arguments: &str) -> Command {
    let mut command = common::warpkit(arguments);
    command.current_dir(folder).env_remove("WARPKIT_TUNING");
    command.env_remove("WARPKIT_PORTABLE");
    command
}

#[track_caller]
fn json_of(command: &mut Command) -> Value {
    serde_json::from_str(&common::stdout_of(command.arg("--json"))).unwrap()
}

/// The simulator, unless `WARPKIT_DEVICE` names a GPU.
fn device() -> String {
    let named = std::env::var("WARPKIT_DEVICE").ok();
    named
        .filter(|it| it.starts_with("cuda"))
        .unwrap_or("simulator".into())
}

fn check(arguments: &str, portable: &str) -> u64 {
    let arguments = format!("tune --check --device {} {arguments}", device());
    let mut command = warpkit(Path::new("."), &arguments);
    let report = json_of(command.env("WARPKIT_PORTABLE", portable));
    report["checked"].as_u64().unwrap()
}

#[test]
fn no_value_of_any_knob_changes_a_result() {
    for algorithm in Algorithm::all() {
        // One block or cluster would sort so few keys on Hopper.
        let (item_bytes, portable) = match algorithm.name() {
            "sort" => (4, "1"),
            "sort_pairs" => (8, "1"),
            "runs" => (8, "0"),
            _ => (4, "0"),
        };
        let name = algorithm.name();
        let calls = check(
            &format!("--only {name} --item-bytes {item_bytes} --up-to 160KiB"),
            portable,
        );
        assert!(
            algorithm
                .knobs()
                .iter()
                .all(|it| calls >= it.values().len() as u64)
        );
    }
}

#[test]
fn the_narrowest_and_widest_items_fit_the_least_shared_memory() {
    assert!(check("--item-bytes 1,64 --up-to 72KiB", "1") > 0);
}

#[test]
fn it_writes_a_table_for_the_card_that_the_library_loads() {
    let folder = common::folder("tune-new");
    let report = json_of(&mut warpkit(&folder, ONE_CLASS));
    assert!(report["candidates"].as_u64().unwrap() >= 12);
    let table = Table::load(folder.join("warpkit-tuning.toml")).unwrap();
    assert!(table.to_string().contains("card = \"warpkit simulator\""));
    for change in report["changes"].as_array().unwrap() {
        let knobs = table.get("transpose", 8, 1000).into_iter();
        assert_eq!(change["knobs"], Value::from_iter(knobs));
    }
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
    let mut bench = warpkit(&folder, "bench --device simulator --only sum_u32_2^10");
    json_of(bench.env("WARPKIT_TUNING", "warpkit-tuning.toml"));
}

#[test]
fn a_narrow_run_keeps_the_other_rules_of_its_file() {
    let folder = common::folder("tune-merged");
    let other = "{ algorithm = \"transpose\", item_bytes = 8, threads = 512, tile_bytes = 32768 }";
    let rules = SCAN_RULE.replace("}]", &format!("}}, {other}]"));
    fs::write(folder.join("old.toml"), format!("{HEAD}{rules}")).unwrap();
    json_of(warpkit(&folder, ONE_CLASS).args(["--output", "old.toml"]));
    let table = Table::load(folder.join("old.toml")).unwrap();
    assert_eq!(table.get("scan", 4, 1000), [("threads", 512)]);
    assert_eq!(
        table.get("transpose", 8, 1 << 20),
        [("threads", 512), ("tile_bytes", 32768)]
    );
}

#[test]
fn a_rule_reaches_the_kernel() {
    let folder = common::folder("tune-kernel");
    fs::write(folder.join("scan.toml"), format!("{HEAD}{SCAN_RULE}")).unwrap();
    let has_large_blocks = |table: &str| {
        let saved = common::folder("tune-kernel/ptx");
        let mut bench = warpkit(&folder, "bench --device simulator --only scan_u32_2^10");
        json_of(
            bench
                .env("WARPKIT_TUNING", table)
                .env("WARPKIT_SAVE_PTX", &saved),
        );
        let text = |file: std::io::Result<fs::DirEntry>| fs::read_to_string(file.unwrap().path());
        (fs::read_dir(saved).unwrap()).any(|it| text(it).unwrap().contains(".maxntid 512"))
    };
    assert!(has_large_blocks("scan.toml") && !has_large_blocks(""));
}

#[test]
fn a_bad_file_is_named_and_never_overwritten() {
    let folder = common::folder("tune-bad");
    let whole = format!("{HEAD}{SCAN_RULE}");
    for (text, cause) in [
        (whole[..whole.len() - 3].into(), "cut short"),
        (whole.replace("sm_90", "sm_80"), "another card"),
        (whole.replace("version = 1", "version = 2"), "version 2"),
        (
            whole.replace("card", "\"\\u001b[2J\""),
            "unknown field ` [2J`",
        ),
        (whole.replace("512", "2048"), "threads of scan is 2048"),
    ] {
        fs::write(folder.join("bad.toml"), &text).unwrap();
        let mut tune = warpkit(&folder, ONE_CLASS);
        let mut bench = warpkit(&folder, "bench --device simulator --only 2^10");
        for command in [
            tune.args(["-o", "bad.toml"]),
            bench.env("WARPKIT_TUNING", "bad.toml"),
        ] {
            assert_refused(command, "bad.toml");
            assert_refused(command, cause);
        }
        assert_eq!(fs::read_to_string(folder.join("bad.toml")).unwrap(), text);
    }
    for card in ["any", "NVIDIA H100 80GB HBM3"] {
        let text = whole.replace("warpkit simulator", card);
        fs::write(folder.join("warpkit-tuning.toml"), text).unwrap();
        assert_refused(&mut warpkit(&folder, ONE_CLASS), "it is for a GPU");
    }
    let mut bench = warpkit(&folder, "bench --device cpu");
    assert_refused(bench.env("WARPKIT_TUNING", "missing.toml"), "missing.toml");
}

#[test]
fn mistakes_are_refused_before_the_search() {
    let folder = common::folder("tune-mistakes");
    for (arguments, cause) in [
        ("--device cpu", "the CPU device has no policies"),
        ("--device simulator --only scam", "scam"),
        (
            "--device simulator --only sets --item-bytes 3",
            "items of 3 bytes",
        ),
        ("--device simulator --up-to 100", "at least 16"),
        ("--device simulator --up-to 1GiB", "at most 4"),
        ("--device simulator --jobs 0", "--jobs"),
        (
            "--device simulator --output nowhere/table.toml",
            "cannot write",
        ),
    ] {
        assert_refused(&mut warpkit(&folder, &format!("tune {arguments}")), cause);
    }
    let mut portable = warpkit(&folder, ONE_CLASS);
    assert_refused(
        portable.env("WARPKIT_PORTABLE", "1"),
        "unset WARPKIT_PORTABLE",
    );
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 0);
}

#[test]
#[cfg(unix)]
fn ctrl_c_leaves_a_whole_table() {
    let folder = common::folder("tune-interrupted");
    fs::write(folder.join("old.toml"), format!("{HEAD}{SCAN_RULE}")).unwrap();
    let mut command = warpkit(&folder, "tune --device simulator --output old.toml");
    let mut child = command
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines();
    assert!(lines.next().unwrap().unwrap().starts_with("Tuning"));
    let kill = format!("kill -INT {}", child.id());
    Command::new("sh").args(["-c", &kill]).status().unwrap();
    assert_eq!(child.wait().unwrap().code(), Some(130));
    let table = Table::load(folder.join("old.toml")).unwrap();
    assert_eq!(table.get("scan", 4, 1 << 20), [("threads", 512)]);
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
}
