//! `dedup`.

use super::*;

/// Runs of about `run` items.
fn stairs(len: usize, run: u32) -> Vec<u32> {
    let rises = samples::<u32>(len)
        .into_iter()
        .map(|v| u32::from(v % run == 0));
    reference::inclusive_scan(&rises.collect::<Vec<_>>(), u32::wrapping_add)
}

#[test]
fn keeps_the_first_of_each_run() -> Result<()> {
    for setup in setups() {
        let runs = [1, 16, 3, 100_000].into_iter().cycle();
        let cases = lengths(&setup)
            .into_iter()
            .chain([setup.long(); 3])
            .zip(runs);
        for (case, (len, run)) in cases.enumerate() {
            let (items, offset) = (stairs(len, run), usize::from(case == 9));
            let (x, mut expected) = (setup.device.upload(&items)?, items[offset..].to_vec());
            expected.dedup();
            let kept = x.slice(offset..).iter().dedup().collect()?;
            assert_same(&kept.to_vec()?, &expected, (len, run, &setup));
        }
    }
    Ok(())
}

#[test]
fn zeros_are_one_key_and_so_are_nans() -> Result<()> {
    for device in devices() {
        let x = device.upload(&[0.0, -0.0, f32::NAN, -f32::NAN, -0.0, 0.0])?;
        let kept = x.iter().dedup().collect()?.to_vec()?;
        assert_same(&kept, &[0.0, f32::NAN, -0.0], &device);
    }
    Ok(())
}

#[test]
fn a_relation_gets_each_item_after_the_one_before_it() -> Result<()> {
    let is_near = op!(|earlier: u32, item: u32| {
        assert!(earlier < item);
        item - earlier < 3
    });
    for setup in setups() {
        for len in [1, setup.long()] {
            let gaps: Vec<_> = samples::<u32>(len).iter().map(|v| v % 3 + 1).collect();
            let items = reference::inclusive_scan(&gaps, u32::wrapping_add);
            let x = setup.device.upload(&items)?;
            let kept = x
                .iter()
                .dedup_by(is_near)
                .filter(op!(|v: u32| !v.is_multiple_of(5)));
            let firsts = (0..len).filter(|&at| at == 0 || gaps[at] == 3);
            let expected: Vec<_> = firsts.map(|at| items[at]).filter(|v| v % 5 != 0).collect();
            assert_same(&kept.collect()?.to_vec()?, &expected, &setup);
        }
    }
    Ok(())
}

#[test]
fn a_replay_dedups_new_items_in_place() -> Result<()> {
    for setup in setups() {
        let work = |x: &mut Buffer<u32>| {
            let firsts = x.in_place().dedup_by_key(op!(|v: u32| v.is_multiple_of(8)));
            firsts.map(op!(|v: u32| !v)).store()
        };
        replay(&setup, setup.long() / 4, work, |items, after, count| {
            let mut expected = items.to_vec();
            expected.dedup_by_key(|v| *v % 8 == 0);
            expected.iter_mut().for_each(|v| *v = !*v);
            assert_eq!(count.get()?, expected.len());
            expected.extend(&items[expected.len()..]);
            assert_same(&after, &expected, &setup);
            Ok(())
        })?;
    }
    Ok(())
}
