//! A profile, as plain data.

use super::{Timing, advice};
use crate::{
    Result,
    device::{
        Job,
        profiling::{Hardware, Row, Totals, read_folder},
    },
    occupancy::{Occupancy, Shape},
};
use serde::Serialize;
use std::path::Path;

/// What a [`Profiler`](super::Profiler) recorded. It prints as a summary, and then each kernel in
/// full. See [the module](super) for an example.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Report {
    /// The kernels, from the one that took the longest in all.
    pub kernels: Vec<KernelReport>,
}

/// The launches of one compiled kernel for one kind of call, with grids and bytes within a factor of
/// two of each other. On the CPU device, an algorithm's native work stands for a kernel. See
/// [the module](super) for an example.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct KernelReport {
    /// The kernel's name. Those of the library may change between releases.
    pub name: String,
    /// The library's call that launched it, such as `sort`. A kernel of your own has none.
    pub call: Option<String>,
    /// The file and line of the first code in it that is not the library's, such as an operator.
    pub source: Option<String>,
    /// Where it ran: `cuda:N`, `cpu` or `simulator`.
    pub device: String,
    /// How often it ran. In a graph of the caller's own, how often it was captured.
    pub launches: u64,
    /// What the durations stand for.
    pub timing: Timing,
    /// Its time and its traffic.
    pub speed_of_light: SpeedOfLight,
    /// Its grid and its resources. Native work has none.
    pub launch_statistics: Option<LaunchStatistics>,
    /// That of its mean grid. Native work has none.
    pub occupancy: Option<Occupancy>,
    /// One sentence on what holds it back.
    pub advice: String,
}

/// How near a kernel comes to the speed of memory. Durations are in microseconds, and absent if it
/// is [`Timing::Untimed`]. See [the module](super) for an example.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct SpeedOfLight {
    /// The duration of all its launches.
    pub total_us: Option<f64>,
    /// The mean duration of one.
    pub mean_us: Option<f64>,
    /// That of the shortest.
    pub min_us: Option<f64>,
    /// That of the longest.
    pub max_us: Option<f64>,
    /// The bytes that a launch moves, if it reads once each slice that it loads from, and writes
    /// once each that it stores to. No counter is read.
    pub modelled_bytes: u64,
    /// Those bytes over the duration. Only [`Timing::Whole`] and [`Timing::Native`] have it.
    pub modelled_gb_per_s: Option<f64>,
    /// That rate over the GPU's theoretical bandwidth. With help from the cache, it can pass 1.
    pub modelled_share_of_peak: Option<f64>,
}

/// The shape of a kernel's launches. See [the module](super) for an example.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct LaunchStatistics {
    /// The mean grid, and what each block takes. The simulator knows no registers, and gives 0.
    #[serde(flatten)]
    pub shape: Shape,
    /// The blocks in the smallest grid.
    pub min_blocks: usize,
    /// The blocks in the largest.
    pub max_blocks: usize,
    /// The local memory of a thread, which holds what does not fit its registers.
    pub local_bytes: usize,
    /// That of the GPU, or of the one that the simulator stands for.
    pub compute_capability: (u32, u32),
    /// The GPU's multiprocessors. The simulator has two.
    pub multiprocessors: usize,
}

impl Report {
    /// What all the processes have recorded that ran with `WARPKIT_PROFILE` set to `folder`, whether
    /// they ended, were killed or still run.
    ///
    /// ```no_run
    /// use std::process::Command;
    ///
    /// std::fs::create_dir("profiles")?;
    /// Command::new("./server").env("WARPKIT_PROFILE", "profiles").status()?;
    /// println!("{}", warpkit::profile::Report::read("profiles")?);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn read(folder: impl AsRef<Path>) -> Result<Self> {
        Self::new(read_folder(folder.as_ref())?)
    }

    pub(super) fn new(mut rows: Vec<Row>) -> Result<Self> {
        rows.sort_by(|a, b| {
            let by_time = b.totals.nanoseconds.sum.cmp(&a.totals.nanoseconds.sum);
            by_time.then_with(|| a.site.name.cmp(&b.site.name))
        });
        let kernels = rows.into_iter().map(KernelReport::new);
        Ok(Self {
            kernels: kernels.collect::<Result<_>>()?,
        })
    }
}

impl KernelReport {
    fn new(Row { site, totals }: Row) -> Result<Self> {
        let (hardware, timing) = (site.hardware.as_ref(), site.class.timing);
        let launch_statistics = hardware.map(|it| LaunchStatistics::new(it, &totals));
        let mut occupancy = (hardware.zip(launch_statistics.as_ref()))
            .map(|(it, launch)| Occupancy::new(&it.architecture, it.multiprocessors, &launch.shape))
            .transpose()?;
        let is_alone = hardware.is_some() && (site.call == Job::LAUNCH || site.call == site.name);
        let peak = hardware.map_or(0, |it| it.peak_bytes_per_second);
        let speed_of_light = SpeedOfLight::new(timing, &totals, peak);
        if let (Some(occupancy), Some(us)) = (&mut occupancy, speed_of_light.mean_us)
            && timing != Timing::Simulated
        {
            allow_for_turnover(occupancy, us);
        }
        let mut report = Self {
            name: site.name,
            call: (!is_alone).then_some(site.call),
            source: site.source,
            device: site.device,
            launches: totals.launches,
            timing,
            speed_of_light,
            launch_statistics,
            occupancy,
            advice: String::new(),
        };
        report.advice = advice::on(&report, hardware.map_or(0, |it| it.cache_bytes));
        Ok(report)
    }
}

/// A block's place stands empty for a moment before the next starts, which counts if blocks are brief.
fn allow_for_turnover(occupancy: &mut Occupancy, kernel_us: f64) {
    /// Fitted to what Nsight Compute reports of an H100.
    const EMPTY_US: f64 = 0.3;
    const LEAST_FILLED: f64 = 0.1;
    if occupancy.waves > 1.0 {
        let empty = EMPTY_US * (occupancy.waves - 1.0) / kernel_us;
        occupancy.achieved_estimate *= (1.0 - empty).max(LEAST_FILLED);
    }
}

impl SpeedOfLight {
    fn new(timing: Timing, totals: &Totals, peak_bytes_per_second: u64) -> Self {
        let time = totals.nanoseconds;
        let us = |nanoseconds| (timing != Timing::Untimed).then_some(nanoseconds as f64 / 1e3);
        let has_rate = matches!(timing, Timing::Whole | Timing::Native) && time.sum > 0;
        let rate = has_rate.then_some(totals.bytes as f64 / time.sum as f64);
        Self {
            total_us: us(time.sum),
            mean_us: us(time.sum / totals.launches),
            min_us: us(time.least),
            max_us: us(time.most),
            modelled_bytes: totals.bytes / totals.launches,
            modelled_gb_per_s: rate,
            modelled_share_of_peak: (rate.filter(|_| peak_bytes_per_second > 0))
                .map(|rate| rate * 1e9 / peak_bytes_per_second as f64),
        }
    }
}

impl LaunchStatistics {
    fn new(hardware: &Hardware, totals: &Totals) -> Self {
        Self {
            shape: Shape {
                blocks: totals.blocks.sum.div_ceil(totals.launches) as usize,
                ..hardware.shape
            },
            min_blocks: totals.blocks.least as usize,
            max_blocks: totals.blocks.most as usize,
            local_bytes: hardware.local_bytes,
            compute_capability: hardware.architecture.compute_capability,
            multiprocessors: hardware.multiprocessors,
        }
    }
}
