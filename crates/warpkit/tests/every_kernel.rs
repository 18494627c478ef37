//! Compiles each of the library's kernels for a spread of types and tile shapes, and checks its result.
//!
//! With `WARPKIT_SAVE_PTX` set, it leaves the files that `scripts/check_ptx.py` assembles.

mod common;

use common::*;
use std::sync::atomic::Ordering::Relaxed;
use warpkit::{
    __testing::{Settings, Tuning},
    Result,
    prelude::*,
};

/// Short enough for the small tiles, whatever the item.
const LEN: usize = 601;

/// The device, with the large tiles even for short input.
fn with_large_tiles() -> Result<Device> {
    let mut tuning = Tuning::default();
    for policy in [
        &mut tuning.store,
        &mut tuning.reduce,
        &mut tuning.scan,
        &mut tuning.filter,
    ] {
        policy.small_bytes = 0;
    }
    let portable = std::env::var_os("WARPKIT_PORTABLE").is_some_and(|it| it == "1");
    Device::with_settings(
        Device::auto()?.kind(),
        Settings {
            portable,
            tuning,
            ..Settings::default()
        },
    )
}

/// The algorithms whose kernels depend on the tile shape and on alignment.
fn check_tiled<T: Sample>(
    device: &Device,
    offset: usize,
    op: impl Combine<T>,
    native: fn(T, T) -> T,
    keep: impl Unary<T, Output = bool>,
) -> Result<()> {
    let all = samples::<T>(offset + LEN);
    let (buffer, items) = (device.upload(&all)?, &all[offset..]);
    let x = buffer.slice(offset..).iter();
    assert_same(&x.collect()?.to_vec()?, items, "copy");

    let total = x.reduce(op)?.get()?;
    assert_same(
        total.as_slice(),
        reference::reduce(items, native).as_slice(),
        "reduce",
    );

    let scanned = x.inclusive_scan(op).collect()?.to_vec()?;
    assert_same(&scanned, &reference::inclusive_scan(items, native), "scan");

    let kept = x.filter(keep).collect()?.to_vec()?;
    let expected: Vec<_> = items.iter().copied().filter(|&v| keep(v)).collect();
    assert_same(&kept, &expected, "filter");
    Ok(())
}

fn check_type<T: Sample>(
    op: impl Combine<T>,
    native: fn(T, T) -> T,
    keep: impl Unary<T, Output = bool>,
) -> Result<()> {
    let (small, large) = (Device::auto()?, with_large_tiles()?);
    // Misaligned large tiles need the most registers, so they are the ones that could spill.
    for (device, offset) in [(&small, 0), (&large, 0), (&large, 1)] {
        check_tiled(device, offset, op, native, keep)?;
    }

    let items = samples::<T>(LEN);
    let mut order: Vec<_> = (0..LEN as u32).collect();
    order.sort_by(|&a, &b| items[a as usize].compare(items[b as usize]));
    let sorted: Vec<_> = order.iter().map(|&at| items[at as usize]).collect();

    let (mut keys, mut ids) = (large.upload(&items)?, large.range(0..LEN as u32).collect()?);
    let least = keys.iter().argmin()?.get()?;
    assert_eq!(least.map(|it| it.0), Some(order[0] as usize));
    keys.sort_pairs(&mut ids)?;
    assert_eq!(ids.to_vec()?, order);
    keys.write(&items)?;
    keys.sort()?;
    assert_same(&keys.to_vec()?, &sorted, "sort");
    Ok(())
}

macro_rules! types {
    ($($name:ident: $ty:ty, $op:expr, $native:expr, $keep:expr;)*) => {$(
        #[test]
        fn $name() -> Result<()> {
            check_type::<$ty>($op, $native, $keep)
        }
    )*};
}
types! {
    kernels_for_u8: u8, ops::Add, u8::wrapping_add,
        op!(|v: u8| v > 99);
    kernels_for_u16: u16, ops::Max, u16::max,
        op!(|v: u16| v % 2 == 1);
    kernels_for_f16: f16, ops::Add, |a, b| a + b,
        op!(|v: f16| v > f16::ZERO);
    kernels_for_u32: u32, ops::Add, u32::wrapping_add,
        op!(|v: u32| v % 2 == 1);
    kernels_for_f32: f32, ops::Add, |a, b| a + b,
        op!(|v: f32| v > 0.0);
    kernels_for_u64: u64, ops::Add, u64::wrapping_add,
        op!(|v: u64| v % 2 == 1);
    kernels_for_f64: f64, ops::Add, |a, b| a + b,
        op!(|v: f64| v > 0.0);
    kernels_for_a_tuple: (u32, u16), ops::Min, Ord::min,
        op!(|v: (u32, u16)| v.1 > 999);
    kernels_for_a_padded_struct: Affine, op!(|a: Affine, b: Affine| a.then(b)), Affine::then,
        op!(|v: Affine| v.shift % 2 == 1);
}

#[test]
fn kernels_for_fused_sources_and_effects() -> Result<()> {
    let device = with_large_tiles()?;
    let (mut ones, mut total) = (device.zeros::<u32>(LEN)?, device.zeros::<u32>(1)?);
    ones.fill(1)?;
    let ranks = ones.iter().exclusive_sum().collect()?;
    assert!(ranks.to_vec()?.into_iter().eq(0..LEN as u32));

    let pairs = ranks.iter().gather(&ones).zip(ranks.iter());
    let odd = pairs.filter_map(op!(
        |(one, rank): (u32, u32)| (rank % 2 == one).then_some(rank)
    ));
    assert_eq!(odd.sum()?.get()?, 300 * 300);
    assert!(
        odd.collect()?
            .to_vec()?
            .into_iter()
            .eq((1..LEN as u32).step_by(2))
    );

    let cell = total.as_atomic();
    odd.for_each(op!(|rank: u32| {
        cell[0].fetch_add(rank, Relaxed);
    }))?;
    assert_eq!(total.to_vec()?, [300 * 300]);
    Ok(())
}
