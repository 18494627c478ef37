//! Bugs that the simulator finds in a kernel reach the user with their line.

use std::sync::atomic::Ordering::Relaxed;
use warpkit::{Error, Kernel, Launch, Result, prelude::*};

/// The finding must lie on a line of this file that ends in the comment `// marker`.
#[track_caller]
fn assert_finding(device: &Device, launch: Launch<impl Kernel>, name: &str, marker: &str) {
    launch.threads(64).launch().unwrap();
    let failure = device.wait().unwrap_err();
    let Error::Fault {
        kernel,
        cause,
        file,
        line,
        ..
    } = &failure
    else {
        panic!("expected a finding, not {failure}");
    };
    assert_eq!((*kernel, &file[..]), (name, file!()), "{failure}");
    assert!(cause.contains(marker), "{failure}");
    let text = include_str!("findings.rs").lines().nth(*line as usize - 1);
    assert!(
        text.unwrap().ends_with(&format!("// {marker}")),
        "{failure}"
    );
    assert_eq!(
        device.range(0u32..5000).sum().unwrap().get(),
        Ok(12_497_500)
    );
}

#[test]
fn a_race_in_shared_memory() -> Result<()> {
    #[kernel]
    fn racing(out: &mut [usize]) {
        let slot = block::shared::<usize>(1);
        slot[0] = block::thread_index(); // race
        block::sync();
        out[block::thread_index()] = slot[0];
    }
    let device = Device::simulator();
    assert_finding(&device, racing(&mut device.zeros(64)?), "racing", "race");
    Ok(())
}

#[test]
fn a_read_of_unwritten_shared_memory() -> Result<()> {
    #[kernel]
    fn hasty(out: &mut [u32]) {
        let slots = block::shared::<u32>(64);
        out[block::thread_index()] = slots[block::thread_index()]; // unwritten
    }
    let device = Device::simulator();
    assert_finding(&device, hasty(&mut device.zeros(64)?), "hasty", "unwritten");
    Ok(())
}

#[test]
fn a_barrier_that_only_some_threads_reach() -> Result<()> {
    #[kernel]
    fn split(out: &mut [u32]) {
        if block::thread_index() < 32 {
            block::sync(); // divergent
            out[block::thread_index()] = 1;
        } else {
            out[block::thread_index()] = 2;
            block::sync(); // divergent
        }
    }
    let device = Device::simulator();
    assert_finding(&device, split(&mut device.zeros(64)?), "split", "divergent");
    Ok(())
}

#[test]
fn a_wait_for_a_flag_that_nobody_sets() -> Result<()> {
    #[kernel]
    fn stuck(flag: &[Atomic<u32>]) {
        while flag[0].load(Relaxed) == 0 {} // deadlock
    }
    let device = Device::simulator();
    assert_finding(
        &device,
        stuck(device.zeros(1)?.as_atomic()),
        "stuck",
        "deadlock",
    );
    Ok(())
}
