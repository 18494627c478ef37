use super::*;
use warpkit::Result;

/// The lower and the upper bound of each needle.
fn reference<T: Sample>(items: &[T], needles: &[T]) -> Vec<(usize, usize)> {
    let bounds = |&needle: &T| {
        let lower = items.partition_point(|it| it.compare(needle).is_lt());
        (
            lower,
            items.partition_point(|it| it.compare(needle).is_le()),
        )
    };
    needles.iter().map(bounds).collect()
}

fn check<T: Sample>(setup: &Setup, items: Vec<T>, needles: &[T], offset: usize) -> Result<()> {
    let items = sorted(items);
    let (all, y) = (setup.device.upload(&items)?, setup.device.upload(needles)?);
    let (x, y) = (all.slice(offset..), y.iter());
    let found = y.lower_bound(x).zip(y.upper_bound(x)).collect()?.to_vec()?;
    assert_same(
        &found,
        &reference(&items[offset..], needles),
        (setup, items.len()),
    );
    Ok(())
}

#[test]
fn bounds_at_every_edge() -> Result<()> {
    for setup in setups() {
        for len in setup.edge_lengths() {
            let kinds = len as u32 + 1;
            let items: Vec<_> = keys(len, kinds, 0).iter().map(|key| key + 1).collect();
            check(
                &setup,
                items,
                &[keys(200, kinds + 2, 1), vec![0, kinds, u32::MAX]].concat(),
                0,
            )?;
        }
    }
    Ok(())
}

#[test]
fn many_needles_in_many_items() -> Result<()> {
    for setup in setups().iter().filter(|it| !it.tiny) {
        check(
            setup,
            keys(300_007, 1 << 20, 0),
            &keys(1 << 17, 1 << 20, 1),
            3,
        )?;
    }
    Ok(())
}

#[test]
fn duplicates_floats_and_other_sizes() -> Result<()> {
    for setup in setups() {
        let len = setup.long() / 2;
        check(&setup, vec![5u32; len], &keys(99, 9, 0), 0)?;
        check(&setup, keys(len, 9, 0), &[], 0)?;
        check(&setup, odd_floats(len, 0), &odd_floats(99, 1), 1)?;
        check(&setup, samples::<u8>(len), &samples(300), 1)?;
        check(&setup, samples::<Affine>(len), &samples(len)[..300], 0)?;
    }
    Ok(())
}

#[test]
fn searches_by_comparator_and_key_fuse_as_maps_do() -> Result<()> {
    for setup in setups() {
        let (items, needles) = (sorted(keys(setup.long(), 999, 0)), keys(700, 1001, 1));
        let (lower, upper): (Vec<_>, Vec<_>) = reference(&items, &needles).into_iter().unzip();
        let (pairs, y) = (
            setup.device.upload(&tagged(&items, 0))?,
            setup.device.upload(&needles)?,
        );
        let key = op!(|pair: Tagged| pair.0);
        let narrow = y
            .iter()
            .lower_bound_by_key(&pairs, key)
            .map(op!(|at: usize| at as u32));
        assert!(
            narrow
                .collect()?
                .to_vec()?
                .into_iter()
                .eq(lower.iter().map(|&at| at as u32))
        );

        let odd = y
            .iter()
            .filter(op!(|v: u32| v % 2 == 1))
            .upper_bound_by_key(&pairs, key);
        let kept = (needles.iter().zip(&upper)).filter_map(|(v, &at)| (v % 2 == 1).then_some(at));
        assert_same(
            &odd.collect()?.to_vec()?,
            &kept.clone().collect::<Vec<_>>(),
            &setup,
        );
        assert_eq!(odd.sum()?.get()?, kept.sum::<usize>());

        let falling = setup
            .device
            .upload(&items.iter().copied().rev().collect::<Vec<_>>())?;
        let above = op!(|a: u32, b: u32| a.cmp(&b).reverse());
        let ranges = (y.iter().upper_bound_by(&falling, above))
            .zip(y.iter().lower_bound_by(&falling, above));
        let mirrored = lower
            .iter()
            .zip(&upper)
            .map(|(a, b)| (items.len() - a, items.len() - b));
        assert!(
            ranges.collect()?.to_vec()?.into_iter().eq(mirrored),
            "{setup:?}"
        );
    }
    Ok(())
}

#[test]
fn unsorted_items_lies_and_faults_stay_in_bounds() -> Result<()> {
    for setup in setups() {
        let (x, y) = (
            setup.device.upload(&keys(setup.long(), 999, 0))?,
            setup.device.range(0u32..999),
        );
        for one_in in [1, 2, u32::MAX] {
            let last = y.lower_bound_by(&x, liar(one_in)).max()?.get()?;
            assert!(last.is_some_and(|at| at <= x.len()), "{setup:?}");
        }
        assert_fault(
            y.upper_bound_by(&x, refusing(9)).collect()?.to_vec(),
            "a bad item",
        );
    }
    Ok(())
}

#[test]
fn is_sorted_sees_one_descent_anywhere() -> Result<()> {
    for setup in setups() {
        let (len, device) = (setup.long() / 2, &setup.device);
        let items: Vec<u32> = (0..len as u32).map(|at| 1 + at / 3).collect();
        let mut x = device.upload(&items)?;
        for slice in [x.slice(..0), x.slice(..1), x.slice(1..), x.as_slice()] {
            assert!(slice.iter().is_sorted()?.get()?, "{setup:?}");
        }
        for at in [1, 2, 3, 4, 127, 128, 129, 1024, 2048, len - 1] {
            x.slice_mut(at..=at).write(&[0])?;
            assert!(!x.iter().is_sorted()?.get()?, "{at} on {setup:?}");
            assert!(x.iter().filter(op!(|v: u32| v > 0)).is_sorted()?.get()?);
            x.slice_mut(at..=at).write(&items[at..=at])?;
        }
        assert!(!x.iter().is_sorted_by(op!(|a: u32, b: u32| a > b))?.get()?);
        assert!(x.iter().is_sorted_by_key(op!(|v: u32| v / 7))?.get()?);

        let floats = sorted(odd_floats(99, 0));
        assert!(device.upload(&floats)?.iter().is_sorted()?.get()?);
        assert!(!device.upload(&[f32::NAN, 1.0])?.iter().is_sorted()?.get()?);
    }
    Ok(())
}

#[test]
fn a_graph_rebuilds_its_index() -> Result<()> {
    for setup in setups() {
        let (len, device, needles) = (setup.long(), &setup.device, keys(500, 9999, 9));
        let (mut x, y, mut out) = (
            device.zeros::<u32>(len)?,
            device.upload(&needles)?,
            device.zeros(500)?,
        );
        let graph = device.stream()?.capture(|| {
            y.iter().lower_bound(&x).collect_into(&mut out)?;
            x.iter().is_sorted()
        })?;
        for seed in 0..2 {
            let items = sorted(keys(len, 9999, seed));
            x.write(&items)?;
            graph.launch()?;
            let lower: Vec<_> = reference(&items, &needles).iter().map(|it| it.0).collect();
            assert_same(&out.to_vec()?, &lower, &setup);
            assert!(graph.output().get()?);
        }
    }
    Ok(())
}
