//! `warpkit info`, on this machine and with a mock of the driver.
#![cfg(target_os = "linux")]

mod common;

use common::{assert_refused, folder, warpkit};
use serde_json::{Value, json};
use std::{env, path::PathBuf, process::Command, sync::LazyLock};

/// A folder with both of the driver's libraries, for a machine with one GTX 970.
static MOCK: LazyLock<PathBuf> = LazyLock::new(|| {
    let folder = folder("mock-driver");
    let built = Command::new(env::var_os("RUSTC").unwrap_or("rustc".into()))
        .args([
            "--edition=2024",
            "--crate-type=cdylib",
            "tests/mock/driver.rs",
            "-o",
        ])
        .arg(folder.join("libcuda.so"))
        .status();
    assert!(built.unwrap().success());
    for name in ["libcuda.so.1", "libnvidia-ml.so.1"] {
        std::os::unix::fs::symlink("libcuda.so", folder.join(name)).unwrap();
    }
    folder
});

fn info(arguments: &str) -> Command {
    warpkit(&format!("info {arguments}"))
}

/// The mock's `cuInit` returns `status`.
fn with_mock(arguments: &str, status: u32) -> Command {
    let mut command = info(arguments);
    command
        .env("LD_LIBRARY_PATH", &*MOCK)
        .env_remove("WARPKIT_DEVICE");
    command.env("MOCK_INIT_STATUS", status.to_string());
    command
}

fn run(mut command: Command) -> (bool, String, String) {
    let (output, text) = (command.output().unwrap(), |it| {
        String::from_utf8(it).unwrap()
    });
    (
        output.status.success(),
        text(output.stdout),
        text(output.stderr),
    )
}

fn json_of(command: Command) -> Value {
    serde_json::from_str(&run(command).1).unwrap()
}

#[test]
fn this_machine_has_gpus_or_a_reason() {
    let report = json_of(info("--json --device cpu"));
    assert_eq!(
        (&report["device_kind"], &report["gpu"]),
        (&json!("cpu"), &Value::Null)
    );
    assert_eq!(report["no_gpu"].is_string(), report["gpus"] == json!([]));
}

#[test]
fn a_gpu_that_is_too_old_is_described_and_named() {
    let (succeeded, text, error) = run(with_mock("", 0));
    assert!(!succeeded);
    assert_eq!(
        error,
        "error: GeForce GTX 970 (sm_52) is too old: warpkit needs sm_75 or later\n"
    );
    for words in [
        "cuda:0: GeForce GTX 970",
        "5.2 (sm_52)",
        "2048 threads, 32 blocks, 65536 registers, 96 KiB of shared memory",
        "224.3 GB/s",
        "300 MiB",
        "550.54.14, for CUDA 12.4",
    ] {
        assert!(text.contains(words), "{text}");
    }
    let report = json_of(with_mock("--json", 0));
    assert_eq!(report["gpu"]["used_by_others_bytes"], 300 << 20);
    assert_eq!(
        report["gpu"]["architecture"]["compute_capability"],
        json!([5, 2])
    );
    assert!(report["error"].as_str().unwrap().contains("too old"));

    let (succeeded, text, _) = run(with_mock("--device cpu", 0));
    assert!(
        succeeded && text.contains("cuda:0: GeForce GTX 970"),
        "{text}"
    );
    assert_refused(&mut with_mock("--device cuda:1", 0), "asked for cuda:1");
}

#[test]
fn with_no_gpu_it_says_why() {
    const NO_DEVICE: u32 = 100;
    const DRIVER_MISMATCH: u32 = 803;
    let (succeeded, text, _) = run(with_mock("", NO_DEVICE));
    assert!(succeeded && text.starts_with("cpu: "), "{text}");
    assert!(
        text.contains("the driver finds no GPU") && text.contains("550.54.14"),
        "{text}"
    );
    assert_refused(
        &mut with_mock("--device cuda:0", NO_DEVICE),
        "the driver finds no GPU",
    );
    assert_refused(&mut with_mock("", DRIVER_MISMATCH), "cuInit failed");
}

#[test]
#[ignore = "needs a GPU"]
fn a_real_gpu_agrees_with_nvidia_smi() {
    let report = json_of(info("--json"));
    let gpu = &report["gpu"];
    let mut smi = Command::new("nvidia-smi");
    smi.args([
        "--format=csv,noheader",
        "--query-gpu=name,driver_version",
        "-i",
    ]);
    smi.arg(gpu["pci_address"].as_str().unwrap());
    let [name, version] = ["device", "driver_version"].map(|it| report[it].as_str().unwrap());
    assert_eq!(run(smi).1.trim(), format!("{name}, {version}"));
    assert!(gpu["used_by_others_bytes"].as_u64().unwrap() < gpu["memory_bytes"].as_u64().unwrap());
}
