use crate::{common::*, for_each_number, for_each_type};
use warpkit::prelude::*;

#[test]
fn grouping_depends_on_positions_alone() -> warpkit::Result<()> {
    for setup in setups() {
        for len in setup.edge_lengths() {
            let items = samples::<u32>(len);
            let x = setup.device.upload(&items)?;
            let inclusive = x.iter().inclusive_scan(op!(mix)).collect()?.to_vec()?;
            assert_same(&inclusive, &reference::inclusive_scan(&items, mix), &setup);
            let exclusive = x.iter().exclusive_scan(5, op!(mix)).collect()?.to_vec()?;
            assert_same(
                &exclusive,
                &reference::exclusive_scan(&items, 5, mix),
                &setup,
            );
        }
    }
    Ok(())
}

fn check_sums<T: Number + Sample>(setup: &Setup, items: &[T]) -> warpkit::Result<()> {
    let (x, inclusive) = (
        setup.device.upload(items)?,
        reference::inclusive_scan(items, *ops::Add),
    );
    assert_same(
        &x.iter().inclusive_sum().collect()?.to_vec()?,
        &inclusive,
        setup,
    );
    let shifted: Vec<_> = [T::ZERO]
        .into_iter()
        .chain(inclusive)
        .take(items.len())
        .collect();
    assert_same(
        &x.iter().exclusive_sum().collect()?.to_vec()?,
        &shifted,
        setup,
    );
    Ok(())
}

#[test]
fn float_sums_at_every_edge() -> warpkit::Result<()> {
    for setup in setups() {
        for len in setup.edge_lengths() {
            check_sums(&setup, &samples::<f32>(len))?;
        }
        check_sums(&setup, &[-0.0f32; 700])?;
    }
    Ok(())
}

#[test]
fn sums_of_every_number_type() {
    fn check<T: Number + Sample>() {
        for setup in setups() {
            check_sums(&setup, &samples::<T>(setup.long())).unwrap();
        }
    }
    for_each_number!(check);
}

#[test]
fn operands_keep_their_order_and_are_never_padding() -> warpkit::Result<()> {
    for setup in setups() {
        for len in setup.some_lengths() {
            let maps = samples::<Affine>(len);
            let x = setup.device.upload(&maps)?;
            let inclusive = x
                .iter()
                .inclusive_scan(op!(Affine::then))
                .collect()?
                .to_vec()?;
            assert_same(
                &inclusive,
                &reference::inclusive_scan(&maps, Affine::then),
                &setup,
            );
            let init = samples::<Affine>(1)[0];
            let exclusive = x
                .iter()
                .exclusive_scan(init, op!(Affine::then))
                .collect()?
                .to_vec()?;
            assert_same(
                &exclusive,
                &reference::exclusive_scan(&maps, init, Affine::then),
                &setup,
            );
        }
    }
    Ok(())
}

#[test]
fn items_of_odd_and_large_sizes() {
    fn check<T: Sample>() {
        for setup in setups() {
            let items = samples::<T>(setup.long() / 4);
            let highest = setup
                .device
                .upload(&items)
                .unwrap()
                .iter()
                .inclusive_scan(ops::Max)
                .collect()
                .unwrap();
            let larger = |a: T, b: T| if b.compare(a).is_gt() { b } else { a };
            assert_same(
                &highest.to_vec().unwrap(),
                &reference::inclusive_scan(&items, larger),
                &setup,
            );
        }
    }
    for_each_type!(check: bool, [u8; 3], [u32; 3], (u8, f64), [u64; 8]);
}

#[test]
fn one_item_never_reaches_the_operator() -> warpkit::Result<()> {
    let never = op!(|a: u32, _: u32| {
        assert!(a == 0, "the operator ran");
        a
    });
    for setup in setups() {
        let x = setup.device.upload(&[9u32])?;
        assert_eq!(x.iter().inclusive_scan(never).collect()?.to_vec()?, [9]);
        assert_eq!(x.iter().exclusive_scan(4, never).collect()?.to_vec()?, [4]);
        assert_eq!(x.iter().reduce(never)?.get()?, Some(9));
    }
    Ok(())
}

#[test]
fn widened_items_do_not_wrap() -> warpkit::Result<()> {
    for setup in setups() {
        let ones = setup.device.upload(&[1u8; 260])?;
        let counts = ones
            .iter()
            .map(op!(|v: u8| v as u64))
            .inclusive_sum()
            .collect()?;
        assert_eq!(counts.to_vec()?, (1..=260).collect::<Vec<_>>());
    }
    Ok(())
}

#[test]
fn misaligned_slices_give_the_same_bits_and_touch_nothing_else() -> warpkit::Result<()> {
    for setup in setups() {
        let mut out = setup.device.zeros::<i64>(3)?;
        setup
            .device
            .upload(&[1i64, 1])?
            .iter()
            .inclusive_sum()
            .collect_into(out.slice_mut(1..))?;
        assert_eq!(out.to_vec()?, [0, 1, 2]);

        let items = samples::<f32>(setup.long());
        let (x, len) = (setup.device.upload(&items)?, items.len() - 8);
        for (from, to) in [(1, 0), (0, 3), (2, 1)] {
            let mut out = setup.device.upload(&items)?;
            x.slice(from..from + len)
                .iter()
                .inclusive_sum()
                .collect_into(out.slice_mut(to..))?;
            let mut expected = items.clone();
            expected[to..to + len].copy_from_slice(&reference::inclusive_scan(
                &items[from..from + len],
                |a, b| a + b,
            ));
            assert_same(&out.to_vec()?, &expected, &setup);

            let sum = x.slice(from..).iter().sum()?.get()?;
            assert_same(
                &[sum],
                &[reference::reduce(&items[from..], |a, b| a + b).unwrap()],
                &setup,
            );
        }
    }
    Ok(())
}

#[test]
fn a_scan_feeds_further_adaptors() -> warpkit::Result<()> {
    for setup in setups() {
        let items = samples::<u32>(setup.long());
        let (x, sums) = (
            setup.device.upload(&items)?,
            reference::inclusive_scan(&items, u32::wrapping_add),
        );
        let scan = x.iter().inclusive_sum();

        let (low, high) = scan.map(op!(|v: u32| (v as u8, (v >> 8) as u64))).unzip()?;
        assert!(
            low.to_vec()?.into_iter().eq(sums.iter().map(|&v| v as u8)),
            "{setup:?}"
        );
        assert!(
            high.to_vec()?
                .into_iter()
                .eq(sums.iter().map(|&v| (v >> 8) as u64)),
            "{setup:?}"
        );

        let steps = scan
            .zip(x.iter().exclusive_sum())
            .map(op!(|(a, b): (u32, u32)| a.wrapping_sub(b)));
        assert_same(&steps.collect()?.to_vec()?, &items, &setup);
        assert_eq!(
            scan.filter(op!(|v: u32| v % 2 == 1)).count()?.get()?,
            sums.iter().filter(|&v| v % 2 == 1).count()
        );
    }
    Ok(())
}

#[test]
fn values_with_no_layout_pass_between_kernels() -> warpkit::Result<()> {
    for setup in setups() {
        let len = setup.long() as u32;
        let marks = setup
            .device
            .range(0..len)
            .map(op!(|v: u32| (v % 1000 == 7).then_some(v)));
        let latest = marks
            .inclusive_scan(op!(|a: Option<u32>, b: Option<u32>| b.or(a)))
            .enumerate();
        let gaps = latest.map(op!(
            |(at, mark): (usize, Option<u32>)| at as u32 - mark.unwrap_or(0)
        ));
        let expected: Vec<_> = (0..len)
            .map(|at| if at < 7 { at } else { (at - 7) % 1000 })
            .collect();
        assert_same(&gaps.collect()?.to_vec()?, &expected, &setup);
    }
    Ok(())
}
