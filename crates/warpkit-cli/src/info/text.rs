//! The description, as lines for people.

use super::{Gpu, Report};
use crate::numbers::format_size;
use std::io::{self, Write};

type Line = (&'static str, String);

pub(super) fn write(out: &mut impl Write, report: &Report) -> io::Result<()> {
    writeln!(out, "{}: {}", report.device.kind, report.device.name)?;
    let mut lines = Vec::from_iter(report.gpu.iter().flat_map(lines_of_gpu));
    lines.extend(driver(report).map(|driver| ("Driver", driver)));
    lines.extend(report.no_gpu.clone().map(|why| ("No GPU", why)));
    for (ordinal, name) in report.gpus.iter().enumerate() {
        let device = format!("cuda:{ordinal}");
        if device != report.device.kind {
            lines.push(("Also here", format!("{device}: {name}")));
        }
    }
    lines.push(("warpkit", crate::VERSION.into()));
    (lines.iter()).try_for_each(|(name, value)| writeln!(out, "  {name:26} {value}"))
}

fn driver(report: &Report) -> Option<String> {
    let Some(gpu) = &report.gpu else {
        return report.driver_version.clone();
    };
    let (major, minor) = gpu.cuda_version;
    Some(match &report.driver_version {
        Some(version) => format!("{version}, for CUDA {major}.{minor}"),
        None => format!("for CUDA {major}.{minor} (its own version is unknown without NVML)"),
    })
}

fn lines_of_gpu(gpu: &Gpu) -> Vec<Line> {
    let (limits, (major, minor)) = (&gpu.architecture, gpu.architecture.compute_capability);
    let megahertz = |hertz: u64| format!("{} MHz", hertz / 1_000_000);
    let yes_or_no = |it: bool| if it { "yes" } else { "no" }.to_owned();
    let mut lines = vec![
        (
            "Compute capability",
            format!("{major}.{minor} (sm_{major}{minor})"),
        ),
        ("PCI address", gpu.pci_address.clone()),
        (
            "Multiprocessors",
            format!(
                "{} at up to {}",
                gpu.multiprocessors,
                megahertz(gpu.multiprocessor_hertz)
            ),
        ),
        (
            "Limits of each",
            format!(
                "{} threads, {} blocks, {} registers, {} of shared memory",
                32 * limits.warps,
                limits.blocks,
                limits.registers,
                format_size(limits.shared_bytes)
            ),
        ),
        (
            "Limits of a block",
            format!(
                "1024 threads, {} registers, {} of shared memory",
                limits.block_registers,
                format_size(limits.block_shared_bytes)
            ),
        ),
    ];
    lines.extend(gpu.has_clusters.map(|it| ("Clusters", yes_or_no(it))));
    lines.extend([
        ("L2 cache", format_size(gpu.cache_bytes)),
        ("Memory", format_size(gpu.memory_bytes)),
        ("In use by others", used_by_others(gpu)),
    ]);
    lines.extend(
        gpu.free_bytes
            .map(|it| ("Free for a program", format_size(it))),
    );
    lines.extend([
        (
            "Theoretical bandwidth",
            format!(
                "{:.1} GB/s ({} bits, twice a cycle at {})",
                gpu.peak_gb_per_s,
                gpu.memory_bus_bits,
                megahertz(gpu.memory_hertz)
            ),
        ),
        ("Error correction", yes_or_no(gpu.has_ecc)),
        ("Copy engines", gpu.copy_engines.to_string()),
        ("Display watchdog", yes_or_no(gpu.has_watchdog)),
    ]);
    lines
}

fn used_by_others(gpu: &Gpu) -> String {
    match (gpu.used_by_others_bytes, gpu.free_bytes) {
        (Some(used), _) => format_size(used),
        (None, Some(free)) => format!(
            "under {}, which counts this command's own context too",
            format_size(gpu.memory_bytes.saturating_sub(free))
        ),
        (None, None) => "unknown".into(),
    }
}
