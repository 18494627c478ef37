//! Bad segments give an error, and touch nothing that they should not. The simulator sees to the second.

use super::*;
use crate::common::*;
use std::sync::atomic::Ordering::Relaxed;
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

/// As if another thread wrote them: from some read on, one in three gives a random place.
#[test]
fn offsets_that_change_during_a_call_cause_no_hang_and_no_stray_access() -> Result<()> {
    for setup in setups() {
        let (device, len) = (&setup.device, setup.segmented_len() as u32);
        let (x, mut out) = (
            device.zeros::<u32>(len as usize)?,
            device.zeros(len as usize)?,
        );
        let (offsets, mut reads) = (device.upload(&[0, 3, len / 2, len])?, device.zeros(1)?);
        for calm_reads in (0..60).step_by(4) {
            for is_scan in [false, true] {
                reads.fill(0u32)?;
                let count = reads.as_atomic();
                let changing = device.range(0..4).map(op!(|at: usize| {
                    let read = count[0].fetch_add(1, Relaxed);
                    let noise = read.wrapping_mul(0x9e37_79b1) >> 8;
                    if read >= calm_reads && noise % 3 == 0 {
                        noise % len
                    } else {
                        offsets[at]
                    }
                }));
                let by = x.iter().by(&Segments::from_offsets(changing));
                match is_scan {
                    true => by.exclusive_sum().collect_into(&mut out)?,
                    false => by.sum().collect_into(&mut out)?,
                };
                // The values are unspecified, so tiles may overlap, or read nodes that none has made.
                let harmless = ["segment", "race", "unwritten"];
                if let Err(error) = device.wait() {
                    let Error::Fault { cause, .. } = &error else {
                        return Err(error);
                    };
                    assert!(harmless.iter().any(|it| cause.contains(it)), "{error}");
                }
            }
        }
    }
    Ok(())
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
