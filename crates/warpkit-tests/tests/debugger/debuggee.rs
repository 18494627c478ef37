//! The program that gdb looks at. It runs on the device that `WARPKIT_DEVICE` names.

use warpkit::prelude::*;

#[derive(Clone, Copy, Value)]
enum Side {
    Left = 1,
    Right,
}

#[derive(Clone, Copy, Value)]
struct Best {
    seen: u8,
    at: Option<(i128, [f32; 2])>,
    side: Side,
    other: Option<bool>,
}

#[derive(Clone, Copy, Value)]
struct Point {
    x: i16,
    y: [u8; 2],
}

#[inline(never)]
fn pause() {}

#[allow(unused_variables)]
fn main() -> warpkit::Result<()> {
    let (device, elsewhere) = (Device::auto()?, warpkit::DeviceKind::Cuda(3));
    let mut long = device.upload(&Vec::from_iter(0u32..1000))?;
    let empty = device.zeros::<f32>(0)?;
    let nested = device.upload(&[Point { x: -1, y: [2, 3] }])?;
    let held = (7, device.upload(&[[1.5f64; 2]])?);
    let mut total = device.scalar(2.5f32)?;
    let at = Some((-1 << 64, [0.5, 2.0]));
    let best = device.scalar(Best {
        seen: 3,
        at,
        side: Side::Right,
        other: None,
    })?;
    let (first, second) = (long.slice(10..15), long.slice(12..14));
    pause();
    total.set(-1.0)?;
    let mut tail = long.slice_mut(998..);
    tail.write(&[5, 6])?;
    pause();
    Ok(())
}
