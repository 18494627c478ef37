//! `first`, `any`, `all`, `position`, and the least and greatest items in an order of one's own.

use super::*;

#[test]
fn the_first_match_wins_wherever_it_is() -> Result<()> {
    for setup in setups() {
        for len in lengths(&setup) {
            let x = setup.device.range(0..len as u32).collect()?;
            for at in [0, len / 3, len.saturating_sub(1), len] {
                let found = x.iter().position(op!(|v: u32| v as usize >= at))?.get()?;
                assert_eq!(found, (at < len).then_some(at), "{len} {setup:?}");
            }
        }
    }
    Ok(())
}

#[test]
fn they_stop_early() -> Result<()> {
    for setup in setups() {
        let (all, bar) = (setup.device.range(0..u64::MAX), setup.long() as u64);
        assert!(all.any(op!(|v: u64| v == bar))?.get()?);
        assert!(!all.map(op!(|v: u64| v % bar)).is_sorted()?.get()?);
    }
    Ok(())
}

#[test]
fn a_replay_searches_new_items_among_holes() -> Result<()> {
    let (is_odd, is_rare) = (
        op!(|v: u32| v % 2 == 1),
        op!(|v: u32| v.is_multiple_of(401)),
    );
    for setup in setups() {
        for len in [0, 3, setup.long() / 2] {
            let work = |x: &mut Buffer<u32>| {
                let odd = x.iter().filter(is_odd);
                let firsts = (x.iter().first()?, odd.filter(is_rare).first()?);
                Ok((firsts, odd.position(is_rare)?, x.iter().all(is_odd)?))
            };
            replay(&setup, len, work, |items, _, (firsts, position, all)| {
                let mut odd = items.iter().copied().filter(|&v| is_odd(v));
                assert_eq!(firsts.0.get()?, items.first().copied());
                assert_eq!(firsts.1.get()?, odd.clone().find(|&v| is_rare(v)));
                assert_eq!(all.get()?, odd.clone().count() == len);
                assert_eq!(position.get()?, odd.position(&*is_rare), "{setup:?}");
                Ok(())
            })?;
        }
    }
    Ok(())
}

#[test]
fn ties_go_to_the_first_in_any_order() -> Result<()> {
    let (key, compare) = (
        op!(|v: u32| v % 100),
        op!(|a: u32, b: u32| a % 100 < b % 100),
    );
    for setup in setups() {
        let work = |x: &mut Buffer<u32>| {
            let x = x.iter();
            let indexed = (x.argmin_by(compare)?, x.argmax_by_key(key)?);
            Ok(((x.min_by_key(key)?, x.max_by(compare)?), indexed))
        };
        replay(
            &setup,
            setup.long() / 2,
            work,
            |items, _, (plain, indexed)| {
                let first = |rest| (0..).zip(items.to_vec()).find(|it| it.1 % 100 == rest);
                assert_eq!((indexed.0.get()?, indexed.1.get()?), (first(0), first(99)));
                assert_eq!(plain.0.get()?, first(0).map(|it| it.1));
                assert_eq!(plain.1.get()?, first(99).map(|it| it.1));
                Ok(())
            },
        )?;
    }
    Ok(())
}
