//! How much memory to take, and taking it.

use super::{ladder::SIDE, pattern::WORD_BYTES, rig::Rig};
use crate::{
    exit::require,
    host, interrupt,
    numbers::{self, format_size},
};
use anyhow::{Result, ensure};
use warpkit::{Buffer, DeviceKind, Error};

const MIB: usize = 1 << 20;

/// One patch of a matrix.
const SMALLEST_BUFFER: usize = SIDE * SIDE * WORD_BYTES;
/// A pattern counts its words in 32 bits.
const LARGEST_BUFFER: usize = WORD_BYTES << 32;
const MOST_REGIONS: usize = 10_000;
/// What the simulator gets through in seconds.
const SIMULATOR_ROOM: usize = 3 * MIB;

/// What stays free, for the driver and for others. A desktop needs more, to draw its windows.
const HEADROOM: usize = 64 * MIB;
const HEADROOM_WITH_DISPLAY: usize = 256 * MIB;

/// Reads a size of at least one patch, and drops any part of a word.
pub fn size(text: &str) -> Result<usize, String> {
    match numbers::size(text)? {
        ..SMALLEST_BUFFER => Err(format!("the least is {}", format_size(SMALLEST_BUFFER))),
        bytes => Ok(bytes - bytes % WORD_BYTES),
    }
}

/// The memory that a run may take.
pub struct Room {
    kind: DeviceKind,
    bytes: usize,
    headroom: usize,
}

impl Room {
    pub fn of(rig: &Rig) -> Result<Self> {
        let (device, kind) = (&rig.device, rig.device.kind());
        let has_display = device.properties()?.is_some_and(|gpu| gpu.has_watchdog);
        let headroom = if has_display {
            HEADROOM_WITH_DISPLAY
        } else {
            HEADROOM
        };
        let bytes = match (rig.hardware.free_bytes()?, kind) {
            (Some(free), _) => free.saturating_sub(headroom),
            (None, DeviceKind::Simulator) => SIMULATOR_ROOM,
            // A host promises more than it has, and ends a process that takes it at its word.
            (None, _) => host::free_bytes() / 2,
        };
        Ok(Self {
            kind,
            bytes,
            headroom,
        })
    }

    /// The size of each of the three buffers that rates are measured on.
    pub fn buffer_bytes(&self, asked: Option<usize>) -> Result<usize> {
        let usual = match self.kind {
            DeviceKind::Cuda(_) => 1024 * MIB,
            DeviceKind::Cpu => 256 * MIB,
            _ => 16 << 10,
        };
        let fitting = power_of_two_within(self.bytes / 3).max(SMALLEST_BUFFER);
        let bytes = asked.unwrap_or(usual.min(fitting));
        within_a_buffer("--size", bytes)?;
        self.must_hold(
            &format!("three buffers of {}", format_size(bytes)),
            3 * bytes,
        )?;
        Ok(bytes)
    }

    /// Regions are all of one size, since a smaller one would seem slower.
    pub fn regions(&self, total: Option<usize>, region: Option<usize>) -> Result<Regions> {
        let usual = match self.kind {
            DeviceKind::Cuda(_) => self.bytes,
            DeviceKind::Cpu => 1024 * MIB,
            _ => 64 << 10,
        };
        let total = total.unwrap_or(usual.min(self.bytes).max(SMALLEST_BUFFER));
        self.must_hold(&format_size(total), total)?;
        // Small enough to leave little over, and large enough to dwarf a launch.
        let usual = (total / 64).clamp(16 * MIB, 256 * MIB).min(total / 4);
        let bytes = region.unwrap_or(power_of_two_within(usual).max(SMALLEST_BUFFER));
        within_a_buffer("--region", bytes)?;
        let (count, [total, size]) = (total / bytes, [total, bytes].map(format_size));
        require!(
            count > 0,
            "a region of {size} is larger than the {total} to be tested"
        );
        require!(
            count <= MOST_REGIONS,
            "{total} makes {count} regions of {size}, and the limit is {MOST_REGIONS}: give a larger --region"
        );
        Ok(Regions {
            count,
            bytes,
            headroom: self.headroom,
        })
    }

    fn must_hold(&self, what: &str, bytes: usize) -> Result<()> {
        let (kind, room) = (self.kind, format_size(self.bytes));
        ensure!(
            bytes <= self.bytes,
            "there is no room for {what}: {kind} can spare {room}"
        );
        Ok(())
    }
}

pub struct Regions {
    pub count: usize,
    pub bytes: usize,
    headroom: usize,
}

impl Regions {
    /// Takes as many as there is still room for. It never asks for the last of the memory, which a
    /// driver may answer by paging, and it never asks twice.
    pub fn claim(&self, rig: &Rig) -> Result<Vec<Buffer<u32>>> {
        let mut regions = Vec::new();
        while regions.len() < self.count {
            interrupt::check()?;
            let free = rig.hardware.free_bytes()?;
            if free.is_some_and(|free| free < self.bytes + self.headroom) {
                break;
            }
            match rig.device.zeros(self.bytes / WORD_BYTES) {
                Err(Error::OutOfMemory { .. }) => break,
                region => regions.push(region?),
            }
        }
        ensure!(
            !regions.is_empty(),
            "there is no room for a region of {}",
            format_size(self.bytes)
        );
        Ok(regions)
    }
}

fn within_a_buffer(option: &str, bytes: usize) -> Result<()> {
    let most = format_size(LARGEST_BUFFER);
    require!(
        bytes <= LARGEST_BUFFER,
        "{option} is over the limit of {most} for one buffer"
    );
    Ok(())
}

fn power_of_two_within(bytes: usize) -> usize {
    bytes.checked_ilog2().map_or(0, |power| 1 << power)
}
