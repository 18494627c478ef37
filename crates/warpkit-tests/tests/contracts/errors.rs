//! Bad lengths, devices and sizes are errors, after which the device works.

use crate::common::*;
use warpkit::{DeviceKind, Error, Result, prelude::*};

macro_rules! assert_error {
    ($result:expr, $pattern:pat $(if $guard:expr)?) => {
        match $result.map(drop) {
            Err($pattern) $(if $guard)? => {}
            other => panic!("expected {}, not {other:?}", stringify!($pattern)),
        }
    };
}

#[test]
fn unequal_lengths_are_refused_and_change_nothing() -> Result<()> {
    for device in devices() {
        let (mut x, mut y) = (device.upload(&[3u32, 2, 1])?, device.upload(&[5u32, 4])?);
        let results = [
            x.iter().zip(y.iter()).collect().map(drop),
            x.iter().zip(y.iter()).count().map(drop),
            x.iter()
                .inclusive_sum()
                .zip(x.iter().take(2))
                .max()
                .map(drop),
            x.sort_pairs(&mut y),
            x.write(&[0, 0]),
            x.copy_from(&y),
        ];
        for result in results {
            assert_error!(
                result,
                Error::LengthMismatch {
                    left: 3,
                    right: 2,
                    ..
                }
            );
        }
        assert_eq!((x.to_vec()?, y.to_vec()?), (vec![3, 2, 1], vec![5, 4]));
    }
    Ok(())
}

#[test]
fn unequal_lengths_on_the_device_arrive_at_the_next_wait() -> Result<()> {
    for setup in setups() {
        let (device, len) = (&setup.device, setup.long() / 2);
        let (x, mut taken) = (device.zeros::<u32>(len + 9)?, device.scalar(0usize)?);
        for wrong in [0, len - 1, len + 1] {
            taken.set(wrong)?;
            let count = x.iter().take(&taken).zip(x.slice(..len).iter()).count()?;
            assert_error!(count.get(), Error::Fault { cause, .. } if cause.contains("`zip`"));
        }
        taken.set(len)?;
        assert_eq!(
            x.iter()
                .take(&taken)
                .zip(x.slice(..len).iter())
                .count()?
                .get()?,
            len
        );
    }
    Ok(())
}

#[test]
fn an_output_known_to_be_short_is_refused_untouched() -> Result<()> {
    for device in devices() {
        let (x, mut out, mut wide) = (device.range(1u32..5), device.zeros(3)?, device.zeros(9)?);
        let results = [
            x.collect_into(&mut out),
            x.inclusive_sum().collect_into(&mut out),
            x.enumerate().collect_into((&mut wide, &mut out)),
        ];
        for result in results {
            assert_error!(
                result,
                Error::OutputTooShort {
                    needed: 4,
                    available: 3,
                    ..
                }
            );
        }
        assert_eq!((out.to_vec()?, wide.to_vec()?), (vec![0; 3], vec![0; 9]));
    }
    Ok(())
}

/// `items` are `len` in number, which only the device knows, and none is zero.
fn check_short_outputs(
    device: &Device,
    items: impl DeviceIterator<Item = u32>,
    len: usize,
) -> Result<()> {
    for room in [0, 1, len / 2, len - 1, len] {
        let mut out = device.zeros::<u32>(3 + 2 * len)?;
        let count = items.collect_into(out.slice_mut(3..3 + room))?;
        if room == len {
            assert_eq!(count.get()?, len);
        } else {
            assert_error!(device.wait(), Error::Fault { cause, .. } if cause.contains("too short"));
            assert!(
                count.get()? <= room,
                "a later `take` would read past the end"
            );
        }
        let out = out.to_vec()?;
        assert!(out[..3].iter().chain(&out[3 + room..]).all(|&v| v == 0));
    }
    Ok(())
}

#[test]
fn an_output_found_to_be_short_is_reported_later_and_not_overrun() -> Result<()> {
    for setup in setups() {
        let (device, len) = (&setup.device, setup.long() / 3);
        let (x, taken) = (
            device.range(1..2 * len as u32 + 1).collect()?,
            device.scalar(len)?,
        );
        check_short_outputs(device, x.iter().filter(op!(|v: u32| v % 2 == 1)), len)?;
        check_short_outputs(device, x.iter().take(&taken), len)?;
        check_short_outputs(device, x.iter().take(&taken).inclusive_scan(ops::Max), len)?;
    }
    Ok(())
}

#[kernel]
fn copy_first(from: &[u32], to: &mut [u32]) {
    to[0] = from[0];
}

#[test]
fn memory_of_another_device_is_refused_wherever_it_enters() -> Result<()> {
    for device in devices() {
        let other = match device.kind() {
            DeviceKind::Cpu => Device::simulator(),
            _ => Device::cpu(),
        };
        let (mut ours, mut theirs) = (device.upload(&[1u32, 0])?, other.upload(&[1u32, 0])?);
        let number = other.scalar(1usize)?;
        let results = [
            ours.iter().zip(theirs.iter()).collect().map(drop),
            ours.iter().gather(&theirs).sum().map(drop),
            ours.iter().take(&number).sum().map(drop),
            ours.iter()
                .map(op!(|v: u32| v as usize + number))
                .sum()
                .map(drop),
            ours.iter()
                .inclusive_sum()
                .collect_into(&mut theirs)
                .map(drop),
            ours.sort_pairs(&mut theirs),
            ours.copy_from(&theirs),
            copy_first(&ours, &mut theirs).threads(1).launch(),
            theirs.on(device.default_stream()).to_vec().map(drop),
            theirs.on_mut(device.default_stream()).sort(),
        ];
        for result in results {
            assert_error!(result, Error::MixedDevices { expected, found, .. }
                if (expected, found) == (device.kind(), other.kind()));
        }
        assert_eq!((ours.to_vec()?, theirs.to_vec()?), (vec![1, 0], vec![1, 0]));
    }
    Ok(())
}

#[test]
fn impossible_grids_are_refused() -> Result<()> {
    for device in devices() {
        let (from, mut to) = (device.upload(&[9])?, device.zeros(1)?);
        let mut launch = |blocks, threads| {
            copy_first(&from, &mut to)
                .blocks(blocks)
                .threads(threads)
                .launch()
        };
        assert_error!(
            launch(1, 1025),
            Error::Limit {
                requested: 1025,
                limit: 1024,
                ..
            }
        );
        assert_error!(launch(1, 0), Error::Invalid { .. });
        for blocks in [1 << 31, 1 << 32, usize::MAX] {
            assert_error!(launch(blocks, 1), Error::Limit { requested, .. } if requested == blocks);
        }
        launch(0, 1)?;
        assert_eq!(to.to_vec()?, [0]);
    }
    Ok(())
}

#[kernel]
fn through_shared(out: &mut [u32], #[constant] len: usize) {
    let slots = block::shared::<u32>(len);
    slots[len - 1] = 5;
    out[0] = slots[len - 1];
}

#[test]
fn shared_memory_works_up_to_the_limit_that_its_error_gives() -> Result<()> {
    for device in devices() {
        let mut out = device.zeros(1)?;
        let mut launch = |len| through_shared(&mut out, len).threads(1).launch();
        assert_error!(launch(usize::MAX), Error::Limit { .. });
        let failure = launch(1 << 20).unwrap_err();
        let Error::Limit {
            requested: 0x40_0000,
            limit,
            ..
        } = failure
        else {
            panic!("{failure}");
        };
        assert_error!(launch(limit / 4 + 1), Error::Limit { .. });
        launch(limit / 4)?;
        assert_eq!(out.to_vec()?, [5]);
    }
    Ok(())
}

#[kernel]
fn last_of<const N: usize>(numbers: [u64; N], out: &mut [u64]) {
    out[0] = numbers[N - 1];
}

#[test]
fn a_launch_takes_four_kilobytes_of_numbers_and_no_more() -> Result<()> {
    for device in devices() {
        let mut out = device.zeros(1)?;
        // The slice counts as two.
        let too_many = last_of([8; 510], &mut out).threads(1).launch();
        assert_error!(
            too_many,
            Error::Limit {
                requested: 512,
                limit: 511,
                ..
            }
        );
        last_of([8; 509], &mut out).threads(1).launch()?;
        assert_eq!(out.to_vec()?, [8]);
    }
    Ok(())
}

#[test]
fn an_operator_that_captures_too_many_numbers_is_refused() -> Result<()> {
    let table = [1u32; 600];
    let device = Device::simulator();
    let shifted = device.range(0u32..4).map(op!(|v: u32| v + table[599]));
    assert_error!(shifted.sum(), Error::Limit { limit: 511, .. });
    Ok(())
}

#[test]
fn a_kernel_with_no_memory_needs_a_stream() -> Result<()> {
    #[kernel]
    fn idle(_unused: u32) {}
    assert_error!(idle(0).launch(), Error::Invalid { .. });
    for device in devices() {
        idle(0).on(device.default_stream()).launch()?;
        device.wait()?;
    }
    Ok(())
}

#[test]
fn absurd_sizes_run_out_of_memory_and_the_device_goes_on() -> Result<()> {
    const HUGE: usize = 1 << 58;
    for device in devices() {
        let cases = [
            (device.zeros::<u32>(HUGE).map(drop), 4 * HUGE),
            (device.range(0..HUGE).collect().map(drop), 8 * HUGE),
            // This one fails in its scratch.
            (
                device.range(0..HUGE).inclusive_sum().max().map(drop),
                8 * HUGE,
            ),
            (device.zeros::<u8>(usize::MAX).map(drop), usize::MAX),
            // Wrapped, the size would be 8 bytes.
            (device.zeros::<u64>((1 << 61) + 1).map(drop), usize::MAX),
        ];
        for (result, asked) in cases {
            let text = result.clone().unwrap_err().to_string();
            assert_error!(result, Error::OutOfMemory { requested, free, .. }
                if requested == asked && free < asked
                    && text.contains(&asked.to_string()) && text.contains(&free.to_string()));
        }
        assert_eq!(device.range(0u32..5).collect()?.iter().sum()?.get()?, 10);
    }
    Ok(())
}
