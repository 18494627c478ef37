//! What the examples' tests share.

use warpkit::Device;

/// The device that `WARPKIT_DEVICE` names, or else the CPU and the simulator.
pub fn devices() -> Vec<Device> {
    match std::env::var_os("WARPKIT_DEVICE").filter(|name| !name.is_empty()) {
        Some(_) => vec![Device::auto().unwrap()],
        None => vec![Device::cpu(), Device::simulator()],
    }
}
