//! Which bin a sample falls in.

use super::*;
use std::ops::{Bound, RangeBounds};
use warpkit::algorithms::Evenly;

fn even<T: Evenly>(
    device: &Device,
    samples: &[T],
    range: impl RangeBounds<T>,
    count: usize,
) -> Result<Vec<u64>> {
    let samples = device.upload(samples)?;
    let counts = samples.iter().histogram(Bins::even(range, count));
    counts.collect()?.to_vec()
}

#[test]
fn edges_that_are_no_integers_and_negative_samples() -> Result<()> {
    for device in &devices() {
        let counts = even(device, &[2u32, 6, 7, 2, 3, 0, 2, 2, 6, 999], 0..12, 7)?;
        assert_eq!(counts, [1, 5, 0, 2, 1, 0, 0]);
        assert_eq!(even(device, &[-60i8, -1, 10, 63], -60..64, 4)?, [1; 4]);
    }
    Ok(())
}

fn check_integers<T: Evenly + Sample + Ord + Into<i128> + TryFrom<i128>>(
    extremes: (T, T),
) -> Result<()> {
    let mut rng = fastrand::Rng::with_seed(1);
    for device in &devices() {
        for round in 0..24 {
            let (a, b) = (T::sample(&mut rng), T::sample(&mut rng));
            let (first, last) = if round < 3 {
                extremes
            } else {
                (a.min(b), a.max(b))
            };
            let low: i128 = first.into();
            let width = ((last.into() - low) >> (round / 3 % 4 * size_of::<T>() * 5 / 2)) + 1;
            let last = T::try_from(low + width - 1).ok().unwrap();
            let count = [1, rng.i128(2..20), rng.i128(20..3000)][round % 3];
            // Both sides of some edges, and of the ends.
            let edges = (0..=count).step_by(count as usize / 40 + 1).chain([count]);
            let near =
                edges.flat_map(|edge| (-1..2).map(move |by| low + edge * width / count + by));
            let samples: Vec<T> = near
                .filter_map(|it| T::try_from(it).ok())
                .chain([a, b])
                .collect();
            let bin = |&sample: &T| {
                let offset = sample.into() - low;
                (0..width)
                    .contains(&offset)
                    .then(|| (offset * count / width) as usize)
            };
            assert_eq!(
                even(device, &samples, first..=last, count as usize)?,
                counted(samples.iter().map(bin), count as usize),
                "{count} bins on {first:?}..={last:?}"
            );
        }
    }
    Ok(())
}

#[test]
fn integer_edges_are_exact_for_every_range() -> Result<()> {
    check_integers((i8::MIN, i8::MAX))?;
    check_integers((u32::MIN, u32::MAX))?;
    check_integers((i32::MIN, i32::MAX))?;
    check_integers((i64::MIN, i64::MAX))
}

#[test]
fn every_kind_of_bound() -> Result<()> {
    for device in &devices() {
        assert_eq!(even(device, &[i8::MIN, -1, 0, i8::MAX], .., 2)?, [2, 2]);
        let above_zero = (Bound::Excluded(0), Bound::Included(4));
        assert_eq!(even(device, &[0u32, 1, 2, 3, 4, 5], above_zero, 2)?, [2, 2]);
        let samples = [
            -0.0,
            0.0,
            1.0,
            1f32.next_down(),
            -1e-45,
            f32::NAN,
            f32::INFINITY,
        ];
        assert_eq!(even(device, &samples, 0.0..1.0, 2)?, [2, 1]);
        assert_eq!(even(device, &samples, 0.0..=1.0, 2)?, [2, 2]);
    }
    Ok(())
}

#[test]
fn a_float_on_an_edge_falls_above_it() -> Result<()> {
    for device in &devices() {
        for step in [3.0f32, 7.0, 49.0, 0.375] {
            let edges: Vec<_> = (-3..=97).map(|at| at as f32 * step).collect();
            let range = edges[0]..edges[100];
            assert_eq!(even(device, &edges, range.clone(), 100)?, [1; 100]);
            let below: Vec<_> = edges.iter().map(|it| (it - 1e-6).next_down()).collect();
            assert_eq!(even(device, &below, range, 100)?, [1; 100]);
        }
        let halves = [0.0, 0.25, 0.5, 1.0].map(f16::from_f32);
        assert_eq!(even(device, &halves, f16::ZERO..f16::ONE, 2)?, [2, 1]);
    }
    Ok(())
}

#[test]
fn the_widest_and_the_narrowest_floats() -> Result<()> {
    for device in &devices() {
        let samples = [f64::MIN, -1e308, -1e300, 0.0, 1e308, f64::MAX];
        assert_eq!(
            even(device, &samples, f64::MIN..=f64::MAX, 4)?,
            [2, 1, 1, 2]
        );
        let samples = [0, 1, 2, 3, 4].map(f64::from_bits);
        assert_eq!(even(device, &samples, 0.0..samples[4], 2)?, [2, 2]);
    }
    Ok(())
}

#[test]
fn given_edges_go_by_the_order_of_keys() -> Result<()> {
    for setup in setups() {
        // So many get an index of the edges.
        let is_many = !setup.tiny && setup.device.kind() != warpkit::DeviceKind::Cpu;
        let mut items = samples::<f32>(if is_many { 1 << 17 } else { 3_001 });
        items.extend([f32::NAN, -0.0, f32::INFINITY, f32::NEG_INFINITY]);
        let x = setup.device.upload(&items)?;
        for len in [700, 0, 5].into_iter().take(if is_many { 1 } else { 3 }) {
            let mut edges = [&items[..len], &items[..len / 2], &[0.0, f32::NAN]].concat();
            edges.sort_by(|a, b| a.compare(*b));
            let bin = |&it: &f32| {
                edges
                    .partition_point(|edge| edge.compare(it).is_le())
                    .checked_sub(1)
            };
            let counts = x
                .iter()
                .histogram(Bins::edges(&setup.device.upload(&edges)?))
                .collect()?;
            let expected = counted(items.iter().map(bin), edges.len() - 1);
            assert_eq!(counts.to_vec()?, expected, "{setup:?}");
        }
    }
    Ok(())
}

#[test]
fn an_index_is_never_cut_to_its_low_bits() -> Result<()> {
    for device in devices() {
        let wide = device.upload(&[1i64, 1 << 32 | 1, -1, i64::MIN])?;
        assert_eq!(
            wide.iter()
                .histogram(Bins::indices(2))
                .collect()?
                .to_vec()?,
            [0, 1]
        );
        let narrow = device.upload(&[1i8, -1])?;
        let counts = narrow.iter().histogram(Bins::indices(300)).collect()?;
        assert_eq!(counts.to_vec()?, counted([Some(1)], 300));
    }
    Ok(())
}

#[test]
fn bins_that_make_no_sense_are_errors() -> Result<()> {
    let device = &Device::cpu();
    let cause = |outcome: Result<Vec<u64>>| outcome.unwrap_err().to_string();
    assert!(cause(even(device, &[1u32], 0..9, 0)).contains("at least one bin"));
    assert!(cause(even(device, &[1u32], 5..5, 2)).contains("is empty"));
    assert!(cause(even(device, &[1f32], 5.0..=5.0, 2)).contains("is empty"));
    assert!(cause(even(device, &[1f32], 0.0.., 2)).contains("finite"));
    assert!(cause(even(device, &[1f32], f32::NAN..1.0, 2)).contains("finite"));
    assert!(matches!(
        even(device, &[1u32], .., (1 << 31) + 1),
        Err(Error::Limit { .. })
    ));
    let (x, foreign) = (
        device.upload(&[1f32])?,
        Device::simulator().upload(&[0f32, 2.0])?,
    );
    let by_edges = |edges| x.iter().histogram(Bins::edges(edges)).collect()?.to_vec();
    assert!(cause(by_edges(&x)).contains("two edges"));
    assert!(matches!(
        by_edges(&foreign),
        Err(Error::MixedDevices { .. })
    ));
    Ok(())
}
