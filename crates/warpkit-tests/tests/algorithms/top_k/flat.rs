//! The greatest items of a whole sequence.

use super::*;
use crate::for_each_type;
use std::cmp::Reverse;
use warpkit::{Error, Result, prelude::*};

fn check<T: Sample>(setup: &Setup, items: &[T], offset: usize, k: usize) -> Result<()> {
    let all = setup.device.upload(items)?;
    let (x, [best, in_order]) = (all.slice(offset..).iter(), reference(&items[offset..], k));
    let context = (setup, items.len(), offset, k);
    assert_same(&x.top_k::<u32>(k).collect()?.to_vec()?, &best, context);
    assert_same(
        &x.select_top::<u32>(k).collect()?.to_vec()?,
        &in_order,
        context,
    );
    Ok(())
}

#[test]
fn any_k_of_any_length() -> Result<()> {
    for setup in setups() {
        let lengths = [0, 1, 32, 33, 256, 1025, setup.long()];
        for (turn, len) in lengths.into_iter().enumerate() {
            for (kind, k) in (turn..).zip([0, 1, 9, 300, usize::MAX]) {
                let k = if len > 1025 { k.min(3000) } else { k };
                check(&setup, &scores(kind, len), 0, k)?;
            }
        }
    }
    Ok(())
}

#[test]
fn hard_scores_in_a_cluster_and_by_groups() -> Result<()> {
    for setup in setups()
        .into_iter()
        .filter(|it| it.tiny || it.long() > 35_003)
    {
        for kind in 0..KINDS {
            let long = setup.long();
            for (len, k) in [
                (1000, 20),
                (1000, 200),
                (long, [20, 60][kind % 2]),
                (long, 500),
            ] {
                check(&setup, &scores(kind, len), usize::from(kind == 4), k)?;
            }
        }
    }
    Ok(())
}

#[test]
fn keys_of_any_width() -> Result<()> {
    fn check_type<T: Sample>() {
        for setup in setups().into_iter().step_by(2) {
            for (len, k) in [
                (20, 3),
                (900, 12),
                (900, 200),
                (setup.long().min(20_003), 40),
            ] {
                let items = samples::<T>(len);
                let x = setup.device.upload(&items).unwrap();
                let got = x.iter().select_top::<u32>(k).collect().unwrap();
                let [_, expected] = reference(&items, k);
                assert_same(&got.to_vec().unwrap(), &expected, (&setup, len, k));
            }
        }
    }
    for_each_type!(check_type: u8, bf16, (i32, u16), [u32; 3]);
    Ok(())
}

#[test]
fn ties_and_nans_go_to_the_lowest_index() -> Result<()> {
    for device in devices() {
        let indices = |items: &[f32], k| -> Result<Vec<u32>> {
            let best = device.upload(items)?.iter().top_k::<u32>(k).collect()?;
            Ok(best.to_vec()?.iter().map(|it| it.0).collect())
        };
        assert_eq!(indices(&[f32::NAN; 5], 2)?, [0, 1]);
        assert_eq!(indices(&[1.0, 2.0, 2.0, 2.0, 3.0], 3)?, [4, 1, 2]);
        assert_eq!(
            indices(&[-0.0, 0.0, f32::INFINITY, -f32::NAN], 3)?,
            [3, 2, 0]
        );
    }
    Ok(())
}

/// The cuts fall among the NaNs, just past them, about the zeros and just short of the end.
#[test]
fn every_16_bit_float_up_and_by_a_key_down() -> Result<()> {
    let device = devices().pop().unwrap();
    let all: Vec<_> = (0..=u16::MAX).map(bf16::from_bits).collect();
    let kept: Vec<_> = (0..=u16::MAX).filter(|&bits| bits != 9).collect();
    let (x, bits) = (device.upload(&all)?, device.range(0..1u32 << 16));
    let filtered = bits
        .map(op!(|v: u32| v as u16))
        .filter(op!(|v: u16| v != 9));
    for k in [100, 255, 31_745, 32_895, 63_490, 65_534] {
        let got = x.iter().select_top::<u32>(k).collect()?;
        assert_same(&got.to_vec()?, &reference(&all, k)[1], k);

        let got = filtered.select_top_by_key::<u32, _>(k, op!(|v: u16| Reverse(f16::from_bits(v))));
        let descending = |a, b| f16::from_bits(b).compare(f16::from_bits(a));
        assert_same(
            &got.collect()?.to_vec()?,
            &reference_by(&kept, k, descending)[1],
            k,
        );
    }
    Ok(())
}

#[test]
fn by_a_comparator_even_one_that_lies() -> Result<()> {
    for setup in setups().into_iter().step_by(2) {
        for (len, k) in [
            (30, 7),
            (700, 50),
            (700, 300),
            (setup.long().min(20_003), 9),
        ] {
            let items = samples::<u32>(len);
            let x = setup.device.upload(&items)?;
            let run = |lies: bool| -> Result<_> {
                let less = op!(|a: u32, b: u32| if lies {
                    mix(a, b) & 64 == 0
                } else {
                    a % 999 < b % 999
                });
                let best = x.iter().top_k_by::<u32>(k, less).collect()?;
                let in_order = x.iter().select_top_by::<u32>(k, less).collect()?;
                Ok([best.to_vec()?, in_order.to_vec()?])
            };
            let expected = reference_by(&items, k, |a, b| (a % 999).cmp(&(b % 999)));
            assert_eq!(run(false)?, expected, "{setup:?}, {k} of {len}");
            for mut some in run(true)? {
                assert!(some.iter().all(|&(at, item)| items[at as usize] == item));
                some.sort();
                some.dedup();
                assert_eq!(some.len(), k, "{setup:?}, {k} of {len}");
            }
        }
    }
    Ok(())
}

#[test]
fn a_narrow_index_or_a_short_output_is_an_error() -> Result<()> {
    for device in devices() {
        let (x, len) = (device.range(0u8..200).collect()?, device.scalar(200usize)?);
        let refused = x.iter().select_top::<i8>(1).collect();
        assert!(matches!(refused, Err(Error::Limit { .. })), "{refused:?}");

        let (mut out, late) = (device.zeros(2)?, x.iter().take(&len));
        for (k, cause) in [(2, "too narrow"), (3, "too")] {
            late.select_top::<i8>(k).collect_into(&mut out)?;
            let error = device.default_stream().wait().unwrap_err();
            assert!(error.to_string().contains(cause), "{error}");
        }
    }
    Ok(())
}

#[test]
#[ignore = "needs a GPU"]
fn indices_past_32_bits() -> Result<()> {
    let (device, len) = (gpu(), (1usize << 32) + 4321);
    let mut x = device.zeros::<u8>(len)?;
    x.slice_mut(len - 2..).write(&[7, 9])?;
    x.slice_mut(1 << 31..(1 << 31) + 1).write(&[7])?;
    let best = x.iter().select_top::<u64>(4).collect()?.to_vec()?;
    let end = len as u64;
    assert_eq!(best, [(0, 0), (1 << 31, 7), (end - 2, 7), (end - 1, 9)]);
    Ok(())
}
