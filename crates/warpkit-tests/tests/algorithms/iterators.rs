use crate::common::*;
use std::sync::atomic::Ordering::Relaxed;
use warpkit::prelude::*;

#[test]
fn zipped_maps_at_every_edge() -> warpkit::Result<()> {
    for setup in setups() {
        for len in setup.edge_lengths() {
            let (a, b) = (samples::<u8>(len), samples::<u32>(len));
            let (x, y) = (setup.device.upload(&a)?, setup.device.upload(&b)?);
            let mixed =
                x.iter().zip(y.iter()).enumerate().map(op!(
                    |(at, (a, b)): (usize, (u8, u32))| mix(at as u32, b ^ a as u32)
                ));
            let expected: Vec<_> = (0..len)
                .map(|at| mix(at as u32, b[at] ^ a[at] as u32))
                .collect();
            assert_same(&mixed.collect()?.to_vec()?, &expected, &setup);
        }
    }
    Ok(())
}

#[test]
fn ranges_reach_the_ends_of_their_types() -> warpkit::Result<()> {
    for Setup { device, .. } in setups() {
        assert!(
            device
                .range(i8::MIN..i8::MAX)
                .collect()?
                .to_vec()?
                .into_iter()
                .eq(i8::MIN..i8::MAX)
        );
        assert_eq!(
            device.range(u64::MAX - 2..u64::MAX).collect()?.to_vec()?,
            [u64::MAX - 2, u64::MAX - 1]
        );
        assert_eq!(
            device
                .range(i64::MIN..i64::MAX)
                .take(2)
                .collect()?
                .to_vec()?,
            [i64::MIN, i64::MIN + 1]
        );
        let (high, low) = (5i8, -5);
        assert!(device.range(high..low).collect()?.is_empty());
    }
    Ok(())
}

#[test]
fn gather_reads_by_index() -> warpkit::Result<()> {
    for setup in setups() {
        let (table, indices) = (samples::<Affine>(256), samples::<u8>(setup.long()));
        let gathered = setup
            .device
            .upload(&indices)?
            .iter()
            .gather(&setup.device.upload(&table)?)
            .collect()?;
        let expected: Vec<_> = indices.iter().map(|&at| table[at as usize]).collect();
        assert_same(&gathered.to_vec()?, &expected, &setup);
    }
    Ok(())
}

#[test]
fn a_length_on_the_device_cuts_every_algorithm() -> warpkit::Result<()> {
    for setup in setups() {
        let items = samples::<u32>(setup.long());
        let x = setup.device.upload(&items)?;
        for wanted in [0, 1, 512, items.len() / 2, usize::MAX] {
            let len = setup.device.scalar(wanted)?;
            let (head, expected) = (x.iter().take(&len), &items[..wanted.min(items.len())]);
            assert_same(&head.collect()?.to_vec()?, expected, &setup);
            assert_eq!(
                head.reduce(op!(mix))?.get()?,
                reference::reduce(expected, mix)
            );
            let scanned = head.exclusive_scan(1, op!(mix)).collect()?.to_vec()?;
            assert_same(
                &scanned,
                &reference::exclusive_scan(expected, 1, mix),
                &setup,
            );
            let odd = head.filter(op!(|v: u32| v % 2 == 1)).collect()?.to_vec()?;
            assert!(
                odd.iter().eq(expected.iter().filter(|&v| v % 2 == 1)),
                "{setup:?}"
            );
        }
    }
    Ok(())
}

#[test]
fn tuples_split_among_outputs() -> warpkit::Result<()> {
    for Setup { device, .. } in setups() {
        let (mut a, mut b, mut c, mut d) = (
            device.zeros(700)?,
            device.zeros(701)?,
            device.zeros(700)?,
            device.zeros(700)?,
        );
        let rows = device.range(0u32..700).map(op!(|v: u32| (
            v as u8,
            v as f64,
            v.is_multiple_of(2),
            [v; 3]
        )));
        assert_eq!(
            rows.collect_into((&mut a, b.slice_mut(1..), &mut c, &mut d))?
                .get()?,
            700
        );
        assert!(a.to_vec()?.into_iter().eq((0..700).map(|v| v as u8)));
        assert!(
            b.to_vec()?
                .into_iter()
                .eq([0].into_iter().chain(0..700).map(f64::from))
        );
        assert!(c.to_vec()?.into_iter().eq((0..700).map(|v| v % 2 == 0)));
        assert!(d.to_vec()?.into_iter().eq((0..700).map(|v| [v; 3])));

        device
            .repeat_n((1, 2.0, true), 1)
            .collect_into((&mut a, &mut b, &mut c.slice_mut(1..)))?;
        assert_eq!(
            (a.to_vec()?[0], b.to_vec()?[0], c.to_vec()?[1]),
            (1, 2.0, true)
        );
    }
    Ok(())
}

#[test]
fn fill_touches_only_its_slice() -> warpkit::Result<()> {
    for setup in setups() {
        let mut expected = samples::<(u8, u16)>(setup.long());
        let (mut x, end) = (setup.device.upload(&expected)?, expected.len() - 2);
        for (from, value) in [(0, (1, 2)), (3, (4, 5))] {
            x.slice_mut(from..end).fill(value)?;
            expected[from..end].fill(value);
            assert_same(&x.to_vec()?, &expected, &setup);
        }
    }
    Ok(())
}

#[test]
fn for_each_runs_once_on_each_item() -> warpkit::Result<()> {
    for setup in setups() {
        let mut visits = setup.device.zeros::<u32>(setup.long())?;
        let counts = visits.as_atomic();
        let some = setup
            .device
            .range(0..setup.long())
            .filter(op!(|at: usize| at % 3 == 1));
        some.for_each(op!(|at: usize| {
            counts[at].fetch_add(1, Relaxed);
        }))?;
        let expected: Vec<_> = (0..setup.long()).map(|at| u32::from(at % 3 == 1)).collect();
        assert_same(&visits.to_vec()?, &expected, &setup);
    }
    Ok(())
}

#[test]
fn items_with_no_bytes() -> warpkit::Result<()> {
    for setup in setups() {
        let mut units = setup.device.repeat_n((), 5000).collect()?;
        units.sort()?;
        assert_eq!(
            units
                .iter()
                .filter(op!(|_: ()| true))
                .collect()?
                .to_vec()?
                .len(),
            5000
        );
        assert_eq!(units.iter().inclusive_scan(ops::Max).count()?.get()?, 5000);
    }
    Ok(())
}

/// Has a loop, for which kernels go row by row.
#[device]
fn churn(a: u32, b: u32) -> u32 {
    let mut mixed = mix(a, b);
    for _ in 0..b % 3 {
        mixed = mix(mixed, a);
    }
    mixed
}

#[test]
fn heavy_operators_give_the_same_results() -> warpkit::Result<()> {
    for setup in setups() {
        for len in setup.some_lengths() {
            let items = samples::<u32>(len);
            let churned: Vec<_> = items.iter().map(|&v| churn(v, v)).collect();
            let x = setup.device.upload(&items)?;
            let heavy = x.iter().map(op!(|v: u32| churn(v, v)));

            assert_eq!(
                x.iter().reduce(op!(churn))?.get()?,
                reference::reduce(&items, churn),
                "{setup:?}"
            );
            assert_eq!(
                heavy.sum()?.get()?,
                reference::reduce(&churned, u32::wrapping_add).unwrap_or(0)
            );
            let scanned = heavy.inclusive_scan(op!(churn)).collect()?.to_vec()?;
            assert_same(
                &scanned,
                &reference::inclusive_scan(&churned, churn),
                &setup,
            );
            let kept = x
                .iter()
                .filter(op!(|v: u32| churn(v, v) % 2 == 1))
                .collect()?
                .to_vec()?;
            assert!(
                kept.iter()
                    .eq(items.iter().filter(|&&v| churn(v, v) % 2 == 1)),
                "{setup:?}"
            );
        }
    }
    Ok(())
}
