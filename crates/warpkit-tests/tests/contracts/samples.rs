//! The two programs that introduce the library.

use crate::common::devices;
use warpkit::prelude::*;

#[derive(Clone, Copy, Value)]
struct Bounds {
    low: f32,
    high: f32,
}

#[device]
fn widen(a: Bounds, b: Bounds) -> Bounds {
    Bounds {
        low: a.low.min(b.low),
        high: a.high.max(b.high),
    }
}

#[test]
#[expect(
    unused_variables,
    reason = "the sample only shows the types of its results"
)]
fn the_iterator_sample_runs_as_written() -> warpkit::Result<()> {
    let device = Device::auto()?;
    let mut x = device.upload(&[3.0f32, -1.0, 4.0])?;

    let scale = 2.0f32;
    let total: f32 = x
        .iter()
        .filter(op!(|v: f32| v > 0.0))
        .map(op!(|v: f32| v * scale))
        .sum()?
        .get()?;

    let bounds: Option<Bounds> = x
        .iter()
        .map(op!(|v: f32| Bounds { low: v, high: v }))
        .reduce(op!(widen))?
        .get()?;

    let running: Vec<f32> = x.iter().inclusive_sum().collect()?.to_vec()?;
    let mut ids = device.range(0u32..3).collect()?;
    x.sort_pairs(&mut ids)?;
    Ok(())
}

#[test]
fn the_iterator_sample_gives_its_values() -> warpkit::Result<()> {
    for device in devices() {
        let (mut x, scale) = (device.upload(&[3.0f32, -1.0, 4.0])?, 2.0f32);
        let positive = x.iter().filter(op!(|v: f32| v > 0.0));
        assert_eq!(positive.map(op!(|v: f32| v * scale)).sum()?.get()?, 14.0);

        let points = x.iter().map(op!(|v: f32| Bounds { low: v, high: v }));
        let bounds = points.reduce(op!(widen))?.get()?;
        assert_eq!(bounds.map(|it| (it.low, it.high)), Some((-1.0, 4.0)));
        assert_eq!(
            x.iter().inclusive_sum().collect()?.to_vec()?,
            [3.0, 2.0, 6.0]
        );

        let mut ids = device.range(0u32..3).collect()?;
        x.sort_pairs(&mut ids)?;
        assert_eq!(x.to_vec()?, [-1.0, 3.0, 4.0]);
        assert_eq!(ids.to_vec()?, [1, 0, 2]);
    }
    Ok(())
}

#[kernel]
fn block_sums(input: &[f32], sums: &mut [f32]) {
    let at = grid::thread_index();
    let mine = if at < input.len() { input[at] } else { 0.0 };
    let total = block::sum(mine);
    if block::thread_index() == 0 {
        sums[grid::block_index()] = total;
    }
}

#[test]
fn the_kernel_sample_sums_each_block() -> warpkit::Result<()> {
    let items: Vec<f32> = (0..1000u16).map(f32::from).collect();
    let expected: Vec<f32> = items.chunks(256).map(|it| it.iter().sum()).collect();
    for device in devices() {
        let n = expected.len();
        let (x, mut sums) = (device.upload(&items)?, device.zeros(n)?);
        block_sums(&x, &mut sums).blocks(n).threads(256).launch()?;
        assert_eq!(sums.to_vec()?, expected);
    }
    Ok(())
}
