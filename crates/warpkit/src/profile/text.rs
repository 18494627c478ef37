//! A profile as text, in the sections and words of Nsight Compute.

use super::{KernelReport, LaunchStatistics, Report, Timing};
use crate::occupancy::Occupancy;
use std::fmt::{self, Display, Formatter};

impl Report {
    /// A table with one line for each kernel.
    ///
    /// ```
    /// let report = warpkit::profile::Profiler::start().finish();
    /// assert_eq!(report.summary().to_string(), "No kernel ran.\n");
    /// ```
    pub fn summary(&self) -> impl Display {
        fmt::from_fn(|f| self.write_summary(f))
    }

    fn write_summary(&self, f: &mut Formatter) -> fmt::Result {
        if self.kernels.is_empty() {
            return writeln!(f, "No kernel ran.");
        }
        let total = |it: &KernelReport| it.speed_of_light.total_us;
        let all_us: f64 = self.kernels.iter().filter_map(total).sum();
        let heading = [
            "",
            "kernel",
            "call",
            "blocks",
            "launches",
            "total",
            "share",
            "mean",
            "GB/s*",
            "of peak*",
            "occupancy",
        ];
        let mut rows = vec![heading.map(String::from)];
        for (number, kernel) in (1u32..).zip(&self.kernels) {
            let speed = &kernel.speed_of_light;
            let cells = [
                Some(number.to_string()),
                Some(kernel.name.clone()),
                kernel.call.clone(),
                (kernel.launch_statistics.as_ref()).map(|it| it.shape.blocks.to_string()),
                Some(kernel.launches.to_string()),
                speed.total_us.map(duration),
                speed
                    .total_us
                    .filter(|_| all_us > 0.0)
                    .map(|us| percent(us / all_us)),
                speed.mean_us.map(duration),
                speed.modelled_gb_per_s.map(|rate| format!("{rate:.1}")),
                speed.modelled_share_of_peak.map(percent),
                kernel.occupancy.as_ref().map(|it| percent(it.theoretical)),
            ];
            rows.push(cells.map(|cell| cell.unwrap_or("-".into())));
        }
        let width_of = |column: usize| rows.iter().map(|row| row[column].chars().count()).max();
        let widths: Vec<_> = (0..heading.len()).filter_map(width_of).collect();
        for row in &rows {
            for (column, (cell, &width)) in row.iter().zip(&widths).enumerate() {
                match column {
                    0 => write!(f, "{cell:>width$}")?,
                    1 | 2 => write!(f, "  {cell:width$}")?,
                    _ => write!(f, "  {cell:>width$}")?,
                }
            }
            writeln!(f)?;
        }
        writeln!(f, "* Modelled from the slices that each kernel is given.")
    }
}

impl Display for Report {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        self.write_summary(f)?;
        let mut kernels = (1u32..).zip(&self.kernels);
        kernels.try_for_each(|(number, kernel)| write!(f, "\n{number}. {kernel}"))
    }
}

impl Display for KernelReport {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        write!(f, "{}", self.name)?;
        if let Some(call) = self.call.as_ref().filter(|&call| *call != self.name) {
            write!(f, ", for {call}")?;
        }
        if let Some(source) = &self.source {
            write!(f, " ({source})")?;
        }
        let plural = if self.launches == 1 { "" } else { "es" };
        writeln!(f, ": {} launch{plural} on {}", self.launches, self.device)?;
        self.write_speed_of_light(f)?;
        if let (Some(launch), Some(occupancy)) = (&self.launch_statistics, &self.occupancy) {
            write_launch_statistics(f, launch, occupancy)?;
            write_occupancy(f, launch, occupancy)?;
        }
        writeln!(f, "  Advice: {}", self.advice)
    }
}

impl KernelReport {
    fn write_speed_of_light(&self, f: &mut Formatter) -> fmt::Result {
        let speed = &self.speed_of_light;
        writeln!(f, "  Speed of light")?;
        let name = match self.timing {
            Timing::Simulated => "Duration (of the simulation)",
            _ => "Duration",
        };
        let time = match (speed.mean_us, speed.min_us, speed.max_us) {
            (Some(mean), Some(min), Some(max)) if self.launches > 1 => {
                format!(
                    "{} ({} to {})",
                    duration(mean),
                    duration(min),
                    duration(max)
                )
            }
            (Some(mean), ..) => duration(mean),
            _ => "not timed: in a graph that is not warpkit's alone".into(),
        };
        metric(f, name, &time)?;
        let name = match self.timing {
            Timing::Partial => "Bytes (modelled, not all touched)",
            _ => "Bytes (modelled)",
        };
        metric(f, name, &speed.modelled_bytes)?;
        if let Some(rate) = speed.modelled_gb_per_s {
            metric(
                f,
                "Memory throughput (modelled)",
                &format!("{rate:.1} GB/s"),
            )?;
        }
        (speed.modelled_share_of_peak).map_or(Ok(()), |share| {
            metric(f, "Share of peak (modelled)", &percent(share))
        })
    }
}

fn write_launch_statistics(
    f: &mut Formatter,
    launch: &LaunchStatistics,
    occupancy: &Occupancy,
) -> fmt::Result {
    let (shape, (major, minor)) = (&launch.shape, launch.compute_capability);
    writeln!(f, "  Launch statistics")?;
    let grid = match (launch.min_blocks, launch.max_blocks) {
        (min, max) if min < max => format!("{} ({min} to {max})", shape.blocks),
        _ => shape.blocks.to_string(),
    };
    metric(f, "Grid size", &grid)?;
    metric(f, "Block size", &shape.threads)?;
    if shape.cluster_blocks > 1 {
        metric(f, "Cluster size", &shape.cluster_blocks)?;
    }
    metric(
        f,
        "Registers per thread",
        &if_compiled(launch, shape.registers),
    )?;
    metric(
        f,
        "Shared memory per block",
        &format!("{} bytes", shape.shared_bytes),
    )?;
    let configured = occupancy.configured_shared_bytes;
    metric(
        f,
        "Shared memory per SM (modelled)",
        &format!("{configured} bytes"),
    )?;
    if launch.local_bytes > 0 {
        metric(
            f,
            "Local memory per thread",
            &format!("{} bytes", launch.local_bytes),
        )?;
    }
    metric(
        f,
        "SMs",
        &format!("{} of sm_{major}{minor}", launch.multiprocessors),
    )?;
    metric(f, "Waves per SM", &format!("{:.2}", occupancy.waves))
}

fn write_occupancy(
    f: &mut Formatter,
    launch: &LaunchStatistics,
    occupancy: &Occupancy,
) -> fmt::Result {
    let limits = &occupancy.block_limits;
    writeln!(f, "  Occupancy")?;
    if let Some(clusters) = launch.shape.resident_clusters {
        metric(f, "Max active clusters", &clusters)?;
    }
    metric(f, "Block limit SM", &limits.multiprocessor)?;
    metric(
        f,
        "Block limit registers",
        &if_compiled(launch, limits.registers),
    )?;
    metric(f, "Block limit shared memory", &limits.shared_memory)?;
    metric(f, "Block limit warps", &limits.warps)?;
    metric(f, "Theoretical active warps per SM", &occupancy.warps)?;
    metric(f, "Theoretical occupancy", &percent(occupancy.theoretical))?;
    metric(
        f,
        "Achieved occupancy (estimated)",
        &percent(occupancy.achieved_estimate),
    )
}

/// A figure that only a GPU's compiler gives.
fn if_compiled(launch: &LaunchStatistics, figure: usize) -> String {
    match launch.shape.registers {
        0 => "unknown without a GPU".into(),
        _ => figure.to_string(),
    }
}

fn metric(f: &mut Formatter, name: &str, value: &dyn Display) -> fmt::Result {
    writeln!(f, "    {name:34} {value}")
}

fn duration(us: f64) -> String {
    match us {
        ..1e3 => format!("{us:.1} us"),
        ..1e6 => format!("{:.2} ms", us / 1e3),
        _ => format!("{:.2} s", us / 1e6),
    }
}

fn percent(share: f64) -> String {
    format!("{:.1}%", 100.0 * share)
}
