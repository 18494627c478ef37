//! Reduce by key, scan by key and run-length encoding.

use super::*;
use crate::common::*;
use warpkit::{__testing::Settings, DeviceKind, prelude::*};

#[test]
fn sums_lengths_and_scans_by_key() {
    for setup in setups() {
        for (index, (shape, mut lens)) in shapes(setup.segmented_len()).into_iter().enumerate() {
            lens.retain(|&len| len > 0);
            let (host_keys, context) = (keys_for(&lens), (&setup, shape));
            // One has misaligned items.
            let (skipped, ranges) = (usize::from(index == 2), ranges_from(0, &lens));
            let items = samples::<u32>(skipped + host_keys.len());
            let keys = setup.device.upload(&host_keys).unwrap();
            let (x, parts) = (
                setup.device.upload(&items).unwrap(),
                cut(&items[skipped..], &ranges),
            );
            let runs = Segments::runs(keys.iter());
            let by = x.slice(skipped..).iter().by(&runs);
            let firsts = || ranges.iter().map(|range| host_keys[range.start]);

            let sums = parts
                .iter()
                .map(|part| part.iter().fold(0, |a, &b| b.wrapping_add(a)));
            let got = runs
                .keys()
                .zip(by.sum())
                .collect()
                .unwrap()
                .to_vec()
                .unwrap();
            assert_same(&got, &firsts().zip(sums).collect::<Vec<_>>(), context);
            let got = runs
                .keys()
                .zip(runs.lens())
                .collect()
                .unwrap()
                .to_vec()
                .unwrap();
            assert_same(
                &got,
                &firsts().zip(lens.clone()).collect::<Vec<_>>(),
                context,
            );
            if index > 3 {
                continue;
            }
            let add = u32::wrapping_add;
            let running = parts
                .iter()
                .flat_map(|part| reference::inclusive_scan(part, add));
            let got = by.inclusive_sum().collect().unwrap().to_vec().unwrap();
            assert_same(&got, &running.collect::<Vec<_>>(), context);
            let running = parts
                .iter()
                .flat_map(|part| reference::exclusive_scan(part, 9, add));
            let got = by
                .exclusive_scan(9, ops::Add)
                .collect()
                .unwrap()
                .to_vec()
                .unwrap();
            assert_same(&got, &running.collect::<Vec<_>>(), context);
        }
    }
}

#[test]
fn the_first_of_the_best_wins_in_runs_and_between_offsets() {
    for setup in setups() {
        let lens = &shapes(setup.segmented_len() / 2)[3].1;
        let keys = setup.device.upload(&keys_for(lens)).unwrap();
        let offsets = setup.device.upload(&offsets_from(0, lens)).unwrap();
        let items = samples::<u8>(keys.len());
        let (x, parts) = (
            setup.device.upload(&items).unwrap(),
            cut(&items, &ranges_from(0, lens)),
        );
        let (coarse, found) = (
            op!(|v: u8| v / 32),
            op!(|it: Option<(usize, u8)>| it.unwrap()),
        );
        let best = |key: fn(u8) -> u8| -> Vec<_> {
            let of = |part: &Vec<u8>| part.iter().copied().enumerate().min_by_key(|it| key(it.1));
            parts.iter().filter_map(of).collect()
        };
        let got = x
            .iter()
            .by(&Segments::runs(keys.iter()))
            .argmax_by_key(coarse)
            .map(found);
        assert_same(
            &got.collect().unwrap().to_vec().unwrap(),
            &best(|v| !v / 32),
            &setup,
        );
        let by = x.iter().by(&Segments::from_offsets(offsets.iter()));
        let got = by.argmin().map(found).collect().unwrap();
        assert_same(&got.to_vec().unwrap(), &best(|v| v), &setup);
        let got = by
            .min_by_key(coarse)
            .map(op!(|it: Option<u8>| it.unwrap()))
            .collect()
            .unwrap();
        let expected: Vec<_> = best(|v| v / 32).iter().map(|it| it.1).collect();
        assert_same(&got.to_vec().unwrap(), &expected, &setup);
    }
}

#[test]
fn nans_make_one_run_and_so_do_zeros() {
    for device in devices() {
        let cases: [(&[f32], &[_]); 3] = [
            (&[f32::NAN], &[(f32::NAN, 1)]),
            (&[0.0, -0.0], &[(0.0, 2)]),
            (
                &[-0.0, 0.0, f32::NAN, -f32::NAN],
                &[(-0.0, 2), (f32::NAN, 2)],
            ),
        ];
        for (keys, expected) in cases {
            let keys = device.upload(keys).unwrap();
            let runs = Segments::runs(keys.iter());
            let got = runs.keys().zip(runs.lens()).collect().unwrap();
            assert_same(&got.to_vec().unwrap(), expected, device.kind());
        }
    }
}

#[test]
fn runs_go_by_a_relation_or_a_key() {
    for device in devices() {
        let x = device.upload(&[3u32, 4, 5, 4, 12, 13, 2]).unwrap();
        let rising = Segments::runs_by(x.iter(), op!(|a: u32, b: u32| a + 1 == b));
        assert_eq!(
            rising.starts().collect().unwrap().to_vec().unwrap(),
            [0, 3, 4, 6]
        );
        let tens = Segments::runs_by_key(x.iter(), op!(|v: u32| v / 10));
        // Keys zip with anything of their length, and not only with the same runs.
        let got = tens.keys().zip(device.range(7u8..10)).collect().unwrap();
        assert_eq!(got.to_vec().unwrap(), [(3, 7), (12, 8), (2, 9)]);
    }
}

#[test]
fn one_item_never_meets_the_operator() {
    for device in devices() {
        let x = device.upload(&[5u32]).unwrap();
        let refuse = op!(|a: u32, b: u32| {
            assert!(a != a + b - b, "the operator was called");
            a
        });
        let scanned = x
            .iter()
            .by(&Segments::runs(x.iter()))
            .inclusive_scan(refuse);
        assert_eq!(scanned.collect().unwrap().to_vec().unwrap(), [5]);
    }
}

#[test]
fn a_float_sum_by_key_has_one_bit_pattern() {
    const LEN: usize = 250_000;
    let expected = [(1, reference::reduce(&[0.1f64; LEN], |a, b| a + b).unwrap())];
    for kind in kinds() {
        let (schedules, repeats) = match kind {
            DeviceKind::Simulator => (3, 1),
            DeviceKind::Cpu => (1, 5),
            _ => (1, 200),
        };
        for seed in 0..schedules {
            let device = Device::with_settings(
                kind,
                Settings {
                    seed,
                    ..Settings::default()
                },
            )
            .unwrap();
            let runs = Segments::runs(device.repeat_n(1u8, LEN));
            let sums = runs
                .keys()
                .zip(device.repeat_n(0.1f64, LEN).by(&runs).sum());
            for _ in 0..repeats {
                assert_same(
                    &sums.collect().unwrap().to_vec().unwrap(),
                    &expected,
                    (kind, seed),
                );
            }
        }
    }
}

#[test]
fn a_graph_finds_the_runs_again() {
    for device in devices() {
        let mut keys = device.zeros::<u32>(3000).unwrap();
        let (mut sums, mut lens) = (device.zeros(3).unwrap(), device.zeros(3).unwrap());
        let (mut running, mut count) = (device.zeros(3000).unwrap(), None);
        let mut enqueue = || {
            let runs = Segments::runs(keys.iter());
            runs.keys()
                .zip(keys.iter().by(&runs).sum())
                .collect_into(&mut sums)?;
            keys.iter()
                .by(&runs)
                .inclusive_sum()
                .collect_into(&mut running)?;
            count = Some(runs.keys().zip(runs.lens()).collect_into(&mut lens)?);
            Ok(())
        };
        enqueue().unwrap();
        let graph = device.default_stream().capture(enqueue).unwrap();
        for shape in [&[1, 2900, 99][..], &[2500, 500]] {
            keys.write(&keys_for(shape)).unwrap();
            graph.launch().unwrap();
            assert_eq!(count.as_ref().unwrap().get().unwrap(), shape.len());
            let (sums, lens) = (sums.to_vec().unwrap(), lens.to_vec().unwrap());
            for (key, &len) in (0..).zip(shape) {
                assert_eq!(
                    (sums[key as usize], lens[key as usize]),
                    ((key, key * len as u32), (key, len))
                );
            }
            assert_eq!(running.to_vec().unwrap()[2999], sums[shape.len() - 1].1);
        }
    }
}
