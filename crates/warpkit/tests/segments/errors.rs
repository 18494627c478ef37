//! Bad segments give an error, and touch nothing that they should not. The simulator sees to the second.

use crate::{common::*, *};
use warpkit::{Error, Result, prelude::*};

#[track_caller]
fn assert_fault<T>(outcome: Result<T>, words: &str) {
    match outcome {
        Err(Error::Fault { cause, .. }) => assert!(cause.contains(words), "{cause}"),
        other => panic!("no fault, but {:?}", other.err()),
    }
}

#[test]
fn offsets_that_fall_or_pass_the_end() {
    for setup in setups() {
        let device = &setup.device;
        let (x, mut out) = (
            device.zeros::<f32>(2000).unwrap(),
            device.zeros::<u32>(2000).unwrap(),
        );
        let zigzag: Vec<_> = (0..600).map(|at| at % 2 * 2000).collect();
        for offsets in [
            &[0, 5, 3, 9][..],
            &[0, 2001],
            &[2001, 2001],
            &[0, u32::MAX, 7],
            &zigzag,
        ] {
            let offsets = device.upload(offsets).unwrap();
            let segments = Segments::from_offsets(offsets.iter());
            let (by, words) = (x.iter().by(&segments), "fall, or pass the end");
            assert_fault(by.sum().collect().unwrap().to_vec(), words);
            assert_fault(by.exclusive_sum().collect(), words);
            assert_fault(by.count().collect().unwrap().to_vec(), "a segment");
            assert_fault(
                device
                    .range(0..9)
                    .collect_into(out.by(&segments))
                    .unwrap()
                    .get(),
                words,
            );
        }
        assert_eq!(out.to_vec().unwrap(), [0; 2000]);
        let negative = device.upload(&[-2, -1]).unwrap();
        assert_fault(
            Segments::from_offsets(negative.iter())
                .lens()
                .collect()
                .unwrap()
                .to_vec(),
            "outside",
        );
    }
}

#[test]
fn ranges_that_are_reversed_outside_or_too_many() {
    for device in devices() {
        let x = device.zeros::<u32>(10).unwrap();
        let cases = [
            ((3, 2), "before it starts"),
            ((4, 11), "outside"),
            ((-3, -1), "outside"),
            ((0, 7), "more items"),
        ];
        for (range, words) in cases {
            let pairs = device.upload(&[(0i64, 4i64), range, (9, 10)]).unwrap();
            let by = x.iter().by(&Segments::from_ranges(pairs.iter()));
            assert_fault(by.inclusive_sum().collect(), words);
        }
    }
}

#[test]
fn what_the_host_can_tell_is_refused_at_once() {
    for device in devices() {
        let (mut x, keys) = (
            device.zeros::<u32>(10).unwrap(),
            device.zeros::<u32>(9).unwrap(),
        );
        for (count, height, stride) in [(2, 4, 3), (usize::MAX, 2, 1), (2, 3, usize::MAX)] {
            let counts = x
                .iter()
                .by(&Segments::columns(count, height, stride))
                .count()
                .collect();
            assert!(
                matches!(counts, Err(Error::Limit { .. })),
                "{count} columns"
            );
        }
        let sums = x
            .iter()
            .by(&Segments::runs(keys.iter()))
            .inclusive_sum()
            .collect();
        assert!(matches!(sums, Err(Error::LengthMismatch { .. })));
        let written = device
            .range(0..6)
            .collect_into(x.by(&Segments::columns(3, 2, 2)));
        assert!(matches!(written, Err(Error::Invalid { .. })));
        let written = device
            .range(0..7)
            .collect_into(x.by(&Segments::columns(3, 2, 3)));
        assert!(matches!(written, Err(Error::OutputTooShort { .. })));
    }
}

#[test]
fn an_output_that_is_too_short_is_not_overrun() {
    for device in devices() {
        let keys = device.upload(&keys_for(&[2; 50])).unwrap();
        let (runs, mut out) = (Segments::runs(keys.iter()), device.zeros(50).unwrap());
        let written = runs
            .keys()
            .zip(runs.lens())
            .collect_into(out.slice_mut(..49));
        assert_fault(written.unwrap().get(), "too short");
        assert_eq!(out.to_vec().unwrap()[49], (0, 0));

        let (offsets, mut out) = (
            device.upload(&[1u32, 3, 4]).unwrap(),
            device.zeros::<u32>(6).unwrap(),
        );
        let segments = Segments::from_offsets(offsets.iter());
        assert_fault(
            device
                .range(1..5)
                .collect_into(out.by(&segments))
                .unwrap()
                .get(),
            "too short",
        );
        assert_eq!(out.to_vec().unwrap()[4..], [0, 0]);
    }
}
