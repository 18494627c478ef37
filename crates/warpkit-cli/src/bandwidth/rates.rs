//! The table of rates that `warpkit bandwidth` gives by default.

use super::{
    ladder::Rung,
    operations::{
        HostMemory::{Pageable, Pinned},
        Operation::{self, *},
        Timing,
    },
    pattern::WORD_BYTES,
    rig::{Rig, gb_per_s},
};
use crate::progress;
use anyhow::{Context, Result};
use serde::Serialize;
use std::io::{self, Write};
use warpkit::DeviceKind;

pub const TESTS: [(&str, Operation); 15] = [
    ("read", Read),
    ("write", Operation::Write),
    ("copy", Copy),
    ("copy_driver", DriverCopy),
    ("triad", Triad),
    ("upload_pageable", Upload(Pageable)),
    ("upload_pinned", Upload(Pinned)),
    ("download_pageable", Download(Pageable)),
    ("download_pinned", Download(Pinned)),
    ("matrix_copy", Ladder(Rung::Copy)),
    ("matrix_copy_shared", Ladder(Rung::SharedCopy)),
    ("transpose_naive", Ladder(Rung::Naive)),
    ("transpose_coalesced", Ladder(Rung::Coalesced)),
    ("transpose_conflict_free", Ladder(Rung::ConflictFree)),
    ("transpose_library", LibraryTranspose),
];

#[derive(Serialize)]
pub struct Rate {
    pub test: &'static str,
    us: f64,
    bytes: usize,
    pub gb_per_s: f64,
    /// Is absent for a transfer, which the bus limits.
    share_of_peak: Option<f64>,
}

/// Adds to `rates` and prints as it goes, so that a failure or Ctrl-C loses nothing.
pub fn measure(
    rig: &mut Rig,
    bytes: usize,
    rates: &mut Vec<Rate>,
    out: &mut dyn Write,
) -> Result<()> {
    let buffer = || rig.device.zeros(bytes / WORD_BYTES);
    let mut buffers = [buffer()?, buffer()?, buffer()?];
    let kind = rig.device.kind();
    let rounds = match kind {
        DeviceKind::Cuda(_) => 10,
        DeviceKind::Cpu => 4,
        _ => 1,
    };
    write_line(out, ["test", "time (us)", "GB/s", "of peak"])?;
    let bar = progress::bar(TESTS.len());
    for (test, operation) in bar.wrap_iter(TESTS.into_iter()) {
        if matches!(operation, Ladder(rung) if rung.needs_shared_memory() && kind == DeviceKind::Cpu)
        {
            continue;
        }
        bar.set_message(test);
        let Timing { time, bytes } = operation.measure(rig, rounds, &mut buffers).context(test)?;
        let gb_per_s = gb_per_s(bytes, time);
        let peak = rig
            .peak
            .filter(|_| !matches!(operation, Upload(_) | Download(_)));
        let rate = Rate {
            test,
            us: time.as_nanos() as f64 / 1e3,
            bytes,
            gb_per_s,
            share_of_peak: peak.map(|peak| gb_per_s * 1e9 / peak as f64),
        };
        bar.suspend(|| rate.write(out))?;
        rates.push(rate);
    }
    let rate_of = |test| {
        rates
            .iter()
            .find(|rate| rate.test == test)
            .map(|rate| rate.gb_per_s)
    };
    if let (DeviceKind::Cuda(_), Some(ours), Some(drivers)) =
        (kind, rate_of("copy"), rate_of("copy_driver"))
    {
        let share = 100.0 * ours / drivers;
        bar.suspend(|| {
            writeln!(
                out,
                "\nThe copy kernel reaches {share:.1}% of the driver's copy."
            )
        })?;
    }
    Ok(())
}

impl Rate {
    fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        let (time, rate) = (format!("{:.1}", self.us), format!("{:.1}", self.gb_per_s));
        let share = self
            .share_of_peak
            .map_or("-".into(), |share| format!("{:.1}%", 100.0 * share));
        write_line(out, [self.test, &time, &rate, &share])
    }
}

fn write_line(out: &mut dyn Write, [test, time, rate, share]: [&str; 4]) -> io::Result<()> {
    writeln!(out, "{test:23} {time:>12} {rate:>9} {share:>9}")
}
