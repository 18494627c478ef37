use super::*;
use std::{cmp::Ordering, sync::atomic::Ordering::Relaxed};
use warpkit::{DeviceKind, Result};

fn below() -> impl Compare<u32> {
    op!(|a: u32, b: u32| a < b)
}

/// Ignores the low bits, which then show the order of ties.
fn by_high_bits() -> impl Compare<u32> {
    op!(|a: u32, b: u32| (a >> 20).cmp(&(b >> 20)))
}

fn check_stable(setup: &Setup, high_bits: &[u32]) -> Result<()> {
    let mut items: Vec<_> = (high_bits.iter().zip(0..))
        .map(|(high, at)| high << 20 | at)
        .collect();
    let mut x = setup.device.upload(&items)?;
    x.sort_by(by_high_bits())?;
    items.sort();
    assert_same(&x.to_vec()?, &items, setup);
    Ok(())
}

fn order_of<T: Copy>(items: &[T], compare: impl Fn(T, T) -> Ordering) -> Vec<u32> {
    let mut order: Vec<_> = (0..items.len() as u32).collect();
    order.sort_by(|&a, &b| compare(items[a as usize], items[b as usize]));
    order
}

#[test]
fn it_is_stable_at_every_edge() -> Result<()> {
    for setup in setups() {
        // Around whole tiles and whole groups of runs.
        let edges: &[usize] = if setup.tiny {
            &[192, 768, 3072]
        } else {
            &[4608]
        };
        let around = edges.iter().flat_map(|edge| edge - 1..=edge + 1);
        let powers = setup
            .edge_lengths()
            .into_iter()
            .filter(|&len| len < 5000 || len % 4 == 3);
        for len in powers.chain(around) {
            check_stable(&setup, &keys(len, 300, 0))?;
        }
    }
    Ok(())
}

#[test]
fn it_is_stable_for_any_length_and_shape_of_input() -> Result<()> {
    let mut rng = fastrand::Rng::with_seed(1);
    for setup in setups() {
        for shape in 0..6 {
            let len = rng.usize(setup.long() / 8..setup.long() / 2);
            let mut items = keys(len, [1, 2, 4096, 4096, 4096, 4096][shape], 1);
            match shape {
                2 => items.sort(),
                3 => items.sort_by(|a, b| b.cmp(a)),
                4 => items.chunks_mut(len / 7).for_each(<[u32]>::sort),
                5 => items
                    .iter_mut()
                    .filter(|it| **it % 16 > 0)
                    .for_each(|it| *it = 2000),
                _ => {}
            }
            check_stable(&setup, &items)?;
        }
        check_stable(&setup, &(0..4095).rev().collect::<Vec<_>>())?;
    }
    Ok(())
}

#[test]
fn items_of_every_size() {
    fn check<T: Sample>(compare: impl Compare<T>, native: fn(&T, &T) -> Ordering) {
        for setup in setups() {
            let mut items = samples::<T>(setup.long() / size_of::<T>().div_ceil(4).max(2));
            let mut x = setup.device.upload(&items).unwrap();
            x.sort_by(compare).unwrap();
            items.sort_by(native);
            assert_same(&x.to_vec().unwrap(), &items, &setup);
        }
    }
    check(op!(|a: u8, b: u8| a / 4 > b / 4), |a, b| {
        (b / 4).cmp(&(a / 4))
    });
    check(op!(|a: [u8; 3], b: [u8; 3]| a[1] < b[1]), |a, b| {
        a[1].cmp(&b[1])
    });
    check(op!(|a: f64, b: f64| a.total_cmp(&b)), f64::total_cmp);
    check(op!(|a: [u32; 3], b: [u32; 3]| a.cmp(&b)), Ord::cmp);
    check(op!(|a: [u64; 8], b: [u64; 8]| a[1] < b[1]), |a, b| {
        a[1].cmp(&b[1])
    });
    let no_padding = op!(|a: Affine, b: Affine| {
        assert!(
            a.flag == 1 && b.flag == 1,
            "the comparator was given padding"
        );
        a.shift % 50 < b.shift % 50
    });
    check(no_padding, |a, b| (a.shift % 50).cmp(&(b.shift % 50)));
}

#[test]
fn pairs_keep_the_bits_of_their_keys() -> Result<()> {
    let nans_last = op!(|a: f32, b: f32| a.partial_cmp(&b).unwrap_or(a.is_nan().cmp(&b.is_nan())));
    for setup in setups() {
        for len in [0, 1, 77, setup.long() / 2] {
            let items = odd_floats(len, 0);
            let (mut x, mut ids) = (
                setup.device.upload(&items)?,
                setup.device.range(0..len as u32).collect()?,
            );
            x.sort_pairs_by(&mut ids, nans_last)?;
            assert_same(&ids.to_vec()?, &order_of(&items, f32::compare), &setup);
            assert_same(&bits(&x.to_vec()?), &bits(&sorted(items)), &setup);
        }
    }
    Ok(())
}

#[test]
fn values_of_no_bytes_and_of_very_many() {
    fn check<V: Item + PartialEq>(value: fn(u32) -> V) {
        for setup in setups() {
            let items = keys(300, 50, 0);
            let values: Vec<_> = (0..300).map(value).collect();
            let (mut x, mut y) = (
                setup.device.upload(&items).unwrap(),
                setup.device.upload(&values).unwrap(),
            );
            x.sort_pairs_by(&mut y, below()).unwrap();
            let expected = order_of(&items, u32::compare).into_iter().map(value);
            assert!(y.to_vec().unwrap().into_iter().eq(expected), "{setup:?}");
            assert_same(&x.to_vec().unwrap(), &sorted(items), &setup);
        }
    }
    check(|_| ());
    check(|at| [u64::from(at); 40]);
}

#[test]
fn spans_of_a_text_sort_by_their_bytes() -> Result<()> {
    let bytes: Vec<u8> = keys(500, 3, 0).iter().map(|&it| b'a' + it as u8).collect();
    for setup in setups() {
        let (text, len) = (setup.device.upload(&bytes)?, setup.long() / 6);
        let mut spans: Vec<_> = keys(len, 490, 1)
            .into_iter()
            .zip(keys(len, 10, 2))
            .collect();
        let mut x = setup.device.upload(&spans)?;
        x.sort_by(op!(|(a, a_len): (u32, u32), (b, b_len): (u32, u32)| {
            text[a as usize..(a + a_len) as usize].cmp(&text[b as usize..(b + b_len) as usize])
        }))?;
        spans.sort_by_key(|&(start, len)| &bytes[start as usize..][..len as usize]);
        assert_same(&x.to_vec()?, &spans, &setup);
    }
    Ok(())
}

#[test]
fn misaligned_slices_sort_and_nothing_else_moves() -> Result<()> {
    for setup in setups() {
        for len in [50, setup.long() / 3] {
            let mut items = keys(len + 4, u32::MAX, 0);
            let mut x = setup.device.upload(&items)?;
            x.slice_mut(1..=len).sort_by(by_high_bits())?;
            items[1..=len].sort_by_key(|it| it >> 20);
            assert_same(&x.to_vec()?, &items, &setup);
        }
    }
    Ok(())
}

#[test]
fn a_comparator_that_lies_still_gives_a_permutation() -> Result<()> {
    for setup in setups() {
        // An odd and an even number of passes. Rare lies get past the first of them.
        for len in [setup.long() / 2, setup.long()] {
            let (items, mut x) = (keys(len, 1 << 30, 0), setup.device.zeros(len)?);
            let rare: &[u32] = if setup.tiny { &[1, 300, 3000] } else { &[] };
            for &one_in in [2, 1000].iter().chain(rare) {
                x.write(&items)?;
                x.sort_by(liar(one_in))?;
                assert_same(
                    &sorted(x.to_vec()?),
                    &sorted(items.clone()),
                    (&setup, one_in),
                );
            }
        }
    }
    Ok(())
}

#[test]
fn so_does_one_that_never_answers_the_same_twice() -> Result<()> {
    for setup in setups() {
        let items = keys(setup.long() / 2, 1 << 30, 0);
        let (mut x, mut calls) = (setup.device.upload(&items)?, setup.device.zeros::<u32>(1)?);
        let counter = calls.as_atomic();
        x.sort_by(op!(|_: u32, _: u32| mix(
            counter[0].fetch_add(1, Relaxed),
            0
        ) >> 9
            & 1
            == 1))?;
        assert_same(&sorted(x.to_vec()?), &sorted(items), &setup);
    }
    Ok(())
}

#[test]
fn a_fault_in_the_comparator_is_reported_and_the_device_goes_on() -> Result<()> {
    for setup in setups() {
        let items = keys(setup.long() / 3, 1000, 0);
        let mut x = setup.device.upload(&items)?;
        x.sort_by(refusing(items[7]))?;
        assert_fault(x.to_vec(), "a bad item");
        x.write(&items)?;
        x.sort_by(refusing(1000))?;
        assert_same(&x.to_vec()?, &sorted(items), &setup);
    }
    Ok(())
}

#[test]
fn argsort_fuses_its_input_and_counts_what_a_filter_kept() -> Result<()> {
    for setup in setups() {
        for len in [0, 1, 77, setup.long() / 2] {
            let items = keys(len, 1000, 0);
            let x = setup.device.upload(&items)?;
            let digits = x
                .iter()
                .map(op!(|v: u32| v % 10))
                .argsort_by::<u32>(below());
            let expected = order_of(&items, |a, b| (a % 10).cmp(&(b % 10)));
            assert_same(&digits.collect()?.to_vec()?, &expected, &setup);

            let kept: Vec<_> = items.into_iter().filter(|&v| v < 300).collect();
            let order = x
                .iter()
                .filter(op!(|v: u32| v < 300))
                .argsort_by::<u32>(below());
            assert_same(
                &order.collect()?.to_vec()?,
                &order_of(&kept, |a, b| a.cmp(&b)),
                &setup,
            );
        }
    }
    Ok(())
}

#[test]
fn bad_arguments_are_errors() -> Result<()> {
    for device in devices() {
        let (mut x, mut short) = (device.upload(&keys(129, 9, 0))?, device.zeros::<u32>(128)?);
        assert!(matches!(
            x.sort_pairs_by(&mut short, below()),
            Err(Error::LengthMismatch { .. })
        ));

        let order = x.slice(..128).iter().argsort_by::<i8>(below());
        assert_eq!(order.max()?.get()?, Some(127));
        let too_many = x.iter().argsort_by::<i8>(below()).collect();
        assert!(matches!(
            too_many,
            Err(Error::Limit {
                requested: 129,
                limit: 128,
                ..
            })
        ));

        let mut len = device.scalar(128usize)?;
        assert_eq!(
            x.iter()
                .take(&len)
                .argsort_by::<i8>(below())
                .collect()?
                .len(),
            128
        );
        len.set(129)?;
        assert_fault(
            x.iter().take(&len).argsort_by::<i8>(below()).collect(),
            "too narrow",
        );
        let cut_short = x
            .iter()
            .take(&len)
            .argsort_by::<u32>(below())
            .collect_into(&mut short)?;
        assert_fault(cut_short.get(), "too short");
    }
    Ok(())
}

#[test]
fn a_graph_sorts_new_data_even_after_a_lie() -> Result<()> {
    for setup in setups() {
        let (len, stream) = (setup.long() / 3, setup.device.stream()?);
        let (mut x, mut one_in) = (setup.device.zeros::<u32>(len)?, setup.device.scalar(0u32)?);
        let compare = op!(
            |a: u32, b: u32| (a < b) != (one_in > 0 && (mix(a, b) >> 8).is_multiple_of(one_in))
        );
        let graph = stream.capture(|| x.sort_by(compare))?;
        for (seed, lies) in [(0, 0), (1, 2), (2, 0)] {
            let items = keys(len, 1 << 30, seed);
            x.write(&items)?;
            one_in.set(lies)?;
            graph.launch()?;
            let result = if lies > 0 {
                sorted(x.to_vec()?)
            } else {
                x.to_vec()?
            };
            assert_same(&result, &sorted(items), &setup);
        }
    }
    Ok(())
}

#[test]
fn a_graph_finds_the_order_of_new_data_of_a_new_length() -> Result<()> {
    for setup in setups() {
        let (most, device) = (setup.long() / 6, &setup.device);
        let (mut x, mut out, mut len) = (
            device.zeros::<u32>(most)?,
            device.zeros(most)?,
            device.scalar(0usize)?,
        );
        let order = x.iter().take(&len).argsort_by::<u32>(below());
        let graph = device.stream()?.capture(|| order.collect_into(&mut out))?;
        for taken in [most, 0, most / 2] {
            let items = keys(most, 99, taken as u64);
            x.write(&items)?;
            len.set(taken)?;
            graph.launch()?;
            let found = out.slice(..graph.output().get()?).to_vec()?;
            assert_same(&found, &order_of(&items[..taken], u32::compare), &setup);
        }
    }
    Ok(())
}

/// A capture asks for the same scratch as a call, and runs nothing.
#[test]
fn scratch_is_one_copy_and_a_twentieth() -> Result<()> {
    for device in devices().iter().filter(|it| it.kind() != DeviceKind::Cpu) {
        for len in [1 << 20, (1 << 22) + 1] {
            let (mut x, mut values) = (device.zeros::<u8>(len)?, device.zeros::<u32>(len)?);
            let (alone, paired, compare) = (
                device.stream()?,
                device.stream()?,
                op!(|a: u8, b: u8| a < b),
            );
            alone.capture(|| x.sort_by(compare))?;
            paired.capture(|| x.sort_pairs_by(&mut values, compare))?;
            for (stream, input) in [(alone, len), (paired, 5 * len)] {
                let taken = stream.allocation_counts().0;
                assert!(taken * 100 <= input * 105, "{taken} bytes for {input}");
            }
        }
    }
    Ok(())
}

/// Long enough for the CPU's threads to share the search for a single run.
#[test]
fn a_long_run_is_reversed_only_if_it_falls_throughout() -> Result<()> {
    let (device, len) = (Device::cpu(), 40_001u32);
    let by_halves = op!(|a: u32, b: u32| a / 2 < b / 2);
    for tie in [None, Some(2), Some(16_386), Some(len as usize - 1)] {
        let mut items: Vec<_> = (0..len).rev().map(|key| 2 * key).collect();
        if let Some(at) = tie {
            items[at] = items[at - 1] + 1;
        }
        let mut x = device.upload(&items)?;
        x.sort_by(by_halves)?;
        items.sort_by_key(|item| item / 2);
        assert_same(&x.to_vec()?, &items, tie);
    }
    Ok(())
}
