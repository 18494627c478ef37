//! Each segment gets the grouping that it would have alone, whatever its kind and its neighbours.

use super::*;
use crate::common::*;
use warpkit::{algorithms::segments::Segmentation, prelude::*};

const INIT: u32 = 77;

/// `mix` tells every grouping and order from every other.
#[track_caller]
fn check<K: Segmentation>(
    x: Slice<'_, u32>,
    segments: &Segments<K>,
    parts: &[Vec<u32>],
    scans: bool,
    context: impl std::fmt::Debug + Copy,
) {
    let (by, op) = (x.iter().by(segments), op!(mix));
    let fold = |part: &Vec<u32>| reference::reduce(part, mix).map_or(INIT, |it| mix(INIT, it));
    let folds: Vec<_> = parts.iter().map(fold).collect();
    let got = by.fold(INIT, op).collect().unwrap();
    assert_same(&got.to_vec().unwrap(), &folds, ("fold", context));
    if !scans {
        return;
    }
    let scanned = parts
        .iter()
        .flat_map(|part| reference::inclusive_scan(part, mix));
    let got = by.inclusive_scan(op).collect().unwrap();
    assert_same(
        &got.to_vec().unwrap(),
        &scanned.collect::<Vec<_>>(),
        ("inclusive", context),
    );
    let scanned = parts
        .iter()
        .flat_map(|part| reference::exclusive_scan(part, INIT, mix));
    let got = by.exclusive_scan(INIT, op).collect().unwrap();
    assert_same(
        &got.to_vec().unwrap(),
        &scanned.collect::<Vec<_>>(),
        ("exclusive", context),
    );
}

#[test]
fn offsets_of_every_shape() {
    for setup in setups() {
        for (index, (shape, lens)) in shapes(setup.segmented_len()).into_iter().enumerate() {
            // Some leave items out at both ends, and one has a misaligned input.
            let (origin, skipped) = (index % 4, usize::from(index == 4));
            let items = samples::<u32>(skipped + origin + lens.iter().sum::<usize>() + index % 2);
            let x = setup.device.upload(&items).unwrap();
            let offsets = setup.device.upload(&offsets_from(origin, &lens)).unwrap();
            let parts = cut(&items[skipped..], &ranges_from(origin, &lens));
            let segments = Segments::from_offsets(offsets.iter());
            check(x.slice(skipped..), &segments, &parts, true, (&setup, shape));
        }
    }
}

#[test]
fn ranges_in_any_order_and_overlapping() {
    for setup in setups() {
        let len = setup.segmented_len() / 2;
        let items = samples::<u32>(len);
        let x = setup.device.upload(&items).unwrap();
        let mut shuffled = ranges_from(0, &shapes(len)[3].1);
        fastrand::Rng::with_seed(1).shuffle(&mut shuffled);
        let windows = (0..len / 16)
            .map(|start| start..start + start % 50)
            .collect();
        let few = vec![0..len, 5..5, 1..len, 7..10];
        for (name, ranges) in [("shuffled", shuffled), ("windows", windows), ("few", few)] {
            let pairs: Vec<_> = ranges
                .iter()
                .map(|it| (it.start as i64, it.end as i64))
                .collect();
            let pairs = setup.device.upload(&pairs).unwrap();
            let (segments, parts) = (Segments::from_ranges(pairs.iter()), cut(&items, &ranges));
            check(
                x.as_slice(),
                &segments,
                &parts,
                name == "shuffled",
                (&setup, name),
            );
        }
    }
}

#[test]
fn rows_and_columns() {
    for setup in setups() {
        let long = setup.segmented_len() / 6;
        let items = samples::<u32>(3 * long + 600);
        let x = setup.device.upload(&items).unwrap();
        let line = |start: usize, len: usize, stride: usize| -> Vec<u32> {
            (0..len).map(|at| items[start + at * stride]).collect()
        };
        // Unpadded, padded, overlapping, and with no items.
        for shape @ (count, width, stride) in
            [(9, 65, 65), (3, long, long + 9), (90, 9, 2), (3, 0, 4)]
        {
            let parts: Vec<_> = (0..count).map(|row| line(row * stride, width, 1)).collect();
            check(
                x.as_slice(),
                &Segments::rows(count, width, stride),
                &parts,
                true,
                (&setup, shape),
            );
        }
        for shape @ (count, height, stride) in [(2, long, 3), (long / 8, 19, long / 7), (0, 3, 4)] {
            let parts: Vec<_> = (0..count)
                .map(|column| line(column, height, stride))
                .collect();
            let columns = Segments::columns(count, height, stride);
            check(x.as_slice(), &columns, &parts, true, (&setup, shape));
        }
    }
}

#[test]
fn rows_that_take_a_block_each() {
    for setup in setups() {
        let items = samples::<u32>(45_000);
        let x = setup.device.upload(&items).unwrap();
        // Whole tiles, vectors with a rest, no vectors, overlapping, and many tiles for a block.
        for shape @ (count, width, stride) in [
            (4, 2048, 2048),
            (3, 4500, 4512),
            (5, 2049, 2051),
            (6, 3000, 16),
            (2, 22_001, 22_016),
        ] {
            let parts =
                Vec::from_iter((0..count).map(|row| items[row * stride..][..width].to_vec()));
            let rows = Segments::rows(count, width, stride);
            check(x.as_slice(), &rows, &parts, false, (&setup, shape));
        }
    }
}

#[test]
fn runs_under_an_operator_that_shows_its_grouping() {
    for setup in setups() {
        let lens = &shapes(setup.segmented_len() / 2)[3].1;
        let keys = setup.device.upload(&keys_for(lens)).unwrap();
        let items = samples::<u32>(keys.len());
        let (x, parts) = (
            setup.device.upload(&items).unwrap(),
            cut(&items, &ranges_from(0, lens)),
        );
        check(
            x.as_slice(),
            &Segments::runs(keys.iter()),
            &parts,
            true,
            &setup,
        );
    }
}

#[test]
fn a_float_segment_has_the_bits_that_it_has_alone() {
    for setup in setups() {
        let (device, lens) = (
            &setup.device,
            [1, 0, 700, 3, setup.segmented_len() / 2, 70, 2],
        );
        let mut items = samples::<f32>(lens.iter().sum());
        items[0] = -0.0;
        let x = device.upload(&items).unwrap();
        let offsets = device.upload(&offsets_from(0, &lens)).unwrap();
        let by = x.iter().by(&Segments::from_offsets(offsets.iter()));
        let (mut sums, mut running) = (Vec::new(), Vec::new());
        for alone in ranges_from(0, &lens)
            .into_iter()
            .map(|range| x.slice(range).iter())
        {
            sums.push(alone.sum().unwrap().get().unwrap());
            running.extend(alone.exclusive_sum().collect().unwrap().to_vec().unwrap());
        }
        assert_same(
            &by.sum().collect().unwrap().to_vec().unwrap(),
            &sums,
            &setup,
        );
        assert_same(
            &by.exclusive_sum().collect().unwrap().to_vec().unwrap(),
            &running,
            &setup,
        );
    }
}

#[test]
fn wide_items_keep_their_order_and_meet_no_padding() {
    for setup in setups() {
        let lens = &shapes(setup.segmented_len() / 4)[4].1;
        let items = samples::<Affine>(lens.iter().sum());
        let x = setup.device.upload(&items).unwrap();
        let offsets = setup.device.upload(&offsets_from(0, lens)).unwrap();
        let by = x.iter().by(&Segments::from_offsets(offsets.iter()));
        let shift = op!(|total: Option<Affine>| match total {
            Some(total) => total.shift,
            None => 0,
        });
        let got = by.reduce(op!(Affine::then)).map(shift).collect().unwrap();
        let total = |part: Vec<Affine>| {
            part.into_iter()
                .reduce(Affine::then)
                .map_or(0, |it| it.shift)
        };
        let expected: Vec<_> = cut(&items, &ranges_from(0, lens))
            .into_iter()
            .map(total)
            .collect();
        assert_same(&got.to_vec().unwrap(), &expected, &setup);
    }
}

#[test]
fn an_exclusive_scan_spares_each_last_item() {
    for setup in setups() {
        let lens = [8, 1, 64, 512, 1024, 2];
        let mut items = vec![1u32; lens.iter().sum()];
        ranges_from(0, &lens)
            .iter()
            .for_each(|range| items[range.end - 1] = 0);
        let x = setup.device.upload(&items).unwrap();
        let offsets = setup.device.upload(&offsets_from(0, &lens)).unwrap();
        let add = op!(|a: u32, b: u32| {
            assert!(b > 0, "the operator was given a last item");
            a + b
        });
        let got = x
            .iter()
            .by(&Segments::from_offsets(offsets.iter()))
            .exclusive_scan(0, add);
        let expected: Vec<_> = lens.iter().flat_map(|&len| 0..len as u32).collect();
        assert_same(&got.collect().unwrap().to_vec().unwrap(), &expected, &setup);
    }
}

#[test]
fn the_row_sums_of_a_transpose_run_along_its_rows() {
    for device in devices() {
        let x = device.upload(&[1u32, 2, 3, 4]).unwrap();
        let running = x.iter().by(&Segments::columns(2, 2, 2)).inclusive_sum();
        assert_eq!(running.collect().unwrap().to_vec().unwrap(), [1, 4, 2, 6]);
    }
}

#[test]
fn a_graph_rereads_the_items_and_the_offsets() {
    for device in devices() {
        let (mut x, mut offsets) = (
            device.zeros::<f32>(3000).unwrap(),
            device.zeros::<u32>(4).unwrap(),
        );
        let (mut sums, mut running) = (device.zeros(3).unwrap(), device.zeros(3000).unwrap());
        let mut enqueue = || {
            let by = x.iter().by(&Segments::from_offsets(offsets.iter()));
            by.sum().collect_into(&mut sums)?;
            by.exclusive_sum().collect_into(&mut running).map(drop)
        };
        enqueue().unwrap();
        let graph = device.default_stream().capture(enqueue).unwrap();
        for (value, lens) in [(1.0, [2900, 0, 100]), (2.0, [7, 2990, 3])] {
            x.fill(value).unwrap();
            offsets.write(&offsets_from(0, &lens)).unwrap();
            graph.launch().unwrap();
            assert_eq!(sums.to_vec().unwrap(), lens.map(|len| value * len as f32));
            let expected = lens
                .iter()
                .flat_map(|&len| (0..len).map(|at| value * at as f32));
            assert_eq!(running.to_vec().unwrap(), expected.collect::<Vec<_>>());
        }
    }
}
