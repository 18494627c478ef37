//! How the environment chooses a device. Each case runs this executable again, since a process
//! cannot safely change its variables while other tests read them.

use std::process::Command;
use warpkit::{Device, Error};

const ANSWER: &str = "auto() gives: ";

#[test]
#[ignore = "the other tests run it in a child process"]
fn print_the_choice() {
    let choice = match Device::auto() {
        Ok(device) => device.kind().to_string(),
        Err(Error::NoGpu { .. }) => "no GPU".into(),
        Err(failure) => failure.to_string(),
    };
    println!("{ANSWER}{choice}");
}

fn choice(variables: &[(&str, &str)]) -> String {
    let output = Command::new(std::env::current_exe().unwrap())
        .args([
            "--exact",
            "environment::print_the_choice",
            "--ignored",
            "--nocapture",
        ])
        .env_remove("WARPKIT_DEVICE")
        .env_remove("WARPKIT_PORTABLE")
        .envs(variables.iter().copied())
        .output()
        .unwrap();
    assert!(output.status.success(), "{output:?}");
    let text = String::from_utf8(output.stdout).unwrap();
    let answer = text.lines().find_map(|line| line.split_once(ANSWER));
    answer.unwrap().1.into()
}

/// Hides every GPU from a driver, if there is one.
const NO_GPU: (&str, &str) = ("CUDA_VISIBLE_DEVICES", "-1");

#[test]
fn the_variable_chooses_the_device() {
    for name in ["cpu", "simulator"] {
        assert_eq!(choice(&[("WARPKIT_DEVICE", name)]), name);
    }
}

#[test]
fn a_bad_value_is_an_error_that_quotes_it() {
    for bad in ["gpu", "CPU", "cuda", "cuda:", "cuda:-1", "cuda:x", " cpu"] {
        let text = choice(&[("WARPKIT_DEVICE", bad)]);
        assert!(
            text.starts_with(&format!("WARPKIT_DEVICE is {bad:?}")),
            "{text}"
        );
    }
    let text = choice(&[("WARPKIT_DEVICE", "simulator"), ("WARPKIT_PORTABLE", "yes")]);
    assert!(text.starts_with("WARPKIT_PORTABLE is \"yes\""), "{text}");
}

#[test]
fn with_no_driver_or_no_gpu_the_cpu_is_taken() {
    assert_eq!(choice(&[NO_GPU]), "cpu");
    assert_eq!(choice(&[NO_GPU, ("WARPKIT_DEVICE", "")]), "cpu");
}

#[test]
fn a_named_gpu_that_is_missing_is_never_replaced() {
    assert_eq!(choice(&[NO_GPU, ("WARPKIT_DEVICE", "cuda:0")]), "no GPU");
    assert!(matches!(Device::cuda(1 << 32), Err(Error::NoGpu { .. })));
}

#[test]
#[ignore = "needs a GPU"]
fn a_gpu_is_taken_unasked() {
    assert_eq!(choice(&[]), "cuda:0");
}
