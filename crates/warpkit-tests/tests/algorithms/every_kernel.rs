//! Compiles each of the library's kernels for a spread of types and tile shapes, and checks its result.
//!
//! With `WARPKIT_SAVE_PTX` set, it leaves the files that `scripts/check_ptx.py` assembles.

use crate::common::*;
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
    with_tuning(Tuning::large_from(0))
}

fn with_tuning(tuning: Tuning) -> Result<Device> {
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

/// The radix sort past one block: in a cluster, and by levels in each class of sizes.
fn check_long_sorts<K: Sample>() -> Result<()> {
    let (len, mut devices) = (100_000, vec![(Device::auto()?, 20_000)]);
    for size_limits in [[len; 3], [0, len, len], [0, 0, len], [0; 3]] {
        let mut tuning = Tuning::default();
        tuning.sort.size_limits = size_limits;
        tuning.follows_rules = false;
        devices.push((with_tuning(tuning)?, len));
    }
    for (device, len) in devices {
        let mut items = samples::<K>(len);
        let (mut alone, mut paired) = (device.upload(&items)?, device.upload(&items)?);
        alone.sort()?;
        paired.sort_pairs(&mut device.zeros::<u32>(len)?)?;
        items.sort_by(|a, b| a.compare(*b));
        assert_same(&alone.to_vec()?, &items, "sort");
        assert_same(&paired.to_vec()?, &items, "sort_pairs");
    }
    Ok(())
}

#[test]
fn kernels_of_long_sorts() -> Result<()> {
    check_long_sorts::<u8>()?;
    check_long_sorts::<u32>()?;
    check_long_sorts::<f32>()?;
    check_long_sorts::<u64>()
}

#[test]
fn kernels_that_move_wide_values() -> Result<()> {
    let device = Device::auto()?;
    let mut values = samples::<[u64; 8]>(LEN);
    let (mut keys, mut y) = (
        device.range(0..LEN as u32).rev().collect()?,
        device.upload(&values)?,
    );
    keys.sort_pairs(&mut y)?;
    values.reverse();
    assert_same(&y.to_vec()?, &values, "sort_pairs");
    Ok(())
}

#[test]
fn kernels_with_long_maths() -> Result<()> {
    fn check<T: Number + Into<f64>>(x: T, one: impl Unary<T, Output = T>) -> Result<()> {
        let got = Device::auto()?.upload(&[x])?.iter().map(one).collect()?;
        assert!((got.to_vec()?[0].into() - 1.0).abs() < 1e-5);
        Ok(())
    }
    check(
        1e20,
        op!(|x: f32| x.sin().powi(2) + x.cos().abs().powf(2.0)),
    )?;
    check(
        1e200,
        op!(|x: f64| x.sin().powi(2) + x.cos().abs().powf(2.0)),
    )
}

/// The algorithms that rest on a comparator, on enough items for a pass of the merge sort.
fn check_ordered<T: Sample>(compare: impl warpkit::Compare<T>) -> Result<()> {
    let (small, large) = (Device::auto()?, with_large_tiles()?);
    for (device, offset) in [(&small, 0), (&large, 0), (&large, 1)] {
        let mut items = samples::<T>(offset + 8_500);
        let mut x = device.upload(&items)?;
        x.slice_mut(offset..).sort_by(compare)?;
        items[offset..].sort_by(|a, b| a.compare(*b));
        assert_same(&x.to_vec()?, &items, "sort_by");

        let (x, items) = (x.slice(offset..), &items[offset..]);
        let twice = x.iter().merge(x.iter()).collect()?;
        assert!(twice.iter().is_sorted()?.get()?);
        assert_eq!(twice.iter().intersection(x.iter()).count()?.get()?, x.len());
        assert_same(
            &x.iter().union(x.iter()).collect()?.to_vec()?,
            items,
            "union",
        );
    }

    // Pairs, and enough needles and items for an index.
    let (mut keys, mut ids) = (large.zeros::<T>(1 << 18)?, large.zeros::<u32>(8_500)?);
    keys.slice_mut(..ids.len())
        .sort_pairs_by(&mut ids, compare)?;
    assert_eq!(
        keys.slice(..1 << 17)
            .iter()
            .lower_bound(&keys)
            .max()?
            .get()?,
        Some(0)
    );
    Ok(())
}

#[test]
fn kernels_that_rest_on_a_comparator() -> Result<()> {
    check_ordered(op!(|a: u8, b: u8| a < b))?;
    check_ordered(op!(|a: u32, b: u32| a.cmp(&b)))?;
    check_ordered(op!(|a: f32, b: f32| a.total_cmp(&b)))?;
    check_ordered(op!(|a: f64, b: f64| a < b))?;
    check_ordered(op!(|a: (u32, u16), b: (u32, u16)| a.cmp(&b)))?;
    check_ordered(op!(
        |a: Affine, b: Affine| (a.scale, a.shift).cmp(&(b.scale, b.shift))
    ))
}

#[test]
fn kernels_of_top_k() -> Result<()> {
    /// In lanes, a warp, a block and a cluster, by groups, tile by tile, and spread out.
    fn check<T: Item>() -> Result<()> {
        let x = Device::auto()?.zeros::<T>(420_000)?;
        for (rows, len, k) in [
            (3, 8, 2),
            (3, 255, 8),
            (1, 70_000, 50),
            (5, 20_001, 2_000),
            (1, x.len(), 99_999),
        ] {
            let best = x
                .iter()
                .by(&Segments::rows(rows, len, len))
                .select_top::<u32>(k);
            let indices = best
                .collect()?
                .to_vec()?
                .into_iter()
                .map(|it| it.0 as usize);
            assert!(indices.eq((0..rows * k).map(|at| at % k)));
        }
        Ok(())
    }
    check::<f32>()?;
    check::<u64>()?;

    let device = Device::auto()?;
    let (x, ends) = (
        device.range(0..40_000u32).collect()?,
        device.upload(&[0, 9, 39_000u32])?,
    );
    let segments = x.iter().by(&Segments::from_offsets(ends.iter()));
    let last = segments.select_top_by::<u32>(1, op!(|a: u32, b: u32| a < b));
    assert_eq!(last.collect()?.to_vec()?, [(8, 8), (38_990, 38_999)]);
    Ok(())
}

#[test]
fn kernels_of_histograms() -> Result<()> {
    /// With enough items for each table, and with too few.
    fn check<T: Item, B: warpkit::algorithms::Binning<T>>(bins: impl Fn(usize) -> B) -> Result<()> {
        let x = Device::auto()?.zeros::<T>(9_001)?;
        for (count, offset) in [(9, 0), (9, 1), (9_000, 0), (9_000, 1), (10_000, 0)] {
            let counts = x.slice(offset..).iter().histogram(bins(count));
            assert_eq!(counts.sum()?.get()?, (x.len() - offset) as u64);
        }
        Ok(())
    }
    check(|count| Bins::even(0u8.., count))?;
    check(|count| Bins::even(-1.0f32..1.0, count))?;
    check(|count| Bins::even(-7i64..7, count))?;

    let device = Device::auto()?;
    let (x, edges) = (device.upload(&[1u32, 5, 6])?, device.upload(&[0u32, 2, 9])?);
    let segments = Segments::from_offsets(edges.slice(..2).iter());
    let counts = x.iter().by(&segments).histogram(Bins::edges(&edges));
    assert_eq!(counts.collect()?.to_vec()?, [1, 1]);
    Ok(())
}

/// Segments by bulk copy and through registers, columns, and runs.
fn check_segments<T: Sample>(op: impl Combine<T>, native: fn(T, T) -> T) -> Result<()> {
    let (device, all) = (with_large_tiles()?, samples::<T>(LEN));
    let (buffer, offsets) = (device.upload(&all)?, device.upload(&[0, LEN as u32 - 1])?);
    for offset in [0, 1] {
        let (x, items) = (
            buffer.slice(offset..).iter(),
            &all[offset..offset + LEN - 1],
        );
        let by = x.by(&Segments::from_offsets(offsets.iter()));
        let total = [native(all[0], reference::reduce(items, native).unwrap())];
        assert_same(&by.fold(all[0], op).collect()?.to_vec()?, &total, "reduce");
        let scanned = by.inclusive_scan(op).collect()?.to_vec()?;
        assert_same(&scanned, &reference::inclusive_scan(items, native), "scan");
        let column = x.by(&Segments::columns(1, LEN - 1, 1)).fold(all[0], op);
        assert_same(&column.collect()?.to_vec()?, &total, "column");

        let long = samples::<T>(offset + (1 << 14));
        let (buffer, long) = (device.upload(&long)?, &long[offset..]);
        let row = Segments::rows(1, long.len(), long.len());
        let total = [native(all[0], reference::reduce(long, native).unwrap())];
        let got = buffer
            .slice(offset..)
            .iter()
            .by(&row)
            .fold(all[0], op)
            .collect()?;
        assert_same(&got.to_vec()?, &total, "row");
    }
    Ok(())
}

#[test]
fn kernels_of_segments() -> Result<()> {
    check_segments::<f32>(ops::Add, |a, b| a + b)?;
    check_segments(op!(|a: Affine, b: Affine| a.then(b)), Affine::then)?;
    let keys = with_large_tiles()?.upload(&[1u32, 1, 1, 2])?;
    for (offset, ones) in [(0, 3), (1, 2)] {
        let runs = Segments::runs(keys.slice(offset..).iter());
        let sums = runs.keys().zip(keys.slice(offset..).iter().by(&runs).sum());
        assert_eq!(sums.collect()?.to_vec()?, [(1, ones), (2, 2)]);
        assert_eq!(runs.lens().collect()?.to_vec()?, [ones as usize, 1]);
    }
    Ok(())
}

#[test]
fn kernels_of_segmented_sorts() -> Result<()> {
    let (device, len) = (Device::auto()?, 6_000);
    let offsets = device.upload(&[0, 9, len as u32])?;
    let segments = Segments::from_offsets(offsets.iter());
    let (mut words, mut wide) = (device.zeros::<u32>(len)?, device.zeros::<u64>(len)?);
    let floats = device.upload(&samples::<f32>(len))?;
    let order = floats.iter().by(&segments).argsort::<u32>();
    order.collect_into(&mut words)?;
    words.by(&segments).sort()?;
    assert!(
        words
            .to_vec()?
            .into_iter()
            .eq((0..9).chain(0..len as u32 - 9))
    );
    words.by(&segments).sort_by(op!(|a: u32, b: u32| a > b))?;
    assert_eq!(words.slice(8..10).to_vec()?, [0, len as u32 - 10]);
    wide.slice_mut(..1).write(&[1])?;
    wide.by(&Segments::columns(2, len / 2, 2)).sort()?;
    assert_eq!(wide.slice(len - 2..).to_vec()?, [1, 0]);
    Ok(())
}

#[test]
fn kernels_that_move_or_find_items() -> Result<()> {
    fn check<T: Number>() -> Result<()> {
        let (small, large) = (Device::auto()?, with_large_tiles()?);
        let is_one = op!(|v: T| v == T::ONE);
        for (device, offset) in [(&small, 0), (&large, 0), (&large, 1)] {
            let (mut x, mut y) = (
                device.zeros::<T>(offset + 1024)?,
                device.zeros(offset + 1024)?,
            );
            let (mut x, mut y) = (x.slice_mut(offset..), y.slice_mut(offset..));
            device.repeat_n((1u32, T::ONE), 1).scatter(&mut x)?;
            x.transpose_into(32, 32, &mut y)?;
            y.reverse()?;
            assert_eq!(y.iter().position(is_one)?.get()?, Some(1023 - 32));
            assert_eq!(y.iter().dedup().collect()?.len(), 3);
            assert_eq!(y.partition(is_one)?.get()?, 1);
            assert_eq!(y.in_place().filter(is_one).store()?.get()?, 1);
        }
        Ok(())
    }
    check::<u8>()?;
    check::<f32>()?;
    check::<u64>()?;

    let device = with_large_tiles()?;
    let (lens, mut slots) = (device.upload(&[2u32, 0, 3])?, device.zeros(4)?);
    let pairs = lens.iter().expand(op!(|len: u32| 0..len));
    let items = pairs.map(op!(|(_, at): (u32, u32)| at)).gather(&lens);
    assert_eq!(items.collect()?.to_vec()?, [2, 0, 2, 0, 3]);
    assert_eq!(items.sum()?.get()?, 7);
    assert_eq!(
        items.filter(op!(|v: u32| v > 0)).collect()?.to_vec()?,
        [2, 2, 3]
    );
    pairs.scatter_reduce(&mut slots, ops::Add)?;
    assert_eq!(slots.to_vec()?, [0, 0, 1, 3]);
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
