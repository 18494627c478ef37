//! `permutation`.

use crate::{common::*, statistics::*};
use warpkit::{Result, prelude::*};

/// The first `count` items.
fn start_of(device: &Device, seed: u64, len: usize, count: usize) -> Vec<usize> {
    let items = device.permutation(seed, len).take(count).collect();
    items.unwrap().to_vec().unwrap()
}

#[test]
fn it_is_the_same_bijection_on_every_device() {
    let cpu = Device::cpu();
    for setup in setups() {
        for len in [0, 1, 2, 3, 255, 256, 257, 512, 513, 2_049] {
            let mut order = start_of(&setup.device, 7, len, usize::MAX);
            assert_eq!(order, start_of(&cpu, 7, len, len), "{len} on {setup:?}");
            order.sort();
            assert!(order.into_iter().eq(0..len), "{len} on {setup:?}");
        }
    }
}

#[test]
fn long_ones_spread_over_their_whole_length_with_no_pattern() {
    const COUNT: usize = 4_000;
    let device = devices().pop().unwrap();
    for len in [1 << 24, (1 << 32) + 1, 3 << 40, usize::MAX] {
        let mut items = start_of(&device, 7, len, COUNT);
        assert_eq!(items[..50], start_of(&Device::cpu(), 7, len, 50));
        let fractions = Vec::from_iter(items.iter().map(|&it| it as f64 / len as f64));
        assert!(looks_independent(&fractions), "{len}");
        assert!(
            looks_uniform(items.chunks(2).map(|it| (it[0] ^ it[1]) % 64), 64),
            "{len}"
        );
        items.sort();
        items.dedup();
        assert!(items.len() == COUNT && items[COUNT - 1] < len, "{len}");
    }
}

/// Its number among all orders, from 0.
fn rank(order: &[usize]) -> usize {
    let smaller_later = |at: usize| order[at..].iter().filter(|&&it| it < order[at]).count();
    (0..order.len()).fold(0, |rank, at| rank * (order.len() - at) + smaller_later(at))
}

#[test]
fn all_orders_of_a_few_items_are_equally_likely() {
    let device = devices().swap_remove(0);
    for (len, orders, seeds) in [(2, 2, 200), (3, 6, 300), (4, 24, 2_400)] {
        let ranks = (0..seeds).map(|seed| rank(&start_of(&device, seed, len, len)));
        assert!(looks_uniform(ranks, orders), "{len}");
    }

    // The well-known mistake: swapping each item with any other, and not with a later one.
    let mut rng = fastrand::Rng::with_seed(1);
    let planted = (0..2_400).map(|_| {
        let mut order = [0, 1, 2, 3];
        (0..4).for_each(|at| order.swap(at, rng.usize(..4)));
        rank(&order)
    });
    assert!(!looks_uniform(planted, 24));
}

#[test]
fn a_power_of_two_has_odd_orders_too() {
    let device = devices().swap_remove(0);
    let parity = |seed| {
        let (mut order, mut swaps) = (start_of(&device, seed, 256, 256), 0);
        for at in 0..order.len() {
            while order[at] != at {
                let home = order[at];
                order.swap(at, home);
                swaps += 1;
            }
        }
        swaps % 2
    };
    assert!(looks_uniform((0..100).map(parity), 2));
}

#[test]
#[ignore = "needs a GPU"]
fn past_2_to_the_32_each_number_comes_once() -> Result<()> {
    let (device, len) = (gpu(), (1 << 32) + 1_003);
    let mut seen = device.zeros::<u32>(usize::div_ceil(len, 32))?;
    let words = seen.as_atomic();
    device.permutation(7, len).for_each(op!(|item: usize| {
        words[item / 32].fetch_or(1 << (item % 32), std::sync::atomic::Ordering::Relaxed);
    }))?;
    let count = seen.iter().map(op!(|word: u32| word.count_ones() as usize));
    assert_eq!(count.sum()?.get()?, len);
    assert_eq!(device.permutation(7, len).max()?.get()?, Some(len - 1));
    Ok(())
}
