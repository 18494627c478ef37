//! `expand`, and its consumers, which have no bound on its length.

use super::*;
use warpkit::ToRange;

type Ends = (i32, i32);

fn between() -> impl ToRange<Ends, Index = i32> {
    op!(|(start, end): Ends| start..end)
}

/// Tells both the item and the index.
fn digest() -> impl Unary<(Ends, i32), Output = u32> {
    op!(|(ends, at): (Ends, i32)| mix(ends.1 as u32, at as u32))
}

fn expanded(ranges: &[Ends]) -> Vec<u32> {
    let each = |&ends: &Ends| (ends.0..ends.1).map(move |at| digest()((ends, at)));
    ranges.iter().flat_map(each).collect()
}

/// Lists of ranges with up to about `total` indices. Some fall, and some start below zero.
fn range_lists(total: usize) -> Vec<Vec<Ends>> {
    let list = |count: usize, len: &dyn Fn(usize, u32) -> i32| {
        let range =
            |(at, bits): (usize, u32)| (bits as i32 >> 20, (bits as i32 >> 20) + len(at, bits));
        samples(count).into_iter().enumerate().map(range).collect()
    };
    let long = total as i32;
    vec![
        vec![],
        list(100, &|_, _| 0),
        list(1, &|_, _| 1 << long.ilog2()),
        list(total / 4, &|_, _| 1),
        list(total / 4, &|_, bits| bits as i32 % 12),
        list(total / 4, &|at, _| if at % 700 == 699 { 301 } else { 0 }),
        list(300, &|at, _| if at == 150 { long } else { 1 }),
    ]
}

#[test]
fn any_mix_of_ranges_is_collected_reduced_and_filtered() -> Result<()> {
    for setup in setups() {
        for (case, ranges) in range_lists(setup.long() / 2).into_iter().enumerate() {
            let (x, expected) = (setup.device.upload(&ranges)?, expanded(&ranges));
            let items = x.iter().expand(between()).map(digest());
            assert_same(&items.collect()?.to_vec()?, &expected, (case, &setup));
            // A grid that is ready for any length takes the simulator long.
            if case == 4 || !is_slow(&setup) {
                let total = reference::reduce(&expected, mix);
                assert_eq!(items.reduce(op!(mix))?.get()?, total, "{case} {setup:?}");
                let few = items.filter(op!(|v: u32| v.is_multiple_of(3))).collect()?;
                let expected: Vec<_> = expected.into_iter().filter(|v| v % 3 == 0).collect();
                assert_same(&few.to_vec()?, &expected, (case, &setup));
            }
        }
    }
    Ok(())
}

fn is_slow(setup: &Setup) -> bool {
    setup.device.kind() == warpkit::DeviceKind::Simulator && !setup.tiny
}

#[test]
fn a_replay_copies_new_ranges() -> Result<()> {
    for setup in setups() {
        let len = setup.long() / 16;
        let work = |x: &mut Buffer<u32>| {
            let picked = x.iter().filter(op!(|v: u32| !v.is_multiple_of(3)));
            let places = picked.expand(op!(|v: u32| v % 200..v % 200 + v % 11));
            let copied = places.map(op!(|(_, at): (u32, u32)| at)).gather(&*x);
            let mut out = setup.device.zeros(10 * len)?;
            Ok((copied.collect_into(&mut out)?, out))
        };
        replay(&setup, len, work, |items, _, (count, out)| {
            let picked = items.iter().map(|&v| v as usize).filter(|v| v % 3 != 0);
            let expected: Vec<_> = picked
                .flat_map(|v| &items[v % 200..][..v % 11])
                .copied()
                .collect();
            assert_same(&out.slice(..count.get()?).to_vec()?, &expected, &setup);
            Ok(())
        })?;
    }
    Ok(())
}

#[test]
fn scratch_needs_a_bound_and_take_gives_one() -> Result<()> {
    for device in devices() {
        let x = device.upload(&[(3, 5), (-1, 1)])?;
        let items = x.iter().expand(between()).map(digest());
        assert_fails(
            items.filter(op!(|_: u32| true)).rev().first(),
            "put `take(n)` right after",
        );
        let last = items.take(100).filter(op!(|_: u32| true)).rev().first()?;
        assert_eq!(last.get()?, expanded(&x.to_vec()?).pop());

        let mut short = device.zeros(4)?;
        let count = items.collect_into(short.slice_mut(..3))?;
        assert_fails(count.get(), "the output is too short");
        assert_eq!(short.to_vec()?[3], 0);
    }
    Ok(())
}

#[test]
fn ranges_can_be_huge_but_not_endless() -> Result<()> {
    for device in devices() {
        let after = |lens: &[u64], skipped: usize| {
            let lens = device.upload(lens)?;
            let items = lens.iter().expand(op!(|len: u64| 0..len));
            items.skip(skipped).first()?.get()
        };
        assert_eq!(after(&[1 << 50, 0, 9], (1 << 50) + 2), Ok(Some((9, 2))));
        assert_fails(after(&[u64::MAX, 2], 0), "more than 2^56 items");
    }
    Ok(())
}
