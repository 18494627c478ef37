//! The sort's other forms: by a key, with several buffers of values, and as indices.

use crate::common::*;
use std::cmp::Reverse;
use warpkit::{Error, Result, prelude::*};

fn order_by_key<T: Copy, K: Ord>(items: &[T], key: impl Fn(T) -> K) -> Vec<u32> {
    let mut order: Vec<_> = (0..items.len() as u32).collect();
    order.sort_by_key(|&at| key(items[at as usize]));
    order
}

fn picked<T: Copy>(items: &[T], order: &[u32]) -> Vec<T> {
    order.iter().map(|&at| items[at as usize]).collect()
}

#[test]
fn several_buffers_move_together() -> Result<()> {
    for setup in setups() {
        let (device, len) = (&setup.device, setup.long() / 2);
        let (keys, a, b) = (
            samples::<u32>(len),
            samples::<u8>(len),
            samples::<f64>(len + 1),
        );
        let (mut x, mut y, mut z) = (
            device.upload(&keys)?,
            device.upload(&a)?,
            device.upload(&b)?,
        );
        let mut order = device.range(0..len as u32).collect()?;
        x.sort_pairs((&mut y, z.slice_mut(1..), &mut order))?;
        let expected = order_by_key(&keys, |key| key);
        assert_same(&order.to_vec()?, &expected, &setup);
        assert_same(&y.to_vec()?, &picked(&a, &expected), &setup);
        assert_same(
            &z.to_vec()?,
            &[&b[..1], &picked(&b[1..], &expected)].concat(),
            &setup,
        );

        let error = x.sort_pairs((&mut y, &mut z, &mut order)).unwrap_err();
        assert!(matches!(error, Error::LengthMismatch { .. }), "{error}");
    }
    Ok(())
}

#[test]
fn so_do_wide_ones_in_any_alignment() -> Result<()> {
    for setup in setups() {
        let (device, len) = (&setup.device, setup.long() / 4);
        let (keys, wide) = (samples::<u32>(len), samples::<[u64; 8]>(len));
        let expected = order_by_key(&keys, |key| key);
        for skipped in [0, 1] {
            let mut y = device.upload(&wide)?;
            let mut ids = device.range(0..(skipped + len) as u32).collect()?;
            (device.upload(&keys)?).sort_pairs((ids.slice_mut(skipped..), &mut y))?;
            assert_same(&y.to_vec()?, &picked(&wide, &expected), &setup);
            let order = expected.iter().map(|at| at + skipped as u32);
            let order = Vec::from_iter((0..skipped as u32).chain(order));
            assert_same(&ids.to_vec()?, &order, &setup);
        }
    }
    Ok(())
}

#[test]
fn sorting_by_a_key_is_stable_downwards_too() -> Result<()> {
    for setup in setups() {
        for len in setup.some_lengths().map(|len| len / 2) {
            let (device, items, modulus) = (&setup.device, samples::<u32>(len), 1000);
            let expected = order_by_key(&items, |item| Reverse(item % modulus));
            let key = op!(|item: u32| Reverse(item % modulus));
            let (mut x, mut y) = (device.upload(&items)?, device.upload(&items)?);
            assert_same(
                &x.iter().argsort_by_key::<u32, _>(key).collect()?.to_vec()?,
                &expected,
                &setup,
            );

            let mut order = device.range(0..len as u32).collect()?;
            x.sort_by_key(key)?;
            y.sort_pairs_by_key(&mut order, key)?;
            assert_same(&x.to_vec()?, &picked(&items, &expected), &setup);
            assert_same(&y.to_vec()?, &picked(&items, &expected), &setup);
            assert_same(&order.to_vec()?, &expected, &setup);
        }
    }
    Ok(())
}

#[test]
fn after_a_filter_indices_count_the_items_kept() -> Result<()> {
    for setup in setups() {
        // Some equal the greatest key, which also pads the rest.
        let items: Vec<_> = samples::<u32>(3000)
            .iter()
            .map(|it| it | 0xffff_ff8e)
            .collect();
        let x = setup.device.upload(&items)?;
        let order = x
            .iter()
            .filter(op!(|item: u32| item % 2 == 1))
            .argsort::<u32>();
        let kept: Vec<_> = items.into_iter().filter(|item| item % 2 == 1).collect();
        assert_same(
            &order.collect()?.to_vec()?,
            &order_by_key(&kept, |key| key),
            &setup,
        );
    }
    Ok(())
}

#[test]
fn an_index_type_too_narrow_is_refused() -> Result<()> {
    for device in devices() {
        let order = |len: u32| device.range(0..len).argsort::<i8>().collect();
        assert_eq!(order(128)?.to_vec()?, Vec::from_iter(0..=127));
        let error = order(129).unwrap_err();
        assert!(
            matches!(
                error,
                Error::Limit {
                    requested: 129,
                    limit: 128,
                    ..
                }
            ),
            "{error}"
        );
    }
    Ok(())
}
