use crate::{common::*, for_each_type};
use warpkit::prelude::*;

#[test]
fn keeps_order_at_every_edge_and_density() -> warpkit::Result<()> {
    for setup in setups() {
        for (len, every) in setup
            .edge_lengths()
            .into_iter()
            .zip([2, 1, 2, 100].into_iter().cycle())
        {
            let items = samples::<u32>(len);
            let kept = setup
                .device
                .upload(&items)?
                .iter()
                .filter(op!(|v: u32| v.is_multiple_of(every)))
                .collect()?;
            let expected: Vec<_> = items
                .into_iter()
                .filter(|v| v.is_multiple_of(every))
                .collect();
            assert_same(&kept.to_vec()?, &expected, (len, &setup));
        }
    }
    Ok(())
}

#[test]
fn items_of_every_size() {
    fn check<T: Sample>() {
        let larger = op!(|(a, b): (T, T)| (ops::Max)(a, b));
        for setup in setups() {
            let (items, flags) = (
                samples::<T>(setup.long() / 2),
                samples::<bool>(setup.long() / 2),
            );
            let (x, keep) = (
                setup.device.upload(&items).unwrap(),
                setup.device.upload(&flags).unwrap(),
            );
            let flagged = x
                .iter()
                .zip(keep.iter())
                .filter_map(op!(|(v, keep): (T, bool)| keep.then_some(v)));
            let expected: Vec<_> = items
                .iter()
                .zip(&flags)
                .filter(|it| *it.1)
                .map(|it| *it.0)
                .collect();
            assert_same(
                &flagged.collect().unwrap().to_vec().unwrap(),
                &expected,
                &setup,
            );

            // A filter straight over memory takes the bulk copy.
            let all = x
                .iter()
                .filter(op!(|_: T| true))
                .map(op!(|v: T| (larger)((v, v))));
            assert_same(&all.collect().unwrap().to_vec().unwrap(), &items, &setup);
        }
    }
    for_each_type!(check: u8, f16, f32, i64, [u8; 3], [u32; 3], Affine, [u64; 8]);
}

#[test]
fn later_operators_never_see_dropped_items() -> warpkit::Result<()> {
    for setup in setups() {
        let items: Vec<_> = samples::<u32>(setup.long())
            .into_iter()
            .map(|v| v % 5)
            .collect();
        let x = setup.device.upload(&items)?;
        let chain = x
            .iter()
            .filter(op!(|v: u32| v != 0))
            .filter(op!(|v: u32| 12 / v > 3))
            .map(op!(|v: u32| 6 / v));
        let expected: Vec<_> = items
            .iter()
            .filter(|&&v| v != 0 && 12 / v > 3)
            .map(|v| 6 / v)
            .collect();
        assert_same(&chain.collect()?.to_vec()?, &expected, &setup);
        assert_eq!(chain.sum()?.get()?, expected.iter().sum::<u32>());

        let numbered: Vec<_> = expected.into_iter().enumerate().take(1000).collect();
        assert_same(
            &chain.enumerate().take(1000).collect()?.to_vec()?,
            &numbered,
            &setup,
        );
    }
    Ok(())
}

#[test]
fn writes_only_the_items_kept() -> warpkit::Result<()> {
    for setup in setups() {
        let items = samples::<u16>(setup.long());
        let (x, mut out) = (setup.device.upload(&items)?, setup.device.upload(&items)?);
        let len = x
            .slice(1..)
            .iter()
            .filter(op!(|v: u16| v % 2 == 1))
            .collect_into(out.slice_mut(3..))?;
        let (kept, mut expected): (Vec<_>, _) = (
            items[1..].iter().copied().filter(|v| v % 2 == 1).collect(),
            items,
        );
        expected[3..3 + kept.len()].copy_from_slice(&kept);
        assert_eq!(len.get()?, kept.len());
        assert_same(&out.to_vec()?, &expected, &setup);
    }
    Ok(())
}

#[test]
fn an_absurd_length_is_an_error() {
    for device in devices() {
        let failure = device
            .range(0..u64::MAX)
            .filter(op!(|v: u64| v == 7))
            .collect()
            .unwrap_err();
        let message = failure.to_string();
        assert!(
            message.contains("too many items") || message.contains("over the limit"),
            "{message}"
        );
    }
}
