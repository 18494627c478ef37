//! Lengths that do not fit 32 bits. Results are checked on the device, by closed forms.

use crate::alone;
use warpkit::{Result, prelude::*};

pub const LEN: usize = (1 << 32) + 5;
/// A prime, so that an index cut to 32 bits gives another residue.
pub const PERIOD: usize = 251;

/// Item `i` is `i % PERIOD`.
pub fn residues(device: &Device) -> Result<Buffer<u8>> {
    device
        .range(0..LEN)
        .map(op!(|at: usize| (at % PERIOD) as u8))
        .collect()
}

/// The sum of the first `len` residues.
#[device]
fn sum_before(len: usize) -> usize {
    let rest = len % PERIOD;
    len / PERIOD * (PERIOD * (PERIOD - 1) / 2) + (rest * rest - rest) / 2
}

/// The number of residues below `key`, which is where it starts once they are sorted.
#[device]
pub fn count_below(key: usize) -> usize {
    LEN / PERIOD * key + key.min(LEN % PERIOD)
}

/// Counts the items that are right, so that one that is skipped shows as well.
#[track_caller]
pub fn assert_each<T: Item>(items: &Buffer<T>, right: impl Unary<(usize, T), Output = bool>) {
    let count = items.iter().enumerate().filter(right).count().unwrap();
    assert_eq!(count.get(), Ok(items.len()));
}

#[test]
#[ignore = "needs a GPU"]
fn fill_map_and_reductions_reach_the_last_item() -> Result<()> {
    let (_turn, device) = alone();
    let mut x = residues(&device)?;
    let tail: Vec<_> = (LEN - 9..LEN).map(|at| (at % PERIOD) as u8).collect();
    assert_eq!(x.slice(LEN - 9..).to_vec()?, tail);
    assert_eq!(
        x.iter().map(op!(|v: u8| v as usize)).sum()?.get()?,
        sum_before(LEN)
    );

    x.slice_mut(1..).fill(3)?;
    x.slice_mut(LEN - 2..).fill(4)?;
    assert_eq!(
        x.iter().map(op!(|v: u8| v as usize)).sum()?.get()?,
        3 * (LEN - 1) + 2
    );
    assert_eq!(x.iter().argmax()?.get()?, Some((LEN - 2, 4)));
    Ok(())
}

#[test]
#[ignore = "needs a GPU"]
fn scans_carry_through_every_tile() -> Result<()> {
    let (_turn, device) = alone();
    let (x, mut out) = (residues(&device)?, device.zeros::<u32>(LEN)?);
    let wide = x.iter().map(op!(|v: u8| v as u32));
    let add = op!(|a: u32, b: u32| a.wrapping_add(b));
    let expect = |out: &Buffer<u32>, shift: usize, init: usize| {
        assert_each(
            out,
            op!(|(at, v): (usize, u32)| v == (init + sum_before(at + shift)) as u32),
        );
    };
    wide.inclusive_sum().collect_into(&mut out)?;
    expect(&out, 1, 0);
    wide.exclusive_sum().collect_into(&mut out)?;
    expect(&out, 0, 0);
    wide.inclusive_scan(add).collect_into(&mut out)?;
    expect(&out, 1, 0);
    assert_eq!(
        wide.exclusive_scan(7, add).collect_into(&mut out)?.get()?,
        LEN
    );
    expect(&out, 0, 7);
    Ok(())
}

#[test]
#[ignore = "needs a GPU"]
fn a_filter_can_keep_more_than_32_bits_count() -> Result<()> {
    let (_turn, device) = alone();
    let mut x = residues(&device)?;
    x.slice_mut(..2).fill(255)?;
    let kept = x.iter().filter(op!(|v: u8| v != 255)).collect()?;
    assert_eq!(kept.len(), LEN - 2);
    assert_each(
        &kept,
        op!(|(at, v): (usize, u8)| v as usize == (at + 2) % PERIOD),
    );

    let last = device.range(0..LEN).filter(op!(|at: usize| at >= LEN - 2));
    assert_eq!(last.collect()?.to_vec()?, [LEN - 2, LEN - 1]);
    Ok(())
}

#[test]
#[ignore = "needs a GPU"]
fn a_sort_places_every_key() -> Result<()> {
    let (_turn, device) = alone();
    // Both bytes vary, and keep the order of the residues.
    let mut keys = device
        .range(0..LEN)
        .map(op!(|at: usize| (at % PERIOD * 255) as u16))
        .collect()?;
    keys.sort()?;
    assert_each(
        &keys,
        op!(|(at, key): (usize, u16)| {
            let residue = key as usize / 255;
            count_below(residue) <= at && at < count_below(residue + 1)
        }),
    );
    Ok(())
}

#[test]
#[ignore = "needs a GPU"]
fn a_sort_of_wide_keys_on_both_sides_of_a_signed_index() -> Result<()> {
    let (_turn, device) = alone();
    for len in [(1 << 31) - 1, LEN] {
        // A permutation, in which five keys of the longer input meet a twin once cut to 32 bits.
        let shuffled = device.permutation(7, len).map(op!(|at: usize| at as u32));
        let (mut keys, twins) = (shuffled.collect()?, len.saturating_sub(1 << 32));
        keys.sort()?;
        assert_each(
            &keys,
            op!(|(at, key): (usize, u32)| key as usize == at - twins.min(at.div_ceil(2))),
        );
    }
    Ok(())
}

#[test]
#[ignore = "needs a GPU"]
fn a_sort_of_pairs_stays_stable() -> Result<()> {
    let (_turn, device) = alone();
    let mut keys = residues(&device)?;
    let mut ranks = device
        .range(0..LEN)
        .map(op!(|at: usize| (at / PERIOD) as u32))
        .collect()?;
    keys.sort_pairs(&mut ranks)?;
    assert_each(
        &keys,
        op!(|(at, key): (usize, u8)| count_below(key as usize) + ranks[at] as usize == at),
    );
    Ok(())
}

#[test]
#[ignore = "needs a GPU"]
fn a_sort_counts_more_equal_keys_than_32_bits_hold() -> Result<()> {
    let (_turn, device) = alone();
    let mut keys = device.zeros::<u8>(LEN)?;
    keys.slice_mut(..2).write(&[2, 1])?;
    keys.sort()?;
    assert_eq!(keys.slice(LEN - 3..).to_vec()?, [0, 1, 2]);
    assert_eq!(keys.slice(..LEN - 2).iter().max()?.get()?, Some(0));
    Ok(())
}

#[test]
#[ignore = "needs a GPU"]
fn lengths_at_the_edge_of_a_signed_index() -> Result<()> {
    let (_turn, device) = alone();
    let mut x = device.zeros::<u8>(1 << 31)?;
    assert!(x.iter().filter(op!(|v: u8| v != 0)).collect()?.is_empty());
    x.fill(1)?;
    assert_eq!(
        x.slice(..(1 << 31) - 1).iter().argmax()?.get()?,
        Some((0, 1))
    );
    Ok(())
}

#[test]
#[ignore = "needs a GPU"]
fn adaptors_reach_the_last_item() -> Result<()> {
    let (_turn, device) = alone();
    let (x, mut out) = (residues(&device)?, device.zeros::<u8>(LEN - 2)?);
    let there_and_back = x.iter().chain(x.iter().rev());
    let stepped = there_and_back.skip(3).step_by(2).take(LEN - 2);
    stepped.collect_into(&mut out)?;
    let is_right = op!(|(at, v): (usize, u8)| {
        let place = 3 + 2 * at;
        v as usize == place.min(2 * LEN - 1 - place) % PERIOD
    });
    assert_each(&out, is_right);
    Ok(())
}

#[test]
#[ignore = "needs a GPU"]
fn scatter_reduce_takes_items_and_slots_past_32_bits() -> Result<()> {
    let (_turn, device) = alone();
    let mut counts = device.zeros::<u64>(2)?;
    let ones = op!(|at: usize| ((at > 2) as u32, 1u64));
    (device.range(0..LEN).map(ones)).scatter_reduce(&mut counts, ops::Add)?;
    assert_eq!(counts.to_vec()?, [3, LEN as u64 - 3]);

    // An operator of which the library knows nothing takes the way through a sort.
    let mut x = residues(&device)?;
    let pairs = device.upload(&[(LEN - 1, 1u8), (4, 2), (LEN - 1, 3)])?;
    let last = op!(|_: u8, later: u8| later);
    pairs.iter().scatter_reduce(&mut x, last)?;
    let is_right = op!(|(at, v): (usize, u8)| match at {
        4 => v == 2,
        _ if at == LEN - 1 => v == 3,
        _ => v as usize == at % PERIOD,
    });
    assert_each(&x, is_right);
    Ok(())
}
