//! `warpkit info`: what a GPU has, or why there is none.

mod nvml;
mod text;

use crate::{
    common::Common,
    json::{self, Identity},
};
use anyhow::{Context, Result};
use nvml::Nvml;
use serde::Serialize;
use std::io::Write;
use warpkit::{Device, DeviceKind, Error, Properties, occupancy::Architecture};

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    common: Common,
}

#[derive(Serialize)]
struct Report {
    #[serde(flatten)]
    device: Identity,
    gpu: Option<Gpu>,
    driver_version: Option<String>,
    /// The name of each, by its number.
    gpus: Vec<String>,
    /// Why that list is empty.
    no_gpu: Option<String>,
}

#[derive(Serialize)]
struct Gpu {
    pci_address: String,
    cuda_version: (u32, u32),
    multiprocessors: usize,
    multiprocessor_hertz: u64,
    architecture: Architecture,
    has_clusters: Option<bool>,
    memory_bytes: usize,
    used_by_others_bytes: Option<usize>,
    /// With a context open, as in any program.
    free_bytes: Option<usize>,
    memory_hertz: u64,
    memory_bus_bits: u32,
    peak_gb_per_s: f64,
    cache_bytes: usize,
    has_ecc: bool,
    copy_engines: usize,
    has_watchdog: bool,
}

pub fn run(Options { common }: &Options, out: &mut impl Write) -> Result<()> {
    let (nvml, gpus) = (Nvml::open(), Properties::of_all_gpus());
    let no_gpu = gpus.as_ref().err().map(|why| match why {
        Error::NoGpu { cause, .. } => cause.clone(),
        other => other.to_string(),
    });
    let gpus = gpus.unwrap_or_default();
    // Before this process opens a GPU, all that is in use there is others'.
    let used: Vec<_> = (gpus.iter().map(|gpu| nvml.as_ref()?.used_bytes(gpu))).collect();
    let device = common.open();
    let (kind, name) = match (&device, chosen_gpu(common)) {
        (Ok(device), _) => (device.kind(), device.name()),
        (Err(Error::TooOld { .. } | Error::Driver { .. }), Some(ordinal))
            if ordinal < gpus.len() =>
        {
            (DeviceKind::Cuda(ordinal), gpus[ordinal].name.clone())
        }
        (Err(error), _) => return Err(error.clone().into()),
    };
    let gpu = match kind {
        DeviceKind::Cuda(at) => {
            let gpu = gpus
                .get(at)
                .with_context(|| no_gpu.clone().unwrap_or_default())?;
            Some(Gpu::new(gpu, used[at], device.as_ref().ok())?)
        }
        _ => None,
    };
    let report = Report {
        device: Identity {
            name,
            kind: kind.to_string(),
        },
        gpu,
        driver_version: nvml.and_then(|nvml| nvml.driver_version()),
        gpus: gpus.into_iter().map(|gpu| gpu.name).collect(),
        no_gpu,
    };
    let opened = device.map(drop).map_err(Into::into);
    if common.json {
        return json::write(out, &report, opened);
    }
    let told = text::write(out, &report);
    opened.and(told.map_err(Into::into))
}

/// The number of the GPU that opening the device has tried.
fn chosen_gpu(common: &Common) -> Option<usize> {
    let named = || std::env::var("WARPKIT_DEVICE").ok()?.parse().ok();
    match common.device.or_else(named) {
        Some(DeviceKind::Cuda(ordinal)) => Some(ordinal),
        Some(_) => None,
        None => Some(0),
    }
}

impl Gpu {
    fn new(gpu: &Properties, used: Option<usize>, device: Option<&Device>) -> Result<Self> {
        Ok(Self {
            pci_address: gpu.pci_address.clone(),
            cuda_version: gpu.cuda_version,
            multiprocessors: gpu.multiprocessors,
            multiprocessor_hertz: gpu.multiprocessor_hertz,
            architecture: gpu.architecture,
            has_clusters: device.map(Device::has_clusters),
            memory_bytes: gpu.memory_bytes,
            used_by_others_bytes: used,
            free_bytes: device.map_or(Ok(None), Device::free_bytes)?,
            memory_hertz: gpu.memory_hertz,
            memory_bus_bits: gpu.memory_bus_bits,
            peak_gb_per_s: gpu.peak_bytes_per_second() as f64 / 1e9,
            cache_bytes: gpu.cache_bytes,
            has_ecc: gpu.has_ecc,
            copy_engines: gpu.copy_engines,
            has_watchdog: gpu.has_watchdog,
        })
    }
}
