use crate::{common::*, for_each_number, for_each_type};
use std::cmp::Reverse;
use warpkit::prelude::*;

/// Sorts pairs, and compares with std's stable sort.
fn check_pairs<K: Sample, V: Sample>(
    setup: &Setup,
    keys: &[K],
    values: &[V],
) -> warpkit::Result<()> {
    let (mut x, mut y) = (setup.device.upload(keys)?, setup.device.upload(values)?);
    x.sort_pairs(&mut y)?;
    let mut expected: Vec<_> = keys.iter().copied().zip(values.iter().copied()).collect();
    expected.sort_by(|a, b| a.0.compare(b.0));
    assert_same(
        &x.to_vec()?.into_iter().zip(y.to_vec()?).collect::<Vec<_>>(),
        &expected,
        setup,
    );
    Ok(())
}

fn positions(len: usize) -> Vec<u32> {
    (0..len as u32).collect()
}

#[test]
fn pairs_are_stable_at_every_edge() -> warpkit::Result<()> {
    let policy = warpkit::__testing::Tuning::default().sort.passes[0];
    let tile = policy.threads * policy.items;
    for setup in setups() {
        let around_a_tile = (tile - 1..=tile + 1).filter(|_| !setup.tiny);
        for len in setup.edge_lengths().into_iter().chain(around_a_tile) {
            let keys: Vec<_> = samples::<u16>(len)
                .into_iter()
                .map(|v| v | 0x0ff0)
                .collect();
            check_pairs(&setup, &keys, &positions(len))?;
        }
    }
    Ok(())
}

#[test]
fn keys_of_every_type() {
    fn check<K: Sample>() {
        for setup in setups() {
            let mut keys = samples::<K>(setup.long() / size_of::<K>().div_ceil(2));
            let mut x = setup.device.upload(&keys).unwrap();
            x.sort().unwrap();
            keys.sort_by(|a, b| a.compare(*b));
            assert_same(&x.to_vec().unwrap(), &keys, &setup);
        }
    }
    for_each_number!(check);
    for_each_type!(check: bool, Reverse<i16>, (i8, f32), (bool, Reverse<i16>), [u8; 3], Affine, [u64; 8]);
}

#[test]
fn values_of_every_size() {
    fn check<V: Sample>() {
        for setup in setups() {
            let len = setup.long() / 2;
            check_pairs(&setup, &samples::<i8>(len), &samples::<V>(len)).unwrap();
        }
    }
    for_each_type!(check: u8, f64, [u32; 3], Affine, [u64; 8]);
}

#[test]
fn wide_values_follow_keys_of_many_digits() -> warpkit::Result<()> {
    for setup in setups() {
        for len in setup.some_lengths().map(|len| len / 2) {
            let keys = Vec::from_iter(samples::<u32>(len).iter().map(|it| it & 0x8103_0107));
            check_pairs(&setup, &keys, &samples::<[u64; 8]>(len))?;
        }
        // Keys that take more room than their values.
        let len = setup.long() / 16;
        let values = samples::<([u32; 3], [u32; 3])>(len);
        check_pairs(&setup, &samples::<[u64; 8]>(len), &values)?;
    }
    Ok(())
}

#[test]
fn skewed_keys() -> warpkit::Result<()> {
    for setup in setups() {
        let len = setup.long() / 2;
        let shapes: [fn(u32) -> u32; 4] = [|_| u32::MAX, |at| at, |at| !at, |at| (at % 2) << 31];
        for shape in shapes {
            check_pairs(
                &setup,
                &positions(len).into_iter().map(shape).collect::<Vec<_>>(),
                &positions(len),
            )?;
        }
    }
    Ok(())
}

#[test]
fn zeros_are_equal_and_nans_come_last_with_their_bits() -> warpkit::Result<()> {
    let (nan, negative_nan) = (f32::from_bits(0x7fc0_0001), f32::from_bits(0xff80_0002));
    let tiniest = f32::from_bits(1);
    for setup in setups() {
        let sorted = |keys: &[f32]| -> warpkit::Result<_> {
            let (mut x, mut ids) = (
                setup.device.upload(keys)?,
                setup.device.upload(&positions(keys.len()))?,
            );
            x.sort_pairs(&mut ids)?;
            let ids = ids.to_vec()?;
            assert!(
                x.to_vec()?
                    .iter()
                    .zip(&ids)
                    .all(|(key, &id)| key.to_bits() == keys[id as usize].to_bits())
            );

            let mut alone = setup.device.upload(keys)?;
            alone.sort()?;
            let bits = |sorted: Vec<f32>| sorted.into_iter().map(f32::to_bits).collect::<Vec<_>>();
            assert_eq!(bits(alone.to_vec()?), bits(x.to_vec()?));
            Ok(ids)
        };
        assert_eq!(sorted(&[0.77, 0.0, nan, 0.5, 0.85])?, [1, 3, 0, 4, 2]);
        assert_eq!(sorted(&[0.0, -0.0, 0.0])?, [0, 1, 2]);
        let keys = [
            nan,
            negative_nan,
            f32::INFINITY,
            tiniest,
            -0.0,
            -tiniest,
            f32::NEG_INFINITY,
            nan,
        ];
        assert_eq!(sorted(&keys)?, [6, 5, 4, 3, 2, 0, 1, 7]);

        let choices = [0.0, -0.0, nan, negative_nan, 1.0, -1.0];
        let ties: Vec<_> = samples::<u8>(3000)
            .into_iter()
            .map(|at| choices[usize::from(at) % choices.len()])
            .collect();
        let mut expected = positions(ties.len());
        expected.sort_by(|&a, &b| ties[a as usize].compare(ties[b as usize]));
        assert_eq!(sorted(&ties)?, expected);

        // In a tile that is not full, padding must displace no key.
        let keys: Vec<_> = samples::<f32>(1023)
            .into_iter()
            .map(|v| if v > 1.0 { nan } else { v })
            .collect();
        check_pairs(&setup, &keys, &positions(1023))?;
        let halves = [
            f16::NAN,
            f16::NEG_ZERO,
            -f16::NAN,
            f16::ZERO,
            f16::NEG_ONE,
            f16::NEG_ZERO,
            f16::INFINITY,
        ];
        check_pairs(&setup, &halves, &positions(halves.len()))?;
    }
    Ok(())
}

#[test]
fn a_slice_sorts_in_place() -> warpkit::Result<()> {
    for setup in setups() {
        let mut expected = samples::<u8>(setup.long());
        let (mut x, end) = (setup.device.upload(&expected)?, expected.len() - 2);
        x.slice_mut(5..end).sort()?;
        expected[5..end].sort();
        assert_same(&x.to_vec()?, &expected, &setup);
    }
    Ok(())
}

#[test]
fn a_key_over_the_limit_is_refused() -> warpkit::Result<()> {
    for device in devices() {
        let failure = device.zeros::<[u64; 9]>(2)?.sort().unwrap_err();
        assert!(
            matches!(
                failure,
                warpkit::Error::Limit {
                    requested: 72,
                    limit: 64,
                    ..
                }
            ),
            "{failure}"
        );
    }
    Ok(())
}
