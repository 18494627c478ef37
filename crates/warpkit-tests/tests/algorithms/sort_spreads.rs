//! The sort adapts to its keys, so each of its ways needs keys that lead there.

use crate::common::*;
use proptest::prelude::*;
use warpkit::{Result, prelude::*};

/// From random bits and the position, as a share of 2^64.
type Spread = fn(u64, u64) -> u64;

const SPREADS: [(&str, Spread); 12] = [
    ("uniform", |bits, _| bits),
    ("zipf", |bits, _| bits >> (bits % 64)),
    ("equal", |_, _| 0x5a5a << 40),
    ("two values", |bits, _| (bits % 2).wrapping_neg()),
    ("sorted", |_, place| place),
    ("reversed", |_, place| !place),
    ("sorted but for the end", |_, place| {
        place.wrapping_add(1 << 54)
    }),
    ("sorted in each bucket", |bits, place| {
        bits << 63 | place >> 1
    }),
    ("few bits", |bits, _| {
        bits & bits.rotate_left(21) & bits.rotate_left(42)
    }),
    ("one bucket", |bits, _| {
        if bits % 100 == 0 { bits } else { bits >> 12 }
    }),
    ("a gap in the bits", |bits, _| bits & 0x0300_00ff_0000_0001),
    ("few values, far apart", |bits, _| {
        (bits % 40).wrapping_mul(0x9e37_79b9_7f4a_7c15)
    }),
];

fn spread_keys(spread: Spread, len: usize) -> impl Iterator<Item = u64> {
    let step = u64::MAX / len as u64;
    (0..)
        .zip(samples::<u64>(len))
        .map(move |(at, bits)| spread(bits, at * step))
}

/// Lengths for one block, a cluster where there is one, and several levels.
fn lengths(setup: &Setup) -> Vec<usize> {
    match (setup.device.kind(), setup.tiny) {
        (warpkit::DeviceKind::Simulator, true) => vec![200, 1500, 2500, 4001],
        (warpkit::DeviceKind::Simulator, false) => vec![3000],
        (warpkit::DeviceKind::Cpu, _) => vec![20_001],
        _ => vec![200, 1500, 7001, 50_001, 200_001, 1_100_003],
    }
}

/// Compares the bits, of NaNs too.
fn check<K: Sample>(
    setup: &Setup,
    keys: Vec<K>,
    bits: fn(K) -> u128,
    with_values: bool,
    context: &str,
) -> Result<()> {
    let (len, device) = (keys.len(), &setup.device);
    let mut order: Vec<_> = (0..len as u32).collect();
    let (mut x, mut values) = (device.upload(&keys)?, device.upload(&order)?);
    order.sort_by(|&a, &b| keys[a as usize].compare(keys[b as usize]));
    if with_values {
        x.sort_pairs(&mut values)?;
        assert_same(&values.to_vec()?, &order, (context, setup));
    } else {
        x.sort()?;
    }
    let expected: Vec<_> = order.iter().map(|&at| bits(keys[at as usize])).collect();
    assert_same(
        &x.to_vec()?.into_iter().map(bits).collect::<Vec<_>>(),
        &expected,
        (context, setup),
    );
    Ok(())
}

fn check_spreads<K: Sample>(
    key: fn(u64) -> K,
    bits: fn(K) -> u128,
    with_values: bool,
) -> Result<()> {
    for setup in setups() {
        for (name, spread) in SPREADS {
            for len in lengths(&setup) {
                check(
                    &setup,
                    spread_keys(spread, len).map(key).collect(),
                    bits,
                    with_values,
                    name,
                )?;
            }
        }
    }
    Ok(())
}

#[test]
fn narrow_keys() -> Result<()> {
    check_spreads(|bits| (bits >> 32) as u32, u128::from, false)
}

#[test]
fn wide_keys() -> Result<()> {
    check_spreads(|bits| bits as i64, |key| key as u128, false)
}

#[test]
fn keys_with_values() -> Result<()> {
    check_spreads(|bits| (bits >> 32) as u32, u128::from, true)
}

/// Some spreads give mostly zeros of both signs, and others NaNs of many payloads.
#[test]
fn floats_keep_their_twins_in_order() -> Result<()> {
    let float = |bits: u64| f32::from_bits(((bits >> 32) as u32) ^ (bits as u32) << 31);
    check_spreads(float, |key| key.to_bits().into(), false)
}

#[test]
fn the_widest_keys_that_adapt() -> Result<()> {
    for setup in setups().iter().filter(|setup| setup.tiny) {
        for (name, spread) in [SPREADS[1], SPREADS[8]] {
            let keys = spread_keys(spread, 3000).map(|bits| u128::from(bits) << (bits % 3 * 32));
            check(setup, keys.collect(), |key| key, true, name)?;
        }
    }
    Ok(())
}

#[test]
fn one_fall_anywhere_is_noticed() -> Result<()> {
    for setup in setups().iter().filter(|setup| setup.tiny) {
        for at in [1, 31, 32, 255, 256, 257, 1024, 2047, 2048, 2999] {
            let mut keys: Vec<u32> = (0..3000).map(|it| it << 20).collect();
            keys.swap(at - 1, at);
            check(setup, keys, u128::from, false, &format!("a fall at {at}"))?;
        }
    }
    Ok(())
}

#[test]
fn a_graph_adapts_to_new_keys_in_each_replay() -> Result<()> {
    for setup in setups()
        .iter()
        .filter(|setup| setup.tiny || setup.long() > 50_000)
    {
        let (device, len) = (&setup.device, setup.long());
        let mut x = device.zeros::<u64>(len)?;
        let graph = device.default_stream().capture(|| x.sort())?;
        for (name, spread) in SPREADS {
            let mut keys: Vec<_> = spread_keys(spread, len).collect();
            x.write(&keys)?;
            graph.launch()?;
            keys.sort();
            assert_same(&x.to_vec()?, &keys, (name, setup));
        }
    }
    Ok(())
}

/// Clusters of keys, each with its own size, centre and varying bits.
fn clustered_keys() -> impl Strategy<Value = Vec<u32>> {
    let cluster = (0..700usize, any::<u32>(), any::<u32>(), 0..32u32);
    (proptest::collection::vec(cluster, 1..8), any::<u64>()).prop_map(|(clusters, seed)| {
        let mut rng = fastrand::Rng::with_seed(seed);
        let mut keys = Vec::new();
        for (len, centre, mask, shift) in clusters {
            keys.extend((0..len).map(|_| centre ^ (rng.u32(..) & mask) >> shift));
        }
        rng.shuffle(&mut keys);
        keys
    })
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 24,
        rng_seed: proptest::test_runner::RngSeed::Fixed(4),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_mixture_equals_the_stable_sort(keys in clustered_keys(), with_values: bool) {
        for setup in setups() {
            check(&setup, keys.clone(), u128::from, with_values, "clusters").unwrap();
        }
    }
}
