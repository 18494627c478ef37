//! `scatter` and `scatter_reduce`.

use super::*;
use std::cmp::Reverse;

#[test]
fn a_slot_that_is_named_once_gets_its_item() -> Result<()> {
    for setup in setups() {
        let len = setup.long() / 2;
        let old = samples::<Affine>(len);
        let work = |x: &mut Buffer<u32>| {
            let pair = op!(|v: u32| (!v.is_multiple_of(3)).then_some((
                v as usize % len,
                Affine {
                    flag: 1,
                    scale: 2,
                    shift: v
                }
            )));
            let mut slots = setup.device.repeat_n(old[0], len).collect()?;
            x.iter().filter_map(pair).scatter(&mut slots)?;
            Ok(slots)
        };
        replay(&setup, len, work, |items, _, slots| {
            let mut named = vec![Vec::new(); len];
            for &v in items.iter().filter(|&v| v % 3 != 0) {
                named[v as usize % len].push(v);
            }
            for (got, named) in slots.to_vec()?.into_iter().zip(named) {
                match named[..] {
                    [] => assert_eq!(got, old[0]),
                    [shift] => assert_eq!((got.scale, got.shift), (2, shift)),
                    _ => {}
                }
            }
            Ok(())
        })?;
    }
    Ok(())
}

/// Indices below `slots`: spread out, all the same, and sorted.
fn index_lists(len: usize, slots: u32) -> [Vec<u32>; 3] {
    let spread: Vec<_> = samples::<u32>(len).iter().map(|v| v % slots).collect();
    let mut sorted = spread.clone();
    sorted.sort();
    [spread, vec![slots - 1; len], sorted]
}

fn folded<T: Copy>(pairs: &[(u32, T)], slots: &[T], op: impl Fn(T, T) -> T) -> Vec<T> {
    let mut groups = vec![Vec::new(); slots.len()];
    pairs
        .iter()
        .for_each(|&(index, item)| groups[index as usize].push(item));
    let fold = |(&slot, group): (&T, Vec<T>)| {
        reference::reduce(&group, &op).map_or(slot, |total| op(slot, total))
    };
    slots.iter().zip(groups).map(fold).collect()
}

fn check_folds<T: Item + PartialEq>(op: impl Combine<T>, from: fn(u64) -> T) -> Result<()> {
    for setup in setups() {
        for (len, slots) in [(0, 1), (setup.long() / 8, 7), (setup.long() / 8, 9_000)] {
            let old: Vec<_> = samples(slots).into_iter().map(from).collect();
            for indices in index_lists(len, slots as u32) {
                let pairs: Vec<_> = indices
                    .into_iter()
                    .zip(samples(len).into_iter().map(from))
                    .collect();
                let mut x = setup.device.upload(&old)?;
                setup
                    .device
                    .upload(&pairs)?
                    .iter()
                    .scatter_reduce(&mut x, op)?;
                assert!(
                    x.to_vec()? == folded(&pairs, &old, &*op),
                    "{len} {slots} {setup:?}"
                );
            }
        }
    }
    Ok(())
}

#[test]
fn integers_are_combined_by_atomics() -> Result<()> {
    check_folds(ops::Add, |bits| bits)?;
    check_folds(ops::Max, |bits| bits as i32)?;
    check_folds(ops::Max, |bits| Reverse(bits as u32))
}

#[test]
fn any_other_operator_gets_each_slots_items_as_a_segment() -> Result<()> {
    check_folds(op!(mix), |bits| bits as u32)
}

#[test]
fn a_replay_folds_new_items() -> Result<()> {
    let (pair, slots) = (op!(|v: u32| (v % 3 < 2).then_some((v % 50, v))), 60);
    for setup in setups() {
        let work = |x: &mut Buffer<u32>| {
            let (mut sums, mut mixed) = (setup.device.zeros(slots)?, setup.device.zeros(slots)?);
            x.iter()
                .filter_map(pair)
                .scatter_reduce(&mut sums, ops::Add)?;
            x.iter()
                .filter_map(pair)
                .scatter_reduce(&mut mixed, op!(mix))?;
            Ok((sums, mixed))
        };
        replay(&setup, setup.long() / 8, work, |items, _, (sums, mixed)| {
            let pairs: Vec<_> = items.iter().filter_map(|&v| pair(v)).collect();
            assert_eq!(
                sums.to_vec()?,
                folded(&pairs, &vec![0; slots], u32::wrapping_add)
            );
            assert_eq!(mixed.to_vec()?, folded(&pairs, &vec![0; slots], mix));
            Ok(())
        })?;
    }
    Ok(())
}

#[test]
fn an_index_out_of_bounds_is_a_fault() -> Result<()> {
    for device in devices() {
        for index in [3, -1] {
            let (pairs, mut x) = (device.upload(&[(index, 1u32)])?, device.zeros(5)?);
            pairs.iter().scatter(x.slice_mut(1..4))?;
            assert_fails(x.to_vec(), "given to a scatter is out of bounds");
            pairs.iter().scatter_reduce(x.slice_mut(1..4), ops::Add)?;
            assert_fails(x.to_vec(), "given to a scatter is out of bounds");
            assert_eq!(x.to_vec()?, [0; 5]);
        }
    }
    Ok(())
}
