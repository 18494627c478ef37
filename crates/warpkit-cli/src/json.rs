//! The one JSON object that a subcommand prints.

use anyhow::Result;
use serde::{Deserialize, Serialize};
use std::io::Write;
use warpkit::Device;

/// The fields by which every report names its device.
#[derive(Clone, Serialize, Deserialize)]
pub struct Identity {
    #[serde(rename = "device")]
    pub name: String,
    #[serde(rename = "device_kind")]
    pub kind: String,
}

impl Identity {
    pub fn of(device: &Device) -> Self {
        Self {
            name: device.name(),
            kind: device.kind().to_string(),
        }
    }
}

#[derive(Serialize)]
struct Envelope<'a, R> {
    version: &'static str,
    #[serde(flatten)]
    report: &'a R,
    error: Option<String>,
}

/// Prints `report`, with the error of `outcome` if it has one, and passes that on. So a failure to
/// tell of a fault does not hide the fault.
pub fn write(out: &mut impl Write, report: &impl Serialize, outcome: Result<()>) -> Result<()> {
    let text = serde_json::to_string(&Envelope {
        version: crate::VERSION,
        report,
        error: outcome.as_ref().err().map(|error| format!("{error:#}")),
    })?;
    let told = writeln!(out, "{text}");
    outcome.and(told.map_err(Into::into))
}
