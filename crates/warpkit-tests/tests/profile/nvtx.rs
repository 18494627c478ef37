//! NVTX ranges, as a tool that joins the process sees them.

use crate::{add, turn};
use std::{env, ffi::OsStr, path::Path, process::Command};
use warpkit::{prelude::*, profile::NvtxRange};

/// The next test runs this one in a process of its own, with a tool.
#[test]
fn ranges_change_no_result() {
    let _turn = turn();
    let _range = NvtxRange::new("one\0step");
    let device = Device::auto().unwrap();
    let (x, mut y) = (device.zeros(3).unwrap(), device.zeros(3).unwrap());
    add(&x, y.as_mut_slice()).unwrap();
    assert!(device.default_stream().capture(|| y.to_vec()).is_err());
    assert_eq!(y.iter().sum().unwrap().get(), Ok(0));
}

fn seen_by(tool: impl AsRef<OsStr>) -> String {
    let output = Command::new(env::current_exe().unwrap())
        .args(["--exact", "nvtx::ranges_change_no_result"])
        .env("NVTX_INJECTION64_PATH", tool)
        .output()
        .unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stderr).unwrap()
}

#[test]
fn a_tool_sees_each_call_inside_the_users_range() {
    let _turn = turn();
    let name = format!("nvtx_tool{}", env::consts::DLL_SUFFIX);
    let tool = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
    assert_eq!(seen_by(tool.with_file_name("missing")), "");
    let built = Command::new(env::var_os("RUSTC").unwrap_or("rustc".into()))
        .args([
            "--edition=2024",
            "--crate-type=cdylib",
            "tests/profile/nvtx_tool.rs",
            "-o",
        ])
        .arg(&tool)
        .status();
    assert!(built.unwrap().success());
    assert_eq!(
        seen_by(&tool),
        "warpkit: [one step[zeros][zeros][scale_and_add][capture][to_vec][sum][get]]"
    );
}
