//! `warpkit profile`, run as a user runs it. The program that it profiles is this one.
#![cfg(unix)]

mod common;

use common::{assert_refused, folder, warpkit};
use serde_json::Value;
use std::{
    env, fs,
    io::{BufRead, BufReader, Write},
    path::Path,
    process::{self, Command, Output, Stdio},
    thread,
};
use warpkit::{prelude::*, profile::Report};

const ENDING: &str = "SUBJECT_ENDING";

#[kernel]
fn count_up(counts: &mut [u32]) {
    counts[grid::thread_index()] += 1;
}

fn launch(device: &Device, times: u32) {
    let mut counts = device.stream().unwrap().device().zeros(64).unwrap();
    (0..times).for_each(|_| {
        count_up(&mut counts)
            .blocks(2)
            .threads(32)
            .launch()
            .unwrap()
    });
    assert_eq!(counts.to_vec().unwrap(), [times; 64]);
}

/// Launches 6 kernels on two threads, and ends as it is told to.
#[test]
fn subject() {
    unsafe extern "C" {
        fn fork() -> i32;
        fn wait(status: *mut i32) -> i32;
        safe fn _exit(status: i32) -> !;
    }
    let device = Device::auto().unwrap();
    thread::scope(|scope| (0..2).for_each(|_| _ = scope.spawn(|| launch(&device, 3))));
    println!("the subject's output");
    match env::var(ENDING).as_deref() {
        Ok("exit") => process::exit(7),
        Ok("panic") => panic!("the subject's panic"),
        Ok("abort") => process::abort(),
        Ok("child") => assert!(alone("exit").status().unwrap().code() == Some(7)),
        Ok("serve") => loop {
            thread::park()
        },
        Ok("many") => launch(&device, 500),
        // As Python's `multiprocessing` does.
        // SAFETY: the only other thread is waiting for this one, and holds no lock.
        Ok("fork") => unsafe {
            if fork() == 0 {
                launch(&device, 10);
                _exit(0);
            }
            wait(&mut 0);
            launch(&device, 1);
        },
        _ => {}
    }
}

const ONLY_SUBJECT: [&str; 3] = ["--exact", "subject", "--nocapture"];

fn alone(ending: &str) -> Command {
    let mut command = Command::new(env::current_exe().unwrap());
    command.args(ONLY_SUBJECT).env(ENDING, ending);
    command
}

fn profile(options: &[&str]) -> Command {
    let mut command = warpkit("profile");
    command.args(options);
    command
}

fn profile_subject(options: &[&str], ending: &str) -> (Option<i32>, String, String) {
    let mut command = profile(options);
    command.arg("--").arg(env::current_exe().unwrap());
    ended(
        command
            .args(ONLY_SUBJECT)
            .env(ENDING, ending)
            .output()
            .unwrap(),
    )
}

fn ended(output: Output) -> (Option<i32>, String, String) {
    let text = |bytes| String::from_utf8(bytes).unwrap();
    (
        output.status.code(),
        text(output.stdout),
        text(output.stderr),
    )
}

#[test]
fn the_report_follows_on_standard_error() {
    let (status, out, report) = profile_subject(&[], "return");
    assert_eq!(status, Some(0));
    assert!(out.contains("the subject's output") && !out.contains("count_up"));
    for words in [
        "profile.rs:",
        "6 launches",
        "Speed of light",
        "Launch statistics",
        "Occupancy",
        "Advice: ",
    ] {
        assert!(report.contains(words), "{report}");
    }
    let (_, _, summary) = profile_subject(&["--summary", "--only", "count"], "return");
    assert_eq!(summary.lines().count(), 3, "{summary}");
    let (_, _, all) = profile_subject(&["--only", "sort,merge"], "return");
    let note = "warpkit: no kernel matches \"sort,merge\", so all are reported\n";
    assert!(all.starts_with(note) && all.contains("6 launches"), "{all}");
}

#[test]
fn every_ending_keeps_its_status_and_its_launches() {
    for (ending, expected_status, launches) in [
        ("return", 0, 6),
        ("exit", 7, 6),
        ("panic", 101, 6),
        ("abort", 134, 6),
        ("child", 0, 12),
        ("fork", 0, 17),
    ] {
        // A forked process cannot use its parent's GPU.
        let options = ["--json", "--device", "simulator"];
        let (status, json, rest) =
            profile_subject(&options[..if ending == "fork" { 3 } else { 1 }], ending);
        let report: Value = serde_json::from_str(&json).unwrap();
        assert_eq!(status, Some(expected_status), "{ending}: {rest}");
        assert_eq!(report["exit_status"], expected_status);
        assert!(rest.contains("the subject's output"));
        let [kernel] = &report["kernels"].as_array().unwrap()[..] else {
            panic!("{ending}: {report}");
        };
        assert_eq!(kernel["launches"], launches, "{ending}");
        assert_eq!(kernel["speed_of_light"]["modelled_bytes"], 512);
        assert_eq!(kernel["launch_statistics"]["blocks"], 2);
        assert!(kernel["occupancy"]["block_limits"]["warps"].is_u64());
        assert!(ending != "fork" || kernel["device"] == "simulator");
    }
}

#[test]
fn a_server_that_is_told_to_end_gets_its_report() {
    let (folder, mut command) = (folder("profile-signals"), profile(&["--summary", "--"]));
    command.arg(env::current_exe().unwrap()).args(ONLY_SUBJECT);
    command.env(ENDING, "serve").env("TMPDIR", &folder);
    command.stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().unwrap();
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines();
    assert!(lines.any(|line| line.unwrap().contains("the subject's output")));
    // The program gets neither Ctrl-C, as if it had chosen to go on.
    let signals = format!(
        "kill -INT {0}; sleep 0.4; kill -INT {0}; kill -TERM {0}",
        child.id()
    );
    Command::new("sh").args(["-c", &signals]).status().unwrap();
    let (status, _, report) = ended(child.wait_with_output().unwrap());
    assert!(
        status == Some(143) && report.contains("count_up"),
        "{report}"
    );
    assert_eq!(fs::read_dir(folder).unwrap().count(), 0);
}

#[test]
fn a_program_with_no_kernel_keeps_its_input_and_leaves_nothing_behind() {
    let folder = folder("profile-temporary");
    let mut command = profile(&["sh", "-c", "cat; exit 3"]);
    command.env("TMPDIR", &folder).stdin(Stdio::piped());
    let mut child = command
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    child.stdin.take().unwrap().write_all(b"typed").unwrap();
    let (status, out, note) = ended(child.wait_with_output().unwrap());
    assert_eq!((status, &*out), (Some(3), "typed"));
    assert!(note.starts_with("warpkit: \"sh\" ran no kernel."), "{note}");
    assert_eq!(fs::read_dir(folder).unwrap().count(), 0);
}

#[test]
fn a_file_gets_the_report_and_a_mistake_costs_nothing() {
    let folder = folder("profile-output");
    let [file, nowhere] = ["report", "no/report"].map(|it| folder.join(it).display().to_string());
    fs::write(&file, "earlier").unwrap();
    for (options, cause) in [
        (
            &["-o", &file, "./no-such-program"][..],
            "cannot run \"./no-such-program\"",
        ),
        (&["-o", &nowhere, "echo", "ran"], "cannot write"),
        (&[], "<PROGRAM>"),
    ] {
        assert_refused(&mut profile(options), cause);
    }
    assert!(
        profile(&["-o", &file, "true"])
            .output()
            .unwrap()
            .status
            .success()
    );
    assert_eq!(fs::read_to_string(&file).unwrap(), "earlier");
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
    let (_, out, rest) = profile_subject(&["--json", "--output", &file], "return");
    assert!(out.contains("the subject's output") && rest.is_empty());
    let report: Value = serde_json::from_slice(&fs::read(file).unwrap()).unwrap();
    assert_eq!(report["kernels"][0]["name"], "count_up");
}

#[test]
fn a_process_keeps_one_small_file_and_damage_is_named() {
    let folder = folder("profile-variable");
    let run = |folder: &Path| {
        ended(
            alone("many")
                .env("WARPKIT_PROFILE", folder)
                .output()
                .unwrap(),
        )
    };
    let (status, _, warning) = run(&folder.join("missing"));
    assert_eq!((status, warning.lines().count()), (Some(0), 1));
    assert!(
        warning.contains("must be a folder that can be written"),
        "{warning}"
    );

    assert_eq!(run(&folder).0, Some(0));
    let file = fs::read_dir(&folder)
        .unwrap()
        .next()
        .unwrap()
        .unwrap()
        .path();
    let text = fs::read_to_string(&file).unwrap();
    assert!(text.len() < 1000, "{text}");
    let read_as = |text: String| {
        fs::write(&file, text).unwrap();
        Report::read(&folder).map_err(|error| error.to_string())
    };
    let report = read_as(format!("{text}   1   2")).unwrap();
    assert_eq!(report.kernels[0].launches, 506);
    assert_eq!(
        read_as(format!("\u{feff}{text}").replace('\n', "\r\n")),
        Ok(report)
    );
    let message = read_as(text.replace("format 1", "format 2")).unwrap_err();
    assert!(message.contains("another release"), "{message}");
    let message = read_as(text.replace("506", "5x6")).unwrap_err();
    assert!(message.contains("line 2 is damaged"), "{message}");
}
