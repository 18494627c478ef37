//! The options that every subcommand shares.

use anyhow::Result;
use serde::Serialize;
use std::io::Write;
use warpkit::{Device, DeviceKind};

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

pub fn write_json(out: &mut impl Write, report: &impl Serialize) -> Result<()> {
    Ok(writeln!(out, "{}", serde_json::to_string(report)?)?)
}
