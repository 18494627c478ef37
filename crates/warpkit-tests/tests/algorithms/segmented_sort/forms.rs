//! Each kind of segments, each form of the sort, and what is refused.

use super::*;
use std::cmp::Reverse;
use warpkit::algorithms::segments::Segmentation;

const LEN: usize = 1_800;

/// One setup for each kind of device, with tiles so small that `LEN` items can be a long segment.
fn small_setups() -> Vec<Setup> {
    let mut all = setups();
    all.retain(|it| it.tiny || it.device.kind() == DeviceKind::Cpu);
    all.dedup_by_key(|it| it.device.kind());
    all
}

fn grid(count: usize, len: usize, pitch: usize, stride: usize) -> Vec<Vec<usize>> {
    (0..count)
        .map(|line| (0..len).map(|at| line * pitch + at * stride).collect())
        .collect()
}

fn check_kind(
    setup: &Setup,
    segments: &Segments<impl Segmentation>,
    positions: &[Vec<usize>],
) -> Result<()> {
    let (items, floats) = (samples::<u32>(LEN), odd_floats(LEN));
    let mut x = setup.device.upload(&items)?;
    x.by(segments).sort()?;
    assert_same(&x.to_vec()?, &sorted(&items, positions), setup);
    let indices = setup
        .device
        .upload(&floats)?
        .iter()
        .by(segments)
        .argsort::<u32>()
        .collect()?;
    assert_same(
        &indices.to_vec()?,
        &argsorted(&floats, positions, f32::compare).concat(),
        setup,
    );
    Ok(())
}

#[test]
fn every_kind_of_segments() -> Result<()> {
    for setup in &small_setups() {
        for (count, len, stride) in [(0, 5, 5), (5, 0, 1), (200, 7, 9), (3, 590, 600)] {
            check_kind(
                setup,
                &Segments::rows(count, len, stride),
                &grid(count, len, stride, 1),
            )?;
        }
        for (count, len, stride) in [(4, 0, 4), (170, 10, 171), (2, 599, 3)] {
            check_kind(
                setup,
                &Segments::columns(count, len, stride),
                &grid(count, len, 1, stride),
            )?;
        }
        let ranges = [
            (900u32, 1_799u32),
            (5, 5),
            (40, 43),
            (100, 200),
            (0, 31),
            (200, 202),
        ];
        let positions = ranges.map(|(start, end)| Vec::from_iter(start as usize..end as usize));
        check_kind(
            setup,
            &Segments::from_ranges(setup.device.upload(&ranges)?.iter()),
            &positions,
        )?;

        let cuts = [&[0], &mixed_cuts(LEN, 4)[..], &[LEN as u32]].concat();
        let keys: Vec<_> = (0..LEN as u32)
            .map(|at| cuts.partition_point(|&cut| cut <= at))
            .collect();
        check_kind(
            setup,
            &Segments::runs(setup.device.upload(&keys)?.iter()),
            &between(&cuts),
        )?;
    }
    Ok(())
}

#[test]
fn by_key_and_with_several_values() -> Result<()> {
    for setup in &small_setups() {
        let (device, items, cuts) = (&setup.device, samples::<u32>(LEN), mixed_cuts(LEN, 6));
        let (offsets, positions) = (device.upload(&cuts)?, between(&cuts));
        let segments = Segments::from_offsets(offsets.iter());
        let falling: fn(u32, u32) -> Ordering = |a, b| (b as i16 >> 6).cmp(&(a as i16 >> 6));

        let (mut x, outside) = (device.upload(&items)?, items[0]);
        x.by(&segments).sort_by_key(op!(|v: u32| {
            assert!(v != outside, "an item in no segment got a key");
            Reverse(v as i16 >> 6)
        }))?;
        assert_same(
            &x.to_vec()?,
            &moved(&items, &origins(&items, &positions, falling)),
            setup,
        );

        let (bytes, expected) = (
            samples::<u8>(LEN),
            origins(&items, &positions, top_bits_order),
        );
        let (mut x, mut y) = (device.upload(&items)?, device.upload(&bytes)?);
        let mut ids = device.range(0..LEN as u32).collect()?;
        x.by(&segments)
            .sort_pairs_by((&mut ids, &mut y), by_top_bits(HONEST, 0))?;
        assert_same(&ids.to_vec()?, &expected, setup);
        assert_same(&y.to_vec()?, &moved(&bytes, &expected), setup);

        let (mut x, mut ids) = (
            device.upload(&items)?,
            device.range(0..LEN as u32).collect()?,
        );
        let mut y = device.upload(&bytes)?;
        x.sort_pairs_by((&mut ids, &mut y), by_top_bits(HONEST, 0))?;
        let expected = origins(&items, &grid(1, LEN, 0, 1), top_bits_order);
        assert_same(&ids.to_vec()?, &expected, setup);
        assert_same(&y.to_vec()?, &moved(&bytes, &expected), setup);
    }
    Ok(())
}

#[test]
fn keys_too_wide_for_the_radix_sort_and_their_values() -> Result<()> {
    for setup in &small_setups() {
        let (items, cuts) = (samples::<u32>(LEN), mixed_cuts(LEN, 7));
        let (mut x, offsets) = (setup.device.upload(&items)?, setup.device.upload(&cuts)?);
        let mut ids = setup.device.range(0..LEN as u32).collect()?;
        let key = op!(|v: u32| [(v >> 30) as u64, 7, (v >> 22) as u64]);
        x.by(&Segments::from_offsets(offsets.iter()))
            .sort_pairs_by_key(&mut ids, key)?;
        assert_same(
            &ids.to_vec()?,
            &origins(&items, &between(&cuts), top_bits_order),
            setup,
        );
    }
    Ok(())
}

#[test]
fn argsorts_of_overlapping_rows_and_what_follows() -> Result<()> {
    for setup in &small_setups() {
        let (items, windows) = (samples::<u32>(LEN), Segments::rows(4, 400, 100));
        let expected = argsorted(&items, &grid(4, 400, 100, 1), top_bits_order).concat();
        let x = setup.device.upload(&items)?;
        let by_comparator = x
            .iter()
            .by(&windows)
            .argsort_by::<u32>(by_top_bits(HONEST, 0));
        assert_same(&by_comparator.collect()?.to_vec()?, &expected, setup);
        let by_key = x
            .iter()
            .by(&windows)
            .argsort_by_key::<u32, _>(op!(|v: u32| (v >> 22) as f32));
        let gathered = by_key.gather(&x).collect()?;
        assert_same(&gathered.to_vec()?, &moved(&items, &expected), setup);
    }
    Ok(())
}

#[test]
fn argsort_of_wide_rows() -> Result<()> {
    for device in devices() {
        let (floats, rows) = (
            samples::<f32>(2 * 32_000),
            Segments::rows(2, 32_000, 32_000),
        );
        let indices = device
            .upload(&floats)?
            .iter()
            .by(&rows)
            .argsort::<u32>()
            .collect()?;
        let expected = argsorted(&floats, &grid(2, 32_000, 32_000, 1), f32::compare);
        assert_same(&indices.to_vec()?, &expected.concat(), device.kind());
    }
    Ok(())
}

#[test]
fn bad_segments_and_values_are_errors() -> Result<()> {
    for setup in &small_setups() {
        let (device, len) = (&setup.device, LEN as u32);
        let mut x = device.upload(&samples::<u32>(LEN + 1))?;
        let guard = x.slice(LEN..).to_vec()?;
        for cuts in [
            [0, 900, 4, 1_000],
            [0, 30, 10, 50],
            [0, 5, 7, len + 1],
            [0, len, 0, len],
        ] {
            let offsets = device.upload(&cuts)?;
            x.slice_mut(..LEN)
                .by(&Segments::from_offsets(offsets.iter()))
                .sort()?;
            let error = device.default_stream().wait().unwrap_err();
            assert!(
                matches!(&error, Error::Fault { cause, .. } if cause.contains("segment")),
                "{error}"
            );
        }
        assert_eq!(x.slice(LEN..).to_vec()?, guard);

        assert!(matches!(
            x.by(&Segments::rows(2, LEN, LEN)).sort(),
            Err(Error::Limit { .. })
        ));
        assert!(matches!(
            x.by(&Segments::rows(2, 9, 8)).sort(),
            Err(Error::Invalid { .. })
        ));
        let (mut floats, rows) = (device.zeros::<f32>(300)?, Segments::rows(1, 300, 300));
        let unequal = floats.by(&rows).sort_pairs(&mut x);
        assert!(matches!(unequal, Err(Error::LengthMismatch { .. })));
    }
    Ok(())
}

#[test]
fn an_index_type_need_only_number_the_longest_segment() -> Result<()> {
    for device in devices() {
        let x = device.zeros::<u8>(512)?;
        let argsort = |cuts: [u32; 3]| {
            let offsets = device.upload(&cuts)?;
            x.iter()
                .by(&Segments::from_offsets(offsets.iter()))
                .argsort_by::<u8>(op!(|a: u8, b: u8| a < b))
                .collect()?
                .to_vec()
        };
        assert!(
            argsort([0, 256, 512])?
                .into_iter()
                .eq((0..=255).chain(0..=255))
        );
        assert!(
            argsort([0, 257, 512])
                .unwrap_err()
                .to_string()
                .contains("too narrow")
        );
    }
    Ok(())
}
