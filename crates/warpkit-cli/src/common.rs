//! The options that every subcommand shares.

use warpkit::{Device, DeviceKind};

/// Reads one part of `--only`. An empty one, as after a stray comma, would match everything.
pub fn part_of_a_name(text: &str) -> Result<String, &'static str> {
    match text.trim() {
        "" => Err("expected a part of a name"),
        text => Ok(text.into()),
    }
}

#[derive(clap::Args)]
pub struct Common {
    /// `cuda:N`, `cpu` or `simulator` [default: WARPKIT_DEVICE, else the first GPU, else the CPU]
    #[arg(long)]
    pub device: Option<DeviceKind>,

    /// Print one JSON object instead of text
    #[arg(long)]
    pub json: bool,
}

impl Common {
    pub fn open(&self) -> warpkit::Result<Device> {
        self.device.map_or_else(Device::auto, Device::new)
    }
}

/// Whether devices are held to the instructions of sm_75.
pub fn is_portable() -> bool {
    std::env::var_os("WARPKIT_PORTABLE").is_some_and(|it| it == "1")
}
