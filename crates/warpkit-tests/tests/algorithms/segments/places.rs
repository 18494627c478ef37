//! What segments tell of themselves, their neighbouring items, and segments as an output.

use super::*;
use crate::common::*;
use crate::for_each_type;
use warpkit::{algorithms::segments::Segmentation, prelude::*};

fn all<T: Item>(items: impl DeviceIterator<Item = T>) -> Vec<T> {
    items.collect().unwrap().to_vec().unwrap()
}

/// `positions` lists those of each segment, in an input of `len`.
fn check<K: Segmentation>(
    setup: &Setup,
    segments: &Segments<K>,
    positions: &[Vec<usize>],
    len: usize,
) {
    let items = samples::<u32>(len);
    let mut x = setup.device.upload(&items).unwrap();
    let by = x.iter().by(segments);
    let or_zero = op!(|first: Option<u32>| first.unwrap_or(0));
    let heads = positions
        .iter()
        .map(|part| (part.len(), part.first().map_or(0, |&at| items[at])));
    assert_same(
        &all(by.count().zip(by.first().map(or_zero))),
        &heads.collect::<Vec<_>>(),
        setup,
    );

    let pairs = by.adjacent().map(op!(|(before, item): (Option<u32>, u32)| (
        before.unwrap_or(0),
        item
    )));
    let mut expected = Vec::new();
    for part in positions {
        let values = || part.iter().map(|&at| items[at]);
        expected.extend([0].into_iter().chain(values()).zip(values()));
    }
    assert_same(&all(pairs), &expected, setup);

    let (mut expected, total) = (items.clone(), expected.len() as u32);
    (0..)
        .zip(positions.concat())
        .for_each(|(packed, at)| expected[at] = packed);
    setup
        .device
        .range(0..total)
        .collect_into(x.by(segments))
        .unwrap();
    assert_same(&x.to_vec().unwrap(), &expected, setup);
}

#[test]
fn each_kind_has_its_items_and_takes_packed_ones() {
    for setup in setups() {
        let lens = [&[0, 0, 2][..], &shapes(1500)[3].1, &[0; 40], &[1, 0]].concat();
        let mut ranges = ranges_from(2, &lens);
        let listed = |ranges: &[Range<usize>]| -> Vec<Vec<usize>> {
            ranges.iter().map(|range| range.clone().collect()).collect()
        };
        let offsets = setup.device.upload(&offsets_from(2, &lens)).unwrap();
        let segments = Segments::from_offsets(offsets.iter());
        check(&setup, &segments, &listed(&ranges), 1510);
        let ids = lens.iter().enumerate().flat_map(|(id, &len)| vec![id; len]);
        assert_same(&all(segments.ids()), &ids.collect::<Vec<_>>(), &setup);

        ranges.reverse();
        let pairs: Vec<_> = ranges
            .iter()
            .map(|it| (it.start as i64, it.end as i64))
            .collect();
        let pairs = setup.device.upload(&pairs).unwrap();
        check(
            &setup,
            &Segments::from_ranges(pairs.iter()),
            &listed(&ranges),
            1510,
        );

        let columns: Vec<Vec<_>> = (0..30)
            .map(|at| (at..40 * 31).step_by(31).collect())
            .collect();
        check(&setup, &Segments::columns(30, 40, 31), &columns, 1510);
    }
}

#[test]
fn each_kind_has_lens_starts_and_ids() {
    macro_rules! check {
        ($segments:expr, $lens:expr, $starts:expr, $ids:expr) => {
            let segments = $segments;
            assert_eq!(
                all(segments.lens().zip(segments.starts())),
                $lens.into_iter().zip($starts).collect::<Vec<_>>()
            );
            assert_eq!(all(segments.ids()), $ids);
        };
    }
    for device in devices() {
        let (keys, pairs) = (
            device.upload(&[4u32, 4, 1]).unwrap(),
            [(5i64, 6i64), (0, 2)],
        );
        let (pairs, stream) = (device.upload(&pairs).unwrap(), device.default_stream());
        check!(Segments::runs(keys.iter()), [2, 1], [0, 2], [0, 0, 1]);
        check!(
            Segments::from_ranges(pairs.iter()),
            [1, 2],
            [5, 0],
            [0, 1, 1]
        );
        check!(
            Segments::rows(2, 2, 3).on(stream),
            [2, 2],
            [0, 3],
            [0, 0, 1, 1]
        );
    }
}

#[test]
fn offsets_have_any_integer_type() {
    fn check<P: Integer + Item + TryFrom<u8, Error: std::fmt::Debug>>() {
        for device in devices() {
            let offsets = device
                .upload(&[1, 4, 4, 9].map(|at| P::try_from(at).unwrap()))
                .unwrap();
            assert_eq!(
                all(Segments::from_offsets(offsets.iter()).lens()),
                [3, 0, 5]
            );
            assert_eq!(
                all(Segments::from_offsets(offsets.slice(..0).iter()).lens()),
                [0; 0]
            );
        }
    }
    for_each_type!(check: u32, i32, u64, i64, usize);
}

#[test]
fn lengths_may_live_on_the_device() {
    for device in devices() {
        let (x, offsets) = (
            device.upload(&[1u32, 2, 3, 4]).unwrap(),
            device.upload(&[0u32, 1, 3, 9]).unwrap(),
        );
        let (mut items, count) = (device.scalar(3).unwrap(), device.scalar(3).unwrap());
        let segments = Segments::from_offsets(offsets.iter().take(&count));
        assert_eq!(all(x.iter().take(&items).by(&segments).sum()), [1, 5]);
        items.set(2).unwrap();
        assert!(x.iter().take(&items).by(&segments).sum().collect().is_err());
    }
}
