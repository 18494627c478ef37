use super::*;
use std::cmp::Ordering;
use warpkit::Result;

/// The merge, union, intersection, difference and symmetric difference of two sorted sequences.
fn reference<T: Copy>(left: &[T], right: &[T], compare: impl Fn(T, T) -> Ordering) -> [Vec<T>; 5] {
    let mut merged = [left, right].concat();
    merged.sort_by(|&a, &b| compare(a, b));
    let [mut union, mut both, mut only_left, mut either] = [const { Vec::new() }; 4];
    let (mut left, mut right) = (left, right);
    for group in merged.chunk_by(|&a, &b| compare(a, b).is_eq()) {
        let count = left
            .iter()
            .take_while(|&&it| compare(it, group[0]).is_eq())
            .count();
        let (a, b) = (&left[..count], &right[..group.len() - count]);
        let pairs = a.len().min(b.len());
        union.extend([a, &b[pairs..]].concat());
        both.extend(&a[..pairs]);
        only_left.extend(&a[pairs..]);
        either.extend([&a[pairs..], &b[pairs..]].concat());
        (left, right) = (&left[a.len()..], &right[b.len()..]);
    }
    [merged, union, both, only_left, either]
}

/// The same five, from the methods that have these names.
macro_rules! all_five {
    ($x:expr, $y:expr, $order:tt, [$($method:ident),*]) => {
        [$(all_five!(@one $x, $y, $order, $method)),*]
    };
    (@one $x:expr, $y:expr, ($($order:expr)?), $method:ident) => {
        $x.$method($y, $($order)?).collect()?.to_vec()?
    };
}

fn by_comparator<T: Item>(
    x: Slice<T>,
    y: Slice<T>,
    compare: impl Compare<T>,
) -> Result<[Vec<T>; 5]> {
    Ok(all_five!(
        x.iter(),
        y.iter(),
        (compare),
        [
            merge_by,
            union_by,
            intersection_by,
            difference_by,
            symmetric_difference_by
        ]
    ))
}

#[track_caller]
fn assert_all_same<T: Sample>(got: [Vec<T>; 5], expected: [Vec<T>; 5], setup: &Setup) {
    let names = [
        "merge",
        "union",
        "intersection",
        "difference",
        "symmetric difference",
    ];
    for ((got, expected), name) in got.iter().zip(&expected).zip(names) {
        assert_same(got, expected, (name, setup));
    }
}

/// Each key gets low bits that tell it from the others.
fn check_keys(setup: &Setup, left: Vec<u32>, right: Vec<u32>) -> Result<()> {
    let tag = |keys, side: u32| -> Vec<u32> {
        (sorted(keys).iter().zip(0u32..))
            .map(|(key, at)| key << 16 | side << 15 | (at % 0x8000))
            .collect()
    };
    let (left, right) = (tag(left, 0), tag(right, 1));
    let (x, y) = (setup.device.upload(&left)?, setup.device.upload(&right)?);
    let got = by_comparator(
        x.as_slice(),
        y.as_slice(),
        op!(|a: u32, b: u32| a >> 16 < b >> 16),
    )?;
    assert_all_same(
        got,
        reference(&left, &right, |a, b| (a >> 16).cmp(&(b >> 16))),
        setup,
    );
    Ok(())
}

#[test]
fn ties_come_from_the_left_at_every_edge() -> Result<()> {
    for setup in setups() {
        let tile = if setup.tiny { 96 } else { 2304 };
        let around = [tile - 2..=tile + 1, 2 * tile - 3..=2 * tile + 1]
            .into_iter()
            .flatten();
        for len in [0, 1, 2, 3, 31, 32, 33, setup.long() / 2]
            .into_iter()
            .chain(around)
        {
            let kinds = (len as u32 / 3).clamp(1, 1 << 16);
            check_keys(
                &setup,
                keys(len / 2, kinds, 0),
                keys(len.div_ceil(2), kinds, 1),
            )?;
        }
    }
    Ok(())
}

#[test]
fn any_number_of_duplicates_on_either_side() -> Result<()> {
    let mut rng = fastrand::Rng::with_seed(2);
    for setup in setups() {
        let most = setup.long() / if setup.tiny { 3 } else { 4 };
        for (left_kinds, right_kinds) in [
            (1, 1),
            (2, 3),
            (20, 20),
            (400, 50),
            (1, 400),
            (1 << 16, 1 << 16),
        ] {
            let left = keys(rng.usize(..most), left_kinds, 0);
            check_keys(&setup, left, keys(rng.usize(..most), right_kinds, 1))?;
        }
        let (low, high) = (keys(most / 2, 100, 0), vec![200; most / 3]);
        for (left, right) in [
            (&low, &vec![]),
            (&vec![], &low),
            (&high, &low),
            (&low, &low),
            (&vec![50], &low),
        ] {
            check_keys(&setup, left.clone(), right.clone())?;
        }
    }
    Ok(())
}

#[test]
fn zeros_and_nans_tie_and_keep_their_bits() -> Result<()> {
    for setup in setups() {
        let (left, right) = (
            sorted(odd_floats(setup.long() / 5, 0)),
            sorted(odd_floats(setup.long() / 6, 1)),
        );
        let (x, y) = (setup.device.upload(&left)?, setup.device.upload(&right)?);
        let got = all_five!(
            x.iter(),
            y.iter(),
            (),
            [merge, union, intersection, difference, symmetric_difference]
        );
        let expected = reference(&left, &right, f32::compare);
        assert_all_same(
            got.map(|it| bits(&it)),
            expected.map(|it| bits(&it)),
            &setup,
        );
    }
    Ok(())
}

#[test]
fn payloads_come_by_zip_and_key() -> Result<()> {
    for setup in setups() {
        let (left, right) = (
            sorted(keys(setup.long() / 5, 900, 0)),
            sorted(keys(setup.long() / 7, 900, 1)),
        );
        let (x, y) = (setup.device.upload(&left)?, setup.device.upload(&right)?);
        let tags = |first: u32, len: usize| setup.device.range(first..first + len as u32);
        let (x, y) = (
            x.iter().zip(tags(0, x.len())),
            y.iter().zip(tags(1 << 30, y.len())),
        );
        let key = op!(|item: Tagged| item.0);
        let got = all_five!(
            x,
            y,
            (key),
            [
                merge_by_key,
                union_by_key,
                intersection_by_key,
                difference_by_key,
                symmetric_difference_by_key
            ]
        );
        let expected = reference(&tagged(&left, 0), &tagged(&right, 1 << 30), |a, b| {
            a.0.cmp(&b.0)
        });
        assert_all_same(got, expected, &setup);
    }
    Ok(())
}

#[test]
fn items_of_other_sizes_at_any_alignment() {
    fn check<T: Sample>(compare: impl Compare<T>, offset: usize) -> Result<()> {
        for setup in setups() {
            let all = samples::<T>(setup.long() / size_of::<T>().max(4));
            let (left, right) = (
                sorted(all[..all.len() / 2].to_vec()),
                sorted(all[all.len() / 3..].to_vec()),
            );
            let (x, y) = (setup.device.upload(&left)?, setup.device.upload(&right)?);
            let (x, y) = (x.slice(offset..).iter(), y.iter());
            let [merged, union, ..] = reference(&left[offset..], &right, T::compare);
            let mut out = setup.device.zeros::<T>(offset + merged.len())?;
            x.merge_by(y, compare)
                .collect_into(out.slice_mut(offset..))?;
            assert_same(&out.slice(offset..).to_vec()?, &merged, &setup);
            assert_same(&x.union_by(y, compare).collect()?.to_vec()?, &union, &setup);
        }
        Ok(())
    }
    let looping = op!(|a: [u32; 3], b: [u32; 3]| {
        for at in 0..3 {
            if a[at] != b[at] {
                return a[at] < b[at];
            }
        }
        false
    });
    let no_padding = op!(|a: Affine, b: Affine| {
        assert!(
            a.flag == 1 && b.flag == 1,
            "the comparator was given padding"
        );
        (a.scale, a.shift).cmp(&(b.scale, b.shift))
    });
    for offset in [0, 1] {
        check(op!(|a: u8, b: u8| a < b), offset).unwrap();
        check(looping, offset).unwrap();
    }
    check(no_padding, 0).unwrap();
}

#[test]
fn they_fuse_with_filters_maps_and_each_other() -> Result<()> {
    for setup in setups() {
        let len = setup.long() as u32 / 4;
        let even = setup
            .device
            .range(0..len)
            .filter(op!(|v: u32| v.is_multiple_of(2)));
        let triples = setup.device.range(0..len / 3).map(op!(|v: u32| 3 * v));
        let left: Vec<_> = (0..len).step_by(2).collect();
        let right: Vec<_> = (0..len / 3).map(|v| 3 * v).collect();
        let [merged, _, both, ..] = reference(&left, &right, u32::compare);

        let wide = even
            .merge(triples)
            .map(op!(|v: u32| v as u64 + 1))
            .collect()?;
        assert!(
            wide.to_vec()?
                .into_iter()
                .eq(merged.iter().map(|&v| v as u64 + 1)),
            "{setup:?}"
        );
        assert_eq!(even.intersection(triples).count()?.get()?, both.len());
        let again = even.merge(triples).difference(triples);
        assert_same(&again.collect()?.to_vec()?, &left, &setup);
    }
    Ok(())
}

#[test]
fn unsorted_input_and_lies_give_only_items_of_the_input() -> Result<()> {
    for setup in setups() {
        let odd = |keys: Vec<u32>| -> Vec<u32> { keys.iter().map(|key| 2 * key + 1).collect() };
        for (kinds, one_in) in [(3, u32::MAX), (5000, u32::MAX), (5000, 2), (3, 1)] {
            let (left, right) = (
                odd(keys(setup.long() / 4, kinds, 0)),
                odd(keys(setup.long() / 9, kinds, 1)),
            );
            let (x, y) = (setup.device.upload(&left)?, setup.device.upload(&right)?);
            let got = by_comparator(x.as_slice(), y.as_slice(), liar(one_in))?;
            assert_eq!(got[0].len(), left.len() + right.len());
            assert!(got[2].len() <= right.len() && got[3].len() <= left.len());
            assert!(
                got.iter()
                    .flatten()
                    .all(|&it| it % 2 == 1 && it < 2 * kinds),
                "{setup:?}"
            );
        }
    }
    Ok(())
}

#[test]
fn faults_and_short_outputs_are_errors() -> Result<()> {
    for setup in setups() {
        let (len, device) = (setup.long() / 5, &setup.device);
        let (x, mut out) = (device.range(0..len as u32), device.zeros::<u32>(len)?);
        assert_fault(x.merge_by(x, refusing(9)).collect()?.to_vec(), "a bad item");
        assert_fault(x.union_by(x, refusing(9)).collect(), "a bad item");
        let (merge, union) = (
            x.merge_by(x, refusing(u32::MAX)),
            x.union_by(x, refusing(u32::MAX)),
        );
        assert!(matches!(
            merge.collect_into(&mut out),
            Err(Error::OutputTooShort { .. })
        ));

        let all = device.scalar(len)?;
        assert_fault(
            x.take(&all)
                .merge(x)
                .collect_into(out.slice_mut(..len - 1))?
                .get(),
            "too short",
        );
        assert_fault(
            union.collect_into(out.slice_mut(..len - 1))?.get(),
            "too short",
        );
        assert_eq!(out.slice(len - 1..).to_vec()?, [0]);
        assert_eq!(union.collect_into(&mut out)?.get()?, len);

        let endless = device.repeat_n(0u32, usize::MAX).intersection(x).collect();
        assert!(matches!(endless, Err(Error::Limit { .. })));
    }
    Ok(())
}

#[test]
fn a_graph_merges_new_data_of_a_new_length() -> Result<()> {
    for setup in setups() {
        let (most, device) = (setup.long() / 6, &setup.device);
        let (mut x, mut y, mut len) = (
            device.zeros::<u32>(most)?,
            device.zeros::<u32>(most)?,
            device.scalar(0usize)?,
        );
        let (mut merged, mut both) = (device.zeros::<u32>(2 * most)?, device.zeros::<u32>(most)?);
        let graph = device.stream()?.capture(|| {
            let (x, y) = (x.iter().take(&len), y.iter());
            Ok((
                x.merge(y).collect_into(&mut merged)?,
                x.intersection(y).collect_into(&mut both)?,
            ))
        })?;
        for (seed, taken) in [(0, most), (2, 0), (4, most / 3)] {
            let (left, right) = (
                sorted(keys(most, 3000, seed)),
                sorted(keys(most, 3000, seed + 1)),
            );
            x.write(&left)?;
            y.write(&right)?;
            len.set(taken)?;
            graph.launch()?;
            let expected = reference(&left[..taken], &right, u32::compare);
            assert_same(
                &merged.slice(..graph.output().0.get()?).to_vec()?,
                &expected[0],
                &setup,
            );
            assert_same(
                &both.slice(..graph.output().1.get()?).to_vec()?,
                &expected[2],
                &setup,
            );
        }
    }
    Ok(())
}
