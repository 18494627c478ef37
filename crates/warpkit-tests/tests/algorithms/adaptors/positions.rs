//! `rev`, `skip`, `step_by`, `chain` and `adjacent`.

use super::*;

#[test]
fn they_move_positions_as_in_std() -> Result<()> {
    for setup in setups() {
        for (len, by) in lengths(&setup).into_iter().zip([2, 1, 5, 1, 3, 4, 7]) {
            let items = samples::<u32>(len);
            let (x, v) = (setup.device.upload(&items)?, items.iter().copied());
            let got = x.iter().chain(x.iter().step_by(by).rev()).skip(by);
            let expected: Vec<_> = v.clone().chain(v.step_by(by).rev()).skip(by).collect();
            assert_same(&got.collect()?.to_vec()?, &expected, (len, &setup));
        }
    }
    Ok(())
}

#[test]
fn a_chain_keeps_the_holes_of_its_parts() -> Result<()> {
    for setup in setups() {
        let items = samples::<u32>(setup.long() / 2);
        let x = setup.device.upload(&items)?;
        let both = x.iter().filter(op!(|v: u32| v % 2 == 1)).chain(x.iter());
        let odd = items.iter().map(|&v| (v % 2 == 1).then_some(v));
        let holes: Vec<_> = odd.chain(items.iter().copied().map(Some)).collect();
        let expected = reference::reduce_with_holes(&holes, mix);
        assert_eq!(both.reduce(op!(mix))?.get()?, expected, "{setup:?}");
    }
    Ok(())
}

#[test]
fn operators_see_only_true_neighbours() -> Result<()> {
    for setup in setups() {
        for len in lengths(&setup) {
            let x = setup.device.range(1..len as u32 + 1).collect()?;
            let steps = x
                .iter()
                .adjacent()
                .map(op!(|(earlier, v): (Option<u32>, u32)| {
                    assert!(earlier.is_some() == (v > 1) && earlier.unwrap_or(0) + 1 == v);
                    1u32
                }));
            assert_eq!(steps.sum()?.get()?, len as u32, "{setup:?}");
        }
    }
    Ok(())
}

#[test]
fn a_replay_rereads_the_items_and_how_many_to_skip() -> Result<()> {
    for setup in setups() {
        let len = setup.long() / 4;
        let work = |x: &mut Buffer<u32>| {
            let skipped = x.iter().filter(op!(|v: u32| v % 2 == 1)).count()?;
            let pairs = x.iter().skip(&skipped).rev().adjacent();
            let mixed = pairs.map(op!(|(a, b): (Option<u32>, u32)| mix(a.unwrap_or(7), b)));
            let mut out = setup.device.zeros(len)?;
            Ok((mixed.collect_into(&mut out)?, out))
        };
        replay(&setup, len, work, |items, _, (count, out)| {
            let skipped = items.iter().filter(|&v| v % 2 == 1).count();
            let rest: Vec<_> = items[skipped..].iter().copied().chain([7]).rev().collect();
            let expected: Vec<_> = rest.windows(2).map(|it| mix(it[0], it[1])).collect();
            assert_same(&out.slice(..count.get()?).to_vec()?, &expected, &setup);
            Ok(())
        })?;
    }
    Ok(())
}

#[test]
fn bad_steps_and_lengths_are_errors() {
    for device in devices() {
        let all = device.range(0..u64::MAX);
        assert_fails(all.step_by(0).first(), "the step of `step_by` is 0");
        assert_fails(all.chain(all).first(), "items in a chain");
        let far = all.step_by(usize::MAX - 1).rev().first();
        assert_eq!(far.unwrap().get(), Ok(Some(u64::MAX - 1)));
    }
}
