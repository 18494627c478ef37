use crate::{common::*, for_each_number, for_each_type};
use std::cmp::Ordering;
use warpkit::prelude::*;

#[test]
fn grouping_depends_on_positions_alone() -> warpkit::Result<()> {
    for setup in setups() {
        for len in setup.edge_lengths() {
            let (items, floats) = (samples::<u32>(len), samples::<f32>(len));
            let (x, expected) = (setup.device.upload(&items)?, reference::reduce(&items, mix));
            assert_eq!(
                x.iter().reduce(op!(mix))?.get()?,
                expected,
                "{len} items on {setup:?}"
            );

            let sum = setup.device.upload(&floats)?.iter().sum()?.get()?;
            assert_same(
                &[sum],
                &[reference::reduce(&floats, |a, b| a + b).unwrap_or(-0.0)],
                (len, &setup),
            );
        }
    }
    Ok(())
}

#[test]
fn filtered_items_leave_holes() -> warpkit::Result<()> {
    for setup in setups() {
        for len in setup.some_lengths() {
            let (items, floats) = (samples::<u32>(len), samples::<f32>(len));
            let (x, y) = (setup.device.upload(&items)?, setup.device.upload(&floats)?);
            for every in [1, 3, 500, u32::MAX] {
                let kept = x.iter().filter(op!(|v: u32| v.is_multiple_of(every)));
                let holes: Vec<_> = items
                    .iter()
                    .map(|&v| v.is_multiple_of(every).then_some(v))
                    .collect();
                let expected = reference::reduce_with_holes(&holes, mix);
                assert_eq!(
                    kept.fold(7, op!(mix))?.get()?,
                    expected.map_or(7, |it| mix(7, it)),
                    "{setup:?}"
                );
                assert_eq!(
                    kept.count()?.get()?,
                    holes.iter().flatten().count(),
                    "{setup:?}"
                );
            }

            let sum = y
                .iter()
                .filter_map(op!(|v: f32| (v > 0.0).then_some(2.0 * v)))
                .sum()?
                .get()?;
            let holes: Vec<_> = floats
                .iter()
                .map(|&v| (v > 0.0).then_some(2.0 * v))
                .collect();
            assert_same(
                &[sum],
                &[reference::reduce_with_holes(&holes, |a, b| a + b).unwrap_or(-0.0)],
                &setup,
            );
        }
    }
    Ok(())
}

#[test]
fn operands_keep_their_order_and_are_never_padding() -> warpkit::Result<()> {
    for setup in setups() {
        for len in setup.some_lengths() {
            let maps = samples::<Affine>(len);
            let composed = setup
                .device
                .upload(&maps)?
                .iter()
                .reduce(op!(Affine::then))?
                .get()?;
            assert_eq!(
                composed,
                maps.into_iter().reduce(Affine::then),
                "{len} items on {setup:?}"
            );
        }
    }
    Ok(())
}

#[test]
fn sums_of_every_number_type() {
    fn check<T: Number + Sample>() {
        for setup in setups() {
            let items = samples::<T>(setup.long());
            let sum = setup
                .device
                .upload(&items)
                .unwrap()
                .iter()
                .sum()
                .unwrap()
                .get()
                .unwrap();
            assert_same(
                &[sum],
                &[reference::reduce(&items, *ops::Add).unwrap()],
                &setup,
            );
        }
    }
    for_each_number!(check);
}

fn first_best<T: Sample>(items: &[T], better: Ordering) -> (usize, T) {
    items
        .iter()
        .copied()
        .enumerate()
        .reduce(|a, b| if b.1.compare(a.1) == better { b } else { a })
        .unwrap()
}

fn check_extremes<T: Sample>(setup: &Setup, items: &[T]) -> warpkit::Result<()> {
    let x = setup.device.upload(items)?;
    let (least, greatest) = (
        first_best(items, Ordering::Less),
        first_best(items, Ordering::Greater),
    );
    let found = [
        x.iter().argmin()?.get()?.unwrap(),
        x.iter().argmax()?.get()?.unwrap(),
    ];
    assert_same(&found, &[least, greatest], setup);
    assert_same(
        &[
            x.iter().min()?.get()?.unwrap(),
            x.iter().max()?.get()?.unwrap(),
        ],
        &[least.1, greatest.1],
        setup,
    );
    Ok(())
}

#[test]
fn extremes_of_every_kind_of_key() {
    fn check<T: Sample>() {
        for setup in setups()
            .iter()
            .filter(|it| it.tiny || it.device.kind() != warpkit::DeviceKind::Simulator)
        {
            check_extremes(setup, &samples::<T>(setup.long())).unwrap();
        }
    }
    for_each_number!(check);
    for_each_type!(check: bool, (i8, f32), Affine);
}

#[test]
fn ties_go_to_the_lowest_index_and_nan_is_greatest() -> warpkit::Result<()> {
    for setup in setups() {
        for items in [
            &[f32::INFINITY; 10][..],
            &[0.0, -0.0],
            &[-0.0, 0.0],
            &[1.0, f32::NAN, f32::INFINITY, -f32::NAN],
        ] {
            check_extremes(&setup, items)?;
        }
        check_extremes(&setup, &vec![1.0f32; setup.long()])?;
        let infinities = setup.device.upload(&[f32::INFINITY; 10])?;
        assert_eq!(infinities.iter().argmin()?.get()?, Some((0, f32::INFINITY)));
        assert_eq!(infinities.slice(..0).iter().argmin()?.get()?, None);
        assert_eq!(infinities.slice(..0).iter().max()?.get()?, None);
    }
    Ok(())
}

#[test]
fn argmax_after_a_filter_counts_the_items_kept() -> warpkit::Result<()> {
    for setup in setups() {
        let items = samples::<u16>(setup.long());
        let kept: Vec<_> = items.iter().copied().filter(|v| v % 3 == 1).collect();
        let found = setup
            .device
            .upload(&items)?
            .iter()
            .filter(op!(|v: u16| v % 3 == 1))
            .argmax()?
            .get()?;
        assert_eq!(
            found,
            Some(first_best(&kept, Ordering::Greater)),
            "{setup:?}"
        );
    }
    Ok(())
}

#[test]
fn a_float_sum_has_one_bit_pattern_in_every_run() -> warpkit::Result<()> {
    let expected = reference::reduce(&vec![0.1f64; 250_000], |a, b| a + b).unwrap();
    for device in devices() {
        for _ in 0..if device.kind() == warpkit::DeviceKind::Simulator {
            3
        } else {
            200
        } {
            assert_eq!(
                device.repeat_n(0.1f64, 250_000).sum()?.get()?.to_bits(),
                expected.to_bits()
            );
        }
    }
    Ok(())
}

#[test]
fn an_operator_with_an_identity_gives_none_for_no_items() -> warpkit::Result<()> {
    for setup in setups() {
        let (x, mut flag) = (setup.device.zeros::<u32>(3000)?, setup.device.zeros(1)?);
        for (len, least, total) in [(0, 0, None), (3000, 1, None), (3000, 0, Some(0))] {
            let (items, keep) = (x.slice(..len).iter(), op!(|it: u32| it >= least));
            assert_eq!(
                items.filter(keep).reduce(ops::Add)?.get()?,
                total,
                "{setup:?}"
            );
            let expanded = items.expand(op!(|it: u32| least..it + 1));
            let zeros = expanded.map(op!(|(it, _): (u32, u32)| it));
            assert_eq!(zeros.reduce(ops::Add)?.get()?, total, "{setup:?}");
            items.reduce_into(ops::Add, op!(|it: Option<u32>| it.is_some()), &mut flag)?;
            assert_eq!(flag.to_vec()?, [len > 0], "{setup:?}");
        }
        let offsets = setup.device.upload(&[0u32, 0, 3000, 3000])?;
        let segments = Segments::from_offsets(offsets.iter());
        let totals = x.iter().by(&segments).reduce(ops::Add);
        let present = totals.map(op!(|it: Option<u32>| it.is_some())).collect()?;
        assert_eq!(present.to_vec()?, [false, true, false], "{setup:?}");
    }
    Ok(())
}
