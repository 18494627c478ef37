//! Long work as short launches, which a display's watchdog lets pass and a progress bar can follow.

use crate::{interrupt, progress};
use anyhow::Result;
use std::{
    ops::Range,
    time::{Duration, Instant},
};
use warpkit::{Device, DeviceKind};

/// Long enough to hide the gap between two launches.
const SHORTEST: Duration = Duration::from_millis(25);
const LONGEST: Duration = Duration::from_millis(100);
/// It keeps a grid within its limit, even for blocks of one thread.
const MOST_ITEMS: u64 = 1 << 32;

/// Calls `launch`, which must wait for its work, on consecutive parts of `0..steps`. Each step has
/// `items` items, of up to a few thousand instructions each.
pub fn in_short_launches(
    device: &Device,
    steps: u64,
    items: u64,
    mut launch: impl FnMut(Range<u64>) -> warpkit::Result<()>,
) -> Result<()> {
    let mut launch_items: u64 = match device.kind() {
        DeviceKind::Cuda(_) => 1 << 22,
        _ => 1 << 14,
    };
    let (bar, mut done) = (progress::bar(steps as usize), 0);
    while done < steps {
        interrupt::check()?;
        let (start, end) = (Instant::now(), done + launch_items.div_ceil(items));
        launch(done..end.min(steps))?;
        match start.elapsed() {
            time if time < SHORTEST => launch_items = (launch_items * 2).min(MOST_ITEMS),
            time if time > LONGEST => launch_items = launch_items.div_ceil(2),
            _ => {}
        }
        done = end;
        bar.set_position(done);
    }
    Ok(())
}
