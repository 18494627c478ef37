//! `warpkit bandwidth`, run as a user runs it. Its verdicts on faulty devices are tested beside its code.

mod common;

use common::{assert_refused, folder, stdout_of, warpkit};
use serde_json::Value;
use std::fs;

fn json(arguments: &str) -> Value {
    serde_json::from_str(&stdout_of(&mut warpkit(&format!(
        "bandwidth --json {arguments}"
    ))))
    .unwrap()
}

#[test]
fn each_rate_is_its_bytes_over_its_time() {
    // The size is no whole number of words, and the matrix is its first 64 x 64.
    for (device, count) in [("simulator", 15), ("cpu", 12)] {
        let report = json(&format!("--device {device} --size 20003"));
        let rates = report["rates"].as_array().unwrap();
        assert!(
            rates.len() == count && report["error"].is_null(),
            "{report}"
        );
        for rate in rates {
            let bytes = match rate["test"].as_str().unwrap().split('_').next().unwrap() {
                "copy" => 40_000.0,
                "triad" => 60_000.0,
                "matrix" | "transpose" => 2.0 * 16_384.0,
                _ => 20_000.0,
            };
            let [given, us, gb_per_s] =
                ["bytes", "us", "gb_per_s"].map(|it| rate[it].as_f64().unwrap());
            assert_eq!(given, bytes, "{rate}");
            assert!((gb_per_s * us * 1e3 / bytes - 1.0).abs() < 1e-9, "{rate}");
        }
    }
}

#[test]
fn a_survey_gives_its_regions_a_verdict_and_a_chart() {
    let chart = folder("survey").join("sweep.svg");
    let mut command =
        warpkit("bandwidth --device simulator --sweep --verify --size 13KiB --region 4KiB --svg");
    let text = stdout_of(command.arg(&chart));
    assert!(text.contains("Regions: 3 x 4 KiB = 12 KiB"), "{text}");
    assert!(
        text.ends_with("Regions measured: 3. Slow: 0.\nPatterns checked: 10.\nWrong words: 0.\n"),
        "{text}"
    );
    let chart = fs::read_to_string(chart).unwrap();
    assert_eq!(
        chart.matches("\"second\"").count(),
        3 + 1,
        "the regions and the key"
    );

    let report = json("--device cpu --verify --passes 2 --size 64KiB");
    let fields = ["claimed_bytes", "patterns_checked", "wrong_words"].map(|it| report[it].as_u64());
    assert_eq!(fields, [65_536, 20, 0].map(Some));
}

#[test]
fn mistakes_are_refused_in_one_line() {
    for (arguments, cause) in [
        ("--size 4G", "4GiB or 4GB"),
        ("--size lots", "expected a size"),
        ("--size 0", "the least is 4 KiB"),
        ("--size 17GiB", "limit of 16 GiB"),
        ("--sweep --size 1000TiB", "no room for 1000 TiB"),
        ("--sweep --size 1MiB --region 2MiB", "larger than the 1 MiB"),
        (
            "--sweep --size 64MiB --region 4KiB",
            "give a larger --region",
        ),
        ("--verify --passes 0", "1 or more"),
        ("--passes 2", "--verify"),
        ("--region 4KiB", "--sweep"),
        ("--svg chart.svg", "--sweep"),
        (
            "--sweep --svg no/such/folder.svg",
            "cannot write \"no/such/folder.svg\"",
        ),
    ] {
        assert_refused(
            &mut warpkit(&format!("bandwidth --device cpu {arguments}")),
            cause,
        );
    }
    assert_refused(
        &mut warpkit("bandwidth --device simulator --size 2MiB"),
        "no room for three",
    );
}

#[test]
#[cfg(unix)]
fn ctrl_c_ends_it_with_what_it_has() {
    use std::{
        io::{BufRead, BufReader},
        process::{Command, Stdio},
    };
    let mut command = warpkit("bandwidth --verify --size 64KiB --passes 1e15");
    let mut child = command
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let mut lines = BufReader::new(child.stdout.take().unwrap())
        .lines()
        .map(Result::unwrap);
    assert!(lines.next().unwrap().starts_with("warpkit"));
    let signal = format!("kill -INT {}", child.id());
    assert!(
        Command::new("sh")
            .args(["-c", &signal])
            .status()
            .unwrap()
            .success()
    );
    assert_eq!(lines.last().unwrap(), "Wrong words: 0.");
    let output = child.wait_with_output().unwrap();
    assert_eq!(
        (output.status.code(), &output.stderr[..]),
        (Some(130), &b"error: interrupted\n"[..])
    );
}
