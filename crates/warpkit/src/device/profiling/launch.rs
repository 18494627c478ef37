//! What is known of a launch with no hardware counters.

use super::{Hardware, Timing, record, tally::Sample};
use crate::{
    DeviceKind, Result,
    device::{Compiled, Region, arguments::Use, limits::SIMULATED_MULTIPROCESSORS},
    occupancy::{Architecture, Shape},
};
use smallvec::SmallVec;
use std::time::{Duration, Instant};
use warpkit_ir::{Line, Program, Reach, Target};

/// What a profile needs of a program once that is compiled.
pub(crate) struct Outline {
    /// Tells apart the kernels of one name, and is the same in each run of a program.
    pub(super) identity: u64,
    /// The first line that is not the library's: that of a user's kernel, or of an operator.
    pub(super) source: Option<Line>,
    pub(in crate::device) shape: Shape,
    target: Target,
    reaches: Vec<Reach>,
}

impl Outline {
    pub fn new(program: &Program, identity: u64) -> Self {
        let library = &file!()[..file!().len() - "device/profiling/launch.rs".len()];
        Self {
            identity,
            source: program.first_line_outside(&[library, "/rustc/"]),
            shape: Shape {
                shared_bytes: program.shared_bytes,
                cluster_blocks: program.cluster_blocks,
                ..Shape::new(0, program.threads)
            },
            target: program.target,
            reaches: program.reaches(),
        }
    }
}

pub(in crate::device) struct KernelLaunch<'a> {
    pub kernel: &'static Compiled,
    /// The name of its job.
    pub call: &'static str,
    pub blocks: u32,
    pub slots: &'a [u64],
    pub uses: &'a [Use],
}

impl KernelLaunch<'_> {
    /// The bytes that it moves, if it reads once each slice that it loads from, and writes once each
    /// that it stores to. An access that chooses among slices at run time is shared among them.
    pub fn bytes(&self) -> u64 {
        let regions = distinct(self.uses.iter());
        let mut shares = vec![[0.0f64; 2]; regions.len()];
        for Reach { slots, writes } in &self.kernel.outline.reaches {
            let pointed_at = slots.iter().filter_map(|&slot| {
                let address = self.slots[slot as usize] as usize;
                let holds = |it: &Region| address.wrapping_sub(it.address) < it.bytes;
                let starts = regions.iter().position(|it| it.address == address);
                starts.or_else(|| regions.iter().position(holds))
            });
            let mut chosen: SmallVec<[usize; 4]> = pointed_at.collect();
            chosen.sort_unstable();
            chosen.dedup();
            for &region in &chosen {
                let share = &mut shares[region][usize::from(*writes)];
                *share = share.max(1.0 / chosen.len() as f64);
            }
        }
        let moved = |(it, [read, written]): (&Region, [f64; 2])| it.bytes as f64 * (read + written);
        regions.iter().zip(shares).map(moved).sum::<f64>() as u64
    }

    pub fn sample(&self, device: DeviceKind, timing: Timing, time: Duration, bytes: u64) -> Sample {
        Sample {
            name: self.kernel.name,
            call: self.call,
            device,
            outline: Some(&self.kernel.outline),
            timing,
            time,
            blocks: self.blocks.into(),
            bytes,
        }
    }

    /// Records it as the oldest GPU that has its instructions would run it, while `simulate` does.
    pub fn run_simulated(
        &self,
        device: DeviceKind,
        simulate: &dyn Fn() -> Result<()>,
    ) -> Result<()> {
        let (start, outcome) = (Instant::now(), simulate());
        let sample = self.sample(device, Timing::Simulated, start.elapsed(), self.bytes());
        let outline = &self.kernel.outline;
        let hardware = || {
            Ok(Some(Hardware {
                shape: outline.shape,
                local_bytes: 0,
                architecture: Architecture::new(match outline.target {
                    Target::Portable => (7, 5),
                    Target::Ampere => (8, 0),
                    Target::Hopper => (9, 0),
                })?,
                multiprocessors: SIMULATED_MULTIPROCESSORS,
                peak_bytes_per_second: 0,
                cache_bytes: 0,
            }))
        };
        outcome.and(record(&sample, &hardware))
    }
}

/// The regions that are not empty, with the longest standing for those that start together.
fn distinct<'a>(uses: impl Iterator<Item = &'a Use>) -> Vec<Region> {
    let mut regions = Vec::<Region>::new();
    for &Use { region, .. } in uses.filter(|it| it.region.bytes > 0) {
        match regions.iter_mut().find(|it| it.address == region.address) {
            Some(known) => known.bytes = known.bytes.max(region.bytes),
            None => regions.push(region),
        }
    }
    regions
}

/// Native code cannot be looked into, so each slice that it is given counts once for each right.
pub(in crate::device) fn native_bytes(uses: &[Use]) -> u64 {
    let with = |writes| distinct(uses.iter().filter(move |it| it.writes == writes));
    let regions = with(false).into_iter().chain(with(true));
    regions.map(|it| it.bytes as u64).sum()
}

/// Records `work`, which is a step of the call `name` on the CPU device.
pub(in crate::device) fn run_native(
    name: &'static str,
    bytes: u64,
    work: &dyn Fn() -> Result<()>,
) -> Result<()> {
    let (start, outcome) = (Instant::now(), work());
    let sample = Sample {
        name,
        call: name,
        device: DeviceKind::Cpu,
        outline: None,
        timing: Timing::Native,
        time: start.elapsed(),
        blocks: 0,
        bytes,
    };
    outcome.and(record(&sample, &|| Ok(None)))
}
