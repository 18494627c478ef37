//! The devices of these tests, and their checks of faults.

use crate::common::kinds;
use std::{fmt::Debug, panic::Location};
use warpkit::{__testing::Settings, DeviceKind, Error, Result, prelude::*};

pub const BLOCK_SIZES: [usize; 4] = [1, 33, 250, 1024];

/// The device that runs kernels, with the instructions of Hopper, of Ampere and of sm_75.
pub fn targets() -> [Device; 3] {
    let kind = match kinds()[0] {
        DeviceKind::Cpu => DeviceKind::Simulator,
        kind => kind,
    };
    [0, 1, 2].map(|seed| {
        let settings = Settings {
            ampere: seed == 1,
            portable: seed == 2,
            seed,
            ..Settings::default()
        };
        Device::with_settings(kind, settings).unwrap()
    })
}

/// Waits for a launch, which must end in a fault with `words` in its cause, in the caller's file.
/// The device must still work.
#[track_caller]
pub fn assert_fault(device: &Device, launched: Result<()>, words: &str) {
    launched.unwrap();
    let result = device.wait();
    let Err(Error::Fault { cause, file, .. }) = &result else {
        panic!("expected a fault, not {result:?}");
    };
    assert!(cause.contains(words), "{result:?}");
    assert_eq!(file, Location::caller().file(), "{result:?}");
    assert_eq!(device.range(0u32..100).sum().unwrap().get(), Ok(4950));
}

#[track_caller]
pub fn assert_refused(result: Result<impl Debug>, words: &str) {
    let message = result.unwrap_err().to_string();
    assert!(message.contains(words), "{message}");
}
